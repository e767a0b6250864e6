//! pi. It has no hooks that run a program, so `pi.mjs` is an extension that does.

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;

use super::message::{Message, Vocabulary};
use super::profile::{Asks, Installation, Plugin, Profile};
use super::site::{items, json_at};
use super::{AgentCall, Effect, Obstacle, Site, in_home};
use crate::files::{from_tilde, path_from_variable};

pub(super) const PROFILE: Profile = Profile {
    name: "pi",
    aliases: &[],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["bash", "powershell"],
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: None,
    block: |reason| json!({"block": reason}),
    blocks_by_status: false,
    asks: Some(Asks {
        reply: |reason| json!({"ask": reason}),
        reaches_someone: Message::is_attended,
    }),
    guest: None,
    folder: || {
        let given = path_from_variable("PI_CODING_AGENT_DIR").map(from_tilde);
        given.or(in_home(".pi/agent"))
    },
    installation: Installation::Plugin(Plugin {
        folder: "extensions/skillguard",
        files: &[
            ("index.mjs", include_str!("pi.mjs")),
            Plugin::RUN_HOOK,
            ("package.json", PACKAGE),
        ],
        list: None,
    }),
    uses_hook_of: None,
    obstacles,
    settings_paths: &[],
    own_settings: &["settings.json"],
    off_switches: OffSwitches {
        programs: &["pi", "pi-coding-agent"],
        arguments: &["--no-extensions", "-ne", "--agent-dir"],
        variables: &["PI_CODING_AGENT_DIR"],
        tools: &[],
    },
};

const PACKAGE: &str = r#"{
  "name": "skillguard",
  "type": "module",
  "pi": {"extensions": ["./index.mjs"]}
}
"#;
/// The extension's file, from pi's folder.
const EXTENSION: &str = "extensions/skillguard/index.mjs";

fn read_call(message: &Message) -> Result<AgentCall, String> {
    // Its own tools read `@notes.md` as `notes.md`.
    let path = message.input["path"].as_str();
    match path.and_then(|path| path.strip_prefix('@')) {
        Some(path) if !message.tool.starts_with("mcp__") => {
            let mut input = message.input.clone();
            input["path"] = json!(path);
            message.with_input(&input.to_string())?.call(&message.tool)
        }
        _ => message.call(&message.tool),
    }
}

/// Under `extensions`, `-PATH` and `!GLOB` leave an extension out.
fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let file = site.folder.join("settings.json");
    let settings = json_at(&file);
    let absolute = site.folder.join(EXTENSION);
    let spellings = [json!(EXTENSION), json!("index.mjs"), json!(absolute)].map(|s| s.to_string());
    let excludes_it = |entry: &&str| {
        let Some(pattern) = entry.strip_prefix(['-', '!']) else {
            return false;
        };
        let pattern = from_tilde(pattern.trim_start_matches("./"));
        let pattern = pattern.to_string_lossy();
        let matches = |json: &String| skillguard_core::Value::json(json).like(&pattern);
        spellings.iter().any(matches)
    };
    let entries = items(&settings["extensions"]).filter_map(Value::as_str);
    let excluding = entries.filter(excludes_it);
    excluding
        .map(|entry| Effect::Off.by_setting(&file, entry))
        .collect()
}
