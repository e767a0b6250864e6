//! Gemini CLI.

use std::path::PathBuf;

use serde_json::json;

use super::message::{Message, Vocabulary};
use super::{AgentCall, HookSettings, Installation, Profile};
use crate::files::path_from_variable;

pub(super) const PROFILE: Profile = Profile {
    name: "gemini-cli",
    aliases: &["gemini"],
    vocabulary: Vocabulary {
        shell_tools: &["run_shell_command"],
        folder: Some("dir_path"),
        background: Some("is_background"),
        ..Vocabulary::USUAL
    },
    read_call,
    block: |reason| json!({"decision": "deny", "reason": reason}),
    // Gemini CLI does not document a way to ask.
    ask: None,
    project_variable: Some("GEMINI_PROJECT_DIR"),
    folder,
    installation: Installation::Settings(HookSettings {
        file: "settings.json",
        before_call: "BeforeTool",
        after_call: &[],
        timeout: 30_000,
    }),
    next_step: None,
    settings_paths: &[".gemini/settings.json"],
};

fn folder() -> Option<PathBuf> {
    let home = path_from_variable("GEMINI_CLI_HOME").or_else(dirs::home_dir)?;
    Some(home.join(".gemini"))
}

fn read_call(message: &Message) -> Result<AgentCall, String> {
    // `mcp_context` has the server's name and the tool's apart, which the tool's name may not.
    let mcp = message.member("mcp_context");
    match (mcp["server_name"].as_str(), mcp["tool_name"].as_str()) {
        (Some(server), Some(tool)) => message.call(&format!("mcp__{server}__{tool}")),
        _ => message.call(&message.tool),
    }
}
