//! Values that are known at compile time: literals, `let`, `param`, and variables.

use serde_json::Value;
use skillguard_format::spelling;
use skillguard_grammar::ast::{Expr, Name, Span, Spanned};

use super::names::ROOT_NAMES;
use super::{BYTES_PER_WORK, Checker, Scope, check_all, duplicate};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location};
use crate::index::SymbolKind;
use crate::json::{children, json_depth};
use crate::schema::Kinds;

/// How many constants may be defined each by the next.
const MAX_CHAIN: usize = 64;
pub(super) const MAX_DEPTH: usize = skillguard_grammar::MAX_NESTING;
const MAX_DURATION_SECONDS: f64 = 1e12;

#[derive(Clone, Debug)]
pub(super) enum Constant {
    Json {
        value: Value,
        /// The digits of a number, which a double may not hold exactly.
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

    /// Its kind in words, such as "a number".
    pub fn kind(&self) -> String {
        match self {
            Constant::Json { value, .. } if value.is_number() => "a number".to_owned(),
            Constant::Json { value, .. } => Kinds::of(value).to_string(),
            Constant::Duration { .. } => "a duration".to_owned(),
        }
    }

    /// How it reads inside a string.
    pub fn in_text(&self) -> String {
        match self {
            Constant::Json {
                value: Value::String(text),
                ..
            } => text.clone(),
            Constant::Json { value, .. } => value.to_string(),
            Constant::Duration { seconds } => spelling::duration(*seconds),
        }
    }

    fn into_json(self) -> Option<Value> {
        match self {
            Constant::Json { value, .. } => Some(value),
            Constant::Duration { .. } => None,
        }
    }

    /// What one copy of it counts for, against the checker's limit on work.
    fn work(&self) -> usize {
        match self {
            Constant::Json { value, .. } => work(value),
            Constant::Duration { .. } => 1,
        }
    }
}

fn work(value: &Value) -> usize {
    let text_bytes = value.as_str().map_or(0, str::len);
    1 + text_bytes / BYTES_PER_WORK + children(value).map(work).sum::<usize>()
}

/// A `let` or a `param`.
pub(super) struct Definition<'a> {
    pub file: FileId,
    pub expr: &'a Spanned<Expr>,
    pub is_param: bool,
    pub evaluation: Evaluation,
}

/// A definition is worked out when it is first needed, so that it may use later ones.
pub(super) enum Evaluation {
    NotStarted,
    /// To need it again now means that it is defined in a circle.
    Started,
    /// `None` if it has an error.
    Done(Option<Constant>),
}

impl<'a> Definition<'a> {
    pub fn new(file: FileId, expr: &'a Spanned<Expr>, is_param: bool) -> Self {
        Definition {
            file,
            expr,
            is_param,
            evaluation: Evaluation::NotStarted,
        }
    }
}

/// Whether a bare name starts a path, rather than naming a constant.
pub(super) fn starts_path(scope: &Scope, name: &Name) -> bool {
    ROOT_NAMES.contains(&name.node.as_str()) || scope.is_item(name)
}

impl Checker<'_, '_> {
    /// The value of an expression that has to be known at compile time.
    pub(super) fn constant(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<Constant> {
        let at = scope.at(expr);
        self.spend(1, at)?;
        let value = match &expr.node {
            Expr::Number(digits) => return self.number(at, digits),
            Expr::Duration(seconds) if *seconds > MAX_DURATION_SECONDS => {
                let message = "this duration is longer than 30,000 years";
                return self.fail(Diagnostic::new(Code::TooLarge, at, message));
            }
            Expr::Duration(seconds) => return Some(Constant::Duration { seconds: *seconds }),
            Expr::Null => Value::Null,
            Expr::Bool(truth) => Value::Bool(*truth),
            Expr::Text(text) => {
                let literal = Spanned {
                    node: text.clone(),
                    span: expr.span,
                };
                self.text(scope, &literal).into()
            }
            Expr::List(items) => check_all(items.iter().map(|item| self.json(scope, item)))?.into(),
            Expr::Object(members) => self.object(scope, members)?,
            Expr::Action if scope.action.is_some() => scope.action.clone()?.into(),
            Expr::Path { root, keys } if keys.is_empty() && !starts_path(scope, root) => {
                return self.named_constant(scope, root);
            }
            Expr::Action | Expr::Path { .. } | Expr::Call { .. } => {
                let message = format!(
                    "a constant is needed here, and `{}` is only known for each request",
                    self.excerpt(scope, expr)
                );
                return self.fail(Diagnostic::new(Code::TypeMismatch, at, message));
            }
        };
        if json_depth(&value) > MAX_DEPTH {
            let message = format!("this constant is nested more than {MAX_DEPTH} deep");
            return self.fail(Diagnostic::new(Code::TooLarge, at, message));
        }
        Some(Constant::json(value))
    }

    fn number(&mut self, at: Location, digits: &str) -> Option<Constant> {
        let Ok(value) = serde_json::from_str(digits) else {
            return self.fail(Diagnostic::new(
                Code::TooLarge,
                at,
                "this number is too large",
            ));
        };
        let spelling = Some(digits.to_owned());
        Some(Constant::Json { value, spelling })
    }

    /// A string literal with its `for` variables filled in.
    pub(super) fn text(&mut self, scope: &Scope, literal: &Name) -> String {
        let at = scope.at(literal);
        let written = self.loader.sources.text(at);
        for variable in scope.loop_variables() {
            for (brace, _) in written.match_indices(&format!("{{{}}}", variable.name)) {
                let start = literal.span.start + brace + 1;
                let used_at = scope.file.at(Span::new(start, start + variable.name.len()));
                self.out
                    .index
                    .refer(used_at, SymbolKind::Variable, variable.at);
            }
        }
        let filled = scope.fill(&literal.node);
        match self.spend(filled.len() / BYTES_PER_WORK, at) {
            Some(()) => filled,
            None => String::new(),
        }
    }

    fn object(&mut self, scope: &Scope, members: &[(Name, Spanned<Expr>)]) -> Option<Value> {
        let mut object = serde_json::Map::new();
        for (key, value) in members {
            let value = self.json(scope, value)?;
            if object.insert(key.node.clone(), value).is_some() {
                let at = scope.at(key);
                return self.fail(duplicate(&format!("the key `{}`", key.node), at, at));
            }
        }
        Some(object.into())
    }

    /// The value of a variable, or else of a `let` or a `param`.
    fn named_constant(&mut self, scope: &Scope, name: &Name) -> Option<Constant> {
        let at = scope.at(name);
        let value = if let Some(variable) = scope.variable(&name.node) {
            self.out.index.refer(at, SymbolKind::Variable, variable.at);
            variable.value.clone()?
        } else if self.refer(SymbolKind::Constant, at, &name.node) {
            self.defined_constant(&name.node, at)?
        } else {
            return self.fail(self.unknown_constant(scope, at, &name.node));
        };
        self.spend(value.work(), at)?;
        Some(value)
    }

    fn unknown_constant(&self, scope: &Scope, at: Location, name: &str) -> Diagnostic {
        let variables = scope
            .variables
            .iter()
            .map(|variable| variable.name.as_str());
        let known = variables.chain(self.names.constants.keys().copied());
        let message = format!("there is no constant `{name}`");
        let help = format!(
            "a string takes quotes, as in `\"{name}\"`, and a path a root, as in `state.{name}`"
        );
        Diagnostic::new(Code::UnknownName, at, message)
            .suggest(name, known, str::to_owned)
            .help(help)
    }

    /// The value of a `let` or a `param`, which is worked out only once.
    pub(super) fn defined_constant(&mut self, name: &str, used_at: Location) -> Option<Constant> {
        let definition = self.names.constants.get_mut(name)?;
        match &definition.evaluation {
            Evaluation::Done(Some(value)) => return Some(value.clone()),
            Evaluation::Done(None) => {
                // The error in its definition counts against each rule that uses it.
                self.loader.report.count_error();
                return None;
            }
            Evaluation::Started => {
                let message = format!("`{name}` is defined in terms of itself");
                let cycle = Diagnostic::new(Code::Cycle, used_at, message);
                return self.fail(cycle.help("give it a value"));
            }
            Evaluation::NotStarted => {}
        }
        if self.seen.evaluating_constants >= MAX_CHAIN {
            let message = format!("constants refer to each other more than {MAX_CHAIN} deep");
            return self.fail(Diagnostic::new(Code::TooLarge, used_at, message));
        }
        definition.evaluation = Evaluation::Started;
        let scope = Scope::of(definition.file);
        let expr = definition.expr;
        self.seen.evaluating_constants += 1;
        let value = self.constant(&scope, expr);
        self.seen.evaluating_constants -= 1;
        self.names.constants.get_mut(name)?.evaluation = Evaluation::Done(value.clone());
        value
    }

    /// A constant of the kind that `convert` takes. `wanted` is that kind in words.
    pub(super) fn constant_as<T>(
        &mut self,
        scope: &Scope,
        expr: &Spanned<Expr>,
        wanted: &str,
        convert: impl FnOnce(Constant) -> Option<T>,
    ) -> Option<T> {
        if let Some(converted) = convert(self.constant(scope, expr)?) {
            return Some(converted);
        }
        let kind = self.constant(scope, expr)?.kind();
        let written = self.excerpt(scope, expr);
        let message = format!("`{written}` is {kind}, and {wanted} is needed here");
        self.fail(Diagnostic::new(Code::TypeMismatch, scope.at(expr), message))
    }

    pub(super) fn json(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<Value> {
        self.constant_as(scope, expr, "a JSON value", Constant::into_json)
    }

    pub(super) fn string(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<String> {
        let to_string = |constant: Constant| match constant.into_json()? {
            Value::String(text) => Some(text),
            _ => None,
        };
        self.constant_as(scope, expr, "a string", to_string)
    }

    pub(super) fn list(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<Vec<Value>> {
        let to_list = |constant: Constant| match constant.into_json()? {
            Value::Array(items) => Some(items),
            _ => None,
        };
        self.constant_as(scope, expr, "a list", to_list)
    }

    /// A duration, in seconds.
    pub(super) fn duration(&mut self, scope: &Scope, expr: &Spanned<Expr>) -> Option<f64> {
        let to_seconds = |constant| match constant {
            Constant::Duration { seconds } => Some(seconds),
            Constant::Json { .. } => None,
        };
        self.constant_as(scope, expr, "a duration such as `30s`", to_seconds)
    }
}
