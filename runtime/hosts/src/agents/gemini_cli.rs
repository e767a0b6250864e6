//! Gemini CLI.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;
use skillguard_observe::ToolCall;

use super::message::{Message, Vocabulary};
use super::profile::{HookSettings, Installation, Layout, Profile, Syntax};
use super::site::switches_in_environment;
use super::{AgentCall, Effect, Obstacle, Site};
use crate::files::{path_from_variable, real_path};
use crate::lenient::{items, json_at};

pub(super) const PROFILE: Profile = Profile {
    name: "gemini-cli",
    aliases: &["gemini"],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["run_shell_command"],
        folder: Some("dir_path"),
        background: Some("is_background"),
        added_arguments: &["wait_for_previous"],
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: Some("GEMINI_PROJECT_DIR"),
    block: |reason| json!({"decision": "deny", "reason": reason}),
    blocks_by_status: true,
    // Gemini CLI does not document a way to ask.
    asks: None,
    has_completed: None,
    guest: None,
    folder,
    installation: Installation::Settings(HookSettings {
        file: "settings.json",
        layout: Layout::Groups,
        syntax: Syntax {
            comments: true,
            ..Syntax::JSON
        },
        flaw: |_| None,
        before_call: &["BeforeTool"],
        after_call: &[],
        timeout: 30_000,
        emptied_variables: &[],
    }),
    uses_hook_of: None,
    shell_variable: None,
    obstacles,
    settings_paths: &[".gemini/settings.json", ".gemini/trustedFolders.json"],
    own_settings: &[],
    off_switches: OffSwitches {
        programs: &["gemini", "gemini-cli"],
        variables: &[
            "GEMINI_CLI_HOME",
            SYSTEM_SETTINGS_VARIABLE,
            "GEMINI_CLI_SYSTEM_DEFAULTS_PATH",
            RESTRICTED_VARIABLE,
        ],
        ..OffSwitches::NONE
    },
};

const SYSTEM_SETTINGS_VARIABLE: &str = "GEMINI_CLI_SYSTEM_SETTINGS_PATH";
/// With it, no folder is trusted.
const RESTRICTED_VARIABLE: &str = "GEMINI_RESTRICTED_MODE";
/// An administrator's settings, on Linux and on macOS.
const SYSTEM_SETTINGS: [&str; 2] = [
    "/etc/gemini-cli/settings.json",
    "/Library/Application Support/GeminiCli/settings.json",
];

fn folder() -> Option<PathBuf> {
    let home = path_from_variable("GEMINI_CLI_HOME").or_else(dirs::home_dir)?;
    Some(home.join(".gemini"))
}

fn read_call(message: &Message) -> Result<AgentCall, String> {
    // `mcp_context` has the server's name and the tool's apart, which the tool's name may not.
    let mcp = message.member("mcp_context");
    match (mcp["server_name"].as_str(), mcp["tool_name"].as_str()) {
        (Some(server), Some(tool)) => message.call(&ToolCall::name_at_server(server, tool)),
        _ => message.call(&message.tool),
    }
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let mut found = switches_in_environment(&[RESTRICTED_VARIABLE]);
    let mut files = site.project_files(&[".gemini/settings.json"]);
    let own_settings = site.folder.join("settings.json");
    let for_all = SYSTEM_SETTINGS.map(PathBuf::from).into_iter();
    let for_all = for_all.chain(path_from_variable(SYSTEM_SETTINGS_VARIABLE));
    files.extend(
        for_all
            .chain([own_settings.clone()])
            .map(|file| (file, Effect::Off)),
    );
    let is_our_name = |name: &Value| {
        let hook = site.entry.map(|entry| &entry.hook);
        hook.is_some_and(|hook| hook.get("name").unwrap_or(&hook["command"]) == name)
    };
    for (file, effect) in files {
        let config = json_at(&file)["hooksConfig"].take();
        if config["enabled"] == false {
            found.push(effect.by_setting(&file, "hooksConfig.enabled: false"));
        }
        if items(&config["disabled"]).any(is_our_name) {
            found.push(effect.by_setting(&file, "hooksConfig.disabled"));
        }
    }
    if json_at(&own_settings)["security"]["folderTrust"]["enabled"] != false {
        for project in site.projects.iter().filter(|one| !is_trusted(one, site)) {
            let project = project.display();
            found.push(Effect::Gap.because(format!(
                "it runs no hook in a folder that it does not trust, such as {project}; \
                 start `gemini` there, and trust the folder"
            )));
        }
    }
    found
}

/// The longest rule that covers the folder decides.
fn is_trusted(project: &Path, site: &Site<'_>) -> bool {
    if let Ok(value) = std::env::var("GEMINI_CLI_TRUST_WORKSPACE") {
        return value == "true";
    }
    let file = path_from_variable("GEMINI_CLI_TRUSTED_FOLDERS_PATH");
    let rules = json_at(&file.unwrap_or(site.folder.join("trustedFolders.json")));
    let covering = rules
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(path, level)| {
            let up = usize::from(*level == "TRUST_PARENT");
            let folder = Path::new(path).ancestors().nth(up);
            folder.is_some_and(|folder| project.starts_with(real_path(folder)))
        });
    let longest = covering.max_by_key(|(path, _)| path.len());
    longest.is_some_and(|(_, level)| level != "DO_NOT_TRUST")
}
