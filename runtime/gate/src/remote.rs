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
use crate::{connection, leases, names, runtime, streams};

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
            runtime.block_on(streams::set_up(&broker, settings, &[]))?;
        }
        Ok(Some(Remote { broker, runtime }))
    }

    /// Stores the leases, each in place of any for the same requests.
    pub fn grant(&self, granted: &[Lease]) -> Result<(), String> {
        for lease in granted {
            self.change_leases_like(lease, |leases| {
                leases.retain(|earlier| !lease.replaces(earlier));
                leases.insert(0, lease.clone());
            })?;
        }
        Ok(())
    }

    /// Takes back the leases that `is_meant` picks. Returns how many there were.
    pub fn revoke(&self, is_meant: impl Fn(&Lease) -> bool) -> Result<usize, String> {
        let mut meant = self.leases()?;
        meant.retain(&is_meant);
        for lease in &meant {
            self.change_leases_like(lease, |leases| leases.retain(|other| !is_meant(other)))?;
        }
        Ok(meant.len())
    }

    /// Changes the leases that have the same sender and action.
    fn change_leases_like(
        &self,
        lease: &Lease,
        edit: impl Fn(&mut Vec<Lease>),
    ) -> Result<(), String> {
        let changed = leases::change(&self.broker, &lease.grantee, &lease.action, edit);
        self.runtime.block_on(changed)
    }

    /// The leases that still hold.
    pub fn leases(&self) -> Result<Vec<Lease>, String> {
        let entries = self
            .runtime
            .block_on(self.broker.entries(names::STATE, "lease."))?;
        Ok(entries
            .iter()
            .flat_map(|(_, json)| leases::parse(json))
            .collect())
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
    /// the id. A yes that `lasts` some seconds also holds for the same request in that time.
    pub fn answer(
        &self,
        id: &str,
        approve: bool,
        lasts: Option<f64>,
    ) -> Result<Option<Value>, String> {
        let answer = Answer {
            id: id.to_owned(),
            approve,
            lasts,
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
