//! The checkouts of a Git repository: its main one, and its worktrees. Git's own files are read, since
//! starting Git before each tool call would be slow.

use std::path::{Path, PathBuf};

use skillguard_observe::windows::as_opened;

use crate::files::{self, Disk, real_path};

const MAX_LINK_BYTES: usize = 1 << 20;

/// The path that one of Git's files holds after `prefix`. It may be relative to the file's folder.
fn path_in(file: &Path, prefix: &str) -> Option<PathBuf> {
    let text = files::read(file, MAX_LINK_BYTES).ok()?;
    let path = text.strip_prefix(prefix)?.trim();
    Some(real_path(&file.parent()?.join(path)))
}

/// The top folder of the checkout that `folder` is in.
pub(crate) fn root_of(folder: &Path) -> Option<&Path> {
    skillguard_judge::checkout_of(folder, &Disk)
}

/// The project that `folder` belongs to, on this machine.
pub fn project_of(folder: &Path) -> Option<PathBuf> {
    let project =
        skillguard_judge::project_of(&files::absolute(folder), dirs::home_dir().as_deref(), &Disk)?;
    Some(as_opened(&project).into_owned())
}

/// Where Git keeps what all checkouts share, for the one at `root`.
pub(crate) fn common_git_folder(root: &Path) -> PathBuf {
    let dot_git = root.join(".git");
    let own = path_in(&dot_git, "gitdir:").unwrap_or(dot_git);
    path_in(&own.join("commondir"), "").unwrap_or(own)
}

/// The top folder of each checkout of the repository that has one at `root`.
fn all_roots(root: &Path) -> Vec<PathBuf> {
    let common = common_git_folder(root);
    let worktrees = files::entries(&common.join("worktrees"));
    let links = worktrees
        .iter()
        .filter_map(|worktree| path_in(&worktree.join("gitdir"), ""));
    // A bare repository has no main checkout.
    let main = Some(common).filter(|common| common.ends_with(".git"));
    let dot_gits = links.chain(main);
    dot_gits
        .filter_map(|dot_git| Some(dot_git.parent()?.to_owned()))
        .collect()
}

/// The same path in each checkout of the repository that `path` is in. Its links must be resolved.
pub(crate) fn in_each_checkout(path: &Path) -> Vec<PathBuf> {
    let Some(root) = root_of(path) else {
        return Vec::new();
    };
    let inside = path.strip_prefix(root).unwrap_or(Path::new(""));
    let roots = all_roots(root);
    roots.iter().map(|root| root.join(inside)).collect()
}
