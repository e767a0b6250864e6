//! Formatting, as one edit of the part that changes.

use skillguard_compiler::SourceFile;
use skillguard_grammar::ast::Span;
use tower_lsp_server::ls_types::TextEdit;

use crate::positions;

/// `None` leaves a broken file alone.
pub fn edits(file: &SourceFile) -> Option<Vec<TextEdit>> {
    let (old, new) = (
        &file.text,
        skillguard_grammar::format(&file.text)
            .ok()?
            .replace('\n', file.line_break()),
    );
    if *old == new {
        return Some(Vec::new());
    }
    let start = shared_bytes(old.split_inclusive('\n'), new.split_inclusive('\n'));
    let end = shared_bytes(
        old[start..].split_inclusive('\n').rev(),
        new[start..].split_inclusive('\n').rev(),
    );
    let range = positions::range(file, Span::new(start, old.len() - end));
    Some(vec![TextEdit::new(
        range,
        new[start..new.len() - end].to_owned(),
    )])
}

fn shared_bytes<'t>(
    old: impl Iterator<Item = &'t str>,
    new: impl Iterator<Item = &'t str>,
) -> usize {
    old.zip(new)
        .take_while(|(old, new)| old == new)
        .map(|(line, _)| line.len())
        .sum()
}
