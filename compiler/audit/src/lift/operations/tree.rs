//! The certain operations of an observation, and which of them brings about which.

use std::collections::HashMap;
use std::ops::Range;

use skillguard_observe::{Certainty, Kind, Observation, Operation, Run};

pub(super) struct Tree<'a> {
    observation: &'a Observation,
    /// By the index of a `Run`: what it certainly brings about.
    children: HashMap<usize, Vec<&'a Kind>>,
    /// The index of each `eval`, by its span and its parent. The shell runs the code of an `eval`
    /// itself, so that code is no child of it, but has the same span and parent.
    evals: HashMap<(Range<usize>, Option<usize>), usize>,
}

impl<'a> Tree<'a> {
    pub fn of(observation: &'a Observation) -> Tree<'a> {
        let mut tree = Tree {
            observation,
            children: HashMap::new(),
            evals: HashMap::new(),
        };
        for (index, operation) in tree.operations() {
            if let Some(parent) = operation.parent {
                tree.children
                    .entry(parent)
                    .or_default()
                    .push(&operation.kind);
            }
            if tree.run(index).is_some_and(|run| run.program.is("eval")) {
                tree.evals
                    .insert((operation.span.clone(), operation.parent), index);
            }
        }
        tree
    }

    /// Each certain operation with its index, in the order in which they start.
    pub fn operations(&self) -> impl Iterator<Item = (usize, &'a Operation)> + use<'a> {
        let all = self.observation.operations.iter().enumerate();
        let operations = &self.observation.operations;
        let is_certain = |operation: &Operation| operation.certainty == Certainty::Does;
        // `curl "${OPTIONS[@]}" "$URL"` makes a request, though it is not known to which of its words.
        let is_request = move |operation: &Operation| {
            matches!(operation.kind, Kind::Request(_))
                && operation
                    .parent
                    .is_some_and(|client| is_certain(&operations[client]))
        };
        all.filter(move |(_, operation)| is_certain(operation) || is_request(operation))
    }

    /// The text of an operation's command, as it is written.
    pub fn source(&self, operation: &Operation) -> &'a str {
        let text = self.observation.text.get(operation.span.clone());
        text.unwrap_or_default()
    }

    pub fn operation(&self, index: usize) -> &'a Operation {
        &self.observation.operations[index]
    }

    /// The operation at `index`, if it is a `Run`.
    pub fn run(&self, index: usize) -> Option<&'a Run> {
        let Kind::Run(run) = &self.operation(index).kind else {
            return None;
        };
        Some(run)
    }

    /// What the `Run` at `index` certainly brings about.
    pub fn children(&self, index: usize) -> impl Iterator<Item = &'a Kind> {
        self.children.get(&index).into_iter().flatten().copied()
    }

    /// Whether the `Run` at `index` hands its work on to another program or to a request, as `sudo`
    /// and `curl` do. Its words then mean only what those operations say.
    pub fn delegates(&self, index: usize) -> bool {
        let mut children = self.children(index);
        children.any(|child| matches!(child, Kind::Run(_) | Kind::Request(_)))
    }

    /// The index of the `Run` that is given the code of an `Evaluate`.
    pub fn evaluator_of(&self, evaluation: &Operation) -> Option<usize> {
        let eval = self
            .evals
            .get(&(evaluation.span.clone(), evaluation.parent));
        eval.copied().or(evaluation.parent)
    }
}
