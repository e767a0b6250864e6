//! Formatting, as one edit of the lines that change.

use skillguard_compiler::SourceFile;
use skillguard_grammar::ast::Span;
use tower_lsp_server::ls_types::TextEdit;

use crate::positions;

/// `None` leaves a file with a syntax error alone.
pub fn edits(file: &SourceFile) -> Option<Vec<TextEdit>> {
    let new = file.formatted().ok()?;
    if file.text == new {
        return Some(Vec::new());
    }
    Some(vec![changed_lines(file, &new)])
}

/// The one edit that gives the file a new text. It leaves out the lines at either end that stay.
pub fn changed_lines(file: &SourceFile, new: &str) -> TextEdit {
    let old = &file.text;
    let head = shared_bytes(lines(old), lines(new));
    let tail = shared_bytes(lines(&old[head..]).rev(), lines(&new[head..]).rev());
    let range = positions::range(file, Span::new(head, old.len() - tail));
    TextEdit::new(range, new[head..new.len() - tail].to_owned())
}

/// The lines, with their line breaks.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    text.split_inclusive('\n')
}

/// The length of the lines that the two start with alike.
fn shared_bytes<'t>(
    old: impl Iterator<Item = &'t str>,
    new: impl Iterator<Item = &'t str>,
) -> usize {
    old.zip(new)
        .take_while(|(old, new)| old == new)
        .map(|(line, _)| line.len())
        .sum()
}
