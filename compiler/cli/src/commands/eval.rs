//! `skillc eval`: decides requests from a file or from standard input.

use std::fs::File;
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
    let input_name = file.unwrap_or(Path::new("standard input"));
    let cannot_read = |error| unreadable(input_name, error);
    let input: Box<dyn Read> = match file {
        Some(file) => Box::new(File::open(file).map_err(cannot_read)?),
        None => Box::new(std::io::stdin()),
    };
    let mut requests = Requests::new(input).map_err(cannot_read)?;

    let is_interactive = terminal.is_interactive();
    // `None` until there has been a request.
    let mut worst = None;
    while let Some(request) = requests.next().map_err(cannot_read)? {
        if terminal.is_closed() {
            break;
        }
        let (decision, json) = evaluator.decide_json(&request);
        worst = worst.max(Some(Status::fine_if(decision.verdict() == Verdict::Allow)));
        if is_interactive {
            show(decision, json, terminal);
        } else {
            terminal.line(json);
        }
        // Whoever sent this request may wait for its answer before sending the next.
        if requests.may_block() {
            terminal.flush();
        }
    }

    if let Some(flaw) = requests.flaw {
        let name = input_name.display();
        terminal.tell(&format!(
            "note: `{name}` is not one JSON value ({flaw}), so each line was decided alone"
        ));
    }
    let no_request = "the input holds no request; give one JSON object, or one on each line";
    worst.ok_or_else(|| no_request.to_owned())
}

/// Prints a decision for a person. `json` is the same decision, and has the action's name too.
fn show(decision: &Decision, json: &str, terminal: &mut Terminal) {
    let color = match decision.verdict() {
        Verdict::Allow => Color::Green,
        Verdict::Confirm | Verdict::Replan => Color::Yellow,
        Verdict::Deny => Color::Red,
    };
    let verdict = terminal.paint(color, decision.verdict().name());
    let parsed: Value = serde_json::from_str(json).unwrap_or_default();
    let action = printable(parsed["action"].as_str().unwrap_or(""));
    terminal.line(format!("{verdict} {action}").trim_end());

    let mut detail =
        |label: &str, text: &str| terminal.line(printable(&format!("  {label}: {text}")));
    for failure in decision.failed() {
        detail(failure.id, failure.reason);
    }
    let open_holes = decision.open_holes().join(", ");
    if !open_holes.is_empty() {
        detail("open holes", &open_holes);
    }
    if let Some(memory) = decision.memory() {
        detail("memory", memory);
    }
}
