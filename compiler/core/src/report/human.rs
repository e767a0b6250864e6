//! Diagnostics for a terminal.

use std::ops::Range;

use codespan_reporting::diagnostic::{self as codespan, Label};
use codespan_reporting::files::Error;
use codespan_reporting::term::termcolor::Buffer;
use codespan_reporting::term::{self, Config};
use skillguard_format::spelling::clipped;

use crate::diagnostic::{Diagnostic, Severity};
use crate::files::{FileId, Location, Sources};

/// A line longer than this, as in a minified schema, is cited by number and not shown.
const LONGEST_SHOWN: usize = 400;

/// With ANSI colours if `color` is set.
pub fn human(diagnostic: &Diagnostic, sources: &Sources, color: bool) -> String {
    let severity = match diagnostic.severity {
        Severity::Error => codespan::Severity::Error,
        Severity::Warning => codespan::Severity::Warning,
        Severity::Note => codespan::Severity::Note,
    };
    let mut shown = codespan::Diagnostic::new(severity)
        .with_code(diagnostic.code.name())
        .with_message(printable(&diagnostic.message));
    let places = [(diagnostic.at, "", true)].into_iter().chain(
        diagnostic
            .related
            .iter()
            .map(|(at, label)| (*at, label.as_str(), false)),
    );
    for (at, label, is_primary) in places {
        let file = &sources[at.file];
        let lines = file.line_of(at.span.start)..=file.line_of(at.span.end);
        let text = lines
            .filter_map(|line| file.line(line))
            .map(|line| line.of(&file.text).trim_end_matches(['\r', '\n']));
        if text
            .into_iter()
            .all(|line| line.len() <= LONGEST_SHOWN && printable(line) == line)
        {
            let make = if is_primary {
                Label::primary
            } else {
                Label::secondary
            };
            shown
                .labels
                .push(make(at.file, at.span.start..at.span.end).with_message(printable(label)));
        } else {
            shown.notes.push(format!(
                "{} {}",
                if is_primary { "at" } else { label },
                cite(sources, at)
            ));
        }
    }
    shown.notes.extend(
        diagnostic
            .counterexample
            .iter()
            .map(|example| format!("counterexample: it {}", printable(&example.sentence))),
    );
    shown.notes.extend(diagnostic.help.iter().map(|help| {
        format!(
            "help: {}",
            help.split('\n')
                .map(printable)
                .collect::<Vec<_>>()
                .join("\n")
        )
    }));
    let mut out = if color {
        Buffer::ansi()
    } else {
        Buffer::no_color()
    };
    match term::emit_to_write_style(&mut out, &Config::default(), sources, &shown) {
        Ok(()) => String::from_utf8_lossy(out.as_slice()).into_owned(),
        Err(_) => format!(
            "{}: {}\n",
            cite(sources, diagnostic.at),
            printable(&diagnostic.message)
        ),
    }
}

/// `file:line:column`.
pub fn cite(sources: &Sources, at: Location) -> String {
    let (line, column) = sources[at.file].position(at.span.start);
    format!(
        "{}:{line}:{column}",
        printable(&sources[at.file].path.to_string_lossy())
    )
}

/// Keeps a user's text from moving the cursor or forging a line.
pub fn printable(text: &str) -> String {
    let escape = |c: char| match c {
        '\t' => c.to_string(),
        _ if c.is_control() || skillguard_grammar::misleads(c) => c.escape_default().to_string(),
        _ => c.to_string(),
    };
    clipped(text.chars().take(2001).map(escape).collect(), 2000)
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
