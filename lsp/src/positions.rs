//! The one place where bytes become UTF-16 positions, and back.

use skillguard_compiler::SourceFile;
use skillguard_grammar::ast::Span;
use tower_lsp_server::ls_types::{Position, Range};

pub fn width(text: &str) -> u32 {
    (if text.is_ascii() {
        text.len()
    } else {
        text.encode_utf16().count()
    }) as u32
}

pub fn position(file: &SourceFile, offset: usize) -> Position {
    Position::new(file.line_of(offset) as u32, width(file.before(offset)))
}

pub fn range(file: &SourceFile, span: Span) -> Range {
    Range::new(position(file, span.start), position(file, span.end))
}

/// The positions of rising offsets, in time linear in the text even if it is all one line.
pub fn rising(file: &SourceFile) -> impl FnMut(usize) -> Position {
    let (mut last_offset, mut last) = (0, Position::default());
    move |offset| {
        last = match file.line_of(offset) == last.line as usize {
            true => Position::new(
                last.line,
                last.character + width(Span::new(last_offset, offset).of(&file.text)),
            ),
            false => position(file, offset),
        };
        last_offset = offset;
        last
    }
}

/// A position past the end of its line or of the text is clamped, and one inside a character goes to its start.
pub fn offset(file: &SourceFile, position: Position) -> usize {
    let Some(line) = file.line(position.line as usize) else {
        return file.text.len();
    };
    let (text, mut units) = (line.of(&file.text).trim_end_matches(['\r', '\n']), 0);
    let mut passed = text.char_indices().skip_while(|(_, c)| {
        units += c.len_utf16();
        units <= position.character as usize
    });
    line.start + passed.next().map_or(text.len(), |(at, _)| at)
}

pub fn span(file: &SourceFile, range: Range) -> Span {
    let (start, end) = (offset(file, range.start), offset(file, range.end));
    Span::new(start.min(end), start.max(end))
}
