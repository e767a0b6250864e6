//! Records what code may do that is not the shell's: a script given in the call, or SQL.

use super::Walker;
use super::variables::item_at;
use crate::code::{self, Deed};
use crate::operation::{Code, Kind, PathUse, Reach};
use crate::programs::{Reading, Role, Trait};
use crate::sql;
use crate::word::{Extent, Origin, Word};

impl Walker<'_> {
    /// Records code in a program's own language, and what that seems to do.
    pub(super) fn evaluate(&mut self, reading: &Reading<'_>, text: Word) {
        self.record(Kind::Evaluate(Code {
            may_start_programs: reading.may_start_programs_in(&text),
            text: text.clone(),
        }));
        if reading.has(Trait::RunsInputAsCode) && self.spend(8 * text.size()) {
            let home = item_at(&self.variable("HOME"), 0);
            self.as_possible(|this| this.record_deeds(code::deeds(&text, home)));
        }
    }

    fn record_deeds(&mut self, deeds: Vec<Deed>) {
        let mut has_fetched = false;
        for deed in deeds {
            match deed {
                Deed::Read(path) => self.use_path(Kind::Read, &path, Reach::Path),
                Deed::Copy(path) => {
                    let copied = PathUse {
                        is_copied: true,
                        ..PathUse::new(&path, Reach::Tree)
                    };
                    self.record_path(Kind::Read, copied);
                }
                Deed::Write(path) => self.use_path(Kind::Write, &path, Reach::Path),
                Deed::Delete(path) => self.use_path(Kind::Delete, &path, Reach::Tree),
                Deed::Shell(code) => self.guess_code(&code),
                Deed::Contact(contact) => {
                    has_fetched = true;
                    self.record(Kind::Contact(contact));
                }
                // What the program has fetched counts as its output.
                Deed::Evaluate => {
                    if let Some(program) = self.context.parent.filter(|_| has_fetched) {
                        self.record(Kind::Evaluate(Code {
                            text: Word::unknown(Extent::Text, Origin::Output(program)),
                            may_start_programs: false,
                        }));
                    }
                }
            }
        }
    }

    /// Records the statements that a database's client is given, as an argument or as its input.
    pub(super) fn run_statements(&mut self, reading: &Reading<'_>) {
        let input = self
            .context
            .input
            .clone()
            .filter(|_| reading.has(Trait::RunsInputAsSql));
        for text in reading.words_with(Role::Sql).chain(input.as_deref()) {
            if !self.spend(4 * text.size()) {
                return;
            }
            // A client also has commands that run shell code.
            self.guess_code(text);
            for text in [text.clone()].into_iter().chain(text.choices()) {
                for words in sql::statements(&text.to_string()) {
                    let words = Vec::from_iter(words.into_iter().map(Word::new));
                    self.record(Kind::Statement(words.into()));
                }
            }
        }
    }
}
