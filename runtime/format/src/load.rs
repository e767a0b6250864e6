//! Reads bundles and plain Skillguard files. Anything doubtful is refused.

use std::collections::HashMap;
use std::fmt::{self, Display, Formatter};

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;

use crate::bundle::{FORMAT, Policy};
use crate::plain::Plain;
use crate::validate::validate;

/// Why a policy could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(String);

impl Display for LoadError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

impl Policy {
    /// Loads a bundle (`policy.json`) or one plain Skillguard policy.
    pub fn from_json(json: &str) -> Result<Policy, LoadError> {
        let json = json.strip_prefix('\u{feff}').unwrap_or(json);
        read_as::<IgnoredAny>(json, "valid JSON")?;
        let members: HashMap<String, &RawValue> = read_as(json, "a policy")?;
        let policy = match members.get("format") {
            Some(format) => read_bundle(json, format.get())?,
            None => read_plain(json)?,
        };
        validate(&policy).map_err(LoadError)?;
        Ok(policy)
    }
}

/// Reads a bundle whose `format` is spelled so.
fn read_bundle(json: &str, format: &str) -> Result<Policy, LoadError> {
    if !(1..=FORMAT).any(|known| format == known.to_string()) {
        return Err(LoadError(format!(
            "this bundle has format {format}, and this release reads formats 1 to {FORMAT}; \
             upgrade, or build the policy again"
        )));
    }
    read_as(json, "a bundle")
}

/// Reads a plain Skillguard file as a policy with one action.
fn read_plain(json: &str) -> Result<Policy, LoadError> {
    let plain: Plain = read_as(json, "a plain Skillguard policy")?;
    // serde lets a key repeat inside a constant.
    if let Err(flaw) = skillguard_core::validate(json) {
        let message = format!("the policy {} at byte {}", flaw.problem, flaw.offset);
        return Err(LoadError(message));
    }
    let mut policy = Policy::named(&plain.action);
    policy.actions.push(plain.into_action().map_err(LoadError)?);
    Ok(policy)
}

/// Reads the JSON as a `T`, which an error calls `what`.
fn read_as<'j, T: Deserialize<'j>>(json: &'j str, what: &str) -> Result<T, LoadError> {
    serde_json::from_str(json).map_err(|error| LoadError(format!("not {what}: {error}")))
}
