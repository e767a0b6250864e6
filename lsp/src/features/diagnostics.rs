//! The compiler's findings, as the editor shows them.

use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::json;
use skillguard_compiler::{Code, Diagnostic, Severity, Sources};
use tower_lsp_server::ls_types::{
    self as lsp, CodeDescription, DiagnosticRelatedInformation, DiagnosticSeverity, DiagnosticTag,
    NumberOrString, Uri,
};

use crate::positions;
use crate::workspace::Workspace;

const MAX_PER_FILE: usize = 1000;

#[derive(PartialEq)]
pub struct Findings {
    pub uri: Uri,
    pub version: Option<i32>,
    pub diagnostics: Vec<lsp::Diagnostic>,
}

impl Findings {
    pub fn new(
        workspace: &Workspace,
        path: &Path,
        diagnostics: Vec<lsp::Diagnostic>,
    ) -> Option<Findings> {
        let version = workspace
            .documents
            .get(path)
            .map(|document| document.version);
        Some(Findings {
            uri: workspace.uri_of(path)?,
            version,
            diagnostics,
        })
    }
}

/// For each open policy, and each other file that has any.
pub fn of_workspace(
    workspace: &Workspace,
    suspect: &dyn Fn(&Path) -> bool,
) -> HashMap<PathBuf, Findings> {
    let analyses: Vec<_> = workspace
        .roots()
        .filter_map(|root| Some((root, root.analysis(workspace, suspect).ok()?)))
        .collect();
    let skills = analyses.iter().filter(|(_, analysis)| !analysis.is_library);
    let in_skills: HashSet<_> = skills
        .flat_map(|(_, analysis)| analysis.sources.iter())
        .map(|(_, file)| &file.path)
        .collect();
    let open = workspace
        .documents
        .iter()
        .filter(|(_, document)| document.is_policy);
    let mut by_file: HashMap<&PathBuf, Vec<_>> = open.map(|(path, _)| (path, Vec::new())).collect();
    let mut seen = HashSet::new();
    // An imported file may use its importer's names, so it is judged alone only if nothing imports it.
    for (_, analysis) in analyses
        .iter()
        .filter(|(root, analysis)| !analysis.is_library || !in_skills.contains(&root.path))
    {
        for found in &analysis.diagnostics {
            let path = &analysis.sources[found.at.file].path;
            let shown = by_file.entry(path).or_default();
            if shown.len() < MAX_PER_FILE && seen.insert((path, found.at.span, &found.message)) {
                shown.push(convert(workspace, &analysis.sources, found));
            }
        }
    }
    by_file
        .into_iter()
        .filter_map(|(path, shown)| Some((path.clone(), Findings::new(workspace, path, shown)?)))
        .collect()
}

pub fn convert(workspace: &Workspace, sources: &Sources, found: &Diagnostic) -> lsp::Diagnostic {
    let mut lines = vec![found.message.clone()];
    lines.extend(
        found
            .counterexample
            .iter()
            .map(|example| format!("counterexample: it {}", example.sentence)),
    );
    lines.extend(found.help.iter().map(|help| format!("help: {help}")));
    let related = found.related.iter().filter_map(|(at, label)| {
        Some(DiagnosticRelatedInformation {
            location: workspace.location(sources, *at)?,
            message: label.clone(),
        })
    });
    lsp::Diagnostic {
        range: positions::range(&sources[found.at.file], found.at.span),
        severity: Some(match found.severity {
            Severity::Error => DiagnosticSeverity::ERROR,
            Severity::Warning => DiagnosticSeverity::WARNING,
            Severity::Note => DiagnosticSeverity::INFORMATION,
        }),
        code: Some(NumberOrString::String(found.code.name().to_owned())),
        code_description: EXPLANATIONS
            .get(&found.code)
            .map(|href| CodeDescription { href: href.clone() }),
        source: Some("skillc".to_owned()),
        message: lines.join("\n"),
        related_information: Some(related.collect()).filter(|_| !found.related.is_empty()),
        tags: matches!(found.code, Code::Unused | Code::RedundantGuard)
            .then(|| vec![DiagnosticTag::UNNECESSARY]),
        data: found
            .counterexample
            .as_ref()
            .map(|example| json!({"counterexample": example.request})),
    }
}

/// Files in the user's cache, so that a link works offline and fits this version. Without a cache, there is none.
static EXPLANATIONS: LazyLock<HashMap<Code, Uri>> = LazyLock::new(|| {
    let saved = |code: &Code| {
        let folder = dirs::cache_dir()?.join(concat!("skillc/explain-", env!("CARGO_PKG_VERSION")));
        let (path, text) = (
            folder.join(format!("{}.md", code.name())),
            format!("# {}\n\n{}\n", code.name(), code.explanation()),
        );
        if std::fs::read_to_string(&path).ok().as_ref() != Some(&text) {
            std::fs::create_dir_all(folder)
                .and_then(|()| std::fs::write(&path, text))
                .ok()?;
        }
        Some((*code, Uri::from_file_path(path)?))
    };
    Code::ALL.iter().filter_map(saved).collect()
});
