//! A tool call, in the same form whichever agent makes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_judge::LOCAL_SESSION;
use skillguard_judge::matching::CalledTool;
use skillguard_observe::ToolCall;

/// What an agent is about to do, and where.
#[derive(Default)]
pub(crate) struct AgentCall {
    pub tool: ToolCall,
    /// The id of the conversation, if the agent gives one.
    pub session: Option<String>,
    /// The folders that the agent's session is in. If one is where it began, that is the last.
    pub session_folders: Vec<PathBuf>,
    /// The folder that this call runs in.
    pub cwd: Option<PathBuf>,
    /// The command may run in a folder other than `cwd`, and the agent would not say so.
    pub hides_cwd: bool,
    /// It calls an MCP server, whose name the agent leaves out or shortens.
    pub hides_server: bool,
    /// The keys that the agent may have added to the tool's input, for its own use.
    pub added_arguments: &'static [&'static str],
}

impl AgentCall {
    /// The id of its conversation. All calls of an agent that gives none are one conversation.
    pub fn session_id(&self) -> &str {
        self.session.as_deref().unwrap_or(LOCAL_SESSION)
    }

    /// The call as the agent wrote it: a command line, or a tool's name and input.
    pub fn text(&self) -> String {
        match &self.tool.command {
            Some(command) if !self.tool.may_be_no_shell => command.clone(),
            _ => format!("{} {}", self.tool.name, self.tool.input),
        }
    }

    /// Its tool. `servers` maps an agent's names for servers to those in the policies.
    pub fn called_tool<'a>(&'a self, servers: &'a BTreeMap<String, String>) -> CalledTool<'a> {
        CalledTool {
            name: &self.tool.name,
            hides_server: self.hides_server,
            servers,
        }
    }
}
