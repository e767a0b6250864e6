//! The path or URL that an expression stands for, going by its strings.

use std::collections::BTreeMap;

use super::functions::FUNCTIONS;
use super::tokens::Token;
use crate::word::{Extent, Origin, Word};

/// No path or URL is longer, so a longer value is not kept.
const MAX_VALUE_BYTES: usize = 4096;
/// How a [`Word`] shows what is known only at run time.
const UNKNOWN: char = '…';

/// What is known while the code is read.
pub(super) struct Values<'c> {
    pub home: Word,
    pub variables: BTreeMap<&'c str, Word>,
}

fn unknown() -> Word {
    Word::unknown(Extent::Text, Origin::Computed)
}

impl Values<'_> {
    fn variable(&self, name: &str) -> Word {
        let base = name.split('.').next().unwrap_or(name);
        self.variables.get(base).cloned().unwrap_or_else(unknown)
    }

    /// A string, with values for its `{name}` or `${name}`.
    fn text(&self, text: &str) -> Word {
        let mut word = Word::default();
        let mut rest = text;
        if text == "~" || text.starts_with("~/") {
            word.append(&self.home);
            rest = &text[1..];
        }
        while let Some((before, after)) = rest.split_once('{')
            && let Some((name, after)) = after.split_once('}')
            && word.size() < MAX_VALUE_BYTES
        {
            word.push_text(before.trim_end_matches('$'));
            word.append(&self.variable(name));
            rest = after;
        }
        word.push_text(rest);
        word.replace(&UNKNOWN.to_string(), &unknown())
    }

    /// What one token adds to a value. The name of a function or of a keyword argument adds nothing.
    fn piece(&self, token: Token<'_>, next: Option<&Token<'_>>) -> Option<Word> {
        let is_called = matches!(next, Some(Token::Mark('(' | '[' | '=')));
        match token {
            Token::Name(name) | Token::Text(name) if FUNCTIONS.home.has_function(name) => {
                Some(self.home.clone())
            }
            Token::Text(text) => Some(self.text(text)),
            Token::Name(name) if FUNCTIONS.here.has_function(name) => Some(Word::new(".")),
            Token::Name(name) if FUNCTIONS.temporary.has_function(name) => {
                Some(Word::new("/tmp/tmp"))
            }
            Token::Name(name) if self.variables.contains_key(name.split('.').next()?) => {
                Some(self.variable(name))
            }
            Token::Name(name) if !is_called && !["new", "await"].contains(&name) => Some(unknown()),
            Token::Name(_) | Token::Mark(_) => None,
        }
    }

    /// The pieces of an expression, joined as a path is unless a `+` stands between them. It is `None`
    /// if none of it is known.
    pub fn of(&self, expression: &[Token<'_>]) -> Option<Word> {
        let mut value = Word::default();
        let mut is_added = true;
        for (position, token) in expression.iter().enumerate() {
            is_added |= *token == Token::Mark('+');
            if let Some(piece) = self.piece(*token, expression.get(position + 1)) {
                value.push_text(if is_added { "" } else { "/" });
                value.append(&piece);
                is_added = false;
            }
            if value.size() > MAX_VALUE_BYTES {
                return None;
            }
        }
        let text = value.to_string();
        let is_telling = text.contains(|c| c != '/' && c != UNKNOWN) || text == "/";
        (is_telling && !text.contains('\n')).then_some(value)
    }
}
