//! `assert` blocks: the actions that each line names, and its `when`.

use skillguard_core::Value;
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::{self, Block, Claim, Name, Never, Spanned};

use super::{Checker, Scope, check_all, check_optional, switches};
use crate::assertion::{Assertion, Forbidden, Order};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::SymbolKind;

impl Checker<'_, '_> {
    /// `block` is the whole item.
    pub(super) fn assertion(&mut self, block: Location, name: &Name, body: &Block<Claim>) {
        let scope = Scope::of(block.file);
        self.once(
            format!("the assertion {}", quoted(&name.node)),
            scope.at(name),
        );
        if body.statements.is_empty() {
            let message = "this assertion says nothing, so it cannot fail";
            let help = "add a line such as `never \"send\" after \"read_secret\"`";
            self.report(Diagnostic::new(Code::Missing, scope.at(name), message).help(help));
        }
        // A file that is checked alone lacks its importer's actions.
        if self.out.is_library {
            return;
        }
        for claim in &body.statements {
            if let Claim::Never(never) = &claim.node
                && let Some((forbidden, order)) = self.never(&scope, never)
            {
                self.out.assertions.push(Assertion {
                    name: name.node.clone(),
                    at: scope.at(claim),
                    block,
                    forbidden,
                    order,
                });
            }
        }
    }

    fn never(&mut self, scope: &Scope, never: &Never) -> Option<(Vec<Forbidden>, Order)> {
        let actions = self.actions_named(scope, &never.action);
        let order = match &never.order {
            None => Some(Order::Any),
            Some(ast::Order::After(name)) => self.actions_named(scope, name).map(Order::After),
            Some(ast::Order::Before(name)) => self.actions_named(scope, name).map(Order::Before),
        };
        let actions = actions?;
        // No decision reads these conditions, so they add no field to the bundle.
        let fields_before = std::mem::take(&mut self.seen.fields);
        let forbid =
            |action: &usize| self.forbidden(scope, *action, never.when.as_ref(), actions.len());
        let forbidden = check_all(actions.iter().map(forbid));
        self.seen.fields = fields_before;
        Some((forbidden?, order?))
    }

    /// `count` is how many actions the line names.
    fn forbidden(
        &mut self,
        scope: &Scope,
        action: usize,
        when: Option<&Spanned<ast::Condition>>,
        count: usize,
    ) -> Option<Forbidden> {
        let mut scope = scope.clone();
        scope.action = Some(self.out.policy.actions[action].name.clone());
        scope.args.declared = self.out.index.actions[action].args.clone();
        // As in a contract, an argument need only be declared by one of several actions.
        scope.args.in_contract = count > 1;
        let mut when = check_optional(when, |when| self.condition(&scope, when))?;
        if let Some(when) = &mut when {
            switches::treat_unset_as_absent_in(when, &self.out.policy.actions[action].switches());
        }
        Some(Forbidden { action, when })
    }

    /// The position of the action with this name, or else of each that it matches as a glob.
    fn actions_named(&mut self, scope: &Scope, name: &Name) -> Option<Vec<usize>> {
        let at = scope.at(name);
        self.spend(self.out.policy.actions.len(), at)?;
        self.refer(SymbolKind::Action, at, &name.node);
        let names = || {
            self.out
                .policy
                .actions
                .iter()
                .map(|action| action.name.as_str())
        };
        if let Some(position) = names().position(|known| known == name.node) {
            return Some(vec![position]);
        }
        let matching = names()
            .enumerate()
            .filter(|(_, known)| Value::text(known).like(&name.node));
        let positions: Vec<usize> = matching.map(|(position, _)| position).collect();
        if !positions.is_empty() {
            return Some(positions);
        }
        let shown = quoted(&name.node);
        if name.node.contains(['*', '?']) {
            let message = format!("{shown} matches no action, so this line says nothing");
            self.report(Diagnostic::new(Code::VacuousAssertion, at, message));
            return None;
        }
        let unknown = Diagnostic::new(Code::UnknownName, at, format!("there is no action {shown}"));
        let unknown = unknown.suggest(&name.node, names(), quoted);
        self.fail(unknown)
    }
}
