//! A call of the skill, and how an agent comes to make it.

use std::rc::Rc;

use skillguard_compiler::Location;
use skillguard_observe::Observation;

use super::site::Site;

pub(crate) enum Invocation {
    /// It runs the script with this path from the skill's folder.
    Script(String),
    /// It runs a command that a page of the skill shows.
    Command {
        /// All that the command's block does.
        block: Rc<Observation>,
        /// The call's index among those operations.
        operation: usize,
    },
    /// It calls the MCP tool `server/tool`. The server is `*` if the skill does not name it.
    Tool(String),
    /// It follows a sentence, by means that the skill leaves open. No binding can match that.
    Prose,
}

/// A [`Site`], with what only the whole skill can tell of it.
pub(crate) struct Call {
    pub site: Site,
    pub invocation: Invocation,
    /// Its id in the facts, which no other call of the skill has.
    pub id: String,
    /// The name of its action. All calls of one script belong to one action.
    pub action: String,
    /// The sentence that asks for approval of it.
    pub approval: Option<Location>,
}

impl Call {
    pub fn is_in_prose(&self) -> bool {
        matches!(self.invocation, Invocation::Prose)
    }
}
