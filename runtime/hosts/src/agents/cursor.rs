//! Cursor, as its documents describe it. It also runs the hooks of Claude Code.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;
use skillguard_observe::ToolCall;

use super::message::{Message, Vocabulary};
use super::profile::{Guest, HookSettings, Installation, Layout, Profile, Syntax};
use super::{Agent, AgentCall, in_home};
use crate::lenient::items;

pub(super) const PROFILE: Profile = Profile {
    name: "cursor",
    aliases: &[],
    is_tested: false,
    vocabulary: Vocabulary {
        shell_tools: &["Shell"],
        folder: Some("working_directory"),
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: Some("CURSOR_PROJECT_DIR"),
    block: |reason| json!({"permission": "deny", "user_message": reason, "agent_message": reason}),
    blocks_by_status: true,
    // Cursor lets a call through on "ask".
    asks: None,
    has_completed: None,
    guest: Some(Guest {
        of: &[Agent::ClaudeCode],
        has_sent: |message| message.has("cursor_version"),
    }),
    folder: || in_home(".cursor"),
    installation: Installation::Settings(HookSettings {
        file: "hooks.json",
        layout: Layout::Flat,
        syntax: Syntax::JSON,
        flaw,
        before_call: &["preToolUse", "beforeMCPExecution"],
        after_call: &[],
        timeout: 30,
        emptied_variables: &[],
    }),
    uses_hook_of: None,
    shell_variable: None,
    obstacles: |_| Vec::new(),
    settings_paths: &[".cursor/hooks.json"],
    own_settings: &[],
    off_switches: OffSwitches {
        programs: &["cursor-agent"],
        ..OffSwitches::NONE
    },
};

fn read_call(message: &Message) -> Result<AgentCall, String> {
    let mut call = if message.member("hook_event_name") == "beforeMCPExecution" {
        call_of_server(message)?
    } else if message.tool.starts_with("MCP:") && !message.is_from_guest {
        // The same call comes to `beforeMCPExecution`, with its server's name.
        AgentCall::default()
    } else {
        AgentCall {
            hides_server: message.tool.starts_with("MCP:"),
            ..message.call(&message.tool)?
        }
    };
    let roots = message.member("workspace_roots");
    let roots = items(&roots).filter_map(Value::as_str);
    call.session_folders.extend(roots.map(PathBuf::from));
    // With no folder named, its shell is wherever an earlier command has left it.
    call.hides_cwd = message.command_folder().is_none_or(str::is_empty);
    if call.cwd.is_none() && call.hides_cwd {
        call.cwd = call.session_folders.first().cloned();
    }
    Ok(call)
}

/// The input of an MCP tool comes as JSON inside a string.
fn call_of_server(message: &Message) -> Result<AgentCall, String> {
    let server = message.member("mcp_server_name");
    let name = ToolCall::name_at_server(server.as_str().unwrap_or(""), &message.tool);
    let call = match message.input.as_str() {
        Some(json) => message.with_input(json)?.call(&name)?,
        None => message.call(&name)?,
    };
    Ok(AgentCall {
        hides_server: !server.is_string(),
        ..call
    })
}

fn flaw(settings: &Value) -> Option<String> {
    settings["hooks"]
        .as_object()?
        .iter()
        .find_map(|(event, hooks)| {
            let is_malformed = |hook: &Value| {
                let has_work = hook["command"].is_string() || hook["prompt"].is_string();
                !has_work
                    || hook
                        .get("matcher")
                        .is_some_and(|matcher| !matcher.is_string())
            };
            items(hooks).any(is_malformed).then(|| {
                format!(
                    "each hook in `hooks.{event}` must have a `command`, and a string as `matcher`"
                )
            })
        })
}
