//! A warm evaluator allows without allocating.

use skillguard_compiler::conformance;
use skillguard_format::{Evaluator, Verdict};

use crate::backends::policy_at;
use crate::support::example;

#[test]
fn no_example_allocates_to_allow() {
    for name in crate::examples::names() {
        let policy = policy_at(&example(&name));
        let (mut evaluator, mut allowed) = (Evaluator::new(&policy), 0);
        for case in conformance(&policy).cases {
            let request = case["request"].to_string();
            if evaluator.decide_json(request.as_bytes()).0.verdict() == Verdict::Allow {
                let counted =
                    allocation_counter::measure(|| _ = evaluator.decide_json(request.as_bytes()));
                assert_eq!(counted.count_total, 0, "{name}: {request}");
                allowed += 1;
            }
        }
        assert!(allowed > 0, "{name}");
    }
}
