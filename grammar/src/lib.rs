//! The syntax of Skillguard policies: lexer, parser, syntax tree and formatter.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

pub mod ast;
mod context;
mod format;
mod lexer;
mod parse;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::restriction, missing_docs)]
    grammar
);

pub use format::{FormatError, format};
pub use lexer::{Lexeme, Token, escape_misleading, misleads};
pub use parse::{MAX_NESTING, MAX_SOURCE_BYTES, Parsed, SyntaxError, duration, parse};
