//! The place at which completion is asked for.

use std::path::PathBuf;

use skillguard_compiler::{Analysis, FileId, Location, SourceFile};

/// A place in a file, as one analysis saw it.
pub struct Cursor<'a> {
    pub analysis: &'a Analysis,
    /// Which of the analysis's files `file` is.
    pub id: FileId,
    pub file: &'a SourceFile,
    /// In bytes.
    pub offset: usize,
    /// Lists the files in and below the folder of `file`; it may list others too. It is called only
    /// after `import`, since it may have to search a disk.
    pub nearby_files: &'a dyn Fn() -> Vec<PathBuf>,
}

impl Cursor<'_> {
    /// Whether the cursor is in the stretch of text, or at one of its ends.
    pub(crate) fn is_on(&self, at: Location) -> bool {
        at.file == self.id && at.span.touches(self.offset)
    }
}
