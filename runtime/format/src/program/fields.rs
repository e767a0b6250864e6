//! Numbers the places in a request that a policy reads.

use std::collections::HashMap;

use skillguard_core::{Field, field};

use crate::condition::Path;

/// A field: one key of the object at another field.
#[derive(Clone, Debug)]
pub struct FieldEntry {
    pub parent: Field,
    pub key: String,
    /// Whether a test looks inside the value, so that no key in it may repeat.
    pub read_whole: bool,
}

/// The built-in fields, then the policy's own. A parent comes before its children.
#[derive(Clone, Debug)]
pub struct Fields {
    entries: Vec<FieldEntry>,
    by_key: HashMap<(Field, String), Field>,
}

impl Default for Fields {
    fn default() -> Fields {
        let mut fields = Fields {
            entries: Vec::new(),
            by_key: HashMap::new(),
        };
        for (parent, key) in field::BUILT_IN {
            fields.add(parent, key);
        }
        fields
    }
}

impl Fields {
    /// The entry of each field, by its number.
    pub fn entries(&self) -> &[FieldEntry] {
        &self.entries
    }

    pub fn find(&self, parent: Field, key: &str) -> Option<Field> {
        self.by_key.get(&(parent, key.to_owned())).copied()
    }

    /// The field at this key of `parent`, which gets the next number if it is new.
    pub fn add(&mut self, parent: Field, key: &str) -> Field {
        if let Some(known) = self.find(parent, key) {
            return known;
        }
        let field = self.entries.len() as Field;
        self.entries.push(FieldEntry {
            parent,
            key: key.to_owned(),
            read_whole: false,
        });
        self.by_key.insert((parent, key.to_owned()), field);
        field
    }

    pub(super) fn mark_read_whole(&mut self, field: Field) {
        if let Some(entry) = self.entries.get_mut(field as usize) {
            entry.read_whole = true;
        }
    }

    /// The keys that lead to the field from the top of the request.
    pub fn path(&self, mut field: Field) -> Path {
        let mut keys = Vec::new();
        while let Some(entry) = self.entries.get(field as usize)
            && entry.parent != field::NOWHERE
        {
            keys.push(entry.key.clone());
            field = entry.parent;
        }
        keys.reverse();
        Path(keys)
    }
}
