//! Applies the fixes that need no one's judgement, until none is left. This is `check --fix`.

use std::collections::{BTreeMap, HashSet};
use std::path::{Path, PathBuf};

use crate::analysis::{Analysis, Options, analyze};
use crate::diagnostic::{Diagnostic, Edit, Fix, Severity};
use crate::diff::{diff, overall};
use crate::files::{FileId, Files, Location, Overlay};
use crate::report::cite;

/// One fix may uncover the next: fresh evidence, say, then its source.
const MAX_ROUNDS: usize = 24;

/// The text of each file that has changed.
type Texts = BTreeMap<PathBuf, String>;

/// What applying fixes comes to. Nothing has been written.
#[derive(Default)]
pub struct Repair {
    pub files: Texts,
    /// The place and the title of each fix.
    pub applied: Vec<String>,
    /// The same for each fix that was left out, because `diff` could not prove it no looser.
    pub withheld: Vec<String>,
}

/// A fix that `--fix` may apply, with the finding that it is for.
#[derive(Clone, Copy)]
struct Candidate<'a> {
    finding: &'a Diagnostic,
    fix: &'a Fix,
}

impl Candidate<'_> {
    /// What tells it from other fixes, even after the text around it has moved.
    fn key(self) -> (String, Vec<String>) {
        let texts = self.fix.edits.iter().map(|edit| edit.text.clone());
        (self.finding.message.clone(), texts.collect())
    }

    fn description(self, analysis: &Analysis) -> String {
        let place = cite(&analysis.sources, self.finding.at);
        format!("{place}: {}", self.fix.title)
    }
}

/// Fixes the policy in rounds.
pub fn repair(path: &Path, files: &dyn Files, options: &Options<'_>) -> Result<Repair, String> {
    let mut repair = Repair::default();
    let mut withheld = HashSet::new();
    let mut analysis = analyze(path, files, options)?;
    for _ in 0..MAX_ROUNDS {
        let candidates = candidates(&analysis, &withheld);
        if candidates.is_empty() {
            break;
        }
        let mut round = Round {
            analyze: &|texts| {
                analyze(
                    path,
                    &Overlay {
                        texts,
                        below: files,
                    },
                    options,
                )
            },
            before: &analysis,
            texts_before: &repair.files,
            accepted: Vec::new(),
            rejected: Vec::new(),
            result: None,
        };
        round.sift(&candidates)?;
        let describe = |candidate: &Candidate<'_>| candidate.description(&analysis);
        repair.applied.extend(round.accepted.iter().map(describe));
        repair.withheld.extend(round.rejected.iter().map(describe));
        withheld.extend(round.rejected.into_iter().map(Candidate::key));
        if let Some(result) = round.result {
            (repair.files, analysis) = result;
        }
    }
    Ok(repair)
}

/// Tries fixes that were all worked out on the same text.
struct Round<'a> {
    analyze: &'a dyn Fn(&Texts) -> Result<Analysis, String>,
    before: &'a Analysis,
    texts_before: &'a Texts,
    accepted: Vec<Candidate<'a>>,
    rejected: Vec<Candidate<'a>>,
    /// The policy with the accepted fixes, once there are any.
    result: Option<(Texts, Analysis)>,
}

impl<'a> Round<'a> {
    /// Accepts the candidates if they are safe together, and otherwise tries each half of them.
    fn sift(&mut self, candidates: &[Candidate<'a>]) -> Result<(), String> {
        let mut texts = self.texts_before.clone();
        texts.extend(edited(self.before, self.accepted.iter().chain(candidates)));
        let after = (self.analyze)(&texts)?;
        if is_safe(self.before, &after) {
            self.accepted.extend(candidates);
            self.result = Some((texts, after));
        } else if let [only] = candidates {
            self.rejected.push(*only);
        } else {
            let (first, second) = candidates.split_at(candidates.len() / 2);
            self.sift(first)?;
            self.sift(second)?;
        }
        Ok(())
    }
}

/// Whether the policy compiles as well as before, and is proved to be no looser.
fn is_safe(before: &Analysis, after: &Analysis) -> bool {
    unwaivable_errors(after) <= unwaivable_errors(before)
        && overall(&diff(&before.outline, &after.outline)).is_safe()
}

/// The errors that a fix must not add. Those that can be waived are left for the next round.
fn unwaivable_errors(analysis: &Analysis) -> usize {
    let diagnostics = analysis.diagnostics.iter();
    diagnostics
        .filter(|found| found.severity == Severity::Error && !found.code.is_waivable())
        .count()
}

/// At most one fix in any stretch of text, since each was worked out without the others.
fn candidates<'a>(
    analysis: &'a Analysis,
    withheld: &HashSet<(String, Vec<String>)>,
) -> Vec<Candidate<'a>> {
    let mut candidates = Vec::new();
    let mut taken = HashSet::new();
    for finding in &analysis.diagnostics {
        let Some(fix) = finding.fixes.iter().find(|fix| fix.automatic) else {
            continue;
        };
        let candidate = Candidate { finding, fix };
        let edits = fix.edits.iter();
        let stretches: Vec<_> = edits.map(|edit| stretch_of(analysis, edit)).collect();
        let is_free = stretches.iter().all(|stretch| !taken.contains(stretch));
        if is_free && !withheld.contains(&candidate.key()) {
            taken.extend(stretches);
            candidates.push(candidate);
        }
    }
    candidates
}

/// The text of each file that the fixes edit, with those edits made.
fn edited<'c>(analysis: &Analysis, candidates: impl Iterator<Item = &'c Candidate<'c>>) -> Texts {
    let mut edits: BTreeMap<FileId, Vec<&Edit>> = BTreeMap::new();
    for edit in candidates.flat_map(|candidate| &candidate.fix.edits) {
        edits.entry(edit.at.file).or_default().push(edit);
    }
    let mut texts = Texts::new();
    for (file, edits) in edits {
        let file = &analysis.sources[file];
        texts.insert(file.path.clone(), apply(&file.text, edits));
    }
    texts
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
