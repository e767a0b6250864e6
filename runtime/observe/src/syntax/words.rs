//! Parses a word: its quotes, escapes and expansions.

use super::cursor::{Parser, is_delimiter};
use super::{List, Operator, Parameter, Piece, Spelling, may_expand_braces};

/// The parameters whose name is one sign, such as `$@`.
const SPECIAL_PARAMETERS: &str = "@*#?-$!";

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    /// Inside `" .. "`.
    Double,
    /// In a here-document or in arithmetic, where a `"` is plain text.
    Document,
}

impl Quoting {
    /// Whether a backslash before `c` escapes it. Before anything else, the backslash stays.
    fn escapes(self, c: char) -> bool {
        match self {
            Quoting::None => true,
            Quoting::Double => "$`\\\"".contains(c),
            Quoting::Document => "$`\\".contains(c),
        }
    }
}

fn push_char(spelling: &mut Spelling, c: char, quoting: Quoting) {
    match (spelling.last_mut(), quoting) {
        (Some(Piece::Bare(text)), Quoting::None)
        | (Some(Piece::Quoted(text)), Quoting::Double | Quoting::Document) => text.push(c),
        (_, Quoting::None) => spelling.push(Piece::Bare(c.to_string())),
        (_, Quoting::Double | Quoting::Document) => spelling.push(Piece::Quoted(c.to_string())),
    }
}

/// The length of `text` up to the first `)` that closes nothing in it.
fn length_to_closer(text: &str) -> usize {
    let mut depth = 0_usize;
    let mut open_quote = None;
    let mut chars = text.char_indices();
    while let Some((at, c)) = chars.next() {
        match (open_quote, c) {
            (Some(quote), _) if quote == c => open_quote = None,
            (None | Some('"'), '\\') => {
                chars.next();
            }
            (None, '\'' | '"') => open_quote = Some(c),
            (None, '(') => depth += 1,
            (None, ')') if depth == 0 => return at,
            (None, ')') => depth -= 1,
            _ => {}
        }
    }
    text.len()
}

impl Parser<'_> {
    /// The next word on this line, if one comes next.
    pub fn word(&mut self) -> Option<Spelling> {
        self.skip_blanks();
        let spelling = self.pieces_of_word();
        (!spelling.is_empty()).then_some(spelling)
    }

    pub fn pieces_of_word(&mut self) -> Spelling {
        let mut spelling = Vec::new();
        while let Some(c) = self.peek() {
            let last_bare = match spelling.last() {
                Some(Piece::Bare(text)) => text.chars().next_back(),
                _ => None,
            };
            if self.eat("<(") {
                spelling.push(Piece::ProcessOutput(self.substitution()));
            } else if self.eat(">(") {
                spelling.push(Piece::ProcessInput(self.substitution()));
            } else if c == '(' && last_bare == Some('=') {
                spelling.push(self.array());
            } else if c == '(' && last_bare.is_some_and(|sign| "?*+@!".contains(sign)) {
                // The sign belongs to the group, and is no text of the word.
                if let Some(Piece::Bare(text)) = spelling.last_mut() {
                    text.pop();
                }
                self.advance();
                spelling.push(Piece::GlobGroup {
                    choices: self.enclosed(Some('('), ')', Quoting::None),
                    is_negated: last_bare == Some('!'),
                });
            } else if is_delimiter(c) {
                break;
            } else {
                self.piece(&mut spelling, Quoting::None);
            }
        }
        self.has_bash_syntax |= may_expand_braces(&spelling);
        spelling
    }

    /// All the remaining text, read as a here-document's.
    pub fn expanding_text(&mut self) -> Spelling {
        let mut spelling = Vec::new();
        while self.peek().is_some() {
            self.piece(&mut spelling, Quoting::Document);
        }
        spelling
    }

    /// `( WORDS )`
    pub fn array(&mut self) -> Piece {
        self.expect("(");
        let items = self.nested(|this| {
            let mut items = Vec::new();
            this.skip_lines();
            while let Some(item) = this.word() {
                items.push(item);
                this.skip_lines();
            }
            items
        });
        self.expect(")");
        Piece::Array(items)
    }

    /// `(( EXPRESSION ))`, if that comes next.
    pub fn arithmetic(&mut self) -> Option<Piece> {
        let start = self.at;
        let expression = self.rest().strip_prefix("((")?;
        let length = length_to_closer(expression);
        // In `((a) | b)` the two parentheses close apart, so it is a subshell in a subshell.
        if !expression[length..].starts_with("))") {
            self.count_look_ahead(length);
            return None;
        }
        self.at += "((".len() + length + "))".len();
        let spelling =
            self.parse_apart(&expression[..length], start, |inner| inner.expanding_text());
        Some(Piece::Arithmetic(spelling))
    }

    /// Reads one character, or the quotation or expansion that it starts.
    fn piece(&mut self, spelling: &mut Spelling, quoting: Quoting) {
        let Some(c) = self.advance() else {
            return;
        };
        match c {
            '\\' => match self.rest().chars().next() {
                Some(next) if quoting.escapes(next) => {
                    self.advance();
                    push_char(spelling, next, Quoting::Double);
                }
                _ => push_char(spelling, c, Quoting::Double),
            },
            '\'' if quoting == Quoting::None => spelling.push(self.single_quoted()),
            '"' if quoting == Quoting::None => spelling.push(self.double_quoted()),
            '`' => spelling.push(self.backquoted(quoting)),
            '$' => match self.expansion(quoting) {
                Some(expansion) => spelling.push(expansion),
                None => push_char(spelling, c, quoting),
            },
            _ => push_char(spelling, c, quoting),
        }
    }

    /// The pieces up to `closer`, which is taken too. An `opener` on the way needs its own closer.
    fn enclosed(&mut self, opener: Option<char>, closer: char, quoting: Quoting) -> Spelling {
        self.nested(|this| {
            let mut spelling = Vec::new();
            let mut depth = 0_usize;
            while let Some(c) = this.peek() {
                if c == closer && depth == 0 {
                    this.advance();
                    return spelling;
                }
                depth = depth + usize::from(Some(c) == opener) - usize::from(c == closer);
                this.piece(&mut spelling, quoting);
            }
            this.has_syntax_error = true;
            spelling
        })
    }

    fn single_quoted(&mut self) -> Piece {
        let rest = self.rest();
        let length = rest.find('\'').unwrap_or(rest.len());
        self.at += length;
        self.expect("'");
        Piece::Quoted(rest[..length].to_owned())
    }

    fn double_quoted(&mut self) -> Piece {
        Piece::DoubleQuoted(self.enclosed(None, '"', Quoting::Double))
    }

    /// Backquotes hold a text that is unescaped once, and then parsed by itself.
    fn backquoted(&mut self, quoting: Quoting) -> Piece {
        let start = self.at;
        let escapes = |c: char| "$`\\".contains(c) || (c == '"' && quoting == Quoting::Double);
        let mut code = String::new();
        while self.peek().is_some_and(|c| c != '`') {
            let next = self.advance();
            if next == Some('\\') && self.rest().starts_with(escapes) {
                code.extend(self.advance());
            } else {
                code.extend(next);
            }
        }
        let list = self.parse_apart(&code, start, |inner| inner.whole_text());
        self.expect("`");
        Piece::Command(list)
    }

    /// The commands up to the `)` of a substitution.
    fn substitution(&mut self) -> List {
        // A here-document that was opened outside starts only after the substitution has ended.
        let opened_outside = std::mem::take(&mut self.pending_documents);
        self.open_substitutions += 1;
        let list = self.nested(Self::list);
        self.open_substitutions -= 1;
        self.expect(")");
        self.pending_documents.splice(..0, opened_outside);
        list
    }

    /// What follows a `$`. It is `None` if the `$` is plain text.
    fn expansion(&mut self, quoting: Quoting) -> Option<Piece> {
        let next = self.peek()?;
        self.has_bash_syntax |= next == '[' || quoting == Quoting::None && "'\"".contains(next);
        let piece = if let Some(arithmetic) = self.arithmetic() {
            arithmetic
        } else if self.eat("(") {
            Piece::Command(self.substitution())
        } else if self.eat("[") {
            Piece::Arithmetic(self.enclosed(Some('['), ']', Quoting::Document))
        } else if self.eat("{") {
            Piece::Parameter(self.braced_parameter(quoting))
        } else if quoting == Quoting::None && self.eat("'") {
            self.ansi_c_quoted()
        } else if quoting == Quoting::None && self.eat("\"") {
            self.double_quoted()
        } else {
            let name = if next.is_ascii_digit() {
                self.advance()?.to_string()
            } else {
                self.parameter_name()?
            };
            Piece::Parameter(Parameter {
                name,
                has_braces: false,
                subscript: None,
                operator: Operator::None,
            })
        };
        Some(piece)
    }

    fn parameter_name(&mut self) -> Option<String> {
        if SPECIAL_PARAMETERS.contains(self.peek()?) {
            return self.advance().map(String::from);
        }
        let name = self.take_while(|c| c.is_ascii_alphanumeric() || c == '_');
        (!name.is_empty()).then_some(name)
    }

    /// What follows `${`.
    fn braced_parameter(&mut self, quoting: Quoting) -> Parameter {
        let is_length = !self.looks_at("#}") && self.eat("#");
        let is_indirect = !self.looks_at("!}") && self.eat("!");
        let name = self.parameter_name().unwrap_or_default();
        self.has_syntax_error |= name.is_empty();
        let subscript = self
            .eat("[")
            .then(|| self.enclosed(Some('['), ']', Quoting::None));
        let assigns = self.eat(":=") || self.eat("=");
        let is_default = assigns || [":-", "-", ":?", "?"].iter().any(|sign| self.eat(sign));
        let word = self.operator_word(quoting);
        let operator = if is_length {
            Operator::Length
        } else if is_indirect {
            Operator::Indirect(word)
        } else if is_default {
            Operator::Default { word, assigns }
        } else if word.is_empty() {
            Operator::None
        } else {
            Operator::Other(word)
        };
        Parameter {
            name,
            has_braces: true,
            subscript,
            operator,
        }
    }

    /// The word up to the `}` of `${name:-word}`. Inside double quotes, single quotes in it still hide
    /// a `}`, but they do not stop an expansion.
    fn operator_word(&mut self, quoting: Quoting) -> Spelling {
        let start = self.at;
        let word = self.enclosed(None, '}', Quoting::None);
        if quoting == Quoting::None {
            return word;
        }
        let expand_quoted = |piece| match piece {
            Piece::Quoted(text) if text.contains(['$', '`']) && text.len() > 1 => {
                Piece::DoubleQuoted(self.parse_apart(&text, start, |inner| inner.expanding_text()))
            }
            other => other,
        };
        word.into_iter().map(expand_quoted).collect()
    }

    /// What follows `$'`.
    fn ansi_c_quoted(&mut self) -> Piece {
        let mut text = String::new();
        let mut is_readable = true;
        while self.rest().starts_with(|c| c != '\'') {
            match self.advance() {
                Some('\\') => match self.ansi_c_escape() {
                    Some(escaped) => text.push(escaped),
                    None => is_readable = false,
                },
                plain => text.extend(plain),
            }
        }
        self.expect("'");
        if is_readable {
            Piece::Quoted(text)
        } else {
            Piece::Unreadable
        }
    }

    /// The character that an escape stands for. Beyond ASCII, that depends on the locale.
    fn ansi_c_escape(&mut self) -> Option<char> {
        let start = self.at;
        let code = match self.advance()? {
            'a' => 7,
            'b' => 8,
            't' => 9,
            'n' => 10,
            'v' => 11,
            'f' => 12,
            'r' => 13,
            'e' | 'E' => 27,
            same @ ('\\' | '\'' | '"' | '?') => u32::from(same),
            'x' => self.digits(16, 2)?,
            'u' => self.digits(16, 4)?,
            'U' => self.digits(16, 8)?,
            '0'..='7' => {
                self.at = start;
                self.digits(8, 3)?
            }
            'c' => return None,
            _ => {
                self.at = start;
                u32::from('\\')
            }
        };
        char::from_u32(code).filter(|c| c.is_ascii() && *c != '\0')
    }

    fn digits(&mut self, radix: u32, most: usize) -> Option<u32> {
        let start = self.at;
        let next = self.rest().chars().take(most);
        self.at += next.take_while(|c| c.is_digit(radix)).count();
        u32::from_str_radix(self.text_since(start), radix).ok()
    }
}
