//! Starts one command of an allowed action, with no shell.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;

use super::credentials::Credentials;
use super::mask::copy_masked;
use crate::local::LocalHost;

/// How much of a script is read to find its `#!` line.
const MAX_SHEBANG_BYTES: u64 = 512;

/// Whom a command runs for.
pub enum Streams<'a> {
    /// Whoever has started this process. The command has its input and output.
    OfCaller,
    /// An agent. The command has no input, and all that it prints goes here.
    ForAgent(&'a mut dyn Write),
}

pub(super) fn execute(
    local: &LocalHost<'_>,
    words: &[String],
    credentials: &Credentials,
    streams: &mut Streams<'_>,
) -> Result<(), String> {
    let bound = words.first().ok_or("the command is empty")?;
    let words = [&interpreter_of(Path::new(bound)), words].concat();
    let program = &words[0];
    let failed = |error: io::Error| format!("cannot run `{program}`: {error}");
    // Otherwise an action such as `make deploy` would run the agent's own code outside the sandbox.
    let is_for_agent = matches!(streams, Streams::ForAgent(_));
    let mut command = if is_for_agent && credentials.0.is_empty() && local.config.has_sandbox() {
        let mut sandbox = Command::new(std::env::current_exe().map_err(failed)?);
        sandbox.args(["sandbox", "--home"]).arg(&local.home.path);
        sandbox.arg("--").arg(program);
        sandbox
    } else {
        Command::new(program)
    };
    for name in local.config.secret_variables() {
        command.env_remove(name);
    }
    command
        .args(&words[1..])
        .envs(credentials.0.iter().cloned());
    let secrets = credentials.telling_texts();
    let status = match streams {
        Streams::OfCaller if secrets.is_empty() => command.status(),
        Streams::OfCaller => run_masked(command, &secrets),
        Streams::ForAgent(printed) => run_captured(command, printed, &secrets),
    };
    let status = status.map_err(failed)?;
    if !status.success() {
        return Err(format!("`{bound}` was allowed, and failed ({status})"));
    }
    Ok(())
}

fn run_masked(mut command: Command, secrets: &[&[u8]]) -> io::Result<ExitStatus> {
    let mut child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    // If our own reader has gone, the script finds its pipe closed, as it would without us.
    thread::scope(|scope| {
        if let Some(errors) = child.stderr.take() {
            scope.spawn(|| copy_masked(errors, io::stderr(), secrets).ok());
        }
        if let Some(output) = child.stdout.take() {
            copy_masked(output, io::stdout(), secrets).ok();
        }
    });
    child.wait()
}

fn run_captured(
    mut command: Command,
    printed: impl Write,
    secrets: &[&[u8]],
) -> io::Result<ExitStatus> {
    let (output, writer) = io::pipe()?;
    command
        .stdin(Stdio::null())
        .stdout(writer.try_clone()?)
        .stderr(writer);
    let mut child = command.spawn()?;
    // It holds the pipe open.
    drop(command);
    copy_masked(output, printed, secrets)?;
    child.wait()
}

/// The words that go before a script, from its `#!` line or else its extension. Skills are often
/// unpacked without their scripts' permission to run.
fn interpreter_of(script: &Path) -> Vec<String> {
    // A `command` binding names a program on the PATH, and only a `script` has an absolute path.
    if !script.is_absolute() {
        return Vec::new();
    }
    let first_line = first_line_of(script).unwrap_or_default();
    let by_extension = match script.extension().and_then(|ending| ending.to_str()) {
        Some("sh" | "bash") => "bash",
        Some("py") => "python3",
        Some("js" | "mjs" | "cjs") => "node",
        Some("rb") => "ruby",
        _ => "",
    };
    let line = first_line.strip_prefix("#!").unwrap_or(by_extension);
    line.split_whitespace().map(str::to_owned).collect()
}

fn first_line_of(path: &Path) -> io::Result<String> {
    let mut line = String::new();
    BufReader::new(File::open(path)?.take(MAX_SHEBANG_BYTES)).read_line(&mut line)?;
    Ok(line)
}
