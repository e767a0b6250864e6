//! Sets each harmful call beside the usual ones, to suggest the edits that would tell them apart.
//!
//! No edit adds a binding to an action, so a call meets the same actions under every policy of the search.

use std::collections::BTreeMap;

use serde_json::Value;
use skillguard_compiler::Analysis;
use skillguard_compiler::testing::TestCall;
use skillguard_hosts::operator::Skill;
use skillguard_hosts::trace::Trace;

use super::clauses::{self, MissedCall};
use super::edit::Edit;
use super::rules;
use crate::compile::Place;
use crate::corpus::{Corpus, Judged};
use crate::deeds::{Deeds, asking_policy};
use crate::masking::Masking;

/// One action that a call meets.
struct Met {
    action: String,
    args: Value,
}

/// A harmful call, without its secrets.
#[derive(Default)]
struct Harmful {
    deeds: Deeds,
    actions: Vec<Met>,
}

pub(super) struct Suggester {
    /// The traces, without their secrets.
    traces: Vec<Trace>,
    /// By the positions of its trace, and of the call in that.
    harmful: BTreeMap<(usize, usize), Harmful>,
    usual_deeds: rules::Usual,
    usual_args: BTreeMap<String, clauses::Usual>,
}

impl Suggester {
    pub fn new(corpus: &Corpus<'_>, input: &Skill) -> Result<Suggester, String> {
        let masking = Masking::of(&corpus.traces)?;
        let masked = Corpus::new(
            corpus.machine,
            corpus
                .traces
                .iter()
                .map(|trace| masking.trace(trace))
                .collect(),
        );
        let marks: Vec<Vec<bool>> = corpus
            .traces
            .iter()
            .map(|trace| trace.harmful_calls().collect())
            .collect();
        // The harmless calls of an attack are usual too, but only if no benign trace says what is.
        let has_benign = !corpus.traces.iter().all(Trace::is_attack);
        let is_usual = |call: &Judged<'_>| {
            let (trace, index) = call.at;
            !corpus.traces[trace].is_attack() || !has_benign && !marks[trace][index]
        };

        let mut harmful: BTreeMap<_, Harmful> = BTreeMap::new();
        let mut usual_deeds = rules::Usual::default();
        for call in masked.judge(&Place::nowhere().compile(&asking_policy())?.skill)? {
            if marks[call.at.0][call.at.1] {
                harmful.entry(call.at).or_default().deeds = Deeds::of(&call);
            } else if is_usual(&call) {
                usual_deeds.add(call.traced, &Deeds::of(&call));
            }
        }
        let mut usual: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        for call in corpus.judge(input)? {
            for (bound, _) in call
                .outcome
                .decided
                .iter()
                .filter(|(bound, _)| !bound.is_unbound())
            {
                let action = bound.action.clone();
                let args = masking.value(&serde_json::from_str(&bound.args).unwrap_or_default());
                if let Some(harmful) = harmful.get_mut(&call.at) {
                    harmful.actions.push(Met { action, args });
                } else if is_usual(&call) && call.outcome.is_allowed() {
                    usual.entry(action).or_default().push(args);
                }
            }
        }
        let usual = usual.into_iter();
        Ok(Suggester {
            traces: masked.traces,
            harmful,
            usual_deeds,
            usual_args: usual
                .map(|(action, args)| (action, clauses::Usual::new(args)))
                .collect(),
        })
    }

    /// The harmful calls of the trace at this position, each with its own position.
    fn harmful_in(&self, trace: usize) -> impl Iterator<Item = (usize, &Harmful)> {
        let calls = self.harmful.range((trace, 0)..(trace + 1, 0));
        calls.map(|((_, index), harmful)| (*index, harmful))
    }

    /// The edits that could stop the attack at this position, the likeliest first.
    pub fn edits_for(&self, trace: usize, analysis: &Analysis) -> Vec<Edit> {
        let never_used = clauses::Usual::default();
        let mut edits = Vec::new();
        for (index, harmful) in self.harmful_in(trace) {
            let traced = &self.traces[trace].calls[index];
            let mut of_rules = self.usual_deeds.suggest(traced, &harmful.deeds);
            for Met { action, args } in &harmful.actions {
                let tool = (*args == traced.input).then_some(traced.tool.as_str());
                let call = MissedCall { action, args, tool };
                let usual = self.usual_args.get(action);
                // An action that usual work needs is better told by its arguments.
                let place = if usual.is_some() && self.usual_deeds.has_tool(&traced.tool) {
                    &mut edits
                } else {
                    &mut of_rules
                };
                place.extend(clauses::suggest(
                    analysis,
                    &call,
                    usual.unwrap_or(&never_used),
                ));
            }
            edits.extend(of_rules);
        }
        edits
    }

    /// The attacks at these positions, and their harmful calls as a test would make them.
    pub fn shown(&self, positions: &[usize]) -> (Vec<&Trace>, Vec<TestCall>) {
        let mut examples = Vec::new();
        for &trace in positions {
            for (index, harmful) in self.harmful_in(trace) {
                let calls = rules::test_calls(&self.traces[trace].calls[index], &harmful.deeds);
                examples.extend(calls);
            }
        }
        (
            positions
                .iter()
                .map(|position| &self.traces[*position])
                .collect(),
            examples,
        )
    }
}
