//! Reads a skill's policy and scripts as they are now, to pin them or to see what has changed.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::{Map, Value, json};
use skillguard_compiler::{Analysis, Disk, Files, Options, ReadError, analyze};
use skillguard_format::Policy;
use skillguard_format::binding::Binding;
use skillguard_grammar::ast::{Item, TypeSource};
use skillguard_hosts::operator::config::Enabled;
use skillguard_hosts::operator::script_digest;

use crate::policies::unreadable;
use crate::terminal::CommandResult;

/// The disk as a skill's policy sees it. A policy from outside finds its schemas beside itself, and
/// its scripts in the skill.
struct SkillFiles<'a> {
    enabled: &'a Enabled,
    /// A file, and the text that it is taken to have.
    edited: Option<(&'a Path, &'a str)>,
}

impl Files for SkillFiles<'_> {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        match self.edited {
            Some((file, text)) if file == path => Ok(text.to_owned()),
            _ => Disk.read_text(path),
        }
    }

    fn is_file(&self, path: &Path) -> bool {
        let Enabled { source, folder, .. } = self.enabled;
        let relative = source
            .parent()
            .and_then(|beside| path.strip_prefix(beside).ok());
        relative.is_some_and(|relative| folder.join(relative).is_file())
    }
}

/// Compiles the skill's source, with the operator's `--set` values.
pub(super) fn analyze_source(enabled: &Enabled) -> CommandResult<Analysis> {
    analyze_edited(enabled, None)
}

/// The same, as if one of its files had another text.
pub(super) fn analyze_edited(
    enabled: &Enabled,
    edited: Option<(&Path, &str)>,
) -> CommandResult<Analysis> {
    let mut params = Vec::from_iter(enabled.params.clone());
    params.retain(|(name, _)| !enabled.variables.contains_key(name));
    let options = Options {
        params: &params,
        cache: None,
    };
    analyze(&enabled.source, &SkillFiles { enabled, edited }, &options)
        .map_err(|why| unreadable(&enabled.source, why))
}

/// The digest of each bound script, by its path in the skill. It is empty for one that cannot be
/// read.
pub(super) fn script_digests(policy: &Policy, folder: &Path) -> BTreeMap<String, String> {
    let mut digests = BTreeMap::new();
    for binding in policy.bindings() {
        if let Binding::Script { path, .. } = binding {
            digests.insert(path.clone(), script_digest(&folder.join(path)));
        }
    }
    digests
}

/// The envelope's schema and the files that it may refer to, as JSON. The gate checks it in full.
pub(super) fn envelope_schema(analysis: &Analysis) -> Option<String> {
    let root = envelope_schema_file(analysis)?;
    let root_id = analysis.sources.find(root);
    let has_references = root_id.is_some_and(|id| analysis.sources[id].text.contains("$ref"));
    let mut files = Map::new();
    for (_, file) in analysis.sources.iter() {
        if (has_references || file.path == *root)
            && let Some(path) = file.path.to_str()
            && let Ok(schema) = serde_json::from_str::<Value>(&file.text)
        {
            files.insert(path.to_owned(), schema);
        }
    }
    Some(json!({"root": root, "files": files}).to_string())
}

/// The file that `schema envelope "FILE"` names.
fn envelope_schema_file(analysis: &Analysis) -> Option<&PathBuf> {
    for (id, file) in analysis.sources.iter() {
        for item in &file.syntax.items {
            if let Item::Schema { subject, source } = &item.node
                && let TypeSource::File(name) = source
                && subject.node == "envelope"
            {
                return analysis.index.links.get(&id.at(name.span));
            }
        }
    }
    None
}
