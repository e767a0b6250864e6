//! Loads JSON Schemas (draft-07 and 2020-12), following `$ref` across local files.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::Value;
use skillguard_grammar::ast::Span;

use super::document::{Document, Place, is_shared};
use super::locate::error_span;
use super::{Node, NodeId, Schemas, Type};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Report};
use crate::files::{FileId, Files, Location, ReadError, SourceFile, Sources, beside};

const MAX_FILES: usize = 1000;
/// Past this many errors, faults in schemas are counted and not reported. Finding the place of each
/// costs a pass over its file.
const MAX_REPORTED_ERRORS: usize = 100;

/// Reads the files of one policy, and gathers what comes of them: sources, types and diagnostics.
pub(crate) struct Loader<'a> {
    pub files: &'a dyn Files,
    pub sources: Sources,
    pub schemas: Schemas,
    pub report: Report,
    /// The schema files that have been read. One that is not valid JSON is `None`.
    documents: HashMap<FileId, Option<Rc<Document>>>,
    /// The node for each file and pointer, so that a schema that is referred to twice is read once.
    nodes_by_place: HashMap<(FileId, String), NodeId>,
    /// Nodes that have an id, and have not been read yet.
    unread: Vec<(NodeId, Place)>,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        Loader {
            files,
            sources: Sources::default(),
            schemas: Schemas::default(),
            report: Report::default(),
            documents: HashMap::new(),
            nodes_by_place: HashMap::new(),
            unread: Vec::new(),
        }
    }

    /// The text of a file that is named at `named_at`. A failure is reported there.
    pub fn read(&mut self, path: &Path, named_at: Location) -> Option<String> {
        let read = if self.sources.iter().count() < MAX_FILES {
            self.files.read_text(path)
        } else {
            let why = format!("a policy may read at most {MAX_FILES} files");
            Err(ReadError::Other(why))
        };
        match read {
            Ok(text) => Some(text),
            Err(why) => {
                let message = format!("cannot read `{}`: {why}", path.display());
                let unreadable = Diagnostic::new(Code::UnreadableFile, named_at, message)
                    .help("a path is relative to the file that names it");
                self.report.fail(unreadable)
            }
        }
    }

    /// The type of one of the compiler's schemas.
    pub fn built_in(&mut self, json: &str) -> Type {
        let root = serde_json::from_str(json).unwrap_or(Value::Bool(true));
        let place = Place::root_of(Document::new(None, root));
        self.load(place).unwrap_or_else(Type::any)
    }

    /// The type of the schema file that a policy names at `named_at`.
    pub fn schema_file(&mut self, name: &str, named_at: Location) -> Option<Type> {
        if name.contains("://") {
            return self.report.fail(remote_schema(named_at, name));
        }
        let path = beside(&self.sources[named_at.file].path, name);
        let document = self.document(&path, |_| named_at)?;
        self.load(Place::root_of(document))
    }

    /// The type of the schema at `place`, unless it or a schema that it refers to has an error.
    fn load(&mut self, place: Place) -> Option<Type> {
        self.build_type(|loader| {
            let root = loader.node_at(place);
            // A work list, because a chain of references can be as long as the file.
            while let Some((id, place)) = loader.unread.pop() {
                loader.schemas.nodes[id] = loader.read_node(&place);
            }
            root
        })
    }

    /// The node for the schema at `place`. A new one is only filled in later, by [`Loader::load`].
    pub(super) fn node_at(&mut self, place: Place) -> NodeId {
        let Some(file) = place.document.file else {
            return self.unread_node(place);
        };
        let key = (file, place.pointer.clone());
        if let Some(known) = self.nodes_by_place.get(&key) {
            return *known;
        }
        let id = self.unread_node(place);
        self.nodes_by_place.insert(key, id);
        id
    }

    fn unread_node(&mut self, place: Place) -> NodeId {
        let id = self.schemas.add(Node::default());
        self.unread.push((id, place));
        id
    }

    /// Reads a schema file, once. `named_at` is costly, so it is called only for a new file.
    fn document(
        &mut self,
        path: &Path,
        named_at: impl Fn(&Self) -> Location,
    ) -> Option<Rc<Document>> {
        if let Some(file) = self.sources.find(path)
            && let Some(known) = self.documents.get(&file)
        {
            return known.clone();
        }
        let text = self.read(path, named_at(self))?;
        let file = self
            .sources
            .add(SourceFile::unparsed(path.to_owned(), text));
        let document = match parse_strictly(&self.sources[file].text) {
            Ok(root) => Some(Document::new(Some(file), root)),
            Err((span, why)) => {
                let message = format!("this schema cannot be read: {why}");
                let broken = Diagnostic::new(Code::BadSchema, file.at(span), message)
                    .help("a schema is strict JSON: no comments, trailing commas or repeated keys");
                self.report.fail(broken)
            }
        };
        self.documents.insert(file, document.clone());
        document
    }

    fn location(&self, place: &Place) -> Location {
        place.origin().location(&self.sources).unwrap_or_default()
    }

    /// Reports a fault in a schema.
    pub(super) fn bad_schema(&mut self, place: &Place, message: String) {
        if self.report.errors > MAX_REPORTED_ERRORS {
            self.report.count_error();
        } else {
            let at = self.location(place);
            self.report
                .add(Diagnostic::new(Code::BadSchema, at, message));
        }
    }

    /// Where the `$ref` of the schema at `from` leads.
    pub(super) fn resolve(&mut self, from: &Place, reference: &str) -> Option<Place> {
        let written = from.child("$ref");
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let base = if let Some(place) = self.find_id(&from.document, &from.uri_of(address)) {
            place
        } else if is_absolute(address) {
            let at = self.location(&written);
            return self.report.fail(remote_schema(at, reference));
        } else {
            let from_path = &self.sources[from.document.file?].path;
            let path = beside(from_path, &percent_decoded(address));
            Place::root_of(self.document(&path, |loader| loader.location(&written))?)
        };
        if let Some(target) = base.follow(&percent_decoded(fragment)) {
            return Some(target);
        }
        self.bad_schema(
            &written,
            format!("the reference `{reference}` points at nothing"),
        );
        None
    }

    /// The schema whose `$id` is `uri`. It is looked for in `from`, and then in the other files that
    /// have been read.
    fn find_id(&self, from: &Rc<Document>, uri: &str) -> Option<Place> {
        let own = Place::named(from, uri);
        if own.is_some() || !is_shared(uri) {
            return own;
        }
        let documents = self.documents.values().flatten();
        documents
            .filter_map(|document| Place::named(document, uri))
            .min_by_key(|place| place.document.file)
    }
}

/// Parses JSON and refuses repeated keys, which serde_json lets through. The error is where the
/// fault lies, and what it is.
fn parse_strictly(text: &str) -> Result<Value, (Span, String)> {
    let root = serde_json::from_str(text).map_err(|error| {
        // The diagnostic shows the place, so its words need not.
        let place = format!(" at line {} column {}", error.line(), error.column());
        let why = error.to_string().replace(&place, "");
        (error_span(text, &error), why)
    })?;
    if let Err(flaw) = skillguard_core::validate(text) {
        let span = Span::new(flaw.offset, flaw.offset + 1);
        return Err((span, format!("it {}", flaw.problem)));
    }
    Ok(root)
}

fn is_absolute(address: &str) -> bool {
    address.contains(':') || address.starts_with("//")
}

fn percent_decoded(text: &str) -> String {
    percent_encoding::percent_decode_str(text)
        .decode_utf8_lossy()
        .into_owned()
}

fn remote_schema(at: Location, address: &str) -> Diagnostic {
    let message = format!("`{address}` is a remote schema, and those are never fetched");
    Diagnostic::new(Code::BadSchema, at, message)
        .help("save a copy beside the policy, and name it by a relative path")
}
