//! What actions and events share: transitions between phases, and the checks on a whole rule.

use std::collections::HashMap;

use skillguard_format::bundle::{Check, Rule, Transition, number_repeats};
use skillguard_grammar::ast::Name;

use super::clause::Clauses;
use super::{Checker, Scope, duplicate, state};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::{RuleSource, SymbolKind};

const MAX_CONDITIONS: usize = 10_000;

impl Checker<'_, '_> {
    /// Adds `from a, b -> c` to the rule. Without a target, each phase leads to itself.
    pub(super) fn transitions(
        &mut self,
        scope: &Scope,
        sources: &[Name],
        target: Option<&Name>,
        rule: &mut Rule,
    ) {
        for phase in sources.iter().chain(target) {
            self.check_phase(scope.at(phase), &phase.node);
        }
        for source in sources {
            let from = source.node.clone();
            if rule.transitions.iter().any(|known| known.from == from) {
                let at = scope.at(source);
                self.report(duplicate(&format!("a transition from `{from}`"), at, at));
            }
            let to = target.unwrap_or(source).node.clone();
            rule.transitions.push(Transition { from, to });
        }
    }

    fn check_phase(&mut self, at: Location, name: &str) {
        if self.refer(SymbolKind::Phase, at, name) {
            return;
        }
        let phases = &self.out.policy.phases;
        let unknown = Diagnostic::new(Code::UnknownName, at, format!("there is no phase `{name}`"));
        let unknown = if phases.is_empty() {
            unknown.help("declare them first, as in `phases idle, busy`")
        } else {
            unknown.suggest(name, phases.iter().map(String::as_str), str::to_owned)
        };
        self.report(unknown);
    }

    /// Moves the clauses into the rule and its source, and notes whether all of it compiled.
    /// `errors_before` is the count of errors when work on the rule began.
    pub(super) fn finish_rule(
        &mut self,
        scope: &Scope,
        clauses: Clauses,
        errors_before: usize,
        rule: &mut Rule,
        source: &mut RuleSource,
    ) {
        self.check_charges(&clauses);
        self.check_rule_size(&clauses, source.name);
        (rule.clauses, source.clauses) = clauses.into_iter().unzip();
        number_repeats(&mut rule.clauses);
        rule.state = state::fields_to_check(rule, self.types(scope));

        let block = source.block;
        let mut syntax_errors = self.loader.sources[block.file].syntax.errors.iter();
        let has_syntax_error = syntax_errors.any(|error| block.span.touches(error.span.start));
        source.complete = self.errors() == errors_before && !has_syntax_error;
    }

    /// A request adds to a counter once, so the rule's limits on one counter must sum the same
    /// thing.
    fn check_charges(&mut self, clauses: &Clauses) {
        let mut charges = HashMap::new();
        for (clause, source) in clauses {
            let Check::Limit(limit) = &clause.check else {
                continue;
            };
            let counter = &limit.counter;
            if let Some((other_sum, other_at)) = charges.insert(counter, (&limit.sum, source.at))
                && *other_sum != limit.sum
            {
                let message = format!(
                    "one request would add two different amounts to the counter `{counter}`"
                );
                let clash = Diagnostic::new(Code::Duplicate, source.at, message)
                    .related(other_at, "the other limit")
                    .help("give them different labels");
                self.report(clash);
            }
        }
    }

    fn check_rule_size(&mut self, clauses: &Clauses, name_at: Location) {
        let sizes = clauses.iter().map(|(clause, _)| match &clause.check {
            Check::Require(condition) | Check::Deny(condition) => condition.all_atoms().len(),
            Check::Limit(_) | Check::Ask => 1,
        });
        if sizes.sum::<usize>() > MAX_CONDITIONS {
            let message = format!("a rule may have at most {MAX_CONDITIONS} conditions");
            let help = "test many values at once, with `in`";
            self.report(Diagnostic::new(Code::TooLarge, name_at, message).help(help));
        }
    }
}
