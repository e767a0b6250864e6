//! Requests that pin a policy's meaning down, for any other evaluator to replay.

use serde_json::{Value, json};
use skillguard_core::Verdict;
use skillguard_format::bundle::Clause;
use skillguard_format::program::{Lowering, Operand, Test};
use skillguard_format::{Decision, Evaluator, Policy};

use crate::prove::{Prover, RuleId, RuleTests, replay, usual_sender};

/// What `skillc test --generate` writes.
#[derive(Default)]
pub struct Conformance {
    /// Each is `{"rule", "clause", "request", "expect": {"verdict", "failed"}}`.
    pub cases: Vec<Value>,
    /// What no request was found for, and why.
    pub gaps: Vec<String>,
}

/// For each rule, a request that passes, and for each clause one that only that clause stops.
pub fn conformance(policy: &Policy) -> Conformance {
    let mut found = Conformance::default();
    let mut evaluator = Evaluator::new(policy);
    for rule in RuleId::all(policy) {
        let mut search = Search::new(policy, rule, &mut evaluator);
        let stoppers = (0..search.clauses.len()).map(Some);
        for stopper in [None].into_iter().chain(stoppers) {
            let goal = search.goal(stopper);
            match search.case(&goal, stopper) {
                Some(case) => found.cases.push(case),
                None => found.gaps.push(search.gap(&goal, stopper)),
            }
        }
    }
    found
}

/// The search for one rule's cases. In its methods, `stopper` is the position of the one clause
/// that is to fail, or `None` for a request that passes.
struct Search<'a> {
    rule_name: String,
    clauses: &'a [Clause],
    lowering: Lowering<'a>,
    tests: RuleTests,
    evaluator: &'a mut Evaluator,
}

impl<'a> Search<'a> {
    fn new(policy: &'a Policy, rule: RuleId, evaluator: &'a mut Evaluator) -> Self {
        let mut lowering = Lowering::new(policy);
        Search {
            rule_name: rule.name(policy),
            clauses: &rule.rule(policy).clauses,
            tests: RuleTests::of(&mut lowering, rule),
            lowering,
            evaluator,
        }
    }

    /// What has to hold of the request.
    fn goal(&self, stopper: Option<usize>) -> Test {
        let mut parts = Vec::new();
        for (position, clause) in self.tests.clauses.iter().enumerate() {
            let passes = clause.at_most(Verdict::Allow, &Test::Confirmed);
            parts.push(if Some(position) == stopper {
                !passes
            } else {
                passes
            });
        }
        parts.push(self.tests.reached.clone());
        Test::and(parts)
    }

    /// What should hold of it where possible. A wrong value tells more of an evaluator than a
    /// missing one, so the fields of the failing clause should be there.
    fn wishes(&mut self, stopper: Option<usize>) -> Vec<Test> {
        let mut wishes = vec![!Test::Confirmed, usual_sender()];
        if let Some(position) = stopper {
            wishes.push(!self.tests.clauses[position].broken.clone());
            for path in self.clauses[position].check.paths() {
                wishes.push(Operand::Field(self.lowering.field(path)).exists());
            }
        }
        wishes
    }

    fn case(&mut self, goal: &Test, stopper: Option<usize>) -> Option<Value> {
        let id = stopper.map(|position| self.clauses[position].id.as_str());
        let failed = Vec::from_iter(id);
        let wishes = self.wishes(stopper);
        let mut decision = Decision::default();
        let stops_only_there = |request: &Value| {
            decision = replay(self.evaluator, request);
            decision.failed().map(|failure| failure.id).eq(id)
        };
        let found = Prover::find(&self.lowering.fields, &[goal], &wishes, stops_only_there);
        let Ok(Some(request)) = found else {
            return None;
        };
        Some(json!({
            "rule": self.rule_name,
            "clause": id,
            "request": request,
            "expect": {"verdict": decision.verdict().name(), "failed": failed},
        }))
    }

    /// The sentence that says why there is no case.
    fn gap(&self, goal: &Test, stopper: Option<usize>) -> String {
        let is_impossible = Prover::default().possible(&self.lowering.fields, &[goal]) == Ok(false);
        let why = if is_impossible {
            "there is no request"
        } else {
            "no request was found"
        };
        let wanted = match stopper {
            Some(position) => format!("only `{}` stops", self.clauses[position].id),
            None => "passes".to_owned(),
        };
        format!("{}: {why} that {wanted}", self.rule_name)
    }
}
