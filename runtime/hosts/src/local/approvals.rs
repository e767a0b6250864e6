//! Calls that wait under an id, and pass once after the operator has approved it.

use serde_json::{Value, json};
use skillguard_format::spelling::clipped;
use skillguard_judge::{LOCAL_SENDER, RequestDecision};

use super::{Attempt, Sequence, reservations};
use crate::operator::store::{Approval, LoggedQuestion, Store};
use crate::{APPROVAL_SECONDS, digest, random_id};

/// A digest that is the same whenever the same calls are made under the same policies.
pub(super) fn fingerprint(sequence: &Sequence<'_>) -> String {
    let identity = |attempt: &Attempt<'_>| {
        let Attempt { skill, call } = attempt;
        // Where something is not known, only the very same text is the same call.
        let text = if attempt.is_all_known() {
            None
        } else {
            Some(sequence.text)
        };
        json!([
            LOCAL_SENDER,
            skill.enabled.policy,
            call.action,
            call.args,
            call.cwd,
            text
        ])
    };
    let identities: Value = sequence.attempts.iter().map(identity).collect();
    digest(identities.to_string())
}

/// What the operator is asked to say yes to.
pub(super) struct Question<'a> {
    sequence: &'a Sequence<'a>,
    fingerprint: String,
    /// Each is the position of an attempt and the id of a reason, such as `0 small`.
    failures: Vec<String>,
}

impl<'a> Question<'a> {
    pub fn new(sequence: &'a Sequence<'a>, decisions: &[RequestDecision]) -> Question<'a> {
        let mut failures = Vec::new();
        for (position, decision) in decisions.iter().enumerate() {
            for reason in &decision.reasons {
                failures.push(format!("{position} {}", reason.id));
            }
        }
        Question {
            sequence,
            fingerprint: fingerprint(sequence),
            failures,
        }
    }

    /// The stored questions that are about the same calls, and that showed each of these failures.
    fn already_asked(&self, store: &Store) -> Result<Vec<Approval>, String> {
        let mut approvals = store.approvals(self.sequence.now)?;
        approvals.retain(|approval| {
            let was_shown = |failure| approval.failures.contains(failure);
            approval.fingerprint == self.fingerprint && self.failures.iter().all(was_shown)
        });
        Ok(approvals)
    }

    /// Takes the operator's yes, if there is one, and gives its id. Unless it lasts, it is used up.
    pub fn take_approval(&self, store: &Store) -> Result<Option<String>, String> {
        let mut asked = self.already_asked(store)?.into_iter();
        let Some(approval) = asked.rfind(|approval| approval.is_approved) else {
            return Ok(None);
        };
        if approval.is_lasting {
            store.release(&approval.fingerprint)?;
        } else {
            store.forget_approval(&approval.id)?;
        }
        Ok(Some(approval.id))
    }

    /// What the log keeps of a question that the agent asks, so that the operator can answer it too.
    pub fn for_later(&self) -> LoggedQuestion {
        LoggedQuestion {
            fingerprint: self.fingerprint.clone(),
            failures: self.failures.clone(),
        }
    }

    /// Stores the question unless it waits already, and gives its id.
    pub fn ask(&self, store: &Store, summary: &str) -> Result<String, String> {
        let approval = match self.already_asked(store)?.pop() {
            Some(waiting) => waiting,
            None => {
                let approval = self.new_approval(summary)?;
                store.add_approval(&approval, self.sequence.now)?;
                approval
            }
        };
        reservations::reserve(store, &self.fingerprint, self.sequence, approval.expires_at)?;
        Ok(approval.id)
    }

    fn new_approval(&self, summary: &str) -> Result<Approval, String> {
        let Sequence {
            attempts,
            text,
            now,
            ..
        } = self.sequence;
        let mut summary = summary.to_owned();
        if !attempts.iter().all(Attempt::is_all_known) {
            summary += &format!("\nin: {}", clipped((*text).to_owned(), 2000));
        }
        Ok(Approval {
            id: random_id()?,
            fingerprint: self.fingerprint.clone(),
            failures: self.failures.clone(),
            summary,
            expires_at: now + APPROVAL_SECONDS,
            is_approved: false,
            is_lasting: false,
        })
    }
}

impl Attempt<'_> {
    /// Whether the action and its arguments say everything about the call.
    fn is_all_known(&self) -> bool {
        self.call.is_exact() && self.call.unknown_args.is_empty()
    }
}
