//! `skillc log`.

use std::time::Duration;

use serde_json::json;
use skillguard_compiler::report::printable;
use skillguard_hosts::now;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::store::{LogEntry, LogFilter};
use skillguard_judge::RequestDecision;

use crate::arguments::TextOrJson;
use crate::arguments::operator::Log;
use crate::terminal::{CommandResult, Status, Terminal};

const USUAL_COUNT: u32 = 20;
const FOLLOW_EVERY: Duration = Duration::from_millis(200);

pub fn run(home: &Home, arguments: &Log, terminal: &mut Terminal) -> CommandResult {
    // If nothing is enabled, this says so, where the database would only be missing.
    home.config()?;
    let store = home.store()?;
    let mut filter = LogFilter {
        skill: arguments.skill.as_deref(),
        verdict: arguments.verdict.as_deref(),
        since: arguments.since.map_or(0.0, |seconds| now() - seconds),
        after: 0,
        count: arguments
            .last
            .or(arguments.since.is_none().then_some(USUAL_COUNT)),
    };
    loop {
        let last_one = LogFilter {
            count: Some(1),
            ..LogFilter::default()
        };
        let newest = store.log(&last_one)?.pop().map_or(0, |entry| entry.number);
        for mut entry in store.log(&filter)? {
            filter.after = entry.number;
            // It is there for `skillc approve`, and tells a reader nothing.
            entry.details.question = None;
            match arguments.format {
                TextOrJson::Json => terminal.line(json!(entry)),
                TextOrJson::Human => show(&entry, terminal),
            }
        }
        terminal.flush();
        if !arguments.follow || terminal.is_closed() {
            return Ok(Status::Fine);
        }
        filter.after = filter.after.max(newest);
        filter.count = None;
        std::thread::sleep(FOLLOW_EVERY);
    }
}

/// Shows the entry's heading, its command, and its reasons.
fn show(entry: &LogEntry, terminal: &mut Terminal) {
    terminal.line(printable(&heading(entry)));
    let decision = RequestDecision {
        reasons: entry.failed.clone(),
        missing_lease: entry.details.missing_lease.clone(),
        ..RequestDecision::default()
    };
    let command = Some(&entry.details.command)
        .filter(|command| !command.is_empty() && **command != entry.action);
    let command = command.map(|command| format!("$ {command}"));
    let note = Some(entry.note.clone()).filter(|note| !note.is_empty());
    for line in command.into_iter().chain(decision.lines()).chain(note) {
        terminal.line(printable(&format!("  {line}")));
    }
}

/// When it was, what it got, which call it was, and from which host under which id.
pub(super) fn heading(entry: &LogEntry) -> String {
    let mut parts = vec![entry.skill.as_str(), &entry.action, &entry.args];
    parts.retain(|part| !matches!(*part, "" | "{}"));
    let call = parts.join(" ");
    let heading = format!(
        "{} UTC  {:7} {call} ({})",
        entry.utc, entry.verdict, entry.host
    );
    format!("{heading}  {}", entry.details.id)
        .trim_end()
        .to_owned()
}
