//! Limits, which cap a count or a sum in a sliding window, and the counters that they share.

use serde_json::Value;
use skillguard_core::Decimal;
use skillguard_format::bundle::Limit;
use skillguard_format::condition::Term;
use skillguard_grammar::ast::{Expr, Spanned};

use super::constant::Constant;
use super::{Checker, Scope, check_optional};
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::Location;
use crate::schema::Kinds;

/// How many decimal places a sum keeps.
const MAX_DECIMAL_PLACES: i64 = 9;

/// What the first limit on a counter made of it.
#[derive(Clone, Copy)]
pub(super) struct Counter {
    /// It adds up amounts, and does not count requests.
    sums: bool,
    /// It is kept apart `by` some value.
    is_keyed: bool,
    first_named_at: Location,
}

impl Checker<'_, '_> {
    /// The limit's counter is named after `owner`, the block that it stands in.
    pub(super) fn limit(
        &mut self,
        scope: &Scope,
        sum: Option<&Spanned<Expr>>,
        cap: &Spanned<Expr>,
        window: &Spanned<Expr>,
        by: Option<&Spanned<Expr>>,
        owner: &str,
    ) -> Option<Limit> {
        let by = check_optional(by, |by| self.key_term(scope, by));
        let summed = check_optional(sum, |sum| self.summed_term(scope, sum));
        let cap = if sum.is_some() {
            self.constant_as(
                scope,
                cap,
                "an amount from 0, to nine decimal places,",
                exact_cap,
            )
        } else {
            let whole_cap = |constant| exact_cap(constant).filter(|cap| !cap.contains('.'));
            self.constant_as(scope, cap, "a whole number from 0", whole_cap)
        };
        let window_ms = self.window_ms(scope, window)?;
        let (sum, by) = (summed?, by?);
        let mut counter = match &sum {
            Some(term) => format!("{owner}: sum({term})"),
            None => format!("{owner}: count"),
        };
        if let Some(term) = &by {
            counter += &format!(" by {term}");
        }
        Some(Limit {
            counter,
            sum,
            cap: cap?,
            window_ms,
            by,
        })
    }

    /// The `x` of `sum(x)`.
    fn summed_term(&mut self, scope: &Scope, sum: &Spanned<Expr>) -> Option<Term> {
        if let Expr::Call { function, argument } = &sum.node
            && function.node == "sum"
        {
            let amount = self.operand(scope, argument)?;
            self.expect_kinds(scope, &amount, Kinds::NUMBER, "`sum`")?;
            return Some(amount.term);
        }
        let message = "a limit counts requests or sums a number";
        let help = "write `limit 10 per 1h`, or `limit sum(args.amount) <= 500 per 1d`";
        self.fail(Diagnostic::new(Code::TypeMismatch, scope.at(sum), message).help(help))
    }

    fn window_ms(&mut self, scope: &Scope, window: &Spanned<Expr>) -> Option<u64> {
        let window_ms = (self.duration(scope, window)? * 1000.0).round() as u64;
        if window_ms == 0 {
            let message = "a window of no time limits nothing";
            let empty = Diagnostic::new(Code::TypeMismatch, scope.at(window), message);
            return self.fail(empty.help("make it at least `1ms`"));
        }
        Some(window_ms)
    }

    /// Limits with one label share a counter across rules, so either all of them sum or none does,
    /// and either all of them have a `by` or none has.
    pub(super) fn share_counter(&mut self, limit: &Limit, at: Location) -> Option<()> {
        let (sums, is_keyed) = (limit.sum.is_some(), limit.by.is_some());
        let entry = self.seen.counters.entry(limit.counter.clone());
        let counter = *entry.or_insert(Counter {
            sums,
            is_keyed,
            first_named_at: at,
        });
        let difference = if counter.sums != sums {
            "one counts requests and one sums"
        } else if counter.is_keyed != is_keyed {
            "only one has a `by`"
        } else {
            return Some(());
        };
        let message = format!(
            "limits labelled `{}` share a counter, but {difference}",
            limit.counter
        );
        let clash = Diagnostic::new(Code::TypeMismatch, at, message)
            .related(counter.first_named_at, "the other limit")
            .help("give them different labels");
        self.fail(clash)
    }
}

/// A number in plain digits, unless it is negative or has more decimal places than a sum keeps.
fn exact_cap(constant: Constant) -> Option<String> {
    let Constant::Json {
        value: Value::Number(number),
        spelling,
    } = constant
    else {
        return None;
    };
    let spelling = spelling.unwrap_or_else(|| number.to_string());
    let (mantissa, exponent) = spelling.split_once(['e', 'E']).unwrap_or((&spelling, "0"));
    let exponent: i32 = exponent.parse().ok()?;
    let fraction = mantissa.split_once('.').map_or("", |(_, digits)| digits);
    let places = fraction.trim_end_matches('0').len() as i64 - i64::from(exponent);
    if places > MAX_DECIMAL_PLACES {
        return None;
    }
    let mut plain = String::new();
    Decimal::parse(&spelling)?.write(&mut plain);
    Some(plain)
}
