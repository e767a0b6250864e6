//! What the decision step returns.

use std::collections::BTreeMap;
use std::fmt;

use serde::{Deserialize, Serialize};
use skillguard_format::spelling::{clipped, quoted};
use skillguard_format::{Decision, Verdict};

use crate::call::Call;

/// What an agent should do about a call that has this verdict, and that nobody will approve.
pub fn advice_on_refusal(verdict: Verdict) -> &'static str {
    if verdict == Verdict::Replan {
        "Change the plan as the reason says."
    } else {
        "Tell the user why. Do not try to do it another way."
    }
}

/// One reason why a request is not allowed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Reason {
    /// The label of the clause that failed, or a reserved id such as `state`.
    pub id: String,
    #[serde(rename = "reason")]
    pub text: String,
    /// What this reason alone would lead to. It is not part of the JSON.
    #[serde(skip)]
    pub verdict: Verdict,
}

impl fmt::Display for Reason {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.text.starts_with(&self.id) {
            write!(formatter, "{}", self.text)
        } else {
            write!(formatter, "{}: {}", self.id, self.text)
        }
    }
}

/// The request has no lease, and one from the operator would meet every clause that reads a lease.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MissingLease {
    /// The ids of the reasons that the lease would lift.
    pub ids: Vec<String>,
    /// Whether the verdict would then be a better one.
    pub would_help: bool,
}

/// The decision on one request. The default has no reasons, and so allows.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct RequestDecision {
    /// In the order of the policy's clauses.
    pub reasons: Vec<Reason>,
    /// The holes whose answers could change the verdict.
    pub open_holes: Vec<String>,
    pub missing_lease: Option<MissingLease>,
}

impl RequestDecision {
    /// A denial for one reason.
    pub fn denial(id: &str, text: impl Into<String>) -> RequestDecision {
        let mut decision = RequestDecision::default();
        decision.add_reason(Verdict::Deny, id, text.into());
        decision
    }

    pub(crate) fn from_evaluator(decision: &Decision) -> RequestDecision {
        let reasons = decision.failed().map(|failure| Reason {
            id: failure.id.to_owned(),
            text: failure.reason.to_owned(),
            verdict: failure.verdict,
        });
        RequestDecision {
            reasons: reasons.collect(),
            open_holes: decision.open_holes().to_vec(),
            missing_lease: None,
        }
    }

    pub(crate) fn add_reason(&mut self, verdict: Verdict, id: &str, text: String) {
        self.reasons.push(Reason {
            id: id.to_owned(),
            text,
            verdict,
        });
    }

    pub fn has_reason(&self, id: &str) -> bool {
        self.reasons.iter().any(|reason| reason.id == id)
    }

    /// The strictest verdict of any reason.
    pub fn verdict(&self) -> Verdict {
        let verdicts = self.reasons.iter().map(|reason| reason.verdict);
        verdicts.max().unwrap_or(Verdict::Allow)
    }

    /// The reasons on one line, for a person.
    pub fn summary(&self) -> String {
        self.reasons_for_a_person(Reason::to_string).join("; ")
    }

    /// The verdict on a call of a skill, with the call and the reasons, on one line.
    pub fn line_about(&self, call: &Call, skill: &str) -> String {
        let verdict = self.verdict().name();
        let mut line = format!("{verdict} {} of {skill}", quoted(&call.action));
        if call.args != "{}" {
            line += &format!(" {}", clipped(call.args.clone(), 1000));
        }
        format!("{line}: {}", self.summary())
    }

    /// A line for each reason, which starts with its id.
    pub fn lines(&self) -> Vec<String> {
        self.reasons_for_a_person(|reason| format!("{}: {}", reason.id, reason.text))
    }

    /// A missing lease is one reason, however many clauses read it.
    fn reasons_for_a_person(&self, spell: fn(&Reason) -> String) -> Vec<String> {
        let mut parts = Vec::new();
        let mut reasons = Vec::from_iter(&self.reasons);
        if let Some(lease) = &self.missing_lease {
            parts.push(if lease.would_help {
                "there is no lease for it (`skillc lease grant` gives one)".to_owned()
            } else {
                "there is no lease for it".to_owned()
            });
            reasons.retain(|reason| !lease.ids.contains(&reason.id));
        }
        parts.extend(reasons.into_iter().map(spell));
        parts
    }
}

/// The decision on requests that run together or not at all, such as the calls of one command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SequenceDecision {
    /// The strictest verdict of any request.
    pub verdict: Verdict,
    /// One for each request, in order.
    pub decisions: Vec<RequestDecision>,
    /// The memory to store, by skill. It is empty unless the verdict is `allow`.
    pub next_memory: BTreeMap<String, String>,
}
