//! What can be said only once every rule is known: unused names and unreachable phases.

use std::collections::{HashMap, HashSet};

use skillguard_format::shape::Shape;

use super::{Arguments, Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::FileId;
use crate::index::SymbolKind;

impl Checker<'_, '_> {
    pub(super) fn check_leftovers(&mut self) {
        // Where something failed to compile, a use may have gone with it.
        let everything_compiled = self.loader.report.errors == 0;
        self.check_unused_guards();
        if self.out.is_library {
            return;
        }
        self.check_contract_arguments();
        if everything_compiled {
            self.report_unused();
            self.report_unreachable_phases();
        }
    }

    fn used_definitions(&self) -> HashSet<crate::files::Location> {
        let uses = self
            .out
            .index
            .occurrences
            .iter()
            .filter(|(at, occurrence)| **at != occurrence.definition);
        uses.map(|(_, occurrence)| occurrence.definition).collect()
    }

    /// A guard that no rule uses is still checked, unless it is imported: a shared file may hold
    /// guards for other skills' schemas.
    fn check_unused_guards(&mut self) {
        let (used, errors, fields) = (
            self.used_definitions(),
            self.loader.report.errors,
            self.seen.fields.clone(),
        );
        let scope = Scope {
            args: Arguments {
                lenient: true,
                ..Arguments::default()
            },
            ..Scope::default()
        };
        for (name, guard) in self.names.guards.clone() {
            let at = self
                .names
                .definitions
                .get(&(SymbolKind::Guard, name.to_owned()))
                .copied()
                .unwrap_or_default();
            if guard.file == FileId::MAIN && !used.contains(&at) {
                self.expand_guard(&scope, at, name, guard, vec![None; guard.parameters.len()]);
            }
        }
        if self.out.policy.rules().next().is_none() {
            self.contract_clauses(&scope);
        }
        (self.loader.report.errors, self.seen.fields) = (errors, fields);
    }

    fn check_contract_arguments(&mut self) {
        let shapes = self
            .out
            .policy
            .actions
            .iter()
            .filter_map(|action| action.args.as_ref());
        let mut declared: Vec<String> = shapes
            .flat_map(Shape::fields)
            .map(|field| field.name.clone())
            .collect();
        declared.sort();
        declared.dedup();
        for (name, at) in std::mem::take(&mut self.seen.contract_arguments) {
            if declared.binary_search(&name).is_err() {
                let unknown = Diagnostic::new(
                    Code::UnknownField,
                    at,
                    format!("no action declares the argument `{name}`"),
                );
                self.report(unknown.suggest(
                    &name,
                    declared.iter().map(String::as_str),
                    str::to_owned,
                ));
            }
        }
    }

    fn report_unused(&mut self) {
        let used = self.used_definitions();
        for ((kind, name), at) in self.names.definitions.clone() {
            let what = match kind {
                SymbolKind::Guard => "guard",
                SymbolKind::Constant => "constant",
                SymbolKind::Hole => "hole",
                _ => continue,
            };
            if at.file == FileId::MAIN && !used.contains(&at) {
                let help = if kind == SymbolKind::Guard {
                    format!("add `use {name}` to an action, or remove the guard")
                } else {
                    "remove it".to_owned()
                };
                self.report(
                    Diagnostic::new(
                        Code::Unused,
                        at,
                        format!("the {what} `{name}` is never used"),
                    )
                    .help(help),
                );
            }
        }
    }

    fn report_unreachable_phases(&mut self) {
        let policy = &self.out.policy;
        let mut targets: HashMap<&String, Vec<&String>> = HashMap::new();
        for transition in policy.rules().flat_map(|rule| &rule.transitions) {
            targets
                .entry(&transition.from)
                .or_default()
                .push(&transition.to);
        }
        let (mut reached, mut frontier) = (HashSet::new(), Vec::from_iter(policy.phases.first()));
        while let Some(phase) = frontier.pop() {
            if reached.insert(phase) {
                frontier.extend(targets.get(phase).into_iter().flatten());
            }
        }
        for phase in policy
            .phases
            .iter()
            .filter(|phase| !reached.contains(phase))
        {
            let at = self
                .names
                .definitions
                .get(&(SymbolKind::Phase, phase.clone()))
                .copied()
                .unwrap_or_default();
            let unreachable = Diagnostic::new(
                Code::UnreachablePhase,
                at,
                format!("nothing leads from the initial phase to `{phase}`"),
            );
            self.loader.report.add(unreachable.help(format!(
                "add a transition such as `from {} -> {phase}`, or remove the phase",
                policy.phases[0]
            )));
        }
    }
}
