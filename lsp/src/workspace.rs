//! The open documents and the known policies. A clone is a cheap snapshot.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillguard_compiler::{
    Analysis, Disk, Edit, FileId, Files, Location, POLICY_FILE, ReadError, SKIPPED_FOLDERS,
    SourceFile, Sources, normalize,
};
use tower_lsp_server::ls_types::{
    self as lsp, TextDocumentContentChangeEvent, TextDocumentItem, TextEdit, Uri,
};
use walkdir::WalkDir;

use crate::positions;
use crate::root::Root;

/// Someone may open their whole home folder.
const MAX_SEARCHED_ENTRIES: usize = 200_000;

#[derive(Clone)]
pub struct Document {
    pub uri: Uri,
    pub version: i32,
    pub file: Arc<SourceFile>,
    /// Otherwise it may be a schema or a fixture.
    pub is_policy: bool,
}

#[derive(Clone, Default)]
pub struct Workspace {
    pub folders: Vec<PathBuf>,
    pub documents: HashMap<PathBuf, Document>,
    /// The policies that were found in the folders.
    found: Arc<BTreeSet<PathBuf>>,
    roots: Arc<BTreeMap<PathBuf, Arc<Root>>>,
}

/// A file as one analysis saw it.
pub struct View {
    pub analysis: Arc<Analysis>,
    pub id: FileId,
}

impl View {
    pub fn file(&self) -> &SourceFile {
        &self.analysis.sources[self.id]
    }
}

pub fn file_path(uri: &Uri) -> Option<PathBuf> {
    uri.to_file_path()
        .filter(|_| uri.scheme().as_str().eq_ignore_ascii_case("file"))
        .map(|path| normalize(&path))
}

pub fn find_policies(folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let entries = folders.iter().flat_map(|folder| {
        let entered = |entry: &walkdir::DirEntry| {
            entry.depth() == 0
                || !SKIPPED_FOLDERS
                    .iter()
                    .any(|name| entry.file_name() == *name)
        };
        WalkDir::new(folder)
            .into_iter()
            .filter_entry(entered)
            .take(MAX_SEARCHED_ENTRIES)
            .flatten()
    });
    entries
        .filter(|entry| entry.file_name() == POLICY_FILE)
        .map(walkdir::DirEntry::into_path)
        .collect()
}

fn unparsed(path: &Path, text: String) -> Arc<SourceFile> {
    Arc::new(SourceFile::new(path.to_owned(), text, Default::default()))
}

impl Workspace {
    /// A buffer that is no file stands in the first folder, so that it can name the schemas there.
    pub fn path_of(&self, uri: &Uri) -> PathBuf {
        let open = || {
            self.documents
                .iter()
                .find(|(_, document)| document.uri == *uri)
                .map(|(path, _)| path.clone())
        };
        file_path(uri).or_else(open).unwrap_or_else(|| {
            let folder = self
                .folders
                .first()
                .map_or(Path::new("/"), PathBuf::as_path);
            folder.join(
                uri.as_str()
                    .replace('%', "%25")
                    .replace('/', "%2F")
                    .replace(':', "%3A"),
            )
        })
    }

    /// As the client spelled it, if it has.
    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        self.documents
            .get(path)
            .map(|document| document.uri.clone())
            .or_else(|| Uri::from_file_path(path))
    }

    pub fn open(&mut self, item: TextDocumentItem) -> PathBuf {
        let path = self.path_of(&item.uri);
        let is_policy = item.language_id == "skillguard"
            || path
                .extension()
                .is_some_and(|ending| ending == "skillguard");
        let document = Document {
            uri: item.uri,
            version: item.version,
            file: unparsed(&path, item.text),
            is_policy,
        };
        self.documents.insert(path.clone(), document);
        self.update_roots();
        path
    }

    pub fn change(
        &mut self,
        uri: &Uri,
        version: i32,
        changes: Vec<TextDocumentContentChangeEvent>,
    ) -> PathBuf {
        let path = self.path_of(uri);
        let Some(document) = self.documents.get_mut(&path) else {
            return path;
        };
        document.version = version;
        for change in changes {
            let text = match change
                .range
                .map(|range| positions::span(&document.file, range))
            {
                Some(span) => [
                    &document.file.text[..span.start],
                    &change.text,
                    &document.file.text[span.end..],
                ]
                .concat(),
                None => change.text,
            };
            document.file = unparsed(&path, text);
        }
        path
    }

    pub fn close(&mut self, uri: &Uri) -> PathBuf {
        let path = self.path_of(uri);
        self.documents.remove(&path);
        self.update_roots();
        path
    }

    pub fn set_found(&mut self, policies: BTreeSet<PathBuf>) {
        self.found = Arc::new(policies);
        self.update_roots();
    }

    fn update_roots(&mut self) {
        let open = self
            .documents
            .iter()
            .filter(|(_, document)| document.is_policy)
            .map(|(path, _)| path);
        let root = |path: &PathBuf| {
            self.roots
                .get(path)
                .cloned()
                .unwrap_or_else(|| Arc::new(Root::new(path.clone())))
        };
        self.roots = Arc::new(
            open.chain(&*self.found)
                .map(|path| (path.clone(), root(path)))
                .collect(),
        );
    }

    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        self.roots.values().map(Arc::as_ref)
    }

    /// The file in every analysis that reads it. Skills come first: alone, an imported file has no types.
    pub fn views(&self, path: &Path) -> Vec<View> {
        let analyses = self
            .roots()
            .filter_map(|root| root.analysis(self, |input| input == path).ok());
        let mut views: Vec<_> = analyses
            .filter_map(|analysis| {
                Some(View {
                    id: analysis.sources.find(path)?,
                    analysis,
                })
            })
            .collect();
        views.sort_by_key(|view| (view.analysis.is_library, view.id != FileId::MAIN));
        views
    }

    /// The same, but none for a file that is no policy.
    pub fn policy_views(&self, uri: &Uri) -> Vec<View> {
        let path = self.path_of(uri);
        if self
            .documents
            .get(&path)
            .is_some_and(|document| !document.is_policy)
        {
            return Vec::new();
        }
        self.views(&path)
    }

    pub fn location(&self, sources: &Sources, at: Location) -> Option<lsp::Location> {
        let file = &sources[at.file];
        Some(lsp::Location::new(
            self.uri_of(&file.path)?,
            positions::range(file, at.span),
        ))
    }

    #[allow(clippy::mutable_key_type, reason = "a URI's hash never changes")]
    pub fn edit<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a Analysis, &'a Edit)>,
    ) -> lsp::WorkspaceEdit {
        let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
        for (analysis, edit) in edits {
            if let Some(lsp::Location { uri, range }) = self.location(&analysis.sources, edit.at) {
                changes
                    .entry(uri)
                    .or_default()
                    .push(TextEdit::new(range, edit.text.clone()));
            }
        }
        lsp::WorkspaceEdit::new(changes)
    }
}

impl Files for Workspace {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        match self.documents.get(path) {
            // The lexer passes over a byte-order mark, and keeping it keeps the editor's columns.
            Some(document) if document.is_policy => Ok(document.file.text.clone()),
            Some(document) => Ok(document.file.text.trim_start_matches('\u{feff}').to_owned()),
            None => Disk.read_text(path),
        }
    }

    fn is_file(&self, path: &Path) -> bool {
        self.documents.contains_key(path) || Disk.is_file(path)
    }
}
