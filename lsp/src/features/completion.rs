//! Completion, with the files that an import may name taken from the disk and the open documents.

use std::path::{Path, PathBuf};

use tower_lsp_server::ls_types::CompletionItem;
use walkdir::{DirEntry, WalkDir};

use super::Cursor;
use crate::workspace::{Workspace, searched_entries};

/// How much of a policy's folder is searched. It may be someone's whole home folder.
const MAX_DEPTH: usize = 3;
const MAX_ENTRIES: usize = 10_000;

/// What to offer at the cursor. `snippets` is whether the client takes them.
pub fn complete(cursor: &Cursor<'_>, snippets: bool) -> Vec<CompletionItem> {
    let cursor = skillguard_completion::Cursor {
        analysis: cursor.analysis,
        id: cursor.id,
        file: cursor.file,
        offset: cursor.offset,
        nearby_files: &|| files_near(cursor.workspace, &cursor.file.path),
    };
    skillguard_completion::complete(&cursor, snippets)
}

/// The open policies, which may not be saved yet, and the files in and below the folder of `file`.
fn files_near(workspace: &Workspace, file: &Path) -> Vec<PathBuf> {
    let walk = WalkDir::new(file.parent().unwrap_or(file)).max_depth(MAX_DEPTH);
    let on_disk = searched_entries(walk, MAX_ENTRIES)
        .filter(|entry| !entry.file_type().is_dir())
        .map(DirEntry::into_path);
    workspace.open_policies().cloned().chain(on_disk).collect()
}
