//! `[gate]` in config.toml. Secrets stand in files of their own, named from the operator's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use async_nats::{ConnectOptions, ServerAddr};
use serde::Deserialize;

use crate::files;
use crate::local::APPROVAL_SECONDS;
use crate::operator::config::Config;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Settings {
    /// Several are separated by commas.
    url: String,
    user: Option<String>,
    password_file: Option<PathBuf>,
    token_file: Option<PathBuf>,
    nkey_file: Option<PathBuf>,
    credentials_file: Option<PathBuf>,
    tls_ca: Option<PathBuf>,
    tls_cert: Option<PathBuf>,
    tls_key: Option<PathBuf>,
    /// Where to serve Prometheus metrics.
    pub(super) metrics: Option<String>,
    /// From each recipient to an enabled skill.
    #[serde(default)]
    pub(super) recipients: BTreeMap<String, String>,
    pub(super) replicas: Option<u8>,
    pub(super) inbox_bytes: Option<u32>,
    approval_ms: Option<u32>,
    poll_ms: Option<u32>,
}

impl Settings {
    pub(super) fn of(config: &Config) -> Result<&Settings, String> {
        config.gate.as_ref().ok_or_else(|| {
            "config.toml has no `[gate]`; give it the broker's `url`, and `[gate.recipients]`"
                .to_owned()
        })
    }

    /// How long a `confirm` waits for the operator.
    pub(super) fn approval_seconds(&self) -> f64 {
        self.approval_ms
            .map_or(APPROVAL_SECONDS, |ms| f64::from(ms) / 1000.0)
    }

    pub(super) fn poll(&self) -> Duration {
        Duration::from_millis(self.poll_ms.unwrap_or(1000).max(10).into())
    }

    pub(super) fn addresses(&self) -> Result<Vec<ServerAddr>, String> {
        let addresses = self
            .url
            .split(',')
            .map(|url| url.trim().parse())
            .collect::<Result<_, _>>();
        addresses.map_err(|error| format!("`url` under `[gate]` cannot be read: {error}"))
    }

    pub(super) fn connect_options(&self, folder: &Path) -> Result<ConnectOptions, String> {
        let secret = |file: &Option<PathBuf>| {
            file.as_ref()
                .map(|file| {
                    Ok::<_, String>(files::read(&folder.join(file), 1 << 20)?.trim().to_owned())
                })
                .transpose()
        };
        let mut options = ConnectOptions::new()
            .name("skillc gate")
            .max_reconnects(None);
        if let Some(user) = &self.user {
            options = options.user_and_password(
                user.clone(),
                secret(&self.password_file)?.unwrap_or_default(),
            );
        }
        options = secret(&self.token_file)?
            .into_iter()
            .fold(options, ConnectOptions::token);
        options = secret(&self.nkey_file)?
            .into_iter()
            .fold(options, ConnectOptions::nkey);
        if let Some(credentials) = secret(&self.credentials_file)? {
            options = options
                .credentials(&(credentials + "\n"))
                .map_err(|error| format!("cannot read the gate's credentials: {error}"))?;
        }
        if let Some(authority) = &self.tls_ca {
            options = options
                .add_root_certificates(folder.join(authority))
                .require_tls(true);
        }
        match (&self.tls_cert, &self.tls_key) {
            (Some(certificate), Some(key)) => Ok(options
                .add_client_certificate(folder.join(certificate), folder.join(key))
                .require_tls(true)),
            (None, None) => Ok(options),
            _ => Err("`tls_cert` and `tls_key` go together".to_owned()),
        }
    }
}
