//! The audit's two findings about a policy's gaps, shown in SKILL.md itself.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Weak};

use skillguard_audit::{Lifter, audit};
use skillguard_compiler::{Analysis, Code, Diagnostic, FileId, POLICY_FILE};
use tower_lsp_server::ls_types as lsp;

use super::diagnostics::{Findings, convert};
use crate::workspace::Workspace;

/// By policy: the analysis that the audit was made beside, and what it found.
#[derive(Default)]
pub struct Audits(HashMap<PathBuf, (Weak<Analysis>, Option<Found>)>);

/// The path of SKILL.md, and its findings.
type Found = (PathBuf, Vec<lsp::Diagnostic>);

fn audited(workspace: &Workspace, folder: &Path) -> Option<Found> {
    let audit = audit(folder, workspace, Lifter::BuiltIn).ok()?;
    let all = audit.findings.iter().map(|found| &found.diagnostic);
    let shown = all
        .filter(|found| matches!(found.code, Code::UncoveredAction | Code::ProseOnlyGate))
        .map(|found| {
            let moved = Diagnostic {
                at: audit.place_in_skill_file(found),
                ..found.clone()
            };
            let origin = Some(found.at).filter(|at| *at != moved.at);
            convert(
                workspace,
                &audit.sources,
                &moved.related(origin, "the call"),
            )
        });
    Some((audit.sources[FileId::MAIN].path.clone(), shown.collect()))
}

impl Audits {
    /// Audits again where the policy has changed, or `touched` takes the skill's folder.
    /// While a policy is half-written, what was last found stays.
    pub fn update(
        &mut self,
        workspace: &Workspace,
        touched: &dyn Fn(&Path) -> bool,
    ) -> HashMap<PathBuf, Findings> {
        let mut old = std::mem::take(&mut self.0);
        for root in workspace
            .roots()
            .filter(|root| root.path.ends_with(POLICY_FILE))
        {
            let (Ok(analysis), Some(folder)) =
                (root.analysis(workspace, |_| false), root.path.parent())
            else {
                continue;
            };
            let (now, compiles) = (
                Arc::downgrade(&analysis),
                analysis.runnable_policy().is_some(),
            );
            let kept = old
                .remove(&root.path)
                .filter(|(then, _)| !compiles || (then.ptr_eq(&now) && !touched(folder)));
            let fresh = || (now, compiles.then(|| audited(workspace, folder)).flatten());
            self.0.insert(root.path.clone(), kept.unwrap_or_else(fresh));
        }
        let found = self
            .0
            .values()
            .flat_map(|(_, found)| found)
            .filter(|(_, diagnostics)| !diagnostics.is_empty());
        found
            .filter_map(|(path, diagnostics)| {
                Some((
                    path.clone(),
                    Findings::new(workspace, path, diagnostics.clone())?,
                ))
            })
            .collect()
    }
}
