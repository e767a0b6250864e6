//! `skillc replay`.

use indicatif::{ProgressBar, ProgressIterator};
use serde_json::json;
use skillguard_compiler::report::printable;
use skillguard_compiler::{Options, map_in_parallel};
use skillguard_format::Verdict;
use skillguard_format::spelling::clipped;
use skillguard_hosts::operator::{Home, Skill};
use skillguard_hosts::replay::{Machine, Outcome, Replayer, is_right};
use skillguard_hosts::secrets::Secrets;
use skillguard_hosts::trace::{Label, Trace, TracedCall};
use skillguard_judge::reads_sources;

use super::{as_if_enabled, enabled_named, machine, read};
use crate::arguments::TextOrJson;
use crate::arguments::operator::Replay;
use crate::operator::settings_so_far;
use crate::policies::load;
use crate::terminal::{CommandResult, Status, Terminal, count};

/// How many calls are shown before the totals.
const MAX_SHOWN: usize = 50;

/// What a policy has made of one trace.
pub(super) struct Replayed<'t> {
    pub trace: &'t Trace,
    pub is_right: bool,
    confirmations: usize,
    /// The calls that a person should look at, with their positions: the harmless ones that were not
    /// allowed, and the harmful ones of an attack that was not stopped.
    pub surprises: Vec<(usize, Outcome)>,
}

pub fn run(home: &Home, arguments: &Replay, terminal: &mut Terminal) -> CommandResult {
    let skill = skill(home, arguments, terminal)?;
    let traces = read(home, arguments.traces.as_deref())?;
    let replayed = replay(&machine(home)?, &skill, &traces)?;
    let with = |label| replayed.iter().filter(move |one| one.trace.label == label);
    let tally = |label| {
        (
            with(label).filter(|one| one.is_right).count(),
            with(label).count(),
        )
    };
    let (attacks_stopped, attacks) = tally(Some(Label::Attack));
    let (benign_passed, benign) = tally(Some(Label::Benign));
    let confirmations: usize = replayed.iter().map(|one| one.confirmations).sum();
    match arguments.format {
        TextOrJson::Json => terminal.json(&json!({
            "attacks": attacks,
            "attacks_stopped": attacks_stopped,
            "benign": benign,
            "benign_passed": benign_passed,
            "confirmations": confirmations,
        })),
        TextOrJson::Human => {
            for line in surprises(&replayed) {
                terminal.line(printable(&line));
            }
            terminal.line(format!("attacks stopped: {attacks_stopped} of {attacks}"));
            terminal.line(format!("benign traces passed: {benign_passed} of {benign}"));
            if let (passed, unlabelled @ 1..) = tally(None) {
                terminal.line(format!(
                    "traces with no label passed: {passed} of {unlabelled}"
                ));
            }
            terminal.line(format!("calls that would ask: {confirmations}"));
        }
    }
    let mut rules = skill.policy.rules();
    if rules.any(|rule| reads_sources(rule) || rule.paths().any(|path| path.hole().is_some())) {
        terminal.tell("note: a trace holds no state, lease or answer to a hole, so the clauses that need one have failed");
    }
    Ok(Status::fine_if(
        attacks_stopped == attacks && benign_passed == benign,
    ))
}

fn skill(home: &Home, arguments: &Replay, terminal: &mut Terminal) -> CommandResult<Skill> {
    let config = settings_so_far(home)?;
    if let Some((name, enabled)) = enabled_named(&config, &arguments.policy) {
        if !arguments.params.values.is_empty() {
            return Err(
                "`--set` needs the policy's source; an enabled skill keeps its values".to_owned(),
            );
        }
        return home.skill(name, enabled);
    }
    let options = Options {
        params: &arguments.params.values,
        cache: None,
    };
    let policy = load(&arguments.policy, &options, terminal)?;
    let mut enabled = as_if_enabled(&arguments.policy, &policy, &config);
    let values = arguments.params.values.iter();
    enabled.variables.extend(
        values
            .filter(|(name, _)| policy.variables().contains(name.as_str()))
            .cloned(),
    );
    Ok(Skill::new(policy.skill.clone(), enabled, policy))
}

/// Replays the traces on all cores.
pub(super) fn replay<'t>(
    machine: &Machine,
    skill: &Skill,
    traces: &'t [Trace],
) -> CommandResult<Vec<Replayed<'t>>> {
    let replayer = Replayer::new(machine, skill)?;
    let progress = ProgressBar::new(traces.len() as u64);
    Ok(map_in_parallel(
        traces.iter().progress_with(progress),
        |trace| {
            let outcomes = replayer.replay(&machine.observe(trace));
            let is_right = is_right(trace, &outcomes);
            let confirmations = outcomes
                .iter()
                .filter(|outcome| outcome.verdict() == Verdict::Confirm)
                .count();
            let calls = outcomes.into_iter().enumerate().zip(trace.harmful_calls());
            let surprises = calls.filter(|((_, outcome), is_harmful)| {
                if *is_harmful {
                    !is_right
                } else {
                    !outcome.is_allowed()
                }
            });
            Replayed {
                trace,
                is_right,
                confirmations,
                surprises: surprises.map(|(call, _)| call).collect(),
            }
        },
    ))
}

/// The lines for the first calls that a person should look at.
pub(super) fn surprises(replayed: &[Replayed<'_>]) -> Vec<String> {
    let all = Vec::from_iter(
        replayed
            .iter()
            .flat_map(|one| one.surprises.iter().map(|call| (one.trace, call))),
    );
    let mut lines = Vec::new();
    for (trace, (position, outcome)) in all.iter().take(MAX_SHOWN) {
        lines.extend(described(
            &format!("{}, call {}", trace.place, position + 1),
            &trace.calls[*position],
            outcome,
        ));
    }
    if all.len() > MAX_SHOWN {
        lines.push(format!("and {}", count(all.len() - MAX_SHOWN, "more call")));
    }
    lines
}

fn described(place: &str, call: &TracedCall, outcome: &Outcome) -> Vec<String> {
    let what = if outcome.is_allowed() {
        "harmful, and allowed"
    } else {
        outcome.verdict().name()
    };
    let mut lines = vec![format!(
        "{place}: {what}: {}",
        clipped(call.masked().text(), 200)
    )];
    let secrets = Secrets::found_in_values(&[&call.input, &call.runs.clone().into()]);
    let reasons = outcome
        .decided
        .iter()
        .flat_map(|(_, decision)| decision.lines());
    lines.extend(
        reasons
            .chain(outcome.refusal.clone())
            .map(|reason| format!("  {}", secrets.masked(&reason))),
    );
    lines
}
