//! Actions and events.

use std::collections::HashMap;

use skillguard_core::envelope::{MESSAGE_TYPES, TASK_STATES};
use skillguard_format::bundle::{
    Action, Check, Event, Privilege, Rule, Transition, Waiver, number_repeats,
};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::{Block, Entry, Expr, Loop, Name, Span, Spanned, TypeSource};

use super::clause::Clauses;
use super::constant::Constant;
use super::{Checker, Scope, duplicate};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::effect::Effect;
use crate::files::{FileId, Location};
use crate::index::{RuleSource, SymbolKind};
use crate::schema::Strictness;

const MAX_ACTIONS: usize = 50_000;
const MAX_CONDITIONS: usize = 10_000;

impl<'a> Checker<'a, '_> {
    /// One action for each combination of the loops' values.
    pub(super) fn actions(
        &mut self,
        file: FileId,
        item: Span,
        name: &Name,
        loops: &[Loop],
        body: &'a Block<Entry>,
    ) {
        let too_many = || {
            let message = format!("a policy may have at most {MAX_ACTIONS} actions");
            Diagnostic::new(Code::TooLarge, file.at(name.span), message)
                .help("take the varying part as an argument")
        };
        let mut scopes = vec![Scope::of(file)];
        for Loop { variable, values } in loops {
            let mut wider = Vec::new();
            for scope in &scopes {
                let Some(values) = self.list(scope, values) else {
                    return;
                };
                if wider.len() + values.len() > MAX_ACTIONS {
                    return self.report(too_many());
                }
                for value in values {
                    let mut inner = scope.clone();
                    self.bind(&mut inner, variable, Some(Constant::json(value)), true);
                    wider.push(inner);
                }
            }
            scopes = wider;
        }
        if scopes.is_empty() {
            self.report(Diagnostic::new(
                Code::Unused,
                file.at(name.span),
                "this loop has no values, so it makes no action",
            ));
        }
        if self.out.policy.actions.len() + scopes.len() > MAX_ACTIONS {
            // This spares the proofs of the first ones, and a report for each of the rest.
            if std::mem::take(&mut self.out.top_level_compiled) {
                self.report(too_many());
            }
            return;
        }
        let source = self.loader.sources[file].clone();
        let description = source.syntax.documentation(&source.text, item.start);
        for mut scope in scopes {
            let full_name = self.text(&scope, name);
            if self.once(
                format!("the action {}", quoted(&full_name)),
                file.at(name.span),
            ) {
                scope.action = Some(full_name.clone());
                self.action(scope, full_name, &description, name, body);
            }
        }
    }

    fn action(
        &mut self,
        mut scope: Scope,
        name: String,
        description: &str,
        written: &Name,
        body: &'a Block<Entry>,
    ) {
        let (errors, at) = (self.loader.report.errors, scope.at(written));
        let mut action = Action {
            description: scope.fill(description),
            on: vec!["command".to_owned()],
            effects: Vec::new(),
            privilege: Privilege::Low,
            args: None,
            bindings: Vec::new(),
            waivers: Vec::new(),
            rule: Rule::default(),
            name,
        };
        self.check_repeats(&scope, body);
        if let Some(source) = body.statements.iter().find_map(|entry| {
            if let Entry::Args(source) = &entry.node {
                Some(source)
            } else {
                None
            }
        }) {
            action.args = self.arguments(&mut scope, source);
        }
        let mut source = RuleSource {
            name: at,
            block: scope.file.at(body.span),
            args: scope.args.declared.clone(),
            looped: !scope.variables.is_empty(),
            ..RuleSource::default()
        };
        let (mut clauses, mut privilege) = (self.contract_clauses(&scope), None);
        for entry in &body.statements {
            match &entry.node {
                Entry::Effects(effects) => {
                    let choices = Effect::ALL.map(|effect| (effect.name(), effect));
                    for written in effects {
                        if let Some(effect) =
                            self.choice("an effect", written, scope.file, &choices)
                        {
                            action.effects.push(effect.name().to_owned());
                        }
                    }
                }
                Entry::Privilege { level, reason } => {
                    privilege = Some((scope.at(entry), level, reason.as_ref()))
                }
                Entry::On(types) => {
                    action.on = types
                        .iter()
                        .filter_map(|name| self.message_type(scope.file, name))
                        .collect()
                }
                Entry::From { sources, target } => {
                    self.transitions(&scope, sources, target.as_ref(), &mut action.rule)
                }
                Entry::Binding(binding) => {
                    let binding =
                        self.binding(&scope, scope.at(entry), binding, action.args.as_ref());
                    action.bindings.extend(binding);
                }
                Entry::Waive { code, reason } => {
                    if let Some(waiver) =
                        self.waiver(&scope, scope.at(entry), code, reason.as_ref())
                    {
                        action.waivers.push(waiver);
                        source.waivers.push(scope.at(entry));
                    }
                }
                _ => {
                    _ = self.add_clauses(
                        &scope,
                        entry,
                        &format!("action {}", action.name),
                        &mut clauses,
                    )
                }
            }
        }
        if !body
            .statements
            .iter()
            .any(|entry| matches!(entry.node, Entry::Effects(_) | Entry::Error))
        {
            let missing = Diagnostic::new(
                Code::Missing,
                at,
                format!(
                    "the action {} does not declare its effect",
                    quoted(&action.name)
                ),
            );
            self.report(missing.help(format!(
                "add `effect` and at least one of {}",
                joined(Effect::ALL, ", ")
            )));
        }
        action.privilege = self
            .privilege(&scope, &action, privilege)
            .unwrap_or(Privilege::High);
        self.finish_rule(clauses, errors, &mut action.rule, &mut source);
        self.out.policy.actions.push(action);
        self.out.index.actions.push(source);
    }

    fn check_repeats(&mut self, scope: &Scope, body: &Block<Entry>) {
        let mut first = HashMap::new();
        for entry in &body.statements {
            let keyword = match &entry.node {
                Entry::Args(_) => "`args`",
                Entry::On(_) => "`on`",
                Entry::Privilege { .. } => "`privilege`",
                _ => continue,
            };
            if let Some(earlier) = first.insert(keyword, scope.at(entry)) {
                self.report(duplicate(keyword, scope.at(entry), earlier));
            }
        }
    }

    fn arguments(&mut self, scope: &mut Scope, source: &TypeSource) -> Option<Shape> {
        scope.args.declared = self.object_type(scope, source);
        scope.args.lenient = scope.args.declared.is_none();
        let (shape, unchecked) = self
            .loader
            .schemas
            .object_shape(scope.args.declared.as_ref()?, Strictness::Arguments);
        if !unchecked.is_empty() {
            let at = match source {
                TypeSource::File(name) => scope.at(name),
                TypeSource::Inline(inline) => scope.at(inline),
            };
            let keywords = joined(unchecked.iter().map(|keyword| format!("`{keyword}`")), ", ");
            let warning = Diagnostic::new(
                Code::UncheckedKeyword,
                at,
                format!("arguments are not checked against this type's {keywords}"),
            );
            self.report(warning.help("say what matters in a `require` clause"));
        }
        Some(shape)
    }

    fn message_type(&mut self, file: FileId, name: &Name) -> Option<String> {
        self.word(
            "a type of message",
            name,
            file,
            &MESSAGE_TYPES.map(|message| message.name),
        )
        .map(str::to_owned)
    }

    pub(super) fn event_key(
        &mut self,
        file: FileId,
        message: &Name,
        task_state: Option<&Name>,
    ) -> Option<(String, Option<String>)> {
        let message = self.message_type(file, message);
        let task_state = task_state.map(|state| {
            self.word("a task state", state, file, &TASK_STATES)
                .map(str::to_owned)
        });
        Some((
            message?,
            task_state.map_or(Some(None), |state| state.map(Some))?,
        ))
    }

    fn reason(
        &mut self,
        scope: &Scope,
        at: Location,
        what: &str,
        reason: Option<&Name>,
    ) -> Option<String> {
        let reason = reason
            .map(|reason| self.text(scope, reason))
            .filter(|reason| !reason.trim().is_empty());
        let missing = || {
            Diagnostic::new(Code::Missing, at, format!("{what} needs a reason"))
                .help("say in a string why this is safe")
        };
        reason.or_else(|| self.fail(missing()))
    }

    fn privilege(
        &mut self,
        scope: &Scope,
        action: &Action,
        written: Option<(Location, &Name, Option<&Name>)>,
    ) -> Option<Privilege> {
        let high = Effect::declared_by(action).any(Effect::is_high_privilege);
        let Some((at, level, reason)) = written else {
            return Some(if high {
                Privilege::High
            } else {
                Privilege::Low
            });
        };
        if self.word("a privilege", level, scope.file, &["high", "low"])? == "high" {
            return Some(Privilege::High);
        }
        if let Some(effect) =
            Effect::declared_by(action).find(|effect| effect.is_never_low_privilege())
        {
            let refused = Diagnostic::new(
                Code::Misplaced,
                at,
                format!("an action with the effect `{effect}` cannot have low privilege"),
            );
            return self
                .fail(refused.help("guard it with a lease and fresh evidence, or with `confirm`"));
        }
        let reason = self.reason(scope, at, "`privilege low`", reason)?;
        if !high {
            self.report(
                Diagnostic::new(
                    Code::Unused,
                    at,
                    "this action's effects have low privilege already",
                )
                .help("remove the line"),
            );
            return Some(Privilege::Low);
        }
        self.report(Diagnostic::new(
            Code::Waived,
            at,
            format!("{} is given low privilege: {reason}", quoted(&action.name)),
        ));
        Some(Privilege::Lowered { reason })
    }

    fn waiver(
        &mut self,
        scope: &Scope,
        at: Location,
        code: &Name,
        reason: Option<&Name>,
    ) -> Option<Waiver> {
        let waivable: Vec<_> = Code::ALL
            .iter()
            .filter(|code| code.is_waivable())
            .map(|code| code.name())
            .collect();
        let code = self.word("a code that can be waived", code, scope.file, &waivable);
        Some(Waiver {
            reason: self.reason(scope, at, "a waiver", reason)?,
            code: code?.to_owned(),
        })
    }

    fn transitions(
        &mut self,
        scope: &Scope,
        sources: &[Name],
        target: Option<&Name>,
        rule: &mut Rule,
    ) {
        for phase in sources.iter().chain(target) {
            if self
                .refer(SymbolKind::Phase, scope.at(phase), &phase.node)
                .is_none()
            {
                let unknown = Diagnostic::new(
                    Code::UnknownName,
                    scope.at(phase),
                    format!("there is no phase `{}`", phase.node),
                );
                let unknown = match self.out.policy.phases.as_slice() {
                    [] => unknown.help("declare them first, as in `phases idle, busy`"),
                    phases => unknown.suggest(
                        &phase.node,
                        phases.iter().map(String::as_str),
                        str::to_owned,
                    ),
                };
                self.report(unknown);
            }
        }
        for source in sources {
            if rule
                .transitions
                .iter()
                .any(|transition| transition.from == source.node)
            {
                self.report(duplicate(
                    &format!("a transition from `{}`", source.node),
                    scope.at(source),
                    scope.at(source),
                ));
            }
            rule.transitions.push(Transition {
                from: source.node.clone(),
                to: target.unwrap_or(source).node.clone(),
            });
        }
    }

    fn finish_rule(
        &mut self,
        clauses: Clauses,
        errors_before: usize,
        rule: &mut Rule,
        source: &mut RuleSource,
    ) {
        let mut charges = HashMap::new();
        for (clause, place) in &clauses {
            if let Check::Limit(limit) = &clause.check
                && let Some((sum, first)) = charges.insert(&limit.counter, (&limit.sum, place.at))
                && *sum != limit.sum
            {
                let message = format!(
                    "one request would add two different amounts to the counter `{}`",
                    limit.counter
                );
                self.report(
                    Diagnostic::new(Code::Duplicate, place.at, message)
                        .related(first, "the other limit")
                        .help("give them different labels"),
                );
            }
        }
        let conditions = clauses.iter().map(|(clause, _)| match &clause.check {
            Check::Require(condition) | Check::Deny(condition) => condition.all_atoms().len(),
            Check::Limit(_) | Check::Ask => 1,
        });
        if conditions.sum::<usize>() > MAX_CONDITIONS {
            let message = format!("a rule may have at most {MAX_CONDITIONS} conditions");
            self.report(
                Diagnostic::new(Code::TooLarge, source.name, message)
                    .help("test many values at once, with `in`"),
            );
        }
        (rule.clauses, source.clauses) = clauses.into_iter().unzip();
        number_repeats(&mut rule.clauses);
        let errors = &self.loader.sources[source.block.file].syntax.errors;
        let misparsed = errors
            .iter()
            .any(|error| source.block.span.touches(error.span.start));
        source.complete = self.loader.report.errors == errors_before && !misparsed;
    }

    pub(super) fn events(
        &mut self,
        file: FileId,
        message: &Name,
        task_states: Option<&Spanned<Expr>>,
        body: &'a Block<Entry>,
    ) {
        let scope = Scope::of(file);
        let listed = match task_states.map(|states| (states, &states.node)) {
            None => vec![None],
            Some((_, Expr::List(states))) => states.iter().map(Some).collect(),
            Some((state, _)) => vec![Some(state)],
        };
        let looped = listed.len() > 1;
        for written in listed {
            let state = written.map(|state| Spanned {
                node: self.string(&scope, state).unwrap_or_default(),
                span: state.span,
            });
            let Some((on, task_state)) = self.event_key(file, message, state.as_ref()) else {
                continue;
            };
            let mut event = Event {
                on,
                task_state,
                rule: Rule::default(),
            };
            let (errors, owner) = (self.loader.report.errors, event.to_string());
            if !self.once(format!("`{owner}`"), scope.at(message)) {
                continue;
            }
            let mut clauses = self.contract_clauses(&scope);
            for entry in &body.statements {
                if let Entry::From { sources, target } = &entry.node {
                    self.transitions(&scope, sources, target.as_ref(), &mut event.rule);
                } else if !self.add_clauses(&scope, entry, &owner, &mut clauses) {
                    let misplaced = Diagnostic::new(
                        Code::Misplaced,
                        scope.at(entry),
                        "an event holds only `from` and clauses",
                    );
                    self.report(misplaced.help("something with an effect is an `action`"));
                }
            }
            let mut source = RuleSource {
                name: scope.at(message),
                block: file.at(body.span),
                looped,
                ..RuleSource::default()
            };
            self.finish_rule(clauses, errors, &mut event.rule, &mut source);
            self.out.policy.events.push(event);
            self.out.index.events.push(source);
        }
    }
}
