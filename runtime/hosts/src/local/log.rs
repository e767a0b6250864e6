//! Writes the entries that `skillc log` shows.

use skillguard_format::Verdict;
use skillguard_format::spelling::clipped;

use super::{Attempt, LocalDecision, LocalHost, Sequence};
use crate::operator::store::{Details, LogEntry, LoggedQuestion, Store};
use crate::{now, random_id};

/// How much of a command, and of its arguments, the log keeps.
const MAX_LOGGED_BYTES: usize = 2000;

impl LocalHost<'_> {
    fn entry(&self, skill: &str, action: &str, args: &str, verdict: Verdict) -> LogEntry {
        LogEntry {
            at: now(),
            host: self.name.to_owned(),
            skill: skill.to_owned(),
            action: action.to_owned(),
            args: clipped(args.to_owned(), MAX_LOGGED_BYTES),
            verdict: verdict.name().to_owned(),
            ..LogEntry::default()
        }
    }

    /// Logs each attempt, under the verdict that they got together.
    pub(super) fn log_decision(
        &self,
        store: &Store,
        sequence: &Sequence<'_>,
        result: &LocalDecision,
        note: &str,
        mut question: Option<LoggedQuestion>,
    ) -> Result<(), String> {
        let command = clipped(sequence.text.to_owned(), MAX_LOGGED_BYTES);
        for (Attempt { skill, call }, decision) in sequence.attempts.iter().zip(&result.decisions) {
            let note = if decision.verdict() < result.verdict && !skill.enabled.watch {
                "held back with another call in the same command"
            } else {
                note
            };
            store.append(LogEntry {
                failed: decision.reasons.clone(),
                note: note.to_owned(),
                details: Details {
                    id: sequence.task.to_owned(),
                    command: command.clone(),
                    approval: result.approval.clone(),
                    missing_lease: decision.missing_lease.clone(),
                    exception: call
                        .exception
                        .clone()
                        .filter(|pattern| pattern.len() <= MAX_LOGGED_BYTES),
                    question: question.take(),
                },
                ..self.entry(&skill.name, &call.action, &call.args, result.verdict)
            })?;
        }
        Ok(())
    }

    /// Logs a call that ran after the agent's user said yes.
    pub(super) fn log_approved(
        &self,
        store: &Store,
        skill: &str,
        action: &str,
        args: &str,
    ) -> Result<(), String> {
        store.append(LogEntry {
            note: "approved in the host".to_owned(),
            ..self.entry(skill, action, args, Verdict::Allow)
        })
    }

    /// Logs a denial that no policy made. `what` is the command line or the tool's name.
    /// Gives its id.
    pub(crate) fn log_refusal(&self, what: &str, why: &str) -> Result<String, String> {
        let id = random_id()?;
        let entry = LogEntry {
            note: why.to_owned(),
            details: Details {
                id: id.clone(),
                command: clipped(what.to_owned(), MAX_LOGGED_BYTES),
                ..Details::default()
            },
            ..self.entry("", &clipped(what.to_owned(), 200), "{}", Verdict::Deny)
        };
        let store = self.home.store()?;
        store.atomically(|| store.append(entry))?;
        Ok(id)
    }
}
