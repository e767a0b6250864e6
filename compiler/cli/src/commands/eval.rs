//! `skillc eval`.

use std::io::Read;
use std::path::Path;

use serde_json::Value;
use skillguard_compiler::report::printable;
use skillguard_format::{Decision, Evaluator, Verdict};

use crate::arguments::Loadable;
use crate::policies::{load, unreadable};
use crate::requests::Requests;
use crate::terminal::{Color, CommandResult, Status, Terminal};

pub fn run(policy: &Loadable, file: Option<&Path>, terminal: &mut Terminal) -> CommandResult {
    let mut evaluator = Evaluator::new(&load(&policy.path, &policy.params.options(), terminal)?);
    let file = file.filter(|file| *file != Path::new("-"));
    let failed = |error| unreadable(file.unwrap_or(Path::new("standard input")), error);
    let input: Box<dyn Read> = match file {
        Some(file) => Box::new(std::fs::File::open(file).map_err(failed)?),
        None => Box::new(std::io::stdin()),
    };
    let (mut requests, mut status, interactive) = (
        Requests::new(input).map_err(failed)?,
        None,
        terminal.is_interactive(),
    );
    while let Some(request) = requests
        .next()
        .map_err(failed)?
        .filter(|_| !terminal.is_closed())
    {
        let (decision, json) = evaluator.decide_json(&request);
        status = status.max(Some(Status::fine_if(decision.verdict() == Verdict::Allow)));
        if interactive {
            show(decision, json, terminal)
        } else {
            terminal.line(json)
        }
        if requests.may_block() {
            terminal.flush();
        }
    }
    if let Some(flaw) = requests.flaw {
        let name = file.unwrap_or(Path::new("standard input")).display();
        terminal.tell(&format!(
            "note: `{name}` is not one JSON value ({flaw}), so each line was decided alone"
        ));
    }
    status.ok_or_else(|| {
        "the input holds no request; give one JSON object, or one on each line".to_owned()
    })
}

fn show(decision: &Decision, json: &str, terminal: &mut Terminal) {
    let color = match decision.verdict() {
        Verdict::Allow => Color::Green,
        Verdict::Confirm | Verdict::Replan => Color::Yellow,
        Verdict::Deny => Color::Red,
    };
    let parsed: Value = serde_json::from_str(json).unwrap_or_default();
    terminal.line(
        format!(
            "{} {}",
            terminal.paint(color, decision.verdict().name()),
            printable(parsed["action"].as_str().unwrap_or(""))
        )
        .trim_end(),
    );
    let open_holes = Some(decision.open_holes().join(", ")).filter(|holes| !holes.is_empty());
    let failures = decision
        .failed()
        .map(|failure| (failure.id, failure.reason));
    for (label, text) in failures.chain(open_holes.as_deref().map(|holes| ("open holes", holes))) {
        terminal.line(printable(&format!("  {label}: {text}")));
    }
    decision
        .memory()
        .iter()
        .for_each(|memory| terminal.line(printable(&format!("  memory: {memory}"))));
}
