//! Finds the request that a finding shows, and makes it look like a real one.
//!
//! The prover is given a goal, which the request has to meet, and wishes, which it should meet
//! where it can. A wish is a test such as "the sender is `guest`".

use serde_json::{Value, json};
use skillguard_core::{TimeForm, Verdict};
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::program::{Constant, Predicate, Test};
use skillguard_format::spelling::{clipped, constant, duration};

use super::LintedRule;
use crate::diagnostic::Counterexample;
use crate::prove::{Prover, replay};
use crate::request::{self, DAY, HOUR, NOW, USUAL_SENDER, sender_path};
use crate::schema::{Kinds, Type};

/// How many of a rule's conditions, and of its paths, are given typical values.
const MAX_TYPICAL_PATHS: usize = 40;
/// How many of the values that a schema lists are tried for one path.
const MAX_LISTED_VALUES: usize = 6;
/// How many of the state's timestamps an example makes old.
pub(super) const MAX_STALE_TIMESTAMPS: usize = 8;
const MAX_SHOWN_BYTES: usize = 60;

/// What the request holds at `path`, for a sentence: the value in backticks, or "absent".
pub(super) fn shown(request: &Value, path: &Path) -> String {
    let text = match request::read(request, &path.0) {
        Some(Value::String(text)) => text.clone(),
        Some(value) => constant(value),
        None => return "absent".to_owned(),
    };
    format!("`{}`", clipped(text, MAX_SHOWN_BYTES))
}

pub(super) fn shown_sender(request: &Value) -> String {
    shown(request, &sender_path())
}

/// The timestamp at `path` as an age, such as "a day old", or else as [`shown`] gives it.
pub(super) fn shown_age(request: &Value, path: &Path) -> String {
    let value = request::read(request, &path.0).map(Constant::of);
    let time = value.and_then(|value| value.value().instant(TimeForm::EpochOrText));
    match time.map(|time| NOW - time) {
        Some(DAY) => "a day old".to_owned(),
        Some(age) if age >= 0.0 => format!("{} old", duration(age)),
        _ => shown(request, path),
    }
}

impl LintedRule<'_> {
    /// The wish that `path` holds `value`.
    pub fn wish(&mut self, path: &Path, value: impl Into<Value>) -> Test {
        let wanted = Constant::of(&value.into());
        self.operand(path).holds(Predicate::OneOf(vec![wanted]))
    }

    /// The wish that `path` holds a name that the policy does not mention, made from `name`.
    pub fn wish_stranger(&mut self, path: &Path, name: &str) -> Test {
        self.wish(path, self.survey.unmentioned(name))
    }

    /// The wish that the timestamp at `path` is `age` seconds old. It is in text if that is the
    /// only form that the schema allows.
    pub fn wish_age(&mut self, path: &Path, age: f64) -> Test {
        let only_text = self.types.at(path).is_some() && !self.types.may_hold(path, Kinds::NUMBER);
        let time = if only_text {
            request::rfc3339(NOW - age)
        } else {
            request::number(NOW - age)
        };
        self.wish(path, time)
    }

    /// A request that meets `goal`, and that the evaluator has been seen to allow. `describe` words
    /// its sentence.
    pub fn example(
        &mut self,
        goal: &[&Test],
        mut wishes: Vec<Test>,
        describe: impl FnOnce(&Value) -> String,
    ) -> Option<Counterexample> {
        wishes.extend(self.typical_wishes());
        let mut evaluator = self.id.evaluator(self.policy());
        let is_allowed =
            |request: &Value| replay(&mut evaluator, request).verdict() == Verdict::Allow;
        let Ok(Some(request)) = Prover::find(&self.lowering.fields, goal, &wishes, is_allowed)
        else {
            return None;
        };
        let sentence = describe(&request);
        Some(Counterexample {
            sentence,
            request,
            earlier: Vec::new(),
        })
    }

    /// Such a request that needs no person's confirmation, and for which `test` holds.
    pub fn allowed_example(
        &mut self,
        test: &Test,
        wishes: Vec<Test>,
        describe: impl FnOnce(&Value) -> String,
    ) -> Option<Counterexample> {
        self.example(&[&self.allowed.clone(), test], wishes, describe)
    }

    /// Wishes for ordinary values, of the schema's types, wherever the rule reads one.
    fn typical_wishes(&mut self) -> Vec<Test> {
        let mut wishes = vec![self.wish(&sender_path(), USUAL_SENDER)];
        for (atom, _) in self.atoms().take(MAX_TYPICAL_PATHS) {
            if let Condition::FresherThan {
                term: Term::Path(path),
                ..
            } = atom
            {
                wishes.push(self.wish_age(path, 2.0));
            } else if let Condition::InFuture {
                term: Term::Path(path),
                ..
            } = atom
            {
                wishes.push(self.wish_age(path, -HOUR));
            }
        }
        for path in self.paths().take(MAX_TYPICAL_PATHS) {
            if let Some(member) = self.types.at(path)
                && member.required
            {
                for value in self.typical_values(path, &member.of) {
                    wishes.push(self.wish(path, value));
                }
                wishes.push(self.operand(path).exists());
            }
        }
        wishes
    }

    /// What the schema lists for the path, then a plain value of each kind that it allows.
    fn typical_values(&self, path: &Path, of: &Type) -> Vec<Value> {
        let mut values = self.types.schemas.named_values(of);
        values.truncate(MAX_LISTED_VALUES);
        let is_commit = path.0.last().is_some_and(|key| key.ends_with("commit"));
        let text = if is_commit { "c1" } else { "none" };
        let kinds = self.types.schemas.kinds(of);
        for plain in [json!(text), json!(1), json!(false), json!(true)] {
            if Kinds::of(&plain).meets(kinds) {
                values.push(plain);
            }
        }
        values
    }
}
