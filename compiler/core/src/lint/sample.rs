//! Finds an ordinary request for each rule, from which a person can start to try a policy out.

use serde_json::{Value, json};
use skillguard_core::Verdict;
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::program::Test;

use super::{LintedRule, Survey};
use crate::check::Checked;
use crate::files::Sources;
use crate::prove::RuleId;
use crate::request::{self, USUAL_TASK, sender_path};
use crate::schema::{Kinds, Schemas};

/// How many of an action's arguments are given ordinary values.
const MAX_ARGUMENTS: usize = 20;

/// A request that meets one rule's clauses. It has no `memory` and no `confirmed`, which are the
/// host's to add, so the rule may still wait for its phase or for a person.
pub struct Sample {
    /// The action's name, or the event as in "on cancel".
    pub rule: String,
    pub request: Value,
}

/// A sample for each rule for which one is found. All of the policy must have compiled.
pub(crate) fn samples(checked: &Checked, schemas: &Schemas, sources: &Sources) -> Vec<Sample> {
    let policy = &checked.policy;
    let survey = Survey::new(checked, schemas);
    let mut samples: Vec<Sample> = Vec::new();
    for (id, source) in RuleId::all(policy).zip(checked.index.rules()) {
        let first = samples.first().map(|sample| &sample.request);
        if let Some(request) = LintedRule::new(&survey, sources, id, source).sample(first) {
            let rule = id.name(policy);
            samples.push(Sample { rule, request });
        }
    }
    if policy.awaits_results() {
        samples.push(Sample {
            rule: "on success".to_owned(),
            request: request::report_of_success(),
        });
    }
    samples
}

impl LintedRule<'_> {
    /// Where it can, the request has the sender of the `first` sample, and the task of
    /// [`request::report_of_success`]. So a phase that one sample reaches holds for the next.
    fn sample(&mut self, first: Option<&Value>) -> Option<Value> {
        let passes = self.tests.at_most(Verdict::Allow, &Test::Confirmed);
        let mut wishes = vec![!Test::Confirmed];
        if let Some(sender) = first.and_then(|first| request::read(first, &sender_path().0)) {
            wishes.push(self.wish(&sender_path(), sender.clone()));
        }
        wishes.push(self.wish(&Path::of(&["envelope", "task_id"]), USUAL_TASK));
        wishes.extend(self.argument_wishes());
        let mut request = self.example(&[&passes], wishes, |_| String::new())?.request;
        for key in ["memory", "confirmed"] {
            request::write(&mut request, &[key.to_owned()], None);
        }
        Some(request)
    }

    /// Wishes for an ordinary value in each required argument, also in one that no clause reads.
    fn argument_wishes(&mut self) -> Vec<Test> {
        let types = self.types;
        let Some(declared) = types.args else {
            return Vec::new();
        };
        let mut wishes = Vec::new();
        for key in types.schemas.keys(declared).into_iter().take(MAX_ARGUMENTS) {
            let member = types.schemas.member(declared, key);
            let Some(argument) = member.filter(|member| member.required) else {
                continue;
            };
            let kinds = types.schemas.kinds(&argument.of);
            let path = Path::of(&ARGS).join(key);
            for value in ordinary_values() {
                if Kinds::of(&value).meets(kinds) {
                    wishes.push(self.wish(&path, value));
                }
            }
        }
        wishes
    }
}

/// Values for an argument. It gets the first that its type and the clauses accept.
fn ordinary_values() -> [Value; 6] {
    [
        json!("example"),
        json!("https://example.com/"),
        json!("/tmp/example"),
        json!("ann@example.com"),
        json!(10),
        json!(1),
    ]
}
