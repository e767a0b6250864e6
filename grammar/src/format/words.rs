//! The formatter's input: each token with the comments around it, and ways to group them.

use crate::ast::Span;
use crate::lexer::{Lexeme, Token};
use crate::parse::Parsed;

/// The text of a token or a comment, and the white space that came before it.
#[derive(Clone, Copy)]
pub(super) struct Piece<'s> {
    pub text: &'s str,
    /// How many line breaks lay between it and the token or comment before.
    line_breaks: usize,
}

impl Piece<'_> {
    pub fn follows_blank_line(self) -> bool {
        self.line_breaks > 1
    }

    /// How many columns it takes.
    pub fn width(self) -> usize {
        self.text.chars().count()
    }
}

/// A token with its comments.
pub(super) struct Word<'s> {
    pub token: Token,
    /// Its offset in the source.
    pub start: usize,
    pub piece: Piece<'s>,
    /// The comments on lines of their own before it.
    pub comments_above: Vec<Piece<'s>>,
    /// The comment after it, on the same line.
    pub comment_beside: Option<&'s str>,
    /// Whether a space goes between it and the word before, when they share a line.
    pub space_before: bool,
}

/// The words of a file, with an empty one at the end to carry the last comments.
pub(super) fn words<'s>(source: &'s str, parsed: &Parsed) -> Vec<Word<'s>> {
    let end_of_file = Lexeme {
        token: Token::Invalid,
        span: Span::new(source.len(), source.len()),
    };
    let mut previous_end = 0;
    let mut next_piece = |span: Span| {
        let gap = Span::new(previous_end, span.start).of(source);
        previous_end = span.end;
        Piece {
            text: span.of(source).trim_end(),
            line_breaks: gap.matches('\n').count().max(gap.matches('\r').count()),
        }
    };
    let mut comments = parsed.comments.iter().peekable();
    let mut words: Vec<Word<'s>> = Vec::new();
    for lexeme in parsed.lexemes.iter().chain([&end_of_file]) {
        let mut comments_above = Vec::new();
        while let Some(span) = comments.next_if(|comment| comment.start < lexeme.span.start) {
            let comment = next_piece(*span);
            match words.last_mut() {
                Some(word) if comment.line_breaks == 0 => word.comment_beside = Some(comment.text),
                _ => comments_above.push(comment),
            }
        }
        words.push(Word {
            token: lexeme.token,
            start: lexeme.span.start,
            piece: next_piece(lexeme.span),
            comments_above,
            comment_beside: None,
            space_before: needs_space(&words, lexeme.token),
        });
    }
    words
}

/// Whether a space goes before `token` when it follows the words `before`.
fn needs_space(before: &[Word<'_>], token: Token) -> bool {
    use Token::*;
    let back = |distance: usize| before.iter().nth_back(distance - 1).map(|word| word.token);
    match (back(1), token) {
        (_, Comma | Colon | Question | Dot | CloseParen | CloseBracket)
        | (Some(Dot | OpenParen | OpenBracket), _)
        | (Some(OpenBrace), CloseBrace)
        | (Some(Name), OpenParen) => false,
        // This is a key, as in `state["a"]`, unless it lists task states: `on result [..]` and
        // `on task.progress [..]`.
        (Some(Name | CloseBracket), OpenBracket) => back(2) == Some(On) || back(4) == Some(On),
        _ => true,
    }
}

/// How many words the bracketed group, or the single word, at the start takes.
fn group_length(words: &[Word<'_>]) -> usize {
    let mut depth = 0;
    for (position, word) in words.iter().enumerate() {
        if word.token.opens() {
            depth += 1;
        } else if word.token.closes() {
            depth -= 1;
        }
        if depth <= 0 {
            return position + 1;
        }
    }
    words.len()
}

/// Splits the words outside brackets, wherever `cuts_between` takes the tokens on either side.
pub(super) fn split<'w, 's>(
    words: &'w [Word<'s>],
    cuts_between: impl Fn(Token, Token) -> bool,
) -> Vec<&'w [Word<'s>]> {
    let mut parts = Vec::new();
    let mut start = 0;
    let mut end = 0;
    while end < words.len() {
        end += group_length(&words[end..]);
        let last = words[end - 1].token;
        let next = words.get(end);
        if next.is_none_or(|next| cuts_between(last, next.token)) {
            parts.push(&words[start..end]);
            start = end;
        }
    }
    parts
}

/// Whether `word` is a comma with nothing after it in its brackets.
pub(super) fn is_trailing_comma(word: &Word<'_>, next: Option<&Word<'_>>) -> bool {
    word.token == Token::Comma && next.is_none_or(|next| next.token.closes())
}

/// Whether `word` is a trailing comma that can be dropped, since it carries no comment.
pub(super) fn is_spare_comma(word: &Word<'_>, next: Option<&Word<'_>>) -> bool {
    is_trailing_comma(word, next) && word.comments_above.is_empty() && word.comment_beside.is_none()
}

/// Whether a comment stands between any two of the words.
pub(super) fn has_inner_comment(words: &[Word<'_>]) -> bool {
    words
        .windows(2)
        .any(|pair| pair[0].comment_beside.is_some() || !pair[1].comments_above.is_empty())
}

/// Whether a group holds at most one word in its brackets, which gains nothing from its own line.
pub(super) fn too_short_to_break(group: &[Word<'_>]) -> bool {
    const ONE_WORD_AND_BRACKETS: usize = 3;
    let without_commas = group.iter().filter(|word| word.token != Token::Comma);
    without_commas.count() <= ONE_WORD_AND_BRACKETS && !has_inner_comment(group)
}
