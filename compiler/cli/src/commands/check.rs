//! `skillc check`.

use serde_json::json;
use skillguard_compiler::{Analysis, FileId, Severity, report};

use crate::arguments::{Check, ReportFormat};
use crate::policies::{analyze_file, find_skills, for_each};
use crate::terminal::{Outcome, Status, Terminal, count};

pub fn run(arguments: &Check, terminal: &mut Terminal) -> Outcome {
    let mut entries = Vec::new();
    let status = for_each(&find_skills(&arguments.skills.path)?, terminal, |source, terminal| {
        let analysis = analyze_file(source, &arguments.skills.params.options())?;
        let passes = passes(&analysis, arguments.deny_warnings);
        let diagnostics = analysis.diagnostics.iter();
        match arguments.format {
            ReportFormat::Human => {
                terminal.diagnostics(&analysis, Severity::Note);
                terminal.tell(&summary(&analysis, if passes { "ok" } else { "failed" }));
            }
            ReportFormat::Json => {
                entries.extend(diagnostics.map(|diagnostic| report::json(diagnostic, &analysis.sources)))
            }
        }
        Ok(Status::fine_if(passes))
    });
    match arguments.format {
        ReportFormat::Human => {}
        ReportFormat::Json => terminal.json(&json!({"diagnostics": entries})),
    }
    Ok(status)
}

pub fn passes(analysis: &Analysis, deny_warnings: bool) -> bool {
    let compiled =
        analysis.policy().is_some() || (analysis.is_library && analysis.count(Severity::Error) == 0);
    compiled && !(deny_warnings && analysis.count(Severity::Warning) > 0)
}

/// "policy.skillguard: ok (1 action, 2 warnings)".
pub fn summary(analysis: &Analysis, outcome: &str) -> String {
    let mut counts = vec![count(analysis.outline.actions.len(), "action")];
    for severity in [Severity::Error, Severity::Warning] {
        counts.extend(
            Some(analysis.count(severity))
                .filter(|number| *number > 0)
                .map(|number| count(number, severity.name())),
        );
    }
    format!("{}: {outcome} ({})", analysis.sources[FileId::MAIN].path.display(), counts.join(", "))
}
