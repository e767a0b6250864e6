//! Statements that describe a request or its host: `schema`, `hole`, `lease` and `program`.

use serde_json::Value;
use skillguard_core::envelope::LEGACY_KEYS;
use skillguard_format::bundle::Hole;
use skillguard_format::shape::Shape;
use skillguard_format::spelling::{clipped, joined};
use skillguard_grammar::ast::{Declaration, Entry, Expr, Item, Name, Spanned, TypeSource};

use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::FileId;
use crate::index::SymbolKind;
use crate::lease::{Lease, Part};
use crate::schema::{Kinds, Strictness, Type};

/// What a `schema` statement gives the type of.
#[derive(Clone, Copy)]
enum SchemaSubject {
    State,
    Envelope,
}

/// The warning that a type has `keywords` which the evaluator does not enforce. They follow `message`.
pub(super) fn unchecked_keywords(
    scope: &Scope,
    source: &TypeSource,
    message: &str,
    keywords: &[String],
) -> Diagnostic {
    const MAX_LISTED_BYTES: usize = 300;
    let at = match source {
        TypeSource::File(name) => scope.at(name),
        TypeSource::Inline(inline) => scope.at(inline),
    };
    let keywords = joined(keywords.iter().map(|keyword| format!("`{keyword}`")), ", ");
    let message = format!("{message} {}", clipped(keywords, MAX_LISTED_BYTES));
    Diagnostic::new(Code::UncheckedKeyword, at, message)
}

impl Checker<'_, '_> {
    pub(super) fn schema(&mut self, file: FileId, written: &Name, source: &TypeSource) {
        let subjects = [
            ("state", SchemaSubject::State),
            ("envelope", SchemaSubject::Envelope),
        ];
        let what = "something that takes a schema";
        let Some(subject) = self.choice(what, written, file, &subjects) else {
            return;
        };
        if !self.once(format!("`schema {}`", written.node), file.at(written.span)) {
            return;
        }
        // After an error any path is accepted, so that one broken schema is one error.
        match (subject, self.object_type(&Scope::of(file), source)) {
            (SchemaSubject::State, of) => self.out.roots.state = of.unwrap_or_else(Type::any),
            (SchemaSubject::Envelope, Some(of)) => self.extend_envelope(file, source, &of),
            (SchemaSubject::Envelope, None) => self.out.roots.envelope = Type::any(),
        }
    }

    /// An envelope has to fit both the built-in schema and the author's.
    fn extend_envelope(&mut self, file: FileId, source: &TypeSource, of: &Type) {
        self.out.roots.envelope = of.both(&self.out.roots.envelope).unwrap_or_else(Type::any);
        // The evaluator applies the built-in rules itself, and the reader refuses other keys.
        let (shape, unchecked) = self.loader.schemas.object_shape(of, Strictness::Envelope);
        if !unchecked.is_empty() {
            let message = "only the gate checks an envelope against this schema's";
            let help = "for other hosts, say what matters in a `contract`";
            self.report(
                unchecked_keywords(&Scope::of(file), source, message, &unchecked).help(help),
            );
        }
        let mut fields = shape.fields().to_vec();
        fields.retain(|field| LEGACY_KEYS.iter().all(|(key, _)| *key != field.name));
        self.out.policy.envelope = Some(Shape::Object { fields, open: true });
    }

    /// The type that `schema` or `args` gives, from a file or written in place.
    pub(super) fn object_type(&mut self, scope: &Scope, source: &TypeSource) -> Option<Type> {
        let name = match source {
            TypeSource::File(name) => name,
            TypeSource::Inline(inline) => {
                return self
                    .loader
                    .inline_type(scope.file, inline, &|text| scope.fill(text));
            }
        };
        let at = scope.at(name);
        let file_name = scope.fill(&name.node);
        self.link(at, &file_name);
        let of = self.loader.schema_file(&file_name, at)?;
        let kinds = self.loader.schemas.kinds(&of);
        if !kinds.meets(Kinds::OBJECT) {
            let message = format!("`{}` describes {kinds}, and an object is needed", name.node);
            let help = "give it `\"type\": \"object\"`";
            return self.fail(Diagnostic::new(Code::BadSchema, at, message).help(help));
        }
        Some(of)
    }

    pub(super) fn hole(
        &mut self,
        file: FileId,
        name: &Name,
        answers: &Spanned<Expr>,
        question: &Name,
    ) {
        if !self.define_name(SymbolKind::Hole, file, name) {
            return;
        }
        let answers = self.answers(&Scope::of(file), answers);
        let of = match answers.clone() {
            Some(answers) => {
                let at = file.at(name.span);
                self.loader.schemas.of_values(answers, &question.node, at)
            }
            None => Type::any(),
        };
        self.out.roots.holes.push((name.node.clone(), of));
        self.out.policy.holes.push(Hole {
            name: name.node.clone(),
            question: question.node.clone(),
            answers: answers.unwrap_or_default(),
        });
    }

    fn answers(&mut self, scope: &Scope, written: &Spanned<Expr>) -> Option<Vec<Value>> {
        let answers = self.list(scope, written)?;
        let is_container = |answer: &Value| answer.is_array() || answer.is_object();
        if answers.is_empty() || answers.iter().any(is_container) {
            let message =
                "a hole needs at least one answer, and each is a string, a number or a bool";
            return self.fail(Diagnostic::new(
                Code::TypeMismatch,
                scope.at(written),
                message,
            ));
        }
        Some(answers)
    }

    /// `lease` and `program` hold for the whole policy, even where they stand inside a block.
    pub(super) fn declarations(&mut self, file: FileId, item: &Item) {
        if let Item::Declaration(declaration) = item {
            self.declaration(file, declaration);
        }
        let Some(body) = item.body() else { return };
        for entry in &body.statements {
            if let Entry::Declaration(declaration) = &entry.node {
                self.declaration(file, declaration);
            }
        }
    }

    fn declaration(&mut self, file: FileId, declaration: &Declaration) -> Option<()> {
        match declaration {
            Declaration::Lease { path, names } => self.lease(&Scope::of(file), path, names),
            Declaration::Program {
                name,
                otherwise,
                except,
            } => self.program_rule(file, name, otherwise, except),
        }
    }

    /// `names` gives the key of each part that does not have its usual one.
    fn lease(&mut self, scope: &Scope, path: &Spanned<Expr>, names: &[(Name, Name)]) -> Option<()> {
        let at = scope.at(path);
        let is_under_state = matches!(
            &path.node,
            Expr::Path { root, keys } if root.node == "state" && !keys.is_empty()
        );
        if !is_under_state {
            let message =
                "a lease is an object under `state`; anything else is the sender's own claim";
            return self.fail(Diagnostic::new(Code::TypeMismatch, at, message));
        }
        let (object, of) = self.resolve_path(scope, path)?;
        let parts = Part::ALL.map(|part| (part.name(), part));
        let mut lease = Lease::at(object.clone());
        for (part, key) in names {
            let part = self.choice("a part of a lease", part, scope.file, &parts)?;
            self.key(scope, Some(&object), &of, &key.node, scope.at(key))?;
            lease.rename(part, &key.node);
        }
        // The same declaration may stand twice, but two different ones may not.
        if !self.out.leases.contains(&lease) && self.once(format!("`lease {object}`"), at) {
            self.out.leases.push(lease);
        }
        Some(())
    }
}
