//! Calls that a host has asked its user about, and that are charged when it reports that they ran.

use serde::{Deserialize, Serialize};
use serde_json::Map;
use skillguard_format::bundle::Check;
use skillguard_format::{Evaluator, Policy, Verdict};

use super::Local;
use crate::now;
use crate::ruling::Question;

#[derive(Serialize, Deserialize)]
pub(super) struct Ticketed {
    pub skill: String,
    pub action: String,
    pub args: String,
    pub envelope: String,
    pub state: String,
}

impl Local<'_> {
    /// The calls under this ticket have run, so they count, even past a limit that has filled meanwhile.
    pub(crate) fn settle(&self, ticket: &str) -> Result<(), String> {
        let store = self.home.store()?;
        if !store.has_ticket(ticket)? {
            return Ok(());
        }
        store.atomically(|| {
            let calls = serde_json::from_str::<Vec<Ticketed>>(
                &store.take_ticket(ticket)?.unwrap_or("[]".to_owned()),
            );
            for call in
                calls.map_err(|why| format!("the record of an approved call is damaged: {why}"))?
            {
                let Some(enabled) = self.config.skills.get(&call.skill) else {
                    continue;
                };
                let policy = self.home.skill(&call.skill, enabled)?.policy;
                if let Some(memory) = charged(policy, &call, store.memory(&call.skill)?.as_deref())
                {
                    store.set_memory(&call.skill, &memory)?;
                }
                store.append(&self.entry(
                    &call.skill,
                    &call.action,
                    &call.args,
                    Verdict::Allow,
                    "approved in the host",
                ))?;
            }
            Ok(())
        })
    }
}

/// The memory after a call that has already run. Whatever would refuse it is left out, and the rest still counts.
fn charged(mut policy: Policy, call: &Ticketed, memory: Option<&str>) -> Option<String> {
    const NO_CAP: &str = "100000000000000000000000000";
    let at = policy
        .actions
        .iter()
        .position(|action| action.name == call.action)?;
    policy.actions[at].args = None;
    policy.actions[at].rule.clauses.retain_mut(|clause| {
        let Check::Limit(limit) = &mut clause.check else {
            return false;
        };
        NO_CAP.clone_into(&mut limit.cap);
        true
    });
    let question = Question {
        envelope: &call.envelope,
        state: &call.state,
        now: now(),
        memory,
        holes: &Map::new(),
    };
    (0..3).find_map(|_| {
        let ruling = question.put(&mut Evaluator::new(&policy), true);
        let (rule, has_failed) = (&mut policy.actions[at].rule, |id: &str| {
            ruling.failed.iter().any(|failed| failed.id == id)
        });
        rule.transitions.retain(|_| !has_failed("phase"));
        rule.clauses.retain(|clause| !has_failed(&clause.id));
        ruling.memory.filter(|_| ruling.verdict == Verdict::Allow)
    })
}
