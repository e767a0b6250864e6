//! Tells the policies how a call has ended, for the moves that wait for that.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::json;
use skillguard_judge::{PreparedPolicy, settle};

use super::{LocalHost, Sequence, stored_memory};
use crate::now;

/// A task whose result some skills wait for.
#[derive(Serialize, Deserialize)]
pub struct Awaited {
    task: String,
    skills: BTreeSet<String>,
}

impl Awaited {
    pub(super) fn of(sequence: &Sequence<'_>) -> Option<Awaited> {
        let requests = sequence.requests.iter();
        let waiting =
            requests.filter(|request| request.rule().is_some_and(|rule| rule.awaits_result()));
        let skills: BTreeSet<_> = waiting.map(|request| request.skill.to_owned()).collect();
        let task = sequence.task.to_owned();
        (!skills.is_empty()).then_some(Awaited { task, skills })
    }

    /// What two groups of calls of one task wait for.
    pub(super) fn of_both(one: Option<Awaited>, other: Option<Awaited>) -> Option<Awaited> {
        one.into_iter().chain(other).reduce(|mut both, other| {
            both.skills.extend(other.skills);
            both
        })
    }
}

/// The name under which the task of an agent's call is stored among the tickets.
fn result_ticket(ticket: &str) -> String {
    format!("result of {ticket}")
}

impl LocalHost<'_> {
    /// Makes the moves that wait for the task if it has completed, and drops them if not.
    pub fn report(&self, awaited: &Awaited, has_completed: bool) -> Result<(), String> {
        let store = self.home.store()?;
        for name in &awaited.skills {
            let Some(enabled) = self.config.skills.get(name) else {
                continue;
            };
            let policy = PreparedPolicy::owned(self.home.skill(name, enabled)?.policy);
            store.atomically(|| {
                let memory = stored_memory(&store, name)?;
                match settle(&policy, &memory, &awaited.task, has_completed, now()) {
                    Some(settled) => store.set_memory(name, &settled),
                    None => Ok(()),
                }
            })?;
        }
        Ok(())
    }

    /// Notes that the agent's report under this ticket is the task's result.
    pub(crate) fn expect_report(&self, ticket: &str, awaited: &Awaited) -> Result<(), String> {
        let json = json!(awaited).to_string();
        self.home
            .store()?
            .issue_ticket(&result_ticket(ticket), &json, now())
    }

    /// Takes the agent's report on the call under this ticket.
    pub(crate) fn report_ticket(&self, ticket: &str, has_completed: bool) -> Result<(), String> {
        let store = self.home.store()?;
        let ticket = result_ticket(ticket);
        if !store.has_ticket(&ticket)? {
            return Ok(());
        }
        let json = store.atomically(|| store.take_ticket(&ticket))?;
        match json.and_then(|json| serde_json::from_str(&json).ok()) {
            Some(awaited) => self.report(&awaited, has_completed),
            None => Ok(()),
        }
    }
}
