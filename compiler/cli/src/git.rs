//! Files as a Git revision has them.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use skillguard_compiler::{Files, POLICY_FILE, ReadError, decode, normalize};

use crate::terminal::CommandResult;

const MAX_LINKS: usize = 8;

pub struct Revision {
    /// Git runs here, and paths are given to it from here.
    folder: PathBuf,
    commit: String,
}

impl Revision {
    pub fn open(folder: &Path, name: &str) -> CommandResult<Revision> {
        let mut revision = Revision {
            folder: folder.to_owned(),
            commit: String::new(),
        };
        let commit = revision.git(&[
            "rev-parse",
            "--verify",
            "--end-of-options",
            &format!("{name}^{{commit}}"),
        ]);
        let commit = commit.map_err(|why| {
            format!(
                "cannot find the Git revision `{name}`: {why}; a shallow clone may need to fetch it"
            )
        })?;
        revision.commit = String::from_utf8_lossy(&commit).trim().to_owned();
        Ok(revision)
    }

    fn git(&self, arguments: &[&str]) -> CommandResult<Vec<u8>> {
        let mut git = Command::new("git");
        git.arg("--literal-pathspecs")
            .args(arguments)
            .current_dir(&self.folder)
            .stdin(Stdio::null());
        let output = git
            .output()
            .map_err(|error| format!("cannot run git: {error}"))?;
        if output.status.success() {
            Ok(output.stdout)
        } else {
            Err(String::from_utf8_lossy(&output.stderr).trim().to_owned())
        }
    }

    /// The policy files below the folder, from the folder.
    pub fn skills(&self) -> CommandResult<Vec<PathBuf>> {
        let listing = self.git(&["ls-tree", "-r", "-z", "--name-only", &self.commit])?;
        Ok(String::from_utf8_lossy(&listing)
            .split('\0')
            .map(PathBuf::from)
            .filter(|path| path.ends_with(POLICY_FILE))
            .collect())
    }

    /// The mode and the object of a file.
    fn entry(&self, path: &Path) -> Option<(String, String)> {
        let line = String::from_utf8(
            self.git(&["ls-tree", "-z", &self.commit, "--", path.to_str()?])
                .ok()?,
        )
        .ok()?;
        match line.split(['\t', ' ']).collect::<Vec<_>>().as_slice() {
            [mode, "blob", object, ..] => Some(((*mode).to_owned(), (*object).to_owned())),
            _ => None,
        }
    }
}

impl Files for Revision {
    fn read_text(&self, path: &Path) -> Result<String, ReadError> {
        let mut path = path.to_owned();
        for _ in 0..MAX_LINKS {
            let Some((mode, object)) = self.entry(&path) else {
                let why = "there is no such file in that revision";
                return Err(ReadError::Other(why.to_owned()));
            };
            let bytes = self.git(&["cat-file", "blob", &object]);
            let content = decode(bytes.map_err(ReadError::Other)?)?;
            if mode != "120000" {
                return Ok(content);
            }
            path = normalize(&path.with_file_name(content));
        }
        Err(ReadError::Other(
            "it is a chain of symbolic links".to_owned(),
        ))
    }

    fn is_file(&self, path: &Path) -> bool {
        self.entry(path).is_some()
    }
}
