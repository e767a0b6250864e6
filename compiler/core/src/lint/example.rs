//! Finds the request that a finding shows, and makes it look like a real one.

use serde_json::{Value, json};
use skillguard_core::Verdict;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::{Constant, Predicate, Test};
use skillguard_format::spelling::{clipped, constant};

use super::Examination;
use crate::diagnostic::Counterexample;
use crate::prove::{Prover, replay};
use crate::request::{self, NOW};
use crate::schema::Kinds;

pub(super) const DAY: f64 = 86_400.0;

pub(super) fn sender() -> Path {
    Path::of(&["envelope", "sender_id"])
}

/// What the request holds at `path`, for a sentence.
pub(super) fn shown(request: &Value, path: &Path) -> String {
    match request::read(request, &path.0) {
        Some(Value::String(text)) => format!("`{}`", clipped(text.clone(), 60)),
        Some(value) => format!("`{}`", clipped(constant(value), 60)),
        None => "absent".to_owned(),
    }
}

/// "a day old".
pub(super) fn age(request: &Value, path: &Path) -> String {
    let then = request::read(request, &path.0)
        .map(Constant::of)
        .and_then(|value| {
            value
                .value()
                .instant(skillguard_core::TimeForm::EpochOrText)
        });
    match then.map(|then| NOW - then) {
        Some(DAY) => "a day old".to_owned(),
        Some(age) if age >= 0.0 => format!("{} old", skillguard_format::spelling::duration(age)),
        _ => shown(request, path),
    }
}

impl Examination<'_> {
    pub(super) fn wish(&mut self, path: &Path, value: impl Into<Value>) -> Test {
        self.operand(path)
            .holds(Predicate::OneOf(vec![Constant::of(&value.into())]))
    }

    /// In text, if that is the only form that the schema allows.
    pub(super) fn wish_age(&mut self, path: &Path, age: f64) -> Test {
        let as_text = self
            .types
            .at(path)
            .is_some_and(|member| !self.types.schemas.kinds(&member.of).meets(Kinds::NUMBER));
        self.wish(
            path,
            if as_text {
                request::rfc3339(NOW - age)
            } else {
                request::number(NOW - age)
            },
        )
    }

    /// Values of the schema's types for whatever the rule reads.
    fn typical_values(&mut self) -> Vec<Test> {
        const MOST_PATHS: usize = 40;
        let mut wishes = vec![self.wish(&sender(), "agent")];
        for (atom, _) in self.atoms().take(MOST_PATHS) {
            match atom {
                Condition::FresherThan {
                    term: Term::Path(path),
                    ..
                } => wishes.push(self.wish_age(path, 2.0)),
                Condition::InFuture {
                    term: Term::Path(path),
                    ..
                } => wishes.push(self.wish_age(path, -3600.0)),
                _ => {}
            }
        }
        for path in self.paths().take(MOST_PATHS) {
            let Some(member) = self.types.at(path).filter(|member| member.required) else {
                continue;
            };
            let kinds = self.types.schemas.kinds(&member.of);
            let plain = [
                json!(
                    if path.0.last().is_some_and(|key| key.ends_with("commit")) {
                        "c1"
                    } else {
                        "none"
                    }
                ),
                json!(1),
                json!(false),
                json!(true),
            ];
            let values = self
                .types
                .schemas
                .named_values(&member.of)
                .into_iter()
                .take(6)
                .chain(
                    plain
                        .into_iter()
                        .filter(|value| Kinds::of(value).meets(kinds)),
                );
            wishes.extend(
                values
                    .map(|value| self.wish(path, value))
                    .collect::<Vec<_>>(),
            );
            wishes.push(self.operand(path).exists());
        }
        wishes
    }

    /// A request for which `goal` holds, once the evaluator has allowed it.
    pub(super) fn example(
        &mut self,
        goal: &[&Test],
        mut wishes: Vec<Test>,
        tell: impl FnOnce(&Value) -> String,
    ) -> Option<Counterexample> {
        wishes.extend(self.typical_values());
        let mut evaluator = self.subject.evaluator(self.policy());
        let allowed = |request: &Value| replay(&mut evaluator, request).verdict() == Verdict::Allow;
        let request = Prover::find(&self.lowering.fields, goal, &wishes, allowed).ok()??;
        Some(Counterexample {
            sentence: tell(&request),
            request,
        })
    }

    /// A request that is allowed with no person's confirmation, while `test` holds.
    pub(super) fn allowed_example(
        &mut self,
        test: &Test,
        wishes: Vec<Test>,
        tell: impl FnOnce(&Value) -> String,
    ) -> Option<Counterexample> {
        self.example(&[&self.allowed.clone(), test], wishes, tell)
    }
}
