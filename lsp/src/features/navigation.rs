//! Definitions and references.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use skillguard_compiler::index::KeyUse;
use skillguard_compiler::{Analysis, BuiltIn, FileId, Files, Location, Options, analyze};
use skillguard_grammar::ast::{Expr, Item, Message, Span, TestStep};
use tower_lsp_server::ls_types::{self as lsp, Range};

use super::Cursor;
use crate::workspace::Workspace;

/// Where the name, field or sent action at the cursor is defined, or the file that a string names.
pub fn definition(cursor: &Cursor<'_>) -> Option<lsp::Location> {
    let Cursor {
        workspace,
        analysis,
        ..
    } = cursor;
    if let Some(at) = definition_in_sources(cursor) {
        return workspace.location(&analysis.sources, at);
    }
    let (_, path) = cursor.find(&analysis.index.links)?;
    if !workspace.is_file(path) && BuiltIn::at(path).is_none() {
        return None;
    }
    Some(lsp::Location::new(
        workspace.uri_of(path)?,
        Range::default(),
    ))
}

fn definition_in_sources(cursor: &Cursor<'_>) -> Option<Location> {
    let analysis = cursor.analysis;
    if let Some((_, symbol)) = cursor.find(&analysis.index.occurrences) {
        return Some(symbol.definition);
    }
    let schemas = analysis.types(None).schemas;
    if let Some((_, key)) = cursor.find(&analysis.index.keys)
        && let Some(declared_at) = schemas.location(&key.of, &analysis.sources)
    {
        return Some(declared_at);
    }
    sent_action(cursor)
}

/// Each `send` of a test that spells out its action: where the name stands, and the name.
fn sends(analysis: &Analysis) -> Vec<(Location, &str)> {
    let mut sends = Vec::new();
    for (id, file) in analysis.sources.iter() {
        for item in &file.syntax.items {
            let Item::Test { body, .. } = &item.node else {
                continue;
            };
            for step in &body.statements {
                if let TestStep::Send { message, .. } = &step.node
                    && let Message::Action { name, .. } = message
                    && let Expr::Text(text) = &name.node
                {
                    sends.push((id.at(name.span), text.as_str()));
                }
            }
        }
    }
    sends
}

/// If the cursor is on the name in a `send`, the name of that action's block.
fn sent_action(cursor: &Cursor<'_>) -> Option<Location> {
    let (_, sent) = sends(cursor.analysis)
        .into_iter()
        .find(|(at, _)| cursor.is_on(*at))?;
    let (_, source) = cursor
        .analysis
        .actions()
        .find(|(action, _)| action.name == sent)?;
    Some(source.name)
}

/// The uses of the name, field or action at the cursor.
pub fn references(cursor: &Cursor<'_>, with_definition: bool) -> Option<Vec<lsp::Location>> {
    let Cursor {
        workspace,
        analysis,
        ..
    } = cursor;
    if let Some((_, symbol)) = cursor.find(&analysis.index.occurrences) {
        let mut locations = Vec::new();
        for (analysis, at) in Uses::of(cursor, symbol.definition).places() {
            let is_definition = analysis.index.occurrences[&at].definition == at;
            if with_definition || !is_definition {
                locations.extend(workspace.location(&analysis.sources, at));
            }
        }
        return Some(locations);
    }
    let mut places = match cursor.find(&analysis.index.keys) {
        Some((_, key)) => uses_of_key(analysis, key),
        None => uses_of_action(cursor, with_definition)?,
    };
    places.sort();
    let locate = |at| workspace.location(&analysis.sources, at);
    Some(places.into_iter().filter_map(locate).collect())
}

fn uses_of_key(analysis: &Analysis, key: &KeyUse) -> Vec<Location> {
    let keys = analysis.index.keys.iter();
    keys.filter(|(_, other)| other.path == key.path && other.of == key.of)
        .map(|(at, _)| *at)
        .collect()
}

/// The `send`s of any action that one block makes. The cursor is on its name, or on such a `send`.
fn uses_of_action(cursor: &Cursor<'_>, with_definition: bool) -> Option<Vec<Location>> {
    let analysis = cursor.analysis;
    let mut block_names = analysis.index.actions.iter().map(|source| source.name);
    let block = sent_action(cursor).or_else(|| block_names.find(|at| cursor.is_on(*at)))?;
    let names: Vec<&str> = analysis
        .actions()
        .filter(|(_, source)| source.name == block)
        .map(|(action, _)| action.name.as_str())
        .collect();
    let mut places = Vec::new();
    for (at, sent) in sends(analysis) {
        if names.contains(&sent) {
            places.push(at);
        }
    }
    if with_definition {
        places.push(block);
    }
    Some(places)
}

/// Every occurrence of one name, in every policy that can see it.
pub struct Uses {
    /// The analyses that were searched.
    pub analyses: Vec<Arc<Analysis>>,
    /// Each place once, with the position of an analysis that has it, and its location there.
    places: BTreeMap<(PathBuf, Span), (usize, Location)>,
}

impl Uses {
    /// The uses of the name that is defined at `definition`, in the cursor's analysis.
    pub fn of(cursor: &Cursor<'_>, definition: Location) -> Uses {
        let defining_file = &cursor.analysis.sources[definition.file].path;
        let views = cursor.workspace.views(defining_file);
        let mut analyses: Vec<_> = views.into_iter().map(|view| view.analysis).collect();
        // A guard that no skill uses is looked into only when its file is checked alone.
        analyses.extend(analyze_imports_alone(cursor.workspace, &analyses));

        let mut places = BTreeMap::new();
        for (position, analysis) in analyses.iter().enumerate() {
            let Some(file) = analysis.sources.find(defining_file) else {
                continue;
            };
            for (at, occurrence) in &analysis.index.occurrences {
                if occurrence.definition == file.at(definition.span) {
                    let path = analysis.sources[at.file].path.clone();
                    places.insert((path, at.span), (position, *at));
                }
            }
        }
        Uses { analyses, places }
    }

    /// Each place, in order, with an analysis that it is a location in.
    pub fn places(&self) -> impl Iterator<Item = (&Analysis, Location)> {
        let places = self.places.values();
        places.map(|(position, at)| (&*self.analyses[*position], *at))
    }
}

/// An analysis of each file that one of `importers` imports.
fn analyze_imports_alone(workspace: &Workspace, importers: &[Arc<Analysis>]) -> Vec<Arc<Analysis>> {
    let mut imports = BTreeSet::new();
    for (id, file) in importers
        .iter()
        .flat_map(|analysis| analysis.sources.iter())
    {
        let is_policy = !file.syntax.items.is_empty();
        if id != FileId::MAIN && is_policy {
            imports.insert(&file.path);
        }
    }
    imports
        .into_iter()
        .filter_map(|path| analyze(path, workspace, &Options::default()).ok())
        .map(Arc::new)
        .collect()
}
