//! Renames anything that has a name, unless that could change a meaning.

use std::collections::BTreeMap;
use std::path::PathBuf;

use skillguard_compiler::index::SymbolKind;
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{
    Analysis, BuiltIn, Edit, FileId, Files, Options, Overlay, Severity, analyze, repair,
};
use skillguard_format::bundle::Check;
use skillguard_format::condition::{Condition, Path, Term};
use skillguard_format::spelling::quoted;
use tower_lsp_server::ls_types::{Range, WorkspaceEdit};

use super::Cursor;
use super::navigation::Uses;
use crate::positions;
use crate::workspace::Workspace;

/// Edits, each with the analysis that its place is in.
type Edits<'a> = [(&'a Analysis, Edit)];

/// The name at the cursor, if it is one that can be renamed.
pub fn prepare(cursor: &Cursor<'_>) -> Option<Range> {
    let (at, _) = cursor.find(&cursor.analysis.index.occurrences)?;
    Some(positions::range(cursor.file, at.span))
}

/// `None` if the cursor is on no name. The error is why the new name is refused.
pub fn rename(cursor: &Cursor<'_>, name: &str) -> Option<Result<WorkspaceEdit, String>> {
    let (_, symbol) = cursor.find(&cursor.analysis.index.occurrences)?;
    // An editor offers the old name with its quotes.
    let unquoted = serde_json::from_str::<String>(name).ok();
    let name = unquoted.as_deref().unwrap_or(name);
    let uses = Uses::of(cursor, symbol.definition);
    let mut edits = Vec::new();
    for (analysis, at) in uses.places() {
        let in_quotes = analysis.sources.text(at).starts_with('"');
        let text = if in_quotes {
            quoted(name)
        } else {
            name.to_owned()
        };
        edits.push((analysis, Edit { at, text }));
    }
    let old_name = cursor.analysis.sources.text(symbol.definition);
    if !spells(old_name, name)
        && let Err(why) = check_name(cursor.workspace, &uses, symbol.kind, old_name, name, &edits)
    {
        return Some(Err(why));
    }
    let edits = edits.iter().map(|(analysis, edit)| (*analysis, edit));
    Some(Ok(cursor.workspace.edit(edits)))
}

/// Whether the source's text is this name, in quotes or not.
fn spells(text: &str, name: &str) -> bool {
    text == name || text == quoted(name)
}

fn check_name(
    workspace: &Workspace,
    uses: &Uses,
    kind: SymbolKind,
    old_name: &str,
    name: &str,
    edits: &Edits<'_>,
) -> Result<(), String> {
    let lexemes = skillguard_grammar::parse(name).lexemes;
    let is_one_word = matches!(lexemes.as_slice(), [only] if only.span.of(name) == name);
    if !is_one_word && kind != SymbolKind::Action {
        let name = quoted(name);
        return Err(format!("{name} is not a name: use letters, digits and `_`"));
    }
    if uses
        .analyses
        .iter()
        .any(|analysis| is_taken(analysis, kind, name))
    {
        return Err(format!("`{name}` is taken; choose another name"));
    }
    let texts = edited_texts(edits);
    if let Some(built_in) = texts.keys().find_map(|path| BuiltIn::at(path)) {
        return Err(format!(
            "the built-in policy {} has this name too, and cannot change",
            quoted(built_in.name)
        ));
    }
    let files = Overlay {
        texts: &texts,
        below: workspace,
    };
    for before in &uses.analyses {
        if kind == SymbolKind::Action
            && let Some(id) = clause_that_tests_name(before, old_name)
        {
            return Err(format!(
                "the clause `{id}` tests this action's name, and would mean something else"
            ));
        }
        let path = &before.sources[FileId::MAIN].path;
        let after = analyze(path, &files, &Options::default())?;
        if let Some(message) = added_error(before, &after) {
            return Err(format!("that name would break the policy: {message}"));
        }
        if before.asserted_actions != after.asserted_actions {
            return Err("that name would change which actions an assertion speaks of".to_owned());
        }
        let failed_before = failing_tests(before, workspace);
        if let Some(test) = failing_tests(&after, &files)
            .iter()
            .find(|test| !failed_before.contains(test))
        {
            return Err(format!(
                "test {} would fail: the old name may be in its fixture, or be made from a variable",
                quoted(test)
            ));
        }
    }
    Ok(())
}

/// The id of a clause of the action that compares `action` with some text, as `action != "pay"` does.
fn clause_that_tests_name<'a>(analysis: &'a Analysis, written_name: &str) -> Option<&'a str> {
    let mut actions = analysis.outline.actions.iter();
    let action = actions.find(|action| spells(written_name, &action.name))?;
    let name = Term::Value(action.name.as_str().into());
    let name_in_request = Term::Path(Path::of(&["envelope", "payload", "action"]));
    let tests_name = |atom: &Condition| {
        let terms = atom.terms();
        let is_name = |term: &&Term| **term == name || **term == name_in_request;
        terms.iter().any(is_name) && terms.iter().all(|term| is_name(term) || term.is_constant())
    };
    let clause = action
        .rule
        .clauses
        .iter()
        .find(|clause| match &clause.check {
            Check::Require(condition) | Check::Deny(condition) => {
                condition.all_atoms().into_iter().any(tests_name)
            }
            Check::Limit(_) | Check::InPhase(_) | Check::Ask => false,
        })?;
    Some(&clause.id)
}

fn failing_tests<'a>(analysis: &'a Analysis, files: &dyn Files) -> Vec<&'a str> {
    let outcomes = run_tests(analysis, files, |_| true)
        .into_iter()
        .flat_map(|results| results.outcomes);
    outcomes
        .filter(|(_, failure)| failure.is_some())
        .map(|(test, _)| test.name.as_str())
        .collect()
}

/// Whether the policy has something else by that name. Constants and variables count as one kind:
/// a variable would hide a constant of its name, and the policy would compile all the same.
fn is_taken(analysis: &Analysis, kind: SymbolKind, name: &str) -> bool {
    let is_value = |kind| matches!(kind, SymbolKind::Constant | SymbolKind::Variable);
    let is_rival = |other| other == kind || (is_value(other) && is_value(kind));
    let mut occurrences = analysis.index.occurrences.iter();
    occurrences.any(|(at, other)| is_rival(other.kind) && spells(analysis.sources.text(*at), name))
}

/// The new text of each file that the edits change.
fn edited_texts(edits: &Edits<'_>) -> BTreeMap<PathBuf, String> {
    let mut by_file: BTreeMap<&PathBuf, (&str, Vec<&Edit>)> = BTreeMap::new();
    for (analysis, edit) in edits {
        let file = &analysis.sources[edit.at.file];
        let (_, of_file) = by_file
            .entry(&file.path)
            .or_insert((&file.text, Vec::new()));
        of_file.push(edit);
    }
    by_file
        .into_iter()
        .map(|(path, (text, edits))| (path.clone(), repair::apply(text, edits)))
        .collect()
}

/// The message of a new error, if there are more errors than before. An old error's message may
/// change just because it quotes the name.
fn added_error<'a>(before: &Analysis, after: &'a Analysis) -> Option<&'a str> {
    if after.count(Severity::Error) <= before.count(Severity::Error) {
        return None;
    }
    let is_old = |message: &str| before.diagnostics.iter().any(|old| old.message == message);
    let mut diagnostics = after.diagnostics.iter();
    let added =
        diagnostics.find(|found| found.severity == Severity::Error && !is_old(&found.message))?;
    Some(&added.message)
}
