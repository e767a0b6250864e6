//! Files as a Git revision has them, for `skillc diff --base`.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use skillguard_compiler::{Files, POLICY_FILE, ReadError, decode, normalize};

use crate::terminal::CommandResult;

/// How many symbolic links are followed to reach one file.
const MAX_LINKS: usize = 8;
/// The mode that Git lists a symbolic link with.
const LINK_MODE: &str = "120000";

/// One commit, seen from one folder of the work tree.
pub struct Revision {
    /// Git runs here, and paths are given to it from here.
    folder: PathBuf,
    commit: String,
}

/// A file in a revision.
struct Blob {
    id: String,
    /// Whether it is a symbolic link, whose content is the path of its target.
    is_link: bool,
}

/// What Git prints. The error is what it complains of.
fn git(folder: &Path, arguments: &[&str]) -> CommandResult<Vec<u8>> {
    let output = Command::new("git")
        .arg("--literal-pathspecs")
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .output()
        .map_err(|error| format!("cannot run git: {error}"))?;
    if !output.status.success() {
        return Err(String::from_utf8_lossy(&output.stderr).trim().to_owned());
    }
    Ok(output.stdout)
}

impl Revision {
    /// The commit that `name` means, such as `origin/main`.
    pub fn open(folder: &Path, name: &str) -> CommandResult<Revision> {
        let as_commit = format!("{name}^{{commit}}");
        let arguments = ["rev-parse", "--verify", "--end-of-options", &as_commit];
        let commit = git(folder, &arguments).map_err(|why| {
            format!(
                "cannot find the Git revision `{name}`: {why}; a shallow clone may need to fetch it"
            )
        })?;
        Ok(Revision {
            folder: folder.to_owned(),
            commit: String::from_utf8_lossy(&commit).trim().to_owned(),
        })
    }

    /// The policy files below the folder, as paths from it.
    pub fn skills(&self) -> CommandResult<Vec<PathBuf>> {
        let arguments = ["ls-tree", "-r", "-z", "--name-only", &self.commit];
        let listing = git(&self.folder, &arguments)?;
        let listing = String::from_utf8_lossy(&listing);
        let paths = listing.split('\0').map(PathBuf::from);
        Ok(paths.filter(|path| path.ends_with(POLICY_FILE)).collect())
    }

    fn blob(&self, path: &Path) -> Option<Blob> {
        let arguments = ["ls-tree", "-z", &self.commit, "--", path.to_str()?];
        let line = String::from_utf8(git(&self.folder, &arguments).ok()?).ok()?;
        let fields: Vec<&str> = line.split(['\t', ' ']).collect();
        let [mode, "blob", id, ..] = fields[..] else {
            return None;
        };
        Some(Blob {
            id: id.to_owned(),
            is_link: mode == LINK_MODE,
        })
    }
}

impl Files for Revision {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let failure = |why: &str| ReadError::Other(why.to_owned());
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Some(blob) = self.blob(&path) else {
                return Err(failure("there is no such file in that revision"));
            };
            let bytes = git(&self.folder, &["cat-file", "blob", &blob.id]);
            let content = decode(bytes.map_err(ReadError::Other)?)?;
            if !blob.is_link {
                return Ok(content);
            }
            path = normalize(&path.with_file_name(content));
        }
        Err(failure("it is a chain of symbolic links"))
    }

    fn is_file(&self, path: &Path) -> bool {
        self.blob(path).is_some()
    }
}
