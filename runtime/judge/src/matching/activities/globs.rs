//! Gives a policy's globs their places on one machine, and compares them with paths.

use std::path::{Path, PathBuf};

use skillguard_format::binding::{Glob, PathGlob, PathPart, Root};
use skillguard_observe::{FileSystem, real_path, tidy};

use super::places::{Parts, parts_of};

/// What `~`, `$PROJECT` and `$TMP` stand for. A glob whose root is missing matches nothing.
#[derive(Clone, Debug, Default)]
pub struct Roots {
    pub home: Option<PathBuf>,
    pub project: Option<PathBuf>,
    /// Programs differ in where they put temporary files, so there may be several.
    pub temporary: Vec<PathBuf>,
}

impl Roots {
    pub const NONE: &Roots = &Roots {
        home: None,
        project: None,
        temporary: Vec::new(),
    };
}

/// One folder that a root stands for.
struct RootFolder {
    written: PathBuf,
    real: PathBuf,
    /// The folders below it that its globs are not for.
    holes: Vec<Parts>,
}

/// Finds where globs start.
pub(super) struct Anchors<'o> {
    files: &'o dyn FileSystem,
    folders: Vec<(Root, RootFolder)>,
}

impl<'o> Anchors<'o> {
    pub fn new(roots: &Roots, files: &'o dyn FileSystem, skill_folder: &Path) -> Anchors<'o> {
        let lasting = [(Root::Home, &roots.home), (Root::Project, &roots.project)];
        let lasting = Vec::from_iter(
            lasting
                .into_iter()
                .filter_map(|(root, path)| Some((root, path.as_deref()?))),
        );
        let temporary = roots
            .temporary
            .iter()
            .map(|path| (Root::Temporary, path.as_path()));
        let others = [(Root::Top, Path::new("/")), (Root::Skill, skill_folder)];
        let mut folders = Vec::new();
        for (root, path) in lasting.iter().copied().chain(temporary).chain(others) {
            let real = real_path(files, path);
            // The home folder and the project are no temporary files, even where they lie among those.
            let inner = lasting
                .iter()
                .filter(|_| root == Root::Temporary)
                .map(|(_, path)| real_path(files, path));
            let holes = inner.filter(|inner| *inner != real && inner.starts_with(&real));
            let holes = holes.map(|hole| parts_of(&hole)).collect();
            folders.push((
                root,
                RootFolder {
                    written: tidy(path),
                    real,
                    holes,
                },
            ));
        }
        Anchors { files, folders }
    }

    /// Where the fixed names of a glob lead from a folder, if there is a link among them.
    fn through_links(&self, folder: &Path, fixed: &[String]) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        let mut has_link = false;
        for name in fixed {
            path.push(name);
            has_link |= self.files.link_target(&path).is_some();
        }
        has_link.then(|| real_path(self.files, &path))
    }

    /// The glob at each place where it starts: as it is written, and where its links lead. An agent may
    /// make links in a root, so those widen no exception.
    pub fn place<'g>(&'g self, glob: &'g PathGlob, is_exception: bool) -> Vec<PlacedGlob<'g>> {
        let mut placed = Vec::new();
        for (_, folder) in self.folders.iter().filter(|(root, _)| *root == glob.root) {
            let with_fixed = |root: &Path| {
                let fixed = glob
                    .fixed
                    .iter()
                    .map(|name| PathPart::Name(Glob::exactly(name)));
                parts_of(root).into_iter().chain(fixed).collect()
            };
            let mut starts = vec![with_fixed(&folder.real)];
            starts.extend((folder.written != folder.real).then(|| with_fixed(&folder.written)));
            if !is_exception || glob.root == Root::Top {
                starts.extend(
                    self.through_links(&folder.real, &glob.fixed)
                        .as_deref()
                        .map(parts_of),
                );
            }
            let holes = &folder.holes;
            placed.extend(
                starts
                    .into_iter()
                    .map(|start| PlacedGlob { glob, start, holes }),
            );
        }
        placed
    }
}

/// A glob whose root and fixed names have become one folder or file.
pub(super) struct PlacedGlob<'g> {
    pub glob: &'g PathGlob,
    start: Parts,
    /// The folders below the start that it is not for.
    holes: &'g [Parts],
}

impl PlacedGlob<'_> {
    /// The parts of a path after the glob's start, if it surely has that start.
    pub fn rest_of<'p>(&self, parts: &'p [PathPart]) -> Option<&'p [PathPart]> {
        let is_in_hole = self.holes.iter().any(|hole| parts.starts_with(hole));
        parts
            .strip_prefix(self.start.as_slice())
            .filter(|_| !is_in_hole)
    }

    pub fn surely_matches(&self, parts: &[PathPart]) -> bool {
        self.rest_of(parts)
            .is_some_and(|rest| self.glob.surely_matches(rest))
    }

    /// Whether it matches all that lies in this folder.
    pub fn covers_contents(&self, folder: &[PathPart]) -> bool {
        self.rest_of(folder)
            .is_some_and(|rest| self.glob.covers_contents(rest))
    }

    /// The file or folder at which it starts.
    pub fn start(&self) -> PathBuf {
        PathBuf::from_iter(
            ["/"]
                .into_iter()
                .chain(self.start.iter().filter_map(PathPart::known)),
        )
    }

    /// Whether it names a place in this folder, and not behind a name that is `left_out`.
    pub fn is_rooted_inside(&self, folder: &[PathPart], left_out: &[Glob]) -> bool {
        let is_left_out = |name: &str| left_out.iter().any(|glob| glob.matches(name));
        let is_above = self.start.strip_prefix(folder).is_some_and(|between| {
            !between.is_empty() && !between.iter().filter_map(PathPart::known).any(is_left_out)
        });
        is_above
            || self
                .rest_of(folder)
                .is_some_and(|rest| self.glob.is_rooted_inside(rest))
    }

    /// Whether the unknown parts of a path can be filled in so that it matches.
    pub fn may_match(&self, parts: &[PathPart]) -> bool {
        for (position, wanted) in self.start.iter().enumerate() {
            match (parts.get(position), wanted) {
                (Some(PathPart::Name(name)), PathPart::Name(wanted)) if name.overlaps(wanted) => {}
                (Some(PathPart::AnyNames), _) => {
                    return self.may_match_from_any(&parts[position..]);
                }
                _ => return false,
            }
        }
        self.glob.may_match(&parts[self.start.len()..])
    }

    /// For parts that begin with unknown names, which may hold all of the start or only some of it.
    fn may_match_from_any(&self, parts: &[PathPart]) -> bool {
        let ends_start = |(position, part): (usize, &PathPart)| match (part, self.start.last()) {
            (PathPart::Name(name), Some(PathPart::Name(last))) => {
                name.overlaps(last) && self.glob.may_match(&parts[position + 1..])
            }
            _ => false,
        };
        self.glob.may_match(parts) || parts.iter().enumerate().any(ends_start)
    }

    /// Whether a path that may match also shows some sign of that: it spells the glob's telling name.
    /// Otherwise each `"$DIR/config"` would be asked about as `~/.kube/config`.
    pub fn is_spelled_in(&self, parts: &[PathPart]) -> bool {
        let Some(telling) = self.glob.telling_name() else {
            return false;
        };
        let starts_anywhere = parts.first() == Some(&PathPart::AnyNames);
        let is_absolute = self.glob.root == Root::Top && !self.start.is_empty();
        let spells_it = |part: &PathPart| match part {
            PathPart::Name(name) => {
                telling.covers(name)
                    || !name.start().is_empty() && name.matches(&telling.filled(""))
            }
            PathPart::AnyNames => false,
        };
        !(starts_anywhere && is_absolute) && parts.iter().any(spells_it)
    }
}
