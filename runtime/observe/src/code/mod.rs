//! What code in another language seems to do, such as that of `python -c`.
//!
//! The code is not parsed. The calls of well-known functions are looked up in a table, and their strings
//! are taken for paths and URLs. That finds what code does plainly, and nothing that it hides.

mod functions;
mod tokens;
mod values;

use std::collections::BTreeMap;

use self::functions::FUNCTIONS;
use self::tokens::{Token, nesting, tokens, up_to};
use self::values::Values;
use crate::contact::{Contact, is_network_url};
use crate::programs::Names;
use crate::word::Word;

/// The most tokens that are read of one call or assignment.
const MAX_EXPRESSION: usize = 200;

/// One thing that the code may do.
pub(crate) enum Deed {
    Read(Word),
    /// Reads all that is at the path, to put it elsewhere.
    Copy(Word),
    Write(Word),
    Delete(Word),
    Contact(Contact),
    /// Runs text as code.
    Evaluate,
    /// Runs this shell code.
    Shell(Word),
}

/// One call of a function.
struct FunctionCall<'t, 'c> {
    name: &'c str,
    /// What a method is called on, and its name.
    receiver: &'t [Token<'c>],
    /// All that stands between its brackets.
    inside: &'t [Token<'c>],
}

/// The expression that ends with the name of a method, as `Path("a").parent.unlink` does.
fn receiver<'t, 'c>(up_to_name: &'t [Token<'c>]) -> &'t [Token<'c>] {
    let nearest = &up_to_name[up_to_name.len().saturating_sub(MAX_EXPRESSION)..];
    let mut depth = 0;
    for (position, token) in nearest.iter().enumerate().rev() {
        depth -= nesting(*token);
        match token {
            Token::Name(name) if depth == 0 && !name.starts_with('.') => {
                return &nearest[position..];
            }
            Token::Mark(mark) if depth < 0 || depth == 0 && *mark != '(' => {
                return &nearest[position + 1..];
            }
            Token::Name(_) | Token::Text(_) | Token::Mark(_) => {}
        }
    }
    nearest
}

impl<'t, 'c> FunctionCall<'t, 'c> {
    fn arguments(&self) -> Vec<&'t [Token<'c>]> {
        let mut arguments = Vec::new();
        let mut rest = self.inside;
        while !rest.is_empty() {
            let argument = up_to(rest, &[',']);
            arguments.push(argument);
            rest = rest.get(argument.len() + 1..).unwrap_or_default();
        }
        arguments
    }

    fn own_path(&self, values: &Values<'_>) -> Option<Word> {
        // With the bracket, the method's name is not taken for an unknown value.
        values.of(&[self.receiver, &[Token::Mark('(')]].concat())
    }

    /// The first argument that has no keyword, or else what the method is called on.
    fn path(&self, values: &Values<'_>) -> Option<Word> {
        let path = match self.arguments().first() {
            None | Some([Token::Name(_), Token::Mark('='), ..]) => self.own_path(values),
            Some(argument) => values.of(argument),
        };
        path.filter(|path| !is_network_url(path))
    }

    fn opens_for_writing(&self) -> bool {
        let is_writing_mode = |token: &Token<'_>| matches!(token, Token::Text(mode) if mode.len() <= 3 && mode.contains(['w', 'a', 'x', '+']));
        self.arguments()
            .get(1)
            .is_some_and(|mode| mode.iter().any(is_writing_mode))
    }

    fn has_body(&self) -> bool {
        let names_body = |pair: &[Token<'_>]| matches!(pair, [Token::Name(name), Token::Mark('=' | ':')] if FUNCTIONS.body_arguments.has(name));
        let names_method = |token: &Token<'_>| matches!(token, Token::Text(method) if FUNCTIONS.sends.has(&method.to_ascii_lowercase()));
        FUNCTIONS.sends.has_function(self.name)
            || self.inside.windows(2).any(names_body)
            || self.inside.iter().any(names_method)
    }

    fn contact(&self, values: &Values<'_>) -> Option<Contact> {
        // In `urlopen(Request(url, ..))`, the inner call tells of the request.
        let is_plain = |argument: &&[Token<'_>]| !matches!(argument, [Token::Name(inner), Token::Mark('('), ..] if FUNCTIONS.fetches.has_function(inner));
        let arguments = self.arguments().into_iter().filter(is_plain);
        let url = arguments
            .filter_map(|one| values.of(one))
            .find(is_network_url)?;
        Some(Contact::at(&url, self.has_body()))
    }

    /// A string as it is, or the strings of a list as the words of one command.
    fn shell_code(&self, values: &Values<'_>) -> Option<Word> {
        let argument = *self.arguments().first()?;
        let [Token::Mark('['), items @ .., Token::Mark(']')] = argument else {
            return values.of(argument);
        };
        let list = FunctionCall {
            inside: items,
            ..*self
        };
        let quoted = |item| {
            let word = values.of(item).unwrap_or_else(Word::anything);
            Word::join(
                [
                    &Word::default(),
                    &word.replace("'", &Word::default()),
                    &Word::default(),
                ],
                "'",
            )
        };
        Some(Word::join(
            &Vec::from_iter(list.arguments().into_iter().map(quoted)),
            " ",
        ))
    }

    fn deeds(&self, values: &Values<'_>) -> Vec<Deed> {
        let is = |list: &Names| list.has_function(self.name);
        let path = || self.path(values);
        let destination = || values.of(self.arguments().get(1)?).map(Deed::Write);
        let mut deeds = Vec::new();
        if is(&FUNCTIONS.writes) || is(&FUNCTIONS.opens) && self.opens_for_writing() {
            deeds.extend(path().map(Deed::Write));
        } else if is(&FUNCTIONS.reads) || is(&FUNCTIONS.opens) {
            deeds.extend(path().map(Deed::Read));
        } else if is(&FUNCTIONS.writes_own_path) {
            deeds.extend(self.own_path(values).map(Deed::Write));
        } else if is(&FUNCTIONS.deletes) {
            deeds.extend(path().map(Deed::Delete));
        } else if is(&FUNCTIONS.copies) {
            deeds.extend(path().map(Deed::Copy).into_iter().chain(destination()));
        } else if is(&FUNCTIONS.moves) {
            deeds.extend(path().map(Deed::Read).into_iter().chain(destination()));
            deeds.extend(path().map(Deed::Delete));
        } else if is(&FUNCTIONS.runs) {
            deeds.extend(self.shell_code(values).map(Deed::Shell));
        } else if FUNCTIONS.evaluates.has(self.name) {
            deeds.push(Deed::Evaluate);
        }
        if is(&FUNCTIONS.fetches) || is(&FUNCTIONS.sends) {
            deeds.extend(self.contact(values).map(Deed::Contact));
        }
        deeds
    }
}

/// What the code may do, with what it does to files first: that is what a request may send.
pub(crate) fn deeds(code: &Word, home: Word) -> Vec<Deed> {
    let text = code.to_string();
    let tokens = tokens(&text);
    let mut values = Values {
        home,
        variables: BTreeMap::new(),
    };
    let mut deeds = Vec::new();
    let mut depth = 0;
    for (position, token) in tokens.iter().enumerate() {
        depth += isize::from(*token == Token::Mark('(')) - isize::from(*token == Token::Mark(')'));
        let Token::Name(name) = *token else {
            continue;
        };
        let after = &tokens[position + 1..];
        match &after[..after.len().min(MAX_EXPRESSION)] {
            [Token::Mark('('), rest @ ..] => {
                let call = FunctionCall {
                    name,
                    receiver: receiver(&tokens[..=position]),
                    inside: up_to(rest, &[]),
                };
                deeds.extend(call.deeds(&values));
            }
            [Token::Mark('='), Token::Mark('=' | '>'), ..] => {}
            // In brackets, `name=` is a keyword argument.
            [Token::Mark('=') | Token::Name("in" | "of"), rest @ ..]
                if depth <= 0 || after[0] != Token::Mark('=') =>
            {
                match values.of(up_to(rest, &['\n', ';', ':', ','])) {
                    Some(value) => values.variables.insert(name, value),
                    None => values.variables.remove(name),
                };
            }
            _ => {}
        }
    }
    deeds.sort_by_key(|deed| match deed {
        Deed::Read(_) | Deed::Copy(_) | Deed::Write(_) | Deed::Delete(_) | Deed::Shell(_) => 0,
        Deed::Contact(_) => 1,
        Deed::Evaluate => 2,
    });
    deeds
}
