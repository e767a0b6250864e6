//! Brace expansion: `{a,b}` and `{1..3}`.

use std::borrow::Cow;

use crate::syntax::{Piece, has_bare, may_expand_braces};

/// The most words that one word may expand to, and the most tokens that it may have.
const MAX_WORDS: usize = 256;
const MAX_TOKENS: usize = 512;

/// A piece of a word, after its bare text has been cut at braces and commas.
#[derive(Clone)]
pub(super) enum Token<'s> {
    Bare(Cow<'s, str>),
    Other(&'s Piece),
}

impl Token<'_> {
    fn is(&self, wanted: &str) -> bool {
        matches!(self, Token::Bare(text) if text == wanted)
    }
}

/// The pieces as they stand.
pub(super) fn tokens(spelling: &[Piece]) -> Vec<Token<'_>> {
    let tokens = spelling.iter().map(|piece| match piece {
        Piece::Bare(text) => Token::Bare(Cow::Borrowed(text)),
        other => Token::Other(other),
    });
    tokens.collect()
}

/// The words that `spelling` expands to. It is `None` if there are too many, or if the braces stand
/// in a form on which shells differ.
pub(super) fn expand(spelling: &[Piece]) -> Option<Vec<Vec<Token<'_>>>> {
    if !may_expand_braces(spelling) {
        return Some(vec![tokens(spelling)]);
    }
    let tokens = cut(spelling);
    if spelling.iter().any(is_open_name) || has_bare(spelling, "$") || tokens.len() > MAX_TOKENS {
        return None;
    }
    let words = expand_tokens(&tokens)?;
    Some(words.into_iter().map(joined).collect())
}

/// Whether the piece is a variable with no braces of its own. In `$a{b,c}`, the variables are then
/// `ab` and `ac`.
fn is_open_name(piece: &Piece) -> bool {
    matches!(piece, Piece::Parameter(name) if !name.has_braces)
}

/// Whether braces come right after such a variable, and so change its name.
pub(super) fn continue_a_name(spelling: &[Piece]) -> bool {
    let opens_braces = |piece: &Piece| matches!(piece, Piece::Bare(text) if text.starts_with('{'));
    let mut pairs = spelling.windows(2);
    pairs.any(|pair| is_open_name(&pair[0]) && opens_braces(&pair[1]))
}

fn cut(spelling: &[Piece]) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    for piece in spelling {
        let Piece::Bare(text) = piece else {
            tokens.push(Token::Other(piece));
            continue;
        };
        for stretch in text.split_inclusive(['{', ',', '}']) {
            let (plain, sign) = stretch.split_at(stretch.trim_end_matches(['{', ',', '}']).len());
            let parts = [plain, sign].into_iter().filter(|part| !part.is_empty());
            tokens.extend(parts.map(|part| Token::Bare(Cow::Borrowed(part))));
        }
    }
    tokens
}

/// Joins bare text that stands side by side again.
fn joined(tokens: Vec<Token<'_>>) -> Vec<Token<'_>> {
    let mut joined = Vec::new();
    for token in tokens {
        match (joined.last_mut(), token) {
            (Some(Token::Bare(before)), Token::Bare(text)) => before.to_mut().push_str(&text),
            (_, token) => joined.push(token),
        }
    }
    joined
}

/// Expands the first pair of braces, and then the others in each result.
fn expand_tokens<'s>(tokens: &[Token<'s>]) -> Option<Vec<Vec<Token<'s>>>> {
    let Some(open) = tokens.iter().position(|token| token.is("{")) else {
        let has_stray_closer = tokens.iter().any(|token| token.is("}"));
        return (!has_stray_closer).then(|| vec![tokens.to_vec()]);
    };
    let (choices, after) = choices(&tokens[open + 1..])?;
    let endings = expand_tokens(after)?;
    let mut words = Vec::new();
    for choice in choices {
        for ending in &endings {
            words.push([&tokens[..open], &choice, ending].concat());
        }
        if words.len() > MAX_WORDS {
            return None;
        }
    }
    Some(words)
}

/// The expanded choices of the braces that `tokens` starts inside, and what follows those braces.
fn choices<'t, 's>(tokens: &'t [Token<'s>]) -> Option<(Vec<Vec<Token<'s>>>, &'t [Token<'s>])> {
    let mut choices = Vec::new();
    let mut depth = 0;
    let mut start = 0;
    for (position, token) in tokens.iter().enumerate() {
        if depth > 0 || !(token.is(",") || token.is("}")) {
            depth = depth + usize::from(token.is("{")) - usize::from(token.is("}"));
            continue;
        }
        let after = &tokens[position + 1..];
        if token.is("}") && start == 0 {
            return Some((range(&tokens[..position])?, after));
        }
        choices.extend(expand_tokens(&tokens[start..position])?);
        if token.is("}") {
            return Some((choices, after));
        }
        start = position + 1;
    }
    None
}

/// `1..3`, for plain numbers that count up.
fn range<'s>(inside: &[Token<'_>]) -> Option<Vec<Vec<Token<'s>>>> {
    let [Token::Bare(text)] = inside else {
        return None;
    };
    let plain_number = |text: &str| text.parse::<u32>().ok().filter(|n| n.to_string() == text);
    let (first, last) = text.split_once("..")?;
    let numbers = plain_number(first)?..=plain_number(last)?;
    let count = numbers.clone().take(MAX_WORDS + 1).count();
    let word = |number: u32| vec![Token::Bare(Cow::Owned(number.to_string()))];
    (1..=MAX_WORDS)
        .contains(&count)
        .then(|| numbers.map(word).collect())
}
