//! Numbers the places in a request that a policy reads.

use std::collections::HashMap;

use skillguard_core::{Field, field};

use crate::condition::Path;

#[derive(Clone, Debug)]
pub struct FieldEntry {
    pub parent: Field,
    pub key: String,
    /// A test looks inside the value.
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
    pub fn entries(&self) -> &[FieldEntry] {
        &self.entries
    }

    pub fn find(&self, parent: Field, key: &str) -> Option<Field> {
        self.by_key.get(&(parent, key.to_owned())).copied()
    }

    pub fn add(&mut self, parent: Field, key: &str) -> Field {
        *self
            .by_key
            .entry((parent, key.to_owned()))
            .or_insert_with(|| {
                self.entries.push(FieldEntry {
                    parent,
                    key: key.to_owned(),
                    read_whole: false,
                });
                self.entries.len() as Field - 1
            })
    }

    pub(super) fn mark_read_whole(&mut self, field: Field) {
        if let Some(entry) = self.entries.get_mut(field as usize) {
            entry.read_whole = true;
        }
    }

    pub fn path(&self, mut field: Field) -> Path {
        let mut keys = Vec::new();
        while let Some(entry) = self
            .entries
            .get(field as usize)
            .filter(|entry| entry.parent != field::NOWHERE)
        {
            keys.push(entry.key.clone());
            field = entry.parent;
        }
        keys.reverse();
        Path(keys)
    }
}
