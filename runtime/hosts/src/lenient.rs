//! Reads other programs' settings to look for one value. A file that cannot be read has none.

use std::path::Path;

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::CstRootNode;
use serde_json::Value;

use crate::files::{self, MAX_SETTINGS_BYTES};

/// The value of JSON, with or without comments, or `null` if it cannot be read.
pub(crate) fn json_of(text: &str) -> Value {
    let json = text.trim_start_matches('\u{feff}');
    let root = CstRootNode::parse(json, &ParseOptions::default()).ok();
    root.and_then(|root| root.to_serde_value())
        .unwrap_or_default()
}

/// The same for a file.
pub(crate) fn json_at(path: &Path) -> Value {
    json_of(&files::read(path, MAX_SETTINGS_BYTES).unwrap_or_default())
}

/// The value of a file of TOML, or `null` if it cannot be read.
pub(crate) fn toml_at(path: &Path) -> Value {
    let text = files::read(path, MAX_SETTINGS_BYTES).unwrap_or_default();
    toml_edit::de::from_str(&text).unwrap_or_default()
}

/// The items of a value, if it is a list.
pub(crate) fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

/// The lines of a file, without the space around them.
pub(crate) fn lines_at(path: &Path) -> Vec<String> {
    let text = files::read_lossily(path, MAX_SETTINGS_BYTES).unwrap_or_default();
    text.lines().map(|line| line.trim().to_owned()).collect()
}
