//! Records where the files land that a program copies, moves or links.

use std::path::Path;

use super::Walker;
use super::paths::something_in;
use crate::contact::is_remote_path;
use crate::operation::{Basis, Kind, PathUse, Reach};
use crate::programs::{Reading, Role, Trait};
use crate::surroundings::real_path;
use crate::word::{Extent, Origin, Word};

impl Walker<'_> {
    /// Such a move fails, and changes nothing.
    pub(super) fn moves_into_itself(&self, source: &Word, reading: &Reading<'_>) -> bool {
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

    /// The sources land inside a destination that is a folder, and otherwise take its place. Both are
    /// recorded, since the call may make or remove the folder first. The less likely one is a guess.
    pub(super) fn copy_to(&mut self, destination: &Word, reading: &Reading<'_>, reach: Reach) {
        let files = self.around.files;
        let operands = reading
            .operands()
            .filter(|one| one.role != Role::Destination);
        let sources: Vec<&Word> = operands.map(|source| &source.word).collect();
        let is_replaced = self
            .absolute(destination)
            .is_some_and(|path| !files.is_folder(&path));
        let is_folder = !is_replaced || sources.len() > 1 || destination.to_string().ends_with('/');
        let is_known = destination.known().is_some();
        let (own_reach, inner_reach) = if is_replaced {
            (reach, Reach::Path)
        } else {
            (Reach::Path, reach)
        };
        let mut landings = vec![(PathUse::new(destination, own_reach), is_known && is_folder)];
        for source in &sources {
            if !self.moves_into_itself(source, reading) {
                let inside = self.landing_inside(destination, source, reading, inner_reach);
                landings.push((inside, is_known && !is_folder));
            }
        }
        let written = self.written_contents(sources.iter().copied());
        let copied = Word::made_from(sources.into_iter().chain(&written));
        for (landing, is_guess) in landings {
            let path = landing.path.clone();
            self.note_content(&path, &copied);
            if is_guess {
                let guess = PathUse {
                    basis: Basis::Guess,
                    ..landing
                };
                self.as_possible(|this| this.record_path(Kind::Write, guess));
            } else {
                self.record_path(Kind::Write, landing);
            }
            if reading.has(Trait::Links) && !path.is(".") {
                self.record(Kind::Link(path));
            }
        }
    }

    /// Where one source lands in a folder.
    fn landing_inside(
        &mut self,
        folder: &Word,
        source: &Word,
        reading: &Reading<'_>,
        reach: Reach,
    ) -> PathUse {
        // The path of a remote source starts after its colon.
        let is_remote = reading.has(Trait::RemotePaths) && is_remote_path(source);
        let remote_path = source
            .split_once(":")
            .filter(|_| is_remote)
            .map(|(_, path)| path);
        let name = remote_path.as_ref().unwrap_or(source).last_name();
        let means_contents =
            source.to_string().ends_with('/') && reading.has(Trait::SlashMeansContents);
        if name.is(".") || name.is("..") || means_contents {
            self.delete_extra_files(folder, reading);
            return PathUse::new(&something_in(folder), Reach::Path);
        }
        let landing = Word::join([folder, &name], "/");
        self.delete_extra_files(&landing, reading);
        // Only a known name tells of a folder that it is merged with. `mv a/* /` would reach all.
        PathUse::new(
            &landing,
            if name.known().is_some() {
                reach
            } else {
                Reach::Path
            },
        )
    }

    /// A mirror loses whatever its source lacks, which may be all that it holds.
    fn delete_extra_files(&mut self, mirror: &Word, reading: &Reading<'_>) {
        if reading.has(Trait::Mirrors) {
            let each_name = Word::unknown(Extent::FileNames, Origin::Computed);
            let contents = Word::join([mirror, &each_name], "/");
            self.as_possible(|this| this.use_path(Kind::Delete, &contents, Reach::Tree));
        }
    }
}
