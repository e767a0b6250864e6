//! Windows. This is type-checked, and has not been run.

use std::path::Path;
use std::process::Child;
use std::{fs, io};

use crate::agents::Agent;

pub(crate) const IS_TESTED: bool = false;
pub const SHELL: [&str; 2] = ["cmd", "/C"];
pub(crate) const PROGRAM_ENDINGS: [&str; 3] = ["", ".exe", ".cmd"];
/// The agents that use Git Bash.
const WITH_BASH: [&str; 3] = ["claude-code", "hermes", "pi"];

pub(crate) fn uses_powershell(agent: Agent) -> bool {
    !WITH_BASH.contains(&agent.name())
}

/// Only the agent knows where its shell is, so a trial starts the hook without one.
pub(crate) fn trial_of_line(_: &str) -> Option<Vec<String>> {
    None
}

/// A folder in the user's profile inherits its access list from there.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    fs::create_dir_all(path)
}

pub(crate) fn make_runnable(_: &Path) -> io::Result<()> {
    Ok(())
}

pub(crate) fn is_runnable(path: &Path) -> bool {
    path.is_file()
}

/// Ctrl-C reaches each program of a console, so nothing has to be passed on.
pub(crate) struct Signals;

impl Signals {
    pub fn catch() -> Result<Signals, String> {
        Ok(Signals)
    }

    pub fn pass_on_to(self, _: &Child, _: impl Fn()) {}
}
