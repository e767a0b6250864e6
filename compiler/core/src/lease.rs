//! Leases: objects in the state that lend one agent the authority for some actions.

use skillguard_format::condition::Path;

/// One of the fields that make an object a lease.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Part {
    /// Who gave it.
    Issuer,
    /// Whom it was given to.
    Grantee,
    /// The names of the actions that it covers.
    Scope,
    /// The version of the state that it was given for.
    BaseCommit,
    ExpiresAt,
    IssuedAt,
}

impl Part {
    pub const ALL: [Part; 6] = [
        Part::Issuer,
        Part::Grantee,
        Part::Scope,
        Part::BaseCommit,
        Part::ExpiresAt,
        Part::IssuedAt,
    ];

    /// The parts that a lease is recognised by. Many other things have an `issued_at`.
    pub const TELLING: [Part; 5] = [
        Part::Issuer,
        Part::Grantee,
        Part::Scope,
        Part::BaseCommit,
        Part::ExpiresAt,
    ];

    /// The key that this part usually has.
    pub fn name(self) -> &'static str {
        match self {
            Part::Issuer => "issuer",
            Part::Grantee => "grantee",
            Part::Scope => "scope",
            Part::BaseCommit => "base_commit",
            Part::ExpiresAt => "expires_at",
            Part::IssuedAt => "issued_at",
        }
    }
}

/// Where a lease and its parts lie in a request.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Lease {
    pub object: Path,
    /// The key of each part, in the order of [`Part::ALL`].
    keys: [String; 6],
}

impl Lease {
    /// The lease at `object`, with the usual keys for its parts.
    pub fn at(object: Path) -> Lease {
        Lease {
            object,
            keys: Part::ALL.map(|part| part.name().to_owned()),
        }
    }

    pub fn rename(&mut self, part: Part, key: &str) {
        key.clone_into(&mut self.keys[part as usize]);
    }

    pub fn path(&self, part: Part) -> Path {
        self.object.join(&self.keys[part as usize])
    }

    /// Another part that has the same key as this one.
    pub fn twin_of(&self, part: Part) -> Option<Part> {
        let key = &self.keys[part as usize];
        Part::ALL
            .into_iter()
            .find(|other| *other != part && self.keys[*other as usize] == *key)
    }

    /// The [telling](Part::TELLING) part that `path` leads to.
    pub fn part_at(&self, path: &Path) -> Option<Part> {
        let [key] = path.after(&self.object.0)? else {
            return None;
        };
        Part::TELLING
            .into_iter()
            .find(|part| self.keys[*part as usize] == *key)
    }

    /// Whether `path` leads to the lease, or to anything in it.
    pub fn contains(&self, path: &Path) -> bool {
        path.after(&self.object.0).is_some()
    }
}
