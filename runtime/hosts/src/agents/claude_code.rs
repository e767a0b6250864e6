//! Claude Code.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;

use super::message::{Message, Vocabulary, command_in, in_separate_shells};
use super::other_hooks::HookRules;
use super::profile::{Asks, HookSettings, Installation, Layout, Profile, Syntax};
use super::site::{is_on, items, json_at, switches_in_environment};
use super::{AgentCall, Effect, Obstacle, Site, in_home};
use crate::files::{self, path_from_variable};
use crate::skill_file::SkillFile;

pub(super) const PROFILE: Profile = Profile {
    name: "claude-code",
    aliases: &[],
    is_tested: true,
    vocabulary: Vocabulary {
        shell_tools: &["Bash", "PowerShell"],
        background: Some("run_in_background"),
        ..Vocabulary::USUAL
    },
    read_call,
    project_variable: Some(PROJECT_VARIABLE),
    block: |reason| permission_reply("deny", reason),
    blocks_by_status: false,
    asks: Some(Asks {
        reply: |reason| permission_reply("ask", reason),
        reaches_someone,
    }),
    guest: None,
    folder,
    installation: Installation::Settings(HookSettings {
        file: "settings.json",
        layout: Layout::Groups,
        syntax: Syntax {
            byte_order_mark: true,
            ..Syntax::JSON
        },
        flaw,
        before_call: &["PreToolUse"],
        after_call: &["PostToolUse", "PostToolUseFailure"],
        timeout: 30,
        emptied_variables: &[],
    }),
    uses_hook_of: None,
    obstacles,
    settings_paths: &PROJECT_SETTINGS,
    own_settings: &[],
    off_switches: OffSwitches {
        programs: &["claude", "claude-code"],
        arguments: &[
            "--bare",
            "--safe-mode",
            "--restricted",
            "--settings",
            "--setting-sources",
        ],
        variables: &[NO_HOOKS[0], NO_HOOKS[1], "CLAUDE_CONFIG_DIR"],
        tools: &[],
    },
};

const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
pub(super) const PROJECT_SETTINGS: [&str; 2] =
    [".claude/settings.json", ".claude/settings.local.json"];
/// The variables with which it runs no hooks.
const NO_HOOKS: [&str; 2] = ["CLAUDE_CODE_SIMPLE", "CLAUDE_CODE_SAFE_MODE"];
/// The folders of an administrator's settings, on Linux and on macOS.
const MANAGED_FOLDERS: [&str; 2] = [
    "/etc/claude-code",
    "/Library/Application Support/ClaudeCode",
];

type TypeTest = fn(&Value) -> bool;

/// Each type, with the settings that must have it. One value of another type makes Claude Code drop
/// the whole file. It has more settings than these, and `claude doctor` checks them all.
const TYPES: [(&str, TypeTest, &str); 5] = [
    (
        "a string",
        Value::is_string,
        "$schema agent apiKeyHelper autoUpdatesChannel language model outputStyle plansDirectory \
         permissions/defaultMode permissions/disableBypassPermissionsMode",
    ),
    (
        "true or false",
        Value::is_boolean,
        "alwaysThinkingEnabled autoMemoryEnabled disableAllHooks enableAllProjectMcpServers \
         includeCoAuthoredBy respectGitignore skipDangerousModePermissionPrompt spinnerTipsEnabled",
    ),
    ("a number", Value::is_number, "cleanupPeriodDays"),
    (
        "a list",
        Value::is_array,
        "availableModels disabledMcpjsonServers enabledMcpjsonServers permissions/allow \
         permissions/ask permissions/deny permissions/additionalDirectories",
    ),
    (
        "an object",
        Value::is_object,
        "attribution enabledPlugins env fileSuggestion permissions sandbox statusLine",
    ),
];
const PERMISSION_MODES: [&str; 7] = [
    "default",
    "manual",
    "acceptEdits",
    "plan",
    "auto",
    "dontAsk",
    "bypassPermissions",
];

const HOOK_RULES: HookRules = HookRules {
    types: &["command", "http", "mcp_tool", "prompt", "agent"],
    is_timeout: |timeout| timeout.as_f64().is_some_and(|seconds| seconds > 0.0),
    is_matcher: Value::is_string,
};

fn folder() -> Option<PathBuf> {
    path_from_variable("CLAUDE_CONFIG_DIR").or(in_home(".claude"))
}

fn read_call(message: &Message) -> Result<AgentCall, String> {
    match message.tool.as_str() {
        // `Monitor` may have a command, and runs that in the background.
        "Monitor" => {
            let mut call = message.call_running(&message.tool, command_in(&message.input));
            call.tool.in_background = true;
            Ok(call)
        }
        "Skill" => Ok(message.call_running(&message.tool, inline_commands(message)?)),
        tool => message.call(tool),
    }
}

/// What loading a skill runs. Claude Code runs the commands that stand inline in it, and tells no hook.
fn inline_commands(message: &Message) -> Result<Option<String>, String> {
    let name = message.input["skill"].as_str().unwrap_or_default();
    let name = name.trim().trim_start_matches('/');
    let arguments = message.input["args"].as_str().unwrap_or_default();
    let mut seen = BTreeSet::new();
    let mut commands = Vec::new();
    for (root, name) in skill_roots(name, message) {
        for path in files_of_skill(&root, name) {
            if seen.insert(files::real_path(&path)) {
                commands.extend(SkillFile::read(&path)?.inline_commands(arguments, &root));
            }
        }
    }
    Ok(in_separate_shells(commands.iter().map(String::as_str)))
}

/// The folders in which the skill of this name may be, each with the skill's name there.
fn skill_roots<'a>(name: &'a str, message: &Message) -> Vec<(PathBuf, &'a str)> {
    let own_folder = folder().unwrap_or_default();
    let mut roots = vec![(own_folder.clone(), name)];
    let cwd = message.member("cwd").as_str().map(PathBuf::from);
    // `PREFIX:NAME` is the skill of a plugin, or that of a folder in the project.
    let (prefix, short_name) = name.split_once(':').unwrap_or(("", name));
    for start in path_from_variable(PROJECT_VARIABLE).into_iter().chain(cwd) {
        roots.extend(start.ancestors().map(|above| (above.join(".claude"), name)));
        roots.push((start.join(prefix).join(".claude"), short_name));
    }
    let installed = json_at(&own_folder.join("plugins/installed_plugins.json"));
    for (id, installations) in installed["plugins"].as_object().into_iter().flatten() {
        if prefix.is_empty() || id.split('@').next() == Some(prefix) {
            let paths = items(installations).filter_map(|one| one["installPath"].as_str());
            roots.extend(paths.map(|path| (PathBuf::from(path), short_name)));
        }
    }
    roots
}

/// The files in `root` that `name` may load. A skill goes by its folder's name and by its own.
fn files_of_skill(root: &Path, name: &str) -> Vec<PathBuf> {
    let skills = root.join("skills");
    let mut paths = files::entries(&skills);
    paths.push(root.to_owned());
    paths.retain(|folder| SkillFile::name_in(folder).as_deref() == Some(name));
    paths.push(skills.join(name));
    let mut paths: Vec<_> = paths.iter().map(|path| path.join("SKILL.md")).collect();
    paths.push(root.join(format!("commands/{}.md", name.replace(':', "/"))));
    paths.retain(|path| path.is_file());
    paths
}

/// In a terminal it asks in every permission mode. Under `claude -p` nobody is there. Older versions
/// and the editor's extension are reported to answer yes by themselves in the auto mode.
fn reaches_someone(message: &Message) -> bool {
    let variable = |name| std::env::var(name).unwrap_or_default();
    let entry_point = variable("CLAUDE_CODE_ENTRYPOINT");
    let is_in_terminal = entry_point == "cli" && variable("CLAUDE_CODE_SESSION_ATTENDED") == "1";
    is_in_terminal || entry_point != "sdk-cli" && message.member("permission_mode") != "auto"
}

pub(super) fn permission_reply(decision: &str, reason: &str) -> Value {
    json!({
        "hookSpecificOutput": {
            "hookEventName": "PreToolUse",
            "permissionDecision": decision,
            "permissionDecisionReason": reason,
        },
    })
}

fn flaw(settings: &Value) -> Option<String> {
    for (type_name, has_type, keys) in TYPES {
        for key in keys.split_whitespace() {
            let value = settings.pointer(&format!("/{key}"));
            if value.is_some_and(|value| !has_type(value)) {
                return Some(format!("`{}` must be {type_name}", key.replace('/', ".")));
            }
        }
    }
    let mode = settings["permissions"]["defaultMode"].as_str();
    if mode.is_some_and(|mode| !PERMISSION_MODES.contains(&mode)) {
        let modes = PERMISSION_MODES.join(", ");
        return Some(format!("`permissions.defaultMode` must be one of {modes}"));
    }
    // It passes over a flawed hook of another event.
    let groups = &settings["hooks"]["PreToolUse"];
    if items(groups).any(|group| !group["hooks"].is_array()) {
        return Some("`hooks.PreToolUse` has an entry with no list of `hooks`".to_owned());
    }
    HOOK_RULES.flaw_of_event("PreToolUse", groups)
}

fn obstacles(site: &Site<'_>) -> Vec<Obstacle> {
    let mut found = switches_in_environment(&NO_HOOKS);
    let mut files = site.project_files(&PROJECT_SETTINGS);
    files.push((site.folder.join("settings.json"), Effect::Off));
    for folder in MANAGED_FOLDERS.map(Path::new) {
        let mut managed = files::entries(&folder.join("managed-settings.d"));
        managed.push(folder.join("managed-settings.json"));
        for file in managed {
            if json_at(&file)["allowManagedHooksOnly"] == true {
                found.push(Effect::Off.by_setting(&file, "allowManagedHooksOnly"));
            }
            files.push((file, Effect::Off));
        }
    }
    for (file, effect) in files {
        let settings = json_at(&file);
        if settings["disableAllHooks"] == true {
            found.push(effect.by_setting(&file, "disableAllHooks"));
        }
        for name in NO_HOOKS {
            if is_on(&settings["env"][name]) {
                found.push(effect.by_setting(&file, &format!("env.{name}")));
            }
        }
    }
    found
}
