//! How an action looks to a host: a script, a command line, an HTTP call, a tool, or what a call does.

mod activity;
mod glob;
mod host_glob;
mod name_glob;
mod overlap;
mod parse;
mod path_glob;
mod program;
mod template;
mod tool;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use activity::{Activity, ActivityBinding, Pattern};
pub use glob::{Glob, escaped};
pub use host_glob::HostGlob;
use name_glob::NameGlob;
pub(crate) use parse::variable_of_exception;
pub use parse::{ANY_METHOD, base_variable};
pub use path_glob::{PathGlob, PathPart, Root, escaped_path};
pub use program::{ProgramRule, Unmatched};
pub use template::{Flag, Piece, Target, Template, Word, is_same_name};
pub use tool::ToolName;

use crate::bundle::Otherwise;
use crate::spelling::clipped;

/// The most of a rule that its reason quotes. `skillc why` gives the place of all of it.
const MAX_QUOTED_CHARS: usize = 140;

/// A kind of call that stands for an action. It leaves out the calls that match a pattern in `except`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Binding {
    /// A file of the skill. With no template, it matches whatever its arguments are.
    Script {
        /// The file, from the skill's folder, with `/` between names.
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        template: Option<String>,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        except: Vec<String>,
    },
    /// A command line, which starts with its program.
    Command {
        template: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        except: Vec<String>,
    },
    /// A request to a URL.
    Http {
        method: String,
        url: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        except: Vec<String>,
    },
    /// A call of the tool that is named `server/tool`.
    Tool {
        name: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        except: Vec<String>,
    },
    /// Whatever reads, changes or contacts something.
    Activity(ActivityBinding),
}

impl Binding {
    /// The binding of a command line, with no exceptions.
    pub fn command(template: String) -> Binding {
        let except = Vec::new();
        Binding::Command { template, except }
    }

    /// The patterns after its `except`.
    pub fn except(&self) -> &[String] {
        let (Binding::Script { except, .. }
        | Binding::Command { except, .. }
        | Binding::Http { except, .. }
        | Binding::Tool { except, .. }
        | Binding::Activity(ActivityBinding { except, .. })) = self;
        except
    }

    /// The binding, if it is one to what a call does. All others have a [`Template`].
    pub fn activity(&self) -> Option<&ActivityBinding> {
        let Binding::Activity(activity) = self else {
            return None;
        };
        Some(activity)
    }

    /// The variable that its URL starts with, if it has one.
    pub fn variable(&self) -> Option<&str> {
        let Binding::Http { url, .. } = self else {
            return None;
        };
        base_variable(url).map(|(name, _)| name)
    }
}

/// A verdict for the calls that a binding matches, with no action behind it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ShortRule {
    /// Its label, or else the text of its binding. Rules may share one.
    pub id: String,
    pub verdict: Otherwise,
    pub binding: Binding,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub because: Option<String>,
}

impl ShortRule {
    /// What a caller is told: the author's words, and then the rule.
    pub fn reason(&self) -> String {
        let rule = clipped(self.to_string(), MAX_QUOTED_CHARS);
        match &self.because {
            Some(because) => format!("{because} ({rule})"),
            None => format!("the policy says: {rule}"),
        }
    }
}
