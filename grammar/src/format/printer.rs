//! Lays words out on lines.

use super::words::{
    Piece, Word, has_inner_comment, is_spare_comma, is_trailing_comma, split, too_short_to_break,
    words,
};
use crate::ast::Span;
use crate::lexer::Token;
use crate::parse::Parsed;

const WIDTH: usize = 100;
const INDENT: usize = 2;

/// The words before which a long statement is broken, the loosest first.
const JOINTS: [Token; 6] = [
    Token::When,
    Token::Because,
    Token::Except,
    Token::Else,
    Token::Or,
    Token::And,
];
/// The same for an item in brackets, which has no `else`.
const JOINTS_IN_BRACKETS: [Token; 2] = [Token::Or, Token::And];

/// Whether a blank line goes before a line.
#[derive(Clone, Copy)]
enum Blank {
    Always,
    Never,
    /// Only if the source had one there.
    AsWritten,
}

impl Blank {
    /// The rule for an entry of a block or a list: no blank line follows the opening bracket.
    fn before_entry(position: usize) -> Blank {
        if position == 0 {
            Blank::Never
        } else {
            Blank::AsWritten
        }
    }

    /// The rule between items: a blank line sets each block apart.
    fn between_items(is_beside_block: bool) -> Blank {
        if is_beside_block {
            Blank::Always
        } else {
            Blank::AsWritten
        }
    }

    fn goes_before(self, piece: Piece<'_>) -> bool {
        match self {
            Blank::Always => true,
            Blank::Never => false,
            Blank::AsWritten => piece.follows_blank_line(),
        }
    }
}

/// The formatted text of a file that has no syntax errors.
pub(super) fn print(source: &str, parsed: &Parsed) -> String {
    let words = words(source, parsed);
    let mut printer = Printer::default();
    let mut follows_block = false;
    for item in &parsed.items {
        let item_words = within(&words, item.span);
        let outline = item.node.outline();
        let blank = Blank::between_items(follows_block || outline.is_some());
        printer.start_statement(&item_words[0], 0, blank);
        follows_block = outline.is_some();
        match outline {
            Some((block, statements)) => {
                let heading = Span::new(item.span.start, block.start);
                printer.run(within(&words, heading), 0, " {".len());
                printer.block(within(&words, block), &statements);
            }
            None => printer.statement(item_words, 0),
        }
    }
    if let Some(end_of_file) = words.last() {
        let blank = Blank::between_items(follows_block);
        printer.comments(&end_of_file.comments_above, 0, blank);
    }
    printer.new_line(0);
    printer.out
}

/// The words that start inside `span`.
fn within<'w, 's>(words: &'w [Word<'s>], span: Span) -> &'w [Word<'s>] {
    let position = |offset: usize| words.partition_point(|word| word.start < offset);
    &words[position(span.start)..position(span.end)]
}

#[derive(Default)]
struct Printer {
    out: String,
    column: usize,
    /// The indent of a line that a comment forces in the middle of a statement.
    hanging_indent: usize,
    /// A comment that is still to go at the end of the current line.
    pending_comment: Option<String>,
    /// Whether the current line holds no word yet.
    at_line_start: bool,
}

impl Printer {
    /// Prints a block, given its words from brace to brace, with each statement on a new line.
    fn block(&mut self, words: &[Word<'_>], statements: &[Span]) {
        let [open, .., close] = words else {
            return;
        };
        self.word(open);
        for (position, span) in statements.iter().enumerate() {
            let statement = within(words, *span);
            self.start_statement(&statement[0], INDENT, Blank::before_entry(position));
            self.statement(statement, INDENT);
        }
        let blank = Blank::before_entry(statements.len());
        self.comments(&close.comments_above, INDENT, blank);
        let is_empty = statements.is_empty()
            && close.comments_above.is_empty()
            && self.pending_comment.is_none();
        if !is_empty {
            self.new_line(0);
        }
        self.text(close);
    }

    fn new_line(&mut self, indent: usize) {
        self.break_line("\n", indent);
    }

    /// Starts the line for `piece`, after a blank line if the rule puts one there.
    fn new_line_for(&mut self, piece: Piece<'_>, indent: usize, blank: Blank) {
        let line_breaks = if blank.goes_before(piece) {
            "\n\n"
        } else {
            "\n"
        };
        self.break_line(line_breaks, indent);
    }

    fn break_line(&mut self, line_breaks: &str, indent: usize) {
        if let Some(comment) = self.pending_comment.take() {
            self.out.push(' ');
            self.out.push_str(&comment);
        }
        self.out.truncate(self.out.trim_end().len());
        if !self.out.is_empty() {
            self.out.push_str(line_breaks);
        }
        self.out.push_str(&" ".repeat(indent));
        self.column = indent;
        self.at_line_start = true;
    }

    /// Prints each comment on a line of its own. `blank` is the rule for the first.
    fn comments(&mut self, comments: &[Piece<'_>], indent: usize, mut blank: Blank) {
        for comment in comments {
            self.new_line_for(*comment, indent, blank);
            self.out.push_str(comment.text);
            blank = Blank::AsWritten;
        }
    }

    /// Prints the comments above a statement's first word, and starts its line. `blank` is the rule
    /// for whichever comes first.
    fn start_statement(&mut self, first: &Word<'_>, indent: usize, blank: Blank) {
        if first.comments_above.is_empty() {
            self.new_line_for(first.piece, indent, blank);
        } else {
            self.comments(&first.comments_above, indent, blank);
            self.new_line_for(first.piece, indent, Blank::AsWritten);
        }
        self.hanging_indent = indent + INDENT;
    }

    /// Prints a word, on a new line if a comment comes between it and the last. The comments of a
    /// word that starts a line have been printed already.
    fn word(&mut self, word: &Word<'_>) {
        let follows_comment = self.pending_comment.is_some() || !word.comments_above.is_empty();
        if follows_comment && !self.at_line_start {
            self.comments(&word.comments_above, self.hanging_indent, Blank::Never);
            self.new_line(self.hanging_indent);
        }
        self.text(word);
    }

    /// Prints a word on the current line.
    fn text(&mut self, word: &Word<'_>) {
        if word.space_before && !self.at_line_start {
            self.out.push(' ');
            self.column += 1;
        }
        self.out.push_str(word.piece.text);
        self.column += word.piece.width();
        self.at_line_start = false;
        self.pending_comment = word.comment_beside.map(str::to_owned);
    }

    /// Whether the words fit on this line with `reserve` columns left, and no comment among them.
    fn fits(&self, words: &[Word<'_>], reserve: usize) -> bool {
        let mut column = self.column + reserve;
        for (position, word) in words.iter().enumerate() {
            if !is_trailing_comma(word, words.get(position + 1)) {
                let starts_line = position == 0 && self.at_line_start;
                column += word.piece.width() + usize::from(word.space_before && !starts_line);
            }
            if column > WIDTH {
                return false;
            }
        }
        !has_inner_comment(words)
    }

    /// Prints a statement whose line has been started, on more lines if it is long.
    fn statement(&mut self, words: &[Word<'_>], indent: usize) {
        self.break_at_joints(words, &JOINTS, indent, indent + INDENT);
    }

    /// Prints words that do not fit with a line break before each of the first joint, and then breaks
    /// each part at the other joints likewise. The first line is at `indent`, and the rest at
    /// `next_indent`.
    fn break_at_joints(
        &mut self,
        words: &[Word<'_>],
        joints: &[Token],
        indent: usize,
        next_indent: usize,
    ) {
        let Some((&joint, tighter_joints)) = joints.split_first() else {
            return self.fill_lines(words, indent, next_indent);
        };
        if self.fits(words, 0) {
            return self.run(words, indent, 0);
        }
        let parts = split(words, |_, next| next == joint);
        let inner_indent = if parts.len() > 1 && joint != Token::Else {
            next_indent + INDENT
        } else {
            next_indent
        };
        for (position, part) in parts.into_iter().enumerate() {
            if position == 0 {
                self.break_at_joints(part, tighter_joints, indent, inner_indent);
                continue;
            }
            let stays_on_line = joint == Token::Else && self.line_is_closing_bracket();
            if !stays_on_line {
                self.start_statement(&part[0], next_indent, Blank::Never);
            }
            self.break_at_joints(part, tighter_joints, next_indent, inner_indent);
        }
    }

    /// Prints words that have no joint. A list of patterns goes on at `next_indent` when its line is full.
    fn fill_lines(&mut self, words: &[Word<'_>], indent: usize, next_indent: usize) {
        let items = split(words, |last, next| {
            last == Token::Comma && next == Token::Text
        });
        for (position, item) in items.into_iter().enumerate() {
            if position > 0 && !self.fits(item, 0) {
                self.start_statement(&item[0], next_indent, Blank::Never);
            }
            self.run(item, indent, 0);
        }
    }

    /// Whether the current line holds a closing bracket and nothing else.
    fn line_is_closing_bracket(&self) -> bool {
        let line = self.out.rsplit('\n').next().unwrap_or_default();
        matches!(line.trim(), "}" | "]" | ")")
    }

    /// Prints the words on one line, but for bracketed groups that do not fit on it with `reserve`
    /// columns left.
    fn run(&mut self, words: &[Word<'_>], indent: usize, reserve: usize) {
        for group in split(words, |_, _| true) {
            match group {
                [single] => self.word(single),
                [open, inside @ .., close]
                    if !self.fits(group, reserve) && !too_short_to_break(group) =>
                {
                    self.broken_group(open, inside, close, indent);
                }
                _ => self.unbroken_group(group),
            }
        }
    }

    /// Prints a bracketed group on the current line, without trailing commas.
    fn unbroken_group(&mut self, group: &[Word<'_>]) {
        for (position, word) in group.iter().enumerate() {
            if !is_spare_comma(word, group.get(position + 1)) {
                self.word(word);
            }
        }
    }

    /// Prints a bracketed group with each item on a line. A list of several ends in a comma.
    fn broken_group(
        &mut self,
        open: &Word<'_>,
        inside: &[Word<'_>],
        close: &Word<'_>,
        indent: usize,
    ) {
        self.word(open);
        let inside = match inside {
            [rest @ .., last] if is_spare_comma(last, None) => rest,
            _ => inside,
        };
        let item_indent = indent + INDENT;
        let items = split(inside, |last, _| last == Token::Comma);
        for (position, item) in items.iter().enumerate() {
            self.start_statement(&item[0], item_indent, Blank::before_entry(position));
            self.break_at_joints(item, &JOINTS_IN_BRACKETS, item_indent, item_indent);
        }
        let last_token = inside.last().map(|word| word.token);
        if items.len() > 1 && !matches!(last_token, Some(Token::Comma | Token::Ellipsis)) {
            self.out.push(',');
        }
        let blank = Blank::before_entry(items.len());
        self.comments(&close.comments_above, item_indent, blank);
        self.new_line(indent);
        self.hanging_indent = item_indent;
        self.text(close);
    }
}
