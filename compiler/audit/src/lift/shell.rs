//! Reads shell scripts, and the shell blocks of Markdown pages.

use std::path::PathBuf;
use std::rc::Rc;

use skillguard_compiler::{FileId, Location, SourceFile};
use skillguard_grammar::Parsed;
use skillguard_grammar::ast::Span;
use skillguard_observe::{Observation, Operation, command_line};

use super::markdown::Block;
use super::operations::{self, Arguments, surroundings};
use super::site::{Invocation, Reading, ShownCommand};
use crate::skill::SkillFile;

/// A drafted binding names at most this many of a script's arguments.
const MAX_NAMED_ARGUMENTS: usize = 9;

pub(super) fn read_script(file: &SkillFile, source: &SourceFile) -> Reading {
    let code = ShellCode::observe(&source.text.replace("\r\n", "\n"), file.id, source, 0);
    let mut reading = Reading {
        template: template(code.observation.highest_argument),
        ..Reading::default()
    };
    code.note_limits(&mut reading);
    for call in code.calls(Arguments::Untrusted) {
        let invocation = Invocation::Script(file.path.clone());
        reading.sites.push(call.into_site(invocation));
    }
    reading
}

pub(super) fn read_blocks(blocks: &[Block], file: FileId, source: &SourceFile) -> Reading {
    let mut reading = Reading::default();
    for block in blocks {
        let code = ShellCode::observe(&block.code, file, source, block.start);
        code.note_limits(&mut reading);
        for call in code.calls(Arguments::Placeholders) {
            let invocation = Invocation::Command(ShownCommand {
                block: Rc::clone(&code.observation),
                operation: call.operation,
                binding: call.meaning.binding.clone(),
                parameters: call.meaning.parameters.clone(),
            });
            reading.sites.push(call.into_site(invocation));
        }
    }
    reading
}

/// A binding's template with an optional place for each argument, such as `[{arg1}] [{arg2}] ...`.
fn template(highest_argument: usize) -> Option<String> {
    if highest_argument == 0 {
        return None;
    }
    let numbers = 1..=highest_argument.min(MAX_NAMED_ARGUMENTS);
    let places: String = numbers
        .map(|number| format!("[{{arg{number}}}] "))
        .collect();
    Some(places + "...")
}

/// Shell code that was taken from a file, with what it does.
///
/// The code has the same lines as its part of the file. A line may have lost its indentation, its
/// prompt or its placeholders.
struct ShellCode<'a> {
    observation: Rc<Observation>,
    /// The code, for finding its lines.
    code: SourceFile,
    file: FileId,
    source: &'a SourceFile,
    /// Where the code starts in the file.
    start: usize,
}

impl<'a> ShellCode<'a> {
    fn observe(code: &str, file: FileId, source: &'a SourceFile, start: usize) -> ShellCode<'a> {
        ShellCode {
            observation: Rc::new(command_line(code, &surroundings())),
            code: SourceFile::new(PathBuf::new(), code.to_owned(), Parsed::default()),
            file,
            source,
            start,
        }
    }

    fn calls(&self, arguments: Arguments) -> Vec<operations::ObservedCall> {
        let place = |operation: &Operation| self.place(operation);
        operations::calls(&self.observation, arguments, &place)
    }

    fn note_limits(&self, reading: &mut Reading) {
        if self.observation.exceeds_limits {
            let at = self.file.at(Span::new(self.start, self.start));
            let message =
                "shell code that is nested too deep, or runs too much code, is passed over";
            reading.unread.push((at, message.to_owned()));
        }
    }

    /// Where the first line of an operation's command stands in the file. If a placeholder has
    /// changed the command, this is its whole line.
    fn place(&self, operation: &Operation) -> Location {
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
fn trimmed_line(file: &SourceFile, number: usize) -> Span {
    let line = file.line(number).unwrap_or_default();
    let unindented = line.of(&file.text).trim_start();
    let start = line.end - unindented.len();
    Span::new(start, start + unindented.trim_end().len())
}
