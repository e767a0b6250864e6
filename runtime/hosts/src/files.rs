//! Reading and replacing the operator's files.

use std::fs;
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};

use skillguard_observe::FileSystem;

/// The text of a file of at most `limit` bytes, or `None` if there is no such file.
pub(crate) fn read_if_there(path: &Path, limit: usize) -> Result<Option<String>, String> {
    let failed = |why: &dyn std::fmt::Display| format!("cannot read `{}`: {why}", path.display());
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
    String::from_utf8(bytes)
        .map(Some)
        .map_err(|_| failed(&"it is not UTF-8; save it as UTF-8"))
}

/// The text of a file of at most `limit` bytes, without its byte-order mark.
pub fn read(path: &Path, limit: usize) -> Result<String, String> {
    let text = read_if_there(path, limit)?
        .ok_or_else(|| format!("cannot read `{}`: there is no such file", path.display()))?;
    Ok(text.trim_start_matches('\u{feff}').to_owned())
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

/// The disk of this machine.
pub struct Disk;

impl FileSystem for Disk {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        fs::read_link(path).ok()
    }

    fn is_folder(&self, path: &Path) -> bool {
        path.is_dir()
    }
}

/// The absolute path, with its links resolved. It need not exist.
pub fn real_path(path: &Path) -> PathBuf {
    let absolute = std::path::absolute(path).unwrap_or_else(|_| path.to_owned());
    skillguard_observe::real_path(&Disk, &absolute)
}
