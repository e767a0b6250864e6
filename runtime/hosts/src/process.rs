//! Runs one of the operator's commands, against a deadline.

use std::io::{self, Read, Write};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use skillguard_core::MAX_REQUEST_BYTES;

const POLL_EVERY: Duration = Duration::from_micros(200);

/// Runs the command in `folder`, with no shell. Gives what it printed, if it ended well and in
/// time.
pub fn output(
    words: &[String],
    input: String,
    folder: &Path,
    timeout: Duration,
) -> Result<String, String> {
    let (program, arguments) = words
        .split_first()
        .ok_or("a command in config.toml is empty")?;
    let failed = |why: &str| format!("the command `{program}` {why}");
    let mut child = Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .map_err(|error| failed(&format!("cannot be run: {error}")))?;
    let deadline = Instant::now() + timeout;
    let printed = exchange(&mut child, input).recv_timeout(timeout).ok();
    let status = wait_or_kill(&mut child, deadline);
    match (printed, status) {
        (Some(Err(_)), _) => Err(failed("printed something other than UTF-8")),
        (Some(Ok(text)), _) if text.len() > MAX_REQUEST_BYTES => {
            Err(failed("printed more than 1 MiB"))
        }
        (Some(Ok(text)), Some(status)) if status.success() => Ok(text),
        (Some(Ok(_)), Some(status)) => Err(failed(&format!("failed ({status})"))),
        (None, _) | (_, None) => {
            let seconds = timeout.as_secs_f64();
            Err(failed(&format!("did not finish within {seconds} s")))
        }
    }
}

/// Writes the input and reads the output, each on its own thread, since either may wait for ever.
fn exchange(child: &mut Child, input: String) -> Receiver<io::Result<String>> {
    if let Some(mut stdin) = child.stdin.take() {
        thread::spawn(move || stdin.write_all(input.as_bytes()));
    }
    let (sender, printed) = mpsc::channel();
    if let Some(stdout) = child.stdout.take() {
        let limited = stdout.take(MAX_REQUEST_BYTES as u64 + 1);
        thread::spawn(move || sender.send(io::read_to_string(limited)));
    }
    printed
}

/// How the child ended, or `None` if it had not by the deadline.
fn wait_or_kill(child: &mut Child, deadline: Instant) -> Option<ExitStatus> {
    loop {
        match child.try_wait() {
            Ok(Some(status)) => return Some(status),
            Ok(None) if Instant::now() < deadline => thread::sleep(POLL_EVERY),
            Ok(None) | Err(_) => {
                child.kill().and_then(|()| child.wait()).ok();
                return None;
            }
        }
    }
}
