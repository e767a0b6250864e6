//! Writes files so that a failure leaves nothing half done: a whole build, or one file.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::path::{Component, Path, PathBuf};
use std::{fs, io};

use crate::terminal::CommandResult;

/// The file that lists what the last build wrote. Only those files are ever replaced or removed.
const MANIFEST: &str = ".skillc-outputs";
/// The files and folders that a build can write.
const OUTPUT_ROOTS: [&str; 6] = [
    "policy.json",
    "policy.wasm",
    "policy.mjs",
    "policy.d.mts",
    "actions",
    "rust",
];

/// The difference between a folder and a build. Files are named by their paths from the folder.
pub struct Changes {
    folder: PathBuf,
    /// What the manifest lists.
    written_before: BTreeSet<String>,
    /// The files that are missing or different, with their new content.
    writes: BTreeMap<String, Vec<u8>>,
    /// The files that the last build wrote, and this one does not.
    removals: Vec<String>,
}

/// One rename that puts a change in place, and the one that takes it back.
struct Step {
    apply: Rename,
    undo: Rename,
}

struct Rename {
    from: PathBuf,
    to: PathBuf,
}

impl Rename {
    fn new(from: &Path, to: &Path) -> Rename {
        Rename {
            from: from.to_owned(),
            to: to.to_owned(),
        }
    }

    fn run(&self) -> io::Result<()> {
        fs::rename(&self.from, &self.to)
    }
}

/// What the folder's manifest lists. It may have come with a stranger's skill, so it is not trusted
/// to name just anything.
fn read_manifest(folder: &Path) -> BTreeSet<String> {
    let listed = read_file(&folder.join(MANIFEST)).unwrap_or_default();
    String::from_utf8_lossy(&listed)
        .lines()
        .filter(|name| could_be_output(Path::new(name)))
        .map(str::to_owned)
        .collect()
}

fn could_be_output(path: &Path) -> bool {
    let stays_inside = path
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    stays_inside && OUTPUT_ROOTS.iter().any(|root| path.starts_with(root))
}

impl Changes {
    /// What it takes for `folder` to hold exactly this build's `files`, beside whatever no build
    /// wrote.
    pub fn between(folder: &Path, mut files: BTreeMap<String, Vec<u8>>) -> Changes {
        let written_before = read_manifest(folder);
        let removals = written_before
            .iter()
            .filter(|name| !files.contains_key(*name) && folder.join(name).is_file())
            .cloned()
            .collect();
        let manifest: String = files.keys().map(|name| format!("{name}\n")).collect();
        files.insert(MANIFEST.to_owned(), manifest.into_bytes());
        files.retain(|name, content| !has_content(&folder.join(name), content));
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

    /// Makes all the changes, or none.
    pub fn apply(&self) -> CommandResult<()> {
        for name in self.stale() {
            self.check_place(name)?;
        }
        if self.writes.is_empty() && self.removals.is_empty() {
            return Ok(());
        }
        let replaced = self.replace_files();
        self.remove_empty_folders();
        replaced.map_err(|error| {
            let folder = self.folder.display();
            format!("cannot write to `{folder}`: {error}; the last build is unchanged")
        })
    }

    /// Refuses a file that a symbolic link leads to, or that would replace something of the user's.
    fn check_place(&self, name: &str) -> CommandResult<()> {
        for part in Path::new(name).ancestors() {
            let place = self.folder.join(part);
            if !part.as_os_str().is_empty() && place.is_symlink() {
                return Err(format!(
                    "`{}` is a symbolic link, and a build does not write through one; remove it",
                    place.display()
                ));
            }
        }
        let path = self.folder.join(name);
        if path.is_dir() || (path.exists() && !self.written_before.contains(name)) {
            return Err(format!(
                "`{}` is in the way, and no build wrote it; move it, or choose another `--out`",
                path.display()
            ));
        }
        Ok(())
    }

    /// Everything that needs space is done in a staging folder first. What follows is only
    /// renaming, which is undone if it fails.
    fn replace_files(&self) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let staging = tempfile::Builder::new()
            .prefix(".skillc-staging")
            .tempdir_in(&self.folder)?;
        let mut steps = Vec::new();
        for (name, content) in &self.writes {
            let staged = staging.path().join(steps.len().to_string());
            steps.push(stage_write(&self.folder.join(name), content, &staged)?);
        }
        for name in &self.removals {
            let target = self.folder.join(name);
            let backup = staging.path().join(steps.len().to_string());
            steps.push(Step {
                apply: Rename::new(&target, &backup),
                undo: Rename::new(&backup, &target),
            });
        }
        for (done, step) in steps.iter().enumerate() {
            if let Err(error) = step.apply.run() {
                for earlier in &steps[..done] {
                    // The first error is the one to report.
                    earlier.undo.run().ok();
                }
                return Err(error);
            }
        }
        Ok(())
    }

    fn remove_empty_folders(&self) {
        for name in self.stale() {
            for folder in Path::new(name).ancestors().skip(1) {
                // This fails on a folder that is not empty, as it should.
                fs::remove_dir(self.folder.join(folder)).ok();
            }
        }
    }
}

/// Writes the content to `staged`, and gives the step that moves it to `target`.
fn stage_write(target: &Path, content: &[u8], staged: &Path) -> io::Result<Step> {
    fs::write(staged, content)?;
    if let Some(folder) = target.parent() {
        fs::create_dir_all(folder)?;
    }
    let undo = if target.exists() {
        // With a copy kept, one rename replaces the file, and a reader never finds it missing.
        let backup = staged.with_extension("old");
        if fs::hard_link(target, &backup).is_err() {
            fs::copy(target, &backup)?;
        }
        Rename::new(&backup, target)
    } else {
        Rename::new(target, staged)
    };
    Ok(Step {
        apply: Rename::new(staged, target),
        undo,
    })
}

/// The content of a regular file. Reading a pipe would wait for a writer.
fn read_file(path: &Path) -> Option<Vec<u8>> {
    if !path.is_file() {
        return None;
    }
    fs::read(path).ok()
}

/// Whether a regular file holds exactly `content`. It is read in pieces, since an output may have
/// hundreds of megabytes.
fn has_content(path: &Path, content: &[u8]) -> bool {
    let has_size = |found: fs::Metadata| found.is_file() && found.len() == content.len() as u64;
    if !path.metadata().is_ok_and(has_size) {
        return false;
    }
    let Ok(mut file) = fs::File::open(path) else {
        return false;
    };
    content.chunks(1 << 20).all(|expected| {
        let mut piece = vec![0; expected.len()];
        file.read_exact(&mut piece).is_ok() && piece == expected
    })
}

/// Replaces a source file in one step, keeping its permissions.
pub fn rewrite(path: &Path, text: &str) -> CommandResult<()> {
    replace_content(path, text).map_err(|error| {
        let path = path.display();
        format!("cannot write `{path}`: {error}; it is unchanged")
    })
}

fn replace_content(path: &Path, text: &str) -> io::Result<()> {
    let real = path.canonicalize()?;
    let staged = tempfile::NamedTempFile::new_in(real.parent().unwrap_or(Path::new(".")))?;
    fs::write(&staged, text)?;
    fs::set_permissions(&staged, fs::metadata(&real)?.permissions())?;
    staged.persist(real)?;
    Ok(())
}

/// Refuses a default place for output that is a symbolic link. A stranger's skill could lead
/// anywhere with one.
pub fn refuse_link(path: &Path) -> CommandResult<()> {
    if path.is_symlink() {
        let path = path.display();
        return Err(format!(
            "`{path}` is a symbolic link; remove it, or name its target with `--out`"
        ));
    }
    Ok(())
}
