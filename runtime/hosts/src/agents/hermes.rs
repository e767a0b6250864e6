//! Hermes. It lets a call through whenever a hook of its own fails, and tells such a hook nothing of
//! an earlier `cd`. So `hermes.py` is a plugin that runs the hook.

use std::path::PathBuf;

use serde_json::json;
use skillguard_judge::protection::OffSwitches;
use skillguard_observe::command_input::with_code;

use super::message::{Message, Vocabulary};
use super::profile::{Installation, Plugin, PluginList, Profile};
use super::site::{is_on, switches_in_environment};
use super::{AgentCall, Effect, Obstacle, Site, in_home};
use crate::files::{self, MAX_SETTINGS_BYTES, path_from_variable};
use crate::lenient::lines_at;
use crate::yaml;

pub(super) const PROFILE: Profile = Profile {
    name: "hermes",
    aliases: &["hermes-agent"],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["terminal"],
        folder: Some("workdir"),
        background: Some("background"),
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: None,
    block: |reason| json!({"block": reason}),
    blocks_by_status: false,
    // It can ask, but under `--yolo` it answers yes by itself.
    asks: None,
    has_completed: None,
    guest: None,
    folder,
    installation: Installation::Plugin(Plugin {
        folder: "plugins/skillguard",
        files: &[
            ("__init__.py", include_str!("hermes.py")),
            ("plugin.yaml", MANIFEST),
        ],
        list: Some(PluginList {
            file: CONFIG_FILE,
            keys: ["plugins", "enabled"],
        }),
    }),
    uses_hook_of: None,
    shell_variable: None,
    obstacles,
    settings_paths: &[".hermes/active_profile"],
    own_settings: &[CONFIG_FILE, VARIABLES_FILE],
    off_switches: OffSwitches {
        programs: &["hermes"],
        arguments: &[
            "plugins disable skillguard",
            "plugins remove skillguard",
            "plugins rm skillguard",
            "plugins uninstall skillguard",
            "config set plugins*",
            "config unset plugins*",
            "config set HERMES_SAFE_MODE",
            "profile use",
            "--profile",
            "-p",
            "--safe-mode",
            "--ignore-user-config",
        ],
        variables: &["HERMES_HOME", SAFE_MODE, "HERMES_IGNORE_USER_CONFIG"],
        tools: &[],
    },
};

const CONFIG_FILE: &str = "config.yaml";
const VARIABLES_FILE: &str = ".env";
/// The variable with which it loads no plugin.
const SAFE_MODE: &str = "HERMES_SAFE_MODE";
const MANIFEST: &str = "\
name: skillguard
description: Judges tool calls against the policies that skillc has enabled
";

fn folder() -> Option<PathBuf> {
    let root = path_from_variable("HERMES_HOME").or(in_home(".hermes"))?;
    // `hermes profile use` notes a profile there.
    let active = files::read(&root.join("active_profile"), MAX_SETTINGS_BYTES).unwrap_or_default();
    Some(match active.trim() {
        "" | "default" => root,
        profile => root.join("profiles").join(profile),
    })
}

fn read_call(message: &Message) -> Result<AgentCall, String> {
    let mut call = match message.input["code"].as_str() {
        // The tools that this Python calls come to the hook in their turn.
        Some(code) if message.tool == "execute_code" => {
            message.call_running(&message.tool, Some(with_code("python3", code)))
        }
        _ => message.call(&message.tool)?,
    };
    let started_in = message.member("started_in");
    call.session_folders
        .extend(started_in.as_str().map(PathBuf::from));
    Ok(call)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let mut found = switches_in_environment(&[SAFE_MODE]);
    let variables = site.folder.join(VARIABLES_FILE);
    let sets_safe_mode = |line: &String| {
        let (name, value) = line.split_once('=').unwrap_or_default();
        let value = value.split_whitespace().next().unwrap_or_default();
        name.trim_start_matches("export ").trim() == SAFE_MODE
            && is_on(&json!(value.trim_matches(['"', '\''])))
    };
    if lines_at(&variables).iter().any(sets_safe_mode) {
        found.push(Effect::Off.by_setting(&variables, SAFE_MODE));
    }
    let file = site.folder.join(CONFIG_FILE);
    let config = files::read(&file, MAX_SETTINGS_BYTES).unwrap_or_default();
    let config = yaml::value_of(&config).unwrap_or_default();
    if yaml::lists(&config, ["plugins", "disabled"], Plugin::NAME) {
        found.push(
            Effect::Off
                .because("the plugin is switched off; run `hermes plugins enable skillguard`"),
        );
    }
    if is_on(&config["skills"]["inline_shell"]) {
        let file = file.display();
        found.push(Effect::Gap.because(format!(
            "`skills.inline_shell` in {file} lets a skill run commands that no hook sees; remove it"
        )));
    }
    found
}
