//! Splits code into names, strings and marks, by the rules that most scripting languages share.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Token<'c> {
    /// With its dots, as `os.path.join`. That of a method of what stands before it starts with one.
    Name(&'c str),
    /// What stands between the quotes.
    Text(&'c str),
    Mark(char),
}

const QUOTES: [&str; 5] = ["\"\"\"", "'''", "\"", "'", "`"];
/// Letters that only say what kind of string follows, as in Python's `f"{x}"`.
const STRING_PREFIXES: [&str; 6] = ["f", "r", "b", "rb", "rf", "fr"];

fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || matches!(c, '_' | '.' | '$')
}

/// The string that `rest` holds up to `quote`, and the code after it. A stray quote ends with its line.
fn string<'c>(rest: &'c str, quote: &str) -> (&'c str, &'c str) {
    let is_one_line = quote == "'" || quote == "\"";
    let mut is_escaped = false;
    for (at, c) in rest.char_indices() {
        if !is_escaped && rest[at..].starts_with(quote) {
            return (&rest[..at], &rest[at + quote.len()..]);
        }
        if is_one_line && c == '\n' {
            return rest.split_at(at);
        }
        is_escaped = c == '\\' && !is_escaped;
    }
    (rest, "")
}

pub(super) fn tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(c) = rest.chars().next() {
        if let Some(quote) = QUOTES.iter().find(|quote| rest.starts_with(**quote)) {
            let (text, after) = string(&rest[quote.len()..], quote);
            tokens.push(Token::Text(text));
            rest = after;
        } else if c == '#' || rest.starts_with("// ") {
            rest = &rest[rest.find('\n').unwrap_or(rest.len())..];
        } else if is_in_name(c) {
            let (name, after) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
            if !(STRING_PREFIXES.contains(&name) && after.starts_with(['"', '\''])) {
                tokens.push(Token::Name(name));
            }
            rest = after;
        } else {
            if c == '\n' || !c.is_whitespace() {
                tokens.push(Token::Mark(c));
            }
            rest = &rest[c.len_utf8()..];
        }
    }
    tokens
}

/// How much deeper in brackets the code is after this token.
pub(super) fn nesting(token: Token<'_>) -> isize {
    match token {
        Token::Mark('(' | '[' | '{') => 1,
        Token::Mark(')' | ']' | '}') => -1,
        Token::Mark(_) | Token::Name(_) | Token::Text(_) => 0,
    }
}

/// The tokens before the first of the `ends` that is in no bracket, or before a bracket that they did
/// not open.
pub(super) fn up_to<'t, 'c>(tokens: &'t [Token<'c>], ends: &[char]) -> &'t [Token<'c>] {
    let mut depth = 0;
    let end = tokens.iter().position(|token| {
        depth += nesting(*token);
        depth < 0 || depth == 0 && matches!(token, Token::Mark(mark) if ends.contains(mark))
    });
    &tokens[..end.unwrap_or(tokens.len())]
}
