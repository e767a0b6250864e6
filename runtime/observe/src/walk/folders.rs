//! Follows the working folder through `cd`, `pushd` and `popd`.

use super::Walker;
use super::state::Folder;
use super::variables::item_at;
use crate::operation::Kind;
use crate::surroundings::{real_path, tidy};
use crate::word::{Extent, Origin, Word};

impl Walker<'_> {
    pub(super) fn change_folder(&mut self, options: &str, operands: &[Word]) {
        let target = match operands {
            [] => item_at(&self.variable("HOME"), 0),
            [target] if !target.is("-") && !self.state.variables.contains_key("CDPATH") => {
                target.clone()
            }
            _ => Word::anything(),
        };
        let before = self.state.folder.clone();
        self.enter(&target, options.contains('P'));
        self.state.variables.remove("PWD");
        if !self.is_surely_there() {
            self.folder_if_failed = Some(before);
        }
    }

    pub(super) fn push_folder(&mut self, options: &str, operands: &[Word]) {
        let before = self.state.folder.clone();
        if options.is_empty() && operands.len() == 1 {
            self.change_folder(options, operands);
        } else {
            self.enter(&Word::anything(), false);
        }
        if self.is_surely_there() {
            self.state.pushed_folders.push(before);
        } else {
            self.state.pushed_folders.clear();
        }
    }

    pub(super) fn pop_folder(&mut self, arguments: &[Word]) {
        if !arguments.is_empty() {
            self.state.pushed_folders.clear();
        }
        self.state.lose_folder();
        self.state.folder = self.state.pushed_folders.pop().flatten();
    }

    /// Makes `target` the working folder. A program resolves its links first, and `cd` does not.
    pub(super) fn enter(&mut self, target: &Word, resolves_links_first: bool) {
        let files = self.around.files;
        let target = &*self.respelled(target);
        let vague = self.vague_folder_at(target);
        let current = self.state.folder.as_ref().map(|folder| &folder.logical);
        self.state.folder = target.path_from(current.map(AsRef::as_ref)).map(|path| {
            let logical = if resolves_links_first {
                real_path(files, &path)
            } else {
                tidy(&path)
            };
            Folder {
                real: real_path(files, &logical),
                logical,
            }
        });
        self.state.vague_folder = vague.filter(|_| self.state.folder.is_none());
        let real = self.state.folder.as_ref().map(|folder| folder.real.clone());
        let real = real.unwrap_or_default();
        self.spend(16 * real.as_os_str().len());
        self.observation.folders.push(real);
    }

    /// The absolute form of `target`, if at least its start is known.
    fn vague_folder_at(&self, target: &Word) -> Option<Word> {
        let current = self
            .state
            .folder
            .as_ref()
            .and_then(|folder| folder.real.to_str());
        let target = self.in_vague_folder(target);
        if target.known_start().starts_with('/') {
            Some(target)
        } else {
            Some(Word::join([&Word::new(current?), &target], "/"))
                .filter(|_| !target.may_start_anywhere())
        }
    }

    /// A relative path with what is known of the working folder before it, if that is not all of it.
    pub(super) fn in_vague_folder(&self, path: &Word) -> Word {
        let path = &*self.respelled(path);
        let is_relative = !path.known_start().starts_with('/') && !path.may_start_anywhere();
        let folder = self.state.vague_folder.as_ref().filter(|_| is_relative);
        Word::join(folder.into_iter().chain([path]), "/")
    }

    /// Whether the working folder exists, and the call has deleted nothing that could hold it.
    fn is_surely_there(&mut self) -> bool {
        self.spend(self.observation.operations.len());
        let Some(folder) = &self.state.folder else {
            // `mktemp` has just made it.
            let last = self
                .state
                .vague_folder
                .as_ref()
                .and_then(|folder| folder.parts().last());
            return last.is_some_and(|part| {
                part.extent() == Some(Extent::Name) && *part.origin() == Origin::Computed
            });
        };
        let is_deleted = self.observation.operations.iter().any(|operation| {
            let Kind::Delete(deleted) = &operation.kind else {
                return false;
            };
            let path = deleted.path.path_from(operation.cwd.as_deref());
            path.is_none_or(|path| folder.real.starts_with(tidy(&path)))
        });
        !is_deleted && self.around.files.is_folder(&folder.real)
    }

    /// What `pwd` prints.
    pub(super) fn printed_folder(&self, options: &str) -> Option<Word> {
        let folder = self.state.folder.as_ref()?;
        let path = match options {
            "" | "L" => &folder.logical,
            "P" => &folder.real,
            _ => return None,
        };
        Some(Word::new(format!("{}\n", path.to_str()?)))
    }
}
