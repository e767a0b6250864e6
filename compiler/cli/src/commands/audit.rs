//! `skillc audit`.

use std::cmp::Reverse;
use std::path::Path;
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::{Value, json};
use skillguard_audit::{Audit, Finding, Lifter, audit, find_skills};
use skillguard_compiler::report::{self, printable};
use skillguard_compiler::{Disk, FileId, Severity};

use crate::arguments::{self, ReportFormat};
use crate::terminal::{Outcome, Status, Terminal, count};

const MODEL_TIMEOUT: Duration = Duration::from_secs(600);

fn audit_one(folder: &Path, arguments: &arguments::Audit) -> Outcome<Audit> {
    let shell = if cfg!(windows) {
        ["cmd", "/C"]
    } else {
        ["sh", "-c"]
    };
    let command: Vec<_> = shell
        .into_iter()
        .chain(arguments.lift_with.as_deref())
        .map(str::to_owned)
        .collect();
    let mut ask = |prompt: &str| {
        skillguard_hosts::process::output(
            &command,
            prompt.to_owned(),
            Path::new("."),
            MODEL_TIMEOUT,
        )
    };
    let lifter = match (&arguments.facts, &arguments.lift_with) {
        (Some(facts), _) => Lifter::Facts(facts),
        (None, Some(_)) => Lifter::Model(&mut ask),
        (None, None) => Lifter::BuiltIn,
    };
    audit(folder, &Disk, lifter)
}

fn entry(audit: &Audit, found: &Finding) -> Value {
    let mut entry = json!({"detector": found.diagnostic.code.name(), "action": found.action, "call": found.call, "skill": audit.name, "path": found.path});
    if let (Some(entry), Value::Object(rest)) = (
        entry.as_object_mut(),
        report::json(&found.diagnostic, &audit.sources),
    ) {
        entry.extend(rest);
    }
    entry
}

fn show(audits: &[Audit], terminal: &mut Terminal) {
    for audit in audits {
        audit
            .notes
            .iter()
            .chain(audit.findings.iter().map(|found| &found.diagnostic))
            .for_each(|found| terminal.diagnostic(found, &audit.sources));
    }
    let mut ranked: Vec<_> = audits
        .iter()
        .filter(|audit| !audit.findings.is_empty())
        .collect();
    ranked.sort_by_key(|audit| Reverse(audit.score()));
    if audits.len() > 1 && !ranked.is_empty() {
        terminal.line("errors  warnings  skill");
        for audit in &ranked {
            let ((errors, warnings), file) =
                (audit.score(), audit.sources[FileId::MAIN].path.display());
            terminal.line(printable(&format!("{errors:6}  {warnings:8}  {file}")));
        }
    }
    let findings = count(
        ranked.iter().map(|audit| audit.findings.len()).sum(),
        "finding",
    );
    terminal.line(format!(
        "{findings}, in {} of {}",
        ranked.len(),
        count(audits.len(), "skill")
    ));
}

pub fn run(arguments: &arguments::Audit, terminal: &mut Terminal) -> Outcome {
    let folders = find_skills(&arguments.path);
    if folders.is_empty() {
        return Err(format!(
            "there is no SKILL.md in or below `{}`",
            arguments.path.display()
        ));
    } else if folders.len() > 1 && arguments.facts.is_some() {
        return Err("`--facts` describes one skill; name that skill's folder".to_owned());
    }
    // It is drawn only on a terminal.
    let progress = if folders.len() > 1 {
        ProgressBar::new(folders.len() as u64)
    } else {
        ProgressBar::hidden()
    };
    let (mut audits, mut failures) = (Vec::new(), Vec::new());
    for folder in progress.wrap_iter(folders.iter()) {
        audit_one(folder, arguments)
            .map_or_else(|why| failures.push(why), |audit| audits.push(audit));
    }
    progress.finish_and_clear();
    let notes = || {
        audits
            .iter()
            .flat_map(|audit| audit.notes.iter().map(move |note| (note, &audit.sources)))
    };
    let findings = || {
        audits
            .iter()
            .flat_map(|audit| audit.findings.iter().map(move |found| (audit, found)))
    };
    match arguments.format {
        _ if arguments.emit_facts => {
            notes().for_each(|(note, sources)| terminal.diagnostic(note, sources));
            audits.iter().for_each(|audit| terminal.print(&audit.facts));
        }
        ReportFormat::Human => show(&audits, terminal),
        ReportFormat::Json => {
            let (findings, notes): (Value, Value) = (
                findings()
                    .map(|(audit, found)| entry(audit, found))
                    .collect(),
                notes()
                    .map(|(note, sources)| report::json(note, sources))
                    .collect(),
            );
            terminal.json(&json!({"findings": findings, "notes": notes}));
        }
        ReportFormat::Sarif => {
            let all = findings()
                .map(|(audit, found)| (&found.diagnostic, &audit.sources))
                .chain(notes());
            terminal.json(&report::sarif_log(
                all.map(|(found, sources)| report::sarif_result(found, sources))
                    .collect(),
                &failures,
            ));
        }
    }
    let is_incomplete = notes().any(|(note, _)| note.severity == Severity::Error);
    let status = if is_incomplete {
        Status::CouldNotRun
    } else {
        Status::fine_if(arguments.emit_facts || findings().next().is_none())
    };
    Ok(failures
        .iter()
        .map(|why| terminal.give_up(why))
        .max()
        .unwrap_or(status))
}
