//! The steps of a walk that concern Windows' paths and PowerShell.

use std::borrow::Cow;

use super::Walker;
use crate::operation::{Kind, Words};
use crate::windows::powershell::as_bash;
use crate::windows::slashed_word;
use crate::word::Word;

impl Walker<'_> {
    /// A path of the call, in the spelling in which it is judged.
    pub(super) fn respelled<'w>(&self, path: &'w Word) -> Cow<'w, Word> {
        if self.around.files.is_windows() {
            Cow::Owned(slashed_word(path))
        } else {
            Cow::Borrowed(path)
        }
    }

    pub(super) fn respell_paths(&self, kind: &mut Kind) {
        let path = match kind {
            Kind::Read(used) | Kind::Write(used) | Kind::Delete(used) => &mut used.path,
            Kind::Link(path) => path,
            Kind::Run(run) => &mut run.program,
            Kind::Evaluate(_)
            | Kind::Request(_)
            | Kind::Contact(_)
            | Kind::Statement(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => return,
        };
        if self.around.files.is_windows() {
            *path = slashed_word(path);
        }
    }

    /// Guesses at what the code does. Beyond that, it may run whatever it mentions, in any case.
    pub(super) fn powershell_code(&mut self, code: &str) {
        if !self.spend(8 * code.len()) {
            return;
        }
        self.as_possible(|this| {
            this.in_subshell(|this| this.readable_part(&Word::new(as_bash(code)), false).0);
            this.unreadable(Word::new(format!("{code}\n{}", code.to_lowercase())));
        });
    }

    /// For the program PowerShell, whose code is all that follows `-Command`, or any start of that name.
    pub(super) fn powershell_arguments(&mut self, arguments: &Words) {
        let is_option = |word: &Word| {
            let option = word.known().unwrap_or_default().to_ascii_lowercase();
            option.len() > 1 && "-command".starts_with(&option)
        };
        if let Some(position) = arguments.iter().position(is_option) {
            let code = Word::join(&arguments[position + 1..], " ");
            self.powershell_code(&code.known_stretches().join("$_"));
        }
    }
}
