//! One module for each thing that an editor asks for.

pub mod audit;
pub mod completion;
pub mod diagnostics;
pub mod fixes;
pub mod formatting;
pub mod graph;
pub mod hover;
pub mod missing_files;
pub mod navigation;
pub mod outline;
pub mod rename;
pub mod tests;
pub mod tokens;
pub mod verdicts;

use std::collections::HashMap;

use skillguard_compiler::{Analysis, FileId, Location, SourceFile};
use tower_lsp_server::ls_types::Position;

use crate::positions;
use crate::workspace::{View, Workspace};

/// A place in a file, as one analysis saw it.
pub struct Cursor<'a> {
    pub workspace: &'a Workspace,
    pub analysis: &'a Analysis,
    /// Which of the analysis's files `file` is.
    pub id: FileId,
    pub file: &'a SourceFile,
    /// In bytes.
    pub offset: usize,
}

impl<'a> Cursor<'a> {
    pub fn new(workspace: &'a Workspace, view: &'a View, position: Position) -> Cursor<'a> {
        let offset = positions::offset(view.file(), position);
        Cursor {
            workspace,
            analysis: &view.analysis,
            id: view.id,
            file: view.file(),
            offset,
        }
    }

    /// Whether the cursor is in the stretch of text, or at one of its ends.
    pub fn is_on(&self, at: Location) -> bool {
        at.file == self.id && at.span.touches(self.offset)
    }

    /// The entry of an index that the cursor is on. Of two, the one that starts later.
    pub fn find<T, S>(&self, index: &'a HashMap<Location, T, S>) -> Option<(Location, &'a T)> {
        let here = index.iter().filter(|(at, _)| self.is_on(**at));
        let (at, found) = here.max_by_key(|(at, _)| **at)?;
        Some((*at, found))
    }
}
