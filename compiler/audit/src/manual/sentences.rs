//! Splits a paragraph into sentences.

use skillguard_grammar::ast::Span;

/// A line of at least this many bytes probably ends only because it was full.
const FULL_LINE_BYTES: usize = 60;

/// The sentences of a paragraph of `text`, without the marks of a list, a quotation or a table.
pub(super) fn sentences(text: &str, paragraph: Span) -> Vec<Span> {
    let is_mark = |c: char| c.is_whitespace() || "->|".contains(c);
    let mut sentences = Vec::new();
    let mut end = paragraph.start;
    for line in unwrapped_lines(paragraph.of(text)) {
        for sentence in line.split_inclusive(". ") {
            end += sentence.len();
            let words = sentence.trim_start_matches(is_mark);
            let start = end - words.len();
            sentences.push(Span::new(start, start + words.trim_end().len()));
        }
    }
    sentences
}

/// The lines of a paragraph, with those that are only wrapped taken together.
fn unwrapped_lines(paragraph: &str) -> Vec<&str> {
    let mut unwrapped = Vec::new();
    let mut start = 0;
    let mut end = 0;
    let mut lines = paragraph.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        end += line.len();
        if !lines.peek().is_some_and(|next| is_wrapped(line, next)) {
            unwrapped.push(&paragraph[start..end]);
            start = end;
        }
    }
    unwrapped
}

/// Whether `line` ends in the middle of a sentence.
///
/// Short lines that each begin with a capital are more often a list without bullets.
fn is_wrapped(line: &str, next: &str) -> bool {
    let ends_sentence = line.trim_end().ends_with(['.', '!', '?', ':']);
    let next_letter = next.chars().find(|c| c.is_alphanumeric());
    !ends_sentence && (next_letter.is_some_and(char::is_lowercase) || line.len() >= FULL_LINE_BYTES)
}
