//! Renames a guard, contract, constant, variable, phase or hole, unless that could change a meaning.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_compiler::index::SymbolKind;
use skillguard_compiler::{Analysis, Edit, FileId, Options, Overlay, Severity, analyze, repair};
use skillguard_format::spelling::quoted;
use tower_lsp_server::ls_types::{Range, WorkspaceEdit};

use super::Cursor;
use super::navigation::Uses;
use crate::positions;

pub fn prepare(cursor: &Cursor<'_>) -> Option<Range> {
    cursor
        .find(&cursor.analysis.index.occurrences)
        .map(|(at, _)| positions::range(cursor.file, at.span))
}

/// The error is why the name is refused.
pub fn rename(cursor: &Cursor<'_>, name: &str) -> Option<Result<WorkspaceEdit, String>> {
    let (_, symbol) = cursor.find(&cursor.analysis.index.occurrences)?;
    let (uses, old_name) = (
        Uses::of(cursor, symbol.definition),
        cursor.analysis.sources.text(symbol.definition),
    );
    let edits: Vec<(&Analysis, Edit)> = uses
        .places()
        .map(|(analysis, at)| {
            let text = if analysis.sources.text(at).starts_with('"') {
                quoted(name)
            } else {
                name.to_owned()
            };
            (analysis, Edit { at, text })
        })
        .collect();
    let is_one_word = matches!(skillguard_grammar::parse(name).lexemes.as_slice(), [only] if only.span.of(name) == name);
    let checked = match name {
        _ if name == old_name => Ok(()),
        _ if !is_one_word => Err(format!(
            "{} is not a name: use letters, digits and `_`",
            quoted(name)
        )),
        _ if uses
            .analyses
            .iter()
            .any(|analysis| is_taken(analysis, symbol.kind, name)) =>
        {
            Err(format!("`{name}` is taken; choose another name"))
        }
        _ => still_compiles(cursor, &uses, &edits),
    };
    Some(checked.map(|()| {
        cursor
            .workspace
            .edit(edits.iter().map(|(analysis, edit)| (*analysis, edit)))
    }))
}

/// A variable would hide a constant of its name, and the policy would compile all the same.
fn is_taken(analysis: &Analysis, kind: SymbolKind, name: &str) -> bool {
    let is_value = |kind| matches!(kind, SymbolKind::Constant | SymbolKind::Variable);
    let rivals = |other| other == kind || (is_value(other) && is_value(kind));
    analysis
        .index
        .occurrences
        .iter()
        .any(|(at, other)| rivals(other.kind) && analysis.sources.text(*at) == name)
}

fn still_compiles(
    cursor: &Cursor<'_>,
    uses: &Uses,
    edits: &[(&Analysis, Edit)],
) -> Result<(), String> {
    let mut by_file: BTreeMap<&PathBuf, (&str, Vec<&Edit>)> = BTreeMap::new();
    for (analysis, edit) in edits {
        let file = &analysis.sources[edit.at.file];
        by_file
            .entry(&file.path)
            .or_insert((&file.text, Vec::new()))
            .1
            .push(edit);
    }
    let texts: BTreeMap<PathBuf, String> = by_file
        .into_iter()
        .map(|(path, (text, edits))| (path.clone(), repair::apply(text, edits)))
        .collect();
    for before in &uses.analyses {
        let files = Overlay {
            texts: &texts,
            below: cursor.workspace,
        };
        let after = analyze(
            &before.sources[FileId::MAIN].path,
            &files,
            &Options::default(),
        )?;
        let is_new = |found: &&skillguard_compiler::Diagnostic| {
            found.severity == Severity::Error
                && before
                    .diagnostics
                    .iter()
                    .all(|old| old.message != found.message)
        };
        let grew = after.count(Severity::Error) > before.count(Severity::Error);
        if let Some(error) = after.diagnostics.iter().find(is_new).filter(|_| grew) {
            return Err(format!(
                "that name would break the policy: {}",
                error.message
            ));
        }
    }
    Ok(())
}
