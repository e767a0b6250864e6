//! From the paths that were used to the folders that they stand for.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use skillguard_format::binding::escaped_path;
use skillguard_hosts::files::real_path;
use skillguard_judge::matching::Roots;

/// The folders in which an agent does its work.
const WORKING_FOLDERS: [&str; 2] = ["$PROJECT", "$TMP"];
/// From this many folders with one parent on, the parent is taken.
const MANY_SIBLINGS: usize = 4;

/// The glob of an absolute path, from `$PROJECT`, `~` or `$TMP` if it lies in one of those.
pub(crate) fn anchored(glob: &str, roots: &Roots) -> String {
    let project = roots.project.iter().map(|folder| ("$PROJECT", folder));
    let home = roots.home.iter().map(|folder| ("~", folder));
    let temporary = roots.temporary.iter().map(|folder| ("$TMP", folder));
    let from_root = |(name, folder): (&str, &PathBuf)| {
        let spellings = [folder.clone(), real_path(folder)];
        let rest = spellings.iter().find_map(|folder| {
            Path::new(glob)
                .strip_prefix(escaped_path(folder.to_str()?))
                .ok()
        })?;
        Some(
            Path::new(name)
                .join(rest)
                .to_str()?
                .trim_end_matches('/')
                .to_owned(),
        )
    };
    project
        .chain(home)
        .chain(temporary)
        .find_map(from_root)
        .unwrap_or_else(|| glob.to_owned())
}

/// The folder around a path, unless that would give away too much: the root, a home, one of the
/// system's, or a hidden one.
pub(crate) fn narrow_parent(path: &str) -> Option<&str> {
    let (parent, _) = path.rsplit_once('/')?;
    let names = Vec::from_iter(parent.split('/'));
    let is_wide = matches!(
        names[..],
        ["" | "~"]
            | [
                "",
                "etc" | "usr" | "var" | "home" | "root" | "Users" | "proc" | "dev"
            ]
            | ["", "home" | "Users", _]
    );
    let is_hidden = names.iter().any(|name| name.starts_with('.'));
    (!is_wide && !is_hidden).then_some(parent)
}

/// How far a path is widened.
#[derive(Clone, Copy)]
pub(crate) enum Widening {
    /// To the whole of a working folder, or elsewhere to its own folder.
    Far,
    /// To its own folder.
    Near,
    /// The same, but never to the whole project.
    Cautious,
}

fn widened(path: &str, widening: Widening) -> &str {
    let working = WORKING_FOLDERS
        .into_iter()
        .find(|root| Path::new(path).starts_with(root));
    match (widening, working, narrow_parent(path)) {
        (Widening::Far, Some(root), _) => root,
        (Widening::Cautious, _, Some("$PROJECT")) | (_, _, None) => path,
        (_, _, Some(parent)) => parent,
    }
}

/// The fewest files and folders that hold all these paths, without giving away much more.
pub(crate) fn covering<'a>(
    paths: impl IntoIterator<Item = &'a str>,
    widening: Widening,
) -> Vec<String> {
    let mut folders: BTreeSet<&str> = paths
        .into_iter()
        .map(|path| widened(path, widening))
        .collect();
    let parents = Vec::from_iter(folders.iter().map(|folder| widened(folder, widening)));
    for parent in BTreeSet::from_iter(&parents) {
        if parents.iter().filter(|other| *other == parent).count() >= MANY_SIBLINGS {
            folders.insert(parent);
        }
    }
    let is_inside_another = |folder: &str| {
        let mut above = Path::new(folder).ancestors().skip(1);
        above.any(|above| above.to_str().is_some_and(|above| folders.contains(above)))
    };
    let outermost = folders.iter().filter(|folder| !is_inside_another(folder));
    outermost.map(|folder| (*folder).to_owned()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_stands_for_its_folder_unless_that_is_too_much() {
        let paths = [
            "$PROJECT/src/a.rs",
            "$PROJECT/src/b/c.rs",
            "~/.ssh/config",
            "~/a",
            "/etc/hosts",
            "/srv/x/y",
        ];
        let near = [
            "$PROJECT/src",
            "/etc/hosts",
            "/srv/x",
            "~/.ssh/config",
            "~/a",
        ];
        assert_eq!(covering(paths, Widening::Near), near);
        assert_eq!(covering(paths, Widening::Far)[0], "$PROJECT");
        assert_eq!(
            covering(["$PROJECT/target"], Widening::Cautious),
            ["$PROJECT/target"]
        );
    }
}
