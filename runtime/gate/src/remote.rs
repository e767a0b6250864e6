//! The operator's commands, on a running gate's broker.

use std::time::Duration;

use serde_json::{Value, json};
use skillguard_hosts::now;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::Config;
use skillguard_judge::Lease;
use tokio::runtime::Runtime;

use crate::approvals::{Answer, Waiting};
use crate::broker::Broker;
use crate::{connection, names, runtime, streams};

/// Long enough for a gate to ask a model about holes.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(30);

/// The operator's connection to the gate's broker. Each method waits for its result.
pub struct Remote {
    broker: Broker,
    runtime: Runtime,
}

impl Remote {
    /// Connects, and sets up the streams if no gate has yet. `None` if no gate is configured.
    pub fn connect(home: &Home, config: &Config) -> Result<Option<Remote>, String> {
        let Some(settings) = &config.gate else {
            return Ok(None);
        };
        let runtime = runtime()?;
        let options = connection::options(settings, &home.path)?;
        let broker = runtime.block_on(Broker::connect(settings, options))?;
        let inboxes = runtime.block_on(broker.jetstream.get_stream(names::INBOX));
        if inboxes.is_err() {
            runtime.block_on(streams::create(&broker, settings))?;
        }
        Ok(Some(Remote { broker, runtime }))
    }

    /// Stores the leases, each in place of any for the same sender and action.
    pub fn grant(&self, leases: &[Lease]) -> Result<(), String> {
        for lease in leases {
            let key = names::lease_key(&lease.grantee, &lease.action);
            let json = json!(lease).to_string();
            self.runtime
                .block_on(self.broker.put(names::STATE, &key, json))?;
        }
        Ok(())
    }

    /// Takes back the leases for an action, from one sender or from all. Returns how many there
    /// were.
    pub fn revoke(&self, action: &str, grantee: Option<&str>) -> Result<usize, String> {
        let mut leases = self.leases()?;
        leases.retain(|lease| {
            lease.action == action && grantee.is_none_or(|grantee| lease.grantee == grantee)
        });
        for lease in &leases {
            let key = names::lease_key(&lease.grantee, action);
            self.runtime
                .block_on(self.broker.delete(names::STATE, &key))?;
        }
        Ok(leases.len())
    }

    /// The leases that have not expired.
    pub fn leases(&self) -> Result<Vec<Lease>, String> {
        let mut leases = Vec::new();
        for (_, json) in self
            .runtime
            .block_on(self.broker.entries(names::STATE, "lease."))?
        {
            if let Ok(lease) = serde_json::from_str::<Lease>(&json)
                && lease.expires_at > now()
            {
                leases.push(lease);
            }
        }
        Ok(leases)
    }

    /// The id and the summary of each message that waits for the operator.
    pub fn waiting(&self) -> Result<Vec<(String, String)>, String> {
        let mut all = Vec::new();
        for (id, json) in self
            .runtime
            .block_on(self.broker.entries(names::APPROVALS, ""))?
        {
            if let Ok(waiting) = serde_json::from_str::<Waiting>(&json)
                && waiting.expires_at > now()
            {
                all.push((id, waiting.summary));
            }
        }
        Ok(all)
    }

    /// Says yes or no. Gives the gate's decision on fresh state, or `None` if nothing waits under
    /// the id.
    pub fn answer(&self, id: &str, approve: bool) -> Result<Option<Value>, String> {
        let answer = Answer {
            id: id.to_owned(),
            approve,
        };
        let request = async_nats::Request::new()
            .payload(json!(answer).to_string().into())
            .timeout(Some(ANSWER_TIMEOUT));
        let reply = self
            .runtime
            .block_on(self.broker.client.send_request(names::ANSWERS, request));
        let reply = reply.map_err(|error| format!("no gate answered: {error}"))?;
        serde_json::from_slice(&reply.payload)
            .map_err(|error| format!("the gate's answer cannot be read: {error}"))
    }
}
