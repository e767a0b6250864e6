//! Definitions and references.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::Arc;

use skillguard_compiler::{Analysis, Files, Location, Options, analyze};
use skillguard_grammar::ast::{Expr, Item, Message, Span, TestStep};
use tower_lsp_server::ls_types::{self as lsp, Range};

use super::Cursor;

pub fn definition(cursor: &Cursor<'_>) -> Option<lsp::Location> {
    let (analysis, index) = (cursor.analysis, &cursor.analysis.index);
    let symbol = || {
        cursor
            .find(&index.occurrences)
            .map(|(_, found)| found.definition)
    };
    let key = || {
        analysis
            .types(None)
            .schemas
            .location(&cursor.find(&index.keys)?.1.of, &analysis.sources)
    };
    if let Some(at) = symbol().or_else(key).or_else(|| sent_action(cursor)) {
        return cursor.workspace.location(&analysis.sources, at);
    }
    let (_, path) = cursor
        .find(&index.links)
        .filter(|(_, path)| cursor.workspace.is_file(path))?;
    Some(lsp::Location::new(
        cursor.workspace.uri_of(path)?,
        Range::default(),
    ))
}

/// Each `send` of a test that spells out its action.
fn sends(analysis: &Analysis) -> impl Iterator<Item = (Location, &str)> {
    let items = analysis
        .sources
        .iter()
        .flat_map(|(id, file)| file.syntax.items.iter().map(move |item| (id, item)));
    items.flat_map(|(id, item)| {
        let steps = if let Item::Test { body, .. } = &item.node {
            body.statements.as_slice()
        } else {
            &[]
        };
        steps.iter().filter_map(move |step| match &step.node {
            TestStep::Send {
                message: Message::Action { name, .. },
                ..
            } => match &name.node {
                Expr::Text(text) => Some((id.at(name.span), text.as_str())),
                _ => None,
            },
            _ => None,
        })
    })
}

fn actions(analysis: &Analysis) -> impl Iterator<Item = (Location, &str)> {
    analysis
        .index
        .actions
        .iter()
        .zip(&analysis.outline.actions)
        .map(|(source, action)| (source.name, action.name.as_str()))
}

fn sent_action(cursor: &Cursor<'_>) -> Option<Location> {
    let (_, sent) = sends(cursor.analysis).find(|(at, _)| cursor.is_on(*at))?;
    actions(cursor.analysis)
        .find(|(_, name)| *name == sent)
        .map(|(at, _)| at)
}

pub fn references(cursor: &Cursor<'_>, with_definition: bool) -> Option<Vec<lsp::Location>> {
    let (analysis, index) = (cursor.analysis, &cursor.analysis.index);
    if let Some((_, symbol)) = cursor.find(&index.occurrences) {
        let uses = Uses::of(cursor, symbol.definition);
        let wanted = uses.places().filter(|(analysis, at)| {
            with_definition || analysis.index.occurrences[at].definition != *at
        });
        return Some(
            wanted
                .filter_map(|(analysis, at)| cursor.workspace.location(&analysis.sources, at))
                .collect(),
        );
    }
    let mut places: Vec<Location> = match cursor.find(&index.keys) {
        Some((_, key)) => {
            let same = index
                .keys
                .iter()
                .filter(|(_, other)| other.path == key.path && other.of == key.of);
            same.map(|(at, _)| *at).collect()
        }
        None => {
            let block = sent_action(cursor).or_else(|| {
                actions(analysis)
                    .map(|(at, _)| at)
                    .find(|at| cursor.is_on(*at))
            })?;
            let names: Vec<_> = actions(analysis)
                .filter(|(at, _)| *at == block)
                .map(|(_, name)| name)
                .collect();
            let sent = sends(analysis)
                .filter(|(_, name)| names.contains(name))
                .map(|(at, _)| at);
            sent.chain(with_definition.then_some(block)).collect()
        }
    };
    places.sort();
    Some(
        places
            .into_iter()
            .filter_map(|at| cursor.workspace.location(&analysis.sources, at))
            .collect(),
    )
}

/// Every occurrence of one name, in every policy that can see it.
pub struct Uses {
    pub analyses: Vec<Arc<Analysis>>,
    /// Each with the position of an analysis that has it.
    places: BTreeMap<(PathBuf, Span), (usize, Location)>,
}

impl Uses {
    pub fn of(cursor: &Cursor<'_>, definition: Location) -> Uses {
        let home = &cursor.analysis.sources[definition.file].path;
        let mut analyses: Vec<_> = cursor
            .workspace
            .views(home)
            .into_iter()
            .map(|view| view.analysis)
            .collect();
        // A guard that no skill uses is looked into only when its file is checked alone.
        let imports = analyses
            .iter()
            .flat_map(|analysis| analysis.sources.iter().skip(1));
        let imports: BTreeSet<_> = imports
            .filter(|(_, file)| !file.syntax.items.is_empty())
            .map(|(_, file)| file.path.clone())
            .collect();
        let alone = imports
            .iter()
            .filter_map(|path| analyze(path, cursor.workspace, &Options::default()).ok());
        analyses.extend(alone.map(Arc::new));
        let mut places = BTreeMap::new();
        for (position, analysis) in analyses.iter().enumerate() {
            let wanted = analysis
                .sources
                .find(home)
                .map(|file| file.at(definition.span));
            for (at, _) in analysis
                .index
                .occurrences
                .iter()
                .filter(|(_, found)| Some(found.definition) == wanted)
            {
                places.insert(
                    (analysis.sources[at.file].path.clone(), at.span),
                    (position, *at),
                );
            }
        }
        Uses { analyses, places }
    }

    pub fn places(&self) -> impl Iterator<Item = (&Analysis, Location)> {
        self.places
            .values()
            .map(|(position, at)| (&*self.analyses[*position], *at))
    }
}
