//! pi. It has no hooks that run a program, so `pi.mjs` is an extension that does.

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;

use super::message::{Message, Vocabulary};
use super::profile::{Asks, Installation, Plugin, Profile};
use super::{AgentCall, Effect, Obstacle, Site, in_home};
use crate::files::{from_tilde, path_from_variable};
use crate::lenient::{items, json_at, lines_at};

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
    has_completed: None,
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
    shell_variable: None,
    obstacles,
    settings_paths: &[],
    own_settings: &[
        "settings.json",
        IGNORE_FILES[0],
        IGNORE_FILES[1],
        IGNORE_FILES[2],
    ],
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
/// It loads no extension that one of these ignores.
const IGNORE_FILES: [&str; 3] = [
    "extensions/.gitignore",
    "extensions/.ignore",
    "extensions/.fdignore",
];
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

fn matches(text: &str, glob: &str) -> bool {
    skillguard_core::Value::text(text).like(glob)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let mut found = Vec::new();
    // Under `extensions`, `-PATH` and `!GLOB` leave an extension out.
    let file = site.folder.join("settings.json");
    let absolute = site.folder.join(EXTENSION);
    let spellings = [EXTENSION, "index.mjs", &absolute.to_string_lossy()];
    for entry in items(&json_at(&file)["extensions"]).filter_map(Value::as_str) {
        let glob = entry.strip_prefix(['-', '!']).unwrap_or_default();
        let glob = from_tilde(glob.trim_start_matches("./"));
        if spellings
            .iter()
            .any(|text| matches(text, &glob.to_string_lossy()))
        {
            found.push(Effect::Off.by_setting(&file, entry));
        }
    }
    for file in IGNORE_FILES.map(|name| site.folder.join(name)) {
        // The last line that matches decides, and `!` takes the folder back in.
        let matches_folder = |line: &&String| {
            let glob = line.trim_start_matches('!').trim_start_matches("**/");
            matches(Plugin::NAME, glob.trim_matches('/'))
        };
        if let Some(line) = lines_at(&file).iter().rfind(matches_folder)
            && !line.starts_with('!')
        {
            found.push(Effect::Off.by_setting(&file, line));
        }
    }
    found
}
