//! A JSON Schema file, and places in it.

use std::collections::HashMap;
use std::rc::Rc;

use fluent_uri::{Iri, IriRef};
use serde_json::Value;

use super::Origin;
use super::locate::child_pointer;
use crate::files::FileId;

/// The URI of a schema that has no `$id`. It has folders, so that `../a.json` is not `a.json`.
const NAMELESS: &str = "nameless:/1/2/3/4/5/6/7/8/";
/// Where a tool's definition has its schema: in MCP, and in the APIs of Anthropic and OpenAI.
const TOOL_SCHEMAS: [(&str, &str); 4] = [
    ("/name", "/inputSchema"),
    ("/name", "/input_schema"),
    ("/name", "/parameters"),
    ("/function/name", "/function/parameters"),
];
/// The keywords that hold values, in which an `$id` is no name.
const VALUE_KEYWORDS: [&str; 4] = ["const", "default", "enum", "examples"];
/// The keywords that hold schemas under keys of the author's, which may look like keywords.
const MAP_KEYWORDS: [&str; 6] = [
    "$defs",
    "definitions",
    "dependencies",
    "dependentSchemas",
    "patternProperties",
    "properties",
];

pub(super) struct Document {
    /// `None` for a built-in schema.
    pub file: Option<FileId>,
    pub root: Value,
    /// The JSON Pointer of its schema. That is empty, unless the file is a tool's definition.
    schema_pointer: String,
    names: Names,
    /// Whether keywords beside a `$ref` mean nothing, as is so up to draft-07.
    pub ignores_beside_ref: bool,
}

/// What the `$id` and `$anchor` keywords of a document say.
#[derive(Default)]
struct Names {
    /// The URI of each schema that has one, by its JSON Pointer. References inside it start there.
    bases: HashMap<String, String>,
    /// The JSON Pointer of each such URI, and of each anchor as `URI#name` and as `#name`.
    pointers: HashMap<String, String>,
    /// The keyword that gives a URI: `$id`, or `id` in draft-04.
    id_keyword: &'static str,
    ignores_beside_ref: bool,
}

impl Document {
    pub fn new(file: Option<FileId>, root: Value) -> Rc<Document> {
        let schema_pointer = tool_schema_in(&root).unwrap_or("");
        let schema = root.pointer(schema_pointer).unwrap_or(&root);
        let draft = schema["$schema"].as_str().unwrap_or("");
        let ignores_beside_ref = draft.contains("/draft-0");
        let is_draft_4 = draft.contains("/draft-04") && schema.get("$id").is_none();
        let mut names = Names {
            id_keyword: if is_draft_4 { "id" } else { "$id" },
            ignores_beside_ref,
            ..Names::default()
        };
        names.add_base(schema_pointer, NAMELESS.to_owned());
        names.find_in(schema, schema_pointer, NAMELESS);
        Rc::new(Document {
            file,
            schema_pointer: schema_pointer.to_owned(),
            root,
            names,
            ignores_beside_ref,
        })
    }
}

/// The JSON Pointer of the schema of a tool's input, if the file is a tool's whole definition.
fn tool_schema_in(root: &Value) -> Option<&'static str> {
    let is_there = |(name, schema): &(&str, &str)| {
        root.pointer(name).is_some_and(Value::is_string)
            && root.pointer(schema).is_some_and(Value::is_object)
    };
    let (_, schema) = TOOL_SCHEMAS.into_iter().find(is_there)?;
    root.get("properties").is_none().then_some(schema)
}

/// Whether the URI comes of an `$id` that is absolute, and so means the same in every file.
pub(super) fn is_shared(uri: &str) -> bool {
    uri.contains(':') && !uri.starts_with("nameless:")
}

/// The URI that `address` means below `base`. Text that is no URI stands for itself.
fn resolved(base: &str, address: &str) -> String {
    let resolve = || {
        let address = IriRef::parse(address).ok()?;
        address.resolve_against(&Iri::parse(base).ok()?).ok()
    };
    resolve().map_or_else(|| address.to_owned(), Iri::into_string)
}

impl Names {
    fn add_base(&mut self, pointer: &str, uri: String) {
        self.pointers.insert(uri.clone(), pointer.to_owned());
        self.bases.insert(pointer.to_owned(), uri);
    }

    /// Adds the names in the schema or list of schemas at `pointer`, which lies below `outer_base`.
    fn find_in(&mut self, value: &Value, pointer: &str, outer_base: &str) {
        for (position, item) in value.as_array().into_iter().flatten().enumerate() {
            let pointer = child_pointer(pointer, &position.to_string());
            self.find_in(item, &pointer, outer_base);
        }
        let Value::Object(keywords) = value else {
            return;
        };
        let base = self.add_own_names(value, pointer, outer_base);
        for (keyword, inner) in keywords {
            let pointer = child_pointer(pointer, keyword);
            if MAP_KEYWORDS.contains(&keyword.as_str()) {
                for (key, schema) in inner.as_object().into_iter().flatten() {
                    self.find_in(schema, &child_pointer(&pointer, key), &base);
                }
            } else if !VALUE_KEYWORDS.contains(&keyword.as_str()) {
                self.find_in(inner, &pointer, &base);
            }
        }
    }

    /// Adds the schema's URI and anchors, and gives the base of the references inside it.
    fn add_own_names(&mut self, schema: &Value, pointer: &str, outer_base: &str) -> String {
        let id = schema[self.id_keyword].as_str().unwrap_or("");
        let (address, fragment) = id.split_once('#').unwrap_or((id, ""));
        let mut base = outer_base.to_owned();
        if !address.is_empty() {
            let uri = resolved(outer_base, address);
            let is_top = self.bases.contains_key(pointer);
            if self.ignores_beside_ref && schema.get("$ref").is_some() && !is_top {
                self.pointers.entry(uri).or_insert(pointer.to_owned());
            } else {
                self.add_base(pointer, uri.clone());
                base = uri;
            }
        }
        let anchors = ["$anchor", "$dynamicAnchor"].map(|keyword| schema[keyword].as_str());
        for anchor in anchors.into_iter().flatten().chain([fragment]) {
            for name in [format!("{base}#{anchor}"), format!("#{anchor}")] {
                if !anchor.is_empty() {
                    self.pointers.insert(name, pointer.to_owned());
                }
            }
        }
        base
    }
}

/// A value within a document. There may be nothing there.
#[derive(Clone)]
pub(super) struct Place {
    pub document: Rc<Document>,
    pub pointer: String,
}

impl Place {
    /// The document's schema.
    pub fn root_of(document: Rc<Document>) -> Place {
        let pointer = document.schema_pointer.clone();
        Place { document, pointer }
    }

    /// The schema in the document whose `$id` is this URI, or that has this anchor.
    pub fn named(document: &Rc<Document>, name: &str) -> Option<Place> {
        let pointer = document.names.pointers.get(name)?.clone();
        let document = document.clone();
        Some(Place { document, pointer })
    }

    /// The URI of the nearest schema around this place that has one.
    fn base(&self) -> &str {
        let outwards = std::iter::successors(Some(self.pointer.as_str()), |pointer| {
            pointer.rsplit_once('/').map(|(outer, _)| outer)
        });
        let mut bases = outwards.filter_map(|pointer| self.document.names.bases.get(pointer));
        bases.next().map_or(NAMELESS, String::as_str)
    }

    /// The URI that an address means in a reference at this place. An empty one means the base.
    pub fn uri_of(&self, address: &str) -> String {
        if address.is_empty() {
            return self.base().to_owned();
        }
        resolved(self.base(), address)
    }

    /// Follows what stands after the `#` of a reference to this schema: a JSON Pointer, or an anchor.
    /// One that leads nowhere from here is tried on the whole file, which is what many generators
    /// mean by it.
    pub fn follow(&self, fragment: &str) -> Option<Place> {
        if !fragment.is_empty() && !fragment.starts_with('/') {
            let names = [
                format!("{}#{fragment}", self.base()),
                format!("#{fragment}"),
            ];
            return names
                .iter()
                .find_map(|name| Place::named(&self.document, name));
        }
        let starts = [&self.pointer, &self.document.schema_pointer, ""];
        let mut targets = starts.into_iter().map(|start| Place {
            document: self.document.clone(),
            pointer: format!("{start}{fragment}"),
        });
        targets.find(|target| target.value().is_some())
    }

    pub fn child(&self, key: &str) -> Place {
        Place {
            document: self.document.clone(),
            pointer: child_pointer(&self.pointer, key),
        }
    }

    pub fn value(&self) -> Option<&Value> {
        self.document.root.pointer(&self.pointer)
    }

    pub fn origin(&self) -> Origin {
        match self.document.file {
            Some(file) => Origin::Json(file, self.pointer.clone()),
            None => Origin::BuiltIn,
        }
    }
}
