//! Records what a program does to the paths that it is given.

use std::path::{Path, PathBuf};

use super::Walker;
use crate::operation::{Kind, PathUse, Reach};
use crate::programs::{Reading, Role, Trait};
use crate::surroundings::{real_path, tidy};
use crate::tool::paths_in_patch;
use crate::word::{Extent, Origin, Word};

/// Names that are no files.
const NO_FILES: [&str; 6] = [
    "",
    "-",
    "/dev/null",
    "/dev/stdin",
    "/dev/stdout",
    "/dev/stderr",
];

/// The last name in a path, which is the same for `a/b` and `a/b/`.
fn last_name(path: &Word) -> Word {
    let mut names = path.split("/").into_iter();
    names.rfind(|name| !name.is("")).unwrap_or_default()
}

/// A file of unknown name in `folder`.
fn something_in(folder: &Word) -> Word {
    Word::join(
        [folder, &Word::unknown(Extent::Text, Origin::Computed)],
        "/",
    )
}

impl Walker<'_> {
    pub(super) fn use_path(&mut self, kind: fn(PathUse) -> Kind, path: &Word, reach: Reach) {
        if NO_FILES.iter().any(|name| path.is(name)) || !self.spend(path.size()) {
            return;
        }
        self.record(kind(PathUse {
            path: path.clone(),
            reach,
        }));
        for path in path.choices() {
            self.as_possible(|this| {
                this.record(kind(PathUse { path, reach }));
            });
        }
    }

    /// For a word that may be a path or just text. A sentence that ends with a path is no path.
    pub(super) fn may_write(&mut self, word: &Word) {
        let text = word.to_string();
        let first_name = text.split('/').next().unwrap_or_default();
        if !first_name.contains(char::is_whitespace) && !text.contains('\n') {
            self.as_possible(|this| this.use_path(Kind::Write, word, Reach::Path));
        }
    }

    pub(super) fn use_paths(&mut self, reading: &Reading<'_>) {
        let reach = if reading.has(Trait::Recursive) {
            Reach::Tree
        } else {
            Reach::Path
        };
        for path in reading.words_with(Role::Read) {
            self.use_path(Kind::Read, path, reach);
        }
        for destination in reading.words_with(Role::Destination) {
            self.copy_to(destination, reading, reach);
        }
        for path in reading.words_with(Role::Write) {
            self.use_path(Kind::Write, path, reach);
            if let Some(input) = self.context.input.clone() {
                self.note_content(path, &input);
            }
        }
        for word in reading.words_with(Role::MayWrite) {
            self.may_write(word);
        }
        for folder in reading.words_with(Role::OutputFolder) {
            self.use_path(Kind::Write, &something_in(folder), Reach::Path);
        }
        if let Some(patch) = self
            .context
            .input
            .clone()
            .filter(|_| reading.has(Trait::AppliesPatch))
        {
            for (path, _) in paths_in_patch(&patch.to_string()) {
                self.use_path(Kind::Write, &Word::new(path), Reach::Path);
            }
        }
        for path in reading.words_with(Role::Delete) {
            if !self.moves_into_itself(path, reading) {
                self.use_path(Kind::Delete, path, reach);
            }
        }
        if reading.has(Trait::Links) {
            // What a link leads to can be changed through it, under another name.
            for path in reading.words_with(Role::Read) {
                self.as_possible(|this| this.use_path(Kind::Write, path, Reach::Path));
            }
            if reading.words_with(Role::Destination).next().is_none() {
                self.copy_to(&Word::new("."), reading, reach);
            }
        }
    }

    /// Such a move fails, and changes nothing.
    fn moves_into_itself(&self, source: &Word, reading: &Reading<'_>) -> bool {
        let folder = self
            .state
            .folder
            .as_ref()
            .map(|folder| folder.real.as_path());
        let Some(source) = source
            .path_from(folder)
            .filter(|_| reading.has(Trait::Renames))
        else {
            return false;
        };
        let real = |path: &Path| real_path(self.around.files, path);
        let is_link = self.around.files.link_target(&source).is_some();
        let mut destinations = reading.words_with(Role::Destination).peekable();
        let is_inside = |word: &Word| {
            word.path_from(folder)
                .is_some_and(|path| real(&path).starts_with(real(&source)))
        };
        !is_link && destinations.peek().is_some() && destinations.all(is_inside)
    }

    /// The sources land inside a destination that is a folder, and otherwise take its place.
    fn copy_to(&mut self, destination: &Word, reading: &Reading<'_>, reach: Reach) {
        let files = self.around.files;
        let operands = reading
            .operands()
            .filter(|one| one.role != Role::Destination);
        let sources: Vec<&Word> = operands.map(|source| &source.word).collect();
        let is_replaced = self
            .absolute(destination)
            .is_some_and(|path| !files.is_folder(&path));
        let mut landings = vec![(
            destination.clone(),
            if is_replaced { reach } else { Reach::Path },
        )];
        for source in sources
            .iter()
            .filter(|source| !self.moves_into_itself(source, reading))
        {
            let name = last_name(source);
            let ends_with_slash = source.to_string().ends_with('/');
            if name.is(".")
                || name.is("..")
                || ends_with_slash && reading.has(Trait::SlashMeansContents)
            {
                landings.push((something_in(destination), Reach::Path));
                continue;
            }
            // Only a known name tells of a folder that it is merged with. `mv a/* /` would reach all.
            let reach = if name.known().is_some() && !is_replaced {
                reach
            } else {
                Reach::Path
            };
            landings.push((Word::join([destination, &name], "/"), reach));
        }
        let written = self.written_contents(sources.iter().copied());
        let copied = Word::made_from(sources.into_iter().chain(&written));
        for (path, reach) in landings {
            self.note_content(&path, &copied);
            self.use_path(Kind::Write, &path, reach);
            if reading.has(Trait::Links) && !path.is(".") {
                self.record(Kind::Link(path));
            }
        }
    }

    /// What a known program prints. `printed` stands for its output in general.
    pub(super) fn printed_by(&mut self, reading: &Reading<'_>, printed: Word) -> Word {
        if reading.has(Trait::PrintsFiles) && !reading.has_any_option() {
            let files: Vec<_> = reading.words_with(Role::Read).collect();
            match (files.as_slice(), &self.context.input) {
                ([], Some(input)) => return (**input).clone(),
                ([file], _) if self.absolute(file).is_some() && !file.is("-") => {
                    return self.content_of(file);
                }
                _ => {}
            }
        }
        let written = self.written_contents(reading.words_with(Role::Read));
        let names = reading.words_with(Role::PrintedName);
        Word::made_from(names.chain([&printed]).chain(&written))
    }

    pub(super) fn absolute(&self, path: &Word) -> Option<PathBuf> {
        let folder = self.state.folder.as_ref();
        let folder = folder.map(|folder| folder.real.as_path());
        Some(tidy(&path.path_from(folder)?))
    }
}
