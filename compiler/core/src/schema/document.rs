//! A JSON Schema file, and places in it.

use std::collections::HashMap;
use std::rc::Rc;

use serde_json::Value;

use super::Origin;
use super::locate::child_pointer;
use crate::files::FileId;

pub(super) struct Document {
    /// `None` for a built-in schema.
    pub file: Option<FileId>,
    pub root: Value,
    /// The JSON Pointer of each `$id`, and of each `$anchor` with a `#` before it.
    pub names: HashMap<String, String>,
    /// Whether keywords beside a `$ref` mean nothing, as is so up to draft-07.
    pub ignores_beside_ref: bool,
}

impl Document {
    pub fn new(file: Option<FileId>, root: Value) -> Rc<Document> {
        let draft = root.get("$schema").and_then(Value::as_str).unwrap_or("");
        let ignores_beside_ref = draft.contains("/draft-0");
        let mut names = HashMap::new();
        find_names(&root, "", &mut names);
        Rc::new(Document {
            file,
            root,
            names,
            ignores_beside_ref,
        })
    }
}

/// Adds the ids and anchors in `value`, which lies at `pointer`.
fn find_names(value: &Value, pointer: &str, names: &mut HashMap<String, String>) {
    for (keyword, prefix) in [("$id", ""), ("$anchor", "#")] {
        if let Some(name) = value.get(keyword).and_then(Value::as_str) {
            let name = name.trim_end_matches('#');
            names.insert(format!("{prefix}{name}"), pointer.to_owned());
        }
    }
    let mut visit = |key: &str, inner: &Value| {
        if inner.is_object() || inner.is_array() {
            find_names(inner, &child_pointer(pointer, key), names);
        }
    };
    if let Value::Object(members) = value {
        for (key, member) in members {
            visit(key, member);
        }
    } else if let Value::Array(items) = value {
        for (position, item) in items.iter().enumerate() {
            visit(&position.to_string(), item);
        }
    }
}

/// A value within a document. There may be nothing there.
#[derive(Clone)]
pub(super) struct Place {
    pub document: Rc<Document>,
    pub pointer: String,
}

impl Place {
    pub fn root_of(document: Rc<Document>) -> Place {
        Place {
            document,
            pointer: String::new(),
        }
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
