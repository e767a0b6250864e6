//! Quick fixes. The compiler works them out, so they are the same as `skillc check --fix` applies.

use skillguard_compiler::{Diagnostic, Location};
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams, Range,
};

use super::diagnostics::convert;
use crate::positions;
use crate::workspace::{View, Workspace};

/// How many diagnostics of one analysis have their fixes offered at once.
const MAX_DIAGNOSTICS: usize = 100;

/// The fixes for the diagnostics on the lines in question, with each one's best fix first.
pub fn actions(workspace: &Workspace, params: &CodeActionParams) -> Vec<CodeActionOrCommand> {
    if let Some(kinds) = &params.context.only
        && !kinds.contains(&CodeActionKind::QUICKFIX)
    {
        return Vec::new();
    }
    let mut actions: Vec<CodeAction> = Vec::new();
    for view in workspace.policy_views(&params.text_document.uri) {
        let analysis = &*view.analysis;
        for found in diagnostics_on_lines(&view, params.range) {
            for (rank, fix) in found.fixes.iter().enumerate() {
                let edit = Some(workspace.edit(fix.edits.iter().map(|edit| (analysis, edit))));
                if actions.iter().any(|known| known.edit == edit) {
                    continue;
                }
                actions.push(CodeAction {
                    title: fix.title.clone(),
                    kind: Some(CodeActionKind::QUICKFIX),
                    diagnostics: Some(vec![convert(workspace, &analysis.sources, found)]),
                    is_preferred: Some(rank == 0),
                    edit,
                    ..CodeAction::default()
                });
            }
        }
    }
    actions.sort_by_key(|action| action.is_preferred != Some(true));
    actions.into_iter().map(Into::into).collect()
}

/// The diagnostics on the lines of `range`. One on an action's name counts anywhere in its block,
/// since it is wanted where a clause was just deleted, too.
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
    let diagnostics = view.analysis.diagnostics.iter();
    diagnostics
        .filter(|found| is_here(found.at) || names_here.contains(&found.at))
        .take(MAX_DIAGNOSTICS)
        .collect()
}
