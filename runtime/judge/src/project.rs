//! Finds the project that a folder belongs to.

use std::path::{Path, PathBuf};

use skillguard_observe::{FileSystem, real_path};

/// The top folder of the Git checkout that `folder` is in.
pub fn checkout_of<'f>(folder: &'f Path, files: &dyn FileSystem) -> Option<&'f Path> {
    let mut above = folder.ancestors().filter(|folder| folder.has_root());
    above.find(|folder| files.exists(&folder.join(".git")) == Some(true))
}

/// The top folder of the checkout that `folder` is in, or else `folder` itself. The home folder and
/// the root are too wide to be a project.
pub fn project_of(folder: &Path, home: Option<&Path>, files: &dyn FileSystem) -> Option<PathBuf> {
    let folder = real_path(files, folder);
    let home = home.map(|home| real_path(files, home));
    let is_narrow = |folder: &&Path| folder.parent().is_some() && Some(*folder) != home.as_deref();
    let checkout = checkout_of(&folder, files);
    let mut candidates = checkout.into_iter().chain([folder.as_path()]);
    candidates.find(is_narrow).map(Path::to_owned)
}
