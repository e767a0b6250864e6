//! Calls that an agent has asked its user about. They are charged when the agent reports that they
//! ran.

use serde::{Deserialize, Serialize};
use serde_json::json;
use serde_json::value::RawValue;
use skillguard_judge::json::{Object, to_raw};
use skillguard_judge::{Approved, HoleAnswers, PreparedPolicy, Request, State};

use super::{Attempt, LocalHost, Sequence, charge_stored, reservations};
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
            calls
                .iter()
                .try_for_each(|call| self.charge_call(&store, call))
        })
    }

    /// The user has said no, so the calls under this ticket will not run.
    pub(crate) fn cancel_ticket(&self, ticket: &str) -> Result<(), String> {
        let store = self.home.store()?;
        store.atomically(|| store.take_ticket(ticket))?;
        Ok(())
    }

    fn charge_call(&self, store: &Store, call: &TicketCall) -> Result<(), String> {
        let Some(enabled) = self.config.skills.get(&call.skill) else {
            return Ok(());
        };
        if !call.is_unbound {
            let skill = self.home.skill(&call.skill, enabled)?;
            let envelope: &RawValue = serde_json::from_str(&call.envelope).map_err(damaged)?;
            let state: Object = serde_json::from_str(&call.state).map_err(damaged)?;
            let request = Request {
                skill: &call.skill,
                policy: &PreparedPolicy::borrowed(&skill.policy),
                envelope,
                call: None,
                state: State::Read(&state),
                lease: None,
                holes: &HoleAnswers::NotAsked,
                approved: Approved::Everything,
                is_charged: false,
            };
            charge_stored(store, &request, now())?;
        }
        self.log_approved(store, &call.skill, &call.action, &call.args)
    }
}
