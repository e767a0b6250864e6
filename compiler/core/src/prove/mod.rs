//! Answers one question: is there a request for which these tests hold?
//!
//! "No" is a proof. It is reached on an abstraction that every real request maps into: each place in
//! the request takes a mentioned constant or one of enough stand-ins, a list has one item for each
//! test that may need one, and what a stand-in makes of `like`, `under`, `host` or the clock is left
//! open. "Yes" only means "not ruled out". A request is believed once the evaluator has confirmed it.

mod domain;
mod encode;
mod ground;
mod implication;
mod rule;
mod sat;
mod witness;

use std::collections::HashMap;

use batsat::Lit;
pub(crate) use rule::{RuleTests, Subject, replay};
use serde_json::Value;
use skillguard_format::program::{Fields, Test};

use self::encode::Encoding;
use self::ground::Grounding;
use self::sat::Budget;

/// The proof took more steps than it is allowed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct OverBudget;

pub(crate) type Proof<T> = Result<T, OverBudget>;

/// How many models are tried before the search for a real request is given up.
const ATTEMPTS: usize = 12;

/// Keeps its encoding while questions use only conditions that it has met.
#[derive(Default)]
pub(crate) struct Prover {
    leaves: Vec<Test>,
    positions: HashMap<Test, usize>,
    encoding: Option<Encoding>,
    budget: Budget,
}

impl Prover {
    fn meet(&mut self, test: &Test) {
        match test {
            Test::Not(inner) => self.meet(inner),
            Test::And(parts) | Test::Or(parts) => parts.iter().for_each(|part| self.meet(part)),
            leaf if !self.positions.contains_key(leaf) => {
                self.positions.insert(leaf.clone(), self.leaves.len());
                self.leaves.push(leaf.clone());
                self.encoding = None;
            }
            _ => {}
        }
    }

    fn literals(&mut self, fields: &Fields, tests: &[&Test]) -> Proof<(&mut Encoding, Vec<Lit>)> {
        tests.iter().for_each(|test| self.meet(test));
        let encoding = match self.encoding.take() {
            Some(encoding) => encoding,
            None => Encoding::new(
                Grounding::of(fields, &self.leaves, &self.budget)?,
                self.budget.clone(),
            )?,
        };
        let encoding = self.encoding.insert(encoding);
        let literals = tests
            .iter()
            .map(|test| encoding.combine(test, &self.positions))
            .collect();
        Ok((encoding, literals))
    }

    /// `false` is a proof that no request makes all of them hold.
    pub fn possible(&mut self, fields: &Fields, tests: &[&Test]) -> Proof<bool> {
        let (encoding, literals) = self.literals(fields, tests)?;
        encoding.sat.solve(&literals)
    }

    /// For many questions about the same tests.
    pub fn session(&mut self, fields: &Fields, tests: &[&Test]) -> Proof<Session<'_>> {
        let (encoding, literals) = self.literals(fields, tests)?;
        Ok(Session { encoding, literals })
    }

    /// A request that makes `goal` hold and that `confirm` accepts. It grants what `wishes` it can,
    /// the earlier first.
    pub fn find(
        fields: &Fields,
        goal: &[&Test],
        wishes: &[Test],
        mut confirm: impl FnMut(&Value) -> bool,
    ) -> Proof<Option<Value>> {
        let mut prover = Prover::default();
        let (encoding, mut required) =
            prover.literals(fields, &[goal, &wishes.iter().collect::<Vec<_>>()].concat())?;
        let mut wanted = required.split_off(goal.len());
        required.push(encoding.concrete);
        wanted.extend(encoding.plain_choices());
        for _ in 0..ATTEMPTS {
            if !encoding.sat.solve_preferring(&required, &wanted)? {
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
}

pub(crate) struct Session<'p> {
    encoding: &'p mut Encoding,
    literals: Vec<Lit>,
}

impl Session<'_> {
    /// Takes the positions of tests, each with whether it must hold or fail.
    pub fn possible(&mut self, question: impl IntoIterator<Item = (usize, bool)>) -> Proof<bool> {
        let assumptions: Vec<_> = question
            .into_iter()
            .map(|(position, holds)| self.literals[position] ^ !holds)
            .collect();
        self.encoding.sat.solve(&assumptions)
    }
}
