//! Claude Code.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_judge::protection::OffSwitches;
use skillguard_observe::command_input::{command_in, in_separate_shells};

use super::message::{Message, Vocabulary};
use super::other_hooks::HookRules;
use super::profile::{Asks, HookSettings, Installation, Layout, Profile, Syntax};
use super::site::{is_on, switches_in_environment};
use super::{AgentCall, Effect, Obstacle, Site, in_home};
use crate::files::{self, path_from_variable};
use crate::lenient::{items, json_at};
use crate::skill_search::SkillSearch;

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
    has_completed: Some(has_completed),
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
    shell_variable: Some("CLAUDE_CODE_SHELL"),
    obstacles,
    settings_paths: &[PROJECT_SETTINGS[0], PROJECT_SETTINGS[1], STATE_FILE],
    own_settings: &[],
    off_switches: OffSwitches {
        programs: &["claude", "claude-code"],
        arguments: &[
            "--bare",
            "--safe-mode",
            "--restricted",
            "--settings *Hooks*",
            "--settings *CLAUDE_CODE_*",
            "--settings *.json",
            "--setting-sources ''",
            "--setting-sources project",
            "--setting-sources local",
            "--setting-sources project,local",
            "--setting-sources local,project",
        ],
        variables: &[NO_HOOKS[0], NO_HOOKS[1], "CLAUDE_CONFIG_DIR"],
        tools: &[],
    },
};

const PROJECT_VARIABLE: &str = "CLAUDE_PROJECT_DIR";
pub(super) const PROJECT_SETTINGS: [&str; 2] =
    [".claude/settings.json", ".claude/settings.local.json"];
/// Its own file of state, in the home folder or in `CLAUDE_CONFIG_DIR`. That may set variables too.
const STATE_FILE: &str = ".claude.json";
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
const TYPES: [(&str, TypeTest, &str); 6] = [
    (
        "a string",
        Value::is_string,
        "$schema agent apiKeyHelper autoUpdatesChannel language model outputStyle plansDirectory \
         permissions/defaultMode permissions/disableBypassPermissionsMode",
    ),
    (
        "true or false",
        Value::is_boolean,
        "alwaysThinkingEnabled autoMemoryEnabled disableAllHooks includeCoAuthoredBy \
         respectGitignore spinnerTipsEnabled",
    ),
    (
        "a whole number above 0",
        |days| days.as_u64() > Some(0),
        "cleanupPeriodDays",
    ),
    (
        "an object or false",
        |value| value.is_object() || value.is_boolean(),
        "attribution",
    ),
    (
        "a list",
        Value::is_array,
        "availableModels permissions/allow permissions/ask permissions/deny \
         permissions/additionalDirectories",
    ),
    (
        "an object",
        Value::is_object,
        "enabledPlugins env fileSuggestion permissions sandbox statusLine",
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

/// A command that was interrupted, or moved to the background after its time ran out, is reported
/// like one that has succeeded.
fn has_completed(message: &Message) -> bool {
    let response = message.member("tool_response");
    message.event_name() == "posttooluse"
        && response["interrupted"] != true
        && response["backgroundTaskId"].is_null()
}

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
        "Skill" | "Agent" | "Task" => {
            let commands = inline_commands(message)?;
            let command = in_separate_shells(commands.iter().map(String::as_str));
            Ok(message.call_running(&message.tool, command))
        }
        tool => message.call(tool),
    }
}

/// What runs as a skill is loaded, by the model or for a sub-agent. Claude Code tells no hook of that.
fn inline_commands(message: &Message) -> Result<Vec<String>, String> {
    let text = |key: &str| message.input[key].as_str().unwrap_or_default();
    let cwd = message.member("cwd").as_str().map(PathBuf::from);
    let started_in = path_from_variable(PROJECT_VARIABLE).into_iter().chain(cwd);
    let skills = SkillSearch::new(folder().unwrap_or_default(), started_in.collect());
    if message.tool == "Skill" {
        skills.commands_of_skill(text("skill"), text("args"))
    } else {
        skills.commands_of_sub_agent(text("subagent_type"))
    }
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
    let mut files = vec![site.folder.join("settings.json")];
    let is_usual_folder = in_home(".claude").as_deref() == Some(site.folder);
    let in_usual_place = in_home(STATE_FILE).filter(|_| is_usual_folder);
    files.push(in_usual_place.unwrap_or(site.folder.join(STATE_FILE)));
    for folder in MANAGED_FOLDERS.map(Path::new) {
        let mut managed = files::entries(&folder.join("managed-settings.d"));
        managed.push(folder.join("managed-settings.json"));
        for file in managed {
            if json_at(&file)["allowManagedHooksOnly"] == true {
                found.push(Effect::Off.by_setting(&file, "allowManagedHooksOnly"));
            }
            files.push(file);
        }
    }
    for file in files {
        let settings = json_at(&file);
        if settings["disableAllHooks"] == true {
            found.push(Effect::Off.by_setting(&file, "disableAllHooks"));
        }
        for name in NO_HOOKS.iter().filter(|name| is_on(&settings["env"][name])) {
            found.push(Effect::Off.by_setting(&file, &format!("env.{name}")));
        }
    }
    found.extend(
        site.projects
            .iter()
            .filter_map(|project| gap_in(project, site)),
    );
    found
}

/// A project's local settings count before those that it shares.
fn gap_in(project: &Path, site: &Site<'_>) -> Option<Obstacle> {
    let files = PROJECT_SETTINGS.iter().rev().map(|name| project.join(name));
    let mut files = files.filter(|file| *file != site.folder.join("settings.json"));
    let (file, is_off) = files.find_map(|file| {
        let is_off = json_at(&file)["disableAllHooks"].as_bool()?;
        Some((file, is_off))
    })?;
    is_off.then(|| Effect::Gap.by_setting(&file, "disableAllHooks"))
}
