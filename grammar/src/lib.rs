//! The syntax of Skillguard policies: lexer, parser, syntax tree and formatter.
//!
//! Parsing has three steps. `tokenize` splits the text into tokens, `context` adjusts them, and the
//! parser that is generated from `grammar.lalrpop` builds the tree in [`ast`]. `explain` puts that
//! parser's errors into words.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

pub mod ast;
mod context;
mod error;
mod explain;
mod format;
mod lexer;
mod literal;
mod parse;
mod tokenize;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::restriction, missing_docs)]
    grammar
);

pub use context::MAX_NESTING;
pub use error::SyntaxError;
pub use format::{FormatError, format};
pub use lexer::{Lexeme, Token};
pub use literal::duration;
pub use parse::{MAX_SOURCE_BYTES, Parsed, parse};
pub use tokenize::{escape_misleading, misleads};
