//! Checks that each operator fits the types of its operands.

use serde_json::Value;
use skillguard_format::condition::{Condition, Operator, Term};
use skillguard_format::spelling::{clipped, constant, quoted};
use skillguard_grammar::ast::{self, Binary, Expr, Name, Postfix, Spanned};

use super::path::Operand;
use super::{Checker, Scope, all};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::index::SymbolKind;
use crate::schema::{Kinds, Type};

const HOST_FORM: &str = "`host` gives lower-case ASCII, with no scheme, port or final dot";

impl Checker<'_, '_> {
    pub(super) fn condition(
        &mut self,
        scope: &Scope,
        condition: &Spanned<ast::Condition>,
    ) -> Option<Condition> {
        self.spend(1, scope.at(condition))?;
        Some(match &condition.node {
            ast::Condition::And(parts) => {
                Condition::And(all(parts.iter().map(|part| self.condition(scope, part)))?)
            }
            ast::Condition::Or(parts) => {
                Condition::Or(all(parts.iter().map(|part| self.condition(scope, part)))?)
            }
            ast::Condition::All {
                variable,
                list,
                body,
            } => self.for_all(scope, variable, list, body)?,
            ast::Condition::Binary { left, op, right } => self.binary(scope, left, op, right)?,
            ast::Condition::Postfix { subject, op } => {
                let subject = self.operand(scope, subject)?;
                match op {
                    Postfix::Exists => Condition::Exists(subject.term),
                    Postfix::Absent => Condition::Absent(subject.term),
                    Postfix::InFuture => Condition::InFuture {
                        text: self.expect_timestamp(scope, &subject, "`in_future`")?,
                        term: subject.term,
                    },
                }
            }
        })
    }

    fn for_all(
        &mut self,
        scope: &Scope,
        variable: &Name,
        list: &Spanned<Expr>,
        body: &Spanned<ast::Condition>,
    ) -> Option<Condition> {
        let at = scope.at(variable);
        if scope.item.is_some() {
            let nested = Diagnostic::new(Code::Misplaced, at, "`all` cannot be nested");
            return self.fail(nested.help("check the inner list in a clause of its own"));
        }
        self.may_define(SymbolKind::Variable, at, &variable.node)
            .then_some(())?;
        self.out.index.refer(at, SymbolKind::Variable, at);
        let list = self.operand(scope, list)?;
        self.expect_kinds(scope, &list, Kinds::ARRAY, "`all`")?;
        let item = Some((variable.clone(), self.loader.schemas.items(&list.of)));
        Some(Condition::All {
            body: Box::new(self.condition(
                &Scope {
                    item,
                    ..scope.clone()
                },
                body,
            )?),
            list: list.term,
        })
    }

    fn binary(
        &mut self,
        scope: &Scope,
        left: &Spanned<Expr>,
        op: &Spanned<Binary>,
        right: &Spanned<Expr>,
    ) -> Option<Condition> {
        let written = self
            .loader
            .sources
            .text(scope.at(op))
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let (left, name) = (self.operand(scope, left), format!("`{written}`"));
        let op = match op.node {
            Binary::FresherThan => {
                let (seconds, left) = (self.duration(scope, right), left?);
                let text = self.expect_timestamp(scope, &left, &name)?;
                return Some(Condition::FresherThan {
                    term: left.term,
                    seconds: seconds?,
                    text,
                });
            }
            Binary::Like | Binary::NotLike | Binary::Under => {
                let (pattern, left) = (self.string(scope, right), left?);
                self.expect_kinds(scope, &left, Kinds::STRING, &name)?;
                if let (Term::Host(_), Some(glob)) = (&left.term, &pattern)
                    && (glob.contains(|c: char| {
                        c.is_uppercase() || !c.is_ascii() || c == '/' || c == '@'
                    }) || glob.ends_with('.'))
                {
                    let never = Diagnostic::new(
                        Code::UnknownValue,
                        scope.at(right),
                        format!("a host never matches {}", quoted(glob)),
                    );
                    return self.fail(never.help(HOST_FORM));
                }
                return Some(match op.node {
                    Binary::Under => Condition::Under {
                        term: left.term,
                        folder: self.folder(&pattern?, scope.at(right))?,
                    },
                    _ => Condition::Like {
                        term: left.term,
                        glob: pattern?,
                        negated: op.node == Binary::NotLike,
                    },
                });
            }
            Binary::Eq => Operator::Eq,
            Binary::Neq => Operator::Neq,
            Binary::In => Operator::In,
            Binary::NotIn => Operator::NotIn,
            Binary::Includes => Operator::Includes,
            Binary::Lt => Operator::Lt,
            Binary::Le => Operator::Le,
            Binary::Gt => Operator::Gt,
            Binary::Ge => Operator::Ge,
        };
        let (right, left) = (self.operand(scope, right)?, left?);
        match op {
            Operator::Eq | Operator::Neq => self.expect_comparable(scope, &left, &right)?,
            Operator::In | Operator::NotIn => self.expect_member(scope, &left, &right, &name)?,
            Operator::Includes => self.expect_member(scope, &right, &left, &name)?,
            _ => {
                _ = all([&left, &right]
                    .into_iter()
                    .map(|side| self.expect_kinds(scope, side, Kinds::NUMBER, &name)))?
            }
        }
        Some(Condition::Compare {
            left: left.term,
            op,
            right: right.term,
        })
    }

    fn folder(&mut self, written: &str, at: Location) -> Option<String> {
        if !written.starts_with('/') || written.contains('\0') {
            let relative = Diagnostic::new(
                Code::TypeMismatch,
                at,
                format!("`under` needs an absolute path, not {}", quoted(written)),
            );
            return self.fail(relative.help("start it with `/`"));
        }
        let mut names = Vec::new();
        for name in written.split('/').filter(|name| !matches!(*name, "" | ".")) {
            if name == ".." {
                _ = names.pop()
            } else {
                names.push(name)
            }
        }
        Some(format!("/{}", names.join("/")))
    }

    fn kinds(&self, operand: &Operand<'_>) -> Kinds {
        match &operand.term {
            Term::Value(value) => Kinds::of(value),
            _ => self.loader.schemas.kinds(&operand.of),
        }
    }

    /// "`state.mode` is a string".
    fn described(&self, scope: &Scope, operand: &Operand<'_>) -> String {
        let kind = match operand.term {
            Term::Value(_) => self.kinds(operand).to_string(),
            _ => self.loader.schemas.describe(&operand.of),
        };
        format!("`{}` is {kind}", self.source(scope, operand.expr))
    }

    fn mismatch(&self, code: Code, at: Location, message: String, declared: &Type) -> Diagnostic {
        Diagnostic::new(code, at, message).related(
            self.loader.schemas.location(declared, &self.loader.sources),
            "declared here",
        )
    }

    pub(super) fn expect_kinds(
        &mut self,
        scope: &Scope,
        operand: &Operand<'_>,
        takes: Kinds,
        operator: &str,
    ) -> Option<()> {
        if self.kinds(operand).meets(takes) {
            return Some(());
        }
        let message = format!(
            "{}, and {operator} needs {takes}",
            self.described(scope, operand)
        );
        let mut mismatch = self.mismatch(
            Code::TypeMismatch,
            scope.at(operand.expr),
            message,
            &operand.of,
        );
        if takes == Kinds::ARRAY && self.kinds(operand) == Kinds::STRING {
            mismatch =
                mismatch.help("compare one string with `==`, or match a part of it with `like`");
        } else if takes == Kinds::STRING && self.kinds(operand) == Kinds::ARRAY {
            mismatch = mismatch.help(format!(
                "check each item: `all x in {} {{ .. }}`",
                self.source(scope, operand.expr)
            ));
        }
        self.fail(mismatch)
    }

    /// Whether the timestamp may be text.
    fn expect_timestamp(
        &mut self,
        scope: &Scope,
        operand: &Operand<'_>,
        operator: &str,
    ) -> Option<bool> {
        let text = self.loader.schemas.is_date_time(&operand.of)
            || matches!(operand.term, Term::Value(Value::String(_)));
        if text || self.kinds(operand).meets(Kinds::NUMBER) {
            return Some(text);
        }
        let message = format!(
            "{}, and {operator} needs a timestamp",
            self.described(scope, operand)
        );
        let help = "a timestamp is a number of epoch seconds, or a string whose schema says `\"format\": \"date-time\"`";
        self.fail(
            self.mismatch(
                Code::TypeMismatch,
                scope.at(operand.expr),
                message,
                &operand.of,
            )
            .help(help),
        )
    }

    fn expect_comparable(
        &mut self,
        scope: &Scope,
        left: &Operand<'_>,
        right: &Operand<'_>,
    ) -> Option<()> {
        match (&left.term, &right.term) {
            (Term::Value(_), Term::Value(_)) => Some(()),
            (_, Term::Value(value)) => self.expect_value(scope, left, &left.of, value, right.expr),
            (Term::Value(value), _) => self.expect_value(scope, right, &right.of, value, left.expr),
            _ => self.expect_overlap(scope, left, self.kinds(left), right, self.kinds(right)),
        }
    }

    fn expect_member(
        &mut self,
        scope: &Scope,
        item: &Operand<'_>,
        list: &Operand<'_>,
        operator: &str,
    ) -> Option<()> {
        self.expect_kinds(scope, list, Kinds::ARRAY, operator)?;
        let items = self.loader.schemas.items(&list.of);
        match (&item.term, &list.term) {
            (Term::Value(_), Term::Value(_)) => Some(()),
            (_, Term::Value(Value::Array(values))) => {
                let written = if let Expr::List(written) = &list.expr.node {
                    written.as_slice()
                } else {
                    &[]
                };
                let place = |position: usize| written.get(position).unwrap_or(list.expr);
                all(values
                    .iter()
                    .enumerate()
                    .map(|(at, value)| self.expect_value(scope, item, &item.of, value, place(at))))
                .map(drop)
            }
            (Term::Value(value), _) => self.expect_value(scope, list, &items, value, item.expr),
            _ => self.expect_overlap(
                scope,
                item,
                self.kinds(item),
                list,
                self.loader.schemas.kinds(&items),
            ),
        }
    }

    fn expect_overlap(
        &mut self,
        scope: &Scope,
        left: &Operand<'_>,
        own: Kinds,
        right: &Operand<'_>,
        theirs: Kinds,
    ) -> Option<()> {
        if own.meets(theirs) {
            return Some(());
        }
        let message = format!(
            "{} and {}, so they never match",
            self.described(scope, left),
            self.described(scope, right)
        );
        self.fail(self.mismatch(Code::TypeMismatch, scope.at(right.expr), message, &left.of))
    }

    /// Checks that `subject`, or an item of it, which is of type `of`, can hold `value`.
    fn expect_value(
        &mut self,
        scope: &Scope,
        subject: &Operand<'_>,
        of: &Type,
        value: &Value,
        written: &Spanned<Expr>,
    ) -> Option<()> {
        let (schemas, at) = (&self.loader.schemas, scope.at(written));
        if let (Term::Host(_), Value::String(name)) = (&subject.term, value)
            && !skillguard_core::Value::text(&format!("x://{name}"))
                .host()
                .is_text(name)
        {
            let never = Diagnostic::new(
                Code::UnknownValue,
                at,
                format!("a host is never {}", quoted(name)),
            );
            return self.fail(never.help(HOST_FORM));
        }
        if schemas.admits(of, value) {
            return Some(());
        }
        let verb = if *of == subject.of { "be" } else { "include" };
        let message = format!(
            "{}, so it can never {verb} `{}`",
            self.described(scope, subject),
            clipped(constant(value), 60)
        );
        // A number's kind is checked as a whole: 0.5 against `1 | 2` is an unknown value.
        let kinds = if value.is_number() && !schemas.named_values(of).is_empty() {
            Kinds::NUMBER
        } else {
            Kinds::of(value)
        };
        if !schemas.kinds(of).meets(kinds) {
            let mismatch = self.mismatch(Code::TypeMismatch, at, message, of);
            let help = match value {
                Value::Array(_) => "to accept any of several values, use `in`",
                _ => "nothing is coerced: `\"41\"` is not `41`, and `true` is not `1`",
            };
            return self.fail(mismatch.help(help));
        }
        let named = schemas.named_values(of);
        let mut unknown = self.mismatch(Code::UnknownValue, at, message, of);
        if let Value::String(text) = value {
            unknown = unknown.suggest(text, named.iter().filter_map(Value::as_str), quoted);
            unknown
                .fixes
                .retain(|_| matches!(written.node, Expr::Text(_)));
        }
        self.fail(unknown)
    }
}
