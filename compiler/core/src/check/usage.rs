//! What can be said only once every rule is known: unused names and unreachable phases.

use std::collections::{BTreeSet, HashMap, HashSet};

use skillguard_format::Policy;
use skillguard_format::shape::Shape;

use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::index::SymbolKind;

impl Checker<'_, '_> {
    pub(super) fn check_usage(&mut self) {
        // Where something failed to compile, a use may have gone with it.
        let everything_compiled = self.errors() == 0;
        self.check_unused_blocks();
        if self.out.is_library {
            return;
        }
        self.check_contract_arguments();
        if everything_compiled {
            self.report_unused_names();
            self.report_unreachable_phases();
        }
    }

    /// The definitions of the names that occur somewhere else too.
    fn used_definitions(&self) -> HashSet<Location> {
        let occurrences = self.out.index.occurrences.iter();
        occurrences
            .filter(|(at, occurrence)| **at != occurrence.definition)
            .map(|(_, occurrence)| occurrence.definition)
            .collect()
    }

    /// Checks the guards and contracts that no rule has expanded. An imported guard is left alone:
    /// a shared file may hold guards for other skills' schemas.
    fn check_unused_blocks(&mut self) {
        let used = self.used_definitions();
        // These clauses are in no rule, so they add no field to the bundle. And those that read a
        // parameter are dropped for want of a value, which is no error here.
        let errors_before = self.errors();
        let fields_before = self.seen.fields.clone();

        let scope = Scope::for_any_action(FileId::MAIN);
        for (name, guard) in self.names.guards.clone() {
            let at = self
                .names
                .definition(SymbolKind::Guard, name)
                .unwrap_or_default();
            if guard.file == FileId::MAIN && !used.contains(&at) {
                let no_values = vec![None; guard.parameters.len()];
                self.expand_guard(&scope, at, name, guard, no_values);
            }
        }
        if self.out.policy.rules().next().is_none() {
            self.contract_clauses(&scope);
        }

        self.loader.report.errors = errors_before;
        self.seen.fields = fields_before;
    }

    /// Each argument that a contract reads has to be declared by at least one action.
    fn check_contract_arguments(&mut self) {
        let actions = self.out.policy.actions.iter();
        let declared: BTreeSet<&str> = actions
            .filter_map(|action| action.args.as_ref())
            .flat_map(Shape::fields)
            .map(|field| field.name.as_str())
            .collect();
        for (name, at) in &self.seen.contract_arguments {
            if !declared.contains(name.as_str()) {
                let message = format!("no action declares the argument `{name}`");
                let unknown = Diagnostic::new(Code::UnknownField, *at, message);
                let unknown = unknown.suggest(name, declared.iter().copied(), str::to_owned);
                self.loader.report.add(unknown);
            }
        }
    }

    fn report_unused_names(&mut self) {
        let used = self.used_definitions();
        for ((kind, name), &at) in &self.names.definitions {
            if at.file != FileId::MAIN || used.contains(&at) {
                continue;
            }
            let what = match kind {
                SymbolKind::Guard => "guard",
                SymbolKind::Constant => "constant",
                SymbolKind::Hole => "hole",
                SymbolKind::Contract
                | SymbolKind::Variable
                | SymbolKind::Phase
                | SymbolKind::Action
                | SymbolKind::Label => continue,
            };
            let message = format!("the {what} `{name}` is never used");
            let help = if *kind == SymbolKind::Guard {
                format!("add `use {name}` to an action, or remove the guard")
            } else {
                "remove it".to_owned()
            };
            self.loader
                .report
                .add(Diagnostic::new(Code::Unused, at, message).help(help));
        }
    }

    fn report_unreachable_phases(&mut self) {
        let policy = &self.out.policy;
        let Some(initial) = policy.phases.first() else {
            return;
        };
        let reachable = reachable_phases(policy, initial);
        for phase in &policy.phases {
            if reachable.contains(phase.as_str()) {
                continue;
            }
            let at = self.names.definition(SymbolKind::Phase, phase);
            let message = format!("nothing leads from the initial phase to `{phase}`");
            let help = format!(
                "add a transition such as `from {initial} -> {phase}`, or remove the phase"
            );
            let unreachable =
                Diagnostic::new(Code::UnreachablePhase, at.unwrap_or_default(), message);
            self.loader.report.add(unreachable.help(help));
        }
    }
}

fn reachable_phases<'p>(policy: &'p Policy, initial: &'p str) -> HashSet<&'p str> {
    let mut targets: HashMap<&str, Vec<&str>> = HashMap::new();
    for transition in policy.rules().flat_map(|rule| &rule.transitions) {
        targets
            .entry(&transition.from)
            .or_default()
            .push(&transition.to);
    }
    let mut reached = HashSet::new();
    let mut frontier = vec![initial];
    while let Some(phase) = frontier.pop() {
        if reached.insert(phase)
            && let Some(next) = targets.get(phase)
        {
            frontier.extend(next);
        }
    }
    reached
}
