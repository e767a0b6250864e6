//! A mistake in the syntax, as the author reads it.

use crate::ast::Span;

/// How many errors one file reports. The lexer and the parser stop there.
pub(crate) const MAX_ERRORS: usize = 100;

/// The advice for `!` and for `not` before a condition.
pub(crate) const NO_GENERAL_NOT: &str =
    "there is no general `not`: use `!=`, `not in`, `not like`, `absent` or `deny`";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SyntaxError {
    pub span: Span,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub help: Option<String>,
}

impl SyntaxError {
    pub(crate) fn new(span: Span, message: impl Into<String>, help: &str) -> SyntaxError {
        SyntaxError {
            span,
            message: message.into(),
            help: Some(help.to_owned()),
        }
    }
}
