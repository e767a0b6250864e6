//! Walks a simple command: its assignments, its words and its redirections.

use std::rc::Rc;

use super::builtins::Builtin;
use super::contacts::socket_address;
use super::{Walker, something_printed};
use crate::contact::Contact;
use crate::operation::{Kind, Lookup, PathUse, Reach, Words};
use crate::syntax::{Assignment, Piece, Redirection, Spelling, Target, name_length};
use crate::word::{Extent, Origin, Word};

const STANDARD_INPUT: Option<u32> = Some(0);
const STANDARD_OUTPUT: Option<u32> = Some(1);
const NOWHERE: &str = "/dev/null";

/// What the redirections of one command come to.
#[derive(Default)]
struct Streams {
    /// Its standard output goes elsewhere.
    diverts_output: bool,
    /// The files that its output goes to.
    output_files: Vec<Word>,
    /// A file may fail to open, and then the command does not run.
    may_fail: bool,
}

/// Whether the word starts with `name=` or `name+=`.
pub(super) fn looks_like_assignment(spelling: &[Piece]) -> bool {
    let Some(Piece::Bare(text)) = spelling.first() else {
        return false;
    };
    let (name, rest) = text.split_at(name_length(text));
    !name.is_empty() && (rest.starts_with('=') || rest.starts_with("+="))
}

impl Walker<'_> {
    pub(super) fn simple_command(
        &mut self,
        assignments: &[Assignment],
        spellings: &[Spelling],
        redirections: &[Redirection],
    ) -> Word {
        let words = Words::from(self.command_words(spellings));
        if words.is_empty() {
            for assignment in assignments {
                self.assignment(assignment);
            }
            return self.redirected(redirections, |this| match &this.context.input {
                // `$(< file)` prints the file.
                Some(input) if !redirections.is_empty() => Word::made_from([&**input]),
                _ => Word::default(),
            });
        }
        self.redirected(redirections, |this| {
            this.with_assignments(assignments, &words, |this| this.shell_command(&words))
        })
    }

    /// After `export` and its like, a word such as `A=$B` is not split.
    fn command_words(&mut self, spellings: &[Spelling]) -> Vec<Word> {
        let is_declaration = matches!(
            spellings.first().map(Vec::as_slice),
            Some([Piece::Bare(name)]) if Builtin::named(name).is_some_and(Builtin::declares)
        );
        let mut words = Vec::new();
        for spelling in spellings {
            if is_declaration && looks_like_assignment(spelling) {
                words.push(self.expand_text(spelling));
            } else {
                words.extend(self.expand_word(spelling));
            }
        }
        words
    }

    /// Runs a function, a built-in command or a program, as the shell picks among them.
    fn shell_command(&mut self, words: &Words) -> Word {
        let program = &words[0];
        self.spend(self.state.size());
        let functions = self.state.functions.iter();
        let candidates: Vec<_> = functions
            .filter(|(name, _)| program.could_be(name))
            .map(|(_, function)| function.clone())
            .collect();
        let arguments = words.after(1);
        if let [function] = candidates.as_slice()
            && let [body] = function.bodies.as_slice()
            && function.is_surely_defined
            && program.known().is_some()
        {
            return self.call_function(body, &arguments);
        }
        let mut printed = Vec::new();
        for body in candidates.iter().flat_map(|function| &function.bodies) {
            self.as_possible(|this| {
                printed.push(this.perhaps(|this| this.call_function(body, &arguments)));
            });
        }
        if printed.is_empty() {
            return self.builtin_or_program(words);
        }
        printed.push(self.perhaps(|this| this.builtin_or_program(words)));
        Word::made_from(&printed)
    }

    pub(super) fn builtin_or_program(&mut self, words: &Words) -> Word {
        let Some(program) = words.first() else {
            return Word::default();
        };
        match program.known().and_then(Builtin::named) {
            Some(builtin) => self.builtin(builtin, words),
            None => self.run(words.clone(), Lookup::SearchPath),
        }
    }

    /// Walks `command` with its input and output redirected.
    pub(super) fn redirected(
        &mut self,
        redirections: &[Redirection],
        command: impl FnOnce(&mut Self) -> Word,
    ) -> Word {
        let mut streams = Streams::default();
        for redirection in redirections {
            self.redirect(redirection, &mut streams);
        }
        let printed = if streams.may_fail {
            self.perhaps(command)
        } else {
            command(self)
        };
        for file in &streams.output_files {
            self.note_content(file, &printed);
        }
        // Diverted output may still come back, through `/dev/stdout` or a later `2>&1`.
        if streams.diverts_output || streams.may_fail && printed.has_known_text() {
            Word::made_from([&printed])
        } else {
            printed
        }
    }

    fn redirect(&mut self, redirection: &Redirection, streams: &mut Streams) {
        streams.diverts_output |= redirection.descriptor == STANDARD_OUTPUT;
        let input = match &redirection.target {
            Target::Read(spelling) => {
                let path = self.expand_path(spelling);
                streams.may_fail |= !path.is(NOWHERE);
                self.open(Kind::Read, &path, false);
                self.content_of(&path)
            }
            Target::Write(spelling) | Target::Duplicate(spelling) => {
                let path = self.expand_path(spelling);
                let is_descriptor =
                    |text: &str| text.chars().all(|c| c.is_ascii_digit() || c == '-');
                let duplicates = matches!(redirection.target, Target::Duplicate(_));
                streams.may_fail |= !matches!(path.known(), Some(NOWHERE | "1" | "2"));
                if duplicates && path.known().is_some_and(is_descriptor) {
                    Word::unknown(Extent::Text, Origin::Anywhere)
                } else {
                    self.open(Kind::Write, &path, true);
                    streams.output_files.push(path.clone());
                    self.content_of(&path)
                }
            }
            Target::HereString(spelling) => {
                let mut text = self.expand_text(spelling);
                text.push_text("\n");
                text
            }
            Target::HereDocument(text) => match text.get() {
                Some(spelling) => self.expand_text(spelling),
                None => Word::default(),
            },
        };
        if redirection.descriptor == STANDARD_INPUT {
            self.context.input = Some(Rc::new(input));
        } else if matches!(
            redirection.target,
            Target::HereString(_) | Target::HereDocument(_)
        ) {
            let descriptor = redirection.descriptor.unwrap_or_default();
            self.note_content(&Word::new(format!("/dev/fd/{descriptor}")), &input);
        }
    }

    /// Records the file of a redirection, or the connection that it stands for.
    fn open(&mut self, kind: fn(PathUse) -> Kind, path: &Word, is_written: bool) {
        if let Some(address) = socket_address(path) {
            self.record(Kind::Contact(Contact::at(&address, is_written)));
        } else {
            self.use_path(kind, path, Reach::Path);
        }
    }

    /// The one word that a redirection names.
    fn expand_path(&mut self, spelling: &Spelling) -> Word {
        let mut words = self.expand_word(spelling);
        match words.len() {
            0 => something_printed(),
            1 => words.swap_remove(0),
            _ => Word::made_from(&words),
        }
    }
}
