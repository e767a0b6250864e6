//! Plain Skillguard to an action. Each error is a message for the user.

use super::{Plain, PlainCondition, PlainTest};
use crate::bundle::{Action, Check, Clause, Otherwise, RESERVED_IDS, number_repeats};
use crate::condition::{Condition, Operator, Path, Term};
use crate::spelling::quoted;

impl Plain {
    pub(crate) fn into_action(self) -> Result<Action, String> {
        if self.guards.is_empty() {
            let advice = "`guards` is empty, which would allow everything; add a condition";
            return Err(advice.to_owned());
        }
        let mut clauses = Vec::new();
        for guard in self.guards {
            clauses.push(guard.into_clause(Check::Require)?);
        }
        for denial in self.deny {
            clauses.push(denial.into_clause(Check::Deny)?);
        }
        number_repeats(&mut clauses);
        Ok(Action::bare(self.action, clauses))
    }
}

impl PlainCondition {
    /// The clause that checks this condition. `check` is `Check::Require` or `Check::Deny`.
    fn into_clause(self, check: fn(Condition) -> Check) -> Result<Clause, String> {
        let subject = parse_field(&self.field)?;
        let id = self.id.unwrap_or(self.field);
        if RESERVED_IDS.contains(&id.as_str()) {
            return Err(format!(
                "the id {} is reserved for refused requests; choose another",
                quoted(&id)
            ));
        }
        let condition = self.test.into_condition(subject, &id)?;
        Ok(Clause {
            id,
            check: check(condition),
            otherwise: Otherwise::Deny,
            message: None,
        })
    }
}

impl PlainTest {
    /// The condition that `subject` passes this test. `id` names the clause in an error.
    fn into_condition(self, subject: Term, id: &str) -> Result<Condition, String> {
        let (op, right) = match self {
            PlainTest::Eq { value } => (Operator::Eq, Term::Value(value)),
            PlainTest::Neq { value } => (Operator::Neq, Term::Value(value)),
            PlainTest::In { values } => (Operator::In, Term::Value(values.into())),
            PlainTest::NotIn { values } => (Operator::NotIn, Term::Value(values.into())),
            PlainTest::Includes { value } => (Operator::Includes, Term::Value(value)),
            PlainTest::EqField { other_field } => (Operator::Eq, parse_field(&other_field)?),
            PlainTest::FresherThan { duration_sec } => {
                let Some(seconds) = duration_sec.as_f64().filter(|seconds| *seconds >= 0.0) else {
                    return Err(format!(
                        "`duration_sec` of {} is negative; give it in seconds",
                        quoted(id)
                    ));
                };
                return Ok(Condition::FresherThan {
                    term: subject,
                    seconds,
                    text: false,
                });
            }
        };
        Ok(Condition::Compare {
            left: subject,
            op,
            right,
        })
    }
}

/// Reads a path that is written with dots, such as `state.door.locked`.
fn parse_field(field: &str) -> Result<Term, String> {
    let keys: Vec<&str> = field.split('.').collect();
    match keys.as_slice() {
        ["envelope" | "state", _, ..] if !keys.contains(&"") => Ok(Term::Path(Path::of(&keys))),
        _ => Err(format!(
            "the field {} is not a path under `envelope.` or `state.`",
            quoted(field)
        )),
    }
}
