//! Checks a binding to what a call does, such as `reads "~/.ssh/**"`, and the arguments that it fills.

use skillguard_format::binding::{Activity, ActivityBinding, Pattern};
use skillguard_format::shape::{Shape, ShapeField};
use skillguard_grammar::ast::{
    self, Block, Calls, Entry, Name, Spanned, Type, TypeField, TypeSource,
};

use super::binding::MAX_TEMPLATE_BYTES;
use super::exception::takes_every_call;
use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;

/// What a binding is for and its patterns, if it is a binding to what a call does.
pub(super) fn activity_of(calls: &Calls) -> Option<(Activity, &[Name])> {
    match calls {
        Calls::Activity { verb, patterns } => {
            let mut all = Activity::ALL.into_iter();
            Some((all.find(|one| one.keyword() == verb.node)?, patterns))
        }
        Calls::RunsDownloaded => Some((Activity::RunsDownloaded, &[])),
        Calls::Script { .. } | Calls::Command(_) | Calls::Http { .. } | Calls::Tool(_) => None,
    }
}

/// The `args` of an action that declares none: what its bindings fill by themselves. An argument that
/// only some of them fill is optional. Beside a binding of another kind, such as a tool with its input, any
/// other argument is taken too.
pub(super) fn implied_arguments(body: &Block<Entry>) -> Option<TypeSource> {
    let bindings = body
        .statements
        .iter()
        .filter_map(|entry| match &entry.node {
            Entry::Binding(binding) => {
                let activity = activity_of(&binding.calls);
                Some((
                    entry.span,
                    activity.map_or(&[][..], |(kind, _)| kind.arguments()),
                ))
            }
            _ => None,
        });
    let bindings = Vec::from_iter(bindings);
    let mut fields: Vec<TypeField> = Vec::new();
    for &(span, arguments) in &bindings {
        for argument @ (name, of) in arguments {
            if fields.iter().all(|field| field.name.node != *name) {
                fields.push(TypeField {
                    name: Spanned {
                        node: (*name).to_owned(),
                        span,
                    },
                    optional: bindings
                        .iter()
                        .any(|(_, filled)| !filled.contains(argument)),
                    of: Spanned {
                        node: Type::Named((*of).to_owned()),
                        span,
                    },
                });
            }
        }
    }
    let open = bindings.iter().any(|(_, filled)| filled.is_empty());
    let span = fields.first()?.name.span;
    let node = Type::Object { fields, open };
    Some(TypeSource::Inline(Spanned { node, span }))
}

impl Checker<'_, '_> {
    pub(super) fn activity(
        &mut self,
        scope: &Scope,
        written: &ast::Binding,
        kind: Activity,
        patterns: &[Name],
    ) -> Option<ActivityBinding> {
        let errors_before = self.errors();
        let mut read = |text: &Name| self.activity_pattern(scope, kind, text);
        let patterns = Vec::from_iter(patterns.iter().map(&mut read));
        let except = Vec::from_iter(written.except.iter().map(&mut read));
        let binding = ActivityBinding {
            kind,
            patterns,
            except,
        };
        if self.errors() > errors_before {
            return None;
        }
        let included = binding.included().ok()?;
        for (text, place) in binding.except.iter().zip(&written.except) {
            self.activity_exception(scope.at(place), &kind.pattern(text).ok()?, &included);
        }
        Some(binding)
    }

    /// The text of one pattern. One that cannot be read is reported.
    fn activity_pattern(&mut self, scope: &Scope, kind: Activity, written: &Name) -> String {
        let text = self.text(scope, written);
        let read = if text.len() > MAX_TEMPLATE_BYTES {
            Err(format!("it is longer than {MAX_TEMPLATE_BYTES} bytes"))
        } else {
            kind.pattern(&text)
        };
        self.readable(scope.at(written), read);
        text
    }

    fn activity_exception(&mut self, at: Location, choices: &[Pattern], included: &[Pattern]) {
        let overlaps = |pattern: &Pattern| choices.iter().any(|one| one.may_overlap(pattern));
        let is_taken = |pattern: &Pattern| choices.iter().any(|one| one.covers(pattern));
        if !included.iter().any(overlaps) {
            let message = "this pattern can never match, since it has nothing in common with what it is an exception to";
            let help =
                "make it a part of that, as in `reads \"~/.ssh/**\" except \"~/.ssh/*.pub\"`";
            self.report(Diagnostic::new(Code::BadBinding, at, message).help(help));
        } else if included.iter().all(is_taken) {
            self.report(takes_every_call(at));
        }
    }

    /// A required argument that the binding does not fill would have each of its calls denied.
    pub(super) fn check_activity_arguments(
        &mut self,
        at: Location,
        kind: Activity,
        declared: &[ShapeField],
    ) {
        for field in declared {
            let name = &field.name;
            let filled = kind.arguments().iter().find(|(filled, _)| filled == name);
            let is_no_text = matches!(
                field.shape,
                Shape::Bool
                    | Shape::Number
                    | Shape::Integer
                    | Shape::List(_)
                    | Shape::Object { .. }
            );
            let (message, help) = match filled {
                None if field.required => (
                    format!(
                        "`{}` does not fill `{name}`, but the argument is required",
                        kind.keyword()
                    ),
                    format!("declare it as `{name}?`, or give this binding an action of its own"),
                ),
                Some((_, of)) if is_no_text => (
                    format!("`{}` fills `{name}` with text", kind.keyword()),
                    format!("declare it as `{name}: {of}`"),
                ),
                None | Some(_) => continue,
            };
            self.report(Diagnostic::new(Code::BadBinding, at, message).help(help));
        }
    }
}
