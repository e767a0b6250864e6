//! Codex, whose hooks follow Claude Code's.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;

use super::claude_code::permission_reply;
use super::message::{Message, Vocabulary};
use super::other_hooks::HookRules;
use super::profile::{HookSettings, Installation, Layout, Profile, Syntax};
use super::{AgentCall, Effect, Entry, Obstacle, Site, in_home};
use crate::digest;
use crate::files::{path_from_variable, real_path};
use crate::lenient::toml_at;

pub(super) const PROFILE: Profile = Profile {
    name: "codex",
    aliases: &[],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["Bash", "shell", "shell_command", "exec_command"],
        folder: Some("workdir"),
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: None,
    block: |reason| permission_reply("deny", reason),
    blocks_by_status: true,
    // Codex lets a call through on "ask".
    asks: None,
    has_completed: None,
    guest: None,
    folder: || path_from_variable("CODEX_HOME").or(in_home(".codex")),
    installation: Installation::Settings(HookSettings {
        file: HOOKS_FILE,
        layout: Layout::Groups,
        syntax: Syntax::JSON,
        flaw,
        before_call: &["PreToolUse"],
        after_call: &[],
        timeout: 30,
        emptied_variables: &[],
    }),
    uses_hook_of: None,
    shell_variable: None,
    obstacles,
    settings_paths: &[".codex/hooks.json", ".codex/config.toml"],
    own_settings: &["config.toml"],
    off_switches: OffSwitches {
        programs: &["codex"],
        arguments: &[
            "features disable hooks",
            "features disable codex_hooks",
            "--disable hooks",
            "--disable codex_hooks",
            "--ignore-user-config",
            "-c *hooks*",
            "--config *hooks*",
            "-cfeatures*",
            "-chooks*",
        ],
        variables: &["CODEX_HOME"],
        tools: &[],
    },
};

const HOOKS_FILE: &str = "hooks.json";
/// An administrator's limits on what users may set.
const REQUIREMENTS: &str = "/etc/codex/requirements.toml";
const HOOK_RULES: HookRules = HookRules {
    types: &["command", "mcp_tool", "prompt", "agent"],
    is_timeout: |timeout| timeout.is_u64() || timeout.is_null(),
    is_matcher: |matcher| matcher.is_string() || matcher.is_null(),
};

fn read_call(message: &Message) -> Result<AgentCall, String> {
    let mut call = message.call(&message.tool)?;
    // The hook is started in the session's folder. The message's `cwd` is the command's own, but
    // older versions give the session's there too.
    let session_folder = std::env::current_dir().ok();
    let is_sessions = call.cwd.as_deref().map(real_path) == session_folder;
    call.hides_cwd = is_sessions && message.command_folder().is_none();
    call.session_folders.extend(session_folder);
    Ok(call)
}

fn flaw(settings: &Value) -> Option<String> {
    let mut keys = settings.as_object()?.keys();
    if let Some(key) = keys.find(|key| !matches!(key.as_str(), "hooks" | "description")) {
        return Some(format!("`{key}` is no key that Codex knows"));
    }
    let mut events = settings["hooks"].as_object()?.iter();
    events.find_map(|(event, groups)| HOOK_RULES.flaw_of_event(event, groups))
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let config = site.folder.join("config.toml");
    let mut found = Vec::from_iter(
        site.entry
            .and_then(|entry| lack_of_trust(site, entry, &config)),
    );
    let mut files = site.project_files(&[".codex/config.toml"]);
    let for_all = [
        config,
        "/etc/codex/config.toml".into(),
        PathBuf::from(REQUIREMENTS),
    ];
    files.extend(for_all.map(|file| (file, Effect::Off)));
    for (file, effect) in files {
        let settings = toml_at(&file);
        for feature in ["hooks", "codex_hooks"] {
            if settings["features"][feature] == false {
                found.push(effect.by_setting(&file, &format!("features.{feature} = false")));
            }
        }
    }
    let requirements = Path::new(REQUIREMENTS);
    if toml_at(requirements)["allow_managed_hooks_only"] == true {
        found.push(Effect::Off.by_setting(requirements, "allow_managed_hooks_only"));
    }
    found
}

/// Codex skips a hook without a word, unless its user has trusted that very entry in that very place.
fn lack_of_trust(site: &Site<'_>, entry: &Entry, config: &Path) -> Option<Obstacle> {
    let (group, index) = entry.position;
    // It resolves the links in a folder that CODEX_HOME names, and not those in the usual one.
    let is_usual = in_home(".codex").as_deref() == Some(site.folder)
        && path_from_variable("CODEX_HOME").is_none();
    let folder = if is_usual {
        site.folder.to_owned()
    } else {
        real_path(site.folder)
    };
    let key = format!(
        "{}:pre_tool_use:{group}:{index}",
        folder.join(HOOKS_FILE).display()
    );
    let state = &toml_at(config)["hooks"]["state"][key];
    if state["trusted_hash"] != trust_digest(entry) {
        let fix =
            "it skips the hook until you trust it: start `codex`, and review it under `/hooks`";
        return Some(Effect::AwaitsConsent.because(fix));
    }
    (state["enabled"] == false)
        .then(|| Effect::Off.because("the hook is switched off under `/hooks`; switch it on there"))
}

/// What Codex stores when a hook is trusted: a digest of the entry as JSON, with sorted keys.
fn trust_digest(entry: &Entry) -> String {
    let mut hook = entry.hook.clone();
    hook["async"] = json!(hook["async"] == true);
    let mut identity =
        json!({"event_name": "pre_tool_use", "hooks": [hook], "matcher": entry.matcher});
    identity.sort_all_objects();
    format!("sha256:{}", digest(identity.to_string()))
}
