//! Claude Code.

use serde_json::{Value, json};

use super::message::{Message, Vocabulary};
use super::{AgentCall, HookSettings, Installation, Profile, in_home};
use crate::files::path_from_variable;

pub(super) const PROFILE: Profile = Profile {
    name: "claude-code",
    aliases: &[],
    vocabulary: Vocabulary {
        shell_tools: &["Bash", "PowerShell"],
        background: Some("run_in_background"),
        ..Vocabulary::USUAL
    },
    read_call,
    block: |reason| permission_reply("deny", reason),
    ask: Some(|reason| permission_reply("ask", reason)),
    project_variable: Some("CLAUDE_PROJECT_DIR"),
    folder: || path_from_variable("CLAUDE_CONFIG_DIR").or(in_home(".claude")),
    installation: Installation::Settings(HookSettings {
        file: "settings.json",
        before_call: "PreToolUse",
        after_call: &["PostToolUse", "PostToolUseFailure"],
        timeout: 30,
    }),
    next_step: None,
    settings_paths: &[".claude/settings.json", ".claude/settings.local.json"],
};

fn read_call(message: &Message) -> Result<AgentCall, String> {
    // `Monitor` may have a command, and runs that in the background.
    if message.tool == "Monitor" {
        let mut call = message.call_running(&message.tool, message.command());
        call.tool.in_background = true;
        return Ok(call);
    }
    message.call(&message.tool)
}

pub(super) fn permission_reply(decision: &str, reason: &str) -> Value {
    json!({
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        },
    })
}
