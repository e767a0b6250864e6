//! `guessed-value`: what a fix had to guess draws a warning until the author has looked at it.
//!
//! The fix names its guess in a comment at the end of the line. The warning lasts for as long as
//! both the comment and the guess are there.

use skillguard_grammar::ast::Span;

use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::files::Sources;

/// What that comment starts with.
const MARK: &str = "// guessed by skillc: ";

/// The line with a comment which says that the text `guess` in it is a guess.
pub(crate) fn marked(line: &str, guess: &str) -> String {
    format!("{line} {MARK}{guess}")
}

/// A warning for each guess that still stands.
pub(crate) fn standing_guesses(sources: &Sources) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    for (id, file) in sources.iter() {
        for comment in &file.syntax.comments {
            let Some(guess) = comment.of(&file.text).trim_end().strip_prefix(MARK) else {
                continue;
            };
            let code = file.before(comment.start);
            let Some(column) = code.find(guess) else {
                continue;
            };
            let line_start = comment.start - code.len();
            let start = line_start + column;
            let at = id.at(Span::new(start, start + guess.len()));
            let with_its_space = Span::new(line_start + code.trim_end().len(), comment.end);
            let keep = Fix::replacing("The guess is right", id.at(with_its_space), String::new());
            let message = format!("a fix had to guess `{guess}`");
            let warning = Diagnostic::new(Code::GuessedValue, at, message)
                .help("put the right one in its place; if this one is right, remove the comment")
                .fix(keep);
            warnings.push(warning);
        }
    }
    warnings
}
