//! Conditions, as the bundle stores them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Keys from the top of the request. The first is `state`, `envelope` or `holes`.
#[derive(
    Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
pub struct Path(pub Vec<String>);

/// Where `args` lies in a request.
pub const ARGS: [&str; 3] = ["envelope", "payload", "args"];

impl Path {
    pub fn of(keys: &[&str]) -> Path {
        Path(keys.iter().map(|key| (*key).to_owned()).collect())
    }

    /// This path with one more key.
    #[must_use]
    pub fn join(&self, key: &str) -> Path {
        Path(self.0.iter().cloned().chain([key.to_owned()]).collect())
    }

    /// The keys after `prefix`, if the path starts with it.
    pub fn after(&self, prefix: &[impl AsRef<str>]) -> Option<&[String]> {
        let (head, rest) = self.0.split_at_checked(prefix.len())?;
        let matches = head.iter().eq(prefix.iter().map(AsRef::as_ref));
        matches.then_some(rest)
    }

    /// The path above this one, and the last key.
    pub fn split_last(&self) -> Option<(Path, &str)> {
        let (last, parent) = self.0.split_last()?;
        Some((Path(parent.to_vec()), last))
    }

    pub fn is_state(&self) -> bool {
        self.after(&["state"]).is_some()
    }

    /// Whether the host vouches for the value. Everything else is a claim.
    pub fn is_trusted(&self) -> bool {
        self.is_state() || self.0 == ["envelope", "sender_id"]
    }

    /// The name of the hole that the path reads, if it reads one.
    pub fn hole(&self) -> Option<&str> {
        self.after(&["holes"])?.first().map(String::as_str)
    }
}

/// A value that a condition reads.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Term {
    Path(Path),
    /// Inside `all`: these keys of the current item.
    Item(Vec<String>),
    /// A constant.
    Value(Value),
    /// The host of a URL.
    Host(Box<Term>),
    /// The domain of a mail address.
    Domain(Box<Term>),
    /// The length of a string, a list or an object.
    Len(Box<Term>),
}

impl Term {
    /// The path that the term is, or is computed from.
    pub fn path(&self) -> Option<&Path> {
        match self {
            Term::Path(path) => Some(path),
            Term::Host(inner) | Term::Domain(inner) | Term::Len(inner) => inner.path(),
            Term::Item(_) | Term::Value(_) => None,
        }
    }

    pub fn is_constant(&self) -> bool {
        matches!(self, Term::Value(_))
    }
}

/// A comparison between two terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Operator {
    Eq,
    Neq,
    In,
    NotIn,
    Includes,
    Lt,
    Le,
    Gt,
    Ge,
}

/// Something that is true or false of a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Condition {
    Compare {
        left: Term,
        op: Operator,
        right: Term,
    },
    FresherThan {
        term: Term,
        seconds: f64,
        /// Whether RFC 3339 text is a timestamp too.
        text: bool,
    },
    InFuture {
        term: Term,
        /// Whether RFC 3339 text is a timestamp too.
        text: bool,
    },
    Exists(Term),
    Absent(Term),
    Like {
        term: Term,
        glob: String,
        negated: bool,
    },
    Under {
        term: Term,
        /// An absolute path with no `.` or `..` in it.
        folder: String,
    },
    /// The term is a list, and the body holds for each item.
    All {
        list: Term,
        body: Box<Condition>,
    },
    And(Vec<Condition>),
    Or(Vec<Condition>),
}

impl Condition {
    /// The terms of this condition itself, without those of conditions inside it.
    pub fn terms(&self) -> Vec<&Term> {
        match self {
            Condition::Compare { left, right, .. } => vec![left, right],
            Condition::FresherThan { term, .. }
            | Condition::InFuture { term, .. }
            | Condition::Exists(term)
            | Condition::Absent(term)
            | Condition::Like { term, .. }
            | Condition::Under { term, .. }
            | Condition::All { list: term, .. } => vec![term],
            Condition::And(_) | Condition::Or(_) => Vec::new(),
        }
    }

    /// The path, if this condition is `exists` or `absent` on one.
    pub fn asked_for(&self) -> Option<&Path> {
        let (Condition::Exists(Term::Path(path)) | Condition::Absent(Term::Path(path))) = self
        else {
            return None;
        };
        Some(path)
    }

    /// The conditions that `and` and `or` join. An `all` is one of them, and is not entered.
    pub fn atoms(&self) -> Vec<&Condition> {
        match self {
            Condition::And(parts) | Condition::Or(parts) => {
                parts.iter().flat_map(Condition::atoms).collect()
            }
            Condition::Compare { .. }
            | Condition::FresherThan { .. }
            | Condition::InFuture { .. }
            | Condition::Exists(_)
            | Condition::Absent(_)
            | Condition::Like { .. }
            | Condition::Under { .. }
            | Condition::All { .. } => vec![self],
        }
    }

    /// Like [`Condition::atoms`], with those inside each `all` after it.
    pub fn all_atoms(&self) -> Vec<&Condition> {
        let mut atoms = Vec::new();
        for atom in self.atoms() {
            atoms.push(atom);
            if let Condition::All { body, .. } = atom {
                atoms.extend(body.all_atoms());
            }
        }
        atoms
    }

    /// Every path that is read, in source order.
    pub fn paths(&self) -> Vec<&Path> {
        self.all_atoms()
            .into_iter()
            .flat_map(Condition::terms)
            .filter_map(Term::path)
            .collect()
    }
}
