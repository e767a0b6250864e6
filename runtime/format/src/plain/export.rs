//! An action to plain Skillguard. The export is exact, or there is none and the error says why.

use serde_json::{Number, Value};

use super::{Plain, PlainCondition, PlainTest};
use crate::bundle::{Action, Check, Otherwise};
use crate::condition::{Condition, Operator, Path, Term};

/// Why a clause has no export, as the end of a sentence about it.
type Obstacle = &'static str;

const EXTENDED: Obstacle = "uses an extended condition";

impl Plain {
    /// The exact export of an action, or what the action has that plain Skillguard lacks.
    pub fn from_action(action: &Action) -> Result<Plain, String> {
        if !action.on.iter().any(|on| on == "command") {
            return Err("it does not answer `command` envelopes".to_owned());
        }
        if action.args.is_some() {
            return Err("it declares arguments".to_owned());
        }
        if !action.rule.transitions.is_empty() {
            return Err("it depends on the phase".to_owned());
        }
        let mut plain = Plain {
            action: action.name.clone(),
            guards: Vec::new(),
            deny: Vec::new(),
        };
        for clause in &action.rule.clauses {
            let because = |obstacle: Obstacle| format!("clause `{}` {obstacle}", clause.id);
            let (list, condition) = match &clause.check {
                Check::Limit(_) => return Err(because("is a limit")),
                Check::InPhase(_) => return Err(because("depends on the phase")),
                Check::Ask => return Err(because("asks for confirmation")),
                Check::Require(condition) => (&mut plain.guards, condition),
                Check::Deny(condition) => (&mut plain.deny, condition),
            };
            if clause.otherwise != Otherwise::Deny {
                return Err(because("has an `else`"));
            }
            let (subject, test) = export_condition(condition).map_err(because)?;
            list.push(PlainCondition {
                id: Some(clause.id.clone()),
                field: dotted(&subject).map_err(because)?,
                test,
            });
        }
        if plain.guards.is_empty() {
            return Err("it has no `require`".to_owned());
        }
        Ok(plain)
    }
}

/// The term that a condition is about, and the test that it makes of it.
fn export_condition(condition: &Condition) -> Result<(Term, PlainTest), Obstacle> {
    match condition.clone() {
        Condition::Compare { left, op, right } => export_comparison(left, op, right),
        Condition::FresherThan { text: true, .. } => Err("reads a text timestamp"),
        Condition::FresherThan { term, seconds, .. } => {
            let duration_sec = json_number(seconds).ok_or(EXTENDED)?;
            Ok((term, PlainTest::FresherThan { duration_sec }))
        }
        Condition::InFuture { .. }
        | Condition::Exists(_)
        | Condition::Absent(_)
        | Condition::Like { .. }
        | Condition::Under { .. }
        | Condition::All { .. }
        | Condition::And(_)
        | Condition::Or(_) => Err(EXTENDED),
    }
}

/// A comparison is turned round if that puts its constant on the right.
fn export_comparison(left: Term, op: Operator, right: Term) -> Result<(Term, PlainTest), Obstacle> {
    use Operator::{Eq, In, Includes, Neq, NotIn};
    use Term::Value as Constant;
    Ok(match (left, op, right) {
        (term, Eq, Constant(value)) | (Constant(value), Eq, term) => {
            (term, PlainTest::Eq { value })
        }
        (term, Neq, Constant(value)) | (Constant(value), Neq, term) => {
            (term, PlainTest::Neq { value })
        }
        (term, In, Constant(Value::Array(values))) => (term, PlainTest::In { values }),
        (term, NotIn, Constant(Value::Array(values))) => (term, PlainTest::NotIn { values }),
        (term, Includes, Constant(value)) | (Constant(value), In, term) => {
            (term, PlainTest::Includes { value })
        }
        (term, Eq, other) => {
            let other_field = dotted(&other)?;
            (term, PlainTest::EqField { other_field })
        }
        _ => return Err(EXTENDED),
    })
}

/// The seconds as a JSON number, with no `.0` if they are whole.
fn json_number(seconds: f64) -> Option<Number> {
    let whole = seconds as u64;
    if whole as f64 == seconds {
        Some(Number::from(whole))
    } else {
        Number::from_f64(seconds)
    }
}

/// The term as a path with dots between its keys.
fn dotted(term: &Term) -> Result<String, Obstacle> {
    let Term::Path(path @ Path(keys)) = term else {
        return Err(EXTENDED);
    };
    if path.hole().is_some() {
        return Err("reads a hole");
    }
    if keys.iter().any(|key| key.is_empty() || key.contains('.')) {
        return Err("reads a key that is empty or has a dot in it");
    }
    if keys.len() < 2 {
        return Err(EXTENDED);
    }
    Ok(keys.join("."))
}
