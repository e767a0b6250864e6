//! Reading and replacing the operator's files.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::fmt::Display;
use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use skillguard_judge::matching::Roots;
pub use skillguard_observe::Disk;
use skillguard_observe::windows::as_opened;
use skillguard_observe::{Entry, FileSystem};

use crate::system::PROGRAM_ENDINGS;

const NO_SUCH_FILE: &str = "there is no such file";
/// The most that is read of an agent's settings.
pub(crate) const MAX_SETTINGS_BYTES: usize = 16 << 20;

/// The bytes of a file of at most `limit` bytes, or `None` if there is no such file.
fn bytes_if_there(path: &Path, limit: usize) -> Result<Option<Vec<u8>>, String> {
    let failed = |why: &dyn Display| unreadable(path, why);
    let size = match fs::metadata(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
        // Opening a pipe would wait for a writer.
        Ok(found) if !found.is_file() => return Err(failed(&"it is not a regular file")),
        found => found.map_or(0, |found| found.len().min(limit as u64)),
    };
    let mut bytes = Vec::with_capacity(size as usize + 1);
    fs::File::open(path)
        .and_then(|file| file.take(limit as u64 + 1).read_to_end(&mut bytes))
        .map_err(|error| failed(&error))?;
    if bytes.len() > limit {
        return Err(failed(&format!("it is larger than {} MiB", limit >> 20)));
    }
    Ok(Some(bytes))
}

fn unreadable(path: &Path, why: impl Display) -> String {
    format!("cannot read `{}`: {why}", path.display())
}

/// The text of a file of at most `limit` bytes, or `None` if there is no such file.
pub(crate) fn read_if_there(path: &Path, limit: usize) -> Result<Option<String>, String> {
    let text = bytes_if_there(path, limit)?.map(String::from_utf8);
    text.transpose()
        .map_err(|_| unreadable(path, "it is not UTF-8; save it as UTF-8"))
}

/// The text of a file of at most `limit` bytes, without its byte-order mark.
pub fn read(path: &Path, limit: usize) -> Result<String, String> {
    let text = read_if_there(path, limit)?.ok_or_else(|| unreadable(path, NO_SUCH_FILE))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The same for a file that an agent reads even if it is not UTF-8.
pub(crate) fn read_lossily(path: &Path, limit: usize) -> Result<String, String> {
    let bytes = bytes_if_there(path, limit)?.ok_or_else(|| unreadable(path, NO_SUCH_FILE))?;
    let text = String::from_utf8_lossy(&bytes);
    Ok(text.trim_start_matches('\u{feff}').to_owned())
}

/// The paths of what is in a folder, in order. There are none if it cannot be read.
pub(crate) fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Writes a file all at once or not at all. A symbolic link stays one, and a file keeps its
/// permissions.
pub(crate) fn replace(path: &Path, text: &str) -> Result<(), String> {
    let target = real_path(path);
    let write = || -> io::Result<()> {
        let folder = target.parent().unwrap_or(Path::new("."));
        fs::create_dir_all(folder)?;
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(text.as_bytes())?;
        if let Ok(old) = fs::metadata(&target) {
            staged.as_file().set_permissions(old.permissions())?;
        }
        staged.as_file().sync_all()?;
        staged.persist(&target)?;
        Ok(())
    };
    write().map_err(|error| format!("cannot write `{}`: {error}", path.display()))
}

/// The same, but a file that has this text already keeps the time of its last change.
pub(crate) fn replace_if_different(path: &Path, text: &str) -> Result<(), String> {
    if read_if_there(path, text.len()).is_ok_and(|old| old.as_deref() == Some(text)) {
        return Ok(());
    }
    replace(path, text)
}

/// Removes a file, if it is there.
pub(crate) fn remove(path: &Path) -> Result<(), String> {
    match fs::remove_file(path) {
        Err(error) if error.kind() != ErrorKind::NotFound => {
            Err(format!("cannot remove `{}`: {error}", path.display()))
        }
        _ => Ok(()),
    }
}

/// Removes a folder, unless someone has put other files in it.
pub(crate) fn remove_folder_if_empty(path: &Path) {
    fs::remove_dir(path).ok();
}

/// The path in an environment variable, unless that is unset or empty.
pub(crate) fn path_from_variable(name: &str) -> Option<PathBuf> {
    let value = std::env::var_os(name)?;
    Some(PathBuf::from(value)).filter(|path| !path.as_os_str().is_empty())
}

/// The paths at which `PATH` has a program of this name.
pub(crate) fn on_path(name: &Path) -> Vec<PathBuf> {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let files = PROGRAM_ENDINGS.map(|ending| format!("{}{ending}", name.display()));
    let paths = std::env::split_paths(&folders)
        .flat_map(|folder| files.each_ref().map(|file| folder.join(file)));
    paths
        .filter(|path| path.is_absolute() && path.is_file())
        .collect()
}

/// The path with the home folder in place of a `~` at its start.
pub(crate) fn from_tilde(path: impl AsRef<Path>) -> PathBuf {
    let path = path.as_ref();
    match (path.strip_prefix("~"), dirs::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}

/// The disk, for the time of one decision. Many paths share their folders, so it is asked about each
/// link once.
#[derive(Default)]
pub(crate) struct DiskView {
    links: RefCell<HashMap<OsString, Option<PathBuf>>>,
}

impl FileSystem for DiskView {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        let mut links = self.links.borrow_mut();
        if let Some(known) = links.get(path.as_os_str()) {
            return known.clone();
        }
        let target = Disk.link_target(path);
        links.insert(path.into(), target.clone());
        target
    }

    fn is_folder(&self, path: &Path) -> bool {
        Disk.is_folder(path)
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        Disk.exists(path)
    }

    fn entries(&self, folder: &Path, limit: usize) -> Option<Vec<Entry>> {
        Disk.entries(folder, limit)
    }
}

/// The path from the root. Its links stay as they are.
pub(crate) fn absolute(path: &Path) -> PathBuf {
    let path = as_opened(path);
    std::path::absolute(&path).unwrap_or_else(|_| path.into_owned())
}

/// The absolute path, with its links resolved. It need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    as_opened(&skillguard_observe::real_path(&Disk, &absolute(path))).into_owned()
}

/// What the roots of globs stand for on this machine.
pub(crate) fn roots(project: Option<PathBuf>) -> Roots {
    // Programs write to `/tmp` whatever `TMPDIR` says.
    let mut temporary = vec![std::env::temp_dir(), PathBuf::from("/tmp")];
    temporary.retain(|folder| folder.is_absolute() && folder.parent().is_some());
    temporary.dedup();
    Roots {
        home: dirs::home_dir(),
        project,
        temporary,
    }
}
