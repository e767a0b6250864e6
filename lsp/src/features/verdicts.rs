//! The verdict beside each command in SKILL.md. They are those of `skillc coverage`.

use skillguard_audit::{CoveredCommand, coverage};
use skillguard_compiler::{Files, POLICY_FILE, SourceFile};
use skillguard_format::spelling::quoted;
use skillguard_grammar::ast::Span;
use tower_lsp_server::ls_types::{
    InlayHint, InlayHintLabel, InlayHintParams, InlayHintTooltip, Position,
};

use crate::positions;
use crate::workspace::Workspace;

/// One hint at the end of each line with a command. `None` unless a policy beside the file compiles.
pub fn hints(workspace: &Workspace, params: &InlayHintParams) -> Option<Vec<InlayHint>> {
    let path = workspace.path_of(&params.text_document.uri);
    let (folder, name) = (path.parent()?, path.file_name()?.to_str()?);
    if !name.eq_ignore_ascii_case("SKILL.md") {
        return None;
    }
    let views = workspace.views(&folder.join(POLICY_FILE));
    let policy = views.first()?.analysis.runnable_policy()?;
    let file = SourceFile::unparsed(path.clone(), workspace.read_text(&path).ok()?);
    let commands = coverage(folder, workspace, policy).ok()?;
    let wanted_lines = params.range.start.line..=params.range.end.line;
    let hints = commands
        .iter()
        .filter(|command| command.file == name)
        .filter_map(|command| Some(hint(command, end_of_line(&file, command.line - 1)?)))
        .filter(|hint| wanted_lines.contains(&hint.position.line));
    Some(hints.collect())
}

/// The line is counted from 0.
fn end_of_line(file: &SourceFile, line: usize) -> Option<Position> {
    let span = file.line(line)?;
    let end = span.start + span.of(&file.text).trim_end().len();
    Some(positions::range(file, Span::new(end, end)).end)
}

fn hint(command: &CoveredCommand, position: Position) -> InlayHint {
    let mut label = command.verdict_name().to_owned();
    if command.is_gap() {
        label += ", and looks dangerous";
    }
    let reason = match (&command.action, command.is_guarded()) {
        (Some(action), _) => format!("With no lease, by {}", quoted(action)),
        (None, true) => "By a rule of the policy".to_owned(),
        (None, false) => "The policy says nothing of this command".to_owned(),
    };
    InlayHint {
        position,
        label: InlayHintLabel::String(label),
        kind: None,
        text_edits: None,
        tooltip: Some(InlayHintTooltip::String(reason)),
        padding_left: Some(true),
        padding_right: None,
        data: None,
    }
}
