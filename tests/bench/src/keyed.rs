//! A limit that is kept by an argument, with 1,000 keys in memory.

use std::path::Path;

use serde_json::{Value, json};
use skillguard_compiler::{Disk, Options, analyze};
use skillguard_format::{Evaluator, Policy};

use crate::engines::{self, BenchResult, Input, Job};

const KEYS: usize = 1000;

fn policy() -> BenchResult<Policy> {
    let source = concat!(env!("CARGO_MANIFEST_DIR"), "/policies/tips.skillguard");
    let analysis = analyze(Path::new(source), &Disk, &Options::default())?;
    Ok(analysis
        .into_policy()
        .ok_or("the policy of tips does not compile")?)
}

fn tip(to: usize, memory: &Value) -> Value {
    let payload = json!({"action": "tip", "args": {"to": format!("payee-{to}")}});
    let envelope = json!({"id": "m1", "type": "command", "sender_id": "agent", "recipient_id": "r", "task_id": "t1", "payload": payload});
    json!({"envelope": envelope, "state": {}, "now": 1_800_000_000, "memory": memory})
}

/// The memory after a tip to each of these payees.
fn after_tips(
    policy: &Policy,
    mut memory: Value,
    payees: impl IntoIterator<Item = usize>,
) -> BenchResult<Value> {
    let mut evaluator = Evaluator::new(policy);
    for to in payees {
        let request = tip(to, &memory).to_string();
        memory = serde_json::from_str(
            evaluator
                .decide(request.as_bytes())
                .memory()
                .unwrap_or("null"),
        )?;
    }
    Ok(memory)
}

/// The size of the request, and a job for the interpreter and one for regorus. Both have been seen to
/// allow a second tip, and to deny a fourth.
pub fn jobs() -> BenchResult<(usize, Vec<Job>)> {
    let policy = policy()?;
    let middle = KEYS / 2;
    let alone = after_tips(&policy, Value::Null, [middle])?;
    let key = alone["keys"]
        .as_object()
        .and_then(|keys| keys.keys().next());
    let jobs_on = |memory: &Value, is_allowed: bool| -> BenchResult<(usize, Vec<Job>)> {
        let mut request = tip(middle, memory);
        request["state"]["key"] = json!(key);
        let request: &[u8] = request.to_string().into_bytes().leak();
        let rego = include_str!("../policies/tips.rego");
        let mut jobs = vec![
            engines::interpreting(&policy, request, Input::Bytes),
            engines::rego_with(rego, "data.tips.allow", request, Input::Bytes)?,
        ];
        for job in &mut jobs {
            if job()? != is_allowed {
                return Err("an engine gives the wrong verdict on a tip".into());
            }
        }
        Ok((request.len(), jobs))
    };
    let memory = after_tips(&policy, Value::Null, 0..KEYS)?;
    jobs_on(
        &after_tips(&policy, memory.clone(), [middle, middle])?,
        false,
    )?;
    jobs_on(&memory, true)
}
