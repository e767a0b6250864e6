//! Quick fixes, and fixing all. The compiler works them out, so they are the same as
//! `skillc check --fix` applies.

use skillguard_compiler::{Diagnostic, FileId, Location, Options, repair};
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Range, WorkspaceEdit,
};

use super::diagnostics::{convert, mended_at};
use super::{formatting, missing_files};
use crate::positions;
use crate::workspace::{View, Workspace};

/// How many diagnostics of one analysis have their fixes offered at once.
const MAX_DIAGNOSTICS: usize = 100;

/// Fixing all proves the policy again and again, so it is worked out only if it is asked for by kind.
/// `creates_files` is whether the client can do so.
pub fn actions(
    workspace: &Workspace,
    params: &CodeActionParams,
    creates_files: bool,
) -> Vec<CodeActionOrCommand> {
    let views = workspace.policy_views(&params.text_document.uri);
    let is_asked_for = |kind: &str| {
        let mut kinds = params.context.only.iter().flatten();
        kinds.any(|asked| asked.as_str() == kind)
    };
    let mut actions = Vec::new();
    if params.context.only.is_none() || is_asked_for("quickfix") {
        actions = quick_fixes(workspace, &views, params.range, creates_files);
    }
    if is_asked_for("source") || is_asked_for("source.fixAll") {
        actions.extend(views.first().and_then(|view| fixing_all(workspace, view)));
    }
    actions.into_iter().map(Into::into).collect()
}

/// The fixes for the diagnostics on the lines in question, with each one's best fix first.
fn quick_fixes(
    workspace: &Workspace,
    views: &[View],
    range: Range,
    creates_files: bool,
) -> Vec<CodeAction> {
    let mut actions: Vec<CodeAction> = Vec::new();
    for view in views {
        let analysis = &*view.analysis;
        for found in diagnostics_on_lines(view, range) {
            let mut fixes = Vec::new();
            for fix in &found.fixes {
                let edit = workspace.edit(fix.edits.iter().map(|edit| (analysis, edit)));
                fixes.push((fix.title.clone(), edit));
            }
            if found.at.file != view.id {
                // Its other fixes belong to the file that has the finding.
                fixes.truncate(1);
            } else if creates_files {
                fixes.extend(missing_files::creating(workspace, analysis, found));
            }
            for (rank, (title, edit)) in fixes.into_iter().enumerate() {
                if actions
                    .iter()
                    .any(|known| known.edit.as_ref() == Some(&edit))
                {
                    continue;
                }
                actions.push(CodeAction {
                    title,
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![convert(workspace, &analysis.sources, found)]),
                    is_preferred: Some(rank == 0),
                    edit: Some(edit),
                    ..CodeAction::default()
                });
            }
        }
    }
    actions.sort_by_key(|action| action.is_preferred != Some(true));
    actions
}

/// What `--fix` would change in the policy that reads the file, and in that policy's imports.
fn fixing_all(workspace: &Workspace, view: &View) -> Option<CodeAction> {
    let sources = &view.analysis.sources;
    let repair =
        repair::repair(&sources[FileId::MAIN].path, workspace, &Options::default()).ok()?;
    let mut changes = Vec::new();
    for (path, text) in &repair.files {
        let edit = formatting::changed_lines(&sources[sources.find(path)?], text);
        changes.push((workspace.uri_of(path)?, vec![edit]));
    }
    (!changes.is_empty()).then(|| CodeAction {
        title: "Apply every fix that only makes the policy stricter".to_owned(),
        kind: Some(CodeActionKind::SOURCE_FIX_ALL),
        edit: Some(WorkspaceEdit::new(changes.into_iter().collect())),
        ..CodeAction::default()
    })
}

/// The diagnostics on the lines of `range`. One on the name of an action or a guard counts anywhere
/// in its block, since it is wanted where a clause was just deleted, too.
fn diagnostics_on_lines(view: &View, range: Range) -> Vec<&Diagnostic> {
    let file = view.file();
    let wanted = positions::span(file, range);
    let first_line = file.line_of(wanted.start);
    let last_line = file.line_of(wanted.end);
    let is_here = |at: Location| {
        at.file == view.id
            && file.line_of(at.span.start) <= last_line
            && file.line_of(at.span.end) >= first_line
    };
    let actions = view.analysis.index.actions.iter();
    let names_here: Vec<Location> = actions
        .filter(|action| is_here(action.block))
        .map(|action| action.name)
        .collect();
    let is_in_item_here = |at: Location| {
        let mut items = file.syntax.items.iter();
        items.any(|item| item.span.touches(at.span.start) && is_here(at.file.at(item.span)))
    };
    let diagnostics = view.analysis.diagnostics.iter();
    diagnostics
        .filter(|found| {
            is_here(found.at)
                || names_here.contains(&found.at)
                || mended_at(found).is_some_and(is_in_item_here)
        })
        .take(MAX_DIAGNOSTICS)
        .collect()
}
