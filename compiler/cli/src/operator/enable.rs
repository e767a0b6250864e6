//! `skillc enable`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::json;
use skillguard_compiler::diff::overall;
use skillguard_compiler::{POLICY_FILE, Severity};
use skillguard_format::Policy;
use skillguard_hosts::agents::Agent;
use skillguard_hosts::digest;
use skillguard_hosts::install::guard_skill;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::operator::{Home, Skill};

use super::source::{analyze_source, envelope_schema, script_digests};
use super::{agents, gaps, update};
use crate::arguments::operator::{Enable, HostChoice};
use crate::changes::show;
use crate::policies::{is_json, load_json, not_compiled, unreadable};
use crate::terminal::{CommandResult, Status, Terminal};

/// What `enable` pins.
struct Compiled {
    policy: Policy,
    /// The envelope's schema and its files, as JSON.
    schema: Option<String>,
}

pub fn run(home: &Home, arguments: &Enable, terminal: &mut Terminal) -> CommandResult {
    let mut enabled = requested(arguments)?;
    let Some(Compiled { policy, schema }) = compile(&enabled, terminal)? else {
        return Ok(Status::Findings);
    };
    enabled.scripts = script_digests(&policy, &enabled.folder);
    enabled.envelope_schema = schema.as_ref().map(digest);
    let mut skill = Skill {
        name: skill_name(&policy, &enabled.folder),
        enabled,
        policy,
    };

    let _lock = home.prepare()?;
    let config = home.config()?;
    let earlier = earlier_version(&config, &skill);
    if let Some((_, before)) = earlier
        && !take_over(home, before, &mut skill, arguments.accept, terminal)
    {
        return Ok(Status::Findings);
    }

    pin(home, &mut skill, schema.as_deref())?;
    if let Some((old_name, _)) = earlier
        && *old_name != skill.name
    {
        home.set_skill(old_name, None)?;
    }
    if arguments.reset_memory {
        home.store()?.reset_memory(&skill.name)?;
    }
    terminal.tell(&format!(
        "{}: pinned in {}",
        skill.name,
        home.path.display()
    ));

    let status = agents::guard_with_hooks(home, &skill, terminal)?;
    if skill.enabled.hosts.contains(guard_skill::HOST) {
        write_guard_skill(&skill, terminal)?;
    } else if skill.enabled.hosts.is_empty() && arguments.host.is_empty() {
        terminal.tell(
            "note: no coding agent was found, so no hook is registered; name one with `--host`",
        );
    }
    for warning in gaps::unseen_calls(&skill) {
        terminal.tell(&format!("warning: {warning}"));
    }
    for note in gaps::missing_settings(&skill, &config) {
        terminal.tell(&format!("note: {note} to {}", home.config_path().display()));
    }
    Ok(status)
}

fn existing(path: &Path) -> CommandResult<PathBuf> {
    path.canonicalize().map_err(|why| unreadable(path, why))
}

/// How the arguments ask for the skill to be enabled. The digests are left empty.
fn requested(arguments: &Enable) -> CommandResult<Enabled> {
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
    if !source.exists() {
        return Err(format!(
            "`{}` has no {POLICY_FILE}; write one with `skillc init`, or give one with `--policy`",
            folder.display()
        ));
    }
    let project = arguments.project.as_deref().map(existing).transpose()?;
    Ok(Enabled {
        folder,
        source,
        hosts: host_names(&arguments.host),
        projects: BTreeSet::from_iter(project),
        params: arguments.params.values.iter().cloned().collect(),
        ..Enabled::default()
    })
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

/// Compiles the source or loads the bundle. `None` if the source has errors, which have been shown.
fn compile(enabled: &Enabled, terminal: &mut Terminal) -> CommandResult<Option<Compiled>> {
    if is_json(&enabled.source) {
        if !enabled.params.is_empty() {
            return Err("`--set` needs the policy's source".to_owned());
        }
        return Ok(Some(Compiled {
            policy: load_json(&enabled.source)?,
            schema: None,
        }));
    }
    let analysis = analyze_source(enabled)?;
    terminal.diagnostics(&analysis, Severity::Note);
    let Some(policy) = analysis.policy() else {
        terminal.tell(&format!(
            "{}, so nothing is changed",
            not_compiled(&analysis)
        ));
        return Ok(None);
    };
    Ok(Some(Compiled {
        policy: policy.clone(),
        schema: envelope_schema(&analysis),
    }))
}

/// The name that the policy gives, or else that of the skill's folder.
fn skill_name(policy: &Policy, folder: &Path) -> String {
    if !policy.skill.is_empty() {
        return policy.skill.clone();
    }
    folder
        .file_name()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

/// The name and the entry under which the skill is enabled already. A policy that renames its skill
/// is still an update of that skill.
fn earlier_version<'c>(config: &'c Config, skill: &Skill) -> Option<(&'c String, &'c Enabled)> {
    config.skills.iter().find(|(name, before)| {
        let is_same_place =
            before.folder == skill.enabled.folder && before.source == skill.enabled.source;
        **name == skill.name || is_same_place
    })
}

/// Keeps the hosts and projects from `before`, and shows what changes. Returns whether to go on.
fn take_over(
    home: &Home,
    before: &Enabled,
    skill: &mut Skill,
    accepts_looser: bool,
    terminal: &mut Terminal,
) -> bool {
    skill.enabled.hosts.extend(before.hosts.iter().cloned());
    // With no `--project`, the skill now applies everywhere.
    if !skill.enabled.projects.is_empty() {
        skill
            .enabled
            .projects
            .extend(before.projects.iter().cloned());
    }
    let changes = update::changes(home, before, skill);
    let relation = overall(&changes);
    show(&changes, relation, terminal);
    let may_go_on = relation.is_safe() || accepts_looser;
    if !may_go_on {
        terminal.tell(
            "the pinned policy stays, since this one is not proved to be as strict; `--accept` takes it",
        );
    }
    may_go_on
}

/// Stores the policy and its schema, and only then has config.toml name them.
fn pin(home: &Home, skill: &mut Skill, schema: Option<&str>) -> CommandResult<()> {
    if let Some(schema) = schema {
        home.pin(schema)?;
    }
    skill.enabled.policy = home.pin(&json!(skill.policy).to_string())?;
    home.set_skill(&skill.name, Some(&skill.enabled))
}

fn write_guard_skill(skill: &Skill, terminal: &mut Terminal) -> CommandResult<()> {
    for file in guard_skill::write(skill)? {
        terminal.tell(&format!("skill: wrote {}", file.display()));
    }
    terminal.tell(&format!(
        "skill: this is advice, not enforcement, and it needs this line in AGENTS.md: {}",
        guard_skill::instruction(&skill.name)
    ));
    Ok(())
}
