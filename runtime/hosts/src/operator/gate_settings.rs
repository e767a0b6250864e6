//! `[gate]` in config.toml.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;

use crate::APPROVAL_SECONDS;

/// The gate's settings. Secrets stand in files of their own, named from the operator's folder.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct GateSettings {
    /// The broker's address. Several are separated by commas.
    pub url: String,
    pub user: Option<String>,
    pub password_file: Option<PathBuf>,
    pub token_file: Option<PathBuf>,
    pub nkey_file: Option<PathBuf>,
    pub credentials_file: Option<PathBuf>,
    pub tls_ca: Option<PathBuf>,
    pub tls_cert: Option<PathBuf>,
    pub tls_key: Option<PathBuf>,
    /// The address on which to serve Prometheus metrics.
    pub metrics: Option<String>,
    /// From each recipient to the enabled skill that guards it.
    #[serde(default)]
    pub recipients: BTreeMap<String, String>,
    /// The public key of each agent that logs in by nkey, for the printed configuration.
    #[serde(default)]
    pub nkeys: BTreeMap<String, String>,
    /// The folder in which the broker keeps its streams, for the printed configuration.
    pub store_dir: Option<String>,
    /// Whether a sender's name is believed even where the broker does not attest it.
    #[serde(default)]
    pub trust_senders: bool,
    inbox_bytes: Option<u32>,
    replicas: Option<u8>,
    unacknowledged: Option<u16>,
    acknowledge_ms: Option<u32>,
    approval_ms: Option<u32>,
    poll_ms: Option<u32>,
    state_ms: Option<u32>,
}

fn duration(millis: u32) -> Duration {
    Duration::from_millis(millis.into())
}

impl GateSettings {
    /// The room in all inboxes together.
    pub fn inbox_bytes(&self) -> u32 {
        self.inbox_bytes.unwrap_or(256 << 20)
    }

    /// How many copies of each stream JetStream keeps.
    pub fn replicas(&self) -> u8 {
        self.replicas.unwrap_or(1).max(1)
    }

    /// How many messages a recipient may hold before it has acknowledged one of them.
    pub fn unacknowledged(&self) -> u16 {
        self.unacknowledged.unwrap_or(1000).max(1)
    }

    /// How long a recipient may hold a message before it is delivered again.
    pub fn acknowledge_within(&self) -> Duration {
        duration(self.acknowledge_ms.unwrap_or(300_000).max(100))
    }

    /// How long a `confirm` waits for the operator.
    pub fn approval_seconds(&self) -> f64 {
        self.approval_ms
            .map_or(APPROVAL_SECONDS, |ms| f64::from(ms) / 1000.0)
    }

    /// How often the sources of state are copied into the broker.
    pub fn poll(&self) -> Duration {
        duration(self.poll_ms.unwrap_or(1000).max(10))
    }

    /// How long any state is believed, if the operator has said.
    pub fn state_lifetime(&self) -> Option<Duration> {
        self.state_ms.map(duration)
    }
}
