//! Writes a build into its folder: all of it, or none of it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::terminal::CommandResult;

/// Lists what the last build wrote. Only those files are ever replaced or removed.
const MANIFEST: &str = ".skillc-outputs";
const OUTPUT_ROOTS: [&str; 6] = [
    "policy.json",
    "policy.wasm",
    "policy.mjs",
    "policy.d.mts",
    "actions",
    "rust",
];

/// The difference between a folder and a build.
pub struct Changes {
    folder: PathBuf,
    written_before: BTreeSet<String>,
    writes: BTreeMap<String, Vec<u8>>,
    removals: Vec<String>,
}

impl Changes {
    pub fn between(folder: &Path, mut files: BTreeMap<String, Vec<u8>>) -> Changes {
        // The list may have come with a stranger's skill, so it is not trusted to name just anything.
        let could_be_output = |name: &&str| {
            let path = Path::new(name);
            path.components()
                .all(|part| matches!(part, Component::Normal(_)))
                && OUTPUT_ROOTS.iter().any(|root| path.starts_with(root))
        };
        let listed = read_file(&folder.join(MANIFEST)).unwrap_or_default();
        let written_before: BTreeSet<String> = String::from_utf8_lossy(&listed)
            .lines()
            .filter(could_be_output)
            .map(str::to_owned)
            .collect();
        let removals = written_before
            .iter()
            .filter(|name| !files.contains_key(*name) && folder.join(name).is_file())
            .cloned()
            .collect();
        files.insert(
            MANIFEST.to_owned(),
            files
                .keys()
                .flat_map(|name| [name, "\n"])
                .collect::<String>()
                .into_bytes(),
        );
        files.retain(|name, content| read_file(&folder.join(name)).as_ref() != Some(content));
        Changes {
            folder: folder.to_owned(),
            written_before,
            writes: files,
            removals,
        }
    }

    /// The files that are missing, different or left over.
    pub fn stale(&self) -> impl Iterator<Item = &String> {
        self.writes
            .keys()
            .filter(|name| *name != MANIFEST)
            .chain(&self.removals)
    }

    pub fn apply(&self) -> CommandResult<()> {
        self.stale().try_for_each(|name| self.check_place(name))?;
        if self.writes.is_empty() && self.removals.is_empty() {
            return Ok(());
        }
        let outcome = self.replace_files();
        for name in self.stale() {
            // These succeed only on folders that are left empty.
            let folders = Path::new(name)
                .ancestors()
                .skip(1)
                .map(|folder| self.folder.join(folder));
            folders.for_each(|folder| _ = fs::remove_dir(folder));
        }
        outcome.map_err(|error| {
            format!(
                "cannot write to `{}`: {error}; the last build is unchanged",
                self.folder.display()
            )
        })
    }

    fn check_place(&self, name: &str) -> CommandResult<()> {
        let path = self.folder.join(name);
        let inner = Path::new(name)
            .ancestors()
            .filter(|part| !part.as_os_str().is_empty());
        if let Some(link) = inner
            .map(|part| self.folder.join(part))
            .find(|place| place.is_symlink())
        {
            return Err(format!(
                "`{}` is a symbolic link, and a build does not write through one; remove it",
                link.display()
            ));
        }
        if path.is_dir() || (path.exists() && !self.written_before.contains(name)) {
            return Err(format!(
                "`{}` is in the way, and no build wrote it; move it, or choose another `--out`",
                path.display()
            ));
        }
        Ok(())
    }

    /// Everything that needs space is done in a staging folder first. What follows is only renaming,
    /// which is undone if it fails.
    fn replace_files(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let staging = tempfile::Builder::new()
            .prefix(".skillc-staging")
            .tempdir_in(&self.folder)?;
        let mut moves = Vec::new();
        let changes = self
            .writes
            .iter()
            .map(|(name, content)| (name, Some(content)))
            .chain(self.removals.iter().map(|name| (name, None)));
        for (number, (name, content)) in changes.enumerate() {
            let (target, staged) = (
                self.folder.join(name),
                staging.path().join(number.to_string()),
            );
            let backup = staged.with_extension("old");
            match content {
                Some(content) => {
                    fs::write(&staged, content)?;
                    fs::create_dir_all(target.parent().unwrap_or(&self.folder))?;
                    // With a copy kept, one rename replaces the file, and a reader never finds it missing.
                    let kept = target.exists().then(|| {
                        fs::hard_link(&target, &backup)
                            .or_else(|_| fs::copy(&target, &backup).map(drop))
                    });
                    let undo = kept
                        .transpose()?
                        .map_or((target.clone(), staged.clone()), |()| {
                            (backup, target.clone())
                        });
                    moves.push(((staged, target), undo));
                }
                None => moves.push(((target.clone(), backup.clone()), (backup, target))),
            }
        }
        for (done, ((from, to), _)) in moves.iter().enumerate() {
            if let Err(error) = fs::rename(from, to) {
                moves[..done]
                    .iter()
                    .for_each(|(_, (from, to))| _ = fs::rename(from, to));
                return Err(error);
            }
        }
        Ok(())
    }
}

fn read_file(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| fs::read(path).ok())?
}

/// Replaces a source file in one step, keeping its permissions.
pub fn rewrite(path: &Path, text: &str) -> CommandResult<()> {
    let write = || {
        let real = path.canonicalize()?;
        let staged = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(Path::new(".")))?;
        fs::write(&staged, text)?;
        fs::set_permissions(&staged, fs::metadata(&real)?.permissions())?;
        staged.persist(real).map(drop).map_err(|error| error.error)
    };
    write().map_err(|error: io::Error| {
        format!(
            "cannot write `{}`: {error}; it is unchanged",
            path.display()
        )
    })
}
