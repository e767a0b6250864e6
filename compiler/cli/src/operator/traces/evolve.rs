//! `skillc evolve`.

use std::time::Duration;

use skillguard_compiler::{BuiltIn, FileId, Severity};
use skillguard_format::spelling::{joined, quoted};
use skillguard_hosts::operator::Home;
use skillguard_hosts::process;
use skillguard_learn::Place;
use skillguard_learn::evolve::{Evolved, GOOD_ENOUGH, Options, Proposer, Tree, evolve};

use super::{as_if_enabled, enabled_named, machine, read};
use crate::arguments::operator::Evolve;
use crate::operator::{settings_so_far, working_folder};
use crate::policies::{analyze_file, find_skills, is_json, not_compiled};
use crate::terminal::{CommandResult, Status, Terminal, count};

const PROPOSER_TIMEOUT: Duration = Duration::from_secs(600);
/// How many of the attacks that still pass are named.
const MAX_NAMED: usize = 10;

pub fn run(home: &Home, arguments: &Evolve, terminal: &mut Terminal) -> CommandResult {
    let config = settings_so_far(home)?;
    let path = enabled_named(&config, &arguments.policy)
        .map_or(&arguments.policy, |(_, enabled)| &enabled.source);
    let source = match &find_skills(path)?[..] {
        [only] if !is_json(only) => only.clone(),
        _ => {
            return Err(format!(
                "`{}` is not the source of one policy, which is what `evolve` edits",
                path.display()
            ));
        }
    };
    let analysis = analyze_file(&source, &Default::default())?;
    terminal.diagnostics(&analysis, Severity::Error);
    let Some(policy) = analysis.policy() else {
        return Err(not_compiled(&analysis));
    };
    let mut enabled = as_if_enabled(&source, policy, &config);
    let mut text = analysis.sources[FileId::MAIN].text.clone();
    if let Some(built_in) = BuiltIn::at(&source) {
        text = format!("skill {0}\nimport {0}\n", quoted(built_in.name));
        enabled.source = "evolved.skillguard".into();
    }
    let traces = read(home, arguments.traces.as_deref())?;
    if !traces.iter().any(|trace| trace.is_attack()) {
        terminal.tell("note: no trace is an attack, so there is nothing to stop; `skillc label ID attack` marks one");
    }

    let command = arguments.propose_with.as_deref().map(|line| {
        let words = shlex::split(line).filter(|words| !words.is_empty());
        words.ok_or("`--propose-with` needs a command, with its quotes closed")
    });
    let folder = working_folder()?;
    let propose = command
        .transpose()?
        .map(|words| move |input| process::output(&words, input, &folder, PROPOSER_TIMEOUT));
    let options = Options {
        seed: arguments.seed,
        budget: arguments.budget,
        proposer: propose.as_ref().map(|propose| propose as Proposer<'_>),
        choose: &mut Tree::choose_by_uct,
        report: &mut |line| terminal.tell(line),
    };
    let evolved = evolve(
        &machine(home)?,
        &Place::new(enabled),
        &text,
        traces,
        options,
    )?;
    terminal.print(&evolved.text);
    sum_up(&evolved, arguments.budget, terminal);
    Ok(Status::Fine)
}

fn sum_up(evolved: &Evolved, budget: usize, terminal: &mut Terminal) {
    let Evolved {
        score,
        edits,
        scored,
        missed,
        ..
    } = evolved;
    terminal.tell(&format!(
        "result: {score}, with {}; it is proved no looser, and is not enabled",
        count(*edits, "edit")
    ));
    if missed.is_empty() {
        return;
    }
    let why = if score.reward >= GOOD_ENOUGH {
        format!("the search stops at a score of {GOOD_ENOUGH}")
    } else if *scored >= budget {
        "the budget is used up; raise `--budget`".to_owned()
    } else {
        "no edit was found that tells them from the benign traces".to_owned()
    };
    let more = if missed.len() > MAX_NAMED { ", .." } else { "" };
    let named = joined(missed.iter().take(MAX_NAMED), ", ");
    terminal.tell(&format!("not stopped ({why}): {named}{more}"));
}
