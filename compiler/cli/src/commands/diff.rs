//! `skillc diff`.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillguard_compiler::diff::{Change, Relation, diff, overall, to_json};
use skillguard_compiler::report::printable;
use skillguard_compiler::{Files, Options, analyze, normalize};
use skillguard_format::Policy;

use crate::arguments::{Diff, TextOrJson};
use crate::git::Revision;
use crate::policies::{compiled, find_skills, is_json, load, unreadable};
use crate::terminal::{Color, CommandResult, Status, Terminal};

pub fn run(arguments: &Diff, terminal: &mut Terminal) -> CommandResult {
    let options = Options::default();
    let changes = match (arguments.policies.as_slice(), &arguments.base) {
        ([old, new], None) => diff(
            &load(old, &options, terminal)?,
            &load(new, &options, terminal)?,
        ),
        ([], Some(base)) => since(base, Path::new("."), terminal)?,
        ([path], Some(base)) => since(base, path, terminal)?,
        _ => {
            return Err(
                "give two policies, OLD and NEW, or `--base GIT_REF` and at most one".to_owned(),
            );
        }
    };
    let relation = overall(&changes);
    match arguments.format {
        TextOrJson::Human => show(&changes, relation, terminal),
        TextOrJson::Json => terminal.json(&to_json(&changes)),
    }
    Ok(Status::fine_if(relation.is_safe()))
}

/// Compares each policy at or below `path` with the same file in a revision.
fn since(base: &str, path: &Path, terminal: &mut Terminal) -> CommandResult<Vec<Change>> {
    let folder = if path.is_dir() {
        path
    } else {
        path.parent()
            .filter(|parent| !parent.as_os_str().is_empty())
            .unwrap_or(Path::new("."))
    };
    let revision = Revision::open(folder, base)?;
    let old_files = if path.is_dir() {
        revision.skills()?
    } else {
        Vec::new()
    };
    let new_files = match find_skills(path) {
        Err(_) if !old_files.is_empty() => Vec::new(),
        found => found?,
    };
    let relative = |file: PathBuf| {
        normalize(&file)
            .strip_prefix(normalize(folder))
            .map(Path::to_owned)
            .unwrap_or(file)
    };
    let files: BTreeSet<PathBuf> = old_files
        .into_iter()
        .chain(new_files.into_iter().map(relative))
        .collect();
    let mut changes = Vec::new();
    for file in &files {
        let (shown, current) = (normalize(&folder.join(file)), folder.join(file));
        let old = revision
            .is_file(file)
            .then(|| {
                old_policy(&revision, file, terminal).map_err(|why| format!("at `{base}`: {why}"))
            })
            .transpose()?;
        let mut found = match old {
            Some(_) if !current.exists() => {
                let mut change = Change::new("the skill".to_owned());
                change.note(
                    Relation::Looser,
                    "its policy is removed, so nothing guards it",
                );
                vec![change]
            }
            old => diff(
                &old.unwrap_or_else(|| Policy::named("")),
                &load(&current, &Options::default(), terminal)?,
            ),
        };
        if files.len() > 1 {
            found.iter_mut().for_each(|change| {
                change.subject = format!("{}: {}", shown.display(), change.subject)
            });
        }
        changes.extend(found);
    }
    Ok(changes)
}

fn old_policy(revision: &Revision, file: &Path, terminal: &mut Terminal) -> CommandResult<Policy> {
    if is_json(file) {
        let text = revision.read_text(file).map_err(|why| why.to_string())?;
        return Policy::from_json(&text).map_err(|why| unreadable(file, why));
    }
    compiled(
        &analyze(file, revision, &Options::default()).map_err(|why| unreadable(file, why))?,
        terminal,
    )
}

pub fn show(changes: &[Change], relation: Relation, terminal: &mut Terminal) {
    let painted = |relation: Relation, terminal: &Terminal| {
        let color = if relation.is_safe() {
            Color::Green
        } else if relation == Relation::Unknown {
            Color::Yellow
        } else {
            Color::Red
        };
        terminal.paint(color, relation.name())
    };
    for change in changes {
        terminal.line(format!(
            "{}: {}",
            printable(&change.subject),
            painted(change.relation, terminal)
        ));
        change
            .details
            .iter()
            .for_each(|detail| terminal.line(format!("  {}", printable(detail))));
        for witness in &change.witnesses {
            terminal.line(format!(
                "  witness: {}\n    {}",
                printable(&witness.sentence),
                printable(&witness.request.to_string())
            ));
        }
    }
    terminal.line(format!(
        "{}overall: {}",
        if changes.is_empty() { "" } else { "\n" },
        painted(relation, terminal)
    ));
}
