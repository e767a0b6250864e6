//! A warm evaluator allows without allocating.

use skillguard_compiler::conformance;
use skillguard_format::{Evaluator, Verdict};

use crate::backends::policy_at;
use crate::support::example;

#[test]
fn no_example_allocates_to_allow() {
    for name in crate::examples::names() {
        let policy = policy_at(&example(&name));
        let mut evaluator = Evaluator::new(&policy);
        let mut allowed = 0;
        for case in conformance(&policy).cases {
            let request = case["request"].to_string();
            // The first decision also warms the evaluator's buffers.
            let (decision, _) = evaluator.decide_json(request.as_bytes());
            if decision.verdict() != Verdict::Allow {
                continue;
            }
            let counted = allocation_counter::measure(|| {
                evaluator.decide_json(request.as_bytes());
            });
            assert_eq!(counted.count_total, 0, "{name}: {request}");
            allowed += 1;
        }
        assert!(allowed > 0, "{name}");
    }
}
