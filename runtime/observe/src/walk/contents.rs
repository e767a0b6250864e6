//! Follows text through files: what the call writes into one, it may read or run later.

use std::path::PathBuf;

use super::expand::DESCRIPTOR_FOLDER;
use super::{Walker, something_printed};
use crate::word::{Extent, Origin, Word};

/// A file, as far as it is known before the call runs.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum File {
    At(PathBuf),
    /// Its folder is not known.
    Named(String),
    Unknown,
}

impl File {
    fn may_be(&self, other: &File) -> bool {
        match (self, other) {
            (File::Unknown, _) | (_, File::Unknown) => true,
            (File::At(path), File::Named(name)) | (File::Named(name), File::At(path)) => {
                path.ends_with(name)
            }
            (File::At(_), File::At(_)) | (File::Named(_), File::Named(_)) => self == other,
        }
    }
}

impl Walker<'_> {
    /// The text of a file, which is unknown.
    pub(super) fn content_of(&mut self, path: &Word) -> Word {
        if let Some(output) = path.strip_prefix(DESCRIPTOR_FOLDER)
            && output.known().is_none()
        {
            return output;
        }
        let written = self.written_content(path).unwrap_or_default();
        let Some(absolute) = self.absolute(path) else {
            return Word::made_from([path, &something_printed(), &written]);
        };
        let mut content = Word::unknown(Extent::Text, Origin::File(absolute));
        content.append(&written);
        content
    }

    /// Notes that `content` goes into a file, beside what the call has put there before.
    pub(super) fn note_content(&mut self, path: &Word, content: &Word) {
        if self.spend(content.size()) {
            let file = self.file_at(path);
            let both = Word::made_from(self.written.get(&file).into_iter().chain([content]));
            self.written.insert(file, both);
        }
    }

    /// What the call has put into the files that `path` may lead to.
    pub(super) fn written_content(&mut self, path: &Word) -> Option<Word> {
        if self.written.is_empty() || !self.spend(self.written.len()) {
            return None;
        }
        let wanted = self.file_at(path);
        let found = self.written.iter().filter(|(file, _)| file.may_be(&wanted));
        let contents: Vec<_> = found.map(|(_, content)| content).collect();
        (!contents.is_empty()).then(|| Word::made_from(contents))
    }

    /// The same for several paths, such as those that a program reads.
    pub(super) fn written_contents<'w>(
        &mut self,
        paths: impl Iterator<Item = &'w Word>,
    ) -> Vec<Word> {
        paths
            .filter_map(|path| self.written_content(path))
            .collect()
    }

    fn file_at(&self, path: &Word) -> File {
        match (self.absolute(path), path.file_name().known()) {
            (Some(path), _) => File::At(path),
            (None, Some(name)) => File::Named(name.to_owned()),
            (None, None) => File::Unknown,
        }
    }
}
