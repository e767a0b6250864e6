//! Quick fixes. The compiler works them out, so they are the same as `skillc check --fix` applies.

use skillguard_compiler::Location;
use tower_lsp_server::ls_types::{
    CodeAction, CodeActionKind, CodeActionOrCommand, CodeActionParams,
};

use super::diagnostics::convert;
use crate::positions;
use crate::workspace::Workspace;

const MAX_ACTIONS: usize = 100;

pub fn actions(workspace: &Workspace, params: &CodeActionParams) -> Vec<CodeActionOrCommand> {
    let mut actions: Vec<CodeAction> = Vec::new();
    if params
        .context
        .only
        .as_ref()
        .is_some_and(|kinds| !kinds.contains(&CodeActionKind::QUICKFIX))
    {
        return Vec::new();
    }
    for view in workspace.policy_views(&params.text_document.uri) {
        let (analysis, wanted) = (&*view.analysis, positions::span(view.file(), params.range));
        let lines = view.file().line_of(wanted.start)..=view.file().line_of(wanted.end);
        let is_here = |at: Location| {
            at.file == view.id
                && view.file().line_of(at.span.start) <= *lines.end()
                && view.file().line_of(at.span.end) >= *lines.start()
        };
        // A finding on an action's name is wanted where its clause was just deleted, too.
        let blocks_here: Vec<_> = analysis
            .index
            .actions
            .iter()
            .filter(|rule| is_here(rule.block))
            .map(|rule| rule.name)
            .collect();
        let findings = analysis
            .diagnostics
            .iter()
            .filter(|found| is_here(found.at) || blocks_here.contains(&found.at));
        for found in findings.take(MAX_ACTIONS) {
            for (rank, fix) in found.fixes.iter().enumerate() {
                let edit = Some(workspace.edit(fix.edits.iter().map(|edit| (analysis, edit))));
                if actions.iter().all(|known| known.edit != edit) {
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
    }
    actions.sort_by_key(|action| action.is_preferred != Some(true));
    actions.into_iter().map(Into::into).collect()
}
