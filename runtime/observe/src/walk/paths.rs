//! Records what a program does to the paths that it is given.

use std::path::PathBuf;

use super::Walker;
use super::expand::DESCRIPTOR_FOLDER;
use crate::contact::is_remote_path;
use crate::operation::{Basis, Kind, PathUse, Reach};
use crate::programs::{Reading, Role, Trait};
use crate::surroundings::tidy;
use crate::tool::{is_no_file, named_below, paths_in_patch};
use crate::word::{Extent, Origin, Word};

/// If this is set, its folder is as good as the one in `${TMPDIR:-/tmp}`.
pub(super) const TEMPORARY_VARIABLE: &str = "TMPDIR";

/// A file of unknown name in `folder`.
pub(super) fn something_in(folder: &Word) -> Word {
    Word::join(
        [folder, &Word::unknown(Extent::Text, Origin::Computed)],
        "/",
    )
}

/// The words that have this role and are paths on this machine.
fn local_paths<'r>(reading: &'r Reading<'_>, role: Role) -> impl Iterator<Item = &'r Word> {
    let may_be_remote = reading.has(Trait::RemotePaths);
    reading
        .words_with(role)
        .filter(move |word| !(may_be_remote && is_remote_path(word)))
}

impl Walker<'_> {
    pub(super) fn use_path(&mut self, kind: fn(PathUse) -> Kind, path: &Word, reach: Reach) {
        self.record_path(kind, PathUse::new(path, reach));
    }

    /// Records the use, and then the same for each value that its path may have.
    pub(super) fn record_path(&mut self, kind: fn(PathUse) -> Kind, mut used: PathUse) {
        let is_stream = used.path.known_start().starts_with(DESCRIPTOR_FOLDER);
        if used.path.known().is_some_and(is_no_file) || is_stream || !self.spend(used.path.size()) {
            return;
        }
        let choices = used.path.choices();
        let basis = match used.basis {
            Basis::Guess => Basis::Guess,
            Basis::Named | Basis::Choice | Basis::Summary => Basis::Choice,
        };
        if !choices.is_empty() && self.has_only_choices(&used.path) {
            used.basis = Basis::Summary;
        }
        used.path = self.in_vague_folder(&used.path);
        self.record(kind(used.clone()));
        for choice in choices {
            let path = self.in_vague_folder(&choice);
            self.as_possible(|this| {
                this.record(kind(PathUse {
                    path,
                    basis,
                    ..used.clone()
                }));
            });
        }
    }

    fn has_only_choices(&self, path: &Word) -> bool {
        path.unknown_origins().all(|origin| match origin {
            Origin::Choice(_) | Origin::Computed | Origin::Written => true,
            Origin::Output(index) => self.listings.contains(index),
            Origin::Variable(name) => {
                name == TEMPORARY_VARIABLE || self.read_variables.contains(name)
            }
            Origin::Argument | Origin::File(_) | Origin::Anywhere => false,
        })
    }

    /// For a word that may be a path or just text. A sentence that ends with a path is no path.
    pub(super) fn guess_path(&mut self, kind: fn(PathUse) -> Kind, word: &Word) {
        let text = word.to_string();
        let first_name = text.split('/').next().unwrap_or_default();
        if !first_name.contains(char::is_whitespace) && !text.contains('\n') {
            let guess = PathUse {
                basis: Basis::Guess,
                ..PathUse::new(word, Reach::Path)
            };
            self.as_possible(|this| this.record_path(kind, guess));
        }
    }

    /// For a word of which nothing is known: it may be a file that is changed, or a URL.
    pub(super) fn may_write(&mut self, word: &Word) {
        self.guess_path(Kind::Write, word);
        self.may_fetch(word);
    }

    pub(super) fn write_inside(&mut self, folder: &Word) {
        self.use_path(Kind::Write, &something_in(folder), Reach::Path);
    }

    pub(super) fn use_paths(&mut self, reading: &Reading<'_>, words: &[Word]) {
        let reach = if reading.has(Trait::Recursive) {
            Reach::Tree
        } else {
            Reach::Path
        };
        self.read_paths(reading, reach);
        for destination in local_paths(reading, Role::Destination) {
            self.copy_to(destination, reading, reach);
        }
        self.write_paths(reading, words, reach);
        for path in local_paths(reading, Role::Delete) {
            if !self.moves_into_itself(path, reading) {
                self.use_path(Kind::Delete, path, reach);
            }
        }
        if reading.has(Trait::Links) {
            // What a link leads to can be changed through it, under another name.
            for path in reading.words_with(Role::Read) {
                self.guess_path(Kind::Write, path);
            }
            if reading.words_with(Role::Destination).next().is_none() {
                self.copy_to(&Word::new("."), reading, reach);
            }
        }
    }

    fn read_paths(&mut self, reading: &Reading<'_>, reach: Reach) {
        let is_copied = reading.has(Trait::Copies);
        let mut paths = Vec::from_iter(local_paths(reading, Role::Read).cloned());
        // What is moved can be read in its new place.
        if is_copied || reading.has(Trait::EndsWithDestination) {
            paths.extend(local_paths(reading, Role::Delete).cloned());
        }
        let searches_here = reading.has(Trait::SearchesHere) && reach == Reach::Tree;
        let has_operand = reading.operands().any(|one| one.role == Role::Read);
        if searches_here
            && !has_operand
            && self.context.input.is_none()
            && !reading.has(Trait::ListsPaths)
        {
            paths.push(Word::new("."));
        }
        // A `!` turns a glob for what is read into one for what is not.
        let (negated, included): (Vec<_>, Vec<_>) = reading
            .words_with(Role::Included)
            .partition(|glob| glob.known_start().starts_with('!'));
        let left_out = reading
            .words_with(Role::LeftOut)
            .chain(negated)
            .filter_map(Word::known);
        let left_out = Vec::from_iter(left_out.map(|glob| glob.trim_start_matches('!').to_owned()));
        let reach = if reading.has(Trait::Links) {
            Reach::Tree
        } else {
            reach
        };
        let folder = reading.words_with(Role::SourceFolder).last();
        let size_of_filters = 32 * (included.len() + left_out.len())
            + left_out.iter().map(String::len).sum::<usize>();
        for path in paths {
            if !self.spend(size_of_filters) {
                return;
            }
            let folder = folder.filter(|_| !path.known_start().starts_with('/'));
            let path = Word::join(folder.into_iter().chain([&path]), "/");
            let read = PathUse {
                is_copied,
                left_out: left_out.clone(),
                ..PathUse::new(&path, reach)
            };
            self.record_path(Kind::Read, read);
            for glob in &included {
                self.use_path(Kind::Read, &named_below(&path, glob), Reach::Path);
            }
        }
        for word in reading.words_with(Role::MayRead) {
            // Git names a file of a commit as `HEAD:path`.
            self.guess_path(Kind::Read, &word.split(":").pop().unwrap_or_default());
        }
    }

    fn write_paths(&mut self, reading: &Reading<'_>, words: &[Word], reach: Reach) {
        let mut written = Vec::from_iter(reading.words_with(Role::Write));
        for operand in reading
            .operands()
            .filter(|_| reading.has(Trait::EditsInPlace))
        {
            if operand.role == Role::Read {
                written.push(&operand.word);
            } else if operand.role == Role::Unknown {
                written.extend(&words[operand.position..]);
            }
        }
        for path in written {
            self.use_path(Kind::Write, path, reach);
            if let Some(input) = self.context.input.clone() {
                self.note_content(path, &input);
            }
        }
        for word in reading.words_with(Role::MayWrite) {
            self.may_write(word);
        }
        // A download that is saved by its URL has a known name there.
        let names_its_file = reading.has(Trait::SavesByUrl) && reach == Reach::Path;
        for folder in reading
            .words_with(Role::OutputFolder)
            .filter(|folder| !folder.is("") && !names_its_file)
        {
            self.write_inside(folder);
        }
        if reading.has(Trait::Unpacks) && reading.words_with(Role::OutputFolder).next().is_none() {
            self.write_inside(&Word::new("."));
        }
        if reading.has(Trait::AppliesPatch) {
            let input = self.context.input.as_deref();
            let patches = Vec::from_iter(input.into_iter().chain(words).map(Word::to_string));
            for (path, kind) in patches.iter().flat_map(|patch| paths_in_patch(patch)) {
                self.use_path(kind, &Word::new(path), Reach::Path);
            }
        }
    }

    pub(super) fn absolute(&self, path: &Word) -> Option<PathBuf> {
        let folder = self.state.folder.as_ref();
        let folder = folder.map(|folder| folder.real.as_path());
        Some(tidy(&path.path_from(folder)?))
    }
}
