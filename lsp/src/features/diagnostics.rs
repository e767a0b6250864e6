//! The compiler's findings, as the editor shows them.

use std::collections::{HashMap, HashSet};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use serde_json::json;
use skillguard_compiler::{Analysis, Code, Diagnostic, FileId, Location, Severity, Sources};
use tower_lsp_server::ls_types::{
    self as lsp, CodeDescription, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag,
    NumberOrString, Uri,
};

use crate::positions;
use crate::workspace::Workspace;

const MAX_PER_FILE: usize = 1000;

/// What is published for one file.
#[derive(Clone, PartialEq)]
pub struct Findings {
    pub uri: Uri,
    /// The version of the document that they are about, if it is open.
    pub version: Option<i32>,
    pub diagnostics: Vec<lsp::Diagnostic>,
}

impl Findings {
    /// `None` if the path has no URI.
    pub fn new(
        workspace: &Workspace,
        path: &Path,
        diagnostics: Vec<lsp::Diagnostic>,
    ) -> Option<Findings> {
        let document = workspace.documents.get(path);
        Some(Findings {
            uri: workspace.uri_of(path)?,
            version: document.map(|document| document.version),
            diagnostics,
        })
    }
}

/// The findings of each open policy, and of each other file that has any. `is_suspect` takes the
/// files that may have changed.
pub fn of_workspace(
    workspace: &Workspace,
    is_suspect: &dyn Fn(&Path) -> bool,
) -> HashMap<PathBuf, Findings> {
    let analyses = reported_analyses(workspace, is_suspect);
    let mut by_file: HashMap<&PathBuf, Vec<_>> = HashMap::new();
    for path in workspace.open_policies() {
        by_file.insert(path, Vec::new());
    }
    // Two skills that import one file may find the same in it.
    let mut seen = HashSet::new();
    let mut marked = HashSet::new();
    for analysis in &analyses {
        for found in &analysis.diagnostics {
            let path = &analysis.sources[found.at.file].path;
            let shown = by_file.entry(path).or_default();
            if shown.len() < MAX_PER_FILE && seen.insert((path, found.at.span, &found.message)) {
                shown.push(convert(workspace, &analysis.sources, found));
            }
            // An imported file gets one mark, however many actions suffer from it.
            if let Some(at) = mended_at(found).filter(|at| at.file != found.at.file) {
                let path = &analysis.sources[at.file].path;
                if marked.insert((path, at.span, found.code)) {
                    let moved = Diagnostic {
                        at,
                        related: vec![(found.at, "found here".to_owned())],
                        ..found.clone()
                    };
                    by_file.entry(path).or_default().push(convert(
                        workspace,
                        &analysis.sources,
                        &moved,
                    ));
                }
            }
        }
    }
    let mut all = HashMap::new();
    for (path, shown) in by_file {
        if let Some(findings) = Findings::new(workspace, path, shown) {
            all.insert(path.clone(), findings);
        }
    }
    all
}

/// The other place that a finding points at, if its best fix edits that file.
pub fn mended_at(found: &Diagnostic) -> Option<Location> {
    let edited = found.fixes.first()?.edits.first()?.at.file;
    found
        .related
        .iter()
        .map(|(at, _)| *at)
        .find(|at| at.file == edited)
}

/// The analyses whose findings are shown. An imported file may use its importer's names, so it is
/// judged alone only if no skill imports it.
fn reported_analyses(
    workspace: &Workspace,
    is_suspect: &dyn Fn(&Path) -> bool,
) -> Vec<Arc<Analysis>> {
    let mut analyses: Vec<_> = workspace
        .roots()
        .filter_map(|root| root.analysis(workspace, is_suspect).ok())
        .collect();
    let mut read_by_skills = HashSet::new();
    for skill in analyses.iter().filter(|analysis| !analysis.is_library) {
        read_by_skills.extend(skill.sources.iter().map(|(_, file)| file.path.clone()));
    }
    analyses.retain(|analysis| {
        !analysis.is_library || !read_by_skills.contains(&analysis.sources[FileId::MAIN].path)
    });
    analyses
}

/// The compiler's diagnostic as the protocol's.
pub fn convert(workspace: &Workspace, sources: &Sources, found: &Diagnostic) -> lsp::Diagnostic {
    let severity = match found.severity {
        Severity::Error => DiagnosticSeverity::ERROR,
        Severity::Warning => DiagnosticSeverity::WARNING,
        Severity::Note => DiagnosticSeverity::INFORMATION,
    };
    let explanation = EXPLANATIONS.get(&found.code).cloned();
    let mut converted = lsp::Diagnostic {
        range: positions::range(&sources[found.at.file], found.at.span),
        severity: Some(severity),
        code: Some(NumberOrString::String(found.code.name().to_owned())),
        code_description: explanation.map(|href| CodeDescription { href }),
        source: Some("skillc".to_owned()),
        message: found.full_text(),
        ..lsp::Diagnostic::default()
    };
    if !found.related.is_empty() {
        let related = found.related.iter().filter_map(|(at, label)| {
            Some(DiagnosticRelatedInformation {
                location: workspace.location(sources, *at)?,
                message: label.clone(),
            })
        });
        converted.related_information = Some(related.collect());
    }
    if matches!(found.code, Code::Unused | Code::RedundantGuard) {
        converted.tags = Some(vec![DiagnosticTag::UNNECESSARY]);
    }
    if let Some(example) = &found.counterexample {
        converted.data = Some(json!({"counterexample": example.request}));
    }
    converted
}

/// A link to each code's explanation. They are files in the user's cache, so that a link works
/// offline and fits this version. Without a cache there are none.
static EXPLANATIONS: LazyLock<HashMap<Code, Uri>> = LazyLock::new(|| {
    let link = |code: &Code| Some((*code, save_explanation(*code)?));
    Code::ALL.iter().filter_map(link).collect()
});

fn save_explanation(code: Code) -> Option<Uri> {
    let folder = dirs::cache_dir()?.join(concat!("skillc/explain-", env!("CARGO_PKG_VERSION")));
    let path = folder.join(format!("{}.md", code.name()));
    let page = code.page();
    if !fs::read_to_string(&path).is_ok_and(|saved| saved == page) {
        fs::create_dir_all(folder).ok()?;
        fs::write(&path, page).ok()?;
    }
    Uri::from_file_path(path)
}
