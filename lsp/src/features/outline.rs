//! Symbols and folds. Both need only the syntax.

use std::collections::BTreeMap;

use skillguard_compiler::SourceFile;
use skillguard_grammar::ast::{Entry, Item, Name, Span, Spanned};
use tower_lsp_server::ls_types::{
    DocumentSymbol, FoldingRange, FoldingRangeKind, Location, SymbolInformation, SymbolKind,
};

use crate::positions::range;
use crate::workspace::Workspace;

const MAX_FOUND: usize = 1000;

#[allow(deprecated, reason = "the field has to be given")]
fn symbol(
    file: &SourceFile,
    name: &Name,
    kind: SymbolKind,
    detail: &str,
    whole: Span,
) -> DocumentSymbol {
    DocumentSymbol {
        // The protocol forbids a blank name.
        name: if name.node.trim().is_empty() {
            name.span.of(&file.text)
        } else {
            &name.node
        }
        .to_owned(),
        detail: Some(detail.to_owned()),
        kind,
        tags: None,
        deprecated: None,
        range: range(file, whole),
        selection_range: range(file, name.span),
        children: None,
    }
}

fn item_symbols(file: &SourceFile, item: &Spanned<Item>) -> Vec<DocumentSymbol> {
    let (name, kind, detail) = match &item.node {
        Item::Skill(name) => (name, SymbolKind::MODULE, "skill"),
        Item::Constant { name, is_param, .. } => (
            name,
            SymbolKind::CONSTANT,
            if *is_param { "param" } else { "let" },
        ),
        Item::Hole { name, .. } => (name, SymbolKind::ENUM, "hole"),
        Item::Guard { name, .. } => (name, SymbolKind::FUNCTION, "guard"),
        Item::Contract { name, .. } => (name, SymbolKind::INTERFACE, "contract"),
        Item::Action { name, .. } => (name, SymbolKind::CLASS, "action"),
        Item::Event { message, .. } => (message, SymbolKind::EVENT, "event"),
        Item::Test { name, .. } => (name, SymbolKind::METHOD, "test"),
        Item::Phases(names) => {
            return names
                .iter()
                .map(|name| symbol(file, name, SymbolKind::ENUM_MEMBER, "phase", name.span))
                .collect();
        }
        Item::Schema { .. } | Item::Import(_) | Item::Declaration(_) | Item::Error => {
            return Vec::new();
        }
    };
    let entries = item
        .node
        .body()
        .into_iter()
        .flat_map(|body| &body.statements);
    let labelled = entries.filter_map(|entry| match &entry.node {
        Entry::Clause {
            label: Some(label), ..
        } => Some(symbol(
            file,
            label,
            SymbolKind::PROPERTY,
            "clause",
            entry.span,
        )),
        _ => None,
    });
    vec![DocumentSymbol {
        children: Some(labelled.collect()),
        ..symbol(file, name, kind, detail, item.span)
    }]
}

pub fn symbols(file: &SourceFile) -> Vec<DocumentSymbol> {
    file.syntax
        .items
        .iter()
        .flat_map(|item| item_symbols(file, item))
        .collect()
}

#[allow(deprecated, reason = "the field has to be given")]
pub fn flat_symbols(workspace: &Workspace, file: &SourceFile) -> Vec<SymbolInformation> {
    let Some(uri) = workspace.uri_of(&file.path) else {
        return Vec::new();
    };
    let flat = |DocumentSymbol {
                    name, kind, range, ..
                }| SymbolInformation {
        name,
        kind,
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), range),
        container_name: None,
    };
    symbols(file).into_iter().map(flat).collect()
}

/// The symbols whose names have the query's letters in order.
pub fn search(workspace: &Workspace, query: &str) -> Vec<SymbolInformation> {
    let analyses: Vec<_> = workspace
        .roots()
        .filter_map(|root| root.analysis(workspace, |_| true).ok())
        .collect();
    let files: BTreeMap<_, _> = analyses
        .iter()
        .flat_map(|analysis| analysis.sources.iter())
        .map(|(_, file)| (&file.path, file))
        .collect();
    let query = query.to_lowercase();
    let fits = |symbol: &SymbolInformation| {
        let mut letters = symbol.name.chars().flat_map(char::to_lowercase);
        query
            .chars()
            .all(|wanted| letters.any(|letter| letter == wanted))
    };
    files
        .values()
        .flat_map(|file| flat_symbols(workspace, file))
        .filter(fits)
        .take(MAX_FOUND)
        .collect()
}

pub fn folds(file: &SourceFile) -> Vec<FoldingRange> {
    let fold = |first: usize, last: usize, kind| {
        (first < last).then(|| FoldingRange {
            start_line: first as u32,
            end_line: last as u32,
            kind,
            ..FoldingRange::default()
        })
    };
    let (mut folds, mut open) = (Vec::new(), Vec::new());
    for lexeme in &file.syntax.lexemes {
        let line = file.line_of(lexeme.span.start);
        if lexeme.token.opens() {
            open.push(line);
        } else if let Some(first) = open.pop_if(|_| lexeme.token.closes()) {
            // The closing bracket stays in view.
            folds.extend(fold(first, line.saturating_sub(1), None));
        }
    }
    let alone = file
        .syntax
        .comments
        .iter()
        .filter(|comment| file.before(comment.start).trim().is_empty());
    let lines: Vec<_> = alone.map(|comment| file.line_of(comment.start)).collect();
    let runs = lines.chunk_by(|above, below| above + 1 == *below);
    folds.extend(
        runs.filter_map(|run| fold(*run.first()?, *run.last()?, Some(FoldingRangeKind::Comment))),
    );
    folds.sort_by_key(|fold| fold.start_line);
    folds
}
