//! The places that a call's paths stand for: with globs expanded, and links resolved.

use std::path::{Path, PathBuf};

use skillguard_format::binding::{Activity, Glob, PathPart};
use skillguard_observe::windows::as_judged;
use skillguard_observe::{
    Basis, Extent, FileSystem, Kind, Lookup, PathUse, Reach, Word, real_path, tidy,
};

use crate::matching::{Observed, Step};

/// The most entries of folders that are read for the globs of one call. What is left stays unknown.
const MAX_GLOB_ENTRIES: usize = 20_000;
/// A program that is given a path in one of these most likely reads it, as a compiler or an interpreter.
const SYSTEM_FOLDERS: [&str; 17] = [
    "bin",
    "sbin",
    "lib",
    "lib64",
    "usr",
    "etc",
    "opt",
    "var",
    "run",
    "dev",
    "proc",
    "sys",
    "nix",
    "snap",
    "System",
    "Library",
    "Applications",
];

/// The names of an absolute path. One that may start anywhere starts with [`PathPart::AnyNames`].
pub(super) type Parts = Vec<PathPart>;

/// One path, of which parts may be unknown.
pub(super) struct Place {
    pub written: Parts,
    /// With the links in its known start resolved.
    pub real: Parts,
}

/// What one operation does to one path.
pub(super) struct UsedPath<'o> {
    pub step: Step<'o>,
    pub activity: Activity,
    pub used: PathUse,
    /// The files that a glob stands for, or else the one path.
    pub places: Vec<Place>,
    /// It is a glob for more files than are looked at.
    pub is_too_large: bool,
    /// The folder, if the path may stand for all that is in it, as in `rm -r build/*`.
    pub emptied: Option<Place>,
}

pub(super) fn parts_of(path: &Path) -> Parts {
    let text = as_judged(path);
    let names = text.split('/').filter(|name| !name.is_empty());
    names
        .map(|name| PathPart::Name(Glob::exactly(name)))
        .collect()
}

impl Place {
    /// Deleting a link leaves what it leads to, so then the last name is not followed.
    pub fn at(path: &Path, follows_last: bool, files: &dyn FileSystem) -> Place {
        let real = match path
            .parent()
            .zip(path.file_name())
            .filter(|_| !follows_last)
        {
            Some((folder, name)) => real_path(files, folder).join(name),
            None => real_path(files, path),
        };
        Place {
            written: parts_of(&tidy(path)),
            real: parts_of(&real),
        }
    }

    pub fn both(&self) -> [&[PathPart]; 2] {
        [&self.written, &self.real]
    }

    /// Its path, if all of that is known.
    pub fn known(&self) -> Option<PathBuf> {
        let names = self.written.iter().map(PathPart::known);
        [Some("/")].into_iter().chain(names).collect()
    }

    pub fn is_wholly_unknown(&self) -> bool {
        self.written == PathPart::any_path()
    }

    /// As a reason shows it, and as `args.path` has it.
    pub fn word(&self) -> Word {
        let mut word = Word::new(if self.written.is_empty() { "/" } else { "" });
        for (position, part) in self.written.iter().enumerate() {
            let PathPart::Name(name) = part else {
                word.push_text(if position == 0 { "" } else { "/" });
                word.append(&Word::anything());
                continue;
            };
            let follows_any = position > 0 && self.written[position - 1] == PathPart::AnyNames;
            if !(follows_any && *part == PathPart::any_name()) {
                word.push_text("/");
                for (count, stretch) in name.stretches().iter().enumerate() {
                    if count > 0 {
                        word.append(&Word::anything());
                    }
                    word.push_text(stretch);
                }
            }
        }
        word
    }

    /// Adds a name that is not known in full, or that follows one.
    fn push(&mut self, name: &Word) {
        for parts in [&mut self.written, &mut self.real] {
            let is_any_path = name.extents().any(Extent::may_hold_slash)
                && (!name.has_known_text() || parts.is_empty() && name.starts_unknown());
            if name.is("..") {
                // What lies above an unknown name is not known either.
                let is_above_any =
                    parts.pop().is_some() && parts.last() == Some(&PathPart::AnyNames);
                if is_above_any {
                    *parts = PathPart::any_path().into();
                }
            } else if !matches!(name.known(), Some("" | ".")) {
                parts.extend(is_any_path.then_some(PathPart::AnyNames));
                parts.push(PathPart::Name(Glob::around(name.known_stretches())));
            }
        }
    }
}

impl UsedPath<'_> {
    /// Whether it may be what a binding of this kind is for. A word of unknown use may be read too.
    pub fn may_be(&self, kind: Activity) -> bool {
        if self.used.basis != Basis::Guess {
            return kind.includes(self.activity);
        }
        let is_of_system = |place: &Place| {
            let first = place.written.first().and_then(PathPart::known);
            first.is_some_and(|name| SYSTEM_FOLDERS.contains(&name)) && !self.is_nearby(place)
        };
        // A word such as `tls.key` is a file only if there is one.
        let is_there = |place: &Place| {
            place
                .known()
                .is_none_or(|path| self.step.observed.files.exists(&path) != Some(false))
        };
        if kind == Activity::Reads {
            self.used.path.to_string().contains('/') || self.places.iter().any(is_there)
        } else {
            kind == self.activity && !self.places.iter().all(is_of_system)
        }
    }

    /// The names below a folder that it passes over. Programs differ in how they match a glob with
    /// folders in it, so only one that comes to a single name counts.
    pub fn left_out(&self) -> Vec<Glob> {
        let name_of = |glob: &String| {
            let name = glob
                .trim_start_matches(['*', '.'])
                .strip_prefix('/')
                .unwrap_or(glob);
            Glob::parse(
                name.trim_end_matches("/**")
                    .trim_end_matches("/*")
                    .trim_end_matches('/'),
            )
        };
        self.used.left_out.iter().map(name_of).collect()
    }

    /// Whether the place is in the working folder or in the project.
    pub fn is_nearby(&self, place: &Place) -> bool {
        let mut folders = self
            .step
            .operation
            .cwd
            .iter()
            .chain(&self.step.observed.roots.project);
        folders
            .any(|folder| folder.parent().is_some() && place.written.starts_with(&parts_of(folder)))
    }
}

struct Resolver<'o> {
    files: &'o dyn FileSystem,
    entries_left: usize,
    /// The last glob was not expanded, since the entries had run out.
    has_given_up: bool,
}

fn is_shell_glob(name: &Word) -> bool {
    name.extents()
        .all(|extent| matches!(extent, Extent::FileName | Extent::FileNames))
}

impl Resolver<'_> {
    /// The paths on the disk that the names stand for below `start`, if they are a glob of the shell.
    fn expand(&mut self, start: &Path, names: &[Word]) -> Option<Vec<PathBuf>> {
        let mut paths = vec![start.to_owned()];
        for name in names {
            if let Some(name) = name.known() {
                paths.iter_mut().for_each(|path| path.push(name));
                continue;
            }
            let mut matching = Vec::new();
            for folder in paths {
                let entries = self.files.entries(&folder, self.entries_left + 1)?;
                self.has_given_up = entries.len() > self.entries_left;
                self.entries_left = self.entries_left.saturating_sub(entries.len());
                if self.has_given_up {
                    return None;
                }
                // A star does not match the dot that a name starts with.
                let fits = |found: &String| {
                    name.could_be(found) && !(name.starts_unknown() && found.starts_with('.'))
                };
                let found = entries.into_iter().map(|entry| entry.name).filter(fits);
                matching.extend(found.map(|found| folder.join(found)));
            }
            paths = matching;
        }
        Some(paths)
    }

    fn places(&mut self, path: &Word, cwd: Option<&Path>, follows_last: bool) -> Vec<Place> {
        let follows_last = follows_last || path.to_string().ends_with('/');
        if let Some(path) = path.path_from(cwd) {
            return vec![Place::at(&path, follows_last, self.files)];
        }
        let Some((start, rest)) = path.split_known_path(cwd) else {
            let unknown =
                Vec::from_iter((!path.may_start_anywhere()).then_some(PathPart::AnyNames));
            let mut place = Place {
                written: unknown.clone(),
                real: unknown,
            };
            path.split("/").iter().for_each(|name| place.push(name));
            return vec![place];
        };
        let expanded = rest
            .iter()
            .all(is_shell_glob)
            .then(|| self.expand(&start, &rest));
        match expanded.flatten().filter(|paths| !paths.is_empty()) {
            Some(paths) => paths
                .iter()
                .map(|path| Place::at(path, follows_last, self.files))
                .collect(),
            None => {
                let mut place = Place::at(&start, true, self.files);
                rest.iter().for_each(|name| place.push(name));
                vec![place]
            }
        }
    }

    /// Nothing is known of the names after that folder, so they may be each name in it, or be empty.
    fn emptied(&self, used: &PathUse, cwd: Option<&Path>) -> Option<Place> {
        let names = used.path.split("/");
        let first_unknown = names.iter().position(|name| name.known().is_none())?;
        let (known, rest) = names.split_at(first_unknown);
        let is_open = |name: &Word| !name.has_known_text() && !name.starts_with_name();
        let starts_anywhere = known.is_empty() && !is_shell_glob(&rest[0]);
        let folder = Word::join(known.iter().chain([&Word::new(".")]), "/").path_from(cwd)?;
        let may_be_all = rest.iter().all(is_open) && !starts_anywhere && used.reach == Reach::Tree;
        may_be_all.then(|| Place::at(&folder, true, self.files))
    }
}

/// What each operation does to a path. An interpreter reads its script.
pub(super) fn used_paths<'o>(observed: &'o Observed<'o>) -> Vec<UsedPath<'o>> {
    let mut resolver = Resolver {
        files: observed.files,
        entries_left: MAX_GLOB_ENTRIES,
        has_given_up: false,
    };
    let used_by = |step: Step<'o>| {
        let (activity, used) = match &step.operation.kind {
            Kind::Read(used) => (Activity::Reads, used.clone()),
            Kind::Write(used) => (Activity::Writes, used.clone()),
            Kind::Delete(used) => (Activity::Deletes, used.clone()),
            Kind::Run(run) if run.lookup == Lookup::File => {
                (Activity::Reads, PathUse::new(&run.program, Reach::Path))
            }
            Kind::Run(_)
            | Kind::Evaluate(_)
            | Kind::Link(_)
            | Kind::Request(_)
            | Kind::Contact(_)
            | Kind::Statement(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => return None,
        };
        let cwd = step.operation.cwd.as_deref();
        let deletes = activity == Activity::Deletes;
        (used.basis != Basis::Summary).then(|| UsedPath {
            step,
            activity,
            places: resolver.places(&used.path, cwd, !deletes),
            is_too_large: std::mem::take(&mut resolver.has_given_up),
            emptied: deletes.then(|| resolver.emptied(&used, cwd)).flatten(),
            used,
        })
    };
    observed.steps().filter_map(used_by).collect()
}
