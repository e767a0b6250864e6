//! Checks one binding: its template can be read, its script is there, and each `{x}` is an
//! argument.

use std::path::{Component, Path};

use skillguard_format::binding::{ANY_METHOD, Binding, Template, Word};
use skillguard_format::shape::{Shape, ShapeField};
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::{self, Calls, Name};

use super::activity::activity_of;
use super::ties::PlacedBinding;
use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location, beside, normalize};

pub(super) const METHODS: [&str; 8] = [
    "GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS", ANY_METHOD,
];
pub(super) const MAX_TEMPLATE_BYTES: usize = 2000;

impl Checker<'_, '_> {
    /// `args` is the shape of the action's arguments.
    pub(super) fn binding(
        &mut self,
        scope: &Scope,
        at: Location,
        written: &ast::Binding,
        args: Option<&Shape>,
    ) -> Option<Binding> {
        let declared = args.map_or(&[][..], Shape::fields);
        if let Some((kind, patterns)) = activity_of(&written.calls) {
            self.check_activity_arguments(at, kind, declared);
            return self
                .activity(scope, written, kind, patterns)
                .map(Binding::Activity);
        }
        let (binding, template) = self.read_binding(scope, at, written)?;
        if !scope.args.lenient {
            self.check_arguments(at, &template, declared);
        }
        let action = scope.action.clone()?;
        // On a tie that involves a pattern, a host judges both actions.
        if !template.has_pattern() && binding.except().is_empty() {
            self.seen.bindings.push(PlacedBinding {
                template,
                action,
                at,
            });
        }
        Some(binding)
    }

    /// The binding of an action or of a short rule, with its template. A binding to what a call does
    /// has none, and is read by [`Checker::activity`].
    pub(super) fn read_binding(
        &mut self,
        scope: &Scope,
        at: Location,
        written: &ast::Binding,
    ) -> Option<(Binding, Template)> {
        let except: Vec<String> = written
            .except
            .iter()
            .map(|pattern| self.text(scope, pattern))
            .collect();
        let binding = match &written.calls {
            Calls::Script { path, template } => Binding::Script {
                template: template.as_ref().map(|template| self.text(scope, template)),
                path: self.script(scope, path)?,
                except,
            },
            Calls::Command(template) => Binding::Command {
                template: self.text(scope, template),
                except,
            },
            Calls::Http { method, url } => Binding::Http {
                url: self.text(scope, url),
                method: self.word("an HTTP method", method, scope.file, &METHODS)?,
                except,
            },
            Calls::Tool(name) => Binding::Tool {
                name: self.text(scope, name),
                except,
            },
            Calls::Activity { .. } | Calls::RunsDownloaded => return None,
        };
        let template = self.template(at, &binding)?;
        for (pattern, place) in binding.except().iter().zip(&written.except) {
            self.exception(
                scope.at(place),
                binding.exception(pattern, &|_| None),
                Some(&template),
            );
        }
        Some((binding, template))
    }

    fn template(&mut self, at: Location, binding: &Binding) -> Option<Template> {
        // Each exception has a limit of its own.
        let of_exceptions: usize = binding
            .except()
            .iter()
            .map(|pattern| quoted(pattern).len() + 2)
            .sum();
        let why = if binding.to_string().len() - of_exceptions > MAX_TEMPLATE_BYTES {
            format!("it is longer than {MAX_TEMPLATE_BYTES} bytes")
        } else {
            match binding.template() {
                Ok(template) => return Some(template),
                Err(why) => why,
            }
        };
        let message = format!("this binding cannot be read: {why}");
        self.fail(Diagnostic::new(Code::BadBinding, at, message))
    }

    /// Checks each `{x}` of the template against the arguments that the action declares.
    fn check_arguments(&mut self, at: Location, template: &Template, declared: &[ShapeField]) {
        let repeating = template.flags.iter().filter(|flag| flag.repeats);
        let repeated: Vec<_> = repeating
            .flat_map(|flag| &flag.value)
            .flat_map(Word::arguments)
            .collect();
        let mut filled = Vec::new();
        for (name, is_optional) in template.arguments() {
            let Some(field) = declared.iter().find(|field| field.name == name) else {
                self.report(unknown_argument(at, name, declared));
                continue;
            };
            if filled.contains(&name) {
                let message = format!("`{{{name}}}` is filled twice");
                let help = "give each place an argument of its own";
                self.report(Diagnostic::new(Code::BadBinding, at, message).help(help));
            } else if is_optional && field.required {
                let message =
                    format!("a call may leave `{{{name}}}` out, but the argument is required");
                let help = format!("declare it as `{name}?`, or remove the brackets");
                self.report(Diagnostic::new(Code::BadBinding, at, message).help(help));
            }
            if repeated.contains(&name) && !is_list(&field.shape) {
                let message = format!("a flag that repeats fills a list, and `{{{name}}}` is none");
                let help = format!("declare it as `{name}: [string]`");
                self.report(Diagnostic::new(Code::BadBinding, at, message).help(help));
            }
            filled.push(name);
        }
    }

    /// The script's path from the skill's folder.
    fn script(&mut self, scope: &Scope, written: &Name) -> Option<String> {
        let at = scope.at(written);
        let name = self.text(scope, written);
        let relative = normalize(Path::new(&name));
        let stays_inside = relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        if name.is_empty() || !stays_inside {
            let message = format!("the script {} is outside the skill's folder", quoted(&name));
            let help = "bind another program with `command`";
            return self.fail(Diagnostic::new(Code::BadBinding, at, message).help(help));
        }
        let path = beside(&self.loader.sources[FileId::MAIN].path, &name);
        if !self.loader.files.is_file(&path) {
            let message = format!("there is no script at `{}`", path.display());
            let help = "a script's path is relative to the skill's folder";
            return self.fail(Diagnostic::new(Code::BadBinding, at, message).help(help));
        }
        self.out.index.links.insert(at, path);
        let names = relative.iter().map(|name| name.to_string_lossy());
        Some(joined(names, "/"))
    }
}

fn is_list(shape: &Shape) -> bool {
    match shape {
        Shape::Bounded { shape, .. } => is_list(shape),
        other => matches!(other, Shape::List(_)),
    }
}

fn unknown_argument(at: Location, name: &str, declared: &[ShapeField]) -> Diagnostic {
    let known = declared.iter().map(|field| field.name.as_str());
    let message = format!("`{{{name}}}` is not an argument of this action");
    Diagnostic::new(Code::UnknownField, at, message)
        .suggest(name, known, |name| format!("{{{name}}}"))
        // A fix would replace the whole binding, and not just the name.
        .without_fixes()
        .help(format!("declare it, as in `args {{ {name}: string }}`"))
}
