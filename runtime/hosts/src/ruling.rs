//! The step that every host shares: from what it has gathered to a decision.

use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skillguard_core::Kind;
use skillguard_format::bundle::{Check, FieldType, JsonKind, Rule};
use skillguard_format::spelling::{joined, quoted};
use skillguard_format::{Evaluator, Policy, Verdict};

use crate::object::value_at;
use crate::operator::config::Holes;
use crate::operator::store::Lease;
use crate::process;

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Failed {
    pub id: String,
    pub reason: String,
}

#[derive(Clone, Debug)]
pub struct Ruling {
    pub verdict: Verdict,
    pub failed: Vec<Failed>,
    pub(crate) open_holes: Vec<String>,
    pub(crate) memory: Option<String>,
}

impl Ruling {
    pub(crate) fn denial(id: &str, reason: impl Into<String>) -> Ruling {
        let failed = vec![Failed {
            id: id.to_owned(),
            reason: reason.into(),
        }];
        Ruling {
            verdict: Verdict::Deny,
            failed,
            open_holes: Vec::new(),
            memory: None,
        }
    }

    /// Adds why a hole could not be filled.
    pub(crate) fn explain(&mut self, why: &str) {
        self.failed
            .last_mut()
            .into_iter()
            .for_each(|failed| failed.reason += &format!(" ({why})"));
    }

    pub fn reasons(&self) -> String {
        let line = |Failed { id, reason }: &Failed| {
            if reason.starts_with(id) {
                reason.clone()
            } else {
                format!("{id}: {reason}")
            }
        };
        // With no lease at all, each of its parts fails, and one sentence says more than they do.
        let (of_lease, others): (Vec<_>, Vec<_>) = self.failed.iter().partition(|failed| {
            failed
                .reason
                .strip_prefix("state.lease.")
                .is_some_and(|rest| {
                    rest.split_once(' ')
                        .is_some_and(|(_, found)| found.starts_with("is missing"))
                })
        });
        match of_lease.len() {
            ..3 => joined(self.failed.iter().map(line), "; "),
            _ => joined(
                ["there is no lease for it (`skillc lease grant` gives one)".to_owned()]
                    .into_iter()
                    .chain(others.into_iter().map(line)),
                "; ",
            ),
        }
    }
}

pub(crate) struct Question<'a> {
    /// One valid JSON value, as the sender wrote it.
    pub envelope: &'a str,
    pub state: &'a str,
    pub now: f64,
    pub memory: Option<&'a str>,
    pub holes: &'a Map<String, Value>,
}

impl Question<'_> {
    pub fn put(&self, evaluator: &mut Evaluator, confirmed: bool) -> Ruling {
        let Question {
            envelope,
            state,
            now,
            memory,
            holes,
        } = self;
        if memory.is_some_and(|memory| skillguard_core::validate(memory).is_err()) {
            return Ruling::denial("memory", "the stored memory is damaged");
        }
        let (memory, holes) = (memory.unwrap_or("null"), json!(holes));
        let request = format!(
            r#"{{"envelope":{envelope},"state":{state},"now":{now},"memory":{memory},"holes":{holes},"confirmed":{confirmed}}}"#
        );
        let decision = evaluator.decide(request.as_bytes());
        Ruling {
            verdict: decision.verdict(),
            failed: decision
                .failed()
                .map(|failure| Failed {
                    id: failure.id.to_owned(),
                    reason: failure.reason.to_owned(),
                })
                .collect(),
            open_holes: decision.open_holes().to_vec(),
            memory: decision.memory().map(str::to_owned),
        }
    }
}

/// A `deny` is skipped on a field that is absent or mistyped, and the compiler let that be because
/// the schema promised the field. These are the fields.
pub(crate) fn promised_fields<'p>(policy: &'p Policy, rule: Option<&Rule>) -> Vec<&'p FieldType> {
    let denied = rule
        .iter()
        .flat_map(|rule| &rule.clauses)
        .filter(|clause| matches!(clause.check, Check::Deny(_)));
    let read: Vec<_> = denied.flat_map(|clause| clause.check.paths()).collect();
    let is_promised =
        |field: &&FieldType| field.required && field.path.is_state() && read.contains(&&field.path);
    policy.fields.iter().filter(is_promised).collect()
}

pub(crate) fn broken_promise(promised: &[&FieldType], state: &str) -> Option<Ruling> {
    let broken = |field: &&FieldType| {
        let value = value_at(state, &field.path.0[1..]);
        let fits =
            |value, kinds: &[JsonKind]| kind_of(value).is_some_and(|kind| kinds.contains(&kind));
        let items_fit = field.items.is_empty()
            || value
                .items()
                .into_iter()
                .flatten()
                .all(|item| fits(item, &field.items));
        !fits(value, &field.kinds) || !items_fit
    };
    let field = promised.iter().copied().find(broken)?;
    Some(Ruling::denial(
        "state",
        format!(
            "{} is absent or of the wrong type, and a `deny` depends on it",
            field.path
        ),
    ))
}

fn kind_of(value: skillguard_core::Value<'_>) -> Option<JsonKind> {
    let kinds = [
        (Kind::Bool, JsonKind::Boolean),
        (Kind::Integer, JsonKind::Integer),
        (Kind::Number, JsonKind::Fraction),
        (Kind::String, JsonKind::String),
        (Kind::List, JsonKind::Array),
        (Kind::Object, JsonKind::Object),
    ];
    let null = matches!(value, skillguard_core::Value::Null).then_some(JsonKind::Null);
    kinds
        .into_iter()
        .find(|(kind, _)| value.is(*kind))
        .map(|(_, kind)| kind)
        .or(null)
}

/// Asks the operator's command each open question.
pub(crate) fn fill_holes(
    filler: Option<&Holes>,
    folder: &Path,
    policy: &Policy,
    open: &[String],
    envelope: &str,
) -> Result<Map<String, Value>, String> {
    let filler = filler.ok_or("no command is set to answer it; add `[holes]` to config.toml")?;
    let answers = policy.holes.iter().filter(|hole| open.contains(&hole.name)).map(|hole| {
        let (name, question, answers) = (quoted(&hole.name), quoted(&hole.question), json!(hole.answers));
        let prompt =
            format!(r#"{{"hole":{name},"question":{question},"answers":{answers},"envelope":{envelope}}}"#);
        let printed = process::output(&filler.command, prompt + "\n", folder, filler.timeout())?;
        let as_text = Value::from(printed.trim());
        let answer = if hole.answers.contains(&as_text) {
            as_text
        } else {
            serde_json::from_str(&printed).unwrap_or(as_text)
        };
        Ok((hole.name.clone(), answer))
    });
    answers.collect()
}

/// What a host puts at `state.lease`.
pub(crate) fn lease_json(
    Lease {
        grantee,
        action,
        issued_at,
        expires_at,
    }: &Lease,
) -> String {
    let (grantee, action) = (quoted(grantee), quoted(action));
    format!(
        r#"{{"issuer":"operator","grantee":{grantee},"scope":[{action}],"issued_at":{issued_at},"expires_at":{expires_at}}}"#
    )
}
