//! `skillc audit`.

use std::cmp::Reverse;
use std::path::{Path, PathBuf};
use std::time::Duration;

use indicatif::ProgressBar;
use serde_json::{Value, json};
use skillguard_audit::{Audit, Finding, Lifter, Score, audit, find_skills};
use skillguard_compiler::report::{self, printable};
use skillguard_compiler::{Disk, FileId, Severity};

use crate::arguments::{self, ReportFormat};
use crate::terminal::{CommandResult, Status, Terminal, count};

const MODEL_TIMEOUT: Duration = Duration::from_secs(600);

pub fn run(arguments: &arguments::Audit, terminal: &mut Terminal) -> CommandResult {
    let folders = find_skills(&arguments.path);
    if folders.is_empty() {
        let path = arguments.path.display();
        return Err(format!("there is no SKILL.md in or below `{path}`"));
    }
    if folders.len() > 1 && arguments.facts.is_some() {
        return Err("`--facts` describes one skill; name that skill's folder".to_owned());
    }
    let (audits, failures) = audit_all(&folders, arguments);
    if arguments.emit_facts {
        show_facts(&audits, terminal);
    } else {
        match arguments.format {
            ReportFormat::Human => show_findings(&audits, terminal),
            ReportFormat::Json => terminal.json(&json_report(&audits)),
            ReportFormat::Sarif => terminal.json(&sarif_report(&audits, &failures)),
        }
    }
    for why in &failures {
        terminal.give_up(why);
    }
    let mut notes = audits.iter().flat_map(|audit| &audit.notes);
    if !failures.is_empty() || notes.any(|note| note.severity == Severity::Error) {
        return Ok(Status::CouldNotRun);
    }
    let is_clean = audits.iter().all(|audit| audit.findings.is_empty());
    Ok(Status::fine_if(arguments.emit_facts || is_clean))
}

/// The audits that could be made, and the reason for each that could not.
fn audit_all(folders: &[PathBuf], arguments: &arguments::Audit) -> (Vec<Audit>, Vec<String>) {
    // The bar is drawn only on a terminal.
    let progress = if folders.len() > 1 {
        ProgressBar::new(folders.len() as u64)
    } else {
        ProgressBar::hidden()
    };
    let mut audits = Vec::new();
    let mut failures = Vec::new();
    for folder in progress.wrap_iter(folders.iter()) {
        match audit_one(folder, arguments) {
            Ok(audit) => audits.push(audit),
            Err(why) => failures.push(why),
        }
    }
    progress.finish_and_clear();
    (audits, failures)
}

fn audit_one(folder: &Path, arguments: &arguments::Audit) -> CommandResult<Audit> {
    if let Some(facts) = &arguments.facts {
        audit(folder, &Disk, Lifter::Facts(facts))
    } else if let Some(command) = &arguments.lift_with {
        let mut ask = |prompt: &str| ask_model(command, prompt);
        audit(folder, &Disk, Lifter::Model(&mut ask))
    } else {
        audit(folder, &Disk, Lifter::BuiltIn)
    }
}

/// What the shell command of `--lift-with` prints when it is given `prompt`.
fn ask_model(command: &str, prompt: &str) -> Result<String, String> {
    let [shell, option] = skillguard_hosts::system::SHELL;
    let words = [shell, option, command].map(str::to_owned);
    skillguard_hosts::process::output(&words, prompt.to_owned(), Path::new("."), MODEL_TIMEOUT)
}

fn show_facts(audits: &[Audit], terminal: &mut Terminal) {
    for audit in audits {
        show_notes(audit, terminal);
    }
    for audit in audits {
        terminal.print(&audit.facts);
    }
}

fn show_notes(audit: &Audit, terminal: &mut Terminal) {
    for note in &audit.notes {
        terminal.diagnostic(note, &audit.sources);
    }
}

/// Shows each note and finding, then a ranking if there are several skills, then the totals.
fn show_findings(audits: &[Audit], terminal: &mut Terminal) {
    let mut with_findings = Vec::new();
    let mut total = 0;
    for audit in audits {
        show_notes(audit, terminal);
        for finding in &audit.findings {
            terminal.diagnostic(&finding.diagnostic, &audit.sources);
        }
        if !audit.findings.is_empty() {
            with_findings.push(audit);
            total += audit.findings.len();
        }
    }
    if audits.len() > 1 && !with_findings.is_empty() {
        with_findings.sort_by_key(|audit| Reverse(audit.score()));
        terminal.line("errors  warnings  skill");
        for audit in &with_findings {
            let Score { errors, warnings } = audit.score();
            let file = audit.sources[FileId::MAIN].path.display();
            terminal.line(printable(&format!("{errors:6}  {warnings:8}  {file}")));
        }
    }
    let findings = count(total, "finding");
    let skills = count(audits.len(), "skill");
    terminal.line(format!(
        "{findings}, in {} of {skills}",
        with_findings.len()
    ));
}

fn json_report(audits: &[Audit]) -> Value {
    let mut findings = Vec::new();
    let mut notes = Vec::new();
    for audit in audits {
        for finding in &audit.findings {
            findings.push(json_finding(audit, finding));
        }
        for note in &audit.notes {
            notes.push(report::json(note, &audit.sources));
        }
    }
    json!({"findings": findings, "notes": notes})
}

/// The audit's own keys, and after them those of any diagnostic.
fn json_finding(audit: &Audit, finding: &Finding) -> Value {
    let mut entry = json!({
        "detector": finding.diagnostic.code.name(),
        "action": finding.action,
        "call": finding.call,
        "skill": audit.name,
        "path": finding.path,
        "also": Vec::from_iter(finding.also.iter().map(|other| other.code.name())),
    });
    if let Value::Object(members) = report::json(&finding.diagnostic, &audit.sources) {
        for (key, value) in members {
            entry[key] = value;
        }
    }
    entry
}

/// The findings of all skills come first, and then their notes.
fn sarif_report(audits: &[Audit], failures: &[String]) -> Value {
    let mut results = Vec::new();
    for audit in audits {
        for finding in &audit.findings {
            results.push(report::sarif_result(&finding.diagnostic, &audit.sources));
        }
    }
    for audit in audits {
        for note in &audit.notes {
            results.push(report::sarif_result(note, &audit.sources));
        }
    }
    report::sarif_log(results, failures)
}
