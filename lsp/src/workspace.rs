//! The open documents and the known policies. A clone is a cheap snapshot.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skillguard_compiler::{
    Analysis, BuiltIn, Disk, Edit, FileId, Files, Location, POLICY_FILE, ReadError, SourceFile,
    Sources, is_skipped_folder, normalize,
};
use tower_lsp_server::ls_types::{
    self as lsp, TextDocumentContentChangeEvent, TextDocumentItem, TextEdit, Uri,
};
use walkdir::{DirEntry, WalkDir};

use crate::positions;
use crate::root::Root;

/// How much of each folder is searched for policies. Someone may open their whole home folder.
const MAX_SEARCHED_ENTRIES: usize = 200_000;

/// A file that is open in the editor.
#[derive(Clone)]
pub struct Document {
    /// As the client spelled it.
    pub uri: Uri,
    pub version: i32,
    /// Its text as it stands, not parsed.
    pub file: Arc<SourceFile>,
    /// Whether it is in the policy language. If not, it may be a schema or a fixture.
    pub is_policy: bool,
}

#[derive(Clone, Default)]
pub struct Workspace {
    /// The folders that the editor has open.
    pub folders: Vec<PathBuf>,
    pub documents: HashMap<PathBuf, Document>,
    /// The policies that were found in the folders.
    found: Arc<BTreeSet<PathBuf>>,
    /// One for each of those, and for each open policy.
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

/// The path that a `file:` URI names.
pub fn file_path(uri: &Uri) -> Option<PathBuf> {
    if !uri.scheme().as_str().eq_ignore_ascii_case("file") {
        return None;
    }
    Some(normalize(&uri.to_file_path()?))
}

/// The first entries of a walk, without folders such as `node_modules` and without what cannot be read.
pub fn searched_entries(walk: WalkDir, max_entries: usize) -> impl Iterator<Item = DirEntry> {
    walk.into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_skipped_folder(entry.file_name()))
        .take(max_entries)
        .flatten()
}

/// The skills' policy files in and below the folders.
pub fn find_policies(folders: &[PathBuf]) -> BTreeSet<PathBuf> {
    let mut policies = BTreeSet::new();
    for folder in folders {
        for entry in searched_entries(WalkDir::new(folder), MAX_SEARCHED_ENTRIES) {
            if entry.file_name() == POLICY_FILE {
                policies.insert(entry.into_path());
            }
        }
    }
    policies
}

fn unparsed(path: &Path, text: String) -> Arc<SourceFile> {
    Arc::new(SourceFile::unparsed(path.to_owned(), text))
}

/// The text of a file after one change. A change with no range replaces all of it.
fn changed_text(file: &SourceFile, change: TextDocumentContentChangeEvent) -> String {
    let Some(range) = change.range else {
        return change.text;
    };
    let span = positions::span(file, range);
    [
        &file.text[..span.start],
        &change.text,
        &file.text[span.end..],
    ]
    .concat()
}

impl Workspace {
    /// The path that the compiler knows a document by. A buffer that is no file is given one in the
    /// first folder, so that it can name the schemas there.
    pub fn path_of(&self, uri: &Uri) -> PathBuf {
        if let Some(path) = file_path(uri) {
            return path;
        }
        // An open buffer keeps its path, even if the folders have changed since.
        if let Some((path, _)) = self.documents.iter().find(|(_, open)| open.uri == *uri) {
            return path.clone();
        }
        let folder = self
            .folders
            .first()
            .map_or(Path::new("/"), PathBuf::as_path);
        let name = uri
            .as_str()
            .replace('%', "%25")
            .replace('/', "%2F")
            .replace(':', "%3A");
        folder.join(name)
    }

    /// The URI of a path: as the client spelled it, if it has.
    pub fn uri_of(&self, path: &Path) -> Option<Uri> {
        match self.documents.get(path) {
            Some(document) => Some(document.uri.clone()),
            None => match BuiltIn::at(path) {
                Some(built_in) => Uri::from_file_path(copy_on_disk(built_in)?),
                None => Uri::from_file_path(path),
            },
        }
    }

    /// Like `change` and `close`, this returns the document's path.
    pub fn open(&mut self, item: TextDocumentItem) -> PathBuf {
        let path = self.path_of(&item.uri);
        let has_extension = path.extension().is_some_and(|found| found == "skillguard");
        let is_policy = item.language_id == "skillguard" || has_extension;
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
            document.file = unparsed(&path, changed_text(&document.file, change));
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

    /// Makes a root for each open or found policy. One that is there already keeps its analysis.
    fn update_roots(&mut self) {
        let mut roots = BTreeMap::new();
        for path in self.open_policies().chain(&*self.found) {
            let root = match self.roots.get(path) {
                Some(known) => known.clone(),
                None => Arc::new(Root::new(path.clone())),
            };
            roots.insert(path.clone(), root);
        }
        self.roots = Arc::new(roots);
    }

    /// Whether making or deleting this file or folder can change which policies there are.
    pub fn may_hold_policies(&self, path: &Path) -> bool {
        let is_searched = |inside: &Path| !inside.iter().any(is_skipped_folder);
        let mut below_folders = self
            .folders
            .iter()
            .filter_map(|folder| path.strip_prefix(folder).ok());
        path.ends_with(POLICY_FILE)
            || self.found.iter().any(|policy| policy.starts_with(path))
            || (below_folders.any(is_searched) && path.is_dir())
    }

    pub fn open_policies(&self) -> impl Iterator<Item = &PathBuf> {
        let documents = self.documents.iter();
        documents
            .filter(|(_, document)| document.is_policy)
            .map(|(path, _)| path)
    }

    pub fn roots(&self) -> impl Iterator<Item = &Root> {
        self.roots.values().map(Arc::as_ref)
    }

    /// The file as each analysis that reads it saw it. Those of skills come first, because an
    /// imported file has no types when it is analysed alone.
    pub fn views(&self, path: &Path) -> Vec<View> {
        let mut views = Vec::new();
        for root in self.roots() {
            if let Ok(analysis) = root.analysis(self, |input| input == path)
                && let Some(id) = analysis.sources.find(path)
            {
                views.push(View { analysis, id });
            }
        }
        views.sort_by_key(|view| (view.analysis.is_library, view.id != FileId::MAIN));
        views
    }

    /// Like [`Workspace::views`], but there are none of an open file that is no policy.
    pub fn policy_views(&self, uri: &Uri) -> Vec<View> {
        let path = self.path_of(uri);
        if self
            .documents
            .get(&path)
            .is_some_and(|open| !open.is_policy)
        {
            return Vec::new();
        }
        self.views(&path)
    }

    /// The compiler's location as the protocol's.
    pub fn location(&self, sources: &Sources, at: Location) -> Option<lsp::Location> {
        let file = &sources[at.file];
        let range = positions::range(file, at.span);
        Some(lsp::Location::new(self.uri_of(&file.path)?, range))
    }

    /// The compiler's edits as the protocol's. Each comes with the analysis that its place is in.
    #[allow(clippy::mutable_key_type, reason = "a URI's hash never changes")]
    pub fn edit<'a>(
        &self,
        edits: impl IntoIterator<Item = (&'a Analysis, &'a Edit)>,
    ) -> lsp::WorkspaceEdit {
        let mut changes: HashMap<Uri, Vec<TextEdit>> = HashMap::new();
        for (analysis, edit) in edits {
            if let Some(lsp::Location { uri, range }) = self.location(&analysis.sources, edit.at) {
                let edit = TextEdit::new(range, edit.text.clone());
                changes.entry(uri).or_default().push(edit);
            }
        }
        lsp::WorkspaceEdit::new(changes)
    }
}

/// The open documents, over the disk.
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

/// A file with the source of a built-in policy, for an editor to open. It is only there to be read.
fn copy_on_disk(built_in: BuiltIn) -> Option<PathBuf> {
    let folder = dirs::cache_dir()?
        .join("skillc")
        .join(env!("CARGO_PKG_VERSION"));
    let file = folder.join(built_in.name).with_extension("skillguard");
    std::fs::create_dir_all(file.parent()?).ok()?;
    if std::fs::read_to_string(&file).ok().as_deref() != Some(built_in.source) {
        std::fs::write(&file, built_in.source).ok()?;
    }
    Some(file)
}
