//! `skillc evolve`: a tree search for a policy that stops more attacks, and is proved no looser.
//!
//! A node is a policy, and a child is that policy with one edit that its missed attacks suggest.
//!
//! 1. `tree` chooses a node by UCT.
//! 2. `search` evaluates it on the full set of traces, and has `diff` and the tests vouch for it.
//! 3. `suggestions` and `proposals` give edits. The first few become its children, which are
//!    scored on the cheap subset.

mod clauses;
mod edit;
mod proposals;
mod rules;
mod search;
mod suggestions;
mod tree;

use skillguard_hosts::replay::Machine;
use skillguard_hosts::trace::Trace;

pub use self::proposals::Proposer;
use self::search::Search;
pub use self::tree::{NodeId, Score, Tree};
use crate::Place;

/// The reward at which the search stops.
pub const GOOD_ENOUGH: f64 = 0.95;

pub struct Options<'a> {
    pub seed: u64,
    /// How many edited policies may be scored.
    pub budget: usize,
    pub proposer: Option<Proposer<'a>>,
    /// Picks the node to work on next. [`Tree::choose_by_uct`] does so for `skillc evolve`.
    pub choose: &'a mut dyn FnMut(&Tree) -> Option<NodeId>,
    /// Takes a line for each step.
    pub report: &'a mut dyn FnMut(&str),
}

/// The best policy that was found.
pub struct Evolved {
    /// Its source, with a test for each edit.
    pub text: String,
    pub score: Score,
    pub edits: usize,
    /// How much of the budget was used.
    pub scored: usize,
    /// Where each attack comes from that it does not stop.
    pub missed: Vec<String>,
}

/// Improves the policy with this text. It has to pass `check` and its own tests.
pub fn evolve(
    machine: &Machine,
    place: &Place,
    text: &str,
    traces: Vec<Trace>,
    mut options: Options<'_>,
) -> Result<Evolved, String> {
    let mut search = Search::new(machine, place, text, traces, options.seed)?;
    (options.report)(&format!("start: {}", search.tree.best().score));
    let mut steps = 1..;
    while search.tree.best().score.reward < GOOD_ENOUGH && !search.tree.is_best_exhausted() {
        let Some(node) = (options.choose)(&search.tree) else {
            break;
        };
        if let Some(line) = search.evaluate(node)? {
            (options.report)(&format!(
                "step {}: {line}",
                steps.next().unwrap_or_default()
            ));
        }
        if search.tree.best().score.reward < GOOD_ENOUGH {
            search.expand(node, &mut options)?;
        }
    }
    search.finish()
}
