//! The parser's place in the text, and the small steps that move it.

use std::ops::Range;

use super::redirections::PendingDocument;

/// How deep commands and expansions may nest.
const MAX_DEPTH: usize = 64;

/// How many bytes may be read ahead and then read again, so that no text takes quadratic time.
const MAX_LOOK_AHEAD: usize = 2 << 20;

const CONTINUATION: &str = "\\\n";

pub(super) struct Parser<'t> {
    text: &'t str,
    pub at: usize,
    /// The span that all commands get, when `text` is not the command line itself.
    fixed_span: Option<Range<usize>>,
    depth: usize,
    looked_ahead: usize,
    /// Here-documents whose text starts on the next line.
    pub pending_documents: Vec<PendingDocument>,
    /// How many `$(` are open.
    pub open_substitutions: usize,
    pub has_syntax_error: bool,
    pub has_bash_syntax: bool,
    pub exceeds_limits: bool,
}

/// Whether `c` ends a word that is not in quotes.
pub(super) fn is_delimiter(c: char) -> bool {
    " \t\n;&|()<>".contains(c)
}

impl<'t> Parser<'t> {
    pub fn new(text: &'t str, fixed_span: Option<Range<usize>>) -> Parser<'t> {
        Parser {
            text,
            at: 0,
            fixed_span,
            depth: 0,
            looked_ahead: 0,
            pending_documents: Vec::new(),
            open_substitutions: 0,
            has_syntax_error: false,
            has_bash_syntax: false,
            exceeds_limits: false,
        }
    }

    pub fn rest(&self) -> &'t str {
        &self.text[self.at..]
    }

    pub fn text_since(&self, start: usize) -> &'t str {
        &self.text[start..self.at]
    }

    pub fn span_since(&self, start: usize) -> Range<usize> {
        self.span(start..self.at)
    }

    /// The same for text that ends before this place.
    pub fn span(&self, bytes: Range<usize>) -> Range<usize> {
        let length = self.text[bytes.clone()].trim_end().len();
        self.fixed_span
            .clone()
            .unwrap_or(bytes.start..bytes.start + length)
    }

    /// The next character. A backslash before a line's end joins the lines, and is passed over.
    pub fn peek(&mut self) -> Option<char> {
        while self.rest().starts_with(CONTINUATION) {
            self.at += CONTINUATION.len();
        }
        self.rest().chars().next()
    }

    /// Takes the next character as it stands.
    pub fn advance(&mut self) -> Option<char> {
        let next = self.rest().chars().next()?;
        self.at += next.len_utf8();
        Some(next)
    }

    /// Takes `token` if it comes next.
    pub fn eat(&mut self, token: &str) -> bool {
        let start = self.at;
        for wanted in token.chars() {
            if self.peek() != Some(wanted) {
                self.at = start;
                return false;
            }
            self.advance();
        }
        true
    }

    pub fn looks_at(&mut self, token: &str) -> bool {
        let start = self.at;
        let found = self.eat(token);
        self.at = start;
        found
    }

    pub fn expect(&mut self, token: &str) {
        self.has_syntax_error |= !self.eat(token);
    }

    /// Takes `keyword` if it comes next as a whole word.
    pub fn eat_keyword(&mut self, keyword: &str) -> bool {
        self.skip_blanks();
        let start = self.at;
        let found = self.eat(keyword) && self.peek().is_none_or(is_delimiter);
        if !found {
            self.at = start;
        }
        found
    }

    pub fn looks_at_keyword(&mut self, keyword: &str) -> bool {
        let start = self.at;
        let found = self.eat_keyword(keyword);
        self.at = start;
        found
    }

    pub fn expect_keyword(&mut self, keyword: &str) {
        self.has_syntax_error |= !self.eat_keyword(keyword);
    }

    /// Takes characters while `accepts` holds for them.
    pub fn take_while(&mut self, accepts: impl Fn(char) -> bool) -> String {
        let mut taken = String::new();
        while self.peek().is_some_and(&accepts) {
            taken.extend(self.advance());
        }
        taken
    }

    /// Skips spaces, tabs and a comment, up to the end of the line.
    pub fn skip_blanks(&mut self) {
        while matches!(self.peek(), Some(' ' | '\t')) {
            self.advance();
        }
        if self.peek() == Some('#') {
            self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        }
    }

    /// Skips blanks and line ends, and reads the here-documents that follow a line.
    pub fn skip_lines(&mut self) {
        self.skip_blanks();
        while self.eat("\n") {
            self.read_pending_documents();
            self.skip_blanks();
        }
    }

    fn give_up(&mut self) {
        self.exceeds_limits = true;
        self.at = self.text.len();
    }

    /// Counts bytes that were read in vain. Past the limit, the rest of the text is given up.
    pub fn count_look_ahead(&mut self, bytes: usize) {
        self.looked_ahead += bytes;
        if self.looked_ahead > MAX_LOOK_AHEAD {
            self.give_up();
        }
    }

    /// Runs `parse` one level deeper. Past the limit, the rest of the text is given up.
    pub fn nested<T: Default>(&mut self, parse: impl FnOnce(&mut Self) -> T) -> T {
        if self.depth >= MAX_DEPTH {
            self.give_up();
            return T::default();
        }
        self.depth += 1;
        let parsed = parse(self);
        self.depth -= 1;
        parsed
    }

    /// Runs `parse` on another text, which was taken from this one since `start`.
    pub fn parse_apart<T: Default>(
        &mut self,
        text: &str,
        start: usize,
        parse: impl FnOnce(&mut Parser<'_>) -> T,
    ) -> T {
        let mut inner = Parser::new(text, Some(self.span_since(start)));
        inner.depth = self.depth;
        let parsed = inner.nested(parse);
        self.has_syntax_error |= inner.has_syntax_error;
        self.has_bash_syntax |= inner.has_bash_syntax;
        self.exceeds_limits |= inner.exceeds_limits;
        parsed
    }
}
