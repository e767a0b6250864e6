//! OpenCode. It has no hooks that run a program, so `opencode.mjs` is a plugin that does.

use std::path::PathBuf;

use serde_json::json;
use skillguard_judge::protection::OffSwitches;

use super::in_home;
use super::message::Vocabulary;
use super::profile::{Installation, Plugin, Profile};
use super::site::switches_in_environment;
use crate::files::path_from_variable;

pub(super) const PROFILE: Profile = Profile {
    name: "opencode",
    aliases: &[],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["bash"],
        folder: Some("workdir"),
        ..Vocabulary::USUAL
    },
    read_call: |message| message.call(&message.tool),
    project_variable: None,
    block: |reason| json!({"block": reason}),
    blocks_by_status: false,
    // A plugin has no way to ask.
    asks: None,
    has_completed: None,
    guest: None,
    folder,
    installation: Installation::Plugin(Plugin {
        folder: "plugins/skillguard",
        files: &[
            // OpenCode loads only the files at the top of `plugins`.
            ("../skillguard.js", LOADER),
            ("index.mjs", include_str!("opencode.mjs")),
            Plugin::RUN_HOOK,
        ],
        list: None,
    }),
    uses_hook_of: None,
    shell_variable: None,
    obstacles: |_| switches_in_environment(&["OPENCODE_PURE"]),
    settings_paths: &[],
    own_settings: &[],
    off_switches: OffSwitches {
        programs: &["opencode", "opencode-ai"],
        arguments: &["--pure"],
        variables: &["OPENCODE_PURE", "XDG_CONFIG_HOME"],
        tools: &[],
    },
};

const LOADER: &str = r#"// Written by `skillc enable`.
export { Skillguard } from "./skillguard/index.mjs";
"#;

fn folder() -> Option<PathBuf> {
    let configs = path_from_variable("XDG_CONFIG_HOME").or(in_home(".config"))?;
    Some(configs.join("opencode"))
}
