//! `skillc gate`: guards the messages between agents, on NATS JetStream.
//!
//! `server` takes each request from the broker, and `flow` is the one way from there to a reply.
//! The decision itself is `skillguard_judge`'s.
//!
//! This crate serves the `skillc` binary, and is not a stable interface.

mod approvals;
mod attestation;
mod batch;
mod broker;
mod connection;
mod delivery;
mod entry;
mod envelope;
mod facts;
mod flow;
mod leases;
mod log;
mod memory;
mod metrics;
mod names;
mod policies;
mod quota;
mod remote;
mod report;
mod response;
mod schema;
mod server;
mod server_config;
mod state;
mod streams;
mod update;
mod upkeep;
mod version;

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::GateSettings;

use crate::broker::Broker;
use crate::metrics::Metrics;
use crate::policies::Policies;
pub use crate::remote::Remote;
pub use crate::server::serve;
pub use crate::server_config::{NO_STORE_DIR, server_config};

/// One running gate. Several may share a broker, and are then called replicas.
struct Gate {
    home: Home,
    /// `[gate]` as it was when the gate started.
    settings: GateSettings,
    broker: Broker,
    policies: RwLock<Arc<Policies>>,
    metrics: Arc<Metrics>,
}

impl Gate {
    /// The policies of this moment. A request keeps those that it started with.
    fn policies(&self) -> Arc<Policies> {
        self.policies
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .clone()
    }

    fn set_policies(&self, policies: Policies) {
        *self
            .policies
            .write()
            .unwrap_or_else(PoisonError::into_inner) = Arc::new(policies);
    }
}

/// Locks the mutex even if it is poisoned: a panic in one request must not take the rest with it.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn runtime() -> Result<tokio::runtime::Runtime, String> {
    tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .map_err(|error| format!("cannot start: {error}"))
}
