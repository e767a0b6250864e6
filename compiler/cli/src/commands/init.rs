//! `skillc init`.

use std::io::Write;
use std::path::Path;

use skillguard_compiler::{Disk, POLICY_FILE, normalize};

use crate::terminal::{Outcome, Status, Terminal};

pub fn run(folder: &Path, terminal: &mut Terminal) -> Outcome {
    let policy = folder.join(POLICY_FILE);
    if policy.symlink_metadata().is_ok() {
        return Err(format!(
            "`{}` is there already, and is left as it is",
            policy.display()
        ));
    }
    let source = skillguard_audit::draft(folder, &Disk)?;
    let write = || {
        let mut staged = tempfile::NamedTempFile::new_in(folder)?;
        staged.write_all(source.as_bytes())?;
        if let Some(skill_file) =
            skillguard_audit::skill_file(folder).and_then(|file| file.metadata().ok())
        {
            staged.as_file().set_permissions(skill_file.permissions())?;
        }
        staged
            .persist_noclobber(&policy)
            .map_err(|error| error.error)
    };
    write().map_err(|error| format!("cannot write `{}`: {error}", policy.display()))?;
    terminal.tell(&format!(
        "wrote {}; try `skillc test`, then `skillc build`",
        normalize(&policy).display()
    ));
    Ok(Status::Fine)
}
