//! The one place where offsets in bytes become the protocol's UTF-16 positions, and back.

use ls_types::{Position, Range};
use skillguard_compiler::SourceFile;
use skillguard_grammar::ast::Span;

/// The text's length in UTF-16 units.
pub fn width(text: &str) -> u32 {
    if text.is_ascii() {
        return text.len() as u32;
    }
    text.encode_utf16().count() as u32
}

pub fn position(file: &SourceFile, offset: usize) -> Position {
    Position::new(file.line_of(offset) as u32, width(file.before(offset)))
}

pub fn range(file: &SourceFile, span: Span) -> Range {
    Range::new(position(file, span.start), position(file, span.end))
}

/// Like [`position`], for offsets that only rise. It takes time linear in the text, even if that is
/// all one line.
pub fn rising(file: &SourceFile) -> impl FnMut(usize) -> Position {
    let mut last_offset = 0;
    let mut last = Position::default();
    move |offset| {
        if file.line_of(offset) == last.line as usize {
            last.character += width(Span::new(last_offset, offset).of(&file.text));
        } else {
            last = position(file, offset);
        }
        last_offset = offset;
        last
    }
}

/// The offset of a position. One past the end of its line or of the text is clamped, and one inside
/// a character goes to that character's start.
pub fn offset(file: &SourceFile, position: Position) -> usize {
    let Some(line) = file.line(position.line as usize) else {
        return file.text.len();
    };
    let text = line.of(&file.text).trim_end_matches(['\r', '\n']);
    let mut units = 0;
    for (at, c) in text.char_indices() {
        units += c.len_utf16();
        if units > position.character as usize {
            return line.start + at;
        }
    }
    line.start + text.len()
}

/// The span of a range, whichever of its ends comes first.
pub fn span(file: &SourceFile, range: Range) -> Span {
    let start = offset(file, range.start);
    let end = offset(file, range.end);
    Span::new(start.min(end), start.max(end))
}
