//! Reads the files that a policy imports, and reports the syntax errors of each.

use std::collections::BTreeSet;
use std::path::PathBuf;

use foldhash::HashMap;
use skillguard_format::spelling::{joined, quoted};
use skillguard_grammar::ast::{Item, Name};
use skillguard_grammar::parse;

use crate::built_in::BuiltIn;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::files::{FileId, Location, SourceFile, Sources, beside};
use crate::schema::Loader;

const MAX_DEPTH: usize = 64;

/// The labels of some short rules.
type Labels = BTreeSet<String>;

/// What a policy's imports come to.
#[derive(Default)]
pub(super) struct Imports {
    /// The policy's files, each after those that it imports. A file that is imported twice counts once.
    pub order: Vec<FileId>,
    /// The file that each import's string leads to.
    pub links: HashMap<Location, PathBuf>,
    /// For each file, the files that it imports, each with the labels after that import's `except`.
    edges: HashMap<FileId, Vec<(FileId, Labels)>>,
    /// For each file, the labels of its own short rules and of those that it imports.
    labels: HashMap<FileId, Labels>,
}

pub(super) fn load_all(loader: &mut Loader<'_>) -> Imports {
    let mut imports = Imports::default();
    imports.visit(loader, FileId::MAIN, &mut Vec::new());
    imports
}

impl Imports {
    /// For each file, the labels that `except` drops from it. A rule stays if any way to its file
    /// keeps it.
    pub fn dropped_labels(&self) -> HashMap<FileId, Labels> {
        let mut dropped = HashMap::from_iter([(FileId::MAIN, Labels::new())]);
        for file in self.order.iter().rev() {
            let above = dropped.get(file).cloned().unwrap_or_default();
            for (imported, labels) in self.edges.get(file).into_iter().flatten() {
                let this_way = &above | labels;
                let known = dropped.entry(*imported).or_insert_with(|| this_way.clone());
                *known = &*known & &this_way;
            }
        }
        dropped
    }

    /// `chain` holds the files whose imports led to this one, the main file first.
    fn visit(&mut self, loader: &mut Loader<'_>, file: FileId, chain: &mut Vec<FileId>) {
        let source = loader.sources[file].clone();
        for error in &source.syntax.errors {
            let mut diagnostic = Diagnostic::new(Code::Syntax, file.at(error.span), &error.message);
            if let Some(help) = &error.help {
                diagnostic = diagnostic.help(help);
            }
            loader.report.add(diagnostic);
        }
        chain.push(file);
        let mut labels = Labels::new();
        for item in &source.syntax.items {
            if let Item::ShortRule(rule) = &item.node {
                labels.extend(rule.label.iter().map(|label| label.node.clone()));
            } else if let Item::Import { file: name, except } = &item.node
                && let Some(imported) = self.import(loader, file, name, chain)
            {
                let offered = self.labels.get(&imported).cloned().unwrap_or_default();
                let dropped = checked_labels(loader, file, except, &offered);
                labels.extend(offered);
                self.edges
                    .entry(file)
                    .or_default()
                    .push((imported, dropped));
            }
        }
        self.labels.insert(file, labels);
        chain.pop();
        self.order.push(file);
    }

    /// The file that an import in `file` names, which is read if it is new.
    fn import(
        &mut self,
        loader: &mut Loader<'_>,
        file: FileId,
        name: &Name,
        chain: &mut Vec<FileId>,
    ) -> Option<FileId> {
        let at = file.at(name.span);
        let path = locate(loader, &name.node, at)?;
        self.links.insert(at, path.clone());
        if let Some(known) = loader.sources.find(&path) {
            if let Some(start) = chain.iter().position(|open| *open == known) {
                return loader
                    .report
                    .fail(cycle(&loader.sources, &chain[start..], at));
            }
            return Some(known);
        }
        if chain.len() >= MAX_DEPTH {
            let message = format!("imports are nested more than {MAX_DEPTH} deep");
            let too_deep = Diagnostic::new(Code::TooLarge, at, message);
            return loader
                .report
                .fail(too_deep.help("import the files from the policy itself"));
        }
        let text = match BuiltIn::at(&path) {
            Some(built_in) => built_in.source.to_owned(),
            None => loader.read(&path, at)?,
        };
        let syntax = parse(&text);
        let imported = loader.sources.add(SourceFile::new(path, text, syntax));
        self.visit(loader, imported, chain);
        Some(imported)
    }
}

/// The path that the import at `at` means by `name`: a file beside it, or a built-in policy.
fn locate(loader: &mut Loader<'_>, name: &str, at: Location) -> Option<PathBuf> {
    let importer = &loader.sources[at.file].path;
    let is_there =
        |path: &PathBuf| BuiltIn::at(importer).is_none() && loader.files.read_text(path).is_ok();
    let as_written = beside(importer, name);
    if !name.starts_with("std/") {
        return Some(as_written);
    }
    let with_ending = beside(importer, &format!("{name}.skillguard"));
    match (
        [as_written, with_ending].into_iter().find(is_there),
        BuiltIn::named(name),
    ) {
        (Some(local), Some(_)) => {
            let message = format!(
                "this imports `{}`, and not the built-in {}",
                local.display(),
                quoted(name)
            );
            let hidden = Diagnostic::new(Code::HiddenBuiltIn, at, message);
            loader
                .report
                .add(hidden.help("rename the file, or delete it to get the built-in rules"));
            Some(local)
        }
        (Some(local), None) => Some(local),
        (None, Some(built_in)) => Some(built_in.path()),
        (None, None) => {
            let message = format!("{} is neither a file nor a built-in policy", quoted(name));
            let names = BuiltIn::ALL.iter().map(|known| known.name);
            loader.report.fail(
                Diagnostic::new(Code::UnreadableFile, at, message).suggest(name, names, quoted),
            )
        }
    }
}

/// The labels after an import's `except`. Each has to be among those that the import has `offered`.
fn checked_labels(
    loader: &mut Loader<'_>,
    file: FileId,
    written: &[Name],
    offered: &Labels,
) -> Labels {
    for label in written
        .iter()
        .filter(|label| !offered.contains(&label.node))
    {
        let message = format!("no rule of this import has the label `{}`", label.node);
        let unknown = Diagnostic::new(Code::UnknownName, file.at(label.span), message);
        loader.report.add(unknown.suggest(
            &label.node,
            offered.iter().map(String::as_str),
            str::to_owned,
        ));
    }
    written.iter().map(|label| label.node.clone()).collect()
}

/// The error for the import at `at`, which leads from the last file of `circle` back to the first.
fn cycle(sources: &Sources, circle: &[FileId], at: Location) -> Diagnostic {
    let files = circle.iter().chain(circle.first());
    let names = joined(files.map(|file| sources[*file].path.display()), " -> ");
    let message = format!("these files import each other: {names}");
    Diagnostic::new(Code::Cycle, at, message).help("remove this import")
}
