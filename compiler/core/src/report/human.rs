//! Diagnostics for a terminal.

use std::ops::Range;

use codespan_reporting::diagnostic::{self as codespan, Label};
use codespan_reporting::files::Error;
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use skillguard_format::spelling::{clipped, joined};

use crate::diagnostic::{Diagnostic, Severity};
use crate::files::{FileId, Location, Sources};

/// A line longer than this, as in a minified schema, is cited by number and not shown.
const MAX_SHOWN_LINE_BYTES: usize = 400;
/// Where a user's text in a message is cut off.
const MAX_TEXT_BYTES: usize = 2000;

/// The diagnostic with its lines of source, in ANSI colours if `color` is set.
pub fn human(diagnostic: &Diagnostic, sources: &Sources, color: bool) -> String {
    let mut out = if color {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    let shown = to_codespan(diagnostic, sources);
    if term::emit_to_write_style(&mut out, &Config::default(), sources, &shown).is_err() {
        let place = cite(sources, diagnostic.at);
        return format!("{place}: {}\n", printable(&diagnostic.message));
    }
    String::from_utf8_lossy(out.as_slice()).into_owned()
}

fn to_codespan(diagnostic: &Diagnostic, sources: &Sources) -> codespan::Diagnostic<FileId> {
    let severity = match diagnostic.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
        Severity::Note => codespan::Severity::Note,
    };
    let mut shown = codespan::Diagnostic::new(severity)
        .with_code(diagnostic.code.name())
        .with_message(printable(&diagnostic.message));
    let at = diagnostic.at;
    if can_show_lines(sources, at) {
        let label = Label::primary(at.file, at.span.start..at.span.end);
        shown.labels.push(label);
    } else {
        shown.notes.push(format!("at {}", cite(sources, at)));
    }
    for (at, text) in &diagnostic.related {
        if can_show_lines(sources, *at) {
            let label = Label::secondary(at.file, at.span.start..at.span.end);
            shown.labels.push(label.with_message(printable(text)));
        } else {
            shown.notes.push(format!("{text} {}", cite(sources, *at)));
        }
    }
    if let Some(example) = &diagnostic.counterexample {
        let sentence = printable(&example.sentence);
        shown.notes.push(format!("counterexample: it {sentence}"));
    }
    for help in &diagnostic.help {
        let lines = joined(help.split('\n').map(printable), "\n");
        shown.notes.push(format!("help: {lines}"));
    }
    shown
}

/// Whether the lines at `at` are short, and hold nothing that could upset a terminal.
fn can_show_lines(sources: &Sources, at: Location) -> bool {
    let file = &sources[at.file];
    let numbers = file.line_of(at.span.start)..=file.line_of(at.span.end);
    numbers
        .filter_map(|number| file.line(number))
        .map(|line| line.of(&file.text).trim_end_matches(['\r', '\n']))
        .all(|line| line.len() <= MAX_SHOWN_LINE_BYTES && printable(line) == line)
}

/// A place as `file:line:column`.
pub fn cite(sources: &Sources, at: Location) -> String {
    let (line, column) = sources[at.file].position(at.span.start);
    format!(
        "{}:{line}:{column}",
        printable(&sources[at.file].path.to_string_lossy())
    )
}

/// A user's text, escaped so that it cannot move the cursor or forge a line, and cut short.
pub fn printable(text: &str) -> String {
    let mut escaped = String::new();
    // One more than fits, so that `clipped` marks the cut.
    for c in text.chars().take(MAX_TEXT_BYTES + 1) {
        if c != '\t' && (c.is_control() || skillguard_grammar::misleads(c)) {
            escaped.extend(c.escape_default());
        } else {
            escaped.push(c);
        }
    }
    clipped(escaped, MAX_TEXT_BYTES)
}

impl<'a> codespan_reporting::files::Files<'a> for Sources {
    type FileId = FileId;
    type Name = String;
    type Source = &'a str;

    fn name(&'a self, file: FileId) -> Result<String, Error> {
        Ok(printable(&self[file].path.to_string_lossy()))
    }

    fn source(&'a self, file: FileId) -> Result<&'a str, Error> {
        Ok(&self[file].text)
    }

    fn line_index(&'a self, file: FileId, offset: usize) -> Result<usize, Error> {
        Ok(self[file].line_of(offset))
    }

    fn line_range(&'a self, file: FileId, line: usize) -> Result<Range<usize>, Error> {
        let span = self[file].line(line).ok_or(Error::LineTooLarge {
            given: line,
            max: self[file].line_of(usize::MAX),
        })?;
        Ok(span.start..span.end)
    }
}
