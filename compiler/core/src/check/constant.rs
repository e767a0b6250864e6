//! Values that are known at compile time: literals, `let`, `param`, and variables.

use serde_json::Value;
use skillguard_grammar::ast::{Expr, Item, Name, Span, Spanned};

use super::top_level::ROOT_NAMES;
use super::{Checker, Scope, all, duplicate};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::index::SymbolKind;
use crate::schema::Kinds;

const MAX_CHAIN: usize = 64;
const MAX_DEPTH: usize = skillguard_grammar::MAX_NESTING;

#[derive(Clone, Debug)]
pub(super) enum Constant {
    /// A number keeps its spelling, which a double may not hold exactly.
    Json {
        value: Value,
        spelling: Option<String>,
    },
    Duration {
        seconds: f64,
    },
}

impl Constant {
    pub fn json(value: Value) -> Constant {
        Constant::Json {
            value,
            spelling: None,
        }
    }

    fn kind(&self) -> String {
        match self {
            Constant::Json {
                value: Value::Number(_),
                ..
            } => "a number".to_owned(),
            Constant::Json { value, .. } => Kinds::of(value).to_string(),
            Constant::Duration { .. } => "a duration".to_owned(),
        }
    }

    /// How it reads inside a string.
    fn in_text(&self) -> String {
        match self {
            Constant::Json {
                value: Value::String(text),
                ..
            } => text.clone(),
            Constant::Json { value, .. } => value.to_string(),
            Constant::Duration { seconds } => skillguard_format::spelling::duration(*seconds),
        }
    }

    fn size(&self) -> usize {
        if let Constant::Json { value, .. } = self {
            measure(value).0
        } else {
            1
        }
    }
}

/// The size and the depth of a value.
fn measure(value: &Value) -> (usize, usize) {
    let inner = value.as_array().into_iter().flatten().chain(
        value
            .as_object()
            .into_iter()
            .flat_map(|object| object.values()),
    );
    let own = 1 + value.as_str().map_or(0, |text| text.len() / 32);
    inner.map(measure).fold((own, 0), |(size, depth), inner| {
        (size + inner.0, depth.max(inner.1 + 1))
    })
}

pub(super) struct Definition<'a> {
    file: FileId,
    expr: &'a Spanned<Expr>,
    is_param: bool,
    state: State,
}

enum State {
    Waiting,
    Evaluating,
    Done(Option<Constant>),
}

impl<'a> Definition<'a> {
    pub fn new(file: FileId, expr: &'a Spanned<Expr>, is_param: bool) -> Self {
        Definition {
            file,
            expr,
            is_param,
            state: State::Waiting,
        }
    }
}

impl Scope {
    /// Replaces `{name}` for each `for` variable. Other braces stay.
    pub(super) fn fill(&self, text: &str) -> String {
        let mut pieces = text.split('{');
        let mut filled = pieces.next().unwrap_or("").to_owned();
        for piece in pieces {
            let replaced = piece.split_once('}').and_then(|(name, rest)| {
                let variable = self
                    .variables
                    .iter()
                    .find(|variable| variable.fills_strings && variable.name == name)?;
                Some(variable.value.as_ref()?.in_text() + rest)
            });
            filled.push_str(&replaced.unwrap_or_else(|| format!("{{{piece}")));
        }
        filled
    }
}

impl Checker<'_, '_> {
    /// Applies the operator's values, then works out every constant.
    pub(super) fn set_params(&mut self, params: &[(String, String)]) {
        for (name, text) in params {
            self.set_param(name, text);
        }
        let names: Vec<_> = self
            .names
            .constants
            .iter()
            .map(|(name, definition)| (*name, definition.is_param))
            .collect();
        for (name, is_param) in names {
            if let Some(value) = self.defined(name, Location::default()).filter(|_| is_param) {
                let recorded = if let Constant::Json { value, .. } = value {
                    value
                } else {
                    value.in_text().into()
                };
                self.out.policy.params.insert(name.to_owned(), recorded);
            }
        }
    }

    fn set_param(&mut self, name: &str, text: &str) -> Option<()> {
        let Some((file, expr)) = self
            .names
            .constants
            .get(name)
            .filter(|known| known.is_param)
            .map(|known| (known.file, known.expr))
        else {
            let params = self
                .names
                .constants
                .iter()
                .filter(|(_, known)| known.is_param)
                .map(|(name, _)| *name);
            let message = format!("`--set` names `{name}`, which is not a `param` of this policy");
            let mut unknown =
                Diagnostic::new(Code::UnknownName, FileId::MAIN.at(Span::default()), message)
                    .suggest(name, params, str::to_owned);
            unknown.fixes.clear();
            return self.fail(unknown);
        };
        let default = self.constant(&Scope::of(file), expr)?;
        let parsed = skillguard_grammar::parse(&format!("let value = {text}"));
        let given = match (
            &default,
            serde_json::from_str::<Value>(text),
            parsed.items.as_slice(),
        ) {
            (
                Constant::Json {
                    value: Value::String(_),
                    ..
                },
                Ok(quoted @ Value::String(_)),
                _,
            ) => Constant::json(quoted),
            (
                Constant::Json {
                    value: Value::String(_),
                    ..
                },
                ..,
            ) => Constant::json(text.into()),
            (_, Ok(value), _) if measure(&value).1 < MAX_DEPTH => Constant::Json {
                spelling: value.is_number().then(|| text.trim().to_owned()),
                value,
            },
            (
                ..,
                [
                    Spanned {
                        node:
                            Item::Constant {
                                value:
                                    Spanned {
                                        node: Expr::Duration(seconds),
                                        ..
                                    },
                                ..
                            },
                        ..
                    },
                ],
            ) if parsed.errors.is_empty() => Constant::Duration { seconds: *seconds },
            _ => Constant::json(text.into()),
        };
        if given.kind() != default.kind() {
            let message = format!(
                "`--set {name}={text}` gives {}, and the param is {}",
                given.kind(),
                default.kind()
            );
            return self.fail(Diagnostic::new(
                Code::TypeMismatch,
                file.at(expr.span),
                message,
            ));
        }
        self.names.constants.get_mut(name)?.state = State::Done(Some(given));
        Some(())
    }

    fn defined(&mut self, name: &str, used_at: Location) -> Option<Constant> {
        let definition = self.names.constants.get_mut(name)?;
        match &definition.state {
            State::Done(value) => {
                // The error in its definition counts against each rule that uses it.
                self.loader.report.errors += usize::from(value.is_none());
                return value.clone();
            }
            State::Evaluating => {
                let cycle = Diagnostic::new(
                    Code::Cycle,
                    used_at,
                    format!("`{name}` is defined in terms of itself"),
                );
                return self.fail(cycle.help("give it a value"));
            }
            State::Waiting if self.seen.evaluating_constants >= MAX_CHAIN => {
                let message = format!("constants refer to each other more than {MAX_CHAIN} deep");
                return self.fail(Diagnostic::new(Code::TooLarge, used_at, message));
            }
            State::Waiting => definition.state = State::Evaluating,
        }
        let (file, expr) = (definition.file, definition.expr);
        self.seen.evaluating_constants += 1;
        let value = self.constant(&Scope::of(file), expr);
        self.seen.evaluating_constants -= 1;
        self.names.constants.get_mut(name)?.state = State::Done(value.clone());
        value
    }

    pub(super) fn constant(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<Constant> {
        let at = scope.at(expr);
        self.spend(1, at)?;
        let value = match &expr.node {
            Expr::Null => Value::Null,
            Expr::Bool(truth) => Value::Bool(*truth),
            Expr::Text(literal) => self
                .text(
                    scope,
                    &Spanned {
                        node: literal.clone(),
                        span: expr.span,
                    },
                )
                .into(),
            Expr::Number(digits) => {
                let value = serde_json::from_str(digits).ok();
                let value = value.or_else(|| {
                    self.fail(Diagnostic::new(
                        Code::TooLarge,
                        at,
                        "this number is too large",
                    ))
                })?;
                return Some(Constant::Json {
                    value,
                    spelling: Some(digits.clone()),
                });
            }
            Expr::Duration(seconds) if *seconds > 1e12 => {
                return self.fail(Diagnostic::new(
                    Code::TooLarge,
                    at,
                    "this duration is longer than 30,000 years",
                ));
            }
            Expr::Duration(seconds) => return Some(Constant::Duration { seconds: *seconds }),
            Expr::List(items) => all(items.iter().map(|item| self.json(scope, item)))?.into(),
            Expr::Object(members) => self.object(scope, members)?,
            Expr::Action if scope.action.is_some() => scope.action.clone()?.into(),
            Expr::Path { root, keys } if keys.is_empty() && !self.names_path(scope, root) => {
                return self.named(scope, root);
            }
            Expr::Action | Expr::Path { .. } | Expr::Call { .. } => {
                let message = format!(
                    "a constant is needed here, and `{}` is only known for each request",
                    self.source(scope, expr)
                );
                return self.fail(Diagnostic::new(Code::TypeMismatch, at, message));
            }
        };
        if measure(&value).1 > MAX_DEPTH {
            return self.fail(Diagnostic::new(
                Code::TooLarge,
                at,
                format!("this constant is nested more than {MAX_DEPTH} deep"),
            ));
        }
        Some(Constant::json(value))
    }

    /// A string literal with its `for` variables filled in.
    pub(super) fn text(&mut self, scope: &Scope, literal: &Name) -> String {
        let written = self.loader.sources.text(scope.at(literal));
        for variable in scope
            .variables
            .iter()
            .filter(|variable| variable.fills_strings)
        {
            for (offset, _) in written.match_indices(&format!("{{{}}}", variable.name)) {
                let start = literal.span.start + offset + 1;
                self.out.index.refer(
                    scope.file.at(Span::new(start, start + variable.name.len())),
                    SymbolKind::Variable,
                    variable.at,
                );
            }
        }
        let filled = scope.fill(&literal.node);
        self.spend(filled.len() / 32, scope.at(literal))
            .map_or_else(String::new, |()| filled)
    }

    fn object(&mut self, scope: &Scope, members: &[(Name, Spanned<Expr>)]) -> Option<Value> {
        let mut object = serde_json::Map::new();
        for (key, value) in members {
            if object
                .insert(key.node.clone(), self.json(scope, value)?)
                .is_some()
            {
                return self.fail(duplicate(
                    &format!("the key `{}`", key.node),
                    scope.at(key),
                    scope.at(key),
                ));
            }
        }
        Some(object.into())
    }

    /// Whether a bare name starts a path, rather than naming a constant.
    pub(super) fn names_path(&self, scope: &Scope, root: &Name) -> bool {
        ROOT_NAMES.contains(&root.node.as_str())
            || scope
                .item
                .as_ref()
                .is_some_and(|(item, _)| item.node == root.node)
    }

    fn named(&mut self, scope: &Scope, name: &Name) -> Option<Constant> {
        let at = scope.at(name);
        let value = if let Some(variable) = scope
            .variables
            .iter()
            .rfind(|variable| variable.name == name.node)
        {
            self.out.index.refer(at, SymbolKind::Variable, variable.at);
            variable.value.clone()?
        } else if self.refer(SymbolKind::Constant, at, &name.node).is_some() {
            self.defined(&name.node, at)?
        } else {
            let known = scope
                .variables
                .iter()
                .map(|variable| variable.name.as_str())
                .chain(self.names.constants.keys().copied());
            let unknown = Diagnostic::new(
                Code::UnknownName,
                at,
                format!("there is no constant `{}`", name.node),
            );
            let help = format!(
                "a string takes quotes, as in `\"{0}\"`, and a path a root, as in `state.{0}`",
                name.node
            );
            let unknown = unknown.suggest(&name.node, known, str::to_owned).help(help);
            return self.fail(unknown);
        };
        self.spend(value.size(), at).map(|()| value)
    }

    /// A constant that `view` takes.
    pub(super) fn constant_as<T>(
        &mut self,
        scope: &Scope,
        expr: &Spanned<Expr>,
        wanted: &str,
        view: impl FnOnce(Constant) -> Option<T>,
    ) -> Option<T> {
        let constant = self.constant(scope, expr)?;
        let kind = constant.kind();
        view(constant).or_else(|| {
            let message = format!(
                "`{}` is {kind}, and {wanted} is needed here",
                self.source(scope, expr)
            );
            self.fail(Diagnostic::new(Code::TypeMismatch, scope.at(expr), message))
        })
    }

    fn json_as<T>(
        &mut self,
        scope: &Scope,
        expr: &Spanned<Expr>,
        wanted: &str,
        view: fn(Value) -> Option<T>,
    ) -> Option<T> {
        self.constant_as(scope, expr, wanted, |constant| match constant {
            Constant::Json { value, .. } => view(value),
            Constant::Duration { .. } => None,
        })
    }

    pub(super) fn json(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<Value> {
        self.json_as(scope, expr, "a JSON value", Some)
    }

    pub(super) fn string(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<String> {
        self.json_as(scope, expr, "a string", |value| {
            if let Value::String(text) = value {
                Some(text)
            } else {
                None
            }
        })
    }

    pub(super) fn list(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<Vec<Value>> {
        self.json_as(scope, expr, "a list", |value| {
            if let Value::Array(items) = value {
                Some(items)
            } else {
                None
            }
        })
    }

    pub(super) fn duration(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<f64> {
        self.constant_as(
            scope,
            expr,
            "a duration such as `30s`",
            |constant| match constant {
                Constant::Duration { seconds } => Some(seconds),
                Constant::Json { .. } => None,
            },
        )
    }
}
