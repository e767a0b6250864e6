//! A policy's own envelope schema, which the gate enforces in full.

use std::collections::HashMap;

use jsonschema::{Retrieve, Uri, Validator};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde::Deserialize;
use serde_json::Value;
use skillguard_format::spelling::clipped;

const ESCAPED_IN_PATH: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'.')
    .remove(b'_')
    .remove(b'-');

/// The schema's files, as `skillc enable` pinned them.
#[derive(Deserialize)]
struct PinnedFiles {
    /// The path of the file that the policy names.
    root: String,
    /// By path.
    files: HashMap<String, Value>,
}

fn file_name(path: &str) -> Option<&str> {
    path.rsplit('/').next()
}

impl Retrieve for PinnedFiles {
    /// Finds the target of a `$ref` by its path, or else by its `$id`, or else by its file name.
    fn retrieve(
        &self,
        uri: &Uri<String>,
    ) -> Result<Value, Box<dyn std::error::Error + Send + Sync>> {
        let wanted = uri.path().decode().to_string_lossy().into_owned();
        let by_id = || {
            self.files
                .values()
                .find(|schema| schema["$id"] == uri.as_str())
        };
        let by_name = || {
            let mut files = self.files.iter();
            let (_, schema) = files.find(|(path, _)| file_name(path) == file_name(&wanted))?;
            Some(schema)
        };
        let found = self.files.get(&wanted).or_else(by_id).or_else(by_name);
        Ok(found.ok_or("it is not among the policy's schemas")?.clone())
    }
}

pub(crate) struct EnvelopeSchema(Validator);

impl EnvelopeSchema {
    pub fn from_pinned(json: &str) -> Result<EnvelopeSchema, String> {
        let pinned: PinnedFiles = serde_json::from_str(json).map_err(|error| error.to_string())?;
        let root = pinned.files.get(&pinned.root).cloned();
        let root = root.ok_or("its first file is missing")?;
        let base = format!(
            "file://{}",
            utf8_percent_encode(&pinned.root, ESCAPED_IN_PATH)
        );
        let validator = jsonschema::options()
            .with_base_uri(base)
            .should_validate_formats(true)
            .with_retriever(pinned)
            .build(&root);
        validator
            .map(EnvelopeSchema)
            .map_err(|error| error.to_string())
    }

    /// What the schema finds wrong with a message, if anything.
    pub fn violation(&self, json: &str) -> Option<String> {
        let message = serde_json::from_str(json).unwrap_or_default();
        let error = self.0.validate(&message).err()?;
        let why = format!("at `{}`: {}", error.instance_path(), error.masked());
        Some(clipped(why, 300))
    }
}
