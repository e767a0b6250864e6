//! Defines names and notes their uses, so that the editor can find them and unused ones are seen.

use std::collections::{BTreeMap, HashMap};

use skillguard_grammar::ast::{Block, Entry, Item, Name};

use super::constant::{Constant, Definition};
use super::scope::{Scope, Variable, VariableKind};
use super::{Checker, OPERATOR_LEASE, duplicate};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location, beside};
use crate::index::SymbolKind;

/// The words that a path starts with.
pub(super) const ROOT_NAMES: [&str; 4] = ["state", "envelope", "args", "hole"];

/// Everything that the top level defines.
#[derive(Default)]
pub(super) struct Names<'a> {
    pub definitions: HashMap<(SymbolKind, String), Location>,
    pub constants: BTreeMap<&'a str, Definition<'a>>,
    pub guards: BTreeMap<&'a str, SharedBlock<'a>>,
    /// In the order of the source, which is the order of their clauses in each rule.
    pub contracts: Vec<(&'a Name, SharedBlock<'a>)>,
}

/// A guard or a contract: clauses that are checked anew for each rule that takes them in.
#[derive(Clone, Copy)]
pub(super) struct SharedBlock<'a> {
    pub file: FileId,
    /// A contract has none.
    pub parameters: &'a [Name],
    pub body: &'a Block<Entry>,
}

impl Names<'_> {
    /// Where a top-level name is defined.
    pub fn definition(&self, kind: SymbolKind, name: &str) -> Option<Location> {
        self.definitions.get(&(kind, name.to_owned())).copied()
    }
}

impl Checker<'_, '_> {
    /// Defines a top-level name. Returns whether it was free; if not, that has been reported.
    pub(super) fn define_name(&mut self, kind: SymbolKind, file: FileId, name: &Name) -> bool {
        let at = file.at(name.span);
        if !self.may_define(kind, at, &name.node) {
            return false;
        }
        let key = (kind, name.node.clone());
        let first = *self.names.definitions.entry(key).or_insert(at);
        self.out.index.refer(at, kind, at);
        if first != at {
            self.report(duplicate(&format!("`{}`", name.node), at, first));
        }
        first == at
    }

    /// Notes a name that may stand many times. Its first place counts as its definition.
    pub(super) fn note_name(&mut self, kind: SymbolKind, at: Location, name: &str) {
        let first = *self
            .names
            .definitions
            .entry((kind, name.to_owned()))
            .or_insert(at);
        self.out.index.refer(at, kind, first);
    }

    /// Notes the label of each short rule, also of one that an `except` drops.
    pub(super) fn note_rule_labels(&mut self) {
        let mut labels = Vec::new();
        for (file, source) in self.loader.sources.iter() {
            for item in &source.syntax.items {
                if let Item::ShortRule(rule) = &item.node
                    && let Some(label) = &rule.label
                {
                    labels.push((file.at(label.span), label.node.clone()));
                }
            }
        }
        for (at, label) in labels {
            self.note_name(SymbolKind::Label, at, &label);
        }
    }

    /// Adds a variable to `scope`.
    pub(super) fn define_variable(
        &mut self,
        scope: &mut Scope,
        name: &Name,
        kind: VariableKind,
        value: Option<Constant>,
    ) {
        let at = scope.at(name);
        if let Some(first) = scope.variables.iter().find(|known| known.name == name.node) {
            self.report(duplicate(&format!("`{}`", name.node), at, first.at));
        }
        self.may_define(SymbolKind::Variable, at, &name.node);
        self.out.index.refer(at, SymbolKind::Variable, at);
        scope.variables.push(Variable {
            name: name.node.clone(),
            at,
            kind,
            value,
        });
    }

    /// Whether the name is not a built-in one. If it is, that is reported.
    pub(super) fn may_define(&mut self, kind: SymbolKind, at: Location, name: &str) -> bool {
        let is_built_in = match kind {
            SymbolKind::Guard => name == OPERATOR_LEASE,
            SymbolKind::Constant | SymbolKind::Variable => ROOT_NAMES.contains(&name),
            SymbolKind::Contract
            | SymbolKind::Phase
            | SymbolKind::Hole
            | SymbolKind::Action
            | SymbolKind::Label => false,
        };
        if is_built_in {
            let taken = Diagnostic::new(Code::Duplicate, at, format!("`{name}` is built in"));
            self.report(taken.help("choose another name"));
        }
        !is_built_in
    }

    /// Notes a use of a top-level name. Returns whether the name is defined.
    pub(super) fn refer(&mut self, kind: SymbolKind, at: Location, name: &str) -> bool {
        let Some(definition) = self.names.definition(kind, name) else {
            return false;
        };
        self.out.index.refer(at, kind, definition);
        true
    }

    /// Notes that the string at `at` names a file.
    pub(super) fn link(&mut self, at: Location, name: &str) {
        let path = beside(&self.loader.sources[at.file].path, name);
        self.out.index.links.insert(at, path);
    }
}
