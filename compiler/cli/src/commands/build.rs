//! `skillc build`.

use std::path::{Path, PathBuf};

use skillguard_compiler::{Severity, normalize};
use skillguard_emit::{Target, emit};

use super::check::{passes, summary};
use crate::arguments::{Build, Emit};
use crate::output_folder::Changes;
use crate::policies::{analyze_file, find_skills, for_each, not_compiled};
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(arguments: &Build, terminal: &mut Terminal) -> CommandResult {
    Ok(for_each(
        &find_skills(&arguments.skills.path)?,
        terminal,
        |source, terminal| build(arguments, source, terminal),
    ))
}

fn build(arguments: &Build, source: &Path, terminal: &mut Terminal) -> CommandResult {
    let analysis = analyze_file(source, &arguments.skills.params.options())?;
    terminal.diagnostics(&analysis, Severity::Note);
    if !passes(&analysis, arguments.deny_warnings) {
        terminal.tell(&summary(&analysis, "not built"));
        return Ok(Status::Findings);
    }
    let targets = arguments.emit.iter().map(|emit| match emit {
        Emit::Json => Target::Json,
        Emit::Rust => Target::Rust,
        Emit::Wasm => Target::Wasm,
    });
    let outputs = emit(
        analysis.policy().ok_or_else(|| not_compiled(&analysis))?,
        &targets.collect::<Vec<_>>(),
    )?;
    let folder = output_folder(arguments, source)?;
    let changes = Changes::between(&folder, outputs.files);
    if arguments.check {
        changes
            .stale()
            .for_each(|name| terminal.tell(&format!("stale: {}", folder.join(name).display())));
        let fresh = changes.stale().next().is_none();
        terminal.tell(&summary(
            &analysis,
            if fresh {
                "up to date"
            } else {
                "stale; run `skillc build`"
            },
        ));
        return Ok(Status::fine_if(fresh));
    }
    changes.apply()?;
    for (action, why) in &outputs.not_exported {
        terminal.tell(&format!(
            "note: {action:?} has no plain Skillguard file: {why}"
        ));
    }
    terminal.tell(&summary(
        &analysis,
        &format!("built into {}", folder.display()),
    ));
    Ok(Status::Fine)
}

/// Under `--out`, each skill of a repository keeps its place in it.
fn output_folder(arguments: &Build, source: &Path) -> CommandResult<PathBuf> {
    let Some(out) = &arguments.out else {
        let folder = source.with_file_name("skillguard");
        let refusal = format!(
            "`{}` is a symbolic link; remove it, or name its target with `--out`",
            folder.display()
        );
        return if folder.is_symlink() {
            Err(refusal)
        } else {
            Ok(folder)
        };
    };
    let skill = normalize(source.parent().unwrap_or(source));
    let inner = skill
        .strip_prefix(normalize(&arguments.skills.path))
        .ok()
        .filter(|inner| !inner.as_os_str().is_empty());
    Ok(inner.map_or(out.clone(), |inner| out.join(inner)))
}
