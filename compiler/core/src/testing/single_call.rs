//! Judges one call as a test does that has no other step: with no lease, state or memory.

use serde_json::Value;
use skillguard_format::Verdict;
use skillguard_judge::{Call, PreparedPolicy, RequestDecision};

use super::call::Examination;
use super::world::World;

/// What a policy makes of a command line.
pub struct JudgedCommand {
    /// It is `None` if no binding concerns the line, so that a hook lets it pass.
    pub verdict: Option<Verdict>,
    /// The ids that an `expect` would list.
    pub failed: Vec<String>,
    /// The actions, the short rules and the guarded programs that the line meets.
    pub calls: Vec<Call>,
}

/// One `call` or `send`.
#[derive(Clone, Debug, PartialEq)]
pub enum TestCall {
    Command(String),
    Tool { name: String, input: Value },
    Send { action: String, args: Value },
}

pub fn judge_command(policy: &PreparedPolicy<'_>, line: &str) -> Result<JudgedCommand, String> {
    judge_call(policy, &TestCall::Command(line.to_owned()))
}

pub fn judge_call(policy: &PreparedPolicy<'_>, call: &TestCall) -> Result<JudgedCommand, String> {
    let mut world = World::new(policy.policy());
    world.start_task();
    let conversation = world.conversation();
    let examination = match call {
        TestCall::Send { action, args } => {
            Examination::Calls(vec![Call::exact(action, &args.to_string(), None)])
        }
        TestCall::Command(line) => conversation.examine(line, policy.policy())?,
        TestCall::Tool { name, input } => {
            conversation.examine_tool(name, input, policy.policy())?
        }
    };
    let Examination::Calls(calls) = examination else {
        return Ok(JudgedCommand {
            verdict: Some(Verdict::Deny),
            failed: vec!["hook".to_owned()],
            calls: Vec::new(),
        });
    };
    let mut messages = Vec::new();
    for call in &calls {
        messages.push(world.call(&policy.policy().skill, call.clone(), None)?);
    }
    let decisions = world.decide(policy, &messages);
    let strictest = decisions
        .into_iter()
        .rev()
        .max_by_key(RequestDecision::verdict);
    Ok(JudgedCommand {
        verdict: strictest.as_ref().map(RequestDecision::verdict),
        failed: strictest
            .into_iter()
            .flat_map(|decision| decision.reasons)
            .map(|reason| reason.id)
            .collect(),
        calls,
    })
}
