//! What a program that has an entry in the tables prints.

use super::Walker;
use super::paths::{TEMPORARY_VARIABLE, something_in};
use super::variables::item_at;
use crate::programs::{Reading, Role, Trait};
use crate::word::{Extent, Origin, Word};

/// The same origins, for a value that is one plain name.
fn as_name(printed: &Word) -> Word {
    let origin = printed.unknown_origins().next().cloned();
    Word::unknown(Extent::Name, origin.unwrap_or(Origin::Computed))
}

impl Walker<'_> {
    /// `printed` stands for the program's output in general.
    pub(super) fn printed_by(&mut self, reading: &Reading<'_>, printed: Word) -> Word {
        let files = Vec::from_iter(reading.words_with(Role::Read));
        if reading.has(Trait::PrintsFiles) && !reading.has_any_option() {
            match (files.as_slice(), &self.context.input) {
                ([], Some(input)) => return (**input).clone(),
                ([file], _) if self.absolute(file).is_some() && !file.is("-") => {
                    return self.content_of(file);
                }
                _ => {}
            }
        }
        if reading.has(Trait::PrintsName) {
            return as_name(&printed);
        }
        if reading.has(Trait::PrintsCheckout)
            && let Some(checkout) = self.checkout()
        {
            return checkout;
        }
        if reading.has(Trait::PrintsNewPath) {
            return self.new_path(reading);
        }
        let written = self.written_contents(files.iter().copied());
        let mut forms = Vec::from_iter(reading.words_with(Role::PrintedName).cloned());
        if reading.has(Trait::ListsPaths) {
            forms.extend(forms.is_empty().then(|| something_in(&Word::new("."))));
            self.note_listing();
        } else if reading.has(Trait::PassesLines)
            && files.is_empty()
            && let Some(input) = self.context.input.clone()
        {
            forms.push((*input).clone());
            self.note_listing();
        }
        Word::made_from(forms.iter().chain([&printed]).chain(&written))
    }

    /// Notes that the choices in what the current program prints stand for all of that.
    pub(super) fn note_listing(&mut self) {
        self.listings.extend(self.context.parent);
    }

    /// The top folder of the Git checkout that the working folder is in, as a line.
    fn checkout(&self) -> Option<Word> {
        let mut above = self.state.folder.as_ref()?.real.ancestors();
        let top =
            above.find(|folder| self.around.files.exists(&folder.join(".git")) == Some(true))?;
        Some(Word::new(format!("{}\n", top.to_str()?)))
    }

    /// The path that `mktemp` makes up: its template with other letters for the last `X`s.
    fn new_path(&mut self, reading: &Reading<'_>) -> Word {
        let template = reading.operands().next().map(|operand| &operand.word);
        let given = reading
            .words_with(Role::OutputFolder)
            .last()
            .filter(|folder| !folder.is(""));
        let usual = Some(item_at(&self.variable(TEMPORARY_VARIABLE), 0))
            .filter(|folder| folder.known().is_some_and(|text| !text.is_empty()));
        let is_elsewhere = template.is_some() && !reading.has(Trait::UsesTemporaryFolder);
        let usual = usual.or(Some(Word::new("/tmp"))).filter(|_| !is_elsewhere);
        let start = template.map_or(Word::new("tmp."), |template| {
            template.split("XXX").swap_remove(0)
        });
        let mut path = Word::join(given.or(usual.as_ref()).into_iter().chain([&start]), "/");
        path.append(&Word::unknown(Extent::Name, Origin::Computed));
        path.push_text("\n");
        path
    }
}
