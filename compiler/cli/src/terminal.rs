//! Standard output and standard error. A reader that has gone away is no error; a full disk is.

use std::fmt::Display;
use std::io::{BufWriter, ErrorKind, IsTerminal, Stdout, Write};

use anstream::{AutoStream, ColorChoice};
use skillguard_compiler::report::{human, printable};
use skillguard_compiler::{Analysis, Diagnostic, Severity, Sources};

/// How a command went, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Status {
    Fine,
    /// Errors were found, or a request was not allowed.
    Findings,
    CouldNotRun,
    /// Another program was run, and has ended with this exit status.
    OfCommand(u8),
}

impl Status {
    /// `Fine`, or else `Findings`.
    pub fn fine_if(fine: bool) -> Status {
        if fine { Status::Fine } else { Status::Findings }
    }
}

/// What a command, or a step of one, returns. The error is the sentence that says why the command
/// could not run. It is only ever printed.
pub type CommandResult<T = Status> = Result<T, String>;

/// A colour, by its ANSI code.
#[derive(Clone, Copy)]
pub enum Color {
    Red = 31,
    Green = 32,
    Yellow = 33,
}

/// Where a command writes. Results go to standard output, and everything else to standard error.
pub struct Terminal {
    stdout: BufWriter<Stdout>,
    /// The first failure to write to standard output. Nothing is written after it.
    failure: Option<std::io::Error>,
    color_stdout: bool,
    color_stderr: bool,
}

impl Terminal {
    pub fn new() -> Terminal {
        // anstream reads NO_COLOR, CLICOLOR and CLICOLOR_FORCE.
        let color_stdout = AutoStream::choice(&std::io::stdout()) != ColorChoice::Never;
        let color_stderr = AutoStream::choice(&std::io::stderr()) != ColorChoice::Never;
        Terminal {
            stdout: BufWriter::new(std::io::stdout()),
            failure: None,
            color_stdout,
            color_stderr,
        }
    }

    /// Whether a person reads standard output, and not a program.
    pub fn is_interactive(&self) -> bool {
        self.stdout.get_ref().is_terminal()
    }

    /// Whether standard output takes no more.
    pub fn is_closed(&self) -> bool {
        self.failure.is_some()
    }

    /// Writes the text to standard output, as it is.
    pub fn print(&mut self, text: impl Display) {
        if !self.is_closed() {
            self.failure = write!(self.stdout, "{text}").err();
        }
    }

    /// Writes one line to standard output.
    pub fn line(&mut self, text: impl Display) {
        self.print(format_args!("{text}\n"));
    }

    pub fn json(&mut self, value: &serde_json::Value) {
        self.line(format_args!("{value:#}"));
    }

    pub fn flush(&mut self) {
        if !self.is_closed() {
            self.failure = self.stdout.flush().err();
        }
    }

    /// Colours a word for standard output.
    pub fn paint(&self, color: Color, word: &str) -> String {
        if self.color_stdout {
            format!("\x1b[1;{}m{word}\x1b[0m", color as u8)
        } else {
            word.to_owned()
        }
    }

    /// Writes one line to standard error, with control characters escaped.
    pub fn tell(&mut self, text: &str) {
        self.tell_verbatim(&(printable(text) + "\n"));
    }

    fn tell_verbatim(&mut self, text: &str) {
        self.flush();
        // There is nowhere left to report a failure to.
        std::io::stderr().write_all(text.as_bytes()).ok();
    }

    /// Says why the command could not run.
    pub fn give_up(&mut self, why: &str) -> Status {
        self.tell(&format!("error: {why}"));
        Status::CouldNotRun
    }

    /// Shows the diagnostics from `least` up, on standard error.
    pub fn diagnostics(&mut self, analysis: &Analysis, least: Severity) {
        for diagnostic in &analysis.diagnostics {
            if diagnostic.severity >= least {
                self.diagnostic(diagnostic, &analysis.sources);
            }
        }
    }

    pub fn diagnostic(&mut self, diagnostic: &Diagnostic, sources: &Sources) {
        self.tell_verbatim(&human(diagnostic, sources, self.color_stderr));
    }

    /// Writes what is buffered. The error is that output was lost while someone was reading it.
    pub fn finish(&mut self) -> CommandResult<()> {
        self.flush();
        match &self.failure {
            Some(error) if error.kind() != ErrorKind::BrokenPipe => {
                Err(format!("cannot write the output: {error}"))
            }
            _ => Ok(()),
        }
    }
}

/// A number with its noun, as in "1 error" and "2 errors".
pub fn count(number: usize, noun: &str) -> String {
    let plural = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{plural}")
}
