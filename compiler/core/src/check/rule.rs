//! The checks on a whole rule, which actions and events share.

use std::collections::HashMap;

use skillguard_format::bundle::{Check, Rule, number_repeats};

use super::clause::Clauses;
use super::{Checker, Scope, state};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::RuleSource;

const MAX_CONDITIONS: usize = 10_000;

impl Checker<'_, '_> {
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
    /// thing, under the same key.
    fn check_charges(&mut self, clauses: &Clauses) {
        let mut charges = HashMap::new();
        for (clause, source) in clauses {
            let Check::Limit(limit) = &clause.check else {
                continue;
            };
            let counter = &limit.counter;
            let charge = (&limit.sum, &limit.by);
            if let Some((other, other_at)) = charges.insert(counter, (charge, source.at))
                && other != charge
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
            Check::Limit(_) | Check::InPhase(_) | Check::Ask => 1,
        });
        if sizes.sum::<usize>() > MAX_CONDITIONS {
            let message = format!("a rule may have at most {MAX_CONDITIONS} conditions");
            let help = "test many values at once, with `in`";
            self.report(Diagnostic::new(Code::TooLarge, name_at, message).help(help));
        }
    }
}
