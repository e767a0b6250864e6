//! The formatter. It moves only white space and trailing commas, working on tokens with their
//! comments attached, so a comment survives wherever it stands.

mod printer;
mod words;

use crate::error::SyntaxError;
use crate::lexer::Token;
use crate::parse::{Parsed, parse};

/// Why a file was not formatted.
#[derive(Debug, PartialEq, Eq)]
pub enum FormatError {
    /// The file does not parse.
    Syntax(Vec<SyntaxError>),
    /// The result would not have had the same tokens and comments. This is a bug in the formatter.
    WouldChangeMeaning,
}

/// Lays a policy out in the one style.
pub fn format(source: &str) -> Result<String, FormatError> {
    let parsed = parse(source);
    if !parsed.errors.is_empty() {
        return Err(FormatError::Syntax(parsed.errors));
    }
    let formatted = printer::print(source, &parsed);
    let reparsed = parse(&formatted);
    let means_the_same = reparsed.errors.is_empty()
        && tokens(&formatted, &reparsed) == tokens(source, &parsed)
        && comments(&formatted, &reparsed) == comments(source, &parsed);
    if means_the_same {
        Ok(formatted)
    } else {
        Err(FormatError::WouldChangeMeaning)
    }
}

/// Each token with its text, but for trailing commas.
fn tokens<'s>(source: &'s str, parsed: &Parsed) -> Vec<(Token, &'s str)> {
    let mut tokens = Vec::new();
    for (position, lexeme) in parsed.lexemes.iter().enumerate() {
        let next = parsed.lexemes.get(position + 1);
        let is_trailing_comma =
            lexeme.token == Token::Comma && next.is_some_and(|next| next.token.closes());
        if !is_trailing_comma {
            tokens.push((lexeme.token, lexeme.span.of(source)));
        }
    }
    tokens
}

/// The text of each comment.
fn comments<'s>(source: &'s str, parsed: &Parsed) -> Vec<&'s str> {
    let spans = parsed.comments.iter();
    spans.map(|span| span.of(source).trim_end()).collect()
}
