//! Applies the fixes that need no one's judgement, until none is left. This is `check --fix`.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::analysis::{Analysis, Options, analyze};
use crate::diagnostic::{Edit, Severity};
use crate::files::{FileId, Files, Location, Overlay};
use crate::report::cite;

/// One fix may uncover the next: fresh evidence, say, then its source.
const MAX_ROUNDS: usize = 24;

/// What applying fixes comes to. Nothing has been written.
#[derive(Default)]
pub struct Repair {
    /// The new text of each file that changed.
    pub files: BTreeMap<PathBuf, String>,
    /// The place and the title of each fix.
    pub applied: Vec<String>,
}

/// Fixes the policy in rounds. A round is kept only if the policy compiles as well after it.
pub fn repair(path: &Path, files: &dyn Files, options: &Options<'_>) -> Result<Repair, String> {
    let mut repair = Repair::default();
    let mut analysis = analyze(path, files, options)?;
    for _ in 0..MAX_ROUNDS {
        let round = one_round(&analysis);
        if round.applied.is_empty() {
            break;
        }
        let mut texts = repair.files.clone();
        texts.extend(round.files);
        let fixed_files = Overlay {
            texts: &texts,
            below: files,
        };
        let fixed = analyze(path, &fixed_files, options)?;
        if unwaivable_errors(&fixed) > unwaivable_errors(&analysis) {
            break;
        }
        repair.applied.extend(round.applied);
        repair.files = texts;
        analysis = fixed;
    }
    Ok(repair)
}

/// The errors that a fix must not add. Those that can be waived are left for the next round.
fn unwaivable_errors(analysis: &Analysis) -> usize {
    let diagnostics = analysis.diagnostics.iter();
    diagnostics
        .filter(|found| found.severity == Severity::Error && !found.code.is_waivable())
        .count()
}

/// Takes at most one fix in any stretch of text, since each was worked out without the others.
fn one_round(analysis: &Analysis) -> Repair {
    let mut round = Repair::default();
    let mut taken = Vec::new();
    let mut edits: BTreeMap<FileId, Vec<&Edit>> = BTreeMap::new();
    for diagnostic in &analysis.diagnostics {
        let Some(fix) = diagnostic.fixes.iter().find(|fix| fix.automatic) else {
            continue;
        };
        let stretches: Vec<_> = fix
            .edits
            .iter()
            .map(|edit| stretch_of(analysis, edit))
            .collect();
        if stretches.iter().any(|stretch| taken.contains(stretch)) {
            continue;
        }
        taken.extend(stretches);
        let place = cite(&analysis.sources, diagnostic.at);
        round.applied.push(format!("{place}: {}", fix.title));
        for edit in &fix.edits {
            edits.entry(edit.at.file).or_default().push(edit);
        }
    }
    for (file, edits) in edits {
        let file = &analysis.sources[file];
        round
            .files
            .insert(file.path.clone(), apply(&file.text, edits));
    }
    round
}

/// The block of the rule that the edit lies in, or else just the text that it replaces.
fn stretch_of(analysis: &Analysis, edit: &Edit) -> Location {
    let mut blocks = analysis.index.rules().map(|rule| rule.block);
    blocks
        .find(|block| block.file == edit.at.file && block.span.touches(edit.at.span.start))
        .unwrap_or(edit.at)
}

/// The text with the edits made. They must not overlap.
pub fn apply<'e>(text: &str, edits: impl IntoIterator<Item = &'e Edit>) -> String {
    let mut edits: Vec<_> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.at.span);
    let mut result = String::new();
    let mut copied_up_to = 0;
    for edit in edits {
        result.push_str(text.get(copied_up_to..edit.at.span.start).unwrap_or(""));
        result.push_str(&edit.text);
        copied_up_to = copied_up_to.max(edit.at.span.end);
    }
    result + text.get(copied_up_to..).unwrap_or("")
}
