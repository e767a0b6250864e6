//! Requests that pin a policy's meaning down, for any other evaluator to replay.

use serde_json::{Value, json};
use skillguard_core::{Verdict, field};
use skillguard_format::program::{Lowering, Operand, Test};
use skillguard_format::{Decision, Evaluator, Policy};

use crate::prove::{Prover, RuleTests, Subject, replay};

#[derive(Default)]
pub struct Conformance {
    /// Each is `{"rule", "clause", "request", "expect": {"verdict", "failed"}}`.
    pub cases: Vec<Value>,
    /// What no request was found for, and why.
    pub gaps: Vec<String>,
}

/// For each rule, a request that passes, and for each clause one that only that clause stops.
pub fn conformance(policy: &Policy) -> Conformance {
    let (mut found, mut evaluator) = (Conformance::default(), Evaluator::new(policy));
    for subject in Subject::all(policy) {
        let mut lowering = Lowering::new(policy);
        let (tests, name, clauses) = (
            RuleTests::of(&mut lowering, subject),
            subject.name(policy),
            &subject.rule(policy).clauses,
        );
        let passes: Vec<Test> = tests
            .clauses
            .iter()
            .map(|clause| clause.at_most(Verdict::Allow, &Test::Confirmed))
            .collect();
        for stopper in [None].into_iter().chain((0..clauses.len()).map(Some)) {
            let id = stopper.map(|position| clauses[position].id.as_str());
            let each = passes.iter().enumerate().map(|(position, passes)| {
                if Some(position) == stopper {
                    !passes.clone()
                } else {
                    passes.clone()
                }
            });
            let goal = Test::and(each.chain([tests.reached.clone()]));
            // A wrong value tells more of an evaluator than a missing one.
            let mut wishes = vec![
                !Test::Confirmed,
                Operand::Field(field::SENDER_ID).one_of_texts(["agent"]),
            ];
            if let Some(position) = stopper {
                wishes.push(!tests.clauses[position].broken.clone());
                wishes.extend(
                    clauses[position]
                        .check
                        .paths()
                        .into_iter()
                        .map(|path| Operand::Field(lowering.field(path)).exists()),
                );
            }
            let mut decision = Decision::default();
            let stops_only_there = |request: &Value| {
                decision = replay(&mut evaluator, request);
                decision.failed().map(|failure| failure.id).eq(id)
            };
            if let Ok(Some(request)) =
                Prover::find(&lowering.fields, &[&goal], &wishes, stops_only_there)
            {
                let expect =
                    json!({"verdict": decision.verdict().name(), "failed": Vec::from_iter(id)});
                found.cases.push(
                    json!({"rule": name, "clause": id, "request": request, "expect": expect}),
                );
                continue;
            }
            let why = match Prover::default().possible(&lowering.fields, &[&goal]) {
                Ok(false) => "there is no request",
                _ => "no request was found",
            };
            found.gaps.push(format!(
                "{name}: {why} that {}",
                id.map_or("passes".to_owned(), |id| format!("only `{id}` stops"))
            ));
        }
    }
    found
}
