//! `skillc check`.

use std::path::Path;

use serde_json::json;
use skillguard_compiler::repair::repair;
use skillguard_compiler::{Analysis, Disk, FileId, Options, Severity, map_in_parallel, report};

use crate::arguments::{Check, ReportFormat};
use crate::output_folder::rewrite;
use crate::policies::{analyze_file, find_skills, for_each, unreadable};
use crate::terminal::{CommandResult, Status, Terminal, count};

const READ_AHEAD: usize = 32;

pub fn run(arguments: &Check, terminal: &mut Terminal) -> CommandResult {
    let (options, mut entries, mut failures) =
        (arguments.skills.params.options(), Vec::new(), Vec::new());
    let skills = find_skills(&arguments.skills.path)?;
    // A fix may change a file that the next skill imports, so then nothing is read ahead.
    let independent = if arguments.fix {
        &[]
    } else {
        skills.as_slice()
    };
    let mut read_ahead = independent
        .chunks(READ_AHEAD)
        .flat_map(|batch| map_in_parallel(batch.iter(), |source| analyze_file(source, &options)));
    let status = for_each(&skills, terminal, |source, terminal| {
        let analysis = read_ahead.next().unwrap_or_else(|| {
            if arguments.fix {
                fix(source, &options, terminal)?;
            }
            analyze_file(source, &options)
        });
        let analysis = analysis.inspect_err(|why| failures.push(why.clone()))?;
        let passes = passes(&analysis, arguments.deny_warnings);
        let entry = match arguments.format {
            ReportFormat::Json => report::json,
            ReportFormat::Sarif => report::sarif_result,
            ReportFormat::Human => {
                terminal.diagnostics(&analysis, Severity::Note);
                terminal.tell(&summary(&analysis, if passes { "ok" } else { "failed" }));
                return Ok(Status::fine_if(passes));
            }
        };
        entries.extend(
            analysis
                .diagnostics
                .iter()
                .map(|diagnostic| entry(diagnostic, &analysis.sources)),
        );
        Ok(Status::fine_if(passes))
    });
    match arguments.format {
        ReportFormat::Human => {}
        ReportFormat::Json if failures.is_empty() => {
            terminal.json(&json!({"diagnostics": entries}))
        }
        ReportFormat::Json => {
            terminal.json(&json!({"diagnostics": entries, "unchecked": failures}))
        }
        ReportFormat::Sarif => terminal.json(&report::sarif_log(entries, &failures)),
    }
    Ok(status)
}

fn fix(source: &Path, options: &Options<'_>, terminal: &mut Terminal) -> CommandResult<()> {
    let repair = repair(source, &Disk, options).map_err(|why| unreadable(source, why))?;
    repair
        .files
        .iter()
        .try_for_each(|(path, text)| rewrite(path, text))?;
    repair
        .applied
        .iter()
        .for_each(|title| terminal.tell(&format!("fixed {title}")));
    Ok(())
}

pub fn passes(analysis: &Analysis, deny_warnings: bool) -> bool {
    let compiled = analysis.policy().is_some()
        || (analysis.is_library && analysis.count(Severity::Error) == 0);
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
    format!(
        "{}: {outcome} ({})",
        analysis.sources[FileId::MAIN].path.display(),
        counts.join(", ")
    )
}
