//! The pinned policies, by recipient.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::{Config, Enabled, Source};
use skillguard_judge::PreparedPolicy;

use crate::batch::Batches;
use crate::delivery::Delivered;
use crate::names;
use crate::schema::EnvelopeSchema;

/// What the operator's folder said at one moment.
pub(crate) struct Policies {
    pub config: Config,
    pub recipients: BTreeMap<String, Arc<Guarded>>,
}

/// One skill's policy. The recipients that it guards share it, and so does each reload that keeps
/// it.
pub(crate) struct Guarded {
    /// The skill's name.
    pub skill: String,
    pub policy: PreparedPolicy<'static>,
    pub schema: Option<EnvelopeSchema>,
    pub delivered: Delivered,
    /// The digests of the pinned policy and schema.
    pub version: String,
    pub batches: Batches,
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
            EnvelopeSchema::from_pinned(&home.pinned(name, digest)?)
                .map_err(|why| format!("the envelope schema of `{name}` cannot be used: {why}"))
        });
        Ok(Guarded {
            skill: skill.name,
            policy: PreparedPolicy::owned(skill.policy),
            schema: schema.transpose()?,
            delivered: Delivered::default(),
            version: version_of(enabled),
            batches: Batches::default(),
        })
    }
}

impl Policies {
    /// Loads each recipient's policy, or takes it over from `old` if it has not changed. On a
    /// reload, a recipient whose skill is no longer enabled is left out, and so denied.
    pub fn load(home: &Home, config: Config, old: Option<&Policies>) -> Result<Policies, String> {
        let mut loaded: Vec<Arc<Guarded>> = Vec::new();
        if let Some(old) = old {
            loaded.extend(old.recipients.values().cloned());
        }
        let mut recipients = BTreeMap::new();
        for (recipient, skill) in &config.gate_settings()?.recipients {
            if !names::is_token(recipient) {
                let rule = names::TOKEN_RULE;
                return Err(format!(
                    "the recipient `{recipient}` needs a name of {rule}"
                ));
            }
            let Some(enabled) = config.skills.get(skill) else {
                if old.is_some() {
                    continue;
                }
                return Err(format!(
                    "the skill `{skill}` of {recipient} is not enabled; \
                     run `skillc enable --host none` on it"
                ));
            };
            let version = version_of(enabled);
            let same = loaded
                .iter()
                .find(|known| known.skill == *skill && known.version == version);
            let guarded = match same {
                Some(guarded) => guarded.clone(),
                None => Arc::new(Guarded::load(home, skill, enabled)?),
            };
            loaded.push(guarded.clone());
            recipients.insert(recipient.clone(), guarded);
        }
        Ok(Policies { config, recipients })
    }

    pub fn recipient_names(&self) -> Vec<String> {
        self.recipients.keys().cloned().collect()
    }

    /// The version of each recipient's policy.
    pub fn versions(&self) -> BTreeMap<String, String> {
        let recipients = self.recipients.iter();
        recipients
            .map(|(recipient, guarded)| (recipient.clone(), guarded.version.clone()))
            .collect()
    }

    /// The skills that guard some recipient.
    pub fn skills(&self) -> BTreeSet<&str> {
        self.recipients
            .values()
            .map(|guarded| guarded.skill.as_str())
            .collect()
    }

    /// The skill's sources that are copied into the broker.
    pub fn copied_sources(&self, skill: &str) -> Vec<&Source> {
        let mut sources = self.config.sources_of(skill);
        sources.retain(|source| !source.depends_on_call());
        sources
    }
}
