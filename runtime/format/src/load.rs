//! Reads bundles and plain Skillguard files. Anything doubtful is refused.

use std::collections::{HashMap, HashSet};
use std::fmt::{self, Display, Formatter};

use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use skillguard_core::envelope::{MESSAGE_TYPES, TASK_STATES};
use skillguard_core::{Decimal, MAX_DEPTH};

use crate::bundle::{Check, FORMAT, Policy, RESERVED_IDS, Rule};
use crate::condition::{Condition, Term};
use crate::plain::Plain;
use crate::shape::Shape;
use crate::spelling::quoted;

/// Why a policy could not be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LoadError(String);

impl Display for LoadError {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl std::error::Error for LoadError {}

fn not_a(what: &str) -> impl Fn(serde_json::Error) -> LoadError {
    move |error| LoadError(format!("not {what}: {error}"))
}

impl Policy {
    /// Loads a bundle (`policy.json`) or one plain Skillguard policy.
    pub fn from_json(json: &str) -> Result<Policy, LoadError> {
        let json = json.strip_prefix('\u{feff}').unwrap_or(json);
        serde_json::from_str::<IgnoredAny>(json).map_err(not_a("valid JSON"))?;
        let top: HashMap<String, &RawValue> =
            serde_json::from_str(json).map_err(not_a("a policy"))?;
        let policy = match top.get("format").map(|format| format.get()) {
            Some(format) if format == FORMAT.to_string() => {
                serde_json::from_str(json).map_err(not_a("a bundle"))?
            }
            Some(format) => {
                return Err(LoadError(format!(
                    "this bundle has format {format}, and this release reads format {FORMAT}; \
                     upgrade, or build the policy again"
                )));
            }
            None => {
                let plain: Plain =
                    serde_json::from_str(json).map_err(not_a("a plain Skillguard policy"))?;
                // serde lets a key repeat inside a constant.
                skillguard_core::validate(json).map_err(|flaw| {
                    LoadError(format!(
                        "the policy {} at byte {}",
                        flaw.problem, flaw.offset
                    ))
                })?;
                let mut policy = Policy::named(&plain.action);
                policy.actions.push(plain.into_action().map_err(LoadError)?);
                policy
            }
        };
        policy.validate().map_err(LoadError)?;
        Ok(policy)
    }

    /// Checks what the types cannot: a bundle may have been edited by hand.
    fn validate(&self) -> Result<(), String> {
        distinct(
            "action",
            self.actions.iter().map(|action| action.name.clone()),
        )?;
        distinct("event", self.events.iter().map(ToString::to_string))?;
        distinct("hole", self.holes.iter().map(|hole| hole.name.clone()))?;
        let types = self
            .actions
            .iter()
            .flat_map(|action| &action.on)
            .chain(self.events.iter().map(|event| &event.on));
        for name in types {
            ensure(
                MESSAGE_TYPES.iter().any(|known| known.name == name),
                "is not a type of message",
                name,
            )?;
        }
        for state in self
            .events
            .iter()
            .filter_map(|event| event.task_state.as_ref())
        {
            ensure(
                TASK_STATES.contains(&state.as_str()),
                "is not a task state",
                state,
            )?;
        }
        for shape in self
            .actions
            .iter()
            .filter_map(|action| action.args.as_ref())
            .chain(&self.envelope)
        {
            ensure(
                matches!(shape, Shape::Object { .. }),
                "is not the type of an object",
                &shape.to_string(),
            )?;
        }
        self.rules().try_for_each(|rule| self.validate_rule(rule))
    }

    fn validate_rule(&self, rule: &Rule) -> Result<(), String> {
        distinct(
            "transition from",
            rule.transitions
                .iter()
                .map(|transition| transition.from.clone()),
        )?;
        for phase in rule
            .transitions
            .iter()
            .flat_map(|transition| [&transition.from, &transition.to])
        {
            ensure(
                self.phases.contains(phase),
                "is not a declared phase",
                phase,
            )?;
        }
        let mut sums = HashMap::new();
        for limit in rule.limits() {
            ensure(
                Decimal::parse(&limit.cap).is_some(),
                "is not an amount",
                &limit.cap,
            )?;
            let first = sums.entry(&limit.counter).or_insert(&limit.sum);
            ensure(
                *first == &limit.sum,
                "is charged two different amounts by one rule",
                &limit.counter,
            )?;
        }
        for clause in &rule.clauses {
            ensure(
                !RESERVED_IDS.contains(&clause.id.as_str()),
                "is a reserved id",
                &clause.id,
            )?;
            for path in clause.check.paths() {
                let known = match path.hole() {
                    Some(name) => self.holes.iter().any(|hole| hole.name == name),
                    None => path.is_state() || path.after(&["envelope"]).is_some(),
                };
                let within_depth = path.0.len() < MAX_DEPTH as usize;
                ensure(
                    known && within_depth,
                    "is not a path that a request can hold",
                    &path.to_string(),
                )?;
            }
            let outer_terms = match &clause.check {
                Check::Require(condition) | Check::Deny(condition) => condition
                    .atoms()
                    .into_iter()
                    .flat_map(Condition::terms)
                    .collect(),
                Check::Limit(limit) => limit.sum.iter().collect(),
                Check::Ask => Vec::new(),
            };
            ensure(
                !outer_terms.into_iter().any(reads_item),
                "reads an item outside `all`",
                &clause.id,
            )?;
        }
        Ok(())
    }
}

fn reads_item(term: &Term) -> bool {
    match term {
        Term::Host(inner) | Term::Len(inner) => reads_item(inner),
        term => matches!(term, Term::Item(_)),
    }
}

fn ensure(holds: bool, complaint: &str, subject: &str) -> Result<(), String> {
    if holds {
        Ok(())
    } else {
        Err(format!("{} {complaint}", quoted(subject)))
    }
}

fn distinct(what: &str, names: impl Iterator<Item = String>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        if let Some(repeat) = seen.replace(name) {
            return Err(format!("the {what} {} is defined twice", quoted(&repeat)));
        }
    }
    Ok(())
}
