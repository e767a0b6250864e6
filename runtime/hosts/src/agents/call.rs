//! A tool call, in the same form whichever agent makes it.

use std::path::PathBuf;

use skillguard_observe::ToolCall;

/// What an agent is about to do, and where.
pub(crate) struct AgentCall {
    pub tool: ToolCall,
    /// The folder that the agent's session is in.
    pub session_cwd: Option<PathBuf>,
    /// The folder that this call runs in.
    pub cwd: Option<PathBuf>,
    /// The command may run in a folder other than `cwd`, and the agent would not say so.
    pub hides_cwd: bool,
}

/// What may stand before a server's name, for a server that a plugin or an account provides.
const PROVIDERS: [&str; 2] = ["plugin_", "claude_ai_"];

/// The name in lower case, with `_` for all but letters and digits. Each agent replaces such
/// characters, and not all in the same way.
fn flattened(name: &str) -> String {
    name.replace(|c: char| !c.is_ascii_alphanumeric(), "_")
        .to_ascii_lowercase()
}

impl AgentCall {
    /// Whether this calls the tool of a binding: `server/tool`, or the name of one of the agent's
    /// own.
    pub fn is_named(&self, bound: &str) -> bool {
        let Some((server, tool)) = bound.split_once('/') else {
            return self.tool.name == bound;
        };
        let name = flattened(&self.tool.name);
        let name = name
            .strip_prefix("mcp__")
            .or(name.strip_prefix("mcp_"))
            .unwrap_or(&name);
        let is_provider = |prefix: &str| {
            prefix.ends_with('_') && PROVIDERS.iter().any(|start| prefix.starts_with(start))
        };
        ["__", "_"].iter().any(|separator| {
            let prefix = name.strip_suffix(&flattened(&[server, tool].join(separator)));
            prefix.is_some_and(|prefix| prefix.is_empty() || is_provider(prefix))
        })
    }
}
