//! `skillc init`.

use std::io::{self, Write};
use std::path::Path;

use skillguard_audit::{Draft, draft, skill_file};
use skillguard_compiler::{Disk, POLICY_FILE, normalize};
use tempfile::NamedTempFile;

use crate::terminal::{CommandResult, Status, Terminal, count};

pub fn run(folder: &Path, terminal: &mut Terminal) -> CommandResult {
    let path = folder.join(POLICY_FILE);
    let shown = path.display();
    if path.symlink_metadata().is_ok() {
        return Err(format!("`{shown}` is there already, and is left as it is"));
    }
    let draft = draft(folder, &Disk)?;
    write_policy(folder, &draft.source)
        .map_err(|error| format!("cannot write `{shown}`: {error}"))?;
    terminal.tell(&format!("wrote {}", normalize(&path).display()));
    for line in summary(&draft) {
        terminal.tell(&line);
    }
    Ok(Status::Fine)
}

/// What the draft does, what it leaves open, and the next step.
fn summary(draft: &Draft) -> Vec<String> {
    let total = draft.stopped + draft.passed + draft.unguarded;
    let documented = count(total, "documented command");
    let mut lines = vec![if draft.binds_something {
        format!(
            "it stops {} of {documented}, and lets the rest pass",
            draft.stopped
        )
    } else {
        format!("warning: it binds nothing, so it guards nothing; the skill has {documented}")
    }];
    if draft.unguarded > 0 {
        let unguarded = count(draft.unguarded, "command");
        lines.push(format!("warning: it does not guard {unguarded} that may change something; see its test \"NOT GUARDED\""));
    }
    if draft.steps_in_prose > 0 {
        let steps = count(draft.steps_in_prose, "step");
        lines.push(format!(
            "warning: it cannot guard {steps} that the skill asks for in prose; see `skillc audit`"
        ));
    }
    if draft.passed_over > 0 {
        let parts = count(draft.passed_over, "part");
        lines.push(format!(
            "note: it leaves out {parts} of the skill that could not be read; see `skillc audit`"
        ));
    }
    if draft.binds_something {
        lines.push("read it, then run `skillc test` and `skillc enable`".to_owned());
    }
    lines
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
