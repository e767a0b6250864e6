//! Checks that an operator fits the types of its operands, and explains it when it does not.

use serde_json::Value;
use skillguard_format::condition::Term;
use skillguard_format::spelling::{clipped, constant, quoted};
use skillguard_grammar::ast::{Expr, Spanned};

use super::path::Operand;
use super::{Checker, MAX_QUOTED_BYTES, Scope, check_all};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::files::Location;
use crate::schema::{Kinds, Type};

/// The help for a constant that no host can match.
pub(super) const HOST_FORM: &str =
    "`host` gives lower-case ASCII, with no scheme, port or final dot";
/// The help for a constant that `domain(..)` never gives.
pub(super) const DOMAIN_FORM: &str =
    "`domain` gives what follows the `@`, in lower-case ASCII, as in \"acme.example\"";
/// The help for an IP address that is not in its canonical form.
const ADDRESS_FORM: &str = "`host` gives an IP address only as in `127.0.0.1` or `[::1]`, and is absent for other spellings";

impl Checker<'_, '_> {
    /// Checks that the operand can be of a kind that `operator` takes.
    pub(super) fn expect_kinds(
        &mut self,
        scope: &Scope,
        operand: &Operand<'_>,
        takes: Kinds,
        operator: &str,
    ) -> Option<()> {
        let kinds = self.kinds(operand);
        if kinds.meets(takes) {
            return Some(());
        }
        let described = self.described(scope, operand);
        let message = format!("{described}, and {operator} needs {takes}");
        let at = scope.at(operand.expr);
        let mut mismatch = self.type_error(Code::TypeMismatch, at, message, &operand.of);
        if takes == Kinds::ARRAY && kinds == Kinds::STRING {
            let help = "compare one string with `==`, or match a part of it with `like`";
            mismatch = mismatch.help(help);
        } else if takes == Kinds::STRING && kinds == Kinds::ARRAY {
            let list = self.excerpt(scope, operand.expr);
            mismatch = mismatch.help(format!("check each item: `all x in {list} {{ .. }}`"));
        }
        self.fail(mismatch)
    }

    /// Checks that the operand can be a timestamp. Returns whether it may be one in text.
    pub(super) fn expect_timestamp(
        &mut self,
        scope: &Scope,
        operand: &Operand<'_>,
        operator: &str,
    ) -> Option<bool> {
        let may_be_text = self.loader.schemas.is_date_time(&operand.of)
            || matches!(operand.term, Term::Value(Value::String(_)));
        if may_be_text || self.kinds(operand).meets(Kinds::NUMBER) {
            return Some(may_be_text);
        }
        let described = self.described(scope, operand);
        let message = format!("{described}, and {operator} needs a timestamp");
        let help = "a timestamp is a number of epoch seconds, \
                    or a string whose schema says `\"format\": \"date-time\"`";
        let at = scope.at(operand.expr);
        let mismatch = self.type_error(Code::TypeMismatch, at, message, &operand.of);
        self.fail(mismatch.help(help))
    }

    /// Checks that the two can be the same value.
    pub(super) fn expect_comparable(
        &mut self,
        scope: &Scope,
        left: &Operand<'_>,
        right: &Operand<'_>,
    ) -> Option<()> {
        match (&left.term, &right.term) {
            (Term::Value(_), Term::Value(_)) => Some(()),
            (_, Term::Value(value)) => self.expect_value(scope, left, &left.of, value, right.expr),
            (Term::Value(value), _) => self.expect_value(scope, right, &right.of, value, left.expr),
            _ => self.expect_overlap(scope, left, right, self.kinds(right)),
        }
    }

    /// Checks that `list` is one, and that `item` can be in it.
    pub(super) fn expect_member(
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
                let checks = values.iter().enumerate().map(|(position, value)| {
                    let written = written_element(list.expr, position);
                    self.expect_value(scope, item, &item.of, value, written)
                });
                check_all(checks)?;
                Some(())
            }
            (Term::Value(value), _) => self.expect_value(scope, list, &items, value, item.expr),
            _ => self.expect_overlap(scope, item, list, self.loader.schemas.kinds(&items)),
        }
    }

    /// Checks that `left` can be of one of `right_kinds`, which are those of `right` or its items.
    fn expect_overlap(
        &mut self,
        scope: &Scope,
        left: &Operand<'_>,
        right: &Operand<'_>,
        right_kinds: Kinds,
    ) -> Option<()> {
        if self.kinds(left).meets(right_kinds) {
            return Some(());
        }
        let message = format!(
            "{} and {}, so they never match",
            self.described(scope, left),
            self.described(scope, right)
        );
        self.fail(self.type_error(Code::TypeMismatch, scope.at(right.expr), message, &left.of))
    }

    /// Checks that `value` fits the type `of`, which is that of `subject` or of its items.
    fn expect_value(
        &mut self,
        scope: &Scope,
        subject: &Operand<'_>,
        of: &Type,
        value: &Value,
        written: &Spanned<Expr>,
    ) -> Option<()> {
        if let (Term::Host(_), Value::String(name)) = (&subject.term, value)
            && !is_host_name(name)
        {
            let message = format!("a host is never {}", quoted(name));
            let mut never = Diagnostic::new(Code::UnknownValue, scope.at(written), message);
            if !may_be_ip_address(name) {
                return self.fail(never.help(HOST_FORM));
            }
            // A list of hosts to refuse may well name every spelling that its author could think of.
            never.severity = Severity::Warning;
            self.report(never.help(ADDRESS_FORM));
        }
        if let (Term::Domain(_), Value::String(name)) = (&subject.term, value)
            && !is_mail_domain(name)
        {
            let message = format!("a domain is never {}", quoted(name));
            let never = Diagnostic::new(Code::UnknownValue, scope.at(written), message);
            return self.fail(never.help(DOMAIN_FORM));
        }
        if self.loader.schemas.admits(of, value) {
            return Some(());
        }
        let verb = if *of == subject.of { "be" } else { "include" };
        let message = format!(
            "{}, so it can never {verb} `{}`",
            self.described(scope, subject),
            clipped(constant(value), MAX_QUOTED_BYTES)
        );
        self.fail(self.impossible_value(scope, of, value, written, message))
    }

    /// The error for a value that does not fit `of`: it is of the wrong kind, or is not listed.
    fn impossible_value(
        &self,
        scope: &Scope,
        of: &Type,
        value: &Value,
        written: &Spanned<Expr>,
        message: String,
    ) -> Diagnostic {
        let at = scope.at(written);
        let listed = self.loader.schemas.named_values(of);
        // Against a list of values, all numbers are one kind: 0.5 against `1 | 2` is just not
        // listed.
        let value_kinds = if value.is_number() && !listed.is_empty() {
            Kinds::NUMBER
        } else {
            Kinds::of(value)
        };
        if !self.loader.schemas.kinds(of).meets(value_kinds) {
            let help = if value.is_array() {
                "to accept any of several values, use `in`"
            } else {
                "nothing is coerced: `\"41\"` is not `41`, and `true` is not `1`"
            };
            return self
                .type_error(Code::TypeMismatch, at, message, of)
                .help(help);
        }
        let mut unknown = self.type_error(Code::UnknownValue, at, message, of);
        if let Value::String(text) = value {
            unknown = unknown.suggest(text, listed.iter().filter_map(Value::as_str), quoted);
        }
        // A fix must not put a literal in place of a constant's name.
        if !matches!(written.node, Expr::Text(_)) {
            unknown = unknown.without_fixes();
        }
        unknown
    }

    fn kinds(&self, operand: &Operand<'_>) -> Kinds {
        if let Term::Value(value) = &operand.term {
            return Kinds::of(value);
        }
        self.loader.schemas.kinds(&operand.of)
    }

    /// The start of a message, such as "`state.mode` is a string".
    fn described(&self, scope: &Scope, operand: &Operand<'_>) -> String {
        let kind = if operand.term.is_constant() {
            self.kinds(operand).to_string()
        } else {
            self.loader.schemas.describe(&operand.of)
        };
        format!("`{}` is {kind}", self.excerpt(scope, operand.expr))
    }

    /// An error that also points at where the type is declared.
    fn type_error(&self, code: Code, at: Location, message: String, declared: &Type) -> Diagnostic {
        let declared_at = self.loader.schemas.location(declared, &self.loader.sources);
        Diagnostic::new(code, at, message).related(declared_at, "declared here")
    }
}

/// The source of one element of a constant list, or the whole if the list is given by name.
fn written_element(list: &Spanned<Expr>, position: usize) -> &Spanned<Expr> {
    if let Expr::List(elements) = &list.node {
        return elements.get(position).unwrap_or(list);
    }
    list
}

/// Whether the text would be a host, but that it ends in a number or stands in brackets.
fn may_be_ip_address(name: &str) -> bool {
    let in_brackets = name
        .strip_prefix('[')
        .and_then(|rest| rest.strip_suffix(']'));
    match in_brackets {
        Some(address) => address
            .chars()
            .all(|c| matches!(c, '0'..='9' | 'a'..='f' | ':' | '.')),
        None => is_host_name(&format!("{name}.example")),
    }
}

/// Whether `host(..)` can give exactly this text.
fn is_host_name(name: &str) -> bool {
    let url = format!("x://{name}");
    skillguard_core::Value::text(&url).host().is_text(name)
}

/// Whether `domain(..)` gives this very text for some address.
fn is_mail_domain(name: &str) -> bool {
    let address = format!("ann@{name}");
    skillguard_core::Value::text(&address)
        .domain()
        .is_text(name)
}
