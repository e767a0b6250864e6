//! Shows in SKILL.md what its policy leaves out: calls with no action, and approvals that only the
//! text asks for.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use skillguard_audit::{Lifter, audit};
use skillguard_compiler::{Analysis, Code, FileId, POLICY_FILE};
use tower_lsp_server::ls_types as lsp;

use super::diagnostics::{Findings, convert};
use crate::workspace::Workspace;

const SHOWN_CODES: [Code; 2] = [Code::UncoveredAction, Code::ProseOnlyGate];

/// The last audit of each skill in the workspace, by the path of its policy.
#[derive(Default)]
pub struct Audits(HashMap<PathBuf, LastAudit>);

struct LastAudit {
    /// The policy's analysis at that time. It is replaced when the policy changes.
    analysis: Weak<Analysis>,
    /// It is `None` if the policy did not compile, or the skill could not be read.
    report: Option<Report>,
}

struct Report {
    skill_file: PathBuf,
    diagnostics: Vec<lsp::Diagnostic>,
}

impl Audits {
    /// Audits each skill again whose policy has changed, or whose folder `is_touched`. Gives the
    /// findings of each SKILL.md that has some.
    pub fn update(
        &mut self,
        workspace: &Workspace,
        is_touched: &dyn Fn(&Path) -> bool,
    ) -> HashMap<PathBuf, Findings> {
        let mut previous = std::mem::take(&mut self.0);
        for root in workspace.roots() {
            if root.path.ends_with(POLICY_FILE)
                && let Some(folder) = root.path.parent()
                && let Ok(analysis) = root.analysis(workspace, |_| false)
            {
                let compiles = analysis.runnable_policy().is_some();
                let analysis = Arc::downgrade(&analysis);
                let current = match previous.remove(&root.path) {
                    // While a policy is half-written, what was last found stays.
                    Some(last) if !compiles => last,
                    Some(last) if last.analysis.ptr_eq(&analysis) && !is_touched(folder) => last,
                    None if !compiles => LastAudit {
                        analysis,
                        report: None,
                    },
                    Some(_) | None => LastAudit {
                        analysis,
                        report: audit_skill(workspace, folder),
                    },
                };
                self.0.insert(root.path.clone(), current);
            }
        }
        self.findings(workspace)
    }

    fn findings(&self, workspace: &Workspace) -> HashMap<PathBuf, Findings> {
        let mut by_file = HashMap::new();
        for report in self.0.values().filter_map(|last| last.report.as_ref()) {
            let path = &report.skill_file;
            if !report.diagnostics.is_empty()
                && let Some(findings) = Findings::new(workspace, path, report.diagnostics.clone())
            {
                by_file.insert(path.clone(), findings);
            }
        }
        by_file
    }
}

/// A finding in another file is moved into SKILL.md, and points back at its call.
fn audit_skill(workspace: &Workspace, folder: &Path) -> Option<Report> {
    let audit = audit(folder, workspace, Lifter::BuiltIn).ok()?;
    let mut diagnostics = Vec::new();
    for finding in &audit.findings {
        let mut of_place = [&finding.diagnostic].into_iter().chain(&finding.also);
        let Some(shown) = of_place.find(|one| SHOWN_CODES.contains(&one.code)) else {
            continue;
        };
        let mut diagnostic = shown.clone();
        let call = diagnostic.at;
        diagnostic.at = audit.place_in_skill_file(&diagnostic);
        if diagnostic.at != call {
            diagnostic = diagnostic.related(call, "the call");
        }
        diagnostics.push(convert(workspace, &audit.sources, &diagnostic));
    }
    Some(Report {
        skill_file: audit.sources[FileId::MAIN].path.clone(),
        diagnostics,
    })
}
