//! Finds the skills that the arguments of `skillc enable` mean.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillguard_compiler::{BuiltIn, POLICY_FILE};
use skillguard_format::spelling::joined;
use skillguard_hosts::agents::Agent;
use skillguard_hosts::install::guard_skill;
use skillguard_hosts::operator::config::{Config, Enabled};

use crate::arguments::operator::{Enable, HostChoice};
use crate::policies::{built_in_named, find_all_skills, unreadable};
use crate::terminal::CommandResult;

/// How the arguments ask for each skill to be enabled. The digests are left empty.
pub(super) fn requested(arguments: &Enable, config: &Config) -> CommandResult<Vec<Enabled>> {
    let project = arguments.project.as_deref().map(existing).transpose()?;
    let at = |(folder, source): (PathBuf, PathBuf)| Enabled {
        folder,
        source,
        hosts: host_names(&arguments.host),
        watch: arguments.watch,
        sandbox: arguments.sandbox,
        projects: BTreeSet::from_iter(project.clone()),
        params: arguments.params.values.iter().cloned().collect(),
        ..Enabled::default()
    };
    let given = &arguments.skill;
    let by_name = given.to_str().and_then(|name| config.skills.get(name));
    // A folder that only has the skill's name, such as its project's, does not hide it.
    let is_skill_on_disk = given.is_file() || given.join(POLICY_FILE).exists();
    if let Some(before) = by_name.filter(|_| !is_skill_on_disk) {
        let source = arguments.policy.as_deref().map(existing).transpose()?;
        let mut again = at((
            before.folder.clone(),
            source.unwrap_or(before.source.clone()),
        ));
        again.projects.extend(before.projects.iter().cloned());
        if arguments.host.is_empty() {
            again.hosts.clone_from(&before.hosts);
        }
        return Ok(vec![again]);
    }
    if let Some(built_in) = built_in_named(given) {
        return Ok(vec![at((built_in.path(), built_in.path()))]);
    }
    if given.starts_with("std") && !given.exists() {
        let names = joined(BuiltIn::ALL.iter().map(|built_in| built_in.name), ", ");
        return Err(format!(
            "`{}` is no file, and the built-in policies are {names}",
            given.display()
        ));
    }
    Ok(places(arguments)?.into_iter().map(at).collect())
}

fn existing(path: &Path) -> CommandResult<PathBuf> {
    let real = path.canonicalize().map_err(|why| unreadable(path, why))?;
    // On Windows, that has a prefix which no other path has.
    Ok(skillguard_hosts::files::real_path(&real))
}

/// The folder and the source of the skill at the given path, or of each skill below it.
fn places(arguments: &Enable) -> CommandResult<Vec<(PathBuf, PathBuf)>> {
    let given = existing(&arguments.skill)?;
    let folder = match given.parent() {
        Some(parent) if !given.is_dir() => parent.to_owned(),
        _ => given.clone(),
    };
    let source = if let Some(policy) = &arguments.policy {
        existing(policy)?
    } else if given
        .extension()
        .is_some_and(|ending| ending == "skillguard")
    {
        given
    } else {
        folder.join(POLICY_FILE)
    };
    if source.exists() {
        return Ok(vec![(folder, source)]);
    }
    let Ok(below) = find_all_skills(&folder) else {
        return Err(format!(
            "`{}` has no {POLICY_FILE}; write one with `skillc init`, or give one with `--policy`",
            folder.display()
        ));
    };
    let place = |source: &PathBuf| {
        let folder = existing(source.parent().unwrap_or(&folder))?;
        Ok((folder.clone(), folder.join(POLICY_FILE)))
    };
    below.iter().map(place).collect()
}

/// The chosen hosts as config.toml lists them. With no choice, they are the agents that are
/// installed.
fn host_names(choices: &[HostChoice]) -> BTreeSet<String> {
    if choices.is_empty() {
        let installed = Agent::ALL.into_iter().filter(|agent| agent.is_installed());
        return installed.map(|agent| agent.name().to_owned()).collect();
    }
    let names = choices.iter().filter_map(|choice| match choice {
        HostChoice::Agent(agent) => Some(agent.name()),
        HostChoice::GuardSkill => Some(guard_skill::HOST),
        HostChoice::NoHost => None,
    });
    names.map(str::to_owned).collect()
}
