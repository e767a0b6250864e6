//! The pinned policies, by recipient.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::sync::{Arc, Mutex};

use jsonschema::{Retrieve, Uri, Validator};
use serde::Deserialize;
use serde_json::Value;
use skillguard_format::bundle::Check;
use skillguard_format::{Evaluator, Policy};

use super::memory::Delivered;
use super::names;
use super::settings::Settings;
use crate::operator::config::{Config, Enabled};
use crate::operator::{Home, Skill};
use crate::ruling::{Question, Ruling};

pub(super) struct Policies {
    pub config: Config,
    pub recipients: BTreeMap<String, Arc<Guarded>>,
}

pub(super) struct Guarded {
    pub skill: Skill,
    /// The policy, and the same without phases and limits, for a message that has been charged already.
    evaluators: Mutex<[Evaluator; 2]>,
    pub schema: Option<Validator>,
    pub remembers: bool,
    /// A replica changes the memory one request at a time.
    pub turn: tokio::sync::Mutex<()>,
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

fn without_memory(mut policy: Policy) -> Policy {
    policy.phases.clear();
    for rule in policy
        .actions
        .iter_mut()
        .map(|action| &mut action.rule)
        .chain(policy.events.iter_mut().map(|event| &mut event.rule))
    {
        rule.transitions.clear();
        rule.clauses
            .retain(|clause| !matches!(clause.check, Check::Limit(_)));
    }
    policy
}

impl Guarded {
    fn load(home: &Home, name: &str, enabled: &Enabled) -> Result<Guarded, String> {
        let skill = home.skill(name, enabled)?;
        let schema = enabled.envelope_schema.as_ref().map(|digest| {
            validator(&home.pinned(name, digest)?)
                .map_err(|why| format!("the envelope schema of `{name}` cannot be used: {why}"))
        });
        Ok(Guarded {
            evaluators: Mutex::new(
                [&skill.policy, &without_memory(skill.policy.clone())].map(Evaluator::new),
            ),
            schema: schema.transpose()?,
            remembers: !skill.policy.phases.is_empty() || !skill.policy.counters().is_empty(),
            turn: Default::default(),
            delivered: Delivered::default(),
            skill,
        })
    }

    pub fn decide(&self, question: &Question<'_>, confirmed: bool, is_charged: bool) -> Ruling {
        match self.evaluators.lock() {
            Ok(mut evaluators) => question.put(&mut evaluators[usize::from(is_charged)], confirmed),
            Err(_) => Ruling::denial("policy", "the evaluator has failed, which is a bug"),
        }
    }

    fn version(&self) -> String {
        let Enabled {
            policy,
            envelope_schema,
            ..
        } = &self.skill.enabled;
        [Some(policy), envelope_schema.as_ref()]
            .into_iter()
            .flatten()
            .cloned()
            .collect::<Vec<_>>()
            .join("+")
    }
}

impl Policies {
    /// A recipient whose skill is no longer enabled is left out, and so denied.
    pub fn load(home: &Home, config: Config, old: Option<&Policies>) -> Result<Policies, String> {
        let mut recipients: BTreeMap<String, Arc<Guarded>> = BTreeMap::new();
        for (recipient, skill) in &Settings::of(&config)?.recipients {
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
                let own = &known.skill.enabled;
                known.skill.name == *skill
                    && (&own.policy, &own.envelope_schema)
                        == (&enabled.policy, &enabled.envelope_schema)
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
            .map(|(recipient, guarded)| (recipient.clone(), guarded.version()))
            .collect()
    }

    pub fn skills(&self) -> impl Iterator<Item = &str> {
        self.recipients
            .values()
            .map(|guarded| guarded.skill.name.as_str())
            .collect::<BTreeSet<_>>()
            .into_iter()
    }

    pub fn has_sources(&self, skill: &str) -> bool {
        self.config.state.iter().any(|source| source.serves(skill))
    }
}
