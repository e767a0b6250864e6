//! Answers one question: is there a request for which these tests hold?
//!
//! "No" is a proof. It is reached on an abstraction that every real request maps into: each place
//! in the request takes a mentioned constant or one of enough stand-ins, a list has one item for
//! each test that may need one, and what a stand-in makes of `like`, `under`, `host` or the clock
//! is left open. "Yes" only means "not ruled out". A request is believed once the evaluator has
//! confirmed it.
//!
//! A question goes through these steps:
//!
//! 1. `rule` gives the tests of a rule, the same ones that the back ends run.
//! 2. `ground` rewrites them as formulas over the places of a request. `axioms` adds what holds of
//!    every request.
//! 3. `domain` lists the values that each place may take, with `samples` and `numbers`.
//! 4. `encode` turns all that into clauses for `sat`. `implication` adds what one predicate says
//!    about another.
//! 5. `witness` writes the solver's model out as a request.

mod axioms;
mod domain;
mod encode;
mod formula;
mod glob;
mod ground;
mod implication;
mod numbers;
mod pattern;
mod rule;
mod samples;
mod sat;
mod witness;

use std::collections::HashMap;

use batsat::Lit;
pub(crate) use rule::{RuleId, RuleTests, replay, usual_sender};
use serde_json::Value;
use skillguard_format::program::{Fields, Test};

use self::encode::Encoding;
use self::sat::Budget;

/// The proof took more steps than it is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OverBudget;

/// The result of work that counts its steps.
pub(crate) type Proof<T> = Result<T, OverBudget>;

/// What an encoding is made for.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Purpose {
    /// Every real request is like some model, so a stand-in may behave in any way.
    #[default]
    Proof,
    /// Every model is a real request, so a stand-in behaves as its sample does.
    Example,
}

/// How many models are tried before the search for a real request is given up.
const MAX_MODELS: usize = 12;

/// Answers a series of questions within one budget. It keeps its encoding for as long as they use
/// only leaves that it has met.
#[derive(Default)]
pub(crate) struct Prover {
    /// The leaves met so far: the tests that `not`, `and` and `or` combine.
    leaves: Vec<Test>,
    /// Where each leaf is in `leaves`.
    positions: HashMap<Test, usize>,
    /// `None` when a leaf has been met since it was made.
    encoding: Option<Encoding>,
    budget: Budget,
    purpose: Purpose,
}

impl Prover {
    /// Whether some request may make all the tests hold. `false` is a proof that none does.
    pub fn possible(&mut self, fields: &Fields, tests: &[&Test]) -> Proof<bool> {
        let (encoding, literals) = self.encode(fields, tests)?;
        encoding.sat.solve(&literals)
    }

    /// Encodes the tests once, for many questions about them.
    pub fn session(&mut self, fields: &Fields, tests: &[Test]) -> Proof<Session<'_>> {
        let (encoding, literals) = self.encode(fields, &Vec::from_iter(tests))?;
        Ok(Session { encoding, literals })
    }

    /// A request that makes all of `goal` hold, and that `confirm` accepts. It also makes as many
    /// of the `wishes` hold as it can, the earlier first.
    pub fn find(
        fields: &Fields,
        goal: &[&Test],
        wishes: &[Test],
        mut confirm: impl FnMut(&Value) -> bool,
    ) -> Proof<Option<Value>> {
        let mut prover = Prover {
            purpose: Purpose::Example,
            ..Prover::default()
        };
        let tests: Vec<&Test> = goal.iter().copied().chain(wishes).collect();
        let (encoding, mut required) = prover.encode(fields, &tests)?;
        let mut preferred = required.split_off(goal.len());
        preferred.extend(encoding.plain_choices());
        for _ in 0..MAX_MODELS {
            if !encoding.sat.solve_preferring(&required, &preferred)? {
                break;
            }
            let request = witness::request(encoding);
            if confirm(&request) {
                return Ok(Some(request));
            }
            encoding.rule_out_containers();
        }
        Ok(None)
    }

    /// An encoding that covers the tests, and the literal of each.
    fn encode(&mut self, fields: &Fields, tests: &[&Test]) -> Proof<(&mut Encoding, Vec<Lit>)> {
        for test in tests {
            self.add_leaves(test);
        }
        let encoding = match self.encoding.take() {
            Some(encoding) => encoding,
            None => {
                let grounding = ground::ground(fields, &self.leaves, &self.budget)?;
                Encoding::new(grounding, self.purpose, self.budget.clone())?
            }
        };
        let encoding = self.encoding.insert(encoding);
        let literals = tests
            .iter()
            .map(|test| encoding.test(test, &self.positions))
            .collect();
        Ok((encoding, literals))
    }

    fn add_leaves(&mut self, test: &Test) {
        match test {
            Test::Not(inner) => self.add_leaves(inner),
            Test::And(parts) | Test::Or(parts) => {
                for part in parts {
                    self.add_leaves(part);
                }
            }
            leaf => {
                if !self.positions.contains_key(leaf) {
                    self.positions.insert(leaf.clone(), self.leaves.len());
                    self.leaves.push(leaf.clone());
                    self.encoding = None;
                }
            }
        }
    }
}

/// A list of tests that have been encoded. A question names them by their positions in that list.
pub(crate) struct Session<'p> {
    encoding: &'p mut Encoding,
    literals: Vec<Lit>,
}

/// What a question in a [`Session`] assumes of the test at one position.
#[derive(Clone, Copy)]
pub(crate) enum Assumption {
    Holds(usize),
    Fails(usize),
}

impl Session<'_> {
    /// Like [`Prover::possible`].
    pub fn possible(&mut self, question: impl IntoIterator<Item = Assumption>) -> Proof<bool> {
        let literal = |assumption| match assumption {
            Assumption::Holds(position) => self.literals[position],
            Assumption::Fails(position) => !self.literals[position],
        };
        let literals: Vec<Lit> = question.into_iter().map(literal).collect();
        self.encoding.sat.solve(&literals)
    }
}
