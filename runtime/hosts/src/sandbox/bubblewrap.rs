//! Starts bubblewrap with a sandbox's settings.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::ops::Bound;
use std::os::fd::AsRawFd;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use rustix::io::{FdFlags, fcntl_setfd};
use serde_json::Value;

use super::mounts::{Access, Mounts};
use super::proxy::Proxy;
use super::{Sandbox, VARIABLE};
use crate::files::{on_path, real_path};
use crate::system::Signals;

/// Where the relay and the proxy's socket are in the sandbox, whatever the rules hide.
const RELAY_PROGRAM: &str = "/dev/skillguard/skillc";
pub(super) const PROXY_SOCKET: &str = "/dev/skillguard/proxy";

/// The command gets processes of its own, no power of root's, and no way to type into the terminal.
const ISOLATION: [&str; 7] = [
    "--unshare-user",
    "--unshare-pid",
    "--unshare-ipc",
    "--cap-drop",
    "ALL",
    "--new-session",
    "--die-with-parent",
];
const OWN_FOLDERS: [&str; 4] = ["--dev", "/dev", "--proc", "/proc"];
/// Goes before the command, so that one which is not found fails as in any shell.
const THROUGH_SHELL: [&str; 4] = ["/bin/sh", "-c", "exec \"$@\"", "skillc"];

const NOT_INSTALLED: &str = "the sandbox needs `bwrap` on the PATH; install the package `bubblewrap`, \
    as with `apt install bubblewrap` or `dnf install bubblewrap`";
const WHAT_IT_NEEDS: &str =
    "it needs bubblewrap 0.5 or later, and a system that lets `bwrap` make user namespaces";

/// The system's own comes first, since a program in the sandbox may add to a folder on `PATH`.
pub(super) fn program() -> Option<PathBuf> {
    let found = on_path(Path::new("bwrap"));
    let found = Vec::from_iter(found.iter().map(|path| real_path(path)));
    let of_system = found.iter().find(|path| path.starts_with("/usr"));
    of_system.or(found.first()).cloned()
}

fn isolated() -> Result<Command, String> {
    let mut bwrap = Command::new(program().ok_or(NOT_INSTALLED)?);
    bwrap.args(ISOLATION);
    Ok(bwrap)
}

/// Tries whether a sandbox can start on this machine. The error says what is missing.
pub fn check() -> Result<(), String> {
    let mut bwrap = isolated()?;
    bwrap
        .args(["--ro-bind", "/", "/", "--chdir", "/"])
        .args(OWN_FOLDERS);
    bwrap.args([
        "--perms", "0000", "--tmpfs", "/dev/shm", "/bin/sh", "-c", ":",
    ]);
    let output = bwrap
        .output()
        .map_err(|error| format!("cannot run `bwrap`: {error}"))?;
    if output.status.success() {
        return Ok(());
    }
    let said = String::from_utf8_lossy(&output.stderr);
    Err(format!(
        "no sandbox can start ({}); {WHAT_IT_NEEDS}",
        said.trim()
    ))
}

/// As a shell gives it.
pub(super) fn exit_status(status: ExitStatus) -> u8 {
    let code = status.code().or(status.signal().map(|signal| 128 + signal));
    code.and_then(|code| u8::try_from(code).ok()).unwrap_or(1)
}

fn shows_something_inside(mounts: &Mounts, folder: &Path) -> bool {
    let after = (Bound::Excluded(folder), Bound::Unbounded);
    let next = mounts.at.range::<Path, _>(after).next();
    let mut paths = next.map(|(path, _)| path).into_iter().chain(&mounts.links);
    paths.any(|path| path.starts_with(folder))
}

fn add_mounts(bwrap: &mut Command, mounts: &Mounts) {
    let mut hidden_folders = Vec::new();
    for (path, access) in &mounts.at {
        match access {
            // The path may be gone by now.
            Access::Writable => bwrap.arg("--bind-try").arg(path),
            Access::ReadOnly => bwrap.arg("--ro-bind-try").arg(path),
            Access::Private => bwrap.arg("--tmpfs"),
            // An empty file or folder would pass for the real one, and `git commit -a` would store
            // that. A device cannot be opened on such a mount.
            Access::Hidden if !mounts.is_folder(path) => bwrap.args(["--ro-bind", "/dev/null"]),
            Access::Hidden => {
                hidden_folders.push(path);
                let is_passed = shows_something_inside(mounts, path);
                let mode = if is_passed { "0755" } else { "0000" };
                bwrap.args(["--perms", mode, "--tmpfs"])
            }
        };
        bwrap.arg(path);
    }
    for link in &mounts.links {
        if let Ok(target) = fs::read_link(link) {
            bwrap.arg("--symlink").arg(target).arg(link);
        }
    }
    bwrap.args(OWN_FOLDERS);
    for folder in hidden_folders {
        bwrap.arg("--remount-ro").arg(folder);
    }
}

pub(super) fn run(sandbox: Sandbox, command: &[OsString]) -> Result<u8, String> {
    let failed = |error: io::Error| format!("the sandbox cannot be set up: {error}");
    let mut bwrap = isolated()?;
    for folder in &sandbox.mounts.folders_to_make {
        // Where this fails, the command cannot make the folder either, or its owner has locked it.
        fs::create_dir_all(folder).ok();
    }
    add_mounts(&mut bwrap, &sandbox.mounts);
    bwrap
        .arg("--chdir")
        .arg(std::env::current_dir().map_err(failed)?);
    bwrap.env(VARIABLE, "1");
    for name in &sandbox.removed_variables {
        bwrap.env_remove(name);
    }

    let proxy = (!sandbox.hosts.is_empty()).then(|| Proxy::start(sandbox.hosts));
    let proxy = proxy.transpose().map_err(failed)?;
    if let Some(proxy) = &proxy {
        let skillc = std::env::current_exe().map_err(failed)?;
        bwrap.arg("--unshare-net");
        bwrap.arg("--ro-bind").arg(skillc).arg(RELAY_PROGRAM);
        bwrap.arg("--ro-bind").arg(&proxy.socket).arg(PROXY_SOCKET);
    }
    let relay = proxy
        .iter()
        .flat_map(|_| [RELAY_PROGRAM, "sandbox", "--relay", "--"]);
    let words = relay.chain(THROUGH_SHELL).map(OsString::from);
    let words = Vec::from_iter(words.chain(command.iter().cloned()));
    let Some(status) = follow(bwrap, &words, Signals::catch()?).map_err(failed)? else {
        check()?;
        return Err(
            "the sandbox did not start; `skillc sandbox --print` shows its settings".to_owned(),
        );
    };
    Ok(exit_status(status))
}

/// Runs the words under bubblewrap to their end. There is no status if the sandbox has not started.
fn follow(
    mut bwrap: Command,
    words: &[OsString],
    signals: Signals,
) -> io::Result<Option<ExitStatus>> {
    // bubblewrap's own failure has the status 1, as the command's may. Its lines on this pipe tell them
    // apart: the first names the sandbox's first process, and the last is there if the command has run.
    let (progress, progress_writer) = io::pipe()?;
    fcntl_setfd(&progress_writer, FdFlags::empty())?;
    bwrap.args(["--json-status-fd", &progress_writer.as_raw_fd().to_string()]);
    // An interrupt from the terminal would end bubblewrap, and with it the command, before that cleans up.
    let mut child = bwrap.arg("--").args(words).process_group(0).spawn()?;
    drop(progress_writer);
    let mut lines = serde_json::Deserializer::from_reader(progress)
        .into_iter::<Value>()
        .map_while(Result::ok);
    let first_process = lines
        .next()
        .and_then(|line| line["child-pid"].as_i64()?.try_into().ok());
    signals.pass_on_to_group(first_process, &child);
    let status = child.wait()?;
    let has_run = lines.any(|line| !line["exit-code"].is_null());
    Ok((has_run || status.signal().is_some()).then_some(status))
}
