//! Calls that an agent has asked its user about. They are charged when the agent reports that they
//! ran.

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use skillguard_judge::json::{Object, to_raw};
use skillguard_judge::{Approved, HoleAnswers, PreparedPolicy, Request, State};

use super::{Attempt, LocalHost, Sequence, charge_stored, reservations};
use crate::operator::Skill;
use crate::operator::store::Store;
use crate::{APPROVAL_SECONDS, now};

/// One call of a ticket, as the database stores it.
#[derive(Serialize, Deserialize)]
struct TicketCall {
    skill: String,
    action: String,
    args: String,
    /// JSON text.
    envelope: String,
    /// JSON text of the state on which it was decided. A limit may sum a field of it.
    state: String,
    /// `action` is then a program's name, and nothing is charged.
    #[serde(default)]
    is_unbound: bool,
    /// Whether its success follows from that of the whole tool call.
    #[serde(default)]
    decides_status: bool,
}

fn damaged(error: serde_json::Error) -> String {
    format!("the record of an approved call is damaged: {error}")
}

/// Notes what to charge if the calls run, and reserves that meanwhile.
pub(super) fn issue(store: &Store, ticket: &str, sequence: &Sequence<'_>) -> Result<(), String> {
    let mut calls = Vec::new();
    for (Attempt { skill, call }, request) in sequence.attempts.iter().zip(&sequence.requests) {
        calls.push(TicketCall {
            skill: skill.name.clone(),
            action: call.action.clone(),
            args: call.args.clone(),
            envelope: request.envelope.to_string(),
            state: to_raw(&request.full_state()).to_string(),
            is_unbound: call.is_unbound(),
            decides_status: call.decides_status,
        });
    }
    store.issue_ticket(ticket, &json!(calls).to_string(), sequence.now)?;
    reservations::reserve(store, ticket, sequence, sequence.now + APPROVAL_SECONDS)
}

impl LocalHost<'_> {
    /// The calls under this ticket have run, so they count, even past a limit that has filled
    /// meanwhile.
    pub(crate) fn charge_ticket(&self, ticket: &str) -> Result<(), String> {
        let store = self.home.store()?;
        // Most tool calls have no ticket, and for those the database need not be locked.
        if !store.has_ticket(ticket)? {
            return Ok(());
        }
        store.atomically(|| {
            let Some(json) = store.take_ticket(ticket)? else {
                return Ok(());
            };
            let calls: Vec<TicketCall> = serde_json::from_str(&json).map_err(damaged)?;
            for (name, enabled) in &self.config.skills {
                let calls: Vec<_> = calls.iter().filter(|call| call.skill == *name).collect();
                if !calls.is_empty() {
                    self.charge_calls(&store, &self.home.skill(name, enabled)?, &calls)?;
                }
            }
            Ok(())
        })
    }

    /// The user has said no, so the calls under this ticket will not run.
    pub(crate) fn cancel_ticket(&self, ticket: &str) -> Result<(), String> {
        let store = self.home.store()?;
        store.atomically(|| store.take_ticket(ticket))?;
        Ok(())
    }

    fn charge_calls(
        &self,
        store: &Store,
        skill: &Skill,
        calls: &[&TicketCall],
    ) -> Result<(), String> {
        let mut messages = Vec::new();
        for call in calls.iter().filter(|call| !call.is_unbound) {
            let envelope: &RawValue = serde_json::from_str(&call.envelope).map_err(damaged)?;
            let state: Object = serde_json::from_str(&call.state).map_err(damaged)?;
            messages.push((envelope, state, call.decides_status));
        }
        let policy = PreparedPolicy::borrowed(&skill.policy);
        let no_more_facts = Object::new();
        let requests = messages
            .iter()
            .map(|(envelope, state, decides_status)| Request {
                skill: &skill.name,
                policy: &policy,
                envelope,
                call: None,
                state: State::Read(state),
                host: &no_more_facts,
                lease: None,
                holes: &HoleAnswers::NotAsked,
                approved: Approved::Everything,
                is_charged: false,
                is_reported: *decides_status,
            });
        charge_stored(store, &requests.collect::<Vec<_>>(), now())?;
        calls
            .iter()
            .try_for_each(|call| self.log_approved(store, &call.skill, &call.action, &call.args))
    }
}
