//! Actions: their loops, arguments, effects and message types.

use std::collections::HashMap;

use skillguard_format::bundle::{Action, Privilege, Rule};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::{Block, Entry, Loop, Name, Span};

use super::activity::implied_arguments;
use super::constant::Constant;
use super::declaration::unchecked_keywords;
use super::privilege::WrittenPrivilege;
use super::scope::VariableKind;
use super::switches;
use super::{Checker, Scope, duplicate};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::effect::Effect;
use crate::files::{FileId, Location};
use crate::index::{RuleSource, SymbolKind};
use crate::schema::Strictness;

const MAX_ACTIONS: usize = 50_000;

/// How messages name an action. It is also the action's key among the things that stand only once.
pub(super) fn the_action(name: &str) -> String {
    format!("the action {}", quoted(name))
}

fn too_many_actions(at: Location) -> Diagnostic {
    let message = format!("a policy may have at most {MAX_ACTIONS} actions");
    Diagnostic::new(Code::TooLarge, at, message).help("take the varying part as an argument")
}

impl<'a> Checker<'a, '_> {
    /// Checks an `action` block, which makes one action for each combination of its loops' values.
    pub(super) fn actions(
        &mut self,
        file: FileId,
        item: Span,
        name: &Name,
        loops: &[Loop],
        body: &'a Block<Entry>,
    ) {
        let at = file.at(name.span);
        let Some(scopes) = self.unroll(at, loops) else {
            return;
        };
        if scopes.is_empty() {
            let message = "this loop has no values, so it makes no action";
            self.report(Diagnostic::new(Code::Unused, at, message));
        }
        if self.out.policy.actions.len() + scopes.len() > MAX_ACTIONS {
            // This spares the proofs of the first actions, and a report for each of the rest.
            if self.out.top_level_compiled {
                self.out.top_level_compiled = false;
                self.report(too_many_actions(at));
            }
            return;
        }
        let source = &self.loader.sources[file];
        let description = source.syntax.documentation(&source.text, item.start);
        for scope in scopes {
            let full_name = self.text(&scope, name);
            if self.once(the_action(&full_name), at) {
                self.action(scope, full_name, &description, at, item, body);
            }
        }
    }

    /// One scope for each combination of the loops' values. `at` is the action's name.
    fn unroll(&mut self, at: Location, loops: &[Loop]) -> Option<Vec<Scope>> {
        let mut scopes = vec![Scope::of(at.file)];
        for Loop { variable, values } in loops {
            let mut inner_scopes = Vec::new();
            for scope in &scopes {
                let values = self.list(scope, values)?;
                if inner_scopes.len() + values.len() > MAX_ACTIONS {
                    return self.fail(too_many_actions(at));
                }
                for value in values {
                    let mut inner = scope.clone();
                    let value = Some(Constant::json(value));
                    self.define_variable(&mut inner, variable, VariableKind::Loop, value);
                    inner_scopes.push(inner);
                }
            }
            scopes = inner_scopes;
        }
        Some(scopes)
    }

    fn action(
        &mut self,
        mut scope: Scope,
        name: String,
        description: &str,
        name_at: Location,
        item: Span,
        body: &'a Block<Entry>,
    ) {
        let errors_before = self.errors();
        if scope.variables.is_empty() {
            self.note_name(SymbolKind::Action, name_at, &name);
        }
        scope.action = Some(name.clone());
        self.check_repeats(&scope, body);
        let mut action = Action {
            name,
            description: scope.fill(description),
            on: vec!["command".to_owned()],
            effects: Vec::new(),
            privilege: Privilege::Low,
            // The arguments come first, since any other entry may name them.
            args: self.arguments(&mut scope, body),
            bindings: Vec::new(),
            waivers: Vec::new(),
            rule: Rule::default(),
        };
        let mut source = RuleSource {
            name: name_at,
            whole: scope.file.at(item),
            block: scope.file.at(body.span),
            args: scope.args.declared.clone(),
            looped: !scope.variables.is_empty(),
            ..RuleSource::default()
        };
        let owner = format!("action {}", action.name);
        let mut clauses = self.transitions(&scope, body, &mut action.rule);
        clauses.extend(self.contract_clauses(&scope));
        let mut written_privilege = None;
        for entry in &body.statements {
            let at = scope.at(entry);
            match &entry.node {
                Entry::Effects(names) => action.effects.extend(self.effects(scope.file, names)),
                Entry::Privilege { level, reason } => {
                    let reason = reason.as_ref();
                    written_privilege = Some(WrittenPrivilege { at, level, reason });
                }
                Entry::On(names) => {
                    let known = names
                        .iter()
                        .filter_map(|name| self.message_type(scope.file, name));
                    action.on = known.collect();
                }
                Entry::Binding(written) => {
                    if let Some(binding) = self.binding(&scope, at, written, action.args.as_ref()) {
                        action.bindings.push(binding);
                    }
                }
                Entry::Waive { code, reason } => {
                    if let Some(waiver) = self.waiver(&scope, at, code, reason.as_ref()) {
                        action.waivers.push(waiver);
                        source.waivers.push(at);
                    }
                }
                Entry::Clause { .. } | Entry::Use { .. } | Entry::Error => {
                    self.add_clauses(&scope, entry, &owner, &mut clauses);
                }
                Entry::From(_) => source.transitions.push(at),
                Entry::Args(_) | Entry::Declaration(_) => {}
            }
        }
        self.check_has_effect(&action.name, name_at, body);
        let privilege = self.privilege(&scope, &action, written_privilege);
        action.privilege = privilege.unwrap_or(Privilege::High);
        self.finish_rule(
            &scope,
            clauses,
            errors_before,
            &mut action.rule,
            &mut source,
        );
        switches::treat_unset_as_absent(&mut action);
        self.out.policy.actions.push(action);
        self.out.index.actions.push(source);
    }

    /// Reports the entries that may stand only once in an action, and stand twice.
    fn check_repeats(&mut self, scope: &Scope, body: &Block<Entry>) {
        let mut places = HashMap::new();
        for entry in &body.statements {
            let keyword = match &entry.node {
                Entry::Args(_) => "`args`",
                Entry::On(_) => "`on`",
                Entry::Privilege { .. } => "`privilege`",
                _ => continue,
            };
            if let Some(earlier) = places.insert(keyword, scope.at(entry)) {
                self.report(duplicate(keyword, scope.at(entry), earlier));
            }
        }
    }

    /// The names of those effects that exist.
    fn effects(&mut self, file: FileId, written: &[Name]) -> Vec<String> {
        let names = Effect::ALL.map(Effect::name);
        let known = written
            .iter()
            .filter_map(|name| self.word("an effect", name, file, &names));
        known.collect()
    }

    fn check_has_effect(&mut self, name: &str, name_at: Location, body: &Block<Entry>) {
        // An entry that could not be parsed may have been the `effect`.
        let mut entries = body.statements.iter();
        if !entries.any(|entry| matches!(entry.node, Entry::Effects(_) | Entry::Error)) {
            let message = format!("{} does not declare its effect", the_action(name));
            let help = format!(
                "add `effect` and at least one of {}",
                joined(Effect::ALL, ", ")
            );
            self.report(Diagnostic::new(Code::Missing, name_at, message).help(help));
        }
    }

    /// Puts the type of the action's `args` in `scope`, and gives the shape that requests must fit.
    fn arguments(&mut self, scope: &mut Scope, body: &Block<Entry>) -> Option<Shape> {
        let written = body.statements.iter().find_map(|entry| match &entry.node {
            Entry::Args(source) => Some(source),
            _ => None,
        });
        let implied = implied_arguments(body);
        let source = written.or(implied.as_ref())?;
        let Some(of) = self.object_type(scope, source) else {
            scope.args.lenient = true;
            return None;
        };
        let (shape, unchecked) = self.loader.schemas.object_shape(&of, Strictness::Arguments);
        scope.args.declared = Some(of);
        if !unchecked.is_empty() {
            let message = "arguments are not checked against this type's";
            let help = "say what matters in a `require` clause";
            self.report(unchecked_keywords(scope, source, message, &unchecked).help(help));
        }
        Some(shape)
    }
}
