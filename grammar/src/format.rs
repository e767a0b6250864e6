//! The formatter. It moves only white space and trailing commas, working on tokens with their
//! comments attached, so a comment survives wherever it stands.

use crate::ast::Span;
use crate::lexer::{Lexeme, Token};
use crate::parse::{Parsed, SyntaxError, parse};

const WIDTH: usize = 100;
const INDENT: usize = 2;

#[derive(Debug, PartialEq, Eq)]
pub enum FormatError {
    Syntax(Vec<SyntaxError>),
    /// The result would not have had the same tokens and comments. This is a bug in the formatter.
    WouldChangeMeaning,
}

pub fn format(source: &str) -> Result<String, FormatError> {
    let parsed = parse(source);
    if !parsed.errors.is_empty() {
        return Err(FormatError::Syntax(parsed.errors));
    }
    let formatted = Printer::default().file(source, &parsed);
    let again = parse(&formatted);
    if again.errors.is_empty() && essence(&formatted, &again) == essence(source, &parsed) {
        Ok(formatted)
    } else {
        Err(FormatError::WouldChangeMeaning)
    }
}

/// The tokens but for trailing commas, and the comments.
fn essence<'s>(source: &'s str, parsed: &Parsed) -> (Vec<(Token, &'s str)>, Vec<&'s str>) {
    let trails = |position: usize| {
        parsed
            .lexemes
            .get(position + 1)
            .is_some_and(|next| next.token.closes())
    };
    let kept = parsed
        .lexemes
        .iter()
        .enumerate()
        .filter(|(at, lexeme)| lexeme.token != Token::Comma || !trails(*at));
    let comments = parsed
        .comments
        .iter()
        .map(|comment| comment.of(source).trim_end());
    (
        kept.map(|(_, lexeme)| (lexeme.token, lexeme.span.of(source)))
            .collect(),
        comments.collect(),
    )
}

/// A token or a comment on a line of its own, and whether a blank line came before it.
struct Line<'s> {
    text: &'s str,
    after_blank: bool,
}

struct Word<'s> {
    token: Token,
    start: usize,
    line: Line<'s>,
    above: Vec<Line<'s>>,
    beside: Option<&'s str>,
    /// No space goes before it.
    tight: bool,
}

/// The words, with an empty one at the end to carry the last comments.
fn words<'s>(source: &'s str, parsed: &Parsed) -> Vec<Word<'s>> {
    let end = Lexeme {
        token: Token::Invalid,
        span: Span::new(source.len(), source.len()),
    };
    let mut comments = parsed.comments.iter().peekable();
    let (mut words, mut last_end): (Vec<Word<'s>>, usize) = (Vec::new(), 0);
    let mut line = |span: Span| {
        let gap = Span::new(std::mem::replace(&mut last_end, span.end), span.start).of(source);
        let breaks = gap.matches('\n').count().max(gap.matches('\r').count());
        (
            Line {
                text: span.of(source).trim_end(),
                after_blank: breaks > 1,
            },
            breaks,
        )
    };
    for lexeme in parsed.lexemes.iter().chain([&end]) {
        let mut above = Vec::new();
        while let Some(comment) = comments.next_if(|comment| comment.start < lexeme.span.start) {
            match (line(*comment), words.last_mut()) {
                ((comment, 0), Some(word)) => word.beside = Some(comment.text),
                ((comment, _), _) => above.push(comment),
            }
        }
        let tight = is_tight(&words, lexeme.token);
        words.push(Word {
            token: lexeme.token,
            start: lexeme.span.start,
            line: line(lexeme.span).0,
            above,
            beside: None,
            tight,
        });
    }
    words
}

fn is_tight(before: &[Word<'_>], token: Token) -> bool {
    use Token::*;
    let back = |distance: usize| {
        before
            .len()
            .checked_sub(distance)
            .map(|position| before[position].token)
    };
    match (back(1), token) {
        (_, Comma | Colon | Question | Dot | CloseParen | CloseBracket) => true,
        (Some(Dot | OpenParen | OpenBracket), _)
        | (Some(OpenBrace), CloseBrace)
        | (Some(Name), OpenParen) => true,
        (Some(Name | CloseBracket), OpenBracket) => back(2) != Some(On) && back(4) != Some(On),
        _ => false,
    }
}

/// How many words the bracketed group, or the single word, at the start takes.
fn group_length(words: &[Word<'_>]) -> usize {
    let mut depth = 0;
    let end = words.iter().position(|word| {
        depth += i32::from(word.token.opens()) - i32::from(word.token.closes());
        depth <= 0
    });
    end.map_or(words.len(), |end| end + 1)
}

/// Splits outside brackets, wherever `cut` takes the words on either side.
fn split<'w, 's>(words: &'w [Word<'s>], cut: impl Fn(Token, Token) -> bool) -> Vec<&'w [Word<'s>]> {
    let (mut parts, mut start, mut at) = (Vec::new(), 0, 0);
    while at < words.len() {
        at += group_length(&words[at..]);
        if words
            .get(at)
            .is_none_or(|next| cut(words[at - 1].token, next.token))
        {
            parts.push(&words[start..at]);
            start = at;
        }
    }
    parts
}

fn is_spare_comma(word: &Word<'_>, next: Option<&Word<'_>>) -> bool {
    word.token == Token::Comma
        && word.above.is_empty()
        && word.beside.is_none()
        && next.is_none_or(|next| next.token.closes())
}

/// One word in brackets gains nothing from lines of its own.
fn too_short_to_break(group: &[Word<'_>]) -> bool {
    let inside = group
        .iter()
        .filter(|word| word.token != Token::Comma)
        .count()
        - 2;
    inside <= 1
        && group
            .windows(2)
            .all(|pair| pair[0].beside.is_none() && pair[1].above.is_empty())
}

#[derive(Default)]
struct Printer {
    out: String,
    column: usize,
    /// The indent of a line that a comment forces in the middle of a statement.
    hanging: usize,
    /// Goes at the end of the current line.
    comment: Option<String>,
    at_line_start: bool,
}

impl Printer {
    fn file(mut self, source: &str, parsed: &Parsed) -> String {
        let words = words(source, parsed);
        let at = |offset: usize| words.partition_point(|word| word.start < offset);
        let mut after_block = false;
        for item in &parsed.items {
            let (first, outline) = (at(item.span.start), item.node.outline());
            self.open_statement(&words[first], 0, after_block || outline.is_some(), false);
            after_block = outline.is_some();
            let Some((block, statements)) = outline else {
                self.statement(&words[first..at(item.span.end)], 0);
                continue;
            };
            let (open, close) = (at(block.start), &words[at(block.end) - 1]);
            self.run(&words[first..open], 0, 2);
            self.word(&words[open]);
            for (position, span) in statements.iter().enumerate() {
                self.open_statement(&words[at(span.start)], INDENT, false, position == 0);
                self.statement(&words[at(span.start)..at(span.end)], INDENT);
            }
            self.comments(&close.above, INDENT, false, statements.is_empty());
            if !statements.is_empty() || !close.above.is_empty() || self.comment.is_some() {
                self.new_line(0, false);
            }
            self.text(close);
        }
        if let Some(end) = words.last() {
            self.comments(&end.above, 0, after_block, false);
        }
        self.new_line(0, false);
        self.out
    }

    fn new_line(&mut self, indent: usize, blank: bool) {
        if let Some(comment) = self.comment.take() {
            self.out.push(' ');
            self.out.push_str(&comment);
        }
        self.out.truncate(self.out.trim_end().len());
        if !self.out.is_empty() {
            self.out.push_str(if blank { "\n\n" } else { "\n" });
        }
        self.out.push_str(&" ".repeat(indent));
        (self.column, self.at_line_start) = (indent, true);
    }

    fn comments(
        &mut self,
        lines: &[Line<'_>],
        indent: usize,
        force_blank: bool,
        forbid_blank: bool,
    ) {
        for (position, line) in lines.iter().enumerate() {
            let first = position == 0;
            self.new_line(
                indent,
                (first && force_blank) || (line.after_blank && !(first && forbid_blank)),
            );
            self.out.push_str(line.text);
        }
    }

    /// Prints the comments above a statement's first word, and starts its line.
    fn open_statement(
        &mut self,
        first: &Word<'_>,
        indent: usize,
        force_blank: bool,
        forbid_blank: bool,
    ) {
        self.comments(&first.above, indent, force_blank, forbid_blank);
        let bare = first.above.is_empty();
        self.new_line(
            indent,
            (bare && force_blank) || (first.line.after_blank && !(bare && forbid_blank)),
        );
        self.hanging = indent + INDENT;
    }

    /// A word in the middle of a line. At the start of one, its comments are already out.
    fn word(&mut self, word: &Word<'_>) {
        if !self.at_line_start && (self.comment.is_some() || !word.above.is_empty()) {
            self.comments(&word.above, self.hanging, false, true);
            self.new_line(self.hanging, false);
        }
        self.text(word);
    }

    fn text(&mut self, word: &Word<'_>) {
        if !std::mem::take(&mut self.at_line_start) && !word.tight {
            self.out.push(' ');
            self.column += 1;
        }
        self.out.push_str(word.line.text);
        self.column += word.line.text.chars().count();
        self.comment = word.beside.map(str::to_owned);
    }

    /// Whether the words fit on this line with `reserve` columns left, and no comment among them.
    fn fits(&self, words: &[Word<'_>], reserve: usize) -> bool {
        let mut column = self.column + reserve;
        words.iter().enumerate().all(|(position, word)| {
            let next = words.get(position + 1);
            if word.token != Token::Comma || next.is_some_and(|next| !next.token.closes()) {
                column += word.line.text.chars().count()
                    + usize::from(!word.tight && (position > 0 || !self.at_line_start));
            }
            column <= WIDTH
                && (position == 0 || word.above.is_empty())
                && (next.is_none() || word.beside.is_none())
        })
    }

    /// Breaks a long statement before `else`, then before `or`, then before `and`.
    fn statement(&mut self, words: &[Word<'_>], indent: usize) {
        self.break_before(
            words,
            &[Token::Else, Token::Or, Token::And],
            indent,
            indent + INDENT,
        );
    }

    fn break_before(
        &mut self,
        words: &[Word<'_>],
        joints: &[Token],
        indent: usize,
        continued: usize,
    ) {
        let Some((joint, weaker)) = joints.split_first().filter(|_| !self.fits(words, 0)) else {
            return self.run(words, indent, 0);
        };
        let parts = split(words, |_, next| next == *joint);
        let deeper = continued
            + if parts.len() > 1 && *joint != Token::Else {
                INDENT
            } else {
                0
            };
        for (position, part) in parts.into_iter().enumerate() {
            let after_bracket = self
                .out
                .rsplit('\n')
                .next()
                .is_some_and(|line| matches!(line.trim(), "}" | "]" | ")"));
            if position > 0 && !(*joint == Token::Else && after_bracket) {
                self.open_statement(&part[0], continued, false, true);
            }
            self.break_before(
                part,
                weaker,
                if position > 0 { continued } else { indent },
                deeper,
            );
        }
    }

    /// Keeps the words on one line, but for bracketed groups that do not fit on it.
    fn run(&mut self, words: &[Word<'_>], indent: usize, reserve: usize) {
        for part in split(words, |_, _| true) {
            match part {
                [open, inside @ .., close]
                    if !self.fits(part, reserve) && !too_short_to_break(part) =>
                {
                    self.broken_group(open, inside, close, indent);
                }
                _ => {
                    let kept = part.iter().enumerate().filter(|(at, word)| {
                        part.len() == 1 || !is_spare_comma(word, part.get(at + 1))
                    });
                    kept.for_each(|(_, word)| self.word(word));
                }
            }
        }
    }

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
        let items = split(inside, |last, _| last == Token::Comma);
        for (position, item) in items.iter().enumerate() {
            self.open_statement(&item[0], indent + INDENT, false, position == 0);
            self.break_before(
                item,
                &[Token::Or, Token::And],
                indent + INDENT,
                indent + INDENT,
            );
        }
        if items.len() > 1
            && inside
                .last()
                .is_some_and(|last| !matches!(last.token, Token::Comma | Token::Ellipsis))
        {
            self.out.push(',');
        }
        self.comments(&close.above, indent + INDENT, false, items.is_empty());
        self.new_line(indent, false);
        self.hanging = indent + INDENT;
        self.text(close);
    }
}
