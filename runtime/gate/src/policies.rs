//! The pinned policies, by recipient.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::Arc;

use jsonschema::{Retrieve, Uri, Validator};
use serde::Deserialize;
use serde_json::Value;
use skillguard_format::spelling::clipped;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::{Config, Enabled};
use skillguard_judge::PreparedPolicy;
use tokio::sync::{Mutex, MutexGuard};

use crate::envelope::Envelope;
use crate::memory::Delivered;
use crate::names;

pub(crate) struct Policies {
    pub config: Config,
    pub recipients: BTreeMap<String, Arc<Guarded>>,
}

/// One skill's policy. The recipients that it guards share it, and so does each reload that keeps it.
pub(crate) struct Guarded {
    /// The skill's name.
    pub skill: String,
    pub policy: PreparedPolicy<'static>,
    /// The digests of the pinned policy and schema.
    version: String,
    schema: Option<Validator>,
    turn: Mutex<()>,
    pub delivered: Delivered,
}

/// As `skillc enable` pinned it.
#[derive(Deserialize)]
struct PinnedSchema {
    root: String,
    files: HashMap<String, Value>,
}

impl Retrieve for PinnedSchema {
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let path = uri.path().decode().to_string_lossy().into_owned();
        let by_id = || {
            self.files
                .values()
                .find(|schema| schema["$id"] == uri.as_str())
        };
        let by_name = || {
            self.files
                .iter()
                .find(|(own, _)| own.rsplit('/').next() == path.rsplit('/').next())
                .map(|(_, schema)| schema)
        };
        Ok(self
            .files
            .get(&path)
            .or_else(by_id)
            .or_else(by_name)
            .ok_or("it is not among the policy's schemas")?
            .clone())
    }
}

fn validator(pinned: &str) -> Result<Validator, String> {
    let pinned: PinnedSchema = serde_json::from_str(pinned).map_err(|error| error.to_string())?;
    let root = pinned
        .files
        .get(&pinned.root)
        .ok_or("its first file is missing")?
        .clone();
    let escape = |byte: u8| {
        if byte.is_ascii_alphanumeric() || b"/._-".contains(&byte) {
            char::from(byte).to_string()
        } else {
            format!("%{byte:02X}")
        }
    };
    let base = format!(
        "file://{}",
        pinned.root.bytes().map(escape).collect::<String>()
    );
    let options = jsonschema::options()
        .with_base_uri(base)
        .should_validate_formats(true)
        .with_retriever(pinned);
    options.build(&root).map_err(|error| error.to_string())
}

fn version_of(enabled: &Enabled) -> String {
    match &enabled.envelope_schema {
        Some(schema) => format!("{}+{schema}", enabled.policy),
        None => enabled.policy.clone(),
    }
}

impl Guarded {
    fn load(home: &Home, name: &str, enabled: &Enabled) -> Result<Guarded, String> {
        let skill = home.skill(name, enabled)?;
        let schema = enabled.envelope_schema.as_ref().map(|digest| {
            validator(&home.pinned(name, digest)?)
                .map_err(|why| format!("the envelope schema of `{name}` cannot be used: {why}"))
        });
        Ok(Guarded {
            skill: skill.name,
            policy: PreparedPolicy::owned(skill.policy),
            version: version_of(enabled),
            schema: schema.transpose()?,
            turn: Mutex::default(),
            delivered: Delivered::default(),
        })
    }

    /// Waits until no other request of this replica is changing the memory, if the policy has one.
    pub async fn take_turn(&self) -> Option<MutexGuard<'_, ()>> {
        if !self.policy.remembers() {
            return None;
        }
        Some(self.turn.lock().await)
    }

    /// What the author's envelope schema finds wrong with a message, if anything.
    pub fn schema_violation(&self, envelope: &Envelope) -> Option<String> {
        let schema = self.schema.as_ref()?;
        let message = serde_json::from_str(&envelope.text).unwrap_or_default();
        let error = schema.validate(&message).err()?;
        let why = format!("at `{}`: {}", error.instance_path(), error.masked());
        Some(clipped(why, 300))
    }
}

impl Policies {
    /// A recipient whose skill is no longer enabled is left out, and so denied.
    pub fn load(home: &Home, config: Config, old: Option<&Policies>) -> Result<Policies, String> {
        let mut recipients: BTreeMap<String, Arc<Guarded>> = BTreeMap::new();
        for (recipient, skill) in &config.gate_settings()?.recipients {
            if !names::is_token(recipient) {
                return Err(format!(
                    "the recipient `{recipient}` needs a name of 1 to 64 letters, digits, `_` and `-`"
                ));
            }
            let enabled = match config.skills.get(skill) {
                Some(enabled) => enabled,
                None if old.is_some() => continue,
                None => {
                    return Err(format!(
                        "the skill `{skill}` of {recipient} is not enabled; run `skillc enable --host none` on it"
                    ));
                }
            };
            let is_same = |known: &&Arc<Guarded>| {
                known.skill == *skill && known.version == version_of(enabled)
            };
            let known = recipients
                .values()
                .chain(old.iter().flat_map(|old| old.recipients.values()))
                .find(is_same)
                .cloned();
            recipients.insert(
                recipient.clone(),
                known.map_or_else(|| Guarded::load(home, skill, enabled).map(Arc::new), Ok)?,
            );
        }
        Ok(Policies { config, recipients })
    }

    pub fn versions(&self) -> BTreeMap<String, String> {
        self.recipients
            .iter()
            .map(|(recipient, guarded)| (recipient.clone(), guarded.version.clone()))
            .collect()
    }

    pub fn skills(&self) -> impl Iterator<Item = &str> {
        self.recipients
            .values()
            .map(|guarded| guarded.skill.as_str())
            .collect::<BTreeSet<_>>()
            .into_iter()
    }

    pub fn has_sources(&self, skill: &str) -> bool {
        self.config.state.iter().any(|source| source.serves(skill))
    }
}
