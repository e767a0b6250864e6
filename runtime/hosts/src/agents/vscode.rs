//! VS Code's own agent, as its documents describe it. It reads the hooks of Copilot CLI, and those
//! of Claude Code if `chat.useClaudeHooks` is on.

use skillguard_judge::protection::OffSwitches;

use skillguard_observe::command_input::command_with_args_in;

use super::claude_code::permission_reply;
use super::message::{Message, Vocabulary};
use super::profile::{Guest, Profile};
use super::{Agent, AgentCall, Effect, Obstacle, Site, copilot_cli, in_home};
use crate::lenient::json_at;

pub(super) const PROFILE: Profile = Profile {
    name: "vscode",
    aliases: &["vs-code"],
    is_tested: false,
    vocabulary: Vocabulary {
        shell_tools: &["run_in_terminal", "runTerminalCommand"],
        background: Some("isBackground"),
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: None,
    block: |reason| permission_reply("deny", reason),
    blocks_by_status: true,
    // Its documents have an "ask", but not what becomes of that where tools are approved unasked.
    asks: None,
    has_completed: None,
    guest: Some(Guest {
        of: &[Agent::CopilotCli, Agent::ClaudeCode],
        has_sent,
    }),
    folder: || in_home(".vscode"),
    installation: copilot_cli::INSTALLATION,
    uses_hook_of: Some(Agent::CopilotCli),
    shell_variable: None,
    obstacles,
    // `.vscode/settings.json` can switch hooks off, but editing it is an agent's everyday work.
    settings_paths: &[],
    own_settings: &[],
    off_switches: OffSwitches::NONE,
};

/// The one folder of a user's hooks that it reads, whatever `COPILOT_HOME` says.
const HOOKS_FOLDER: &str = "~/.copilot/hooks";

/// Copilot CLI gives a call no id, and Claude Code always names its permission mode.
fn has_sent(message: &Message) -> bool {
    message.has("timestamp") && message.has("tool_use_id") && !message.has("permission_mode")
}

fn read_call(message: &Message) -> Result<AgentCall, String> {
    let mut call = if message.tool == "create_and_run_task" {
        message.call_running(&message.tool, command_with_args_in(&message.input["task"]))
    } else {
        copilot_cli::read_call(message)?
    };
    // `cwd` is the workspace, and its terminal is wherever an earlier command has left it.
    call.hides_cwd = true;
    call.hides_server = message.tool.starts_with("mcp_");
    Ok(call)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let mut found = Vec::new();
    if in_home(".copilot").as_deref() != Some(site.folder) {
        found.push(Effect::Gap.because(format!(
            "it reads hooks only from {HOOKS_FOLDER}; run `skillc enable` without COPILOT_HOME"
        )));
    }
    let mut files = site.project_files(&[".vscode/settings.json"]);
    let own_settings = dirs::config_dir().map(|folder| folder.join("Code/User/settings.json"));
    files.extend(own_settings.map(|file| (file, Effect::Off)));
    for (file, effect) in files {
        let settings = json_at(&file);
        if settings["chat.useHooks"] == false {
            found.push(effect.by_setting(&file, "chat.useHooks: false"));
        }
        if settings["chat.hookFilesLocations"][HOOKS_FOLDER] == false {
            found.push(effect.by_setting(&file, &format!("{HOOKS_FOLDER}: false")));
        }
    }
    found
}
