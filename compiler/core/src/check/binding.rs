//! Checks bindings: the script is there, every `{x}` is an argument, and no call is claimed twice.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use skillguard_format::binding::{Binding, Piece, ProgramRule, Template, Unmatched};
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::{self, Name};

use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location, beside, normalize};

const METHODS: [&str; 7] = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS"];
const MAX_TEMPLATE_BYTES: usize = 2000;

pub(super) struct Placed {
    template: Template,
    action: String,
    at: Location,
}

impl Checker<'_, '_> {
    pub(super) fn binding(
        &mut self,
        scope: &Scope,
        at: Location,
        written: &ast::Binding,
        args: Option<&Shape>,
    ) -> Option<Binding> {
        let binding = match written {
            ast::Binding::Script { path, template } => Binding::Script {
                template: template.as_ref().map(|template| self.text(scope, template)),
                path: self.script(scope, path)?,
            },
            ast::Binding::Command(template) => Binding::Command {
                template: self.text(scope, template),
            },
            ast::Binding::Http { method, url } => Binding::Http {
                url: self.text(scope, url),
                method: self
                    .word("an HTTP method", method, scope.file, &METHODS)?
                    .to_owned(),
            },
            ast::Binding::Tool(name) => Binding::Tool {
                name: self.text(scope, name),
            },
        };
        let template = match binding.to_string().len() {
            ..=MAX_TEMPLATE_BYTES => binding.template(),
            _ => Err(format!("it is longer than {MAX_TEMPLATE_BYTES} bytes")),
        };
        let template = template.map(Some).unwrap_or_else(|why| {
            self.fail(Diagnostic::new(
                Code::BadBinding,
                at,
                format!("this binding cannot be read: {why}"),
            ))
        })?;
        if !scope.args.lenient {
            self.check_arguments(at, &template, args.map_or(&[], Shape::fields));
        }
        self.seen.bindings.push(Placed {
            template,
            action: scope.action.clone()?,
            at,
        });
        Some(binding)
    }

    fn check_arguments(
        &mut self,
        at: Location,
        template: &Template,
        declared: &[skillguard_format::shape::ShapeField],
    ) {
        let filled = template.arguments();
        for (position, (name, optional)) in filled.iter().enumerate() {
            let problem = match declared.iter().find(|field| field.name == *name) {
                None => {
                    let unknown = Diagnostic::new(
                        Code::UnknownField,
                        at,
                        format!("`{{{name}}}` is not an argument of this action"),
                    );
                    let mut unknown = unknown.suggest(
                        name,
                        declared.iter().map(|field| field.name.as_str()),
                        |name| format!("{{{name}}}"),
                    );
                    unknown.fixes.clear();
                    unknown.help(format!("declare it, as in `args {{ {name}: string }}`"))
                }
                Some(_)
                    if filled[..position]
                        .iter()
                        .any(|(earlier, _)| earlier == name) =>
                {
                    Diagnostic::new(
                        Code::BadBinding,
                        at,
                        format!("`{{{name}}}` is filled twice"),
                    )
                    .help("give each place an argument of its own")
                }
                Some(field) if *optional && field.required => {
                    let message =
                        format!("a call may leave `{{{name}}}` out, but the argument is required");
                    Diagnostic::new(Code::BadBinding, at, message)
                        .help(format!("declare it as `{name}?`, or remove the brackets"))
                }
                Some(_) => continue,
            };
            self.report(problem);
        }
    }

    /// The script's path from the skill's folder.
    fn script(&mut self, scope: &Scope, written: &Name) -> Option<String> {
        let (name, at) = (self.text(scope, written), scope.at(written));
        let inside = normalize(Path::new(&name));
        if name.is_empty()
            || !inside
                .components()
                .all(|part| matches!(part, Component::Normal(_)))
        {
            let outside = Diagnostic::new(
                Code::BadBinding,
                at,
                format!("the script {} is outside the skill's folder", quoted(&name)),
            );
            return self.fail(outside.help("bind another program with `command`"));
        }
        let path = beside(&self.loader.sources[FileId::MAIN].path, &name);
        self.loader.sources.probed.push(path.clone());
        if !self.loader.files.is_file(&path) {
            let missing = Diagnostic::new(
                Code::BadBinding,
                at,
                format!("there is no script at `{}`", path.display()),
            );
            return self.fail(missing.help("a script's path is relative to the skill's folder"));
        }
        self.out.index.links.insert(at, path);
        Some(joined(
            inside.iter().map(|name| name.to_string_lossy()),
            "/",
        ))
    }

    pub(super) fn program_rule(
        &mut self,
        file: FileId,
        name: &Name,
        otherwise: &Name,
    ) -> Option<()> {
        let choices = [
            ("pass", Unmatched::Pass),
            ("confirm", Unmatched::Confirm),
            ("deny", Unmatched::Deny),
        ];
        let rule = ProgramRule {
            program: name.node.clone(),
            otherwise: self.choice("what a host can do with a call", otherwise, file, &choices)?,
        };
        if !self.out.policy.programs.contains(&rule)
            && self.once(
                format!("`program {}`", quoted(&name.node)),
                file.at(name.span),
            )
        {
            self.out.policy.programs.push(rule);
        }
        Some(())
    }

    pub(super) fn check_ties(&mut self) {
        let bindings = std::mem::take(&mut self.seen.bindings);
        let mut rivals: BTreeMap<(&str, usize), Vec<&Placed>> = BTreeMap::new();
        for placed in &bindings {
            rivals
                .entry((&placed.template.target, placed.template.literal_words()))
                .or_default()
                .push(placed);
        }
        for group in rivals.values() {
            self.check_ties_among(group, 0);
        }
    }

    /// Bindings that all have a literal at `position` are split by it, so that a loop over thousands
    /// of actions is not compared pair by pair.
    fn check_ties_among(&mut self, group: &[&Placed], position: usize) {
        let literal = |placed: &Placed| match placed
            .template
            .words
            .get(position)
            .filter(|word| !word.optional)?
            .pieces
            .as_slice()
        {
            [Piece::Literal(text)] => Some(text.clone()),
            _ => None,
        };
        if let Some(literals) = group
            .iter()
            .map(|placed| literal(placed))
            .collect::<Option<Vec<_>>>()
            .filter(|_| group.len() > 1)
        {
            let mut split: BTreeMap<String, Vec<&Placed>> = BTreeMap::new();
            literals
                .into_iter()
                .zip(group)
                .for_each(|(literal, placed)| split.entry(literal).or_default().push(placed));
            return split
                .values()
                .for_each(|group| self.check_ties_among(group, position + 1));
        }
        for (count, placed) in group.iter().enumerate() {
            if self.spend(count / 32, placed.at).is_none() {
                return;
            }
            if let Some(rival) = group[..count]
                .iter()
                .find(|rival| rival.template.ties_with(&placed.template))
            {
                let message = format!(
                    "a call could match both {} and {}, and neither has more literal words",
                    quoted(&rival.action),
                    quoted(&placed.action)
                );
                let tie = Diagnostic::new(Code::BadBinding, placed.at, message).related(
                    Some(rival.at).filter(|at| *at != placed.at),
                    "the other binding",
                );
                self.report(tie.help(
                    "add a word that tells the two apart, or make them one action with an argument",
                ));
            }
        }
    }
}
