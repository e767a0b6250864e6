//! How an action looks to a host: a script, a command line, an HTTP call or a tool.

mod overlap;
mod parse;
mod template;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use template::{Flag, Piece, Template, Word, is_same_name};

/// A kind of call that stands for an action.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Binding {
    /// A file of the skill. With no template, it matches whatever its arguments are.
    Script {
        /// The file, from the skill's folder, with `/` between names.
        path: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        template: Option<String>,
    },
    /// A command line, which starts with its program.
    Command { template: String },
    /// A request to a URL.
    Http { method: String, url: String },
    /// A call of the tool that is named `server/tool`.
    Tool { name: String },
}

/// What a host does with a call of a bound program that matches no template.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ProgramRule {
    pub program: String,
    #[serde(rename = "else")]
    pub otherwise: Unmatched,
}

impl ProgramRule {
    /// The program without its folder, which is how a host knows it.
    pub fn file_name(&self) -> &str {
        self.program.rsplit('/').next().unwrap_or(&self.program)
    }
}

/// What becomes of a call that matches no template, from the most permissive to the strictest.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "snake_case")]
pub enum Unmatched {
    Pass,
    Confirm,
    Deny,
}

impl Unmatched {
    pub const ALL: [Unmatched; 3] = [Unmatched::Pass, Unmatched::Confirm, Unmatched::Deny];

    /// The word for it in a `program` line.
    pub fn name(self) -> &'static str {
        match self {
            Unmatched::Pass => "pass",
            Unmatched::Confirm => "confirm",
            Unmatched::Deny => "deny",
        }
    }
}
