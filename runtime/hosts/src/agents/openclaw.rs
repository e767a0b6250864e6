//! OpenClaw. It has no hooks of its own that run a program, so `openclaw.mjs` is a plugin that
//! does.

use std::path::PathBuf;

use serde_json::{Value, json};
use skillguard_format::spelling::clipped;
use skillguard_judge::protection::OffSwitches;

use super::message::{Message, Vocabulary};
use super::profile::{Asks, Installation, Plugin, Profile};
use super::{AgentCall, Effect, Obstacle, Site};
use crate::files::from_tilde;
use crate::lenient::{items, json_at};

pub(super) const PROFILE: Profile = Profile {
    name: "openclaw",
    aliases: &[],
    is_tested: true,
    vocabulary: Vocabulary {
        tool: "toolName",
        input: "params",
        call_id: "toolCallId",
        shell_tools: &["exec", "bash"],
        folder: Some("workdir"),
        background: Some("background"),
        variables: Some("env"),
        added_arguments: &[],
    },
    read_call,
    project_variable: None,
    block: |reason| json!({"block": true, "blockReason": reason}),
    blocks_by_status: false,
    asks: Some(Asks {
        reply: ask,
        reaches_someone: Message::is_attended,
    }),
    has_completed: None,
    guest: None,
    folder,
    installation: Installation::Plugin(Plugin {
        folder: "extensions/skillguard",
        files: &[
            ("index.mjs", include_str!("openclaw.mjs")),
            Plugin::RUN_HOOK,
            ("package.json", PACKAGE),
            ("openclaw.plugin.json", MANIFEST),
        ],
        list: None,
    }),
    uses_hook_of: None,
    shell_variable: None,
    obstacles,
    settings_paths: &[".openclaw/openclaw.json", ".openclaw/extensions/skillguard"],
    own_settings: &[CONFIG_FILE],
    off_switches: OffSwitches {
        programs: &["openclaw"],
        arguments: &[
            "plugins disable skillguard",
            "plugins uninstall skillguard",
            "config set plugins.entries.skillguard*",
            "config unset plugins.entries.skillguard*",
            "config set plugins.enabled",
            "config set plugins.allow*",
            "config set plugins.deny*",
            "config set plugins.entries",
            "config unset plugins.entries",
            "config set plugins",
            "config unset plugins",
            "--profile",
            "--dev",
        ],
        variables: &[
            "OPENCLAW_HOME",
            "OPENCLAW_STATE_DIR",
            "OPENCLAW_CONFIG_PATH",
            "OPENCLAW_PROFILE",
        ],
        tools: &[
            ("plugins", "disable skillguard"),
            ("plugins", "uninstall skillguard"),
            // This tool has another model change the settings, as a sentence tells it.
            ("openclaw", "skillguard"),
        ],
    },
};

const CONFIG_FILE: &str = "openclaw.json";

const PACKAGE: &str = r#"{
  "name": "skillguard",
  "version": "1.0.0",
  "type": "module",
  "openclaw": {"extensions": ["./index.mjs"]}
}
"#;

const MANIFEST: &str = r#"{
  "id": "skillguard",
  "name": "Skillguard",
  "activation": {"onStartup": true},
  "configSchema": {"type": "object", "additionalProperties": false}
}
"#;

/// The value of one of its variables. OpenClaw takes some words for no value.
fn variable(name: &str) -> Option<String> {
    let value = std::env::var(name).ok()?.trim().to_owned();
    Some(value).filter(|value| !matches!(value.as_str(), "" | "undefined" | "null"))
}

fn folder() -> Option<PathBuf> {
    if let Some(folder) = variable("OPENCLAW_STATE_DIR") {
        return Some(from_tilde(&folder));
    }
    let home = variable("OPENCLAW_HOME").map(|home| from_tilde(&home));
    let name = match variable("OPENCLAW_PROFILE") {
        Some(profile) if profile != "default" => format!(".openclaw-{profile}"),
        _ => ".openclaw".to_owned(),
    };
    Some(home.or_else(dirs::home_dir)?.join(name))
}

fn read_call(message: &Message) -> Result<AgentCall, String> {
    // This `exec` runs JavaScript, whose own tool calls come to the hook in their turn.
    if message.member("toolKind") == "code_mode_exec" {
        return Ok(message.call_running(&message.tool, None));
    }
    let mut call = message.call(&message.tool)?;
    let workspace = message.member("workspace");
    call.session_folders
        .extend(workspace.as_str().map(PathBuf::from));
    // A session that another has spawned may have its own folder, and a plugin is not told of it.
    call.hides_cwd = message.command_folder().is_none();
    Ok(call)
}

fn ask(reason: &str) -> Value {
    json!({
        "requireApproval": {
            "title": "Skillguard asks for your approval",
            "description": clipped(reason.to_owned(), 500),
            "allowedDecisions": ["allow-once", "deny"],
        },
    })
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let elsewhere = variable("OPENCLAW_CONFIG_PATH").map(|path| from_tilde(&path));
    let file = elsewhere.unwrap_or(site.folder.join(CONFIG_FILE));
    let mut plugins = json_at(&file)["plugins"].take();
    if let Some(included) = plugins["$include"].as_str() {
        plugins = json_at(&file.with_file_name(included));
    }
    let lists_it = |key: &str| items(&plugins[key]).any(|name| name == Plugin::NAME);
    if plugins["enabled"] == false {
        return vec![Effect::Off.by_setting(&file, "plugins.enabled: false")];
    }
    if lists_it("deny") {
        return vec![Effect::Off.by_setting(&file, "skillguard` under `plugins.deny")];
    }
    let has_allow_list = items(&plugins["allow"]).next().is_some();
    if has_allow_list && !lists_it("allow") {
        let file = file.display();
        let fix =
            format!("it loads only the plugins under `plugins.allow` in {file}; add `skillguard`");
        return vec![Effect::AwaitsConsent.because(fix)];
    }
    let is_enabled = plugins["entries"][Plugin::NAME]["enabled"].as_bool();
    if is_enabled.unwrap_or(has_allow_list) {
        return Vec::new();
    }
    let fix = "the plugin is not enabled; run `openclaw plugins enable skillguard`, and restart the gateway";
    vec![Effect::AwaitsConsent.because(fix)]
}
