//! The words of each failure.
//!
//! A reason goes back to the sender. So it quotes a state value only beside a constant, which the
//! policy makes public anyway. What is compared to another path, or only has to exist, may be a secret.

use std::fmt::Display;

use serde_json::Value;
use skillguard_core::{Kind, field};

use super::lower::time_form;
use super::{Lowering, Operand, Step, Test};
use crate::bundle::{Check, Clause, Limit, Rule};
use crate::condition::{Condition, Operator, Path, Term};
use crate::spelling::{clipped, constant, duration, joined};

/// How many characters of a condition a reason repeats.
pub(super) const MOST_REPEATED: usize = 200;
/// How many of a condition's terms a reason describes.
const MOST_TERMS: usize = 6;

pub(super) fn say(words: impl Into<String>) -> Step {
    Step::Say(words.into())
}

/// The steps that say "`name` is `value` (`note`)".
pub(super) fn says_value(name: impl Display, value: Operand, note: &str) -> Vec<Step> {
    vec![
        say(format!("{name} is ")),
        Step::SayValue(value),
        say(format!(" ({note})")),
    ]
}

/// A branch on the test, or only one side if the answer is always the same.
pub(super) fn when(test: Test, then: Vec<Step>, otherwise: Vec<Step>) -> Vec<Step> {
    if test == Test::TRUE {
        then
    } else if test == Test::FALSE {
        otherwise
    } else {
        vec![Step::If {
            test,
            then,
            otherwise,
        }]
    }
}

/// The words that say which key a phase or a counter is kept under, if any.
fn for_this(by: &Option<Term>) -> String {
    by.as_ref()
        .map_or(String::new(), |term| format!(" for this {term}"))
}

/// Whether a reason may quote the value of a term of `atom`.
fn may_quote(term: &Term, atom: &Condition) -> bool {
    let beside_constant = match atom {
        Condition::Compare { left, right, .. } => left.is_constant() || right.is_constant(),
        Condition::Exists(_) | Condition::Absent(_) => false,
        Condition::FresherThan { .. }
        | Condition::InFuture { .. }
        | Condition::Like { .. }
        | Condition::Under { .. }
        | Condition::All { .. }
        | Condition::And(_)
        | Condition::Or(_) => true,
    };
    beside_constant || !term.path().is_some_and(Path::is_state)
}

impl Lowering<'_> {
    /// The steps that say why the clause failed: the author's message, then what was found.
    pub(super) fn reason(&mut self, rule: &Rule, clause: &Clause) -> Vec<Step> {
        let message = clause.message.as_deref();
        let mut steps = match &clause.check {
            Check::Ask => return vec![say(message.unwrap_or("this action always asks"))],
            Check::Limit(limit) => self.over_limit(limit),
            Check::InPhase(phases) => self.wrong_phase(rule, phases),
            Check::Require(condition) => self.unmet(condition),
            Check::Deny(condition) => self.terms_and_condition(condition, "denied when"),
        };
        if let Some(message) = message {
            steps.insert(0, say(format!("{message}: ")));
        }
        steps
    }

    /// Says which phase the rule has met, and which it `needs`.
    pub(super) fn wrong_phase(&mut self, rule: &Rule, needs: &[impl Display]) -> Vec<Step> {
        let phase = self.phase(rule).unwrap_or(Operand::Field(field::NOWHERE));
        let name = format!("the phase{}", for_this(&rule.phase_by));
        says_value(name, phase, &format!("needs {}", joined(needs, " or ")))
    }

    /// Says that the term's value cannot be a key. It is not quoted, since it may be a secret.
    pub(super) fn no_key(&mut self, term: &Term) -> Vec<Step> {
        let says = |problem: &str| vec![say(format!("{term} {problem}, and memory is kept by it"))];
        let is_there = self.term(term).exists();
        when(
            is_there,
            says("is no string or whole number"),
            says("is missing"),
        )
    }

    /// Says, for example, "args.amount is 90, with 450 already used in the last 1d (limit 500)".
    fn over_limit(&mut self, limit: &Limit) -> Vec<Step> {
        let mut steps = Vec::new();
        if let Some(term) = &limit.sum {
            steps.push(say(format!("{term} is ")));
            steps.push(Step::SayValue(self.term(term)));
            steps.push(say(", with "));
        }
        steps.push(Step::SayUsed {
            by: self.by(&limit.by),
            counter: limit.counter.clone(),
            window_ms: limit.window_ms,
        });
        let window = duration(limit.window_seconds());
        let cap = &limit.cap;
        let key = for_this(&limit.by);
        let rest = format!(" already used{key} in the last {window} (limit {cap})");
        steps.push(say(rest));
        steps
    }

    /// Says why a `require` failed. The common conditions get a sentence of their own.
    fn unmet(&mut self, condition: &Condition) -> Vec<Step> {
        if let Condition::FresherThan { term, seconds, .. } = condition {
            let mut steps = self.describe_term(term, condition);
            steps.push(say(format!(" (limit {seconds} s)")));
            return steps;
        }
        let Condition::Compare { left, op, right } = condition else {
            return self.terms_and_condition(condition, "needs");
        };
        if left.is_constant() {
            return self.terms_and_condition(condition, "needs");
        }
        let subject = self.term(left);
        let other = self.term(right);
        let right_text = clipped(right.to_string(), MOST_REPEATED);
        match (op, right) {
            (Operator::Eq, Term::Value(_)) => {
                says_value(left, subject, &format!("needs {right_text}"))
            }
            (Operator::In, Term::Value(Value::Array(values))) => {
                let values = clipped(joined(values.iter().map(constant), ", "), MOST_REPEATED);
                says_value(left, subject, &format!("needs one of {values}"))
            }
            (Operator::Includes, Term::Value(_)) => {
                let needs_list = format!("needs a list that includes {right_text}");
                when(
                    subject.is(Kind::List),
                    vec![say(format!("{left} does not include {right_text}"))],
                    says_value(left, subject, &needs_list),
                )
            }
            (Operator::Eq, _) => when(
                Test::and([subject.exists(), other.exists()]),
                vec![say(format!("{left} is not the same as {right}"))],
                self.terms_and_condition(condition, "needs"),
            ),
            _ => self.terms_and_condition(condition, "needs"),
        }
    }

    /// Says what each term holds, and then `verb` and the condition in parentheses.
    fn terms_and_condition(&mut self, condition: &Condition, verb: &str) -> Vec<Step> {
        let mut steps = Vec::new();
        let mut described = Vec::new();
        for atom in condition.atoms() {
            for term in atom.terms() {
                if term.is_constant() || described.contains(&term) || described.len() == MOST_TERMS
                {
                    continue;
                }
                if !described.is_empty() {
                    steps.push(say(", "));
                }
                steps.extend(self.describe_term(term, atom));
                described.push(term);
            }
        }
        let gap = if described.is_empty() { "" } else { " " };
        let condition = clipped(condition.to_string(), MOST_REPEATED);
        steps.push(say(format!("{gap}({verb} {condition})")));
        steps
    }

    /// Says what a term of `atom` holds: its age, its value, or only whether it is set.
    fn describe_term(&mut self, term: &Term, atom: &Condition) -> Vec<Step> {
        let value = self.term(term);
        let mut steps = vec![say(format!("{term} is "))];
        if let Condition::FresherThan { text, .. } | Condition::InFuture { text, .. } = atom {
            steps.push(Step::SayAge(value, time_form(*text)));
        } else if may_quote(term, atom) {
            steps.push(Step::SayValue(value));
        } else {
            steps.extend(when(value.exists(), vec![say("set")], vec![say("missing")]));
        }
        steps
    }
}
