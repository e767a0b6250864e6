//! Symbols and folds. Both need only the syntax.

use std::collections::BTreeMap;

use skillguard_compiler::SourceFile;
use skillguard_grammar::ast::{Entry, Item, Name, Span, Spanned};
use tower_lsp_server::ls_types::{
    DocumentSymbol, FoldingRange, FoldingRangeKind, Location, SymbolInformation, SymbolKind,
};

use crate::positions::range;
use crate::workspace::Workspace;

/// How many symbols a search of the workspace gives.
const MAX_FOUND: usize = 1000;

/// `whole` is all the text that the symbol stands for.
#[allow(deprecated, reason = "the field has to be given")]
fn symbol(
    file: &SourceFile,
    name: &Name,
    kind: SymbolKind,
    detail: &str,
    whole: Span,
) -> DocumentSymbol {
    // The protocol forbids a blank name, so that one is shown with its quotes.
    let is_blank = name.node.trim().is_empty();
    let shown = if is_blank {
        name.span.of(&file.text)
    } else {
        &name.node
    };
    DocumentSymbol {
        name: shown.to_owned(),
        detail: Some(detail.to_owned()),
        kind,
        tags: None,
        deprecated: None,
        range: range(file, whole),
        selection_range: range(file, name.span),
        children: None,
    }
}

/// The symbols of one top-level item: mostly one, with the item's labelled clauses as children.
fn item_symbols(file: &SourceFile, item: &Spanned<Item>) -> Vec<DocumentSymbol> {
    let (name, kind, detail) = match &item.node {
        Item::Skill(name) => (name, SymbolKind::MODULE, "skill"),
        Item::Constant { name, is_param, .. } if *is_param => (name, SymbolKind::CONSTANT, "param"),
        Item::Constant { name, .. } => (name, SymbolKind::CONSTANT, "let"),
        Item::Hole { name, .. } => (name, SymbolKind::ENUM, "hole"),
        Item::Guard { name, .. } => (name, SymbolKind::FUNCTION, "guard"),
        Item::Contract { name, .. } => (name, SymbolKind::INTERFACE, "contract"),
        Item::Action { name, .. } => (name, SymbolKind::CLASS, "action"),
        Item::Event { message, .. } => (message, SymbolKind::EVENT, "event"),
        Item::Test { name, .. } => (name, SymbolKind::METHOD, "test"),
        Item::Assertion { name, .. } => (name, SymbolKind::BOOLEAN, "assert"),
        Item::Phases { names, .. } => {
            return names
                .iter()
                .map(|name| symbol(file, name, SymbolKind::ENUM_MEMBER, "phase", name.span))
                .collect();
        }
        Item::ShortRule(rule) => (
            rule.label.as_ref().unwrap_or(&rule.verdict),
            SymbolKind::PROPERTY,
            "rule",
        ),
        Item::Schema { .. } | Item::Import { .. } | Item::Declaration(_) | Item::Error => {
            return Vec::new();
        }
    };
    let mut whole = symbol(file, name, kind, detail, item.span);
    whole.children = Some(clause_symbols(file, &item.node));
    vec![whole]
}

fn clause_symbols(file: &SourceFile, item: &Item) -> Vec<DocumentSymbol> {
    let Some(body) = item.body() else {
        return Vec::new();
    };
    let mut symbols = Vec::new();
    for entry in &body.statements {
        if let Entry::Clause { label, .. } = &entry.node
            && let Some(label) = label
        {
            symbols.push(symbol(
                file,
                label,
                SymbolKind::PROPERTY,
                "clause",
                entry.span,
            ));
        }
    }
    symbols
}

/// The file's outline, as a tree.
pub fn symbols(file: &SourceFile) -> Vec<DocumentSymbol> {
    file.syntax
        .items
        .iter()
        .flat_map(|item| item_symbols(file, item))
        .collect()
}

/// The top level of the outline, for a search and for a client that takes no tree.
#[allow(deprecated, reason = "the field has to be given")]
pub fn flat_symbols(workspace: &Workspace, file: &SourceFile) -> Vec<SymbolInformation> {
    let Some(uri) = workspace.uri_of(&file.path) else {
        return Vec::new();
    };
    let flat = |symbol: DocumentSymbol| SymbolInformation {
        name: symbol.name,
        kind: symbol.kind,
        tags: None,
        deprecated: None,
        location: Location::new(uri.clone(), symbol.range),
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

/// What can be folded: whatever stands in brackets, and runs of comment lines.
pub fn folds(file: &SourceFile) -> Vec<FoldingRange> {
    let mut folds = bracket_folds(file);
    folds.extend(comment_folds(file));
    folds.retain(|fold| fold.start_line < fold.end_line);
    folds.sort_by_key(|fold| fold.start_line);
    folds
}

fn fold(first_line: usize, last_line: usize, kind: Option<FoldingRangeKind>) -> FoldingRange {
    FoldingRange {
        start_line: first_line as u32,
        end_line: last_line as u32,
        kind,
        ..FoldingRange::default()
    }
}

fn bracket_folds(file: &SourceFile) -> Vec<FoldingRange> {
    let mut folds = Vec::new();
    let mut opened_on = Vec::new();
    for lexeme in &file.syntax.lexemes {
        let line = file.line_of(lexeme.span.start);
        if lexeme.token.opens() {
            opened_on.push(line);
        } else if lexeme.token.closes()
            && let Some(first_line) = opened_on.pop()
        {
            // The closing bracket stays in view.
            folds.push(fold(first_line, line.saturating_sub(1), None));
        }
    }
    folds
}

fn comment_folds(file: &SourceFile) -> Vec<FoldingRange> {
    let mut lines = Vec::new();
    for comment in &file.syntax.comments {
        if file.before(comment.start).trim().is_empty() {
            lines.push(file.line_of(comment.start));
        }
    }
    let mut folds = Vec::new();
    for run in lines.chunk_by(|above, below| above + 1 == *below) {
        if let [first, .., last] = run {
            folds.push(fold(*first, *last, Some(FoldingRangeKind::Comment)));
        }
    }
    folds
}
