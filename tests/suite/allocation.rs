//! How much memory the evaluator and the back ends take.

use skillguard_compiler::conformance;
use skillguard_emit::{Target, emit};
use skillguard_format::{Evaluator, Verdict};

use crate::backends::policy_at;
use crate::support::{compiled, example};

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
        assert!(allowed > 0 || policy.actions.is_empty(), "{name}");
    }
}

#[test]
fn the_back_ends_hold_little_more_than_what_they_write() {
    let policy = compiled(&format!(
        r#"skill "s" action "a{{n}}" for n in {:?} {{
          effect stdout use operator_lease(5m) require state.deny_mode == "{{n}}"
        }}"#,
        Vec::from_iter(0..1000)
    ));
    let mut written = 0;
    let counted = allocation_counter::measure(|| {
        let outputs = emit(&policy, &[Target::Json, Target::Rust, Target::Wasm]).unwrap();
        written = outputs.files.values().map(Vec::len).sum::<usize>() as u64;
    });
    assert!(
        counted.bytes_max < 3 * written,
        "{counted:?} for {written} bytes"
    );
}
