//! Finds and loads the policies that a command line names.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use skillguard_compiler::{
    Analysis, BuiltIn, Disk, FileId, Options, POLICY_FILE, Severity, analyze, behind_linked_folder,
    is_skipped_folder, linked_skills,
};
use skillguard_format::Policy;
use skillguard_format::bundle::MAX_BUNDLE_BYTES;
use walkdir::WalkDir;

use crate::terminal::{CommandResult, Status, Terminal};

/// The name of the bundle in a build's folder.
const BUNDLE_FILE: &str = "policy.json";

/// The sentence for a file that cannot be read.
pub fn unreadable(path: &Path, why: impl std::fmt::Display) -> String {
    format!("cannot read `{}`: {why}", path.display())
}

/// What went wrong in a walk, without the path that walkdir would add.
fn cause_of(error: &walkdir::Error) -> String {
    error.io_error().map_or(String::new(), ToString::to_string)
}

/// The built-in policy of this name, unless a file has it.
pub fn built_in_named(path: &Path) -> Option<BuiltIn> {
    BuiltIn::named(path.to_str()?).filter(|_| !path.exists())
}

/// The files that `path` means: itself if it is a file, the policy beside a `SKILL.md`, or every
/// file below a folder that `is_wanted` takes. There is at least one.
pub fn find_files(path: &Path, is_wanted: fn(&Path) -> bool) -> CommandResult<Vec<PathBuf>> {
    if let Some(built_in) = built_in_named(path) {
        return Ok(vec![built_in.path()]);
    }
    if !path.is_dir() {
        let file = if is_skill_file(path) {
            path.with_file_name(POLICY_FILE)
        } else {
            path.to_owned()
        };
        return Ok(vec![file]);
    }
    at_least_one(files_below(path, is_wanted)?, path)
}

/// The files below the folder `path` that `is_wanted` takes. No link to a folder is followed.
fn files_below(path: &Path, is_wanted: fn(&Path) -> bool) -> CommandResult<Vec<PathBuf>> {
    let entries = WalkDir::new(path)
        .sort_by_file_name()
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_skipped_folder(entry.file_name()));
    let mut found = Vec::new();
    for entry in entries {
        let entry =
            entry.map_err(|error| unreadable(error.path().unwrap_or(path), cause_of(&error)))?;
        let file = entry.path();
        if !entry.file_type().is_dir() && is_wanted(file) {
            found.push(file.strip_prefix(".").unwrap_or(file).to_owned());
        }
    }
    Ok(found)
}

fn at_least_one(found: Vec<PathBuf>, folder: &Path) -> CommandResult<Vec<PathBuf>> {
    if found.is_empty() {
        return Err(no_policy_below(folder));
    }
    Ok(found)
}

fn no_policy_below(folder: &Path) -> String {
    let absolute = folder.canonicalize().unwrap_or_default();
    let mut above = absolute.ancestors();
    let advice = match above.find(|above| above.join(POLICY_FILE).is_file()) {
        Some(skill) => format!("`{}` has one", skill.display()),
        None => "`skillc init` writes one".to_owned(),
    };
    let folder = folder.display();
    format!("there is no {POLICY_FILE} in or below `{folder}`; {advice}")
}

/// Whether the path names a `SKILL.md`, in any case.
pub fn is_skill_file(path: &Path) -> bool {
    path.file_name()
        .is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

/// The policy of each skill that `path` means.
pub fn find_skills(path: &Path) -> CommandResult<Vec<PathBuf>> {
    find_files(path, is_policy_of_skill)
}

fn is_policy_of_skill(file: &Path) -> bool {
    file.ends_with(POLICY_FILE)
}

/// The policy of each skill that is a symbolic link below `path`.
pub fn find_linked_skills(path: &Path) -> Vec<PathBuf> {
    let folders = linked_skills(path, |folder| folder.join(POLICY_FILE).is_file());
    folders
        .iter()
        .map(|folder| folder.join(POLICY_FILE))
        .collect()
}

/// [`find_skills`] and [`find_linked_skills`] together. There is at least one.
pub fn find_all_skills(path: &Path) -> CommandResult<Vec<PathBuf>> {
    let mut found = if path.is_dir() {
        files_below(path, is_policy_of_skill)?
    } else {
        find_skills(path)?
    };
    found.extend(find_linked_skills(path));
    at_least_one(found, path)
}

pub fn analyze_file(source: &Path, options: &Options<'_>) -> CommandResult<Analysis> {
    analyze(&behind_linked_folder(source), &Disk, options).map_err(|why| unreadable(source, why))
}

/// Does `work` for each file. One that fails does not stop the rest, and the worst status is kept.
pub fn for_each(
    files: &[PathBuf],
    terminal: &mut Terminal,
    mut work: impl FnMut(&Path, &mut Terminal) -> CommandResult,
) -> Status {
    let mut worst = Status::Fine;
    for file in files {
        let status = work(file, terminal).unwrap_or_else(|why| terminal.give_up(&why));
        worst = worst.max(status);
    }
    worst
}

pub fn is_json(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("json"))
}

/// Whether the compiler made this policy. Plain Skillguard has no source to have a digest of.
fn is_bundle(policy: &Policy) -> bool {
    !policy.source_digest.is_empty()
}

/// Loads a skill, a source file, a bundle, a plain Skillguard file or a folder of those.
pub fn load(path: &Path, options: &Options<'_>, terminal: &mut Terminal) -> CommandResult<Policy> {
    let source = path.join(POLICY_FILE);
    let bundle = path.join(BUNDLE_FILE);
    let file = if source.is_file() {
        source
    } else if bundle.is_file() && is_bundle(&load_json(&bundle)?) {
        bundle
    } else if path.is_dir() {
        return load_plain(&[path.to_owned()]);
    } else {
        find_skills(path)?.swap_remove(0)
    };
    if !is_json(&file) {
        return compiled(&analyze_file(&file, options)?, terminal);
    }
    if !options.params.is_empty() {
        let why = "`--set` needs the policy's source; a compiled policy keeps its values";
        return Err(why.to_owned());
    }
    load_json(&file)
}

/// Shows the errors, and gives the policy if it compiled. One that is proved unsafe still has a
/// meaning, which is what tests and comparisons need.
pub fn compiled(analysis: &Analysis, terminal: &mut Terminal) -> CommandResult<Policy> {
    terminal.diagnostics(analysis, Severity::Error);
    let policy = analysis.runnable_policy().cloned();
    policy.ok_or_else(|| not_compiled(analysis))
}

/// The sentence for an analysis that gave no policy.
pub fn not_compiled(analysis: &Analysis) -> String {
    let path = analysis.sources[FileId::MAIN].path.display();
    if analysis.is_library {
        return format!(
            "`{path}` has no `skill` line, so it can only be imported; \
             name the skill's {POLICY_FILE}"
        );
    }
    format!("`{path}` does not compile")
}

/// Loads a bundle or a plain Skillguard file.
pub fn load_json(path: &Path) -> CommandResult<Policy> {
    let text = Disk::read_up_to(path, MAX_BUNDLE_BYTES).map_err(|why| unreadable(path, why))?;
    Policy::from_json(&text).map_err(|why| unreadable(path, why))
}

/// One policy from plain Skillguard files, and from folders of them.
pub fn load_plain(paths: &[PathBuf]) -> CommandResult<Policy> {
    let mut files = Vec::new();
    for path in paths {
        files.extend(plain_files(path)?);
    }
    let mut merged = Policy::named("");
    let mut file_of_action = HashMap::new();
    for file in &files {
        let policy = load_json(file)?;
        if is_bundle(&policy) {
            let file = file.display();
            return Err(format!(
                "`{file}` is a bundle, and plain Skillguard is needed here"
            ));
        }
        for action in policy.actions {
            if let Some(first) = file_of_action.insert(action.name.clone(), file) {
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

/// `path` itself if it is a file, or else the JSON files directly in it. There is at least one.
fn plain_files(path: &Path) -> CommandResult<Vec<PathBuf>> {
    let mut files = Vec::new();
    for entry in WalkDir::new(path).max_depth(1).sort_by_file_name() {
        let entry = entry.map_err(|error| unreadable(path, cause_of(&error)))?;
        let file = entry.into_path();
        if !file.is_dir() && (file == path || is_json(&file)) {
            files.push(file);
        }
    }
    if files.is_empty() {
        let path = path.display();
        return Err(format!(
            "`{path}` holds no {POLICY_FILE}, bundle or plain Skillguard file"
        ));
    }
    Ok(files)
}
