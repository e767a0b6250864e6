//! GitHub Copilot CLI. Under Claude Code's names for the events, it sends that agent's messages.

use std::path::PathBuf;

use serde_json::json;
use skillguard_judge::protection::OffSwitches;

use super::claude_code;
use super::message::{Message, Vocabulary};
use super::profile::{HookSettings, Installation, Layout, Profile, Syntax};
use super::{AgentCall, Effect, Obstacle, Site, in_home};
use crate::files::path_from_variable;
use crate::lenient::json_at;

pub(super) const PROFILE: Profile = Profile {
    name: "copilot-cli",
    aliases: &["copilot"],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["Bash"],
        background: Some("detach"),
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: Some("COPILOT_PROJECT_DIR"),
    block: |reason| json!({"permissionDecision": "deny", "permissionDecisionReason": reason}),
    blocks_by_status: true,
    // It can ask, but it tells a hook neither whether anyone is there nor which call then ran.
    asks: None,
    has_completed: None,
    guest: None,
    folder,
    installation: INSTALLATION,
    uses_hook_of: None,
    shell_variable: None,
    obstacles,
    settings_paths: &PROJECT_SETTINGS,
    own_settings: &["settings.json"],
    off_switches: OffSwitches {
        programs: &["copilot"],
        arguments: &["--config-dir"],
        variables: &["COPILOT_HOME"],
        tools: &[],
    },
};

const HOOKS_FILE: &str = "hooks/skillguard.json";
const PROJECT_SETTINGS: [&str; 2] = [
    ".github/copilot/settings.json",
    ".github/copilot/settings.local.json",
];

pub(super) const INSTALLATION: Installation = Installation::Settings(HookSettings {
    file: HOOKS_FILE,
    layout: Layout::Flat,
    syntax: Syntax::JSON,
    flaw: |settings| {
        let is_other = *settings.get("version")? != 1;
        is_other.then(|| "`version` must be 1".to_owned())
    },
    before_call: &["PreToolUse"],
    after_call: &[],
    timeout: 30,
    // Bash's greeting would hide the reason for a denial, which it reads only from the reply.
    emptied_variables: &["BASH_ENV"],
});

fn folder() -> Option<PathBuf> {
    path_from_variable("COPILOT_HOME").or(in_home(".copilot"))
}

pub(super) fn read_call(message: &Message) -> Result<AgentCall, String> {
    let mut call = message.call(&message.tool)?;
    call.tool.in_background |= message.input["mode"] == "async";
    // A shell that is used again is wherever an earlier command has left it.
    call.hides_cwd = message.input.get("shellId").is_some();
    Ok(call)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let mut files = site.project_files(&PROJECT_SETTINGS);
    files.extend(site.project_files(&claude_code::PROJECT_SETTINGS));
    files.push((site.folder.join(HOOKS_FILE), Effect::Off));
    // Its help says that this switches all hooks off, though the version that was tried still runs ours.
    files.push((site.folder.join("settings.json"), Effect::Gap));
    files.retain(|(file, _)| json_at(file)["disableAllHooks"] == true);
    let obstacle = |(file, effect): &(PathBuf, Effect)| effect.by_setting(file, "disableAllHooks");
    files.iter().map(obstacle).collect()
}
