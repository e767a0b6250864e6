//! What the whole policy and its state schema offer for fixes and counterexamples. Nothing here is
//! evidence: no proof may assume the schema. It is worked out only once a finding needs it.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::OnceLock;

use serde_json::Value;
use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Operator, Path, Term};

use super::condition_of;
use crate::check::Checked;
use crate::lease::{Lease, Part};
use crate::schema::{Kinds, Schemas, Type};
use crate::types::Types;

const MAX_FIELDS: usize = 2000;
const MAX_DEPTH: usize = 6;

pub(super) struct Survey<'a> {
    checked: &'a Checked,
    types: Types<'a>,
    state_fields: OnceLock<Vec<(Path, Type)>>,
    mentions: OnceLock<Mentions<'a>>,
}

#[derive(Default)]
struct Mentions<'a> {
    strings: HashSet<&'a str>,
    /// The constants that some `require` lets a path hold.
    accepted: HashMap<&'a Path, Vec<&'a Value>>,
}

/// A constant, or each item of a constant list.
pub(super) fn constants(term: &Term) -> &[Value] {
    match term {
        Term::Value(Value::Array(values)) => values,
        Term::Value(value) => std::slice::from_ref(value),
        _ => &[],
    }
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

    pub fn declared_leases(&self) -> &'a [Lease] {
        &self.checked.leases
    }

    /// The fields that the state schema names, the shallow ones first.
    pub fn state_fields(&self) -> &[(Path, Type)] {
        self.state_fields.get_or_init(|| {
            let (mut fields, mut queue) = (
                Vec::new(),
                VecDeque::from([(Path::of(&["state"]), self.types.roots.state.clone())]),
            );
            while let Some((path, of)) = queue.pop_front().filter(|_| fields.len() < MAX_FIELDS) {
                for key in self
                    .types
                    .schemas
                    .keys(&of)
                    .into_iter()
                    .filter(|_| path.0.len() < MAX_DEPTH)
                    .take(MAX_FIELDS)
                {
                    queue.extend(
                        self.types
                            .schemas
                            .member(&of, key)
                            .map(|member| (path.join(key), member.of)),
                    );
                }
                fields.push((path, of));
            }
            fields.split_off(1)
        })
    }

    fn mentions(&self) -> &Mentions<'a> {
        self.mentions.get_or_init(|| {
            let mut mentions = Mentions::default();
            mentions.strings.extend(
                self.checked
                    .policy
                    .actions
                    .iter()
                    .map(|action| action.name.as_str()),
            );
            for clause in self.checked.policy.rules().flat_map(|rule| &rule.clauses) {
                for atom in condition_of(clause)
                    .map(Condition::all_atoms)
                    .unwrap_or_default()
                {
                    mentions.strings.extend(
                        atom.terms()
                            .into_iter()
                            .flat_map(constants)
                            .filter_map(Value::as_str),
                    );
                    if let (
                        Check::Require(_),
                        Condition::Compare {
                            left: Term::Path(path),
                            op: Operator::Eq | Operator::In,
                            right,
                        },
                    ) = (&clause.check, atom)
                    {
                        let accepted = mentions.accepted.entry(path).or_default();
                        accepted.extend(
                            constants(right)
                                .iter()
                                .take(16_usize.saturating_sub(accepted.len())),
                        );
                    }
                }
            }
            mentions
        })
    }

    /// `name`, changed until the policy does not mention it.
    pub fn unmentioned(&self, name: &str) -> String {
        let names =
            std::iter::once(name.to_owned()).chain((2..).map(|number| format!("{name}_{number}")));
        names
            .into_iter()
            .find(|name| !self.mentions().strings.contains(name.as_str()))
            .unwrap_or_default()
    }

    /// Values to pin `path` to: what other rules accept, what the schema lists, then `fallback`.
    pub fn trusted_values(&self, path: &Path, fallback: &str) -> Vec<Value> {
        let Some(member) = self.types.at(path) else {
            return Vec::new();
        };
        let mut values: Vec<Value> = self
            .mentions()
            .accepted
            .get(path)
            .into_iter()
            .flatten()
            .map(|value| (*value).clone())
            .collect();
        values.extend(
            self.types
                .schemas
                .named_values(&member.of)
                .into_iter()
                .filter(|value| !value.is_null())
                .take(16),
        );
        values.push(fallback.into());
        values.retain(|value| self.types.schemas.admits(&member.of, value));
        values
    }

    pub fn index(&self) -> &crate::index::Index {
        &self.checked.index
    }

    pub fn has(&self, path: &Path, kinds: Kinds) -> bool {
        self.types
            .at(path)
            .is_some_and(|member| self.types.schemas.kinds(&member.of).meets(kinds))
    }

    /// Whether the schema names this very key, rather than letting any through.
    pub fn names(&self, path: &Path) -> bool {
        let parent = path
            .split_last()
            .and_then(|(parent, key)| Some((self.types.at(&parent)?, key)));
        parent.is_some_and(|(parent, key)| self.types.schemas.keys(&parent.of).contains(&key))
    }

    pub fn looks_like_lease(&self, lease: &Lease) -> bool {
        [Part::Issuer, Part::Grantee, Part::Scope]
            .into_iter()
            .all(|part| self.names(&lease.path(part)))
    }

    /// The leases that the policy declares or the schema describes.
    pub fn leases(&self) -> Vec<Lease> {
        let described = self
            .state_fields()
            .iter()
            .map(|(path, _)| Lease::at(path.clone()))
            .filter(|lease| self.looks_like_lease(lease));
        self.checked
            .leases
            .iter()
            .cloned()
            .chain(described)
            .collect()
    }

    /// The field outside `lease` that says which version of the state this is.
    pub fn current_commit(&self, lease: &Lease) -> Option<Path> {
        let kinds = self
            .types
            .schemas
            .kinds(&self.types.at(&lease.path(Part::BaseCommit))?.of);
        let fits = |(path, of): &&(Path, Type)| {
            !lease.contains(path)
                && self
                    .types
                    .schemas
                    .kinds(of)
                    .meets(kinds.and(Kinds::STRING.or(Kinds::NUMBER)))
        };
        let named = |word: &str| {
            self.state_fields().iter().filter(fits).find(|(path, _)| {
                path.0
                    .last()
                    .is_some_and(|key| key.contains(word) && key != "base_commit")
            })
        };
        ["current_commit", "commit", "revision", "version"]
            .into_iter()
            .find_map(named)
            .map(|(path, _)| path.clone())
    }

    /// The fields that say when something was seen.
    pub fn timestamps(&self) -> impl Iterator<Item = &Path> {
        let is_timestamp = |(path, of): &&(Path, Type)| {
            let key = path
                .0
                .last()
                .map_or(String::new(), |key| key.to_lowercase());
            let by_name = ["_at", "time", "timestamp", "_ts"]
                .iter()
                .any(|end| key.ends_with(end))
                || [
                    "at",
                    "last_seen",
                    "last_updated",
                    "last_changed",
                    "last_reported",
                ]
                .contains(&key.as_str())
                || path.0.last().is_some_and(|key| key.ends_with("At"));
            let lies_ahead = ["expir", "until", "deadline", "due"]
                .iter()
                .any(|word| key.contains(word));
            !lies_ahead
                && (self.types.schemas.is_date_time(of)
                    || (by_name && self.types.can_be_timestamp(of)))
        };
        self.state_fields()
            .iter()
            .filter(is_timestamp)
            .map(|(path, _)| path)
    }

    /// Whether the timestamp at `path` may be text.
    pub fn takes_text(&self, path: &Path) -> bool {
        self.types
            .at(path)
            .is_some_and(|member| self.types.schemas.is_date_time(&member.of))
    }
}
