//! What the whole policy and its state schema offer for fixes and counterexamples.
//!
//! Nothing here is evidence: no proof may assume the schema. Each part is worked out only once a
//! finding needs it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::OnceLock;

use serde_json::Value;
use skillguard_format::Policy;
use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Operator, Path, Term};

use super::rule::condition_of;
use crate::check::Checked;
use crate::lease::{Lease, Part};
use crate::request::is_picked_by_agent;
use crate::schema::{Kinds, Schemas, Type};
use crate::types::Types;

/// How much of a schema is searched for fields. It may be recursive.
const MAX_FIELDS: usize = 2000;
const MAX_DEPTH: usize = 6;
/// How many values for one path are taken from the policy, and how many from the schema.
const MAX_SUGGESTED_VALUES: usize = 16;

/// What the name of the state's version may contain, the likeliest first.
const COMMIT_WORDS: [&str; 4] = ["current_commit", "commit", "revision", "version"];
const TIMESTAMP_ENDINGS: [&str; 4] = ["_at", "time", "timestamp", "_ts"];
const TIMESTAMP_NAMES: [&str; 5] = [
    "at",
    "last_seen",
    "last_updated",
    "last_changed",
    "last_reported",
];
/// A timestamp with one of these in its name lies ahead, and so dates no observation.
const DEADLINE_WORDS: [&str; 4] = ["expir", "until", "deadline", "due"];

/// The policy as a whole, which the lints of all its rules share.
pub(super) struct Survey<'a> {
    pub checked: &'a Checked,
    /// The types of paths, with no action's arguments.
    pub types: Types<'a>,
    state_fields: OnceLock<Vec<(Path, Type)>>,
    mentions: OnceLock<Mentions<'a>>,
}

/// The constants in a policy.
#[derive(Default)]
struct Mentions<'a> {
    /// The names of the actions, and every string in a condition.
    strings: HashSet<&'a str>,
    /// For each path, the constants that some `require` lets it hold.
    accepted: HashMap<&'a Path, Vec<&'a Value>>,
}

/// A constant, or each item of a constant list.
pub(super) fn constants(term: &Term) -> &[Value] {
    match term {
        Term::Value(Value::Array(values)) => values,
        Term::Value(value) => std::slice::from_ref(value),
        Term::Path(_) | Term::Item(_) | Term::Host(_) | Term::Domain(_) | Term::Len(_) => &[],
    }
}

impl<'a> Mentions<'a> {
    fn of(policy: &'a Policy) -> Self {
        let mut mentions = Mentions::default();
        for action in &policy.actions {
            mentions.strings.insert(&action.name);
        }
        for clause in policy.rules().flat_map(|rule| &rule.clauses) {
            let Some(condition) = condition_of(clause) else {
                continue;
            };
            for atom in condition.all_atoms() {
                let values = atom.terms().into_iter().flat_map(constants);
                mentions.strings.extend(values.filter_map(Value::as_str));
                if matches!(clause.check, Check::Require(_)) {
                    mentions.note_accepted(atom);
                }
            }
        }
        mentions
    }

    fn note_accepted(&mut self, required: &'a Condition) {
        if let Condition::Compare {
            left: Term::Path(path),
            op: Operator::Eq | Operator::In,
            right,
        } = required
        {
            let accepted = self.accepted.entry(path).or_default();
            let room = MAX_SUGGESTED_VALUES - accepted.len();
            accepted.extend(constants(right).iter().take(room));
        }
    }
}

/// The fields that the state schema names, the shallow ones first.
fn find_state_fields(types: Types<'_>) -> Vec<(Path, Type)> {
    let mut fields = Vec::new();
    let mut queue = VecDeque::from([(Path::of(&["state"]), types.roots.state.clone())]);
    while fields.len() < MAX_FIELDS
        && let Some((path, of)) = queue.pop_front()
    {
        if path.0.len() < MAX_DEPTH {
            for key in types.schemas.keys(&of).into_iter().take(MAX_FIELDS) {
                if let Some(member) = types.schemas.member(&of, key) {
                    queue.push_back((path.join(key), member.of));
                }
            }
        }
        fields.push((path, of));
    }
    // The first is the state itself.
    fields.split_off(1)
}

fn last_key(path: &Path) -> &str {
    path.0.last().map_or("", String::as_str)
}

impl<'a> Survey<'a> {
    pub fn new(checked: &'a Checked, schemas: &'a Schemas) -> Self {
        Survey {
            checked,
            types: Types {
                schemas,
                roots: &checked.roots,
                args: None,
            },
            state_fields: OnceLock::new(),
            mentions: OnceLock::new(),
        }
    }

    fn state_fields(&self) -> &[(Path, Type)] {
        self.state_fields
            .get_or_init(|| find_state_fields(self.types))
    }

    fn mentions(&self) -> &Mentions<'a> {
        self.mentions
            .get_or_init(|| Mentions::of(&self.checked.policy))
    }

    /// `name`, with a number added if the policy mentions it.
    pub fn unmentioned(&self, name: &str) -> String {
        let mut candidate = name.to_owned();
        let mut number = 1;
        while self.mentions().strings.contains(candidate.as_str()) {
            number += 1;
            candidate = format!("{name}_{number}");
        }
        candidate
    }

    /// Values to pin `path` to: what other rules accept, what the schema lists, then `fallback`.
    /// Each comes with whether it is only a guess that the author trusts it.
    pub fn trusted_values(&self, path: &Path, fallback: &str) -> Vec<(Value, bool)> {
        let Some(member) = self.types.at(path) else {
            return Vec::new();
        };
        let schemas = self.types.schemas;
        let accepted = self.mentions().accepted.get(path).into_iter().flatten();
        let mut values: Vec<_> = accepted.map(|value| ((*value).clone(), false)).collect();
        let listed = schemas.named_values(&member.of).into_iter();
        let listed = listed.filter(|value| !value.is_null());
        let guesses = listed.take(MAX_SUGGESTED_VALUES).chain([fallback.into()]);
        values.extend(guesses.map(|value| (value, true)));
        values.retain(|(value, _)| schemas.admits(&member.of, value));
        values
    }

    /// Whether the schema gives the object an issuer, a grantee and a scope.
    pub fn looks_like_lease(&self, lease: &Lease) -> bool {
        [Part::Issuer, Part::Grantee, Part::Scope]
            .into_iter()
            .all(|part| self.types.declares(&lease.path(part)))
    }

    /// The first lease that the policy declares, or else that the schema describes.
    pub fn first_lease(&self) -> Option<Lease> {
        if let Some(declared) = self.checked.leases.first() {
            return Some(declared.clone());
        }
        self.state_fields()
            .iter()
            .map(|(path, _)| Lease::at(path.clone()))
            .find(|lease| self.looks_like_lease(lease))
    }

    /// The field outside `lease` that says which version of the state this is.
    pub fn current_commit(&self, lease: &Lease) -> Option<Path> {
        let schemas = self.types.schemas;
        let base_commit = self.types.at(&lease.path(Part::BaseCommit))?;
        let commit_kinds = schemas
            .kinds(&base_commit.of)
            .and(Kinds::STRING.or(Kinds::NUMBER));
        for word in COMMIT_WORDS {
            for (path, of) in self.state_fields() {
                let key = last_key(path);
                let is_named_so = key.contains(word) && key != "base_commit";
                let is_outside = !lease.contains(path) && !is_picked_by_agent(path);
                if is_named_so && is_outside && schemas.kinds(of).meets(commit_kinds) {
                    return Some(path.clone());
                }
            }
        }
        None
    }

    /// The fields that say when something was seen.
    pub fn timestamps(&self) -> impl Iterator<Item = &Path> {
        self.state_fields()
            .iter()
            .filter(|(path, of)| self.dates_an_observation(last_key(path), of))
            .map(|(path, _)| path)
    }

    fn dates_an_observation(&self, key: &str, of: &Type) -> bool {
        let lowercase = key.to_lowercase();
        if DEADLINE_WORDS.iter().any(|word| lowercase.contains(word)) {
            return false;
        }
        let is_named_so = TIMESTAMP_ENDINGS.iter().any(|end| lowercase.ends_with(end))
            || TIMESTAMP_NAMES.contains(&lowercase.as_str())
            || key.ends_with("At");
        self.types.schemas.is_date_time(of) || (is_named_so && self.types.can_be_timestamp(of))
    }
}
