//! `skillc run`.

use std::io::{self, IsTerminal};
use std::path::Path;

use skillguard_format::Verdict;
use skillguard_format::bundle::Action;
use skillguard_format::spelling::joined;
use skillguard_hosts::local::{LocalDecision, LocalHost};
use skillguard_hosts::now;
use skillguard_hosts::operator::{Home, Skill};
use skillguard_hosts::run::{ActionRun, Streams};
use skillguard_judge::matching::typed_arguments;

use super::{no_such_action, working_folder};
use crate::arguments::operator::Run;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(home: &Home, arguments: &Run, terminal: &mut Terminal) -> CommandResult {
    let config = home.config()?;
    let cwd = working_folder()?;
    let skills = home.skills(&config)?;
    let (skill, action) = find_action(&skills, arguments, &cwd)?;
    let local = LocalHost {
        home,
        config: &config,
        name: "run",
    };
    let run = ActionRun {
        local: &local,
        skill,
        action,
        args: &args_json(arguments, action, &cwd)?,
        cwd: &cwd,
    };
    let mut decision = run.decide(&skills)?;
    if let Some(id) = &decision.approval
        && io::stdin().is_terminal()
    {
        if !user_agrees(&decision, terminal) {
            home.store()?.forget_approval(id)?;
            return Ok(Status::Findings);
        }
        home.store()?.approve(id, now())?;
        decision = run.decide(&skills)?;
    }
    if decision.verdict != Verdict::Allow {
        return Ok(refuse(&decision, terminal));
    }
    let runs_nothing = run.commands()?.is_empty();
    if runs_nothing {
        terminal.line("allow");
    }
    let outcome = run.execute(&mut Streams::OfCaller);
    if let Some(awaited) = &decision.awaited {
        // With nothing to run, nothing has succeeded.
        local.report(awaited, outcome.is_ok() && !runs_nothing)?;
    }
    outcome.map(|()| Status::Fine)
}

/// The one enabled action of that name. Of several, that of the skill whose folder holds `cwd` is
/// taken.
fn find_action<'s>(
    skills: &'s [Skill],
    arguments: &Run,
    cwd: &Path,
) -> CommandResult<(&'s Skill, &'s Action)> {
    let mut known = Vec::new();
    let mut found = Vec::new();
    for skill in skills {
        if arguments
            .skill
            .as_ref()
            .is_some_and(|name| *name != skill.name)
        {
            continue;
        }
        for action in &skill.policy.actions {
            known.push(action.name.as_str());
            if action.name == arguments.action {
                found.push((skill, action));
            }
        }
    }
    let is_here = |(skill, _): &(&Skill, &Action)| cwd.starts_with(&skill.enabled.folder);
    if found.iter().any(is_here) {
        found.retain(is_here);
    }
    match found[..] {
        [only] => Ok(only),
        [] => Err(no_such_action(&arguments.action, &known)),
        _ => {
            let names = joined(found.iter().map(|(skill, _)| &skill.name), ", ");
            Err(format!(
                "{names} all have that action; choose with `--skill`"
            ))
        }
    }
}

/// The action's arguments as a JSON object, from `--args` or from each `--arg`.
fn args_json(arguments: &Run, action: &Action, cwd: &Path) -> CommandResult<String> {
    let json = match &arguments.args {
        Some(json) => json.clone(),
        None => typed_arguments(&arguments.pairs, action.args.as_ref(), cwd),
    };
    skillguard_core::validate(&json).map_err(|flaw| {
        format!(
            "the object of arguments {} (at byte {})",
            flaw.problem, flaw.offset
        )
    })?;
    Ok(json)
}

fn show_reasons(decision: &LocalDecision, terminal: &mut Terminal) {
    for line in decision.summary.lines() {
        terminal.tell(line);
    }
}

fn refuse(decision: &LocalDecision, terminal: &mut Terminal) -> Status {
    show_reasons(decision, terminal);
    terminal.tell(&decision.advice());
    Status::Findings
}

/// Asks on the terminal. Anything but a yes is a no.
fn user_agrees(decision: &LocalDecision, terminal: &mut Terminal) -> bool {
    show_reasons(decision, terminal);
    terminal.tell("Allow this once? [y/N]");
    let Some(Ok(answer)) = io::stdin().lines().next() else {
        return false;
    };
    matches!(answer.trim().to_lowercase().as_str(), "y" | "yes")
}
