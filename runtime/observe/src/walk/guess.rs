//! The open world: what a program may do with words whose use is not known.
//!
//! No table of launchers is complete, so any such word may start a command, be shell code, or name a
//! file that is changed. All that is recorded here only may happen.

use super::Walker;
use crate::operation::{Code, Kind, Lookup, Reach, Words};
use crate::programs::{Role, usual_role_of};
use crate::word::Word;

impl Walker<'_> {
    /// Guesses at each word, but for the one at `accounted_for`.
    pub(super) fn guess(&mut self, words: &Words, accounted_for: Option<usize>) {
        if self.context.is_guess {
            return;
        }
        let has_waited = self.has_waited;
        self.inside(|this| {
            this.context.is_guess = true;
            for position in (0..words.len()).filter(|position| Some(*position) != accounted_for) {
                if this.spend(words[position].size()) {
                    this.as_possible(|this| this.guess_word(words, position));
                }
            }
            Word::default()
        });
        self.has_waited = has_waited;
    }

    /// An unknown program may be a shell, or take commands of its own on its input.
    pub(super) fn guess_input(&mut self) {
        let Some(input) = self.context.input.take() else {
            return;
        };
        if input.has_known_text() && !self.context.is_guess {
            self.guess_code(&input);
            self.as_possible(|this| {
                this.record(Kind::Evaluate(Code {
                    text: (*input).clone(),
                    may_start_programs: false,
                }));
            });
        }
    }

    fn guess_word(&mut self, words: &Words, position: usize) {
        let word = &words[position];
        // The value of `--key=value` or `key=value`, or else the word after an option.
        let pair = word.split_once("=");
        let pair = pair.filter(|(key, _)| !key.to_string().contains(['/', ' ']));
        let (option, value) = match &pair {
            Some((key, value)) => (key.known(), value),
            None if word.known_start().starts_with('-') => {
                // A short option may have a path attached, as in `-o/tmp/out`.
                let attached = word
                    .known_start()
                    .get(..2)
                    .and_then(|option| word.strip_prefix(option));
                if let Some(path) = attached.filter(|path| path.known_start().contains('/')) {
                    self.may_write(&path);
                }
                return;
            }
            None => (words[..position].last().and_then(Word::known), word),
        };
        let role = option.and_then(usual_role_of);
        if role == Some(Role::Write) && value.to_string().contains(['/', '.']) {
            self.use_path(Kind::Write, value, Reach::Path);
        } else if role != Some(Role::OwnSettings) {
            self.may_write(value);
        }
        if role == Some(Role::Data) {
            return;
        }
        if value.to_string().contains([' ', '\t', '\n']) {
            if role == Some(Role::Shell) {
                self.in_subshell(|this| this.inner_code(value));
            } else if role != Some(Role::Module) {
                self.guess_code(value);
            }
            return;
        }
        let command = match pair {
            Some(_) => vec![value.clone()].into(),
            None => words.after(position),
        };
        let is_module = role == Some(Role::Module);
        self.run(
            command,
            if is_module {
                Lookup::Module
            } else {
                Lookup::SearchPath
            },
        );
    }

    /// Reads text that may be shell code, or just a sentence. Only what a shell would run counts, so
    /// `git push` is found in `cd web && git push`, and not in `remember to git push`.
    pub(super) fn guess_code(&mut self, text: &Word) {
        let has_waited = self.has_waited;
        self.as_possible(|this| {
            this.in_subshell(|this| this.readable_part(text, true).0);
        });
        self.has_waited = has_waited;
    }
}
