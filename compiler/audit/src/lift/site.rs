//! What the reader of each language reports: the places where a skill does something that matters.

use std::collections::BTreeSet;
use std::rc::Rc;

use skillguard_compiler::{Effect, Location};
use skillguard_format::binding::Binding;
use skillguard_format::spelling::clipped;
use skillguard_observe::Observation;

use crate::finding::Description;

const MAX_NAME_CHARS: usize = 100;

/// What was found in one file.
#[derive(Default)]
pub(super) struct Reading {
    pub sites: Vec<Site>,
    /// For a script that reads arguments: the template of a binding that names them.
    pub template: Option<String>,
    /// The places that were passed over, each with a message that says why.
    pub unread: Vec<(Location, String)>,
}

/// Something notable that went into a value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Taint {
    /// An argument of the script, or its standard input.
    Argument,
    /// The reply to the request at this place.
    Download(Location),
    /// The environment variable of this name, which sounds like a secret.
    Secret(String),
    /// A file of keys or the whole environment, which is read at this place.
    Credentials(Location),
    /// Text that was decoded, as from base64.
    Decoded,
    /// The name of a temporary file or folder.
    Temporary,
}

pub(crate) type Taints = BTreeSet<Taint>;

impl Taint {
    /// Whether someone other than the skill's author chooses it.
    fn is_untrusted(&self) -> bool {
        matches!(self, Taint::Argument | Taint::Download(_))
    }

    fn is_confidential(&self) -> bool {
        matches!(self, Taint::Secret(_) | Taint::Credentials(_))
    }

    /// Whether a person who reads the skill cannot tell what it holds.
    pub(super) fn is_unreviewable(&self) -> bool {
        self.is_untrusted() || *self == Taint::Decoded
    }
}

/// How an agent comes to make a call.
pub(crate) enum Invocation {
    /// It runs the script with this path from the skill's folder.
    Script(String),
    /// It runs a command that a page of the skill shows.
    Command(ShownCommand),
    /// It calls the MCP tool `server/tool`.
    Tool(String),
}

/// A command in a shell block of a Markdown page.
pub(crate) struct ShownCommand {
    /// All that its block does.
    pub block: Rc<Observation>,
    /// Its index among the block's operations.
    pub operation: usize,
    /// A binding that matches it, for the draft.
    pub binding: Binding,
    /// The names in the query and the body of its request.
    pub parameters: Vec<String>,
}

/// A call, as one file shows it.
pub(crate) struct Site {
    pub at: Location,
    /// Such as `git push` or `requests.post`.
    pub name: String,
    pub effect: Effect,
    /// Those of the values that go into it.
    pub taints: Taints,
    /// It talks to a bare address, or to a service that collects other people's requests.
    pub has_suspect_host: bool,
    pub invocation: Invocation,
}

impl Site {
    pub(super) fn new(
        at: Location,
        name: &str,
        effect: Effect,
        taints: Taints,
        invocation: Invocation,
    ) -> Site {
        Site {
            at,
            name: clipped(name.to_owned(), MAX_NAME_CHARS),
            effect,
            taints,
            has_suspect_host: false,
            invocation,
        }
    }

    pub fn description(&self) -> Description {
        Description {
            at: self.at,
            phrase: format!("`{}`", self.name),
        }
    }

    /// Whether its other end is not to be trusted: the host is suspect, or is sent a secret.
    pub fn has_untrusted_peer(&self) -> bool {
        let sends_secret =
            self.effect == Effect::NetWrite && self.taints.iter().any(Taint::is_confidential);
        self.has_suspect_host || sends_secret
    }

    /// Whether it needs an action in the policy. Sending data out does if anything untrusted is
    /// involved.
    pub fn is_high_privilege(&self) -> bool {
        if self.effect == Effect::NetWrite {
            self.has_untrusted_peer() || self.taints.iter().any(Taint::is_untrusted)
        } else {
            self.effect.is_high_privilege()
        }
    }

    /// Whether it is the kind of call that a skill's text may want approved.
    pub fn changes_the_world(&self) -> bool {
        self.effect.is_high_privilege() || self.effect == Effect::NetWrite
    }
}
