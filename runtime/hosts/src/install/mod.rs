//! Registers the hook with a host, and takes exactly that back.

pub mod guard_skill;
mod settings;

use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use serde_json::json;
use skillguard_format::binding::Binding;
use skillguard_format::spelling::quoted;

use crate::hook::Host;
use crate::operator::{Home, Skill};
use crate::{files, process};

const MAX_SETTINGS_BYTES: usize = 16 << 20;
const PLUGIN: [(&str, &str); 3] = [
    ("index.mjs", include_str!("openclaw.mjs")),
    (
        "package.json",
        r#"{"name": "skillguard", "version": "1.0.0", "type": "module", "openclaw": {"extensions": ["./index.mjs"]}}"#,
    ),
    (
        "openclaw.plugin.json",
        r#"{"id": "skillguard", "name": "Skillguard", "activation": {"onStartup": true}, "configSchema": {"type": "object", "additionalProperties": false}}"#,
    ),
];

/// What was done to one host, kept in the operator's folder.
#[derive(Serialize, Deserialize)]
struct Record {
    path: PathBuf,
    command: Vec<String>,
    /// The file before and after, to give back its very bytes if nothing else has changed.
    before: Option<String>,
    after: String,
}

pub(crate) fn shell_quoted(word: &str) -> String {
    let is_plain = !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain {
        word.to_owned()
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

/// The host's own folder of settings.
pub fn folder_of(host: Host) -> Result<PathBuf, String> {
    let named = |variable: &str| {
        std::env::var_os(variable)
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
    };
    let in_home = |name: &str| Some(dirs::home_dir()?.join(name));
    let folder = match host {
        Host::ClaudeCode => named("CLAUDE_CONFIG_DIR").or(in_home(".claude")),
        Host::Codex => named("CODEX_HOME").or(in_home(".codex")),
        Host::Gemini => named("GEMINI_CLI_HOME")
            .map(|home| home.join(".gemini"))
            .or(in_home(".gemini")),
        Host::OpenClaw => named("OPENCLAW_STATE_DIR").or(in_home(".openclaw")),
    };
    folder.ok_or_else(|| "there is no home folder; set HOME".to_owned())
}

fn record_path(home: &Home, host: Host) -> PathBuf {
    home.path
        .join("registrations")
        .join(format!("{}.json", host.name()))
}

fn record_of(home: &Home, host: Host) -> Option<Record> {
    serde_json::from_str(&files::read(&record_path(home, host), 4 * MAX_SETTINGS_BYTES).ok()?).ok()
}

pub(crate) fn registered_files(home: &Home) -> Vec<PathBuf> {
    Host::ALL
        .into_iter()
        .filter_map(|host| Some(files::real_path(&record_of(home, host)?.path)))
        .collect()
}

/// A missing binary gives status 127, on which a host would let the call through.
fn shell_line(command: &[String]) -> String {
    command
        .iter()
        .map(|word| shell_quoted(word))
        .collect::<Vec<_>>()
        .join(" ")
        + " || exit 2"
}

/// Returns the file or folder that now holds the registration.
pub fn register(home: &Home, host: Host, binary: &Path) -> Result<PathBuf, String> {
    let text = |path: &Path| {
        path.to_str()
            .map(str::to_owned)
            .ok_or_else(|| format!("`{}` is not UTF-8", path.display()))
    };
    let command = [
        &text(binary)?,
        "hook",
        "--host",
        host.name(),
        "--home",
        &text(&home.path)?,
    ]
    .map(str::to_owned)
    .to_vec();
    let path = folder_of(host)?.join(match host {
        Host::ClaudeCode | Host::Gemini => "settings.json",
        Host::Codex => "hooks.json",
        Host::OpenClaw => "extensions/skillguard",
    });
    if record_of(home, host).is_some_and(|old| old.command == command && old.path == path)
        && is_registered(home, host)
    {
        return Ok(path);
    }
    unregister(home, host)?;
    let before = if host == Host::OpenClaw {
        None
    } else {
        files::read_if_there(&path, MAX_SETTINGS_BYTES)?
    };
    let after = match host {
        Host::OpenClaw => json!(command).to_string(),
        _ => settings::with_hook(before.as_deref(), host, &shell_line(&command))
            .map_err(|why| format!("`{}` is left as it is: {why}", path.display()))?,
    };
    let record = Record {
        path,
        command,
        before,
        after,
    };
    files::replace(&record_path(home, host), &json!(record).to_string())?;
    match host {
        Host::OpenClaw => PLUGIN
            .into_iter()
            .chain([("command.json", record.after.as_str())])
            .try_for_each(|(name, text)| files::replace(&record.path.join(name), text))?,
        _ => files::replace(&record.path, &record.after)?,
    }
    Ok(record.path)
}

pub fn unregister(home: &Home, host: Host) -> Result<(), String> {
    let Some(Record {
        path,
        command,
        before,
        after,
    }) = record_of(home, host)
    else {
        return Ok(());
    };
    if host == Host::OpenClaw {
        PLUGIN
            .map(|(name, _)| name)
            .into_iter()
            .chain(["command.json"])
            .try_for_each(|name| files::remove(&path.join(name)))?;
        _ = std::fs::remove_dir(&path);
    } else if let Some(current) = files::read_if_there(&path, MAX_SETTINGS_BYTES)? {
        let restored = match current == after {
            true => before,
            false => Some(
                settings::without_hook(&current, before.as_deref(), &shell_line(&command))
                    .map_err(|why| format!("`{}` is left as it is: {why}", path.display()))?,
            ),
        };
        restored.map_or_else(|| files::remove(&path), |text| files::replace(&path, &text))?;
    }
    files::remove(&record_path(home, host))
}

pub fn is_registered(home: &Home, host: Host) -> bool {
    let Some(Record {
        path,
        command,
        after,
        ..
    }) = record_of(home, host)
    else {
        return false;
    };
    let is_listed = match host {
        Host::OpenClaw => files::read(&path.join("command.json"), MAX_SETTINGS_BYTES) == Ok(after),
        _ => files::read(&path, MAX_SETTINGS_BYTES)
            .is_ok_and(|text| settings::has_hook(&text, host, &shell_line(&command))),
    };
    is_listed
        && command
            .first()
            .is_some_and(|binary| Path::new(binary).is_file())
}

/// A call that the policy guards. In a loop, it can never simply pass.
fn guarded_call(skill: &Skill) -> String {
    let words = skill
        .policy
        .actions
        .iter()
        .flat_map(|action| &action.bindings)
        .find_map(|binding| match binding {
            Binding::Script { path, .. } => Some(format!(
                "{} $ARGUMENTS",
                shell_quoted(&skill.enabled.folder.join(path).to_string_lossy())
            )),
            Binding::Command { template } => Some(format!(
                "{} $ARGUMENTS",
                shell_quoted(template.split_whitespace().next()?)
            )),
            Binding::Http { method, .. } => Some(format!("curl -X {method} \"$URL\"")),
            Binding::Tool { .. } => None,
        });
    words.map_or("skillc disable".to_owned(), |words| {
        format!("while false; do {words}; done")
    })
}

/// Runs the hook as the host would, on a call that must not pass. Returns that call.
pub fn prove(home: &Home, host: Host, skill: &Skill) -> Result<String, String> {
    let record = record_of(home, host).ok_or("the hook is not registered")?;
    let (call, cwd) = (
        guarded_call(skill),
        skill
            .enabled
            .projects
            .first()
            .unwrap_or(&skill.enabled.folder),
    );
    let event = json!({"tool_name": "Bash", "tool_input": {"command": call}, "cwd": cwd, "skillguard_probe": true});
    let command = if cfg!(unix) {
        ["/bin/sh", "-c", &shell_line(&record.command)]
            .map(str::to_owned)
            .to_vec()
    } else {
        record.command
    };
    match process::output(
        &command,
        event.to_string(),
        &home.path,
        Duration::from_secs(15),
    ) {
        Ok(reply) if reply.contains("Skillguard") => Ok(call),
        Ok(_) => Err(format!("the hook let {} through", quoted(&call))),
        Err(why) => Err(format!("the hook does not work: {why}")),
    }
}
