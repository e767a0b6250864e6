//! The values of string and duration literals.

use crate::lexer::Token;
use crate::tokenize::lex;

/// The text of a string literal that the lexer has accepted.
pub(crate) fn decode_text(literal: &str) -> String {
    serde_json::from_str(literal).unwrap_or_default()
}

/// The seconds in a text such as `30m`, if the whole text is one duration.
pub fn duration(text: &str) -> Option<f64> {
    let (lexemes, _comments) = lex(text, &mut Vec::new());
    match lexemes[..] {
        [only] if only.token == Token::Duration && only.span.of(text) == text => {
            Some(decode_duration(text))
        }
        _ => None,
    }
}

/// The seconds in a duration literal that the lexer has accepted.
pub(crate) fn decode_duration(literal: &str) -> f64 {
    let digits = literal.trim_end_matches(char::is_alphabetic);
    let amount: f64 = digits.parse().unwrap_or(0.0);
    match literal.strip_prefix(digits) {
        Some("ms") => amount / 1000.0,
        Some("m") => amount * 60.0,
        Some("h") => amount * 3600.0,
        Some("d") => amount * 86_400.0,
        _ => amount,
    }
}
