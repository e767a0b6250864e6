//! `skillc run`.

use std::fs::File;
use std::io::{self, BufRead, BufReader, IsTerminal, Read};
use std::path::Path;
use std::process::Command;

use skillguard_format::Verdict;
use skillguard_format::binding::Binding;
use skillguard_format::bundle::Action;
use skillguard_format::spelling::joined;
use skillguard_hosts::checkouts::project_of;
use skillguard_hosts::files::Disk;
use skillguard_hosts::hook::attempts_beside_action;
use skillguard_hosts::local::{Asking, Attempt, LocalDecision, LocalHost, Occasion};
use skillguard_hosts::now;
use skillguard_hosts::operator::{Home, Skill};
use skillguard_judge::matching::{
    command_lines, direct_call, typed_arguments, with_unset_switches,
};
use skillguard_judge::{Call, Certainty, HostFacts};

use super::{no_such_action, working_folder};
use crate::arguments::operator::Run;
use crate::terminal::{CommandResult, Status, Terminal};

/// How much of a script is read to find its `#!` line.
const MAX_SHEBANG_BYTES: u64 = 512;

pub fn run(home: &Home, arguments: &Run, terminal: &mut Terminal) -> CommandResult {
    let config = home.config()?;
    let cwd = working_folder()?;
    let skills = home.skills(&config)?;
    let (skill, action) = find_action(&skills, arguments, &cwd)?;
    let mut args = args_json(arguments, action, &cwd)?;
    // In a bundle of format 1, `absent` does not hold of a switch that is `false`.
    if skill.format > 1 {
        args = with_unset_switches(args, action);
    }
    let local = LocalHost {
        home,
        config: &config,
        name: "run",
    };
    let commands = command_lines(action, &args, &skill.enabled.folder);
    let call = call_of(skill, action, &args, &cwd);
    let mut attempts = vec![Attempt { skill, call }];
    for words in commands.iter().flatten() {
        let beside = attempts_beside_action(&skills, words, &cwd)?.into_iter();
        let is_this_action = |other: &Attempt<'_>| {
            !other.call.is_ruled()
                && other.skill.name == skill.name
                && other.call.action == action.name
        };
        attempts.extend(beside.filter(|other| !is_this_action(other)));
    }

    let project = project_of(&cwd);
    let text = format!("{} {args}", action.name);
    let decide = |asking| {
        let facts = HostFacts {
            project: project.as_deref(),
            ..HostFacts::LOCAL
        };
        let text = text.as_str();
        local.decide(
            &attempts,
            &Occasion {
                text,
                facts,
                asking,
            },
        )
    };

    let commands = match commands {
        Ok(commands) => commands,
        Err(why) => {
            // What cannot be run is not charged. But if the policy refuses it, that is the more
            // useful reason.
            let decision = decide(Asking::Nobody)?;
            if decision.verdict > Verdict::Confirm {
                return Ok(refuse(&decision, terminal));
            }
            return Err(format!("nothing was run: {why}"));
        }
    };
    let mut decision = decide(Asking::ById)?;
    if let Some(id) = &decision.approval
        && io::stdin().is_terminal()
    {
        if !user_agrees(&decision, terminal) {
            home.store()?.forget_approval(id)?;
            return Ok(Status::Findings);
        }
        home.store()?.approve(id, now())?;
        decision = decide(Asking::ById)?;
    }
    if decision.verdict != Verdict::Allow {
        return Ok(refuse(&decision, terminal));
    }
    if commands.is_empty() {
        terminal.line("allow");
    }
    let outcome = commands.iter().try_for_each(|words| execute(words));
    if let Some(awaited) = &decision.awaited {
        // With nothing to run, nothing has succeeded.
        local.report(awaited, outcome.is_ok() && !commands.is_empty())?;
    }
    outcome.map(|()| Status::Fine)
}

/// The call of the action. It is unresolved if one of its scripts is not what was pinned.
fn call_of(skill: &Skill, action: &Action, args: &str, cwd: &Path) -> Call {
    let mut call = direct_call(action, args, Some(cwd), &Disk);
    for binding in &action.bindings {
        if let Binding::Script { path, .. } = binding
            && !skill.is_pinned_script(Path::new(path), &skill.enabled.folder.join(path))
        {
            let why = format!("`{path}` has changed since its skill was enabled");
            call.certainty = Certainty::Unresolved { why };
        }
    }
    call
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

/// Runs one allowed command, with no shell.
fn execute(words: &[String]) -> CommandResult<()> {
    let bound = words.first().ok_or("the command is empty")?;
    let words = [&interpreter_of(Path::new(bound)), words].concat();
    let program = &words[0];
    let status = Command::new(program)
        .args(&words[1..])
        .status()
        .map_err(|error| format!("cannot run `{program}`: {error}"))?;
    if !status.success() {
        return Err(format!("`{bound}` was allowed, and failed ({status})"));
    }
    Ok(())
}

/// The words that go before a script, from its `#!` line or else its extension. Skills are often
/// unpacked without their scripts' permission to run.
fn interpreter_of(script: &Path) -> Vec<String> {
    // A `command` binding names a program on the PATH, and only a `script` has an absolute path.
    if !script.is_absolute() {
        return Vec::new();
    }
    let first_line = first_line_of(script).unwrap_or_default();
    let by_extension = match script.extension().and_then(|ending| ending.to_str()) {
        Some("sh" | "bash") => "bash",
        Some("py") => "python3",
        Some("js" | "mjs" | "cjs") => "node",
        Some("rb") => "ruby",
        _ => "",
    };
    let line = first_line.strip_prefix("#!").unwrap_or(by_extension);
    line.split_whitespace().map(str::to_owned).collect()
}

fn first_line_of(path: &Path) -> io::Result<String> {
    let mut line = String::new();
    BufReader::new(File::open(path)?.take(MAX_SHEBANG_BYTES)).read_line(&mut line)?;
    Ok(line)
}
