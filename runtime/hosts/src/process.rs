//! Runs one of the operator's commands, against a deadline.

use std::io::{Read, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::{Duration, Instant};

use skillguard_core::MAX_REQUEST_BYTES;

/// What it printed, if it ended well and in time. It runs without a shell.
pub fn output(
    words: &[String],
    input: String,
    folder: &Path,
    timeout: Duration,
) -> Result<String, String> {
    let (program, arguments) = words
        .split_first()
        .ok_or("a command in config.toml is empty")?;
    let failed = |why: &dyn std::fmt::Display| format!("the command `{program}` {why}");
    let mut command = Command::new(program);
    command
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null());
    let mut child = command
        .spawn()
        .map_err(|error| failed(&format!("cannot be run: {error}")))?;
    let (deadline, (sender, printed)) = (Instant::now() + timeout, mpsc::channel());
    let (stdin, stdout) = (child.stdin.take(), child.stdout.take());
    std::thread::spawn(move || stdin.map(|mut stdin| stdin.write_all(input.as_bytes())));
    std::thread::spawn(move || {
        let mut text = String::new();
        sender.send(
            stdout
                .and_then(|stdout| {
                    stdout
                        .take(MAX_REQUEST_BYTES as u64 + 1)
                        .read_to_string(&mut text)
                        .ok()
                })
                .map(|_| text),
        )
    });
    let text = printed.recv_timeout(timeout);
    let status = loop {
        match child.try_wait() {
            Ok(None) if Instant::now() < deadline => std::thread::sleep(Duration::from_micros(200)),
            Ok(Some(status)) => break Some(status),
            _ => break child.kill().and_then(|()| child.wait()).ok().and(None),
        }
    };
    match (text, status) {
        (Ok(None), _) => Err(failed(&"printed something other than UTF-8")),
        (Ok(Some(text)), _) if text.len() > MAX_REQUEST_BYTES => {
            Err(failed(&"printed more than 1 MiB"))
        }
        (Ok(Some(text)), Some(status)) if status.success() => Ok(text),
        (Ok(_), Some(status)) => Err(failed(&format!("failed ({status})"))),
        _ => Err(failed(&format!(
            "did not finish within {} s",
            timeout.as_secs_f64()
        ))),
    }
}
