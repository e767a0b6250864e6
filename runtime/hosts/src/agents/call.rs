//! A tool call, in the same form whichever agent makes it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_judge::matching::ToolMatch;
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

/// What may stand before a server's name, for a server that a plugin or an account provides.
const PROVIDERS: [&str; 2] = ["plugin_", "claude_ai_"];

/// The name in lower case, with `_` for all but letters and digits. Each agent replaces such
/// characters, and not all in the same way.
fn flattened(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        .to_ascii_lowercase()
}

/// Whether the `found` server, in an agent's flattened spelling, is the one of this name.
fn is_server(found: &str, name: &str) -> bool {
    let is_provider = |prefix: &str| {
        prefix.ends_with('_') && PROVIDERS.iter().any(|start| prefix.starts_with(start))
    };
    let prefix = found.strip_suffix(flattened(name).trim_end_matches('_'));
    prefix.is_some_and(|prefix| prefix.is_empty() || is_provider(prefix))
}

/// Whether a flattened name ends with a UUID, by which an agent may name the server of an account.
fn ends_with_uuid(name: &str) -> bool {
    let characters = name.chars().rev().filter(|c| *c != '_');
    characters.take_while(char::is_ascii_hexdigit).count() >= 32
}

impl AgentCall {
    /// The call as the agent wrote it: a command line, or a tool's name and input.
    pub fn text(&self) -> String {
        match &self.tool.command {
            Some(command) if !self.tool.may_be_no_shell => command.clone(),
            _ => format!("{} {}", self.tool.name, self.tool.input),
        }
    }

    /// Whether this calls the tool of a binding: `server/tool`, or the name of one of the agent's
    /// own. `servers` maps an agent's names for servers to those in the policies.
    pub fn compare_with(&self, bound: &str, servers: &BTreeMap<String, String>) -> ToolMatch {
        let Some((server, tool)) = bound.split_once('/') else {
            return ToolMatch::surely(self.tool.name == bound);
        };
        let Some(found) = self.server_before(tool) else {
            return ToolMatch::IsNot;
        };
        if is_server(&found, server) {
            return ToolMatch::Is;
        }
        match servers.iter().find(|(name, _)| is_server(&found, name)) {
            Some((_, name_in_policies)) => ToolMatch::surely(name_in_policies == server),
            None if self.hides_server || ends_with_uuid(&found) => ToolMatch::MayBe,
            None => ToolMatch::IsNot,
        }
    }

    /// The flattened name of the server, if the tool's name ends with `tool`.
    fn server_before(&self, tool: &str) -> Option<String> {
        let name = flattened(&self.tool.name);
        let start = name.strip_suffix(&format!("_{}", flattened(tool)))?;
        let server = start.strip_prefix("mcp__").or(start.strip_prefix("mcp_"));
        Some(server.unwrap_or(start).trim_end_matches('_').to_owned())
    }
}
