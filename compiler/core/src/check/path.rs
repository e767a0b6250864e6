//! Paths and the other operands of a condition, with their types.

use skillguard_format::bundle::FieldType;
use skillguard_format::condition::{ARGS, Path, Term};
use skillguard_format::spelling::{is_identifier, quoted};
use skillguard_grammar::ast::{Expr, Name, Span, Spanned};

use super::action::the_action;
use super::constant::starts_path;
use super::names::ROOT_NAMES;
use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::{KeyUse, SymbolKind};
use crate::request::action_path;
use crate::schema::{Kinds, Member, Type};
use crate::types::Function;

const MAX_KEYS: usize = 32;

/// One side of a condition, lowered.
pub(super) struct Operand<'e> {
    pub term: Term,
    /// Its type. A constant's is not used, since its value says more.
    pub of: Type,
    /// Its source, for messages.
    pub expr: &'e Spanned<Expr>,
}

impl Checker<'_, '_> {
    pub(super) fn operand<'e>(
        &mut self,
        scope: &Scope,
        expr: &'e Spanned<Expr>,
    ) -> Option<Operand<'e>> {
        let (term, of) = match &expr.node {
            // Outside an action, `action` is whatever the message says.
            Expr::Action if scope.action.is_none() => {
                (Term::Path(action_path()), self.out.roots.string.clone())
            }
            Expr::Call { function, argument } => self.call(scope, function, argument)?,
            Expr::Path { root, keys } if scope.is_item(root) => self.item(scope, root, keys)?,
            Expr::Path { root, keys } if !keys.is_empty() || starts_path(scope, root) => {
                self.field(scope, expr)?
            }
            _ => (Term::Value(self.json(scope, expr)?), Type::any()),
        };
        Some(Operand { term, of, expr })
    }

    /// A field of the request, such as `state.mode`.
    fn field(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<(Term, Type)> {
        let (path, of) = self.resolve_path(scope, expr)?;
        if path.0.len() == 1 {
            let message = format!("a condition reads a field of `{path}`, not all of it");
            let help = format!("name one, as in `{path}.key`");
            return self.fail(Diagnostic::new(Code::Missing, scope.at(expr), message).help(help));
        }
        self.record_field(scope, &path);
        Some((Term::Path(path), of))
    }

    fn call(
        &mut self,
        scope: &Scope,
        name: &Name,
        argument: &Spanned<Expr>,
    ) -> Option<(Term, Type)> {
        if name.node == "sum" {
            let message = "`sum` belongs in a limit";
            let help = "write `limit sum(args.amount) <= 500 per 1d`";
            return self.fail(Diagnostic::new(Code::Misplaced, scope.at(name), message).help(help));
        }
        let functions = Function::ALL.map(|function| (function.name(), function));
        let function = self.choice("a function", name, scope.file, &functions)?;
        let argument = self.operand(scope, argument)?;
        let operator = format!("`{}`", function.name());
        self.expect_kinds(scope, &argument, function.takes(), &operator)?;
        let term = match function {
            Function::Host => Term::Host(Box::new(argument.term)),
            Function::Domain => Term::Domain(Box::new(argument.term)),
            Function::Len => Term::Len(Box::new(argument.term)),
        };
        Some((term, self.types(scope).result_of(function)))
    }

    /// The item of the enclosing `all`, or a field below it.
    fn item(&mut self, scope: &Scope, root: &Name, keys: &[Spanned<Expr>]) -> Option<(Term, Type)> {
        let (variable, mut of) = scope.item.clone()?;
        let defined_at = scope.at(&variable);
        self.out
            .index
            .refer(scope.at(root), SymbolKind::Variable, defined_at);
        self.check_key_count(scope, keys)?;
        let mut names = Vec::new();
        for key in keys {
            let name = self.string(scope, key)?;
            of = self.key(scope, None, &of, &name, scope.at(key))?;
            names.push(name);
        }
        Some((Term::Item(names), of))
    }

    fn check_key_count(&mut self, scope: &Scope, keys: &[Spanned<Expr>]) -> Option<()> {
        if let Some(excess) = keys.get(MAX_KEYS) {
            let message = format!("a path may have at most {MAX_KEYS} keys");
            return self.fail(Diagnostic::new(Code::TooLarge, scope.at(excess), message));
        }
        Some(())
    }

    /// Where a written path leads in the request, and the type of what is there.
    pub(super) fn resolve_path(
        &mut self,
        scope: &Scope,
        expr: &Spanned<Expr>,
    ) -> Option<(Path, Type)> {
        let Expr::Path { root, keys } = &expr.node else {
            return None;
        };
        let places = || {
            [scope.at(root)]
                .into_iter()
                .chain(keys.iter().map(|key| scope.at(key)))
        };
        if let Some(uses) = self
            .seen
            .resolved_paths
            .get(self.loader.sources.text(scope.at(expr)))
        {
            // A guard's paths come by once for each action.
            if !self.out.index.keys.contains_key(&scope.at(root)) {
                self.out
                    .index
                    .keys
                    .extend(places().zip(uses.iter().cloned()));
            }
            let last = uses.last()?;
            return Some((last.path.clone()?, last.of.clone()));
        }
        let (path, of) = self.follow_keys(scope, root, keys)?;
        let written = self.loader.sources.text(scope.at(expr));
        // The type of the payload differs from action to action, and a key in brackets may too.
        if path.is_trusted() && !written.contains('[') {
            let uses = places().map(|at| self.out.index.keys[&at].clone());
            self.seen
                .resolved_paths
                .insert(written.to_owned(), uses.collect());
        }
        Some((path, of))
    }

    fn follow_keys(
        &mut self,
        scope: &Scope,
        root: &Name,
        keys: &[Spanned<Expr>],
    ) -> Option<(Path, Type)> {
        let at = scope.at(root);
        let mut path = match root.node.as_str() {
            "state" | "envelope" => Path::of(&[&root.node]),
            "args" => Path::of(&ARGS),
            "hole" if !keys.is_empty() => Path::of(&["holes"]),
            other => {
                let message = format!(
                    "a path starts with `state.`, `envelope.`, `args.` or `hole.`, not `{other}`"
                );
                let unknown = Diagnostic::new(Code::UnknownField, at, message);
                return self.fail(unknown.suggest(other, ROOT_NAMES, str::to_owned));
            }
        };
        let mut of = if root.node == "args" && scope.args.declared.is_none() {
            self.undeclared_arguments(scope, at, keys)?
        } else {
            self.types(scope).at(&path)?.of
        };
        let root_use = KeyUse {
            path: Some(path.clone()),
            of: of.clone(),
            required: true,
        };
        self.out.index.keys.insert(at, root_use.into());
        self.check_key_count(scope, keys)?;
        for key in keys {
            let name = self.string(scope, key)?;
            of = self.key(scope, Some(&path), &of, &name, scope.at(key))?;
            path.0.push(name);
        }
        Some((path, of))
    }

    /// The type of `args` where none is declared. Only code that serves several actions may read
    /// it.
    fn undeclared_arguments(
        &mut self,
        scope: &Scope,
        root: Location,
        keys: &[Spanned<Expr>],
    ) -> Option<Type> {
        if scope.args.lenient || scope.args.in_contract {
            return Some(Type::any());
        }
        let end = keys.first().map_or(root.span.end, |key| key.span.end);
        let at = root.file.at(Span::new(root.span.start, end));
        let message = match &scope.action {
            Some(name) => format!("{} declares no arguments", the_action(name)),
            None => "an event declares no arguments".to_owned(),
        };
        let help = "declare them in the action, as in `args { to: string, amount: number }`";
        self.fail(Diagnostic::new(Code::UnknownField, at, message).help(help))
    }

    /// The type at one key of `parent`, whose type is `of`. Below an item of a list there is no
    /// path, and `parent` is `None`.
    pub(super) fn key(
        &mut self,
        scope: &Scope,
        parent: Option<&Path>,
        of: &Type,
        key: &str,
        at: Location,
    ) -> Option<Type> {
        let member = self.types(scope).member(parent, of, key);
        if scope.args.in_contract && parent.is_some_and(|parent| parent.0 == ARGS) {
            self.seen.contract_arguments.push((key.to_owned(), at));
            return Some(member.map_or_else(Type::any, |member| member.of));
        }
        let Some(member) = member else {
            return self.fail(self.unknown_key(scope, parent, of, key, at));
        };
        if parent.is_some_and(|parent| parent.0 == ["holes"]) {
            self.refer(SymbolKind::Hole, at, key);
        }
        let key_use = KeyUse {
            path: parent.map(|parent| parent.join(key)),
            of: member.of.clone(),
            required: member.required,
        };
        self.out.index.keys.insert(at, key_use.into());
        Some(member.of)
    }

    fn unknown_key(
        &self,
        scope: &Scope,
        parent: Option<&Path>,
        of: &Type,
        key: &str,
        at: Location,
    ) -> Diagnostic {
        let types = self.types(scope);
        let sources = &self.loader.sources;
        let owner = parent.map_or("the item".to_owned(), |parent| format!("`{parent}`"));
        let kinds = types.schemas.kinds(of);
        let message = if kinds.meets(Kinds::OBJECT) {
            format!("{owner} has no field `{key}`")
        } else {
            format!("{owner} is {kinds}, so it has no field `{key}`")
        };

        let in_brackets = sources.text(at).starts_with('"');
        let spell = |key: &str| {
            if in_brackets || !is_identifier(key) {
                quoted(key)
            } else {
                key.to_owned()
            }
        };
        let known = types.keys(parent, of);
        let mut unknown = Diagnostic::new(Code::UnknownField, at, message);
        unknown = unknown.suggest(key, known.iter().map(String::as_str), spell);
        if !in_brackets {
            // After a dot, a key that needs quotes cannot simply take the name's place.
            let fixes = &mut unknown.fixes;
            fixes.retain(|fix| fix.edits.iter().all(|edit| is_identifier(&edit.text)));
        }

        if let Some(declared_at) = types.schemas.location(of, sources) {
            unknown.related(declared_at, format!("{owner} is declared here"))
        } else if parent.is_some_and(Path::is_state) {
            unknown.help(
                "this is the built-in state; \
                 declare your own with `schema state \"state.schema.json\"`",
            )
        } else {
            unknown
        }
    }

    /// Notes the type of a field outside the arguments, for the bundle.
    pub(super) fn record_field(&mut self, scope: &Scope, path: &Path) {
        if self.seen.fields.contains_key(path) || path.after(&ARGS).is_some() {
            return;
        }
        let Some(Member { of, required }) = self.types(scope).at(path) else {
            return;
        };
        let schemas = &self.loader.schemas;
        let kinds = schemas.kinds(&of);
        let item_kinds = if kinds == Kinds::ANY {
            Kinds::NONE
        } else {
            schemas.kinds(&schemas.items(&of))
        };
        let field = FieldType {
            path: path.clone(),
            kinds: kinds.list(),
            items: item_kinds.list(),
            required,
            description: schemas.description(&of),
        };
        self.seen.fields.insert(path.clone(), field);
    }
}
