//! Shows that a registered hook works, with one call that must not pass.

use std::collections::BTreeMap;
use std::path::Path;
use std::time::Duration;

use serde_json::json;
use skillguard_format::binding::Binding;
use skillguard_format::spelling::quoted;

use super::Health;
use crate::agents::{Effect, Obstacle};
use crate::operator::{Home, Skill};
use crate::process;

/// A command line that the hook stops whatever is enabled, and without reading any state.
const REFUSED_LINE: &str = "skillc disable";
const TIMEOUT: Duration = Duration::from_secs(15);

/// A command that meets the binding, if a shell can meet it.
fn command_for(binding: &Binding, skill: &Skill) -> Option<String> {
    let with_any_arguments =
        |program: &str| Some(format!("{} $ARGUMENTS", shlex::try_quote(program).ok()?));
    // A pattern cannot be typed as it stands, and an exception may take the call.
    let is_plain = binding
        .template()
        .is_ok_and(|template| !template.has_pattern());
    if !is_plain || !binding.except().is_empty() || binding.variable().is_some() {
        return None;
    }
    match binding {
        Binding::Script { path, .. } => {
            with_any_arguments(&skill.enabled.folder.join(path).to_string_lossy())
        }
        Binding::Command { template, .. } => {
            with_any_arguments(template.split_whitespace().next()?)
        }
        Binding::Http { method, url, .. } => Some(format!(
            "curl --globoff -X {method} {}",
            shlex::try_quote(url).ok()?
        )),
        Binding::Tool { .. } | Binding::Activity(_) => None,
    }
}

/// A command line that the hook must stop.
fn guarded_line(skill: &Skill) -> String {
    let mut bindings = skill
        .policy
        .actions
        .iter()
        .filter(|_| !skill.enabled.watch)
        .flat_map(|action| &action.bindings);
    match bindings.find_map(|binding| command_for(binding, skill)) {
        // A call behind an unknown program is asked about, whatever the policy says.
        Some(command) => format!("skillguard-probe {command}"),
        None => REFUSED_LINE.to_owned(),
    }
}

/// Runs the `hook` as the agent would, on a `command` in `cwd` that must not pass.
fn try_hook(home: &Home, hook: &[String], command: &str, cwd: &Path) -> Result<(), Obstacle> {
    let message = json!({
        "tool_name": "Bash",
        "tool_input": {"command": command},
        "cwd": cwd,
        "skillguard_probe": true,
    });
    let broken = |why: &str| {
        let why = why.lines().next().unwrap_or_default();
        Effect::BlocksAll.because(format!("the hook does not work: {why}"))
    };
    match process::output(hook, message.to_string(), &home.path, TIMEOUT) {
        Ok(printed) if printed.contains("Skillguard: ") => Ok(()),
        Ok(printed) if printed.is_empty() => {
            Err(Effect::Off.because(format!("the hook let {} through", quoted(command))))
        }
        Ok(why) | Err(why) => Err(broken(&why)),
    }
}

/// Tries the hook of one profile on a call that the skill guards, and gives that call. There is
/// none if the profile has no hook to try.
pub fn probe(home: &Home, profile: &Health, skill: &Skill) -> Result<Option<String>, Obstacle> {
    let Some(hook) = &profile.trial else {
        return Ok(None);
    };
    let command = guarded_line(skill);
    let cwd = skill
        .enabled
        .projects
        .first()
        .unwrap_or(&skill.enabled.folder);
    try_hook(home, hook, &command, cwd).map(|()| Some(command))
}

/// Tries hooks on a call that they always refuse. Each is run once, however many skills it serves.
#[derive(Default)]
pub struct Trials {
    /// What went wrong, by the words that ran the hook.
    failures: BTreeMap<Vec<String>, Option<Obstacle>>,
}

impl Trials {
    /// What goes wrong when the hook of this profile is tried.
    pub fn failure(&mut self, home: &Home, profile: &Health) -> Option<Obstacle> {
        let hook = profile.trial.as_ref()?;
        let try_it = || try_hook(home, hook, REFUSED_LINE, &home.path).err();
        let failure = self.failures.entry(hook.clone()).or_insert_with(try_it);
        failure.clone()
    }
}
