//! Applies the fixes that need no one's judgement, until none is left.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use crate::analysis::{Analysis, Options, analyze};
use crate::diagnostic::Edit;
use crate::files::{FileId, Files, Overlay};

/// One fix may uncover the next: fresh evidence, say, then its source.
const MAX_ROUNDS: usize = 24;

#[derive(Default)]
pub struct Repair {
    /// The new text of each file that changed.
    pub files: BTreeMap<PathBuf, String>,
    /// The title of each fix.
    pub applied: Vec<String>,
}

/// A round of fixes is kept only if the policy still compiles after it.
pub fn repair(path: &Path, files: &dyn Files, options: &Options<'_>) -> Result<Repair, String> {
    let (mut repair, mut analysis) = (Repair::default(), analyze(path, files, options)?);
    for _ in 0..MAX_ROUNDS {
        let (titles, edited) = round(&analysis);
        if titles.is_empty() {
            break;
        }
        let mut texts = repair.files.clone();
        texts.extend(edited);
        let next = analyze(
            path,
            &Overlay {
                texts: &texts,
                below: files,
            },
            options,
        )?;
        let breakage = |analysis: &Analysis| {
            analysis
                .diagnostics
                .iter()
                .filter(|found| {
                    !found.code.is_waivable() && found.severity == crate::Severity::Error
                })
                .count()
        };
        if breakage(&next) > breakage(&analysis) {
            break;
        }
        repair.applied.extend(titles);
        (repair.files, analysis) = (texts, next);
    }
    Ok(repair)
}

/// Takes at most one fix in any stretch of text, since each was worked out without the others.
fn round(analysis: &Analysis) -> (Vec<String>, BTreeMap<PathBuf, String>) {
    let (mut titles, mut edits, mut claimed) = (
        Vec::new(),
        BTreeMap::<FileId, Vec<&Edit>>::new(),
        Vec::new(),
    );
    for diagnostic in &analysis.diagnostics {
        let Some(fix) = diagnostic.fixes.iter().find(|fix| fix.automatic) else {
            continue;
        };
        let rules = analysis
            .index
            .actions
            .iter()
            .chain(&analysis.index.events)
            .map(|rule| rule.block);
        let stretch = |edit: &Edit| {
            rules
                .clone()
                .find(|block| block.file == edit.at.file && block.span.touches(edit.at.span.start))
                .unwrap_or(edit.at)
        };
        let stretches: Vec<_> = fix.edits.iter().map(stretch).collect();
        if stretches.iter().all(|stretch| !claimed.contains(stretch)) {
            claimed.extend(stretches);
            titles.push(format!(
                "{}: {}",
                crate::report::cite(&analysis.sources, diagnostic.at),
                fix.title
            ));
            fix.edits
                .iter()
                .for_each(|edit| edits.entry(edit.at.file).or_default().push(edit));
        }
    }
    let edited = edits.into_iter().map(|(file, edits)| {
        (
            analysis.sources[file].path.clone(),
            apply(&analysis.sources[file].text, edits),
        )
    });
    (titles, edited.collect())
}

/// The edits must not overlap.
pub fn apply<'e>(text: &str, edits: impl IntoIterator<Item = &'e Edit>) -> String {
    let mut edits: Vec<_> = edits.into_iter().collect();
    edits.sort_by_key(|edit| edit.at.span);
    let (mut result, mut done) = (String::new(), 0);
    for edit in edits {
        result.push_str(text.get(done..edit.at.span.start).unwrap_or(""));
        result.push_str(&edit.text);
        done = done.max(edit.at.span.end);
    }
    result + text.get(done..).unwrap_or("")
}
