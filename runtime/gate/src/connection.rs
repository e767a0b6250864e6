//! How the gate reaches the broker, from `[gate]` in config.toml.

use std::path::{Path, PathBuf};

use async_nats::{ConnectOptions, ServerAddr};
use skillguard_hosts::files;
use skillguard_hosts::operator::config::GateSettings;

const MAX_SECRET_BYTES: usize = 1 << 20;

pub(crate) fn addresses(settings: &GateSettings) -> Result<Vec<ServerAddr>, String> {
    let urls = settings.url.split(',');
    let addresses: Result<_, _> = urls.map(|url| url.trim().parse()).collect();
    addresses.map_err(|error| format!("`url` under `[gate]` cannot be read: {error}"))
}

/// What the file holds, if a setting names one. It is named from `folder`, the operator's.
pub(crate) fn secret(file: &Option<PathBuf>, folder: &Path) -> Result<Option<String>, String> {
    let Some(file) = file else {
        return Ok(None);
    };
    let text = files::read(&folder.join(file), MAX_SECRET_BYTES)?;
    Ok(Some(text.trim().to_owned()))
}

/// The login and the certificates. Their files are named from `folder`, the operator's.
pub(crate) fn options(settings: &GateSettings, folder: &Path) -> Result<ConnectOptions, String> {
    let secret = |file| secret(file, folder);
    let mut options = ConnectOptions::new()
        .name("skillc gate")
        .max_reconnects(None);
    if let Some(user) = &settings.user {
        let password = secret(&settings.password_file)?.unwrap_or_default();
        options = options.user_and_password(user.clone(), password);
    }
    if let Some(token) = secret(&settings.token_file)? {
        options = options.token(token);
    }
    if let Some(seed) = secret(&settings.nkey_file)? {
        options = options.nkey(seed);
    }
    if let Some(credentials) = secret(&settings.credentials_file)? {
        options = options
            .credentials(&(credentials + "\n"))
            .map_err(|error| format!("cannot read the gate's credentials: {error}"))?;
    }
    if let Some(authority) = &settings.tls_ca {
        options = options
            .add_root_certificates(folder.join(authority))
            .require_tls(true);
    }
    match (&settings.tls_cert, &settings.tls_key) {
        (Some(certificate), Some(key)) => Ok(options
            .add_client_certificate(folder.join(certificate), folder.join(key))
            .require_tls(true)),
        (None, None) => Ok(options),
        (Some(_), None) | (None, Some(_)) => Err("`tls_cert` and `tls_key` go together".to_owned()),
    }
}
