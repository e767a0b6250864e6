//! Picks the calls that matter from the operations that `skillguard-observe` finds in shell code.
//!
//! The hook reads commands through the same crate, so the two agree on what a command does. Only
//! operations that are certain count here, and not the guesses at what an unknown program may run.

mod evaluations;
mod flow;
mod meaning;
mod programs;
mod requests;
mod tree;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use skillguard_compiler::Location;
use skillguard_observe::{Kind, NoFiles, Observation, Operation, Surroundings};

pub(super) use self::evaluations::runs_unknown_code;
pub(super) use self::flow::Arguments;
use self::flow::Flow;
use self::meaning::Meaning;
pub(super) use self::requests::{effect_of_request, has_suspect_host};
use self::tree::Tree;
use super::site::{Invocation, Site, Taint, Taints};

/// Where every skill's folder is taken to be, so that findings do not depend on the machine.
pub(crate) const SKILL_FOLDER: &str = "/skill";
/// With a home folder, a path such as `~/.netrc` is known.
const HOME: &str = "/home/user";

pub(super) fn surroundings() -> Surroundings<'static> {
    Surroundings {
        cwd: Some(SKILL_FOLDER.into()),
        variables: [("HOME".to_owned(), HOME.to_owned())].into(),
        files: &NoFiles,
    }
}

/// Gives the place in a skill's file at which an operation stands.
type Place<'a> = dyn Fn(&Operation) -> Location + 'a;

/// An operation that matters to the audit.
pub(super) struct ObservedCall {
    /// The index of the `Run` or the `Request` that a binding would match.
    pub operation: usize,
    pub at: Location,
    pub meaning: Meaning,
    /// Those of the values that go into it.
    pub taints: Taints,
}

impl ObservedCall {
    pub fn into_site(self, invocation: Invocation) -> Site {
        let Meaning { name, effect, .. } = &self.meaning;
        Site {
            has_suspect_host: self.meaning.has_suspect_host,
            ..Site::new(self.at, name, *effect, self.taints, invocation)
        }
    }
}

pub(super) fn calls(
    observation: &Observation,
    arguments: Arguments,
    place: &Place<'_>,
) -> Vec<ObservedCall> {
    let tree = Tree::of(observation);
    let flow = Flow::of(&tree, arguments, place);
    let operations = tree.operations();
    let calls = operations.filter_map(|(index, _)| call_at(index, &tree, &flow, place));
    merge_repeats(calls)
}

fn call_at(
    index: usize,
    tree: &Tree<'_>,
    flow: &Flow<'_>,
    place: &Place<'_>,
) -> Option<ObservedCall> {
    let operation = tree.operation(index);
    let call = |matched, meaning, taints| ObservedCall {
        operation: matched,
        at: place(operation),
        meaning,
        taints,
    };
    match &operation.kind {
        Kind::Run(run) => {
            let meaning = programs::meaning(run, index, tree)?;
            let taints = flow.taints_given_to(run, operation);
            if programs::removes_scratch(run, tree.source(operation), &taints) {
                return None;
            }
            Some(call(index, meaning, taints))
        }
        Kind::Request(request) => {
            let meaning = requests::meaning(request, operation.parent?, tree)?;
            Some(call(
                index,
                meaning,
                flow.taints_sent_by(request, operation),
            ))
        }
        // Code matters only if a person who reads the skill cannot tell what it is.
        Kind::Evaluate(code) => {
            let evaluator = tree.evaluator_of(operation)?;
            let meaning = evaluations::meaning(tree.run(evaluator)?)?;
            let taints = flow.taints_of([&code.text], operation);
            if !taints.iter().any(Taint::is_unreviewable) {
                return None;
            }
            Some(call(evaluator, meaning, taints))
        }
        Kind::Read(_)
        | Kind::Write(_)
        | Kind::Delete(_)
        | Kind::Link(_)
        | Kind::Contact(_)
        | Kind::Statement(_)
        | Kind::Tool(_)
        | Kind::SetVariable(_) => None,
    }
}

/// A command in a function or a loop is observed each time that it is reached. It is one call, with
/// the taints of all those times.
fn merge_repeats(calls: impl Iterator<Item = ObservedCall>) -> Vec<ObservedCall> {
    let mut merged: Vec<ObservedCall> = Vec::new();
    let mut positions = HashMap::new();
    for call in calls {
        match positions.entry((call.at, call.meaning.name.clone(), call.meaning.effect)) {
            Entry::Vacant(entry) => {
                entry.insert(merged.len());
                merged.push(call);
            }
            Entry::Occupied(entry) => {
                flow::add_taints(&mut merged[*entry.get()].taints, &call.taints)
            }
        }
    }
    merged
}
