//! Finds and loads the policies that a command line names.

use std::path::{Path, PathBuf};

use skillguard_compiler::{
    Analysis, Disk, Options, POLICY_FILE, SKIPPED_FOLDERS, Severity, analyze,
};
use skillguard_format::Policy;
use skillguard_format::bundle::MAX_BUNDLE_BYTES;
use walkdir::WalkDir;

use crate::terminal::{CommandResult, Status, Terminal};

pub fn unreadable(path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot read `{}`: {why}", path.display())
}

/// `path` itself if it is a file, or else every file below it that `wanted` takes.
pub fn find_files(path: &Path, wanted: fn(&Path) -> bool) -> CommandResult<Vec<PathBuf>> {
    if !path.is_dir() {
        return Ok(vec![if is_skill_file(path) {
            path.with_file_name(POLICY_FILE)
        } else {
            path.to_owned()
        }]);
    }
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    let mut found = Vec::new();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0
            || !SKIPPED_FOLDERS
                .iter()
                .any(|name| entry.file_name() == *name)
    }) {
        let entry = entry.map_err(|error| {
            unreadable(
                error.path().unwrap_or(path),
                error.io_error().map_or(String::new(), ToString::to_string),
            )
        })?;
        if !entry.file_type().is_dir() && wanted(entry.path()) {
            found.push(
                entry
                    .path()
                    .strip_prefix(".")
                    .unwrap_or(entry.path())
                    .to_owned(),
            );
        }
    }
    if found.is_empty() {
        let whole = path.canonicalize().unwrap_or_default();
        let above = whole
            .ancestors()
            .find(|folder| folder.join(POLICY_FILE).is_file());
        let advice = above.map_or("`skillc init` writes one".to_owned(), |folder| {
            format!("`{}` has one", folder.display())
        });
        return Err(format!(
            "there is no {POLICY_FILE} in or below `{}`; {advice}",
            path.display()
        ));
    }
    Ok(found)
}

pub fn is_skill_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

/// The policy of each skill that `path` means.
pub fn find_skills(path: &Path) -> CommandResult<Vec<PathBuf>> {
    find_files(path, |file| file.ends_with(POLICY_FILE))
}

pub fn analyze_file(source: &Path, options: &Options<'_>) -> CommandResult<Analysis> {
    analyze(source, &Disk, options).map_err(|why| unreadable(source, why))
}

/// Does `work` for each file. One that fails does not stop the rest, and the worst status is kept.
pub fn for_each(
    files: &[PathBuf],
    terminal: &mut Terminal,
    mut work: impl FnMut(&Path, &mut Terminal) -> CommandResult,
) -> Status {
    let statuses = files
        .iter()
        .map(|file| work(file, terminal).unwrap_or_else(|why| terminal.give_up(&why)));
    statuses.max().unwrap_or(Status::Fine)
}

pub fn is_json(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// Loads a skill, a source file, a bundle, a plain Skillguard file or a folder of those.
pub fn load(path: &Path, options: &Options<'_>, terminal: &mut Terminal) -> CommandResult<Policy> {
    let file = match [POLICY_FILE, "policy.json"].map(|name| path.join(name)) {
        [source, _] if source.is_file() => source,
        [_, bundle] if bundle.is_file() && !load_json(&bundle)?.source_digest.is_empty() => bundle,
        _ if path.is_dir() => return load_plain(&[path.to_owned()]),
        _ => find_skills(path)?.swap_remove(0),
    };
    match is_json(&file) {
        true if !options.params.is_empty() => {
            Err("`--set` needs the policy's source; a compiled policy keeps its values".to_owned())
        }
        true => load_json(&file),
        false => compiled(&analyze_file(&file, options)?, terminal),
    }
}

/// A policy that is proved unsafe still has a meaning, which is what tests and comparisons need.
pub fn compiled(analysis: &Analysis, terminal: &mut Terminal) -> CommandResult<Policy> {
    terminal.diagnostics(analysis, Severity::Error);
    analysis
        .runnable_policy()
        .cloned()
        .ok_or_else(|| not_compiled(analysis))
}

pub fn not_compiled(analysis: &Analysis) -> String {
    let path = analysis.sources[skillguard_compiler::FileId::MAIN]
        .path
        .display();
    match analysis.is_library {
        true => format!(
            "`{path}` has no `skill` line, so it can only be imported; name the skill's {POLICY_FILE}"
        ),
        false => format!("`{path}` does not compile"),
    }
}

pub fn load_json(path: &Path) -> CommandResult<Policy> {
    let text = Disk::read_up_to(path, MAX_BUNDLE_BYTES).map_err(|why| unreadable(path, why))?;
    Policy::from_json(&text).map_err(|why| unreadable(path, why))
}

/// One policy from plain Skillguard files, and from folders of them.
pub fn load_plain(paths: &[PathBuf]) -> CommandResult<Policy> {
    let mut files = Vec::new();
    for path in paths {
        let entries = WalkDir::new(path)
            .max_depth(1)
            .sort_by_file_name()
            .into_iter()
            .collect::<Result<Vec<_>, _>>();
        let entries = entries.map_err(|error| {
            unreadable(
                path,
                error.io_error().map_or(String::new(), ToString::to_string),
            )
        })?;
        let before = files.len();
        files.extend(
            entries
                .into_iter()
                .map(|entry| entry.into_path())
                .filter(|file| !file.is_dir() && (file == path || is_json(file))),
        );
        if files.len() == before {
            return Err(format!(
                "`{}` holds no {POLICY_FILE}, bundle or plain Skillguard file",
                path.display()
            ));
        }
    }
    let (mut merged, mut owners) = (Policy::named(""), std::collections::HashMap::new());
    for file in &files {
        let policy = load_json(file)?;
        if !policy.source_digest.is_empty() {
            return Err(format!(
                "`{}` is a bundle, and plain Skillguard is needed here",
                file.display()
            ));
        }
        for action in policy.actions {
            if let Some(first) = owners.insert(action.name.clone(), file) {
                return Err(format!(
                    "`{}` and `{}` both define the action {:?}; remove one",
                    first.display(),
                    file.display(),
                    action.name
                ));
            }
            merged.actions.push(action);
        }
    }
    Ok(merged)
}
