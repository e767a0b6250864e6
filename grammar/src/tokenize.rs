//! Runs the lexer over a file and checks each token. A bad one becomes `Invalid`, with an error.

use logos::Logos;

use crate::ast::Span;
use crate::error::{MAX_ERRORS, NO_GENERAL_NOT, SyntaxError};
use crate::lexer::{Lexeme, Token};

/// How many characters of unexpected text an error quotes.
const QUOTED_CHARACTERS: usize = 20;

/// The tokens of `source`, and the spans of the comments among them.
pub(crate) fn lex(source: &str, errors: &mut Vec<SyntaxError>) -> (Vec<Lexeme>, Vec<Span>) {
    let mut lexemes = Vec::new();
    let mut comments = Vec::new();
    for (token, range) in Token::lexer(source).spanned() {
        let mut token = token.unwrap_or(Token::Invalid);
        let span = Span::new(range.start, range.end);
        if let Some(error) = error_in(token, span, source) {
            errors.push(error);
            if errors.len() >= MAX_ERRORS {
                break;
            }
            if token != Token::Comment {
                token = Token::Invalid;
            }
        }
        if token == Token::Comment {
            comments.push(span);
        } else {
            lexemes.push(Lexeme { token, span });
        }
    }
    (lexemes, comments)
}

/// Whether the character makes an editor show something other than what the compiler reads.
/// These are the marks that reverse the direction of text, and the line breaks beyond ASCII.
pub fn misleads(c: char) -> bool {
    let changes_direction = matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let breaks_line = matches!(c, '\u{2028}' | '\u{2029}' | '\u{85}');
    changes_direction || breaks_line
}

/// Writes each character that [`misleads`] as a `\u` escape. JSON leaves them raw in a string and a
/// policy may not, so generated source goes through this.
pub fn escape_misleading(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        if misleads(c) {
            escaped += &format!("\\u{:04x}", c as u32);
        } else {
            escaped.push(c);
        }
    }
    escaped
}

/// What is wrong with one token, if anything. The patterns of [`Token`] take more than is valid.
fn error_in(token: Token, span: Span, source: &str) -> Option<SyntaxError> {
    let text = span.of(source);
    if !text.is_ascii()
        && let Some(c) = text.chars().find(|c| misleads(*c))
    {
        let code = c as u32;
        return Some(SyntaxError::new(
            span,
            format!("the invisible character U+{code:04X} changes how this line is shown"),
            "remove it, or in a string write it as a `\\u` escape",
        ));
    }
    match token {
        Token::Text if serde_json::from_str::<String>(text).is_err() => Some(SyntaxError::new(
            span,
            "this string has a bad escape or a raw control character",
            "strings are spelled as in JSON: write `\\\\` for a backslash and `\\t` for a tab",
        )),
        Token::Number if !text.parse::<f64>().is_ok_and(f64::is_finite) => Some(SyntaxError::new(
            span,
            "this number is too large",
            "numbers go up to about 1e308",
        )),
        Token::Name => {
            let stray = text.chars().find(|c| !can_be_in_name(*c))?;
            Some(unexpected(span, &stray.to_string()))
        }
        Token::Invalid if text.starts_with('"') => Some(SyntaxError::new(
            span,
            "this string is never closed",
            "end it with `\"` on the same line",
        )),
        Token::Invalid => Some(unexpected(span, text)),
        _ => None,
    }
}

fn can_be_in_name(c: char) -> bool {
    c.is_alphanumeric() || unicode_ident::is_xid_continue(c)
}

/// The error for text that is no token, with advice for the habits of other languages.
fn unexpected(span: Span, text: &str) -> SyntaxError {
    let help = match text.chars().next().unwrap_or(' ') {
        '-' | '0'..='9' if text.len() > 1 => {
            "numbers are spelled as in JSON, and durations end in `ms`, `s`, `m`, `h` or `d`"
        }
        '\'' | '“' | '”' | '‘' | '’' | '`' => "strings take straight double quotes",
        '#' | '/' => "comments start with `//`",
        '&' => "write `and`",
        '|' => "write `or`",
        '!' => NO_GENERAL_NOT,
        '+' | '-' | '*' | '%' => "there is no arithmetic",
        ';' => "remove it: a clause ends where the next one starts",
        _ => "remove it",
    };
    let start = text.chars().take(QUOTED_CHARACTERS);
    let escaped: String = start.flat_map(char::escape_debug).collect();
    let shown = escaped.replace("\\'", "'");
    SyntaxError::new(span, format!("unexpected `{shown}`"), help)
}
