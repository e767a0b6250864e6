//! Writes the entries that `skillc log` shows.

use skillguard_format::Verdict;
use skillguard_format::spelling::clipped;

use super::{Attempt, LocalDecision, LocalHost};
use crate::now;
use crate::operator::store::{LogEntry, Store};

impl LocalHost<'_> {
    fn entry(&self, skill: &str, action: &str, args: &str, verdict: Verdict) -> LogEntry {
        LogEntry {
            at: now(),
            host: self.name.to_owned(),
            skill: skill.to_owned(),
            action: action.to_owned(),
            args: clipped(args.to_owned(), 2000),
            verdict: verdict.name().to_owned(),
            failed: Vec::new(),
            note: String::new(),
        }
    }

    /// Logs each attempt, under the verdict that they got together.
    pub(super) fn log_decision(
        &self,
        store: &Store,
        attempts: &[Attempt<'_>],
        result: &LocalDecision,
        note: &str,
    ) -> Result<(), String> {
        for (Attempt { skill, call }, decision) in attempts.iter().zip(&result.decisions) {
            let note = if decision.verdict() < result.verdict {
                "held back with another call in the same command"
            } else {
                note
            };
            store.append(&LogEntry {
                failed: decision.reasons.clone(),
                note: note.to_owned(),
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
        store.append(&LogEntry {
            note: "approved in the host".to_owned(),
            ..self.entry(skill, action, args, Verdict::Allow)
        })
    }

    /// Logs a denial that no policy made. `what` is the command line or the tool's name.
    pub(crate) fn log_refusal(&self, what: &str, why: &str) -> Result<(), String> {
        let entry = LogEntry {
            note: why.to_owned(),
            ..self.entry("", &clipped(what.to_owned(), 200), "{}", Verdict::Deny)
        };
        let store = self.home.store()?;
        store.atomically(|| store.append(&entry))
    }
}
