//! What an `import` line may name: a file, and the labels after `except`.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use ls_types::CompletionItemKind as Kind;
use skillguard_compiler::{Analysis, BuiltIn, FileId};
use skillguard_format::spelling::{is_identifier, joined, quoted};
use skillguard_grammar::ast::{Item, Name};

use super::{List, MAX_ITEMS};
use crate::markdown::escaped;

impl List<'_> {
    /// The policy files in and below this file's folder, and then the built-in policies.
    pub(super) fn import_paths(&mut self) {
        let importer = &self.cursor.file.path;
        let files = (self.cursor.nearby_files)();
        let names: BTreeSet<String> = files
            .iter()
            .filter_map(|file| import_name(importer, file))
            .collect();
        for name in names.iter().take(MAX_ITEMS) {
            self.add(&quoted(name), Kind::FILE, "");
        }
        for built_in in BuiltIn::ALL {
            self.add(&quoted(built_in.name), Kind::MODULE, "");
        }
    }

    /// The labels of the short rules that the import at the cursor brings in, each with its first
    /// reason.
    pub(super) fn imported_labels(&mut self) {
        let analysis = self.cursor.analysis;
        let started = imports(analysis, self.cursor.id)
            .take_while(|name| name.span.start < self.cursor.offset);
        let Some(name) = started.last() else {
            return;
        };
        let mut reasons = BTreeMap::new();
        for file in files_brought_in(analysis, self.cursor.id, name) {
            for item in &analysis.sources[file].syntax.items {
                if let Item::ShortRule(rule) = &item.node
                    && let Some(label) = &rule.label
                {
                    reasons.entry(&label.node).or_insert(rule.because.as_ref());
                }
            }
        }
        for (label, because) in reasons {
            let documentation = because.map(|because| escaped(&because.node));
            let documentation = documentation.unwrap_or_default();
            self.add(&spelled_label(label), Kind::PROPERTY, &documentation);
        }
    }
}

/// How `importer` names `file` in an import, if that is another policy file in or below its folder.
fn import_name(importer: &Path, file: &Path) -> Option<String> {
    if file == importer || file.extension()? != "skillguard" {
        return None;
    }
    let relative = file.strip_prefix(importer.parent()?).ok()?;
    let names = relative.iter().map(|name| name.to_string_lossy());
    Some(joined(names, "/"))
}

/// The name after each `import` in a file.
fn imports(analysis: &Analysis, file: FileId) -> impl Iterator<Item = &Name> {
    let items = analysis.sources[file].syntax.items.iter();
    items.filter_map(|item| {
        if let Item::Import { file: name, .. } = &item.node {
            Some(name)
        } else {
            None
        }
    })
}

/// The file that an import names, and all that it imports in turn.
fn files_brought_in(analysis: &Analysis, importer: FileId, name: &Name) -> BTreeSet<FileId> {
    let mut found = BTreeSet::new();
    let mut waiting = vec![importer.at(name.span)];
    while let Some(import) = waiting.pop() {
        if let Some(path) = analysis.index.links.get(&import)
            && let Some(file) = analysis.sources.find(path)
            && found.insert(file)
        {
            waiting.extend(imports(analysis, file).map(|name| file.at(name.span)));
        }
    }
    found
}

/// A label as it is written: in quotes, unless it is a name or a dashed name.
fn spelled_label(label: &str) -> String {
    if label.split('-').all(is_identifier) {
        label.to_owned()
    } else {
        quoted(label)
    }
}
