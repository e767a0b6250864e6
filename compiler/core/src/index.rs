//! Where things were written: what the prover needs for its messages, and the editor for
//! navigation.

use std::path::PathBuf;
use std::sync::Arc;

use foldhash::HashMap;
use skillguard_format::condition::Path;

use crate::files::Location;
use crate::schema::Type;

/// The source of one action or event. Loops make several rules from one block.
#[derive(Clone, Debug, Default)]
pub struct RuleSource {
    /// The action's name, or the event's type of message.
    pub name: Location,
    /// The whole of an action, from its keyword on.
    pub whole: Location,
    /// Its body, from brace to brace.
    pub block: Location,
    /// One for each of the rule's clauses, in their order.
    pub clauses: Vec<ClauseSource>,
    /// Its `from` lines.
    pub transitions: Vec<Location>,
    /// One for each of the action's waivers, in their order.
    pub waivers: Vec<Location>,
    /// The type of the action's arguments, if it declares one.
    pub args: Option<Type>,
    /// Whether its block makes other rules too.
    pub looped: bool,
    /// Whether everything in it compiled. Only then do proofs about it mean something.
    pub complete: bool,
}

/// The source of one clause.
#[derive(Clone, Copy, Debug)]
pub struct ClauseSource {
    /// The clause, or the `use` of a built-in guard.
    pub at: Location,
    /// The condition, if the clause has one in the source.
    pub condition: Option<Location>,
    /// Whether it stands in the rule's block, and not in a guard or a contract.
    pub is_in_rule_block: bool,
}

/// What a name stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SymbolKind {
    Guard,
    Contract,
    Constant,
    /// A guard's parameter, or the variable of a `for` or an `all`.
    Variable,
    Phase,
    Hole,
    /// One whose block has no `for`.
    Action,
    /// That of a clause or a short rule. Where several have it, the first defines it.
    Label,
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
    /// The path up to and including this key. Below an item of a list there is none.
    pub path: Option<Path>,
    /// The type of the value at this key.
    pub of: Type,
    /// Whether the parent's type requires the key.
    pub required: bool,
}

/// The places of a policy's parts.
#[derive(Debug, Default)]
pub struct Index {
    /// One for each of the policy's actions, in their order.
    pub actions: Vec<RuleSource>,
    /// One for each of the policy's events, in their order.
    pub events: Vec<RuleSource>,
    /// One for each of the policy's short rules, in their order.
    pub short_rules: Vec<Location>,
    /// The name in each of its `program` lines, in their order.
    pub programs: Vec<Location>,
    pub occurrences: HashMap<Location, Occurrence>,
    pub keys: HashMap<Location, Arc<KeyUse>>,
    /// The strings that name a file, and the files that they name.
    pub links: HashMap<Location, PathBuf>,
}

impl Index {
    /// The sources of the actions, then of the events.
    pub fn rules(&self) -> impl Iterator<Item = &RuleSource> {
        self.actions.iter().chain(&self.events)
    }

    /// Notes that the name at `at` is the one that is defined at `definition`.
    pub(crate) fn refer(&mut self, at: Location, kind: SymbolKind, definition: Location) {
        self.occurrences.insert(at, Occurrence { kind, definition });
    }
}
