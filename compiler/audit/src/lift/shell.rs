//! Reads shell code, and finds the place in its file of each thing that it does.

use std::path::PathBuf;
use std::rc::Rc;

use skillguard_compiler::{FileId, Location, SourceFile};
use skillguard_grammar::Parsed;
use skillguard_grammar::ast::Span;
use skillguard_observe::{Observation, Operation, command_line};

use super::operations::{self, Setting, reaches_out, unread_code};
use super::site::Reading;
use crate::sample_machine::surroundings;

pub(super) fn read_script(file: FileId, source: &SourceFile) -> Reading {
    let code = ShellCode::observe(&source.text.replace("\r\n", "\n"), file, source, 0);
    let place = |operation: &Operation| code.place(operation);
    let usages = operations::usages(&code.observation, &Setting::Script, &place);
    Reading {
        sites: usages.into_iter().map(|usage| usage.site).collect(),
        reaches_out: reaches_out(&code.observation),
        libraries: Vec::new(),
        unread: code.unread(),
    }
}

/// Shell code that was taken from a file, with what it does.
///
/// The code has the same lines as its part of the file. A line may have lost its indentation, its
/// prompt or its placeholders.
pub(super) struct ShellCode<'a> {
    pub observation: Rc<Observation>,
    /// The code, for finding its lines.
    code: SourceFile,
    file: FileId,
    source: &'a SourceFile,
    /// Where the code starts in the file.
    start: usize,
}

impl<'a> ShellCode<'a> {
    pub fn observe(
        code: &str,
        file: FileId,
        source: &'a SourceFile,
        start: usize,
    ) -> ShellCode<'a> {
        ShellCode {
            observation: Rc::new(command_line(code, &surroundings())),
            code: SourceFile::new(PathBuf::new(), code.to_owned(), Parsed::default()),
            file,
            source,
            start,
        }
    }

    /// The places that are passed over, each with a message that says why.
    pub fn unread(&self) -> Vec<(Location, String)> {
        let mut unread = Vec::new();
        if self.observation.exceeds_limits {
            let at = self.file.at(Span::new(self.start, self.start));
            let message =
                "shell code that is nested too deep, or runs too much code, is passed over";
            unread.push((at, message.to_owned()));
        }
        if let Some(operation) = unread_code(&self.observation) {
            let message = "AppleScript is only searched for the words `delete` and `send`";
            unread.push((self.place(operation), message.to_owned()));
        }
        unread
    }

    /// The line of the code on which an operation starts, counted from 0.
    pub fn line_of(&self, operation: &Operation) -> usize {
        self.code.line_of(operation.span.start)
    }

    /// Where the first line of an operation's command stands in the file. If a placeholder has
    /// changed the command, this is its whole line.
    pub fn place(&self, operation: &Operation) -> Location {
        let span = Span::new(operation.span.start, operation.span.end);
        let command = span
            .of(&self.code.text)
            .lines()
            .next()
            .unwrap_or("")
            .trim_end();
        let line_in_code = self.code.line_of(span.start);
        let line = trimmed_line(self.source, self.source.line_of(self.start) + line_in_code);
        let text = line.of(&self.source.text);

        // Both lines usually end alike, so the command is as far from the end in both.
        let to_line_end = trimmed_line(&self.code, line_in_code)
            .end
            .saturating_sub(span.start);
        let expected = text.len().saturating_sub(to_line_end);
        let offset = match text.get(expected..) {
            Some(rest) if rest.starts_with(command) => Some(expected),
            _ => text.find(command),
        };
        self.file.at(match offset {
            Some(offset) => Span::new(line.start + offset, line.start + offset + command.len()),
            None => line,
        })
    }
}

/// A line without the white space around it.
pub(super) fn trimmed_line(file: &SourceFile, number: usize) -> Span {
    let line = file.line(number).unwrap_or_default();
    let unindented = line.of(&file.text).trim_start();
    let start = line.end - unindented.len();
    Span::new(start, start + unindented.trim_end().len())
}
