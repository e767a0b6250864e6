//! `skillc why`: a refused call, the clauses that refused it, and what would let it through.

mod cause;
mod edits;
mod steps;

use skillguard_compiler::report::printable;
use skillguard_hosts::local::WATCHED_NOTE;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::store::LogEntry;

use self::cause::{Cause, Refuser};
use super::log::heading;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(home: &Home, id: Option<&str>, terminal: &mut Terminal) -> CommandResult {
    let config = home.config()?;
    let store = home.store()?;
    let entries = match id {
        Some(id) => store.entries_with_id(id)?,
        None => store.last_refusal()?,
    };
    let Some(first) = entries.first() else {
        if let Some(id) = id {
            return Err(format!(
                "the log has no call with the id `{id}`; `skillc log` shows them"
            ));
        }
        terminal.line("nothing has been refused");
        return Ok(Status::Fine);
    };
    let mut lines = Vec::new();
    if !first.details.command.is_empty() {
        lines.push(format!("$ {}", first.details.command));
    }
    let mut steps = Vec::new();
    for entry in entries
        .iter()
        .filter(|entry| has_own_reason(entry) || entries.len() == 1)
    {
        lines.push(heading(entry));
        let Some(enabled) = config.skills.get(&entry.skill) else {
            lines.extend(entry.failed.iter().map(|reason| format!("  {reason}")));
            lines.extend((!entry.note.is_empty()).then(|| format!("  {}", entry.note)));
            steps.push(steps::without_policy(entry));
            continue;
        };
        let refuser = Refuser::new(
            home.skill(&entry.skill, enabled)?,
            store.memory(&entry.skill)?,
        );
        for cause in refuser.causes(entry) {
            lines.extend(
                cause
                    .lines(&refuser)
                    .into_iter()
                    .map(|line| format!("  {line}")),
            );
            if !cause.yields_to_a_yes() {
                steps.push(refuser.step(&cause, entry, &entries));
            }
        }
    }
    // A yes settles every question at once, so it is the step unless something is harder.
    if first.verdict == "confirm" {
        steps = vec![steps::approval(first)];
    }
    if first.note.contains(WATCHED_NOTE) {
        lines.push(format!("it was {WATCHED_NOTE}"));
    } else if first.verdict != "allow" {
        lines.push("to let it through:".to_owned());
        for (position, step) in steps.iter().enumerate() {
            if !steps[..position].contains(step) {
                lines.extend(step.lines().map(|line| format!("  {line}")));
            }
        }
    }
    for line in lines {
        terminal.line(printable(&line));
    }
    Ok(Status::Fine)
}

/// Whether the entry was refused itself, and not only held back with another.
fn has_own_reason(entry: &LogEntry) -> bool {
    !entry.failed.is_empty() || entry.skill.is_empty()
}

impl Cause<'_> {
    /// Where it stands in the source, and then what it found.
    fn lines(&self, refuser: &Refuser) -> Vec<String> {
        let mut lines = Vec::from_iter(refuser.citation(self));
        let indent = if lines.is_empty() { "" } else { "  " };
        lines.push(format!("{indent}{}", self.finding));
        lines
    }
}
