//! Codex, whose hooks follow Claude Code's.

use super::claude_code::permission_reply;
use super::message::{Message, Vocabulary};
use super::{AgentCall, HookSettings, Installation, Profile, in_home};
use crate::files::path_from_variable;

pub(super) const PROFILE: Profile = Profile {
    name: "codex",
    aliases: &[],
    vocabulary: Vocabulary {
        shell_tools: &["Bash", "shell", "exec_command"],
        folder: Some("workdir"),
        ..Vocabulary::USUAL
    },
    read_call,
    block: |reason| permission_reply("deny", reason),
    // Codex lets a call through on "ask".
    ask: None,
    project_variable: None,
    folder: || path_from_variable("CODEX_HOME").or(in_home(".codex")),
    installation: Installation::Settings(HookSettings {
        file: "hooks.json",
        before_call: "PreToolUse",
        after_call: &[],
        timeout: 30,
    }),
    next_step: Some("Codex skips the hook until you trust it under `/hooks`"),
    settings_paths: &[".codex/hooks.json", ".codex/config.toml"],
};

fn read_call(message: &Message) -> Result<AgentCall, String> {
    Ok(AgentCall {
        // Codex may run a command in another folder and not say so.
        hides_cwd: message.command_folder().is_none(),
        ..message.call(&message.tool)?
    })
}
