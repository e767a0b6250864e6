//! After `skillc build examples/front-door`: cargo run < requests.jsonl

use std::panic::{AssertUnwindSafe, catch_unwind};

const PANICKED: &str = r#"{"verdict":"deny","action":null,"failed":[{"id":"request","reason":"the policy panicked"}]}"#;

fn main() -> std::io::Result<()> {
    let mut evaluator = policy::Evaluator::new();
    let mut memory = "null".to_owned();
    for request in std::io::stdin().lines() {
        let request = request?.replacen('{', &format!("{{\"memory\":{memory},"), 1);
        let decided = catch_unwind(AssertUnwindSafe(|| {
            let (decision, json) = evaluator.decide_json(request.as_bytes());
            if let Some(next) = decision.memory() {
                memory = next.to_owned();
            }
            json.to_owned()
        }));
        println!("{}", decided.as_deref().unwrap_or(PANICKED));
    }
    Ok(())
}
