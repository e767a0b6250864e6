//! What is known of the place where a call runs, and where a path leads there.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Component, Path, PathBuf};

use crate::windows;

/// Linux gives up on a path after this many links, too.
const MAX_LINKS: usize = 40;
/// No system opens a longer path, so none is looked up.
const MAX_PATH_BYTES: usize = 4096;

pub struct Surroundings<'a> {
    /// The working folder, as an absolute path.
    pub cwd: Option<PathBuf>,
    /// The variables of the environment whose values are known, such as `HOME`.
    pub variables: BTreeMap<String, String>,
    pub files: &'a dyn FileSystem,
}

impl Surroundings<'_> {
    pub(crate) fn working_folder(&self) -> Option<PathBuf> {
        Some(spelled_for(self.files, self.cwd.as_deref()?).into_owned())
    }
}

/// The questions that are asked of the disk. Each path is absolute.
pub trait FileSystem {
    /// Whether its paths have drives and backslashes. It is asked about them in [another
    /// spelling](crate::windows::slashed).
    fn is_windows(&self) -> bool {
        cfg!(windows)
    }
    /// The target of the symbolic link at `path`, if there is one.
    fn link_target(&self, path: &Path) -> Option<PathBuf>;
    fn is_folder(&self, path: &Path) -> bool;
    /// Whether something is at `path`. It is `None` if there is no disk to ask.
    fn exists(&self, _path: &Path) -> Option<bool> {
        None
    }
    /// What is in a folder, up to `limit` entries. It is `None` if there is no disk to ask.
    fn entries(&self, _folder: &Path, _limit: usize) -> Option<Vec<Entry>> {
        None
    }
}

/// One thing in a folder.
pub struct Entry {
    pub name: String,
    /// It is a folder itself, and no link to one.
    pub is_folder: bool,
}

/// For reading a call away from the machine that runs it: there are no links, and each `cd` succeeds.
pub struct NoFiles;

impl FileSystem for NoFiles {
    fn link_target(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn is_folder(&self, _: &Path) -> bool {
        true
    }
}

/// Resolves `.` and `..` as text.
pub fn tidy(path: &Path) -> PathBuf {
    real_path(&NoFiles, path)
}

/// Where an absolute path leads. It need not exist, and a link whose target is missing is followed too.
pub fn real_path(files: &dyn FileSystem, path: &Path) -> PathBuf {
    let mut links_left = MAX_LINKS;
    let mut resolved = PathBuf::new();
    follow(files, path, &mut resolved, &mut links_left);
    spelled_for(files, &resolved).into_owned()
}

/// A path of this file system, in the spelling in which it is judged.
pub fn spelled_for<'p>(files: &dyn FileSystem, path: &'p Path) -> Cow<'p, Path> {
    if files.is_windows() {
        Cow::Owned(windows::slashed(&path.to_string_lossy()).into())
    } else {
        Cow::Borrowed(path)
    }
}

fn follow(files: &dyn FileSystem, path: &Path, resolved: &mut PathBuf, links_left: &mut usize) {
    for component in spelled_for(files, path).components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => {
                resolved.pop();
            }
            Component::Prefix(_) | Component::RootDir => resolved.push(component),
            Component::Normal(name) => {
                resolved.push(name);
                if *links_left > 0
                    && resolved.as_os_str().len() <= MAX_PATH_BYTES
                    && let Some(target) = files.link_target(resolved)
                {
                    *links_left -= 1;
                    resolved.pop();
                    follow(files, &target, resolved, links_left);
                }
            }
        }
    }
}
