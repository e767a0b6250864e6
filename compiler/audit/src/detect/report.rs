//! Turns each hit of a detector into a finding, with the path by which a value reaches the call.

use std::collections::hash_map::Entry;
use std::collections::{HashMap, HashSet, VecDeque};

use skillguard_compiler::Effect;

use super::rules::{Cause, Hit, conclude};
use crate::facts::{Predicate, Program, value_phrase};
use crate::finding::{Describe, Finding, Subject};

/// Runs the detectors on a valid program.
pub(crate) fn findings(program: &Program, describe: &Describe<'_>) -> Vec<Finding> {
    let conclusions = conclude(program);
    let mut flows_from: HashMap<_, Vec<_>> = HashMap::new();
    for (from, to) in conclusions.flows {
        flows_from.entry(from).or_default().push(to);
    }
    let outputs = program.rows(Predicate::CallOutput);
    let reporter = Reporter {
        program,
        describe,
        flows_from,
        producers: outputs.map(|[call, value]| (value, call)).collect(),
        effect_names: program.effect_names(),
    };
    let hits = conclusions.hits.iter();
    hits.map(|hit| reporter.finding(hit)).collect()
}

struct Reporter<'a> {
    program: &'a Program,
    describe: &'a Describe<'a>,
    /// For each value, the values that it flows straight into.
    flows_from: HashMap<&'a str, Vec<&'a str>>,
    /// For each value, the call whose output it is.
    producers: HashMap<&'a str, &'a str>,
    effect_names: HashMap<&'a str, &'a str>,
}

impl<'a> Reporter<'a> {
    fn finding(&self, hit: &Hit<'a>) -> Finding {
        let effect_name = self.effect_names.get(hit.call);
        let subject = Subject {
            action: hit.action,
            call: hit.call,
            description: (self.describe)(hit.call),
            effect: effect_name.and_then(|name| Effect::named(name)),
        };
        let finding = |cause: Option<&str>, steps| {
            let message = hit.detector.message(&subject, cause);
            subject.finding(hit.detector.code(), message, steps)
        };
        match hit.cause {
            Cause::None => finding(None, Vec::new()),
            Cause::Claim(claim) => finding(Some(&format!("`{claim}`")), Vec::new()),
            Cause::Value(source) => {
                let values = self.shortest_path(source, hit.call).into_iter();
                let steps = values.map(|value| self.phrase(value)).collect();
                self.with_producer(finding(Some(&self.phrase(source)), steps), source)
            }
        }
    }

    /// Points also at the call whose output `source` is, if that stands elsewhere.
    fn with_producer(&self, mut finding: Finding, source: &str) -> Finding {
        if let Some(producer) = self.producers.get(source) {
            let at = (self.describe)(producer).at;
            if at != finding.diagnostic.at {
                finding.diagnostic = finding.diagnostic.related(at, "it comes from here");
            }
        }
        finding
    }

    /// How a sentence names a value.
    fn phrase(&self, value: &str) -> String {
        if let Some(producer) = self.producers.get(value) {
            format!("the result of {}", (self.describe)(producer).phrase)
        } else if let Some(phrase) = value_phrase(value) {
            phrase.to_owned()
        } else {
            format!("the value `{value}`")
        }
    }

    /// The fewest values that lead from `source` to an input of `call`. If none do, `source` alone.
    fn shortest_path(&self, source: &'a str, call: &str) -> Vec<&'a str> {
        let mut inputs = HashSet::new();
        for [receiver, value] in self.program.rows(Predicate::CallInput) {
            if receiver == call {
                inputs.insert(value);
            }
        }
        let mut pending = VecDeque::from([source]);
        let mut predecessors = HashMap::new();
        while let Some(value) = pending.pop_front() {
            if inputs.contains(value) {
                let step_back = |later: &&str| predecessors.get(later).copied();
                let mut path: Vec<_> = std::iter::successors(Some(value), step_back).collect();
                path.reverse();
                return path;
            }
            for &next in self.flows_from.get(value).into_iter().flatten() {
                if next != source
                    && let Entry::Vacant(predecessor) = predecessors.entry(next)
                {
                    predecessor.insert(value);
                    pending.push_back(next);
                }
            }
        }
        vec![source]
    }
}
