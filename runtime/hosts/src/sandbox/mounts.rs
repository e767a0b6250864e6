//! Turns the rules on paths into mounts.
//!
//! A mount gives a path, and all that is in it, one [`Access`]. So the rules are asked about each path
//! at which their answer may change, and a path gets a mount if it differs from its folder.
//!
//! A path with a mount can be neither deleted nor renamed. That is how `deletes` is held. It also
//! keeps a program from renaming the folder above a denied file, after which the next command would
//! find the file under no rule. A mount that is only there for this is called a *pin*.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use skillguard_format::binding::Activity;
use skillguard_judge::matching::on_disk::Names;

use super::own_rules::SERVICES_FOLDER;
use super::rules::PlacedRule;
use super::{Site, search};
use crate::files::{self, real_path};

/// What a program in the sandbox can do with a path.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Access {
    Writable,
    ReadOnly,
    Hidden,
    /// It is an empty folder of the command's own, which is gone afterwards.
    Private,
}

impl Access {
    pub fn name(self) -> &'static str {
        match self {
            Access::Writable => "writable",
            Access::ReadOnly => "read-only",
            Access::Hidden => "hidden",
            Access::Private => "private",
        }
    }

    /// Whether a program sees what is really there.
    fn shows_contents(self) -> bool {
        match self {
            Access::Writable | Access::ReadOnly => true,
            Access::Hidden | Access::Private => false,
        }
    }
}

/// Whether the path lies in a folder of which the sandbox has its own.
pub(super) fn is_replaced(path: &Path) -> bool {
    path.starts_with("/dev") || path.starts_with("/proc")
}

#[derive(Default)]
pub(super) struct Mounts {
    /// In the order in which they are made: a folder comes before what is in it.
    pub at: BTreeMap<PathBuf, Access>,
    /// The links that have to be made again, since their folder is hidden.
    pub links: BTreeSet<PathBuf>,
    /// The missing folders that are made before the command runs, so that they can have a mount.
    pub folders_to_make: Vec<PathBuf>,
    /// The folders that are read-only since their entries cannot each be pinned.
    pub unpinnable: Vec<PathBuf>,
    /// The search for wildcards has stopped at one of its limits.
    pub is_cut_short: bool,
    /// How many entries of folders are pinned for a rule on deleting.
    entries_pinned: usize,
}

/// The paths at which the rules are asked.
#[derive(Default)]
struct Points {
    /// They exist, and have no link in them.
    paths: BTreeSet<PathBuf>,
    /// The folders that nobody may look into. Their owner could open them in the sandbox.
    locked: BTreeSet<PathBuf>,
    links: BTreeSet<PathBuf>,
}

impl Points {
    fn add(&mut self, path: PathBuf) {
        if is_replaced(&path) {
            return;
        }
        match fs::symlink_metadata(&path) {
            Ok(found) if found.is_symlink() => drop(self.links.insert(path)),
            Ok(_) if real_path(&path) == path => drop(self.paths.insert(path)),
            Err(error) if error.kind() == ErrorKind::PermissionDenied => self.add_locked(&path),
            Ok(_) | Err(_) => {}
        }
    }

    fn add_locked(&mut self, path: &Path) {
        let folder = path.ancestors().find(|folder| folder.is_dir());
        let folder = folder.map(real_path);
        self.paths.extend(folder.clone());
        self.locked.extend(folder);
    }
}

/// The rules, asked about one path.
struct Asked<'a> {
    rules: &'a [PlacedRule<'a>],
    names: Names,
}

impl Asked<'_> {
    fn new<'a>(rules: &'a [PlacedRule<'a>], path: &Path) -> Asked<'a> {
        let names = Names::of(path);
        Asked { rules, names }
    }

    fn deny(&self, activity: Activity) -> bool {
        let mut rules = self.rules.iter();
        rules.any(|one| one.rule.kind.includes(activity) && one.globs.take(&self.names))
    }

    fn deny_inside(&self, activity: Activity) -> bool {
        let mut rules = self.rules.iter();
        rules.any(|one| one.rule.kind.includes(activity) && one.globs.take_contents(&self.names))
    }

    fn access(&self, is_folder: bool) -> Access {
        let deny = if is_folder {
            Asked::deny_inside
        } else {
            Asked::deny
        };
        if deny(self, Activity::Reads) {
            Access::Hidden
        } else if deny(self, Activity::Writes) {
            Access::ReadOnly
        } else {
            Access::Writable
        }
    }
}

/// The folders in which programs expect to be able to write, whatever the rules say.
fn scratch_folders(site: &Site) -> Vec<PathBuf> {
    let mut folders = site.temporary.clone();
    folders.push(SERVICES_FOLDER.into());
    folders.retain(|folder| *folder != site.top && Some(folder) != site.home.as_ref());
    folders
}

impl Mounts {
    pub fn plan(rules: &[PlacedRule<'_>], site: &Site, folders_to_make: Vec<PathBuf>) -> Mounts {
        let picked = search::pick(rules, &site.top);
        let scratch = scratch_folders(site);
        let mut points = Points::default();
        let starts = rules.iter().flat_map(|rule| rule.globs.starts());
        let named = starts.map(|start| start.path);
        let around = site.folders().cloned().chain(["/".into()]);
        for path in named.chain(around).chain(picked.paths) {
            points.add(path);
        }
        for folder in &picked.locked {
            points.add_locked(folder);
        }
        points.paths.extend(folders_to_make.iter().cloned());
        // A private folder shows those of its entries that the rules or the work have to do with.
        for path in points.paths.clone() {
            let is_entry = |entry: &&Path| scratch.iter().any(|one| entry.parent() == Some(one));
            let entries = path.ancestors().filter(is_entry);
            points.paths.extend(entries.map(Path::to_owned));
        }

        let mut mounts = Mounts {
            folders_to_make,
            is_cut_short: picked.is_cut_short,
            ..Mounts::default()
        };
        let mut pins = BTreeSet::new();
        for path in &points.paths {
            let access = if points.locked.contains(path) {
                Access::Hidden
            } else {
                mounts.access_by_rules(rules, path, &mut pins)
            };
            let is_private = access != Access::Writable && scratch.contains(path);
            mounts.give(path, if is_private { Access::Private } else { access });
        }
        mounts.pin(pins);
        mounts.links = mounts.lost_links(points.links, rules);
        mounts.keep_hidden_names(&site.top);
        mounts
            .folders_to_make
            .retain(|folder| mounts.at.contains_key(folder));
        mounts
    }

    /// What the rules leave of a path. What may not be deleted there is added to `pins`.
    fn access_by_rules(
        &mut self,
        rules: &[PlacedRule<'_>],
        path: &Path,
        pins: &mut BTreeSet<PathBuf>,
    ) -> Access {
        let asked = Asked::new(rules, path);
        let is_folder = self.is_folder(path);
        let mut access = asked.access(is_folder);
        let is_listed = pins.contains(path);
        if access == Access::Writable
            && is_folder
            && !is_listed
            && asked.deny_inside(Activity::Deletes)
        {
            let room = search::MAX_PATHS - self.entries_pinned;
            let is_kept = |entry: &Path| Asked::new(rules, entry).deny(Activity::Deletes);
            match search::contents(path, room, is_kept) {
                Some(entries) => {
                    self.entries_pinned += entries.len();
                    pins.extend(entries);
                }
                None => {
                    self.unpinnable.push(path.to_owned());
                    access = Access::ReadOnly;
                }
            }
        }
        if asked.deny(Activity::Deletes) {
            pins.insert(path.to_owned());
        }
        access
    }

    /// Adds a mount, unless the path has that access from its folder.
    fn give(&mut self, path: &Path, access: Access) {
        let needs_none = match path.parent().map(|folder| self.access_at(folder)) {
            Some(Access::Private) => access == Access::Hidden,
            Some(inherited) => access == inherited,
            None => false,
        };
        if !needs_none {
            self.at.insert(path.to_owned(), access);
        }
    }

    /// Pins these paths, and each folder on the way to them or to a restriction.
    fn pin(&mut self, pins: BTreeSet<PathBuf>) {
        let restricted = self
            .at
            .iter()
            .filter(|(_, access)| **access != Access::Writable);
        let ends = restricted.map(|(path, _)| path).chain(&pins);
        let all = BTreeSet::from_iter(ends.flat_map(|end| end.ancestors()).map(Path::to_owned));
        for path in all {
            if self.is_in_writable_folder(&path) {
                self.at.entry(path).or_insert(Access::Writable);
            }
        }
    }

    /// Those of the links that no rule hides, and that would be gone with their folder.
    fn lost_links(
        &self,
        mut links: BTreeSet<PathBuf>,
        rules: &[PlacedRule<'_>],
    ) -> BTreeSet<PathBuf> {
        links.retain(|link| {
            let is_real = |folder: &Path| real_path(folder) == folder;
            !self.access_at(link).shows_contents()
                && link.parent().is_some_and(is_real)
                && !Asked::new(rules, link).deny(Activity::Reads)
        });
        links
    }

    /// A hidden folder that shows an exception has to be open, and its other entries would seem to be
    /// gone. In the project, each gets a mount of its own, or `git commit -a` would store a deletion.
    fn keep_hidden_names(&mut self, top: &Path) {
        let shown = self.at.iter().filter(|(_, access)| access.shows_contents());
        let shown = shown.map(|(path, _)| path).chain(&self.links);
        let is_open =
            |folder: &&Path| folder.starts_with(top) && self.access_at(folder) == Access::Hidden;
        let open = shown.flat_map(|path| path.ancestors().skip(1).take_while(is_open));
        let open = BTreeSet::from_iter(open.map(Path::to_owned));
        let entries = open.iter().flat_map(|folder| files::entries(folder));
        for entry in entries
            .filter(|entry| !open.contains(entry))
            .take(search::MAX_PATHS)
        {
            if entry.is_symlink() {
                self.links.insert(entry);
            } else {
                self.at.entry(entry).or_insert(Access::Hidden);
            }
        }
    }

    pub fn is_folder(&self, path: &Path) -> bool {
        path.is_dir() || self.folders_to_make.iter().any(|folder| folder == path)
    }

    /// That of the nearest mount at or above the path, whose links are resolved.
    pub fn access_at(&self, path: &Path) -> Access {
        let nearest = path.ancestors().find_map(|folder| self.at.get(folder));
        nearest.copied().unwrap_or(Access::Writable)
    }

    /// Whether a program could put something else in the path's place, but for a mount on it.
    pub fn is_in_writable_folder(&self, path: &Path) -> bool {
        path.parent()
            .is_some_and(|folder| self.access_at(folder) == Access::Writable)
    }
}
