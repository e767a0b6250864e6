//! Source text to a syntax tree. Parsing always gives a tree, and any errors come with it.

use crate::ast::{Item, Span, Spanned};
use crate::context::{close_blocks, demote_keywords};
use crate::error::{MAX_ERRORS, SyntaxError};
use crate::explain::Mismatch;
use crate::grammar::FileParser;
use crate::lexer::{Lexeme, Token};
use crate::tokenize::lex;

pub const MAX_SOURCE_BYTES: usize = 16 << 20;

/// Everything that was read from one file.
#[derive(Clone, Debug, Default)]
pub struct Parsed {
    pub items: Vec<Spanned<Item>>,
    /// The tokens, without the comments. A keyword that stands as a name is `Token::Name` here.
    pub lexemes: Vec<Lexeme>,
    pub comments: Vec<Span>,
    /// The errors in source order, at most one for each place.
    pub errors: Vec<SyntaxError>,
}

impl Parsed {
    /// The text of the `///` comments just above what starts at `offset`.
    pub fn documentation(&self, source: &str, offset: usize) -> String {
        let before = self
            .comments
            .partition_point(|comment| comment.end <= offset);
        let mut lines = Vec::new();
        let mut start_below = offset;
        for comment in self.comments[..before].iter().rev() {
            let gap = Span::new(comment.end, start_below).of(source);
            match comment.of(source).strip_prefix("///") {
                Some(line) if gap.trim().is_empty() => lines.push(line.trim()),
                _ => break,
            }
            start_below = comment.start;
        }
        lines.reverse();
        lines.join("\n")
    }
}

/// Parses one file.
pub fn parse(source: &str) -> Parsed {
    if source.len() > MAX_SOURCE_BYTES {
        let too_large = SyntaxError::new(
            Span::default(),
            "this file is larger than 16 MiB",
            "split it with `import`",
        );
        return Parsed {
            errors: vec![too_large],
            ..Parsed::default()
        };
    }
    let mut errors = Vec::new();
    let (mut lexemes, comments) = lex(source, &mut errors);
    demote_keywords(&mut lexemes);
    let items = match close_blocks(&lexemes, &mut errors) {
        Some(closed) => parse_items(source, &closed, &mut errors),
        None => Vec::new(),
    };
    errors.sort_by_key(|error| error.span);
    errors.dedup_by_key(|error| error.span);
    errors.truncate(MAX_ERRORS);
    Parsed {
        items,
        lexemes,
        comments,
        errors,
    }
}

/// Runs the generated parser, and adds its errors to `errors`.
fn parse_items(
    source: &str,
    lexemes: &[Lexeme],
    errors: &mut Vec<SyntaxError>,
) -> Vec<Spanned<Item>> {
    let tokens = lexemes
        .iter()
        .map(|lexeme| (lexeme.span.start, lexeme.token, lexeme.span.end));
    let mut recoveries = Vec::new();
    let outcome = FileParser::new().parse(source, &mut recoveries, tokens);

    let mut failures: Vec<_> = recoveries
        .into_iter()
        .map(|recovery| recovery.error)
        .collect();
    let items = match outcome {
        Ok(items) => items,
        Err(fatal) => {
            failures.push(fatal);
            Vec::new()
        }
    };
    let had_errors = !errors.is_empty();
    for mismatch in failures.into_iter().take(MAX_ERRORS).map(Mismatch::from) {
        let lexer_has_explained_it = had_errors && mismatch.found == Some(Token::Invalid);
        if !lexer_has_explained_it {
            errors.push(mismatch.explain(source, lexemes));
        }
    }
    items
}
