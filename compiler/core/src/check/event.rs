//! Events: the rules, written `on cancel { .. }`, for messages that ask for no action.

use skillguard_core::envelope::{MESSAGE_TYPES, TASK_STATES};
use skillguard_format::bundle::{Event, Rule};
use skillguard_grammar::ast::{Block, Entry, Expr, Name, Spanned};

use super::clause::fits_any_block;
use super::{Checker, Scope, check_optional};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::FileId;
use crate::index::RuleSource;

impl<'a> Checker<'a, '_> {
    /// Checks an `on` block, which makes one event for each task state that it lists.
    pub(super) fn events(
        &mut self,
        file: FileId,
        message: &Name,
        task_states: Option<&Spanned<Expr>>,
        body: &'a Block<Entry>,
    ) {
        let scope = Scope::of(file);
        let listed = match task_states {
            Some(Spanned {
                node: Expr::List(states),
                ..
            }) => states.iter().map(Some).collect(),
            one_or_none => vec![one_or_none],
        };
        let source = RuleSource {
            name: scope.at(message),
            block: file.at(body.span),
            looped: listed.len() > 1,
            ..RuleSource::default()
        };
        for written in listed {
            let state = written.map(|state| Spanned {
                node: self.string(&scope, state).unwrap_or_default(),
                span: state.span,
            });
            if let Some((on, task_state)) = self.event_key(file, message, state.as_ref()) {
                let event = Event {
                    on,
                    task_state,
                    rule: Rule::default(),
                };
                self.event(&scope, event, source.clone(), body);
            }
        }
    }

    /// Fills in the event's rule from `body`, and adds it to the policy.
    fn event(
        &mut self,
        scope: &Scope,
        mut event: Event,
        mut source: RuleSource,
        body: &'a Block<Entry>,
    ) {
        let errors_before = self.errors();
        let owner = event.to_string();
        if !self.once(format!("`{owner}`"), source.name) {
            return;
        }
        let mut clauses = self.transitions(scope, body, &mut event.rule);
        clauses.extend(self.contract_clauses(scope));
        for entry in &body.statements {
            if fits_any_block(&entry.node) {
                self.add_clauses(scope, entry, &owner, &mut clauses);
            } else if !matches!(entry.node, Entry::From(_)) {
                let message = "an event holds only `from` and clauses";
                let help = "something with an effect is an `action`";
                self.report(Diagnostic::new(Code::Misplaced, scope.at(entry), message).help(help));
            }
        }
        self.finish_rule(scope, clauses, errors_before, &mut event.rule, &mut source);
        self.out.policy.events.push(event);
        self.out.index.events.push(source);
    }

    /// What picks out an event: a type of message, and perhaps a task state.
    pub(super) fn event_key(
        &mut self,
        file: FileId,
        message: &Name,
        task_state: Option<&Name>,
    ) -> Option<(String, Option<String>)> {
        let message = self.message_type(file, message);
        let task_state = check_optional(task_state, |state| {
            self.word("a task state", state, file, &TASK_STATES)
        });
        Some((message?, task_state?))
    }

    pub(super) fn message_type(&mut self, file: FileId, name: &Name) -> Option<String> {
        let names = MESSAGE_TYPES.map(|message| message.name);
        self.word("a type of message", name, file, &names)
    }
}
