//! `skillc build`: writes each skill's outputs, or with `--check` sees that they are up to date.

use std::path::{Path, PathBuf};

use skillguard_compiler::{Severity, normalize};
use skillguard_emit::{Target, emit};

use super::check::{Summary, passes};
use crate::arguments::{Build, Emit};
use crate::output_folder::{Changes, refuse_link};
use crate::policies::{analyze_file, find_linked_skills, find_skills, for_each, not_compiled};
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(arguments: &Build, terminal: &mut Terminal) -> CommandResult {
    for linked in find_linked_skills(&arguments.skills.path) {
        terminal.tell(&format!(
            "note: `{}` lies behind a symbolic link, so it is built only if you name it",
            linked.display()
        ));
    }
    let sources = find_skills(&arguments.skills.path)?;
    Ok(for_each(&sources, terminal, |source, terminal| {
        build(arguments, source, terminal)
    }))
}

fn build(arguments: &Build, source: &Path, terminal: &mut Terminal) -> CommandResult {
    let analysis = analyze_file(source, &arguments.skills.params.options())?;
    terminal.diagnostics(&analysis, Severity::Note);
    let summary = Summary::of(&analysis);
    if !passes(&analysis, arguments.deny_warnings) {
        terminal.tell(&summary.line("not built"));
        return Ok(Status::Findings);
    }
    let why_not = not_compiled(&analysis);
    let policy = analysis.into_policy().ok_or(why_not)?;
    let outputs = emit(&policy, &targets(arguments))?;
    let folder = output_folder(arguments, source)?;
    let changes = Changes::between(&folder, outputs.files);
    if arguments.check {
        return Ok(report_stale(&summary, &folder, &changes, terminal));
    }
    changes.apply()?;
    for (action, why) in &outputs.not_exported {
        let note = format!("note: {action:?} has no plain Skillguard file: {why}");
        terminal.tell(&note);
    }
    let built = format!("built into {}", folder.display());
    terminal.tell(&summary.line(&built));
    Ok(Status::Fine)
}

fn targets(arguments: &Build) -> Vec<Target> {
    let targets = arguments.emit.iter().map(|emit| match emit {
        Emit::Json => Target::Json,
        Emit::Rust => Target::Rust,
        Emit::Wasm => Target::Wasm,
    });
    targets.collect()
}

fn report_stale(
    summary: &Summary,
    folder: &Path,
    changes: &Changes,
    terminal: &mut Terminal,
) -> Status {
    if changes.stale().next().is_none() {
        terminal.tell(&summary.line("up to date"));
        return Status::Fine;
    }
    for name in changes.stale() {
        terminal.tell(&format!("stale: {}", folder.join(name).display()));
    }
    terminal.tell(&summary.line("stale; run `skillc build`"));
    Status::Findings
}

/// Where one skill's outputs go: `skillguard` beside its policy, or else under `--out`, where each
/// skill of a repository keeps its place in that repository.
fn output_folder(arguments: &Build, source: &Path) -> CommandResult<PathBuf> {
    let Some(out) = &arguments.out else {
        let folder = source.with_file_name("skillguard");
        refuse_link(&folder)?;
        return Ok(folder);
    };
    let skill = normalize(source.parent().unwrap_or(source));
    match skill.strip_prefix(normalize(&arguments.skills.path)) {
        Ok(inner) if !inner.as_os_str().is_empty() => Ok(out.join(inner)),
        _ => Ok(out.clone()),
    }
}
