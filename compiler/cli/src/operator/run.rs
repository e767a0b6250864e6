//! `skillc run`.

use std::io::{BufRead, BufReader, IsTerminal, Read};
use std::path::Path;
use std::process::Command;

use skillguard_compiler::closest;
use skillguard_format::Verdict;
use skillguard_format::bundle::Action;
use skillguard_format::spelling::{joined, quoted};
use skillguard_hosts::local::{Asking, Attempt, LocalHost};
use skillguard_hosts::now;
use skillguard_hosts::operator::{Home, Skill};
use skillguard_judge::{Call, command_lines, typed_arguments};

use super::arguments::Run;
use crate::terminal::{Status, Terminal};

fn find<'s>(
    skills: &'s [Skill],
    arguments: &Run,
    cwd: &Path,
) -> Result<(&'s Skill, &'s Action), String> {
    let named = skills.iter().filter(|skill| {
        arguments
            .skill
            .as_ref()
            .is_none_or(|name| *name == skill.name)
    });
    let all: Vec<_> = named
        .flat_map(|skill| {
            skill
                .policy
                .actions
                .iter()
                .map(move |action| (skill, action))
        })
        .collect();
    let mut found: Vec<_> = all
        .iter()
        .copied()
        .filter(|(_, action)| action.name == arguments.action)
        .collect();
    if found
        .iter()
        .any(|(skill, _)| cwd.starts_with(&skill.enabled.folder))
    {
        found.retain(|(skill, _)| cwd.starts_with(&skill.enabled.folder));
    }
    let known: Vec<_> = all.iter().map(|(_, action)| action.name.as_str()).collect();
    let hint = closest(&arguments.action, &known).map_or(String::new(), |name| {
        format!("; did you mean {}?", quoted(name))
    });
    match found[..] {
        [only] => Ok(only),
        [] => Err(format!(
            "no enabled skill has the action {}{hint}",
            quoted(&arguments.action)
        )),
        _ => Err(format!(
            "{} all have that action; choose with `--skill`",
            joined(found.iter().map(|(skill, _)| &skill.name), ", ")
        )),
    }
}

/// Skills are often unpacked without their scripts' permission to run.
fn interpreter(script: &Path) -> Vec<String> {
    let mut first = String::new();
    _ = std::fs::File::open(script)
        .map(|file| BufReader::new(file.take(512)).read_line(&mut first));
    let by_extension = match script.extension().and_then(|ending| ending.to_str()) {
        Some("sh" | "bash") => "bash",
        Some("py") => "python3",
        Some("js" | "mjs" | "cjs") => "node",
        Some("rb") => "ruby",
        _ => "",
    };
    let line = first.strip_prefix("#!").unwrap_or(by_extension);
    line.split_whitespace()
        .filter(|_| script.is_absolute())
        .map(str::to_owned)
        .collect()
}

pub fn run(home: &Home, arguments: &Run, terminal: &mut Terminal) -> Result<Status, String> {
    let (config, cwd) = (
        home.config()?,
        std::env::current_dir()
            .map_err(|error| format!("cannot tell the working folder: {error}"))?,
    );
    let skills = home.skills(&config)?;
    let (skill, action) = find(&skills, arguments, &cwd)?;
    let args = arguments
        .args
        .clone()
        .unwrap_or_else(|| typed_arguments(&arguments.pairs, action.args.as_ref(), &cwd));
    skillguard_core::validate(&args).map_err(|flaw| {
        format!(
            "the object of arguments {} (at byte {})",
            flaw.problem, flaw.offset
        )
    })?;
    let (lines, local) = (
        command_lines(action, &args, &skill.enabled.folder),
        LocalHost {
            home,
            config: &config,
            name: "run",
        },
    );
    let attempts = [Attempt {
        skill,
        call: Call::exact(&action.name, &args, Some(cwd)),
    }];
    // What cannot be run is not charged, but the policy's reason is the more useful one.
    let mut decision = local.decide(
        &attempts,
        &args,
        if lines.is_ok() {
            Asking::ById
        } else {
            Asking::Nobody
        },
    )?;
    if let Some(id) = decision
        .approval
        .take_if(|_| std::io::stdin().is_terminal())
    {
        decision
            .summary
            .lines()
            .for_each(|line| terminal.tell(line));
        terminal.tell("Allow this once? [y/N]");
        let answer = std::io::stdin()
            .lines()
            .next()
            .and_then(Result::ok)
            .unwrap_or_default();
        if !matches!(answer.trim().to_lowercase().as_str(), "y" | "yes") {
            return home.store()?.forget_approval(&id).map(|_| Status::Findings);
        }
        home.store()?.approve(&id, now())?;
        decision = local.decide(&attempts, &args, Asking::ById)?;
    }
    if decision.verdict > Verdict::Confirm
        || (decision.verdict == Verdict::Confirm && lines.is_ok())
    {
        decision
            .summary
            .lines()
            .for_each(|line| terminal.tell(line));
        terminal.tell(&decision.advice());
        return Ok(Status::Findings);
    }
    let lines = lines.map_err(|why| format!("nothing was run: {why}"))?;
    if lines.is_empty() {
        terminal.line("allow");
    }
    for line in lines {
        let words = [interpreter(Path::new(&line[0])), line.clone()].concat();
        let status = Command::new(&words[0])
            .args(&words[1..])
            .status()
            .map_err(|error| format!("cannot run `{}`: {error}", words[0]))?;
        if !status.success() {
            return Err(format!("`{}` was allowed, and failed ({status})", line[0]));
        }
    }
    Ok(Status::Fine)
}
