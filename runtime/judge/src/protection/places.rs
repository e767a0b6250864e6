//! Whether a path, of which parts may be unknown, reaches a protected place.

use std::cell::OnceCell;
use std::path::{Path, PathBuf};

use skillguard_observe::windows::as_judged;
use skillguard_observe::{Extent, FileSystem, Hints, Origin, Reach, Word, real_path, tidy};

pub(super) struct Places<'a> {
    paths: &'a [PathBuf],
    /// The ends of paths that count in any folder.
    settings: &'a [&'static str],
    /// Each path as it is given and where it leads. Most calls change no file, and never need these.
    spellings: OnceCell<Vec<String>>,
    files: &'a dyn FileSystem,
}

/// The names of a path from the root down. For a path that starts in an unknown place, the first is
/// unknown.
type Names = Vec<Word>;

fn names_of(path: &Path) -> Names {
    let text = as_judged(path);
    let names = text.split('/').filter(|name| !name.is_empty());
    names.map(Word::new).collect()
}

/// Whether a name stands for any path at all, as `"$DIR"` does and `*` does not.
fn is_any_path(name: &Word) -> bool {
    !name.has_known_text() && name.extents().any(Extent::may_hold_slash)
}

/// A glob does not match the dot that a name starts with.
fn could_be_named(name: &Word, wanted: &str) -> bool {
    let starts_with_glob = name.starts_unknown() && !name.extents().any(Extent::may_hold_slash);
    name.could_be(wanted) && !(starts_with_glob && wanted.starts_with('.'))
}

/// Whether the first names could be the `wanted` ones, or with [`Reach::Tree`], lie above them.
fn leads_along(names: &[Word], wanted: &[&str], reach: Reach) -> bool {
    (reach == Reach::Tree || names.len() >= wanted.len())
        && names
            .iter()
            .zip(wanted)
            .all(|(name, wanted)| !is_any_path(name) && could_be_named(name, wanted))
}

/// An unknown stretch of a path could lead anywhere, so it counts only if the names after it point to
/// the protected place. One name is enough below a known folder, as in `~/$X/config.toml`. With no known
/// folder it takes two, so that `"$OUT/config.toml"` is let through.
fn reaches(names: &[Word], protected: &[&str], reach: Reach) -> bool {
    let (Some(first), Some(last)) = (
        names.iter().position(is_any_path),
        names.iter().rposition(is_any_path),
    ) else {
        return leads_along(names, protected, reach);
    };
    if first >= protected.len() {
        return leads_along(names, protected, reach);
    }
    let tail = &names[last + 1..];
    let needed = if first == 0 { 2 } else { 1 };
    leads_along(&names[..first], protected, Reach::Tree)
        && (first..protected.len()).any(|start| {
            let compared = tail.iter().take(protected.len() - start);
            let telling = compared.filter(|name| name.has_known_text()).count();
            telling >= needed && leads_along(tail, &protected[start..], reach)
        })
}

/// Whether some stretch of the names is the settings file, or with [`Reach::Tree`], its folder.
fn reaches_settings(names: &[Word], settings: &str, reach: Reach) -> bool {
    let wanted: Vec<&str> = settings.split('/').collect();
    (0..names.len()).any(|start| {
        let rest = &names[start..];
        // `cp "$F" .claude/` may replace the settings.
        let is_unknown_file = matches!(rest, [_, name] if is_any_path(name) && wanted.len() == 2);
        // A folder further up, such as `.github`, holds much else that an agent works on.
        rest.len() + 1 >= wanted.len()
            && rest[0].known_start().len() > 1
            && rest[0].could_be(wanted[0])
            && (is_unknown_file || leads_along(rest, &wanted, reach))
    })
}

impl<'a> Places<'a> {
    pub fn new(
        paths: &'a [PathBuf],
        settings: &'a [&'static str],
        files: &'a dyn FileSystem,
    ) -> Places<'a> {
        Places {
            paths,
            settings,
            spellings: OnceCell::new(),
            files,
        }
    }

    fn spellings(&self) -> &[String] {
        self.spellings.get_or_init(|| {
            let both = |path: &PathBuf| [tidy(path), real_path(self.files, path)];
            let all = self.paths.iter().flat_map(both);
            let mut spellings: Vec<_> = all
                .map(|path| path.to_string_lossy().into_owned())
                .collect();
            spellings.dedup();
            spellings
        })
    }

    /// A protected path that stands in code.
    pub fn spelled_in(&self, hints: &Hints<'_>) -> Option<String> {
        self.spellings()
            .iter()
            .find(|path| hints.mention_path(path))
            .cloned()
    }

    /// Whether the path may show the variables or the memory of a process, as `/proc/7/environ` does.
    pub fn looks_into_process(&self, path: &Word, reach: Reach, cwd: Option<&Path>) -> bool {
        let shows_it = |name: &Word| ["environ", "mem"].iter().any(|file| name.could_be(file));
        self.readings(path, cwd)
            .iter()
            .any(|names| match &names[..] {
                [top, ..] if !top.is("proc") => false,
                [_, _, .., last] if shows_it(last) => true,
                [_] | [_, _] => reach == Reach::Tree,
                _ => false,
            })
    }

    /// The protected place that a use of `path` may reach.
    pub fn reached_by(&self, path: &Word, reach: Reach, cwd: Option<&Path>) -> Option<String> {
        let readings = self.readings(path, cwd);
        let is_reached = |protected: &&String| {
            let wanted: Vec<&str> = protected
                .split('/')
                .filter(|name| !name.is_empty())
                .collect();
            readings.iter().any(|names| reaches(names, &wanted, reach))
        };
        let are_reached = |settings: &&str| {
            readings
                .iter()
                .any(|names| reaches_settings(names, settings, reach))
        };
        let place = self.spellings().iter().find(is_reached).cloned();
        // The word may also hold a path, as `file:/home/ann/guard/skillguard.db` does.
        place
            .or_else(|| {
                self.settings
                    .iter()
                    .copied()
                    .find(are_reached)
                    .map(str::to_owned)
            })
            .or_else(|| self.spelled_in(&Hints::of_text(&path.to_string())))
    }

    /// The names of the path as it is written, and with the links in its known start resolved.
    fn readings(&self, path: &Word, cwd: Option<&Path>) -> [Names; 2] {
        let (starts, rest) = match path.split_known_path(cwd) {
            Some((start, rest)) => {
                let starts = [tidy(&start), real_path(self.files, &start)];
                (starts.map(|start| names_of(&start)), rest)
            }
            None => {
                let anywhere = vec![Word::unknown(Extent::Text, Origin::Computed)];
                ([anywhere.clone(), anywhere], path.split("/"))
            }
        };
        starts.map(|mut names| {
            for name in &rest {
                if name.is("..") && names.last().is_some_and(|last| !is_any_path(last)) {
                    names.pop();
                } else if !matches!(name.known(), Some("" | "." | "..")) {
                    names.push(name.clone());
                }
            }
            names
        })
    }
}
