//! Turns a tool call into the attempts that the enabled policies must decide.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_judge::matching::{Bindings, Observed};
use skillguard_judge::protection::HOME_VARIABLE;
use skillguard_observe::{Observation, Surroundings};

use super::protect::protected;
use crate::agents::{Agent, AgentCall};
use crate::files::{self, Disk};
use crate::local::Attempt;
use crate::operator::config::Config;
use crate::operator::{Home, Skill};

const MAX_COMMAND_BYTES: usize = 1 << 20;
/// The variables that say where the protected folders are. The agent's shell has the hook's values.
const KNOWN_VARIABLES: [&str; 3] = [HOME_VARIABLE, "XDG_STATE_HOME", "XDG_CONFIG_HOME"];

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
    call: &AgentCall,
) -> Result<Examination<'s>, String> {
    let command = call.tool.command.as_deref().unwrap_or_default();
    if command.len() > MAX_COMMAND_BYTES {
        return Err("the command is longer than 1 MiB".to_owned());
    }
    let observation = skillguard_observe::tool_call(&call.tool, &surroundings(call));
    if let Some(why) = protected(home, config).refusal(&observation, &Disk) {
        return Ok(Examination::Refused(why));
    }
    let observed = Observed {
        observation: &observation,
        files: &Disk,
        may_run_elsewhere: call.hides_cwd,
        is_tool: &|name| call.is_named(name),
    };
    let mut attempts = Vec::new();
    for skill in skills
        .iter()
        .filter(|skill| applies(skill, call, &observation))
    {
        let calls = Bindings::new(&skill.policy, &skill.enabled.folder)?.calls(&observed);
        attempts.extend(calls.into_iter().map(|call| Attempt { skill, call }));
    }
    attempts.sort_by_key(|attempt| attempt.call.position);
    if !attempts.is_empty() {
        skillguard_core::validate(&call.tool.input)
            .map_err(|flaw| format!("the tool's input {}", flaw.problem))?;
    }
    Ok(Examination::Attempts(attempts))
}

fn surroundings(call: &AgentCall) -> Surroundings<'static> {
    let mut variables = BTreeMap::new();
    for name in KNOWN_VARIABLES {
        if let Ok(value) = std::env::var(name) {
            variables.insert(name.to_owned(), value);
        }
    }
    if let Some(home) = dirs::home_dir().as_deref().and_then(Path::to_str) {
        variables.insert("HOME".to_owned(), home.to_owned());
    }
    Surroundings {
        cwd: call.cwd.as_deref().map(files::real_path),
        variables,
        files: &Disk,
    }
}

/// A skill that is enabled for one project applies if the agent was started there, if its session is
/// there, or if the call goes there.
fn applies(skill: &Skill, call: &AgentCall, observation: &Observation) -> bool {
    if skill.enabled.projects.is_empty() {
        return true;
    }
    let variables = Agent::ALL.into_iter().filter_map(Agent::project_variable);
    let started_in = variables.filter_map(std::env::var_os).map(PathBuf::from);
    let of_agent = started_in.chain(call.session_cwd.clone());
    let of_agent = of_agent.map(|folder| files::real_path(&folder));
    let mut folders = of_agent.chain(observation.folders.iter().cloned());
    folders.any(|folder| skill.enabled.applies_in(&folder))
}
