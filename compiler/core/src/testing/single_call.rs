//! Judges one command line as a test does that has only a `call`: with no lease, state or memory.

use skillguard_format::Verdict;
use skillguard_judge::{Call, PreparedPolicy};

use super::call::Examination;
use super::world::World;

/// What a policy makes of a command line.
pub struct JudgedCommand {
    /// It is `None` if no binding concerns the line, so that a hook lets it pass.
    pub verdict: Option<Verdict>,
    /// The actions, the short rules and the guarded programs that the line meets.
    pub calls: Vec<Call>,
}

pub fn judge_command(policy: &PreparedPolicy<'_>, line: &str) -> Result<JudgedCommand, String> {
    let mut world = World::new(policy.policy());
    world.start_task();
    let Examination::Calls(calls) = world.conversation().examine(line, policy.policy())? else {
        return Ok(JudgedCommand {
            verdict: Some(Verdict::Deny),
            calls: Vec::new(),
        });
    };
    let mut messages = Vec::new();
    for call in &calls {
        messages.push(world.call(&policy.policy().skill, call.clone(), None)?);
    }
    let decisions = world.decide(policy, &messages);
    Ok(JudgedCommand {
        verdict: decisions.iter().map(|decision| decision.verdict()).max(),
        calls,
    })
}
