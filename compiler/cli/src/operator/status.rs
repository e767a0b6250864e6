//! `skillc status`.

use skillguard_compiler::report::printable;
use skillguard_format::spelling::joined;
use skillguard_hosts::install::{self, guard_skill};
use skillguard_hosts::local::LocalHost;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::operator::{Home, Skill};

use super::gaps;
use super::source::{analyze_source, script_digests};
use crate::policies::{is_json, load_json};
use crate::terminal::{CommandResult, Status, Terminal, count};

pub fn run(home: &Home, terminal: &mut Terminal) -> CommandResult {
    let config = if home.config_path().exists() {
        home.config()?
    } else {
        Config::default()
    };
    if config.skills.is_empty() {
        terminal.line("nothing is enabled");
    }
    let mut status = Status::Fine;
    for (name, enabled) in &config.skills {
        match home.skill(name, enabled) {
            Ok(skill) => show(home, &config, &skill, terminal)?,
            Err(why) => status = terminal.give_up(&why),
        }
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

fn show(home: &Home, config: &Config, skill: &Skill, terminal: &mut Terminal) -> CommandResult<()> {
    let mut lines = setup(&skill.enabled);
    if let Some(memory) = home.store()?.memory(&skill.name)? {
        lines.push(format!("memory: {memory}"));
    }
    let warnings = drift(home, skill)
        .into_iter()
        .chain(gaps::unbound_actions(skill))
        .chain(gaps::missing_settings(skill, config))
        .chain(source_trouble(home, config, skill));
    lines.extend(warnings.map(|warning| format!("warning: {warning}")));

    let actions = count(skill.policy.actions.len(), "action");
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
fn setup(enabled: &Enabled) -> Vec<String> {
    let mut lines = Vec::new();
    if enabled.projects.is_empty() {
        lines.push("applies in every folder".to_owned());
    } else {
        let projects = enabled.projects.iter().map(|project| project.display());
        lines.push(format!("applies in {}", joined(projects, ", ")));
    }
    if enabled.hosts.is_empty() {
        lines.push("no hook: enforced only by `run`, `mcp` and `gate`".to_owned());
    }
    for host in &enabled.hosts {
        lines.push(if host == guard_skill::HOST {
            "a guard skill, which is advisory: nothing makes the agent follow it".to_owned()
        } else {
            format!("enforced by a hook in {host}")
        });
    }
    for (name, value) in &enabled.params {
        lines.push(format!("{name} = {value}"));
    }
    lines
}

/// What is no longer as it was when the skill was enabled.
fn drift(home: &Home, skill: &Skill) -> Vec<String> {
    let Skill {
        enabled, policy, ..
    } = skill;
    if !enabled.folder.is_dir() {
        let gone =
            "its folder is gone, and scripts elsewhere are not guarded; enable it where it is now";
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
    for agent in enabled.agents() {
        if !install::is_registered(home, agent) {
            changes.push(format!(
                "the hook of {} is missing or switched off; run `skillc enable` again",
                agent.name()
            ));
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
