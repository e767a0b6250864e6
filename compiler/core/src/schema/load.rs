//! Reads JSON Schemas (draft-07 and 2020-12) into nodes, following `$ref` across local files.

use std::collections::HashMap;
use std::path::Path;
use std::rc::Rc;

use serde_json::{Map, Value};
use skillguard_format::condition::Operator;
use skillguard_grammar::ast::Span;

use super::locate::{child_pointer, error_span};
use super::types::MAX_ALTERNATIVES;
use super::{Bound, Format, Kinds, Node, NodeId, Origin, OtherKeys, Schemas, Type};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Report};
use crate::files::{FileId, Files, Location, ReadError, SourceFile, Sources, beside};

const MAX_REFERENCE_DEPTH: usize = 100;
const MAX_FILES: usize = 1000;

const TYPE_NAMES: [(&str, Kinds); 7] = [
    ("string", Kinds::STRING),
    ("number", Kinds::NUMBER),
    ("integer", Kinds::INTEGER),
    ("boolean", Kinds::BOOLEAN),
    ("array", Kinds::ARRAY),
    ("object", Kinds::OBJECT),
    ("null", Kinds::NULL),
];

const BOUNDS: [(&str, Kinds, Operator); 8] = [
    ("minimum", Kinds::NUMBER, Operator::Ge),
    ("maximum", Kinds::NUMBER, Operator::Le),
    ("exclusiveMinimum", Kinds::NUMBER, Operator::Gt),
    ("exclusiveMaximum", Kinds::NUMBER, Operator::Lt),
    ("minLength", Kinds::STRING, Operator::Ge),
    ("maxLength", Kinds::STRING, Operator::Le),
    ("minItems", Kinds::ARRAY, Operator::Ge),
    ("maxItems", Kinds::ARRAY, Operator::Le),
];

const UNCHECKED: [&str; 17] = [
    "pattern",
    "multipleOf",
    "uniqueItems",
    "contains",
    "prefixItems",
    "additionalItems",
    "unevaluatedItems",
    "patternProperties",
    "propertyNames",
    "minProperties",
    "maxProperties",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
    "not",
    "if",
    "$dynamicRef",
];

struct Document {
    /// `None` for a built-in schema.
    file: Option<FileId>,
    root: Value,
    /// The pointer of each `$id` and `#anchor`.
    names: HashMap<String, String>,
    /// Up to draft-07, keywords beside a `$ref` mean nothing.
    ignores_beside_ref: bool,
}

impl Document {
    fn new(file: Option<FileId>, root: Value) -> Rc<Document> {
        let draft = root.get("$schema").and_then(Value::as_str).unwrap_or("");
        let mut document = Document {
            file,
            ignores_beside_ref: draft.contains("/draft-0"),
            names: HashMap::new(),
            root: Value::Null,
        };
        document.find_names(&root, "");
        Rc::new(Document { root, ..document })
    }

    fn find_names(&mut self, value: &Value, pointer: &str) {
        for (keyword, prefix) in [("$id", ""), ("$anchor", "#")] {
            if let Some(name) = value.get(keyword).and_then(Value::as_str) {
                self.names.insert(
                    format!("{prefix}{}", name.trim_end_matches('#')),
                    pointer.to_owned(),
                );
            }
        }
        let members = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, inner)| (key.clone(), inner));
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(at, inner)| (at.to_string(), inner));
        for (key, inner) in members
            .chain(items)
            .filter(|(_, inner)| inner.is_object() || inner.is_array())
        {
            self.find_names(inner, &child_pointer(pointer, &key));
        }
    }
}

/// A schema within a document.
#[derive(Clone)]
struct Place {
    document: Rc<Document>,
    pointer: String,
}

impl Place {
    fn child(&self, key: &str) -> Place {
        Place {
            document: self.document.clone(),
            pointer: child_pointer(&self.pointer, key),
        }
    }

    fn origin(&self) -> Origin {
        self.document.file.map_or(Origin::BuiltIn, |file| {
            Origin::Json(file, self.pointer.clone())
        })
    }
}

pub(crate) struct Loader<'a> {
    pub files: &'a dyn Files,
    pub sources: Sources,
    pub schemas: Schemas,
    pub report: Report,
    documents: HashMap<FileId, Option<Rc<Document>>>,
    known: HashMap<(FileId, String), NodeId>,
    pending: Vec<(NodeId, Place)>,
}

impl<'a> Loader<'a> {
    pub fn new(files: &'a dyn Files) -> Self {
        let (sources, schemas, report, documents, known, pending) = Default::default();
        Loader {
            files,
            sources,
            schemas,
            report,
            documents,
            known,
            pending,
        }
    }

    /// The text of a file that is named at `named_at`.
    pub fn read(&mut self, path: &Path, named_at: Location) -> Option<String> {
        let outcome = match self.sources.iter().count() {
            MAX_FILES.. => Err(ReadError::Other(format!(
                "a policy may read at most {MAX_FILES} files"
            ))),
            _ => self.files.read_text(path),
        };
        outcome.map(Some).unwrap_or_else(|why| {
            self.sources.probed.push(path.to_owned());
            let message = format!("cannot read `{}`: {why}", path.display());
            let help = "a path is relative to the file that names it";
            self.report
                .fail(Diagnostic::new(Code::UnreadableFile, named_at, message).help(help))
        })
    }

    pub fn built_in(&mut self, json: &str) -> Type {
        let document = Document::new(
            None,
            serde_json::from_str(json).unwrap_or(Value::Bool(true)),
        );
        self.load(Place {
            document,
            pointer: String::new(),
        })
        .unwrap_or_else(Type::any)
    }

    pub fn schema_file(&mut self, name: &str, named_at: Location) -> Option<Type> {
        if name.contains("://") {
            return self.report.fail(remote(named_at, name));
        }
        let document = self.document(&beside(&self.sources[named_at.file].path, name), |_| {
            named_at
        })?;
        self.load(Place {
            document,
            pointer: String::new(),
        })
    }

    fn load(&mut self, place: Place) -> Option<Type> {
        let (errors, first) = (self.report.errors, self.schemas.nodes.len());
        let root = self.node_at(place);
        // A work list, because a chain of references can be as long as the file.
        while let Some((id, place)) = self.pending.pop() {
            self.schemas.nodes[id] = self.read_node(&place);
        }
        self.expand_from(first);
        self.schemas.expanded[root]
            .clone()
            .filter(|_| self.report.errors == errors)
    }

    fn document(
        &mut self,
        path: &Path,
        named_at: impl Fn(&Self) -> Location,
    ) -> Option<Rc<Document>> {
        if let Some(known) = self
            .sources
            .find(path)
            .and_then(|file| self.documents.get(&file))
        {
            return known.clone();
        }
        let text = self.read(path, named_at(self))?;
        let file = self
            .sources
            .add(SourceFile::new(path.to_owned(), text, Default::default()));
        let text = &self.sources[file].text;
        let parsed = serde_json::from_str(text)
            .map_err(|error| (error_span(text, &error), error.to_string()));
        let checked = parsed.and_then(|root| match skillguard_core::validate(text) {
            Ok(_) => Ok(root),
            Err(flaw) => Err((
                Span::new(flaw.offset, flaw.offset + 1),
                format!("it {}", flaw.problem),
            )),
        });
        let document =
            checked
                .map(|root| Some(Document::new(Some(file), root)))
                .unwrap_or_else(|(span, why)| {
                    let why = why.split(" at line ").next().unwrap_or("");
                    let broken = Diagnostic::new(
                        Code::BadSchema,
                        file.at(span),
                        format!("this schema cannot be read: {why}"),
                    );
                    self.report.fail(broken.help(
                        "a schema is strict JSON: no comments, trailing commas or repeated keys",
                    ))
                });
        self.documents.insert(file, document.clone());
        document
    }

    fn node_at(&mut self, place: Place) -> NodeId {
        let key = place
            .document
            .file
            .map(|file| (file, place.pointer.clone()));
        if let Some(known) = key.as_ref().and_then(|key| self.known.get(key)) {
            return *known;
        }
        let id = self.schemas.add(Node::default());
        self.known.extend(key.map(|key| (key, id)));
        self.pending.push((id, place));
        id
    }

    fn location(&self, place: &Place) -> Location {
        place.origin().location(&self.sources).unwrap_or_default()
    }

    fn complain<T>(&mut self, place: &Place, message: String) -> Option<T> {
        // Finding a place costs a pass over the file, so a schema that is all faults is cut short.
        if self.report.errors > 100 {
            self.report.errors += 1;
            return None;
        }
        self.report.fail(Diagnostic::new(
            Code::BadSchema,
            self.location(place),
            message,
        ))
    }

    /// The value of a keyword, if it is there and `view` takes it.
    fn keyword<'v, T>(
        &mut self,
        (place, schema): (&Place, &'v Map<String, Value>),
        keyword: &str,
        wanted: &str,
        view: impl Fn(&'v Value) -> Option<T>,
    ) -> Option<T> {
        view(schema.get(keyword)?).or_else(|| {
            self.complain(
                &place.child(keyword),
                format!("`{keyword}` must be {wanted}"),
            )
        })
    }

    fn read_node(&mut self, place: &Place) -> Node {
        let mut node = Node {
            origin: place.origin(),
            ..Node::default()
        };
        let schema = match place.document.root.pointer(&place.pointer) {
            Some(Value::Object(schema)) => schema,
            Some(Value::Bool(takes_all)) => {
                return Node {
                    kinds: (!takes_all).then_some(Kinds::NONE),
                    ..node
                };
            }
            _ => {
                return self
                    .complain(
                        place,
                        "a schema must be an object, `true` or `false`".to_owned(),
                    )
                    .unwrap_or(node);
            }
        };
        let here = (place, schema);
        let text = |keyword| schema.get(keyword).and_then(Value::as_str);
        node.description = text("description")
            .or(text("title"))
            .unwrap_or("")
            .to_owned();
        for definitions in ["$defs", "definitions"] {
            self.named_schemas(here, definitions);
        }
        if let Some(reference) = self.keyword(here, "$ref", "a string", Value::as_str) {
            node.all_of.extend(
                self.resolve(place, reference)
                    .map(|target| self.node_at(target)),
            );
        }
        if !(schema.contains_key("$ref") && place.document.ignores_beside_ref) {
            self.read_values(here, &mut node);
            self.read_containers(here, &mut node);
            self.read_combinations(here, &mut node);
            node.unchecked.extend(
                UNCHECKED
                    .into_iter()
                    .filter(|keyword| schema.get(*keyword).is_some_and(|value| value != false)),
            );
        }
        if schema.get("nullable") == Some(&Value::Bool(true)) {
            let (description, origin) = (node.description.clone(), node.origin.clone());
            let either = [
                node,
                Node {
                    kinds: Some(Kinds::NULL),
                    ..Node::default()
                },
            ]
            .map(|node| self.schemas.add(node));
            node = Node {
                any_of: vec![either.to_vec()],
                description,
                origin,
                ..Node::default()
            };
        }
        node
    }

    fn read_values(&mut self, here: (&Place, &Map<String, Value>), node: &mut Node) {
        let kind = |name: &Value| {
            TYPE_NAMES
                .iter()
                .find(|(known, _)| name == known)
                .map(|(_, kinds)| *kinds)
        };
        let wanted = "`string`, `number`, `integer`, `boolean`, `array`, `object`, `null`, or a list of those";
        node.kinds = self.keyword(here, "type", wanted, |value| match value {
            Value::Array(names) => names
                .iter()
                .try_fold(Kinds::NONE, |sum, name| Some(sum.or(kind(name)?))),
            name => kind(name),
        });
        let listed = self
            .keyword(here, "enum", "a list", Value::as_array)
            .cloned();
        node.values = here
            .1
            .get("const")
            .map(|only| vec![only.clone()])
            .or(listed);
        if here
            .1
            .get("format")
            .is_some_and(|format| format == "date-time")
        {
            node.format = Format::DateTime;
        }
        for (keyword, on, op) in BOUNDS {
            let limit = self.keyword(here, keyword, "a number", Value::as_number);
            node.bounds.extend(limit.map(|limit| Bound {
                on,
                op,
                limit: limit.clone(),
            }));
        }
    }

    fn read_containers(&mut self, here: (&Place, &Map<String, Value>), node: &mut Node) {
        let (place, schema) = here;
        for (key, property) in self.named_schemas(here, "properties") {
            node.keys.push(key.clone());
            node.properties.insert(key, property);
        }
        let patterns = self.named_schemas(here, "patternProperties").into_iter();
        node.patterns = patterns
            .map(|(pattern, node)| (regex_lite::Regex::new(&pattern).ok(), node))
            .collect();
        let strings = |value: &Value| {
            value
                .as_array()?
                .iter()
                .map(|key| key.as_str().map(str::to_owned))
                .collect()
        };
        node.required = self
            .keyword(here, "required", "a list of key names", strings)
            .unwrap_or_default();
        let others = ["additionalProperties", "unevaluatedProperties"]
            .into_iter()
            .find(|keyword| schema.contains_key(*keyword));
        node.other_keys = match others {
            None => OtherKeys::Unstated,
            Some(keyword) if schema[keyword] == false => OtherKeys::Refused,
            Some(keyword) => OtherKeys::Typed(self.node_at(place.child(keyword))),
        };
        match schema.get("items") {
            // The items of a tuple differ by position, which no condition can ask for.
            Some(Value::Array(_)) => node.unchecked.push("items"),
            Some(_) if !schema.contains_key("prefixItems") => {
                node.items = Some(self.node_at(place.child("items")))
            }
            _ => {}
        }
    }

    fn read_combinations(&mut self, here: (&Place, &Map<String, Value>), node: &mut Node) {
        let (place, schema) = here;
        for keyword in ["allOf", "anyOf", "oneOf"] {
            let length =
                |value: &Value| value.as_array().map(Vec::len).filter(|length| *length > 0);
            let Some(count) = self.keyword(here, keyword, "a list of schemas", length) else {
                continue;
            };
            let parts = (0..count)
                .map(|position| self.node_at(place.child(keyword).child(&position.to_string())));
            if keyword == "allOf" {
                node.all_of.extend(parts)
            } else {
                node.any_of.push(parts.collect())
            }
        }
        // Either branch may declare keys, and neither need apply.
        let branches = ["then", "else"]
            .into_iter()
            .filter(|keyword| schema.contains_key(*keyword));
        let branches: Vec<_> = branches
            .map(|keyword| self.node_at(place.child(keyword)))
            .collect();
        let declares_keys = ["then", "else"].iter().any(|keyword| {
            schema
                .get(*keyword)
                .and_then(|branch| branch.get("properties"))
                .is_some()
        });
        if declares_keys {
            node.any_of
                .push([branches, vec![self.schemas.add(Node::default())]].concat());
        }
    }

    fn named_schemas(
        &mut self,
        here: (&Place, &Map<String, Value>),
        keyword: &str,
    ) -> Vec<(String, NodeId)> {
        let keys = self
            .keyword(here, keyword, "an object of schemas", Value::as_object)
            .into_iter()
            .flat_map(Map::keys);
        keys.map(|key| (key.clone(), self.node_at(here.0.child(keyword).child(key))))
            .collect()
    }

    fn resolve(&mut self, from: &Place, reference: &str) -> Option<Place> {
        let written = from.child("$ref");
        let decode = |text: &str| {
            percent_encoding::percent_decode_str(text)
                .decode_utf8_lossy()
                .into_owned()
        };
        let (address, fragment) = reference.split_once('#').unwrap_or((reference, ""));
        let mut documents = self
            .documents
            .iter()
            .filter_map(|(file, document)| Some((file, document.as_ref()?)))
            .collect::<Vec<_>>();
        documents.sort_by_key(|(file, _)| (Some(**file) != from.document.file, **file));
        let is_absolute = address.contains(':') || address.starts_with("//");
        let by_id = documents
            .iter()
            .take(if is_absolute { usize::MAX } else { 1 })
            .find_map(|(_, document)| {
                Some(((*document).clone(), document.names.get(address)?.clone()))
            });
        let (document, base) = match by_id {
            _ if address.is_empty() => (from.document.clone(), String::new()),
            Some(found) => found,
            None if is_absolute => {
                return self.report.fail(remote(self.location(&written), reference));
            }
            None => {
                let path = beside(&self.sources[from.document.file?].path, &decode(address));
                (
                    self.document(&path, |this| this.location(&written))?,
                    String::new(),
                )
            }
        };
        let pointer = match decode(fragment) {
            pointer if pointer.is_empty() || pointer.starts_with('/') => Some(base + &pointer),
            anchor => document.names.get(&format!("#{anchor}")).cloned(),
        };
        match pointer.filter(|pointer| document.root.pointer(pointer).is_some()) {
            Some(pointer) => Some(Place { document, pointer }),
            None => self.complain(
                &written,
                format!("the reference `{reference}` points at nothing"),
            ),
        }
    }

    /// Works out the type of every node from `first` on.
    pub(super) fn expand_from(&mut self, first: NodeId) {
        for id in first..self.schemas.nodes.len() {
            self.expand(id, &mut Vec::new());
        }
    }

    fn expand(&mut self, id: NodeId, open: &mut Vec<NodeId>) -> Type {
        if let Some(known) = &self.schemas.expanded[id] {
            return known.clone();
        }
        let outcome = if open.contains(&id) {
            Err("this schema is defined only by itself; a recursive `$ref` must lie under `properties` or `items`".to_owned())
        } else if open.len() >= MAX_REFERENCE_DEPTH {
            Err(format!(
                "references and combinations are nested more than {MAX_REFERENCE_DEPTH} deep here"
            ))
        } else {
            open.push(id);
            let node = &self.schemas.nodes[id];
            let groups: Vec<_> = node
                .all_of
                .iter()
                .map(|part| vec![*part])
                .chain(node.any_of.clone())
                .collect();
            let product = groups
                .into_iter()
                .try_fold(Type::of_node(id), |sum, group| {
                    sum.both(&Type::either(
                        group.into_iter().map(|part| self.expand(part, open)),
                    ))
                });
            open.pop();
            product.ok_or(format!(
                "this schema combines into more than {MAX_ALTERNATIVES} alternatives; simplify it"
            ))
        };
        let expanded = outcome.unwrap_or_else(|message| {
            let at = self.schemas.nodes[id]
                .origin
                .location(&self.sources)
                .unwrap_or_default();
            self.report
                .add(Diagnostic::new(Code::BadSchema, at, message));
            Type::any()
        });
        self.schemas.expanded[id] = Some(expanded.clone());
        expanded
    }
}

fn remote(at: Location, address: &str) -> Diagnostic {
    Diagnostic::new(
        Code::BadSchema,
        at,
        format!("`{address}` is a remote schema, and those are never fetched"),
    )
    .help("save a copy beside the policy, and name it by a relative path")
}
