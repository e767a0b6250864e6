//! Linux and macOS.

use std::fs::{self, DirBuilder, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, PermissionsExt};
use std::path::Path;
use std::process::Child;

use crate::agents::Agent;

/// Whether skillc's tests run agents on such a system.
pub(crate) const IS_TESTED: bool = true;
/// The words that go before a line for the system's own shell.
pub const SHELL: [&str; 2] = ["sh", "-c"];
/// What may follow a program's name in that of its file.
pub(crate) const PROGRAM_ENDINGS: [&str; 1] = [""];

/// Whether the agent gives its commands and its hooks to PowerShell.
pub(crate) fn uses_powershell(_: Agent) -> bool {
    false
}

/// The words that run a hook's line as an agent would, and print all that it does however it ends.
pub(crate) fn trial_of_line(line: &str) -> Option<Vec<String>> {
    let words = ["/bin/sh", "-c", &format!("({line}) 2>&1; true")];
    Some(words.map(str::to_owned).to_vec())
}

/// Makes a folder, and those above it, that only this user can enter.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    DirBuilder::new().mode(0o700).recursive(true).create(path)
}

pub(crate) fn make_runnable(path: &Path) -> io::Result<()> {
    fs::set_permissions(path, Permissions::from_mode(0o700))
}

pub(crate) fn is_runnable(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|file| file.mode() & 0o100 != 0)
}

/// The signals that end a program, from the moment that this is made. They are passed on to one that we
/// have started, since whoever sends them knows only our process.
pub(crate) struct Signals(signal_hook::iterator::Signals);

impl Signals {
    /// From now on they no longer end this process. It ends when the program has.
    pub fn catch() -> Result<Signals, String> {
        use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
        let caught = signal_hook::iterator::Signals::new([SIGTERM, SIGINT, SIGHUP]);
        caught
            .map(Signals)
            .map_err(|error| format!("cannot catch signals: {error}"))
    }

    /// `after_each` is called once a signal has been passed on.
    pub fn pass_on_to(mut self, server: &Child, after_each: impl Fn() + Send + 'static) {
        use rustix::process::{Pid, Signal, kill_process};
        let server = Pid::from_child(server);
        std::thread::spawn(move || {
            for signal in self.0.forever().filter_map(Signal::from_named_raw) {
                // It may have ended already.
                kill_process(server, signal).ok();
                after_each();
            }
        });
    }

    /// Passes them to a process group, or to the `starter` of that while there is none yet.
    #[cfg(target_os = "linux")]
    pub fn pass_on_to_group(mut self, leader: Option<i32>, starter: &Child) {
        use rustix::process::{Pid, Signal, kill_process, kill_process_group};
        let leader = leader.and_then(Pid::from_raw);
        let starter = Pid::from_child(starter);
        std::thread::spawn(move || {
            for signal in self.0.forever().filter_map(Signal::from_named_raw) {
                if leader.is_none_or(|leader| kill_process_group(leader, signal).is_err()) {
                    kill_process(starter, signal).ok();
                }
            }
        });
    }
}
