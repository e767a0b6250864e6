//! `skillc diff`: compares two policies, or each policy with what a Git revision has.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillguard_compiler::diff::{Change, Relation, diff, overall, to_json};
use skillguard_compiler::{Files, Options, analyze, normalize};
use skillguard_format::Policy;

use crate::arguments::{Diff, TextOrJson};
use crate::changes::show;
use crate::git::Revision;
use crate::policies::{compiled, find_skills, is_json, load, unreadable};
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(arguments: &Diff, terminal: &mut Terminal) -> CommandResult {
    let changes = match (arguments.policies.as_slice(), &arguments.base) {
        ([old, new], None) => {
            let old = load(old, &Options::default(), terminal)?;
            let new = load(new, &Options::default(), terminal)?;
            diff(&old, &new)
        }
        ([], Some(base)) => changes_since(base, Path::new("."), terminal)?,
        ([path], Some(base)) => changes_since(base, path, terminal)?,
        _ => {
            let usage = "give two policies, OLD and NEW, or `--base GIT_REF` and at most one";
            return Err(usage.to_owned());
        }
    };
    let relation = overall(&changes);
    match arguments.format {
        TextOrJson::Human => show(&changes, relation, terminal),
        TextOrJson::Json => terminal.json(&to_json(&changes)),
    }
    Ok(Status::fine_if(relation.is_safe()))
}

/// Compares each policy at or below `path` with the same file in the revision `base`.
fn changes_since(base: &str, path: &Path, terminal: &mut Terminal) -> CommandResult<Vec<Change>> {
    let folder = folder_of(path);
    let revision = Revision::open(folder, base)?;
    let files = policies_then_and_now(&revision, path)?;
    let mut all_changes = Vec::new();
    for file in &files {
        let current = folder.join(file);
        let old =
            old_policy(&revision, file, terminal).map_err(|why| format!("at `{base}`: {why}"))?;
        let mut changes = if old.is_some() && !current.exists() {
            vec![policy_removed()]
        } else {
            // A new skill is compared with a policy that allows nothing.
            let old = old.unwrap_or_else(|| Policy::named(""));
            diff(&old, &load(&current, &Options::default(), terminal)?)
        };
        if files.len() > 1 {
            for change in &mut changes {
                change.subject = format!("{}: {}", normalize(&current).display(), change.subject);
            }
        }
        all_changes.extend(changes);
    }
    Ok(all_changes)
}

/// `path` itself if it is a folder, or else the folder that it lies in.
fn folder_of(path: &Path) -> &Path {
    if path.is_dir() {
        return path;
    }
    match path.parent() {
        Some(parent) if !parent.as_os_str().is_empty() => parent,
        _ => Path::new("."),
    }
}

/// The policies that `path` means in the revision or in the work tree, as paths from its folder.
fn policies_then_and_now(revision: &Revision, path: &Path) -> CommandResult<BTreeSet<PathBuf>> {
    let mut files = BTreeSet::new();
    if path.is_dir() {
        files.extend(revision.skills()?);
    }
    let current = match find_skills(path) {
        Ok(current) => current,
        // Every policy may have been removed since.
        Err(_) if !files.is_empty() => Vec::new(),
        Err(why) => return Err(why),
    };
    let folder = normalize(folder_of(path));
    for file in current {
        let from_folder = normalize(&file).strip_prefix(&folder).map(Path::to_owned);
        files.insert(from_folder.unwrap_or(file));
    }
    Ok(files)
}

/// The policy as the revision has it, if it has that file.
fn old_policy(
    revision: &Revision,
    file: &Path,
    terminal: &mut Terminal,
) -> CommandResult<Option<Policy>> {
    if !revision.is_file(file) {
        return Ok(None);
    }
    let policy = if is_json(file) {
        let text = revision.read_text(file).map_err(|why| why.to_string())?;
        Policy::from_json(&text).map_err(|why| unreadable(file, why))?
    } else {
        let analysis =
            analyze(file, revision, &Options::default()).map_err(|why| unreadable(file, why))?;
        compiled(&analysis, terminal)?
    };
    Ok(Some(policy))
}

fn policy_removed() -> Change {
    let mut change = Change::new("the skill".to_owned());
    let detail = "its policy is removed, so nothing guards it";
    change.note(Relation::Looser, detail);
    change
}
