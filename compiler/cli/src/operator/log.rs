//! `skillc log`.

use std::time::Duration;

use serde_json::{Value, json};
use skillguard_compiler::report::printable;
use skillguard_format::spelling::clipped;
use skillguard_hosts::clock::in_utc;
use skillguard_hosts::now;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::journal::Noted;
use skillguard_hosts::operator::store::{Details, LogEntry, LogFilter};
use skillguard_judge::RequestDecision;

use crate::arguments::operator::{Log, LogFormat};
use crate::terminal::{CommandResult, Status, Terminal};

const USUAL_COUNT: u32 = 20;
const FOLLOW_EVERY: Duration = Duration::from_millis(200);
/// The verdict of a watched call that no binding concerns.
const PASS: &str = "pass";
const MAX_SHOWN_CHARACTERS: usize = 2000;

pub fn run(home: &Home, arguments: &Log, terminal: &mut Terminal) -> CommandResult {
    // If nothing is enabled, this says so, where the database would only be missing.
    home.config()?;
    if arguments.format == LogFormat::Trace {
        return print_traces(home, arguments, terminal);
    }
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
    let mut last_noted = None;
    loop {
        let last_one = LogFilter {
            count: Some(1),
            ..LogFilter::default()
        };
        let newest = store.log(&last_one)?.pop().map_or(0, |entry| entry.number);
        let mut entries = store.log(&filter)?;
        filter.after = entries.last().map_or(filter.after, |entry| entry.number);
        entries.extend(passed_calls(home, &filter, &mut last_noted)?);
        entries.sort_by(|one, other| one.at.total_cmp(&other.at));
        let excess = filter
            .count
            .map_or(0, |count| entries.len().saturating_sub(count as usize));
        for mut entry in entries.into_iter().skip(excess) {
            // It is there for `skillc approve`, and tells a reader nothing.
            entry.details.question = None;
            if arguments.format == LogFormat::Json {
                terminal.line(json!(entry));
            } else {
                show(&entry, terminal);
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

/// The watched calls that no binding has concerned, the oldest first. Only those after the call with
/// the id `last_noted` count, and that is then moved on.
fn passed_calls(
    home: &Home,
    filter: &LogFilter<'_>,
    last_noted: &mut Option<Value>,
) -> CommandResult<Vec<LogEntry>> {
    if filter.skill.is_some() || filter.verdict.is_some_and(|verdict| verdict != PASS) {
        return Ok(Vec::new());
    }
    let mut found = 0;
    let noted = home.noted_calls(|noted| {
        found += u32::from(!noted.is_judged);
        filter.count.is_none_or(|count| found <= count)
            && noted.call.at >= Some(filter.since)
            && Some(&noted.call.id) != last_noted.as_ref()
    })?;
    *last_noted = noted
        .first()
        .map(|newest| newest.call.id.clone())
        .or(last_noted.take());
    let passed = noted.into_iter().rev().filter(|noted| !noted.is_judged);
    Ok(passed.map(entry_of).collect())
}

fn entry_of(Noted { host, call, .. }: Noted) -> LogEntry {
    let at = call.at.unwrap_or_default();
    LogEntry {
        at,
        utc: in_utc(at),
        host,
        args: "{}".to_owned(),
        verdict: PASS.to_owned(),
        details: Details {
            id: call.id.as_str().unwrap_or_default().to_owned(),
            command: clipped(call.text(), MAX_SHOWN_CHARACTERS),
            ..Details::default()
        },
        action: call.tool,
        ..LogEntry::default()
    }
}

/// Prints whole conversations: those with a call in the time of `--since`, and the last `-n` of them.
fn print_traces(home: &Home, arguments: &Log, terminal: &mut Terminal) -> CommandResult {
    if arguments.follow || arguments.skill.is_some() || arguments.verdict.is_some() {
        return Err(
            "a trace is a whole conversation, so it takes only `--since` and `-n`".to_owned(),
        );
    }
    let since = arguments.since.map(|seconds| now() - seconds);
    let mut traces = home.traces()?;
    traces.retain(|trace| trace.calls.iter().any(|call| call.at >= since));
    let excess = arguments
        .last
        .map_or(0, |count| traces.len().saturating_sub(count as usize));
    for trace in &traces[excess..] {
        terminal.line(json!(trace));
    }
    Ok(Status::Fine)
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
