//! `skillc enable`.

mod compile;
mod request;

use std::path::Path;

use serde_json::json;
use skillguard_audit::coverage;
use skillguard_compiler::Disk;
use skillguard_compiler::diff::overall;
use skillguard_format::Policy;
use skillguard_format::spelling::joined;
use skillguard_hosts::digest;
use skillguard_hosts::install::guard_skill;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_hosts::operator::{Home, Skill};

use self::compile::{Compiled, compile, share_values};
use super::source::script_digests;
use super::status::WATCHING;
use super::{agents, gaps, sandbox, settings_so_far, update};
use crate::arguments::operator::Enable;
use crate::changes::show;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(home: &Home, arguments: &Enable, terminal: &mut Terminal) -> CommandResult {
    if arguments.sandbox {
        skillguard_hosts::sandbox::check().map_err(|why| format!("nothing is changed: {why}"))?;
    }
    let mut requested = request::requested(arguments, &settings_so_far(home)?)?;
    share_values(&mut requested);
    let mut worst = Status::Fine;
    // One skill that fails does not stop the others of its folder.
    for enabled in requested {
        let status = enable(home, enabled, arguments, terminal);
        worst = worst.max(status.unwrap_or_else(|why| terminal.give_up(&why)));
    }
    Ok(worst)
}

fn enable(
    home: &Home,
    mut enabled: Enabled,
    arguments: &Enable,
    terminal: &mut Terminal,
) -> CommandResult {
    let compiled = compile(
        &mut enabled,
        &settings_so_far(home)?,
        arguments.accept,
        terminal,
    )?;
    let Some(Compiled { policy, schema }) = compiled else {
        return Ok(Status::Findings);
    };
    enabled.scripts = script_digests(&policy, &enabled.folder);
    enabled.envelope_schema = schema.as_ref().map(digest);
    let bundle = json!(policy).to_string();
    let mut skill = Skill::new(skill_name(&policy, &enabled.folder), enabled, policy);

    let _lock = home.prepare()?;
    let config = home.config()?;
    let earlier = earlier_version(&config, &skill.name, &skill.enabled);
    if let Some((_, before)) = earlier
        && !take_over(home, before, &mut skill, arguments.accept, terminal)
    {
        return Ok(Status::Findings);
    }
    if let Some(why) = lacks_results(&skill).or_else(|| guards_recipient(&skill, &config)) {
        terminal.tell(&why);
        return Ok(Status::Findings);
    }

    pin(home, &mut skill, &bundle, schema.as_deref())?;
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
    if skill.enabled.watch {
        terminal.tell(&format!("{}: {WATCHING}", skill.name));
    } else if let Some(summary) = what_is_guarded(&skill) {
        terminal.tell(&format!("{}: {summary}", skill.name));
    }

    let status = agents::guard_with_hooks(home, &skill, terminal)?;
    let status = status.max(sandbox::set_shells(home, &skill, terminal)?);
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

/// How many of the documented commands that change something the policy guards, if there are any.
fn what_is_guarded(skill: &Skill) -> Option<String> {
    let mut commands = coverage(&skill.enabled.folder, &Disk, &skill.policy).ok()?;
    commands.retain(|command| command.changes_something || command.is_guarded());
    let guarded = commands
        .iter()
        .filter(|command| command.is_guarded())
        .count();
    let documented = commands.len();
    let hint = if guarded < documented {
        "; `skillc coverage` shows the rest"
    } else {
        ""
    };
    (documented > 0).then(|| {
        format!("it guards {guarded} of {documented} documented commands that may change something{hint}")
    })
}

/// Why the skill cannot be enabled, if a move of it waits for a result that a hook would never get.
fn lacks_results(skill: &Skill) -> Option<String> {
    let mut silent = skill.enabled.agents();
    silent.retain(|agent| !agent.reports_results());
    (!silent.is_empty() && skill.policy.awaits_results()).then(|| {
        format!(
            "nothing is changed: the policy moves `on success`, and no result of a call comes from {}; \
             enable it with `--host claude-code`, or with `--host skill` for `skillc run`",
            joined(silent.iter().map(|agent| agent.name()), ", ")
        )
    })
}

/// Why the skill cannot be watched, if the gate uses it.
fn guards_recipient(skill: &Skill, config: &Config) -> Option<String> {
    let mut guarding = config.gate.iter().flat_map(|gate| gate.recipients.values());
    (skill.enabled.watch && guarding.any(|name| *name == skill.name)).then(|| {
        "nothing is changed: this skill guards a recipient, and the gate does not watch".to_owned()
    })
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
fn earlier_version<'c>(
    config: &'c Config,
    skill_name: &str,
    enabled: &Enabled,
) -> Option<(&'c String, &'c Enabled)> {
    config.skills.iter().find(|(name, before)| {
        let is_same_place = before.folder == enabled.folder && before.source == enabled.source;
        *name == skill_name || is_same_place
    })
}

/// Keeps the hosts, the projects and the sandbox from `before`, and shows what changes. Returns whether to go on.
fn take_over(
    home: &Home,
    before: &Enabled,
    skill: &mut Skill,
    accepts_looser: bool,
    terminal: &mut Terminal,
) -> bool {
    skill.enabled.hosts.extend(before.hosts.iter().cloned());
    skill.enabled.sandbox |= before.sandbox && !skill.enabled.watch;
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
    if skill.enabled.watch && !before.watch && !accepts_looser {
        terminal.tell(
            "the policy stays enforced, since watching it would stop nothing; `--accept` does that",
        );
        return false;
    }
    // A policy that was only watched has stopped nothing, so any is as strict.
    let may_go_on = relation.is_safe() || accepts_looser || before.watch;
    if !may_go_on {
        terminal.tell(
            "the pinned policy stays, since this one is not proved to be as strict; `--accept` takes it",
        );
    }
    may_go_on
}

/// Stores the policy and its schema, and only then has config.toml name them.
fn pin(home: &Home, skill: &mut Skill, bundle: &str, schema: Option<&str>) -> CommandResult<()> {
    if let Some(schema) = schema {
        home.pin(schema)?;
    }
    skill.enabled.policy = home.pin(bundle)?;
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
