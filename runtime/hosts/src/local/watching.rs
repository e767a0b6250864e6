//! Keeps the policies that are only watched apart from those that are enforced, so that a watched one
//! neither stops a call nor changes what another decides.

use skillguard_format::Verdict;

use super::{
    Asking, Attempt, Awaited, LocalDecision, LocalHost, Occasion, Sequence, charge_stored,
};
use crate::operator::store::Store;
use crate::random_id;

/// The note in the log on each call that was only watched.
pub const WATCHED_NOTE: &str = "only watched, and not stopped";

impl LocalDecision {
    fn of_nothing(id: &str) -> LocalDecision {
        LocalDecision {
            id: id.to_owned(),
            verdict: Verdict::Allow,
            decisions: Vec::new(),
            approval: None,
            summary: String::new(),
            awaited: None,
        }
    }
}

fn is_watched(attempt: &Attempt<'_>) -> bool {
    attempt.skill.enabled.watch
}

impl LocalHost<'_> {
    /// Decides the attempts of one tool call. An error must block the call.
    pub fn decide(
        &self,
        attempts: &[Attempt<'_>],
        occasion: &Occasion<'_>,
    ) -> Result<LocalDecision, String> {
        let task = random_id()?;
        let decide = |attempts: &[Attempt<'_>], asking| {
            if attempts.is_empty() {
                return Ok(LocalDecision::of_nothing(&task));
            }
            self.decide_together(
                attempts,
                &Occasion {
                    asking,
                    ..*occasion
                },
                &task,
            )
        };
        let (watched, enforced): (Vec<_>, Vec<_>) = attempts.iter().cloned().partition(is_watched);
        let mut result = decide(&enforced, occasion.asking)?;
        let is_tried = occasion.asking == Asking::Nobody;
        let seen = decide(
            &watched,
            if is_tried {
                Asking::Nobody
            } else {
                Asking::Watching
            },
        );
        // Not even a failure of a watched policy stops a call.
        let seen = seen.unwrap_or_else(|_| LocalDecision::of_nothing(&task));

        result.awaited = Awaited::of_both(result.awaited, seen.awaited);
        let mut of_enforced = result.decisions.into_iter();
        let mut of_watched = seen.decisions.into_iter();
        let next_for = |attempt| {
            if is_watched(attempt) {
                of_watched.next()
            } else {
                of_enforced.next()
            }
        };
        result.decisions = attempts
            .iter()
            .map(next_for)
            .map(Option::unwrap_or_default)
            .collect();
        Ok(result)
    }

    /// Logs the calls, and counts those that an enforced policy could have let run.
    pub(super) fn record_watched(
        &self,
        store: &Store,
        sequence: &Sequence<'_>,
        mut result: LocalDecision,
    ) -> Result<LocalDecision, String> {
        if result.verdict <= Verdict::Confirm {
            charge_stored(store, &sequence.requests, sequence.now)?;
            result.awaited = Awaited::of(sequence);
        }
        self.log_decision(store, sequence, &result, WATCHED_NOTE, None)?;
        Ok(result)
    }
}
