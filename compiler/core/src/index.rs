//! Where things were written: what the prover needs for its messages, and the editor for navigation.

use std::collections::HashMap;
use std::path::PathBuf;

use skillguard_format::condition::Path;

use crate::files::Location;
use crate::schema::Type;

/// The source of one action or event. Loops make several rules from one block.
#[derive(Clone, Debug, Default)]
pub struct RuleSource {
    pub name: Location,
    /// From brace to brace.
    pub block: Location,
    /// In the order of the rule's clauses.
    pub clauses: Vec<ClauseSource>,
    /// In the order of the action's waivers.
    pub waivers: Vec<Location>,
    pub args: Option<Type>,
    /// Its block makes other rules too.
    pub looped: bool,
    /// Everything in it compiled, so proofs about it mean something.
    pub complete: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct ClauseSource {
    /// The clause, or the `use` of a built-in guard.
    pub at: Location,
    /// The condition, if the clause has one in the source.
    pub condition: Option<Location>,
    /// It stands in the rule's own block, not in a guard or a contract.
    pub own: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Guard,
    Contract,
    Constant,
    /// A guard's parameter, or the variable of a `for` or an `all`.
    Variable,
    Phase,
    Hole,
}

/// A name at one place. Its definition is an occurrence too.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Occurrence {
    pub kind: SymbolKind,
    pub definition: Location,
}

/// One key of a path.
#[derive(Clone, Debug)]
pub struct KeyUse {
    /// Up to and including this key. `None` below an item of a list.
    pub path: Option<Path>,
    pub of: Type,
    pub required: bool,
}

#[derive(Debug, Default)]
pub struct Index {
    pub actions: Vec<RuleSource>,
    pub events: Vec<RuleSource>,
    pub occurrences: HashMap<Location, Occurrence>,
    pub keys: HashMap<Location, KeyUse>,
    /// Strings that name a file.
    pub links: HashMap<Location, PathBuf>,
}

impl Index {
    pub(crate) fn refer(&mut self, at: Location, kind: SymbolKind, definition: Location) {
        self.occurrences.insert(at, Occurrence { kind, definition });
    }
}
