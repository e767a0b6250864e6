//! The items of a policy, in the order that they depend on each other.

use serde_json::Value;
use skillguard_format::bundle::Hole;
use skillguard_format::shape::Shape;
use skillguard_grammar::ast::{Declaration, Entry, Expr, Item, Name, Span, Spanned, TypeSource};

use super::constant::Definition;
use super::{Checker, Guard, OPERATOR_LEASE, Scope, duplicate};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Edit, Fix};
use crate::files::{FileId, Location, POLICY_FILE, beside};
use crate::index::SymbolKind;
use crate::lease::{Lease, Part};
use crate::schema::{Kinds, Strictness, Type};

pub(super) const ROOT_NAMES: [&str; 4] = ["state", "envelope", "args", "hole"];

type Items<'a> = [(FileId, &'a Spanned<Item>)];

impl<'a> Checker<'a, '_> {
    pub(super) fn items(&mut self, items: &Items<'a>, params: &[(String, String)]) {
        let has = |wanted: fn(&Item) -> bool| items.iter().any(|(_, item)| wanted(&item.node));
        let main = &self.loader.sources[FileId::MAIN];
        let named = has(|item| matches!(item, Item::Skill(_)));
        self.out.is_library = !named
            && !main.path.ends_with(POLICY_FILE)
            && !has(|item| matches!(item, Item::Action { .. }));
        let nameless = !self.out.is_library && !named && main.syntax.errors.is_empty();
        if self.out.is_library {
            (self.out.roots.state, self.out.roots.envelope) = (Type::any(), Type::any());
        } else if nameless {
            self.report_nameless();
        }

        items
            .iter()
            .for_each(|(file, item)| self.define(*file, &item.node));
        self.set_params(params);
        for (file, item) in items {
            if let Item::Hole {
                name,
                answers,
                question,
            } = &item.node
            {
                self.hole(*file, name, answers, question);
            }
        }
        items
            .iter()
            .for_each(|(file, item)| self.declarations(*file, &item.node));
        // Syntax errors inside a block are that block's own affair.
        let is_broken = |(_, item): &(FileId, &Spanned<Item>)| item.node == Item::Error;
        let syntax_errors: usize = self
            .loader
            .sources
            .iter()
            .map(|(_, file)| file.syntax.errors.len())
            .sum();
        self.out.top_level_compiled = self.loader.report.errors
            == syntax_errors + usize::from(nameless)
            && !items.iter().any(is_broken);
        for (file, item) in items {
            match &item.node {
                Item::Action { name, loops, body } => {
                    self.actions(*file, item.span, name, loops, body)
                }
                Item::Event {
                    message,
                    task_states,
                    body,
                } => self.events(*file, message, task_states.as_ref(), body),
                _ => {}
            }
        }
        for (file, item) in items {
            if let Item::Test { name, body } = &item.node {
                self.test(*file, name, body);
            }
        }
        self.check_ties();
        self.check_leftovers();
        self.out.policy.fields = std::mem::take(&mut self.seen.fields)
            .into_values()
            .collect();
    }

    fn report_nameless(&mut self) {
        let main = &self.loader.sources[FileId::MAIN];
        let folder = main
            .path
            .parent()
            .and_then(|folder| folder.file_name())
            .and_then(|name| name.to_str());
        let line = format!("skill {}", Value::from(folder.unwrap_or("my-skill")));
        let at = FileId::MAIN.at(Span::default());
        let mut missing = Diagnostic::new(Code::Missing, at, "this policy does not name its skill")
            .help(format!("start it with `{line}`"));
        let edits = vec![Edit {
            at,
            text: line + main.line_break(),
        }];
        missing.fixes.push(Fix {
            title: "Name the skill".to_owned(),
            edits,
            automatic: false,
        });
        self.report(missing);
    }

    fn define(&mut self, file: FileId, item: &'a Item) {
        match item {
            Item::Skill(name) if file != FileId::MAIN => {
                let misplaced = Diagnostic::new(
                    Code::Misplaced,
                    file.at(name.span),
                    "an imported file may not name a skill",
                );
                self.report(
                    misplaced.help("move what the two skills share into a file of its own"),
                );
            }
            Item::Skill(name) if name.node.trim().is_empty() => {
                self.report(
                    Diagnostic::new(
                        Code::Missing,
                        file.at(name.span),
                        "the skill's name is empty",
                    )
                    .help("use the name in SKILL.md"),
                );
            }
            Item::Skill(name) if self.once("`skill`".to_owned(), file.at(name.span)) => {
                self.out.policy.skill = name.node.clone()
            }
            Item::Import(name) => self.link(file.at(name.span), &name.node),
            Item::Schema { subject, source } => _ = self.schema(file, subject, source),
            Item::Constant {
                name,
                value,
                is_param,
            } if self.claim(SymbolKind::Constant, file, name) => {
                self.names
                    .constants
                    .insert(&name.node, Definition::new(file, value, *is_param));
            }
            Item::Guard {
                name,
                parameters,
                body,
            } if self.claim(SymbolKind::Guard, file, name) => {
                self.names.guards.insert(
                    &name.node,
                    Guard {
                        file,
                        parameters,
                        body,
                    },
                );
            }
            Item::Contract { name, body } if self.claim(SymbolKind::Contract, file, name) => {
                self.names.contracts.push((
                    name,
                    Guard {
                        file,
                        parameters: &[],
                        body,
                    },
                ));
            }
            Item::Phases(phases)
                if phases
                    .first()
                    .is_some_and(|first| self.once("`phases`".to_owned(), file.at(first.span))) =>
            {
                for phase in phases {
                    if self.claim(SymbolKind::Phase, file, phase) {
                        self.out.policy.phases.push(phase.node.clone());
                    }
                }
            }
            _ => {}
        }
    }

    pub(super) fn link(&mut self, at: Location, name: &str) {
        self.out
            .index
            .links
            .insert(at, beside(&self.loader.sources[at.file].path, name));
    }

    /// Whether the name was free to define.
    fn claim(&mut self, kind: SymbolKind, file: FileId, name: &Name) -> bool {
        let at = file.at(name.span);
        if !self.may_define(kind, at, &name.node) {
            return false;
        }
        let first = *self
            .names
            .definitions
            .entry((kind, name.node.clone()))
            .or_insert(at);
        self.out.index.refer(at, kind, at);
        if first != at {
            self.report(duplicate(&format!("`{}`", name.node), at, first));
        }
        first == at
    }

    pub(super) fn may_define(&mut self, kind: SymbolKind, at: Location, name: &str) -> bool {
        let built_in = match kind {
            SymbolKind::Guard => name == OPERATOR_LEASE,
            SymbolKind::Constant | SymbolKind::Variable => ROOT_NAMES.contains(&name),
            _ => false,
        };
        if built_in {
            self.report(
                Diagnostic::new(Code::Duplicate, at, format!("`{name}` is built in"))
                    .help("choose another name"),
            );
        }
        !built_in
    }

    /// Notes a use of a top-level name, if there is one by that name.
    pub(super) fn refer(&mut self, kind: SymbolKind, at: Location, name: &str) -> Option<Location> {
        let definition = *self.names.definitions.get(&(kind, name.to_owned()))?;
        self.out.index.refer(at, kind, definition);
        Some(definition)
    }

    fn schema(&mut self, file: FileId, subject: &Name, source: &TypeSource) -> Option<()> {
        let at = file.at(subject.span);
        let subject = self.word(
            "something that takes a schema",
            subject,
            file,
            &["state", "envelope"],
        )?;
        self.once(format!("`schema {subject}`"), at).then_some(())?;
        // After an error anything goes, so that one broken schema is one error.
        let of = self.object_type(&Scope::of(file), source);
        if subject == "state" {
            self.out.roots.state = of.unwrap_or_else(Type::any);
            return Some(());
        }
        self.out.roots.envelope = of
            .as_ref()
            .and_then(|of| of.both(&self.out.roots.envelope))
            .unwrap_or_else(Type::any);
        // The evaluator applies the built-in rules itself, and the reader refuses other keys.
        let (shape, _) = self.loader.schemas.object_shape(&of?, Strictness::Envelope);
        let legacy = |name: &str| {
            skillguard_core::envelope::LEGACY_KEYS
                .iter()
                .any(|(key, _)| *key == name)
        };
        let fields = shape
            .fields()
            .iter()
            .filter(|field| !legacy(&field.name))
            .cloned()
            .collect();
        self.out.policy.envelope = Some(Shape::Object { fields, open: true });
        Some(())
    }

    pub(super) fn object_type(&mut self, scope: &Scope, source: &TypeSource) -> Option<Type> {
        if let TypeSource::File(name) = source {
            self.link(scope.at(name), &scope.fill(&name.node));
        }
        let of = self
            .loader
            .type_source(scope.file, source, &|text| scope.fill(text))?;
        match (source, self.loader.schemas.kinds(&of)) {
            (TypeSource::File(name), kinds) if !kinds.meets(Kinds::OBJECT) => {
                let message = format!("`{}` describes {kinds}, and an object is needed", name.node);
                self.fail(
                    Diagnostic::new(Code::BadSchema, scope.at(name), message)
                        .help("give it `\"type\": \"object\"`"),
                )
            }
            _ => Some(of),
        }
    }

    fn hole(&mut self, file: FileId, name: &Name, answers: &Spanned<Expr>, question: &Name) {
        if !self.claim(SymbolKind::Hole, file, name) {
            return;
        }
        let scope = Scope::of(file);
        let closed = |answers: &Vec<Value>| {
            !answers.is_empty()
                && answers
                    .iter()
                    .all(|answer| !answer.is_array() && !answer.is_object())
        };
        let listed = self.list(&scope, answers).and_then(|listed| {
            let message =
                "a hole needs at least one answer, and each is a string, a number or a bool";
            Some(listed).filter(closed).or_else(|| {
                self.fail(Diagnostic::new(
                    Code::TypeMismatch,
                    scope.at(answers),
                    message,
                ))
            })
        });
        let of = listed.clone().map_or_else(Type::any, |listed| {
            self.loader
                .schemas
                .of_values(listed, &question.node, scope.at(name))
        });
        self.out.roots.holes.push((name.node.clone(), of));
        self.out.policy.holes.push(Hole {
            name: name.node.clone(),
            question: question.node.clone(),
            answers: listed.unwrap_or_default(),
        });
    }

    fn declarations(&mut self, file: FileId, item: &Item) {
        let inner = item
            .body()
            .into_iter()
            .flat_map(|body| &body.statements)
            .filter_map(|entry| match &entry.node {
                Entry::Declaration(declaration) => Some(declaration),
                _ => None,
            });
        let own = if let Item::Declaration(declaration) = item {
            Some(declaration)
        } else {
            None
        };
        for declaration in own.into_iter().chain(inner) {
            match declaration {
                Declaration::Lease { path, names } => _ = self.lease(&Scope::of(file), path, names),
                Declaration::Program { name, otherwise } => {
                    _ = self.program_rule(file, name, otherwise)
                }
            }
        }
    }

    fn lease(&mut self, scope: &Scope, path: &Spanned<Expr>, names: &[(Name, Name)]) -> Option<()> {
        if !matches!(&path.node, Expr::Path { root, keys } if root.node == "state" && !keys.is_empty())
        {
            let message =
                "a lease is an object under `state`; anything else is the sender's own claim";
            return self.fail(Diagnostic::new(Code::TypeMismatch, scope.at(path), message));
        }
        let (object, of) = self.resolve_path(scope, path)?;
        let mut lease = Lease::at(object.clone());
        for (part, key) in names {
            let part = self.choice(
                "a part of a lease",
                part,
                scope.file,
                &Part::ALL.map(|part| (part.name(), part)),
            )?;
            self.key(scope, Some(&object), &of, &key.node, scope.at(key))?;
            lease.rename(part, &key.node);
        }
        if !self.out.leases.contains(&lease)
            && self.once(format!("`lease {object}`"), scope.at(path))
        {
            self.out.leases.push(lease);
        }
        Some(())
    }
}
