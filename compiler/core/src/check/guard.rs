//! Expands guards and contracts into the clauses of a rule.

use skillguard_format::bundle::{Check, Clause, Otherwise};
use skillguard_format::condition::{Condition, Operator, Path, Term};
use skillguard_format::spelling::joined;
use skillguard_grammar::ast::{Block, Else, Entry, Expr, Name, Span, Spanned};

use super::clause::{Clauses, fits_any_block};
use super::constant::Constant;
use super::names::SharedBlock;
use super::scope::VariableKind;
use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::{FileId, Location};
use crate::index::{ClauseSource, SymbolKind};
use crate::request::{action_path, sender_path};

/// The name of the one built-in guard.
pub const OPERATOR_LEASE: &str = "operator_lease";

const MAX_GUARD_DEPTH: usize = 32;

impl<'a> Checker<'a, '_> {
    /// The clauses of every contract, for one rule.
    pub(super) fn contract_clauses(&mut self, rule_scope: &Scope) -> Clauses {
        let mut clauses = Vec::new();
        for (name, contract) in self.names.contracts.clone() {
            let mut scope = rule_scope.for_shared_block(contract.file);
            scope.args.in_contract = true;
            let owner = format!("contract {}", name.node);
            clauses.extend(self.shared_block(&scope, contract.body, &owner));
        }
        clauses
    }

    /// The clauses of `use name(arguments) else ..`, which stands at `at`.
    pub(super) fn use_guard(
        &mut self,
        scope: &Scope,
        at: Location,
        name: &'a Name,
        arguments: &[Spanned<Expr>],
        otherwise: Option<&Else>,
    ) -> Option<Clauses> {
        let on_failure = self.on_failure(scope, otherwise);
        self.spend(1, at)?;
        let mut clauses = if name.node == OPERATOR_LEASE {
            self.expect_arguments(scope, name, 1, arguments.len())?;
            let max_age = self.duration(scope, arguments.first()?)?;
            self.operator_lease(scope, at, max_age)
        } else {
            let guard = self.find_guard(scope.at(name), &name.node, arguments.len())?;
            self.expect_arguments(scope, name, guard.parameters.len(), arguments.len())?;
            let values = arguments
                .iter()
                .map(|argument| self.constant(scope, argument))
                .collect();
            self.expand_guard(scope, scope.at(name), &name.node, guard, values)?
        };
        // The `else` of a `use` can soften a clause's verdict, and never hardens it.
        let on_failure = on_failure?;
        for (clause, _) in &mut clauses {
            clause.otherwise = clause.otherwise.min(on_failure.otherwise);
            if clause.message.is_none() {
                clause.message = on_failure.message.clone();
            }
        }
        Some(clauses)
    }

    fn find_guard(
        &mut self,
        at: Location,
        name: &str,
        arguments: usize,
    ) -> Option<SharedBlock<'a>> {
        if let Some(&guard) = self.names.guards.get(name) {
            self.refer(SymbolKind::Guard, at, name);
            return Some(guard);
        }
        let known = self.names.guards.keys().copied().chain([OPERATOR_LEASE]);
        let unknown = Diagnostic::new(Code::UnknownName, at, format!("there is no guard `{name}`"))
            .suggest(name, known, str::to_owned);
        let creating = self.creating_guard(at.file, name, arguments);
        self.fail(unknown.fix(creating))
    }

    /// The fix that adds a guard at the end of a file. It asks a person, since an empty guard would
    /// let everything through.
    fn creating_guard(&self, file: FileId, name: &str, arguments: usize) -> Fix {
        let source = &self.loader.sources[file];
        let parameters = match arguments {
            0 => String::new(),
            _ => format!(
                "({})",
                joined((1..=arguments).map(|n| format!("value{n}")), ", ")
            ),
        };
        let gap = if source.text.ends_with('\n') {
            "\n"
        } else {
            "\n\n"
        };
        let guard = format!(
            "{gap}guard {name}{parameters} {{\n  confirm \"the guard {name} is not written yet\"\n}}\n"
        );
        let end = file.at(Span::new(source.text.len(), source.text.len()));
        let title = format!("Create the guard `{name}`");
        Fix::replacing(title, end, guard.replace('\n', source.line_break()))
    }

    fn expect_arguments(
        &mut self,
        scope: &Scope,
        guard: &Name,
        wanted: usize,
        given: usize,
    ) -> Option<()> {
        if given == wanted {
            return Some(());
        }
        let name = &guard.node;
        let plural = if wanted == 1 { "" } else { "s" };
        let message = format!("`{name}` takes {wanted} argument{plural}, not {given}");
        let definition = self.names.definition(SymbolKind::Guard, name);
        let mismatch = Diagnostic::new(Code::TypeMismatch, scope.at(guard), message);
        self.fail(mismatch.related(definition, "defined here"))
    }

    /// The guard's clauses, with `values` for its parameters. A parameter with no value leaves the
    /// clauses that read it unchecked.
    pub(super) fn expand_guard(
        &mut self,
        caller: &Scope,
        at: Location,
        name: &'a str,
        guard: SharedBlock<'a>,
        values: Vec<Option<Constant>>,
    ) -> Option<Clauses> {
        let expanding = &self.seen.expanding_guards;
        if let Some(start) = expanding.iter().position(|open| *open == name) {
            let circle = expanding[start..].join(" -> ");
            let message = format!("these guards use each other: {circle} -> {name}");
            return self.fail(Diagnostic::new(Code::Cycle, at, message).help("remove this `use`"));
        }
        if expanding.len() >= MAX_GUARD_DEPTH {
            let message = format!("guards use each other more than {MAX_GUARD_DEPTH} deep");
            return self.fail(Diagnostic::new(Code::TooLarge, at, message));
        }
        let mut scope = caller.for_shared_block(guard.file);
        for (parameter, value) in guard.parameters.iter().zip(values) {
            self.define_variable(&mut scope, parameter, VariableKind::GuardParameter, value);
        }
        self.seen.expanding_guards.push(name);
        let clauses = self.shared_block(&scope, guard.body, &format!("guard {name}"));
        self.seen.expanding_guards.pop();
        Some(clauses)
    }

    /// The clauses in the body of a guard or a contract.
    fn shared_block(&mut self, scope: &Scope, body: &'a Block<Entry>, owner: &str) -> Clauses {
        let mut clauses = Vec::new();
        for entry in &body.statements {
            if fits_any_block(&entry.node) {
                self.add_clauses(scope, entry, owner, &mut clauses);
            } else {
                let message = "a guard or a contract holds only clauses";
                let misplaced = Diagnostic::new(Code::Misplaced, scope.at(entry), message);
                self.report(misplaced.help("move this into the action"));
            }
        }
        for (_, source) in &mut clauses {
            source.is_in_rule_block = false;
        }
        clauses
    }

    /// The clauses of the built-in guard: the operator granted this action to the sender, at most
    /// `max_age` seconds ago.
    fn operator_lease(&mut self, scope: &Scope, at: Location, max_age: f64) -> Clauses {
        let source = ClauseSource {
            at,
            condition: None,
            is_in_rule_block: false,
        };
        let mut clauses = Vec::new();
        for (path, condition) in self.operator_lease_conditions(scope, max_age) {
            self.record_field(scope, &path);
            let clause = Clause {
                id: path.to_string(),
                check: Check::Require(condition),
                otherwise: Otherwise::Deny,
                message: None,
            };
            clauses.push((clause, source));
        }
        clauses
    }

    /// Each part of the operator's lease, and what is required of it. The host writes this lease
    /// itself, so it is not checked against the author's schema.
    fn operator_lease_conditions(&self, scope: &Scope, max_age: f64) -> [(Path, Condition); 5] {
        let part = |key| Path::of(&["state", "lease", key]);
        let compare = |key, op, right| {
            let left = Term::Path(part(key));
            (part(key), Condition::Compare { left, op, right })
        };
        let action = match &scope.action {
            Some(name) => Term::Value(name.clone().into()),
            None => Term::Path(action_path()),
        };
        let types = self.types(scope);
        let has_not_expired = Condition::InFuture {
            term: Term::Path(part("expires_at")),
            text: types.is_date_time(&part("expires_at")),
        };
        let is_recent = Condition::FresherThan {
            term: Term::Path(part("issued_at")),
            seconds: max_age,
            text: types.is_date_time(&part("issued_at")),
        };
        [
            compare("issuer", Operator::Eq, Term::Value("operator".into())),
            compare("grantee", Operator::Eq, Term::Path(sender_path())),
            compare("scope", Operator::Includes, action),
            (part("expires_at"), has_not_expired),
            (part("issued_at"), is_recent),
        ]
    }
}
