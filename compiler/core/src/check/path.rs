//! Paths and the other operands of a condition, with their types.

use skillguard_format::bundle::FieldType;
use skillguard_format::condition::{ARGS, Path, Term};
use skillguard_format::spelling::{is_identifier, quoted};
use skillguard_grammar::ast::{Expr, Name, Span, Spanned};

use super::top_level::ROOT_NAMES;
use super::{Checker, Scope};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::{KeyUse, SymbolKind};
use crate::schema::{Kinds, Member, Type};

const MAX_KEYS: usize = 32;

pub(super) struct Operand<'e> {
    pub term: Term,
    /// Unused for a constant.
    pub of: Type,
    pub expr: &'e Spanned<Expr>,
}

impl Checker<'_, '_> {
    pub(super) fn operand<'e>(
        &mut self,
        scope: &Scope,
        expr: &'e Spanned<Expr>,
    ) -> Option<Operand<'e>> {
        let (term, of) = match &expr.node {
            // With no action in hand, the name is whatever the message says.
            Expr::Action if scope.action.is_none() => (
                Term::Path(Path::of(&["envelope", "payload", "action"])),
                self.out.roots.string.clone(),
            ),
            Expr::Call { function, argument } => self.call(scope, function, argument)?,
            Expr::Path { root, keys }
                if scope
                    .item
                    .as_ref()
                    .is_some_and(|(item, _)| item.node == root.node) =>
            {
                self.item(scope, root, keys)?
            }
            Expr::Path { root, keys } if !keys.is_empty() || self.names_path(scope, root) => {
                let (path, of) = self.resolve_path(scope, expr)?;
                if path.0.len() == 1 {
                    let whole = Diagnostic::new(
                        Code::Missing,
                        scope.at(expr),
                        format!("a condition reads a field of `{path}`, not all of it"),
                    );
                    return self.fail(whole.help(format!("name one, as in `{path}.key`")));
                }
                self.record_field(scope, &path);
                (Term::Path(path), of)
            }
            _ => (Term::Value(self.json(scope, expr)?), Type::any()),
        };
        Some(Operand { term, of, expr })
    }

    fn call(
        &mut self,
        scope: &Scope,
        function: &Name,
        argument: &Spanned<Expr>,
    ) -> Option<(Term, Type)> {
        if function.node == "sum" {
            let misplaced = Diagnostic::new(
                Code::Misplaced,
                scope.at(function),
                "`sum` belongs in a limit",
            );
            return self.fail(misplaced.help("write `limit sum(args.amount) <= 500 per 1d`"));
        }
        let name = self.word("a function", function, scope.file, &["host", "len"])?;
        let inner = self.operand(scope, argument)?;
        let takes = if name == "host" {
            Kinds::STRING
        } else {
            Kinds::STRING.or(Kinds::ARRAY).or(Kinds::OBJECT)
        };
        self.expect_kinds(scope, &inner, takes, &format!("`{name}`"))?;
        Some(match name {
            "host" => (
                Term::Host(Box::new(inner.term)),
                self.out.roots.string.clone(),
            ),
            _ => (
                Term::Len(Box::new(inner.term)),
                self.out.roots.integer.clone(),
            ),
        })
    }

    fn item(&mut self, scope: &Scope, root: &Name, keys: &[Spanned<Expr>]) -> Option<(Term, Type)> {
        let (variable, mut of) = scope.item.clone()?;
        self.out
            .index
            .refer(scope.at(root), SymbolKind::Variable, scope.at(&variable));
        let mut names = Vec::new();
        for key in self.within_limit(scope, keys)? {
            names.push(self.string(scope, key)?);
            of = self.key(scope, None, &of, names.last()?, scope.at(key))?;
        }
        Some((Term::Item(names), of))
    }

    fn within_limit<'k>(
        &mut self,
        scope: &Scope,
        keys: &'k [Spanned<Expr>],
    ) -> Option<&'k [Spanned<Expr>]> {
        match keys.get(MAX_KEYS) {
            None => Some(keys),
            Some(key) => self.fail(Diagnostic::new(
                Code::TooLarge,
                scope.at(key),
                format!("a path may have at most {MAX_KEYS} keys"),
            )),
        }
    }

    pub(super) fn resolve_path(
        &mut self,
        scope: &Scope,
        expr: &Spanned<Expr>,
    ) -> Option<(Path, Type)> {
        let Expr::Path { root, keys } = &expr.node else {
            return None;
        };
        let at = scope.at(root);
        let mut path = match root.node.as_str() {
            "state" | "envelope" => Path::of(&[&root.node]),
            "args" => Path::of(&ARGS),
            "hole" if !keys.is_empty() => Path::of(&["holes"]),
            other => {
                let message = format!(
                    "a path starts with `state.`, `envelope.`, `args.` or `hole.`, not `{other}`"
                );
                return self.fail(Diagnostic::new(Code::UnknownField, at, message).suggest(
                    other,
                    ROOT_NAMES,
                    str::to_owned,
                ));
            }
        };
        let mut of = match self.types(scope).at(&path) {
            _ if root.node == "args" && scope.args.declared.is_none() => {
                self.undeclared_arguments(scope, at, keys)?
            }
            member => member?.of,
        };
        self.out.index.keys.insert(
            at,
            KeyUse {
                path: Some(path.clone()),
                of: of.clone(),
                required: true,
            },
        );
        for key in self.within_limit(scope, keys)? {
            let name = self.string(scope, key)?;
            of = self.key(scope, Some(&path), &of, &name, scope.at(key))?;
            path.0.push(name);
        }
        Some((path, of))
    }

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
        let owner = scope.action.as_ref().map_or("an event".to_owned(), |name| {
            format!("the action {}", quoted(name))
        });
        let unknown = Diagnostic::new(
            Code::UnknownField,
            root.file.at(Span::new(root.span.start, end)),
            format!("{owner} declares no arguments"),
        );
        self.fail(
            unknown.help("declare them in the action, as in `args { to: string, amount: number }`"),
        )
    }

    /// The type at one key of `parent`, which is `None` below an item of a list.
    pub(super) fn key(
        &mut self,
        scope: &Scope,
        parent: Option<&Path>,
        of: &Type,
        key: &str,
        at: Location,
    ) -> Option<Type> {
        let types = self.types(scope);
        let found = match parent {
            Some(parent) => types.step(&parent.0, of, key),
            None => types.schemas.member(of, key),
        };
        if scope.args.in_contract && parent.is_some_and(|parent| parent.0 == ARGS) {
            self.seen.contract_arguments.push((key.to_owned(), at));
            return Some(found.map_or_else(Type::any, |member| member.of));
        }
        let Some(Member {
            of: member,
            required,
        }) = found
        else {
            let unknown = self.unknown_key(scope, parent, of, key, at);
            return self.fail(unknown);
        };
        if parent.is_some_and(|parent| parent.0 == ["holes"]) {
            self.refer(SymbolKind::Hole, at, key);
        }
        self.out.index.keys.insert(
            at,
            KeyUse {
                path: parent.map(|parent| parent.join(key)),
                of: member.clone(),
                required,
            },
        );
        Some(member)
    }

    fn unknown_key(
        &self,
        scope: &Scope,
        parent: Option<&Path>,
        of: &Type,
        key: &str,
        at: Location,
    ) -> Diagnostic {
        let (types, sources) = (self.types(scope), &self.loader.sources);
        let owner = parent.map_or("the item".to_owned(), |parent| format!("`{parent}`"));
        let kinds = types.schemas.kinds(of);
        let message = match kinds.meets(Kinds::OBJECT) {
            true => format!("{owner} has no field `{key}`"),
            false => format!("{owner} is {kinds}, so it has no field `{key}`"),
        };
        let in_brackets = sources.text(at).starts_with('"');
        let keys = types.keys(parent.map_or(&[], |parent| &parent.0), of);
        let spell = |key: &str| {
            if in_brackets || !is_identifier(key) {
                quoted(key)
            } else {
                key.to_owned()
            }
        };
        let mut unknown = Diagnostic::new(Code::UnknownField, at, message).suggest(
            key,
            keys.iter().map(String::as_str),
            spell,
        );
        // After a dot, a key that needs quotes cannot simply take the name's place.
        unknown
            .fixes
            .retain(|fix| in_brackets || fix.edits.iter().all(|edit| is_identifier(&edit.text)));
        match types.schemas.location(of, sources) {
            Some(declared) => unknown.related(declared, format!("{owner} is declared here")),
            None if parent.is_some_and(Path::is_state) => unknown.help(
                "this is the built-in state; declare your own with `schema state \"state.schema.json\"`",
            ),
            None => unknown,
        }
    }

    /// Notes the type of a field outside the arguments, for the bundle.
    pub(super) fn record_field(&mut self, scope: &Scope, path: &Path) {
        if self.seen.fields.contains_key(path) || path.after(&ARGS).is_some() {
            return;
        }
        let types = self.types(scope);
        let Some(Member { of, required }) = types.at(path) else {
            return;
        };
        let (kinds, items) = (
            types.schemas.kinds(&of),
            types.schemas.kinds(&types.schemas.items(&of)),
        );
        let items = if kinds == Kinds::ANY {
            Vec::new()
        } else {
            items.list()
        };
        let field = FieldType {
            path: path.clone(),
            kinds: kinds.list(),
            items,
            required,
            description: types.schemas.description(&of),
        };
        self.seen.fields.insert(path.clone(), field);
    }
}
