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
use crate::{names, runtime};

pub struct Remote {
    broker: Broker,
    runtime: Runtime,
}

impl Remote {
    /// `None` if no gate is configured.
    pub fn connect(home: &Home, config: &Config) -> Result<Option<Remote>, String> {
        let Some(settings) = &config.gate else {
            return Ok(None);
        };
        let runtime = runtime()?;
        let broker = runtime.block_on(Broker::connect(settings, &home.path, false))?;
        if runtime
            .block_on(broker.jetstream.get_stream(names::INBOX))
            .is_err()
        {
            runtime.block_on(broker.prepare(settings))?;
        }
        Ok(Some(Remote { broker, runtime }))
    }

    pub fn grant(&self, leases: &[Lease]) -> Result<(), String> {
        leases.iter().try_for_each(|lease| {
            let key = names::lease_key(&lease.grantee, &lease.action);
            self.runtime
                .block_on(
                    self.broker
                        .put(names::STATE, &key, json!(lease).to_string(), None),
                )
                .map(drop)
        })
    }

    /// Returns how many there were.
    pub fn revoke(&self, action: &str, grantee: Option<&str>) -> Result<usize, String> {
        let mut leases = self.leases()?;
        leases.retain(|lease| {
            lease.action == action && grantee.is_none_or(|grantee| lease.grantee == grantee)
        });
        let delete = |lease: &Lease| {
            self.runtime.block_on(
                self.broker
                    .delete(names::STATE, &names::lease_key(&lease.grantee, action)),
            )
        };
        leases.iter().try_for_each(delete).map(|()| leases.len())
    }

    pub fn leases(&self) -> Result<Vec<Lease>, String> {
        let entries = self
            .runtime
            .block_on(self.broker.entries(names::STATE, "lease."))?;
        Ok(entries
            .iter()
            .filter_map(|(_, json)| serde_json::from_str::<Lease>(json).ok())
            .filter(|lease| lease.expires_at > now())
            .collect())
    }

    /// Each id, with what it is for.
    pub fn waiting(&self) -> Result<Vec<(String, String)>, String> {
        let entries = self
            .runtime
            .block_on(self.broker.entries(names::APPROVALS, ""))?
            .into_iter();
        let all = entries
            .filter_map(|(id, json)| Some((id, serde_json::from_str::<Waiting>(&json).ok()?)));
        Ok(all
            .filter(|(_, waiting)| waiting.expires_at > now())
            .map(|(id, waiting)| (id, waiting.summary))
            .collect())
    }

    /// The gate's decision on fresh state, or `None` if nothing waits under the id.
    pub fn answer(&self, id: &str, approve: bool) -> Result<Option<Value>, String> {
        let request = async_nats::Request::new().payload(
            json!(Answer {
                id: id.to_owned(),
                approve
            })
            .to_string()
            .into(),
        );
        let reply = self.runtime.block_on(self.broker.client.send_request(
            names::ANSWERS,
            request.timeout(Some(Duration::from_secs(30))),
        ));
        let reply = reply.map_err(|error| format!("no gate answered: {error}"))?;
        serde_json::from_slice(&reply.payload)
            .map_err(|error| format!("the gate's answer cannot be read: {error}"))
    }
}
