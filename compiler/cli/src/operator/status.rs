//! `skillc status`.

use std::collections::BTreeMap;

use skillguard_compiler::BuiltIn;
use skillguard_compiler::report::printable;
use skillguard_format::spelling::joined;
use skillguard_hosts::agents::Agent;
use skillguard_hosts::install::{self, Trials, guard_skill};
use skillguard_hosts::local::LocalHost;
use skillguard_hosts::now;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::operator::{Home, Skill};
use skillguard_hosts::run::credentials;
use skillguard_hosts::secrets::Secrets;

use super::source::{analyze_source, script_digests};
use super::{agents, gaps, memory, sandbox, settings_so_far};
use crate::policies::{is_json, load_json};
use crate::terminal::{CommandResult, Status, Terminal, count};

/// What is said of a skill that is only watched.
pub(super) const WATCHING: &str =
    "only watching: each call is judged and logged, and none is stopped";

pub fn run(home: &Home, terminal: &mut Terminal) -> CommandResult {
    let config = settings_so_far(home)?;
    if config.skills.is_empty() {
        terminal.line("nothing is enabled");
    }
    let mut status = Status::Fine;
    let mut trials = Trials::default();
    for (name, enabled) in &config.skills {
        match home.skill(name, enabled) {
            Ok(skill) => show(home, &config, &skill, &mut trials, terminal)?,
            Err(why) => status = terminal.give_up(&why),
        }
    }
    show_agents(home, &config, &mut trials, terminal);
    for line in sandbox::status_lines(home, &config) {
        terminal.line(printable(&line));
    }
    for warning in credentials::warnings(home, &config) {
        terminal.line(printable(&format!("warning: {warning}")));
    }
    for name in config.state.iter().flat_map(|source| &source.skills) {
        if !config.skills.contains_key(name) {
            terminal.line(printable(&format!(
                "warning: a `[[state]]` source serves `{name}`, which is not enabled"
            )));
        }
    }
    terminal.line(printable(&format!(
        "the operator's folder is {}",
        home.path.display()
    )));
    Ok(status)
}

/// Says of each profile of each agent whether it will run the hook.
fn show_agents(home: &Home, config: &Config, trials: &mut Trials, terminal: &mut Terminal) {
    let mut projects = BTreeMap::<Agent, Vec<_>>::new();
    for enabled in config.skills.values() {
        for agent in enabled.agents() {
            projects
                .entry(agent)
                .or_default()
                .extend(agents::projects_of(enabled));
        }
    }
    for agent in Agent::ALL {
        let is_listed = projects.keys().any(|one| one.hook_owner() == agent);
        if !is_listed && let Some(stray) = install::stray_hook(agent) {
            let name = agent.name();
            terminal.line(printable(&format!(
                "warning: {name} has every call blocked: {}",
                stray.text
            )));
        }
    }
    for (agent, projects) in projects {
        for profile in agents::tried_profiles(home, agent, &projects, trials) {
            for line in agents::profile_lines(agent, &profile) {
                terminal.line(printable(&line));
            }
        }
    }
}

fn show(
    home: &Home,
    config: &Config,
    skill: &Skill,
    trials: &mut Trials,
    terminal: &mut Terminal,
) -> CommandResult<()> {
    let mut lines = setup(home, &skill.enabled, trials);
    let stored = home.store()?.memory(&skill.name)?;
    lines.extend(memory::in_words(&skill.policy, stored.as_deref(), now()));
    let warnings = drift(skill)
        .into_iter()
        .chain(gaps::unseen_calls(skill))
        .chain(gaps::missing_settings(skill, config))
        .chain(source_trouble(home, config, skill));
    lines.extend(warnings.map(|warning| format!("warning: {warning}")));

    let mut actions = count(skill.policy.actions.len(), "action");
    if !skill.policy.short_rules.is_empty() {
        actions += &format!(
            " and {}",
            count(skill.policy.short_rules.len(), "short rule")
        );
    }
    let folder = skill.enabled.folder.display();
    terminal.line(printable(&format!(
        "{}: {actions}, from {folder}",
        skill.name
    )));
    for line in lines {
        terminal.line(format!("  {}", printable(&line)));
    }
    Ok(())
}

/// Where the skill applies, what enforces it, and the values of its params.
fn setup(home: &Home, enabled: &Enabled, trials: &mut Trials) -> Vec<String> {
    let mut lines = Vec::new();
    if enabled.projects.is_empty() {
        lines.push("applies in every folder".to_owned());
    } else {
        let projects = enabled.projects.iter().map(|project| project.display());
        lines.push(format!("applies in {}", joined(projects, ", ")));
    }
    if enabled.watch {
        lines.push(WATCHING.to_owned());
    } else if enabled.hosts.is_empty() {
        lines.push("no hook: enforced only by `run`, `mcp` and `gate`".to_owned());
    }
    if enabled.hosts.contains(guard_skill::HOST) {
        lines
            .push("a guard skill, which is advisory: nothing makes the agent follow it".to_owned());
    }
    for agent in enabled.agents() {
        let profiles = agents::tried_profiles(home, agent, &agents::projects_of(enabled), trials);
        lines.push(agents::standing(agent, &profiles, enabled.watch));
    }
    let values: BTreeMap<_, _> = enabled.params.iter().chain(&enabled.variables).collect();
    for (name, value) in values {
        lines.push(format!("{name} = {}", Secrets::found_in(&[]).masked(value)));
    }
    lines
}

/// What is no longer as it was when the skill was enabled.
fn drift(skill: &Skill) -> Vec<String> {
    let Skill {
        enabled, policy, ..
    } = skill;
    if !enabled.folder.is_dir() && BuiltIn::at(&enabled.source).is_none() {
        let gone = "its folder is gone; a copy with the same name in SKILL.md is still guarded, but `skillc run` needs you to enable it where it is now";
        return vec![gone.to_owned()];
    }
    let mut changes = Vec::new();
    if !source_digest(enabled).is_ok_and(|digest| digest == policy.source_digest) {
        let source = enabled.source.display();
        changes.push(format!(
            "{source} has changed; the pinned policy holds until `skillc enable`"
        ));
    }
    for (path, digest) in script_digests(policy, &enabled.folder) {
        if enabled.scripts.get(&path) != Some(&digest) {
            changes.push(format!("{path} has changed since it was enabled"));
        }
    }
    changes
}

/// The digest of the policy's source as it is now.
fn source_digest(enabled: &Enabled) -> CommandResult<String> {
    if is_json(&enabled.source) {
        Ok(load_json(&enabled.source)?.source_digest)
    } else {
        Ok(analyze_source(enabled)?.outline.source_digest)
    }
}

/// What the skill's sources of state lack or do wrong at this moment.
fn source_trouble(home: &Home, config: &Config, skill: &Skill) -> Option<String> {
    if config.sources_of(&skill.name).is_empty() {
        return None;
    }
    let local = LocalHost {
        home,
        config,
        name: "status",
    };
    match local.absent_fields(skill) {
        Ok(absent) if absent.is_empty() => None,
        Ok(absent) => Some(format!("no source gives `{}` now", joined(absent, "`, `"))),
        Err(why) => Some(format!("calls that read the state are denied: {why}")),
    }
}
