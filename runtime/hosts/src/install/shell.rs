//! Has an agent run its commands in the sandbox, by giving it a script of ours as its shell. The agent
//! itself stays outside, and so do its hooks and its MCP servers.

use std::path::{Path, PathBuf};

use super::registration::Registration;
use super::{left_alone, settings};
use crate::agents::Agent;
use crate::files::{self, MAX_SETTINGS_BYTES};
use crate::lenient::json_at;
use crate::operator::Home;
use crate::system;

/// An agent tells a shell's kind by its name.
fn script_path(home: &Home) -> PathBuf {
    home.path.join("shell/bash")
}

fn script(home: &Home, program: &Path) -> Result<String, String> {
    let quoted = |path: &Path| {
        let text = path.to_str().and_then(|text| shlex::try_quote(text).ok());
        text.map(String::from)
            .ok_or_else(|| format!("`{}` is not UTF-8", path.display()))
    };
    let program = quoted(program)?;
    let home = quoted(&home.path)?;
    // A command may change its own folder, but not the agent's.
    Ok(format!(
        r#"#!/bin/sh
# `skillc enable --sandbox` has written this, as the shell of an agent.
export SHELL="$(command -v bash)"
exec "$(command -v {program} || echo skillc)" sandbox --home {home} --project "/proc/$PPID/cwd" -- "$SHELL" "$@"
"#
    ))
}

fn write_script(home: &Home, program: &Path) -> Result<(), String> {
    let path = script_path(home);
    files::replace_if_different(&path, &script(home, program)?)?;
    system::make_runnable(&path)
        .map_err(|error| format!("cannot write `{}`: {error}", path.display()))
}

/// An agent takes its usual shell in place of one that it cannot run.
fn can_run_script(home: &Home) -> bool {
    system::is_runnable(&script_path(home))
}

/// The settings of each profile of the agent that has the hook.
fn settings_files(home: &Home, agent: Agent) -> impl Iterator<Item = PathBuf> {
    let registrations = Registration::load_all(home, agent).into_iter();
    registrations.map(|registration| registration.edit.path)
}

/// Puts the agent's shell in the sandbox, or takes it out, in each profile that has the hook.
pub fn set_sandboxed(home: &Home, agent: Agent, program: Option<&Path>) -> Result<(), String> {
    let Some(variable) = agent.shell_variable() else {
        return Ok(());
    };
    if let Some(program) = program {
        write_script(home, program)?;
    }
    let script = script_path(home).to_string_lossy().into_owned();
    for file in settings_files(home, agent) {
        let Some(text) = files::read_if_there(&file, MAX_SETTINGS_BYTES)? else {
            continue;
        };
        let current = json_at(&file)["env"][variable].clone();
        let is_ours = current == script.as_str();
        let changed = match program {
            Some(_) if current.is_null() => settings::with_variable(&text, variable, &script),
            Some(_) if !is_ours => Err(format!("it sets `env.{variable}` itself; remove that")),
            None if is_ours => settings::without_variable(&text, variable),
            Some(_) | None => continue,
        };
        files::replace(&file, &changed.map_err(|why| left_alone(&file, &why))?)?;
    }
    Ok(())
}

/// Why the agent would not start with its shell in the sandbox, if it would not.
pub fn why_not_sandboxed(home: &Home, agent: Agent) -> Option<String> {
    let Some(variable) = agent.shell_variable() else {
        return Some("skillc knows no setting that would give it another shell".to_owned());
    };
    let again = "run `skillc enable --sandbox` again";
    let script = script_path(home);
    if !can_run_script(home) {
        return Some(format!("`{}` cannot be run; {again}", script.display()));
    }
    let has_it = |file: &PathBuf| json_at(file)["env"][variable].as_str() == script.to_str();
    let files = Vec::from_iter(settings_files(home, agent));
    (files.is_empty() || !files.iter().all(has_it))
        .then(|| format!("`env.{variable}` in its settings does not name our shell; {again}"))
}

/// For a hook, which has the agent's variables: an error if the agent would run a command outside.
pub(crate) fn check_running_agent(home: &Home, agent: Agent) -> Result<(), String> {
    let Some(variable) = agent.shell_variable() else {
        return Ok(());
    };
    if files::path_from_variable(variable) == Some(script_path(home)) && can_run_script(home) {
        return Ok(());
    }
    Err(format!(
        "this command would run outside the sandbox, since {variable} does not name its shell; \
         the operator must run `skillc enable --sandbox` again, and restart the agent"
    ))
}
