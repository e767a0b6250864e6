//! Parses redirections, and the here-documents that follow their line.

use std::cell::OnceCell;
use std::rc::Rc;

use super::cursor::Parser;
use super::{Piece, Redirection, Spelling, Target, is_name};

const STANDARD_INPUT: u32 = 0;
const STANDARD_OUTPUT: u32 = 1;

/// A here-document whose text has not been reached yet.
pub(super) struct PendingDocument {
    delimiter: String,
    /// Its delimiter has quotes, so nothing in its text is expanded.
    is_literal: bool,
    /// It was opened with `<<-`.
    strips_tabs: bool,
    text: Rc<OnceCell<Spelling>>,
}

#[derive(Clone, Copy)]
enum Operator {
    Read,
    Write,
    Duplicate,
    HereString,
    HereDocument { strips_tabs: bool },
}

/// Each operator with the descriptor that it changes by default. A longer one stands before its start.
const OPERATORS: [(&str, Operator, u32); 12] = [
    ("<<<", Operator::HereString, STANDARD_INPUT),
    (
        "<<-",
        Operator::HereDocument { strips_tabs: true },
        STANDARD_INPUT,
    ),
    (
        "<<",
        Operator::HereDocument { strips_tabs: false },
        STANDARD_INPUT,
    ),
    ("<&", Operator::Duplicate, STANDARD_INPUT),
    ("<>", Operator::Write, STANDARD_INPUT),
    ("<", Operator::Read, STANDARD_INPUT),
    ("&>>", Operator::Write, STANDARD_OUTPUT),
    ("&>", Operator::Write, STANDARD_OUTPUT),
    (">>", Operator::Write, STANDARD_OUTPUT),
    (">&", Operator::Duplicate, STANDARD_OUTPUT),
    (">|", Operator::Write, STANDARD_OUTPUT),
    (">", Operator::Write, STANDARD_OUTPUT),
];

/// A here-document's delimiter, which is its word with the quotes removed and nothing expanded.
fn without_quotes(written: &str) -> String {
    let mut delimiter = String::new();
    let mut open_quote = None;
    let mut chars = written.chars().peekable();
    while let Some(c) = chars.next() {
        match (open_quote, c) {
            (None, '$') if matches!(chars.peek(), Some('\'' | '"')) => {}
            (None, '\'' | '"') => open_quote = Some(c),
            (Some(quote), _) if quote == c => open_quote = None,
            (None, '\\') => delimiter.extend(chars.next()),
            (Some('"'), '\\') => {
                delimiter.push(chars.next_if(|c| "$`\"\\".contains(*c)).unwrap_or(c))
            }
            _ => delimiter.push(c),
        }
    }
    delimiter
}

impl Parser<'_> {
    /// A redirection, if one comes next.
    pub fn redirection(&mut self) -> Option<Redirection> {
        self.skip_blanks();
        let start = self.at;
        let number = self.take_while(|c| c.is_ascii_digit());
        let names_variable = number.is_empty() && self.eat_descriptor_variable();
        let has_descriptor = self.at > start;
        // `<(` starts a word, and the `2` of `2&>file` is an argument.
        let is_word =
            self.looks_at("<(") || self.looks_at(">(") || (has_descriptor && self.looks_at("&"));
        self.has_bash_syntax |= self.looks_at("&>");
        let found = OPERATORS
            .into_iter()
            .find(|(token, ..)| !is_word && self.eat(token));
        let Some((_, operator, default_descriptor)) = found else {
            self.at = start;
            return None;
        };
        self.skip_blanks();
        let word_start = self.at;
        let word = self.word().unwrap_or_default();
        self.has_syntax_error |= word.is_empty();
        let target = match operator {
            Operator::Read => Target::Read(word),
            Operator::Write => Target::Write(word),
            Operator::Duplicate => Target::Duplicate(word),
            Operator::HereString => Target::HereString(word),
            Operator::HereDocument { strips_tabs } => self.open_document(word_start, strips_tabs),
        };
        Some(Redirection {
            descriptor: (!names_variable).then(|| number.parse().unwrap_or(default_descriptor)),
            target,
        })
    }

    /// Takes the `{name}` of `{name}>file`.
    fn eat_descriptor_variable(&mut self) -> bool {
        let start = self.at;
        let found = self.eat("{")
            && is_name(&self.take_while(|c| c.is_ascii_alphanumeric() || c == '_'))
            && self.eat("}");
        if !found {
            self.at = start;
        }
        found
    }

    fn open_document(&mut self, word_start: usize, strips_tabs: bool) -> Target {
        let written = self.text_since(word_start).replace("\\\n", "");
        let text = Rc::new(OnceCell::new());
        self.pending_documents.push(PendingDocument {
            delimiter: without_quotes(&written),
            is_literal: written.contains(['\'', '"', '\\']),
            strips_tabs,
            text: Rc::clone(&text),
        });
        Target::HereDocument(text)
    }

    pub fn read_pending_documents(&mut self) {
        for document in std::mem::take(&mut self.pending_documents) {
            let start = self.at;
            let text = self.document_text(&document);
            let spelling = if document.is_literal {
                vec![Piece::Quoted(text)]
            } else {
                self.parse_apart(&text, start, |inner| inner.expanding_text())
            };
            document.text.get_or_init(|| spelling);
        }
    }

    /// The lines up to the delimiter, or to the end of the text.
    fn document_text(&mut self, document: &PendingDocument) -> String {
        let mut text = String::new();
        while !self.rest().is_empty() {
            if document.strips_tabs {
                self.at += self.rest().len() - self.rest().trim_start_matches('\t').len();
            }
            // Bash lets the delimiter and the end of a `$( .. )` share a line.
            let after_delimiter = self.rest().strip_prefix(&document.delimiter);
            if self.open_substitutions > 0
                && after_delimiter.is_some_and(|rest| rest.starts_with(')'))
            {
                self.at += document.delimiter.len();
                break;
            }
            let line = self.document_line(document.is_literal);
            if line == document.delimiter {
                break;
            }
            text += &line;
            text.push('\n');
        }
        text
    }

    /// One line without its end. Unless it is literal, a backslash joins it to the next.
    fn document_line(&mut self, is_literal: bool) -> String {
        let mut line = String::new();
        while let Some(c) = self.advance() {
            match c {
                '\n' => break,
                '\\' if !is_literal => match self.advance() {
                    Some('\n') => {}
                    escaped => line.extend([c].into_iter().chain(escaped)),
                },
                _ => line.push(c),
            }
        }
        line
    }
}
