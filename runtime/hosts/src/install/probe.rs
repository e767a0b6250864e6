//! Shows that a registered hook works, with one call that must not pass.

use std::time::Duration;

use serde_json::json;
use skillguard_format::binding::Binding;
use skillguard_format::spelling::quoted;

use super::{Registration, settings};
use crate::agents::Agent;
use crate::operator::{Home, Skill};
use crate::process;

const TIMEOUT: Duration = Duration::from_secs(15);

/// A command that meets the binding, if a shell can meet it.
fn command_for(binding: &Binding, skill: &Skill) -> Option<String> {
    let with_any_arguments =
        |program: &str| Some(format!("{} $ARGUMENTS", shlex::try_quote(program).ok()?));
    match binding {
        Binding::Script { path, .. } => {
            with_any_arguments(&skill.enabled.folder.join(path).to_string_lossy())
        }
        Binding::Command { template } => with_any_arguments(template.split_whitespace().next()?),
        Binding::Http { method, url } => Some(format!(
            "curl --globoff -X {method} {}",
            shlex::try_quote(url).ok()?
        )),
        Binding::Tool { .. } => None,
    }
}

/// A command line that the hook must stop.
fn guarded_line(skill: &Skill) -> String {
    let mut bindings = skill
        .policy
        .actions
        .iter()
        .flat_map(|action| &action.bindings);
    match bindings.find_map(|binding| command_for(binding, skill)) {
        // A call behind an unknown program is asked about, whatever the policy says.
        Some(command) => format!("skillguard-probe {command}"),
        None => "skillc disable".to_owned(),
    }
}

/// Runs the hook as the agent would, on a call that must not pass. Returns that call.
pub fn probe(home: &Home, agent: Agent, skill: &Skill) -> Result<String, String> {
    let registration = Registration::load(home, agent).ok_or("the hook is not registered")?;
    let line = guarded_line(skill);
    let message = json!({
        "tool_name": "Bash",
        "tool_input": {"command": line},
        "cwd": skill.enabled.projects.first().unwrap_or(&skill.enabled.folder),
        "skillguard_probe": true,
    });
    let command = if cfg!(unix) {
        let hook = settings::shell_line(&registration.command)?;
        vec!["/bin/sh".to_owned(), "-c".to_owned(), hook]
    } else {
        registration.command
    };
    match process::output(&command, message.to_string(), &home.path, TIMEOUT) {
        Ok(reply) if reply.contains("Skillguard") => Ok(line),
        Ok(_) => Err(format!("the hook let {} through", quoted(&line))),
        Err(why) => Err(format!("the hook does not work: {why}")),
    }
}
