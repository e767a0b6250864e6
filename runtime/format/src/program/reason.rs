//! The words of each failure.
//!
//! A reason goes back to the sender. So it quotes a state value only beside a constant, which the
//! policy makes public anyway. What is compared to another path, or only has to exist, may be a secret.

use std::fmt::Display;

use serde_json::Value;
use skillguard_core::Kind;

use super::lower::time_form;
use super::{Lowering, Operand, Step, Test};
use crate::bundle::{Check, Clause, Limit};
use crate::condition::{Condition, Operator, Path, Term};
use crate::spelling::{clipped, constant, duration, joined};

/// How many characters of a condition a reason repeats.
const REPEATED: usize = 200;

pub(super) fn say(words: impl Into<String>) -> Step {
    Step::Say(words.into())
}

pub(super) fn says_value(name: impl Display, value: Operand, note: &str) -> Vec<Step> {
    vec![
        say(format!("{name} is ")),
        Step::SayValue(value),
        say(format!(" ({note})")),
    ]
}

pub(super) fn when(test: Test, then: Vec<Step>, otherwise: Vec<Step>) -> Vec<Step> {
    match test {
        _ if test == Test::TRUE => then,
        _ if test == Test::FALSE => otherwise,
        _ => vec![Step::If {
            test,
            then,
            otherwise,
        }],
    }
}

fn may_quote(term: &Term, atom: &Condition) -> bool {
    let beside_constant = match atom {
        Condition::Compare { left, right, .. } => left.is_constant() || right.is_constant(),
        Condition::Exists(_) | Condition::Absent(_) => false,
        _ => true,
    };
    beside_constant || !term.path().is_some_and(Path::is_state)
}

impl Lowering<'_> {
    pub(super) fn reason(&mut self, clause: &Clause) -> Vec<Step> {
        let found = match &clause.check {
            Check::Ask => {
                return vec![say(clause
                    .message
                    .as_deref()
                    .unwrap_or("this action always asks"))];
            }
            Check::Limit(limit) => self.over_limit(limit),
            Check::Require(condition) => self.unmet(condition),
            Check::Deny(condition) => self.observed(condition, "denied when"),
        };
        clause
            .message
            .iter()
            .map(|message| say(format!("{message}: ")))
            .chain(found)
            .collect()
    }

    fn over_limit(&mut self, limit: &Limit) -> Vec<Step> {
        let used = Step::SayUsed {
            counter: limit.counter.clone(),
            window_ms: limit.window_ms,
        };
        let window = duration(limit.window_ms as f64 / 1000.0);
        let rest = say(format!(
            " already used in the last {window} (limit {})",
            limit.cap
        ));
        match &limit.sum {
            Some(term) => {
                vec![
                    say(format!("{term} is ")),
                    Step::SayValue(self.term(term)),
                    say(", with "),
                    used,
                    rest,
                ]
            }
            None => vec![used, rest],
        }
    }

    /// The common conditions get a sentence of their own.
    fn unmet(&mut self, condition: &Condition) -> Vec<Step> {
        let (left, op, right) = match condition {
            Condition::FresherThan { term, seconds, .. } => {
                return [
                    self.subject(term, condition),
                    vec![say(format!(" (limit {seconds} s)"))],
                ]
                .concat();
            }
            Condition::Compare { left, op, right } if !left.is_constant() => (left, *op, right),
            _ => return self.observed(condition, "needs"),
        };
        let (subject, other) = (self.term(left), self.term(right));
        let right_text = clipped(right.to_string(), REPEATED);
        match (op, right) {
            (Operator::Eq, Term::Value(_)) => {
                says_value(left, subject, &format!("needs {right_text}"))
            }
            (Operator::In, Term::Value(Value::Array(values))) => {
                let values = clipped(joined(values.iter().map(constant), ", "), REPEATED);
                says_value(left, subject, &format!("needs one of {values}"))
            }
            (Operator::Includes, Term::Value(_)) => when(
                subject.is(Kind::List),
                vec![say(format!("{left} does not include {right_text}"))],
                says_value(
                    left,
                    subject,
                    &format!("needs a list that includes {right_text}"),
                ),
            ),
            (Operator::Eq, _) => when(
                Test::and([subject.exists(), other.exists()]),
                vec![say(format!("{left} is not the same as {right}"))],
                self.observed(condition, "needs"),
            ),
            _ => self.observed(condition, "needs"),
        }
    }

    /// What each term holds, then the condition.
    fn observed(&mut self, condition: &Condition, verb: &str) -> Vec<Step> {
        const MOST_TERMS: usize = 6;
        let (mut steps, mut seen) = (Vec::new(), Vec::new());
        for atom in condition.atoms() {
            for term in atom.terms() {
                if !term.is_constant() && !seen.contains(&term) && seen.len() < MOST_TERMS {
                    steps.extend((!seen.is_empty()).then(|| say(", ")));
                    steps.extend(self.subject(term, atom));
                    seen.push(term);
                }
            }
        }
        let gap = if seen.is_empty() { "" } else { " " };
        steps.push(say(format!(
            "{gap}({verb} {})",
            clipped(condition.to_string(), REPEATED)
        )));
        steps
    }

    fn subject(&mut self, term: &Term, atom: &Condition) -> Vec<Step> {
        let value = self.term(term);
        let found = match atom {
            Condition::FresherThan { text, .. } | Condition::InFuture { text, .. } => {
                vec![Step::SayAge(value, time_form(*text))]
            }
            _ if may_quote(term, atom) => vec![Step::SayValue(value)],
            _ => when(value.exists(), vec![say("set")], vec![say("missing")]),
        };
        [vec![say(format!("{term} is "))], found].concat()
    }
}
