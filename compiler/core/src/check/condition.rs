//! Lowers conditions. `operand_types` checks that each operator fits its operands.

use skillguard_format::condition::{Condition, Operator, Term};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::{self, Binary, Expr, Name, Postfix, Spanned};

use super::operand_types::{DOMAIN_FORM, HOST_FORM};
use super::path::Operand;
use super::{Checker, Scope, check_all};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::index::SymbolKind;
use crate::schema::Kinds;

/// `left op right`, as it was written.
struct Operation<'e> {
    left: &'e Spanned<Expr>,
    /// The operator in backticks, for messages.
    operator: &'static str,
    right: &'e Spanned<Expr>,
}

impl Checker<'_, '_> {
    pub(super) fn condition(
        &mut self,
        scope: &Scope,
        condition: &Spanned<ast::Condition>,
    ) -> Option<Condition> {
        self.spend(1, scope.at(condition))?;
        match &condition.node {
            ast::Condition::And(parts) => self.conditions(scope, parts).map(Condition::And),
            ast::Condition::Or(parts) => self.conditions(scope, parts).map(Condition::Or),
            ast::Condition::All {
                variable,
                list,
                body,
            } => self.for_all(scope, variable, list, body),
            ast::Condition::Binary { left, op, right } => self.binary(scope, left, op, right),
            ast::Condition::Postfix { subject, op } => self.postfix(scope, subject, op),
        }
    }

    fn conditions(
        &mut self,
        scope: &Scope,
        parts: &[Spanned<ast::Condition>],
    ) -> Option<Vec<Condition>> {
        check_all(parts.iter().map(|part| self.condition(scope, part)))
    }

    /// `all variable in list { body }`.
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
        if !self.may_define(SymbolKind::Variable, at, &variable.node) {
            return None;
        }
        self.out.index.refer(at, SymbolKind::Variable, at);
        let list = self.operand(scope, list)?;
        self.expect_kinds(scope, &list, Kinds::ARRAY, "`all`")?;
        let mut inner = scope.clone();
        inner.item = Some((variable.clone(), self.loader.schemas.items(&list.of)));
        let body = Box::new(self.condition(&inner, body)?);
        Some(Condition::All {
            list: list.term,
            body,
        })
    }

    fn postfix(
        &mut self,
        scope: &Scope,
        subject: &Spanned<Expr>,
        op: &Postfix,
    ) -> Option<Condition> {
        let subject = self.operand(scope, subject)?;
        Some(match op {
            Postfix::Exists => Condition::Exists(subject.term),
            Postfix::Absent => Condition::Absent(subject.term),
            Postfix::InFuture => Condition::InFuture {
                text: self.expect_timestamp(scope, &subject, "`in_future`")?,
                term: subject.term,
            },
        })
    }

    fn binary(
        &mut self,
        scope: &Scope,
        left: &Spanned<Expr>,
        op: &Spanned<Binary>,
        right: &Spanned<Expr>,
    ) -> Option<Condition> {
        let operation = Operation {
            left,
            operator: in_backticks(op.node),
            right,
        };
        match op.node {
            Binary::FresherThan => self.fresher_than(scope, &operation),
            Binary::Like | Binary::NotLike => {
                let (term, glob) = self.string_and_pattern(scope, &operation)?;
                let negated = op.node == Binary::NotLike;
                Some(Condition::Like {
                    term,
                    glob,
                    negated,
                })
            }
            Binary::Under => self.under(scope, &operation),
            Binary::Eq => self.compare(scope, &operation, Operator::Eq),
            Binary::Neq => self.compare(scope, &operation, Operator::Neq),
            Binary::In => self.compare(scope, &operation, Operator::In),
            Binary::NotIn => self.compare(scope, &operation, Operator::NotIn),
            Binary::Includes => self.compare(scope, &operation, Operator::Includes),
            Binary::Lt => self.compare(scope, &operation, Operator::Lt),
            Binary::Le => self.compare(scope, &operation, Operator::Le),
            Binary::Gt => self.compare(scope, &operation, Operator::Gt),
            Binary::Ge => self.compare(scope, &operation, Operator::Ge),
        }
    }

    fn fresher_than(&mut self, scope: &Scope, operation: &Operation<'_>) -> Option<Condition> {
        let timestamp = self.operand(scope, operation.left);
        let seconds = self.duration(scope, operation.right);
        let timestamp = timestamp?;
        let text = self.expect_timestamp(scope, &timestamp, operation.operator)?;
        Some(Condition::FresherThan {
            term: timestamp.term,
            seconds: seconds?,
            text,
        })
    }

    /// The operands of `like` or `under`: a string, and the constant that it is matched against.
    fn string_and_pattern(
        &mut self,
        scope: &Scope,
        operation: &Operation<'_>,
    ) -> Option<(Term, String)> {
        let subject = self.operand(scope, operation.left);
        let pattern = self.string(scope, operation.right);
        let subject = subject?;
        self.expect_kinds(scope, &subject, Kinds::STRING, operation.operator)?;
        let pattern = pattern?;
        if matches!(subject.term, Term::Host(_)) && !could_match_a_host(&pattern) {
            let message = format!("a host never matches {}", quoted(&pattern));
            let never = Diagnostic::new(Code::UnknownValue, scope.at(operation.right), message);
            return self.fail(never.help(HOST_FORM));
        }
        if matches!(subject.term, Term::Domain(_)) && !could_match_a_host(&pattern) {
            let message = format!("a domain never matches {}", quoted(&pattern));
            let never = Diagnostic::new(Code::UnknownValue, scope.at(operation.right), message);
            return self.fail(never.help(DOMAIN_FORM));
        }
        Some((subject.term, pattern))
    }

    fn under(&mut self, scope: &Scope, operation: &Operation<'_>) -> Option<Condition> {
        let (term, folder) = self.string_and_pattern(scope, operation)?;
        if !folder.starts_with('/') || folder.contains('\0') {
            let message = format!("`under` needs an absolute path, not {}", quoted(&folder));
            let relative = Diagnostic::new(Code::TypeMismatch, scope.at(operation.right), message);
            return self.fail(relative.help("start it with `/`"));
        }
        let folder = without_dots(&folder);
        Some(Condition::Under { term, folder })
    }

    fn compare(
        &mut self,
        scope: &Scope,
        operation: &Operation<'_>,
        op: Operator,
    ) -> Option<Condition> {
        let left = self.operand(scope, operation.left);
        let right = self.operand(scope, operation.right)?;
        let left = left?;
        let operator = operation.operator;
        match op {
            Operator::Eq | Operator::Neq => self.expect_comparable(scope, &left, &right)?,
            Operator::In | Operator::NotIn => self.expect_member(scope, &left, &right, operator)?,
            Operator::Includes => self.expect_member(scope, &right, &left, operator)?,
            Operator::Lt | Operator::Le | Operator::Gt | Operator::Ge => {
                let is_number =
                    |side: &Operand<'_>| self.expect_kinds(scope, side, Kinds::NUMBER, operator);
                check_all([&left, &right].into_iter().map(is_number))?;
            }
        }
        Some(Condition::Compare {
            left: left.term,
            op,
            right: right.term,
        })
    }
}

fn in_backticks(operator: Binary) -> &'static str {
    match operator {
        Binary::Eq => "`==`",
        Binary::Neq => "`!=`",
        Binary::In => "`in`",
        Binary::NotIn => "`not in`",
        Binary::Includes => "`includes`",
        Binary::Lt => "`<`",
        Binary::Le => "`<=`",
        Binary::Gt => "`>`",
        Binary::Ge => "`>=`",
        Binary::Like => "`like`",
        Binary::NotLike => "`not like`",
        Binary::Under => "`under`",
        Binary::FresherThan => "`fresher_than`",
    }
}

/// Whether the pattern asks for nothing that `host(..)` and `domain(..)` never give.
fn could_match_a_host(pattern: &str) -> bool {
    let is_foreign = |c: char| c.is_uppercase() || !c.is_ascii() || c == '/' || c == '@';
    !pattern.contains(is_foreign) && !pattern.ends_with('.')
}

/// An absolute path with `.`, `..` and repeated slashes resolved as text.
fn without_dots(path: &str) -> String {
    let mut names = Vec::new();
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." => {
                names.pop();
            }
            _ => names.push(name),
        }
    }
    format!("/{}", names.join("/"))
}
