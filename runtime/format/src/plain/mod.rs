//! Plain Skillguard: one action, guarded by the seven core conditions.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Number, Value};

use crate::bundle::{Action, Check, Clause, Otherwise, RESERVED_IDS, number_repeats};
use crate::condition::{Condition, Operator, Path, Term};
use crate::spelling::quoted;

/// A plain Skillguard policy. It answers `command` envelopes that name its action.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(title = "Plain Skillguard policy")]
pub struct Plain {
    pub action: String,
    /// Every one must hold.
    #[schemars(length(min = 1))]
    pub guards: Vec<PlainCondition>,
    /// None may hold.
    #[serde(default)]
    pub deny: Vec<PlainCondition>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[schemars(extend("unevaluatedProperties" = false))]
pub struct PlainCondition {
    /// Names the condition in a decision. It defaults to the field.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub id: Option<String>,
    #[schemars(pattern(FIELD_PATTERN))]
    pub field: String,
    #[serde(flatten)]
    pub test: PlainTest,
}

const FIELD_PATTERN: &str = r"^(envelope|state)(\.[^.]+)+$";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(tag = "op", rename_all = "snake_case", deny_unknown_fields)]
#[schemars(!deny_unknown_fields)]
pub enum PlainTest {
    Eq {
        value: Value,
    },
    Neq {
        value: Value,
    },
    In {
        values: Vec<Value>,
    },
    NotIn {
        values: Vec<Value>,
    },
    Includes {
        value: Value,
    },
    FresherThan {
        #[schemars(range(min = 0))]
        duration_sec: Number,
    },
    EqField {
        #[schemars(pattern(FIELD_PATTERN))]
        other_field: String,
    },
}

impl Plain {
    pub(crate) fn into_action(self) -> Result<Action, String> {
        if self.guards.is_empty() {
            return Err(
                "`guards` is empty, which would allow everything; add a condition".to_owned(),
            );
        }
        let guards = self
            .guards
            .into_iter()
            .map(|condition| condition.into_clause(Check::Require));
        let denials = self
            .deny
            .into_iter()
            .map(|condition| condition.into_clause(Check::Deny));
        let mut clauses = guards.chain(denials).collect::<Result<Vec<_>, _>>()?;
        number_repeats(&mut clauses);
        Ok(Action::bare(self.action, clauses))
    }

    /// The exact export of an action, or what the action has that plain Skillguard lacks.
    pub fn from_action(action: &Action) -> Result<Plain, String> {
        let lacks = [
            (
                !action.on.iter().any(|on| on == "command"),
                "it does not answer `command` envelopes",
            ),
            (action.args.is_some(), "it declares arguments"),
            (
                !action.rule.transitions.is_empty(),
                "it depends on the phase",
            ),
        ];
        if let Some((_, why)) = lacks.into_iter().find(|(applies, _)| *applies) {
            return Err(why.to_owned());
        }
        let mut plain = Plain {
            action: action.name.clone(),
            guards: Vec::new(),
            deny: Vec::new(),
        };
        for clause in &action.rule.clauses {
            let because = |why: &str| format!("clause `{}` {why}", clause.id);
            let (side, condition) = match &clause.check {
                Check::Limit(_) => return Err(because("is a limit")),
                Check::Ask => return Err(because("asks for confirmation")),
                _ if clause.otherwise != Otherwise::Deny => return Err(because("has an `else`")),
                Check::Require(condition) => (&mut plain.guards, condition),
                Check::Deny(condition) => (&mut plain.deny, condition),
            };
            let (field, test) = export(condition).map_err(because)?;
            side.push(PlainCondition {
                id: Some(clause.id.clone()),
                field,
                test,
            });
        }
        if plain.guards.is_empty() {
            Err("it has no `require`".to_owned())
        } else {
            Ok(plain)
        }
    }
}

const EXTENDED: &str = "uses an extended condition";

fn export(condition: &Condition) -> Result<(String, PlainTest), &'static str> {
    use Operator::{Eq, In, Includes, Neq, NotIn};
    use Term::Value as Constant;
    let (term, test) = match condition.clone() {
        Condition::FresherThan { text: true, .. } => return Err("reads a text timestamp"),
        Condition::FresherThan { term, seconds, .. } => {
            let whole = Some(seconds as u64)
                .filter(|whole| *whole as f64 == seconds)
                .map(Number::from);
            (
                term,
                PlainTest::FresherThan {
                    duration_sec: whole.or(Number::from_f64(seconds)).ok_or(EXTENDED)?,
                },
            )
        }
        Condition::Compare { left, op, right } => match (left, op, right) {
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
            (term, Eq, other) => (
                term,
                PlainTest::EqField {
                    other_field: dotted(&other)?,
                },
            ),
            _ => return Err(EXTENDED),
        },
        _ => return Err(EXTENDED),
    };
    Ok((dotted(&term)?, test))
}

fn dotted(term: &Term) -> Result<String, &'static str> {
    match term {
        Term::Path(path) if path.hole().is_some() => Err("reads a hole"),
        Term::Path(Path(keys)) if keys.iter().any(|key| key.is_empty() || key.contains('.')) => {
            Err("reads a key that is empty or has a dot in it")
        }
        Term::Path(Path(keys)) if keys.len() > 1 => Ok(keys.join(".")),
        _ => Err(EXTENDED),
    }
}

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

impl PlainCondition {
    fn into_clause(self, check: fn(Condition) -> Check) -> Result<Clause, String> {
        let left = parse_field(&self.field)?;
        let id = self.id.unwrap_or(self.field);
        if RESERVED_IDS.contains(&id.as_str()) {
            return Err(format!(
                "the id {} is reserved for refused requests; choose another",
                quoted(&id)
            ));
        }
        let compare = |op, right| Condition::Compare {
            left: left.clone(),
            op,
            right,
        };
        let condition = match self.test {
            PlainTest::Eq { value } => compare(Operator::Eq, Term::Value(value)),
            PlainTest::Neq { value } => compare(Operator::Neq, Term::Value(value)),
            PlainTest::In { values } => compare(Operator::In, Term::Value(values.into())),
            PlainTest::NotIn { values } => compare(Operator::NotIn, Term::Value(values.into())),
            PlainTest::Includes { value } => compare(Operator::Includes, Term::Value(value)),
            PlainTest::EqField { other_field } => compare(Operator::Eq, parse_field(&other_field)?),
            PlainTest::FresherThan { duration_sec } => match duration_sec.as_f64() {
                Some(seconds) if seconds >= 0.0 => Condition::FresherThan {
                    term: left,
                    seconds,
                    text: false,
                },
                _ => {
                    return Err(format!(
                        "`duration_sec` of {} is negative; give it in seconds",
                        quoted(&id)
                    ));
                }
            },
        };
        Ok(Clause {
            id,
            check: check(condition),
            otherwise: Otherwise::Deny,
            message: None,
        })
    }
}
