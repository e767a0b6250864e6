//! Turns a tool call into the attempts that the enabled policies must decide.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_judge::Bindings;
use skillguard_judge::shell::{self, Script, Surroundings};

use super::protect::Protected;
use super::protocol::ToolCall;
use crate::files;
use crate::local::Attempt;
use crate::operator::config::Config;
use crate::operator::{HOME_VARIABLE, Home, Skill};

const MAX_COMMAND_BYTES: usize = 1 << 20;

/// What a tool call comes to, before any policy has decided.
pub(super) enum Examination<'s> {
    /// The call may not be made at all, since it would change what is enforced.
    Refused(String),
    /// In the order in which they would run. There are none if no binding concerns the call.
    Attempts(Vec<Attempt<'s>>),
}

/// An error must block the call.
pub(super) fn examine<'s>(
    home: &Home,
    config: &Config,
    skills: &'s [Skill],
    call: &ToolCall,
) -> Result<Examination<'s>, String> {
    let protected = Protected::new(home, config);
    let cwd = call.cwd.as_deref().map(files::real_path);
    let mut folders = Vec::from_iter(call.session_cwd.as_deref().map(files::real_path));
    let mut attempts = Vec::new();
    let refusal = match &call.command {
        Some(command) if command.len() > MAX_COMMAND_BYTES => {
            return Err("the command is longer than 1 MiB".to_owned());
        }
        Some(command) => {
            let around = surroundings(home, cwd.clone());
            let mut script = shell::parse(command, &around);
            script.assigned.extend(call.variables.iter().cloned());
            if call.in_background {
                script.commands.iter_mut().for_each(shell::Command::delay);
            }
            attempts = shell_attempts(skills, &script, &around)?;
            if call.hides_cwd {
                let around = surroundings(home, None);
                let script = shell::parse(command, &around);
                let mut elsewhere = shell_attempts(skills, &script, &around)?;
                elsewhere.retain(|other| {
                    let position = other.call.position;
                    attempts.iter().all(|known| known.call.position != position)
                });
                attempts.extend(elsewhere);
            }
            folders.extend(script.folders.iter().cloned());
            protected.in_script(&script)
        }
        None => protected.in_tool(call, cwd.as_deref()),
    };
    if let Some(why) = refusal {
        return Ok(Examination::Refused(why));
    }
    for skill in skills {
        let is_named = |name: &str| call.is_named(name);
        let calls = Bindings::tool_calls(&skill.policy, is_named, &call.input, cwd.as_deref());
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    attempts.retain(|attempt| applies(attempt.skill, &folders));
    if !attempts.is_empty() {
        skillguard_core::validate(&call.input)
            .map_err(|flaw| format!("the tool's input {}", flaw.problem))?;
    }
    Ok(Examination::Attempts(attempts))
}

fn surroundings(home: &Home, cwd: Option<PathBuf>) -> Surroundings<'static> {
    let known = [
        ("HOME", dirs::home_dir().map(|path| shell::tidy(&path))),
        (
            HOME_VARIABLE,
            std::env::var_os(HOME_VARIABLE).map(|_| home.path.clone()),
        ),
    ];
    let variables: BTreeMap<_, _> = known
        .into_iter()
        .filter_map(|(name, path)| Some((name.to_owned(), path?.to_str()?.to_owned())))
        .collect();
    Surroundings {
        cwd,
        variables,
        real_path: &|path| path.canonicalize().ok(),
    }
}

/// A skill that is enabled for one project still applies after the agent has left that folder.
fn applies(skill: &Skill, folders: &[PathBuf]) -> bool {
    if skill.enabled.projects.is_empty() {
        return true;
    }
    let started_in = ["CLAUDE_PROJECT_DIR", "GEMINI_PROJECT_DIR"]
        .into_iter()
        .filter_map(std::env::var_os)
        .map(|folder| files::real_path(folder.as_ref()));
    let mut folders = folders.iter().cloned().chain(started_in);
    folders.any(|folder| skill.enabled.applies_in(&folder))
}

fn shell_attempts<'s>(
    skills: &'s [Skill],
    script: &Script,
    around: &Surroundings<'_>,
) -> Result<Vec<Attempt<'s>>, String> {
    let mut attempts = Vec::new();
    for skill in skills {
        let calls = Bindings::new(&skill.policy, &skill.enabled.folder)?.calls(script, around);
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    attempts.sort_by_key(|attempt| attempt.call.position);
    Ok(attempts)
}
