//! `skillc init`.

use std::io::{self, Write};
use std::path::Path;

use skillguard_audit::{draft, skill_file};
use skillguard_compiler::{Disk, POLICY_FILE, normalize};
use tempfile::NamedTempFile;

use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(folder: &Path, terminal: &mut Terminal) -> CommandResult {
    let path = folder.join(POLICY_FILE);
    let shown = path.display();
    if path.symlink_metadata().is_ok() {
        return Err(format!("`{shown}` is there already, and is left as it is"));
    }
    let source = draft(folder, &Disk)?;
    write_policy(folder, &source).map_err(|error| format!("cannot write `{shown}`: {error}"))?;
    terminal.tell(&format!(
        "wrote {}; try `skillc test`, then `skillc build`",
        normalize(&path).display()
    ));
    Ok(Status::Fine)
}

/// Writes the whole policy or nothing, and replaces no file. It gets the permissions of SKILL.md,
/// since only its owner may read a temporary file.
fn write_policy(folder: &Path, source: &str) -> io::Result<()> {
    let mut staged = NamedTempFile::new_in(folder)?;
    staged.write_all(source.as_bytes())?;
    if let Some(skill_file) = skill_file(folder)
        && let Ok(metadata) = skill_file.metadata()
    {
        staged.as_file().set_permissions(metadata.permissions())?;
    }
    staged.persist_noclobber(folder.join(POLICY_FILE))?;
    Ok(())
}
