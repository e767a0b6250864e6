//! `skillc mcp`: a stdio proxy that judges `tools/call`, and passes the rest on untouched.

mod session;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Command, Stdio};
use std::sync::mpsc;

use self::session::{Session, Step};
use crate::operator::Home;

const MAX_LINE_BYTES: u64 = 64 << 20;

enum Event {
    /// `None` for a line that is too long.
    FromClient(Option<Vec<u8>>),
    FromServer(Vec<u8>),
    ClientLeft,
    ServerLeft,
}

/// Returns the server's exit status. Without `server`, a binding is matched by its tool's name alone.
pub fn proxy(home: &Home, server: Option<&str>, command: &[String]) -> Result<i32, String> {
    home.skills(&home.config()?)?;
    let (program, arguments) = command
        .split_first()
        .ok_or("give the server's command after `--`")?;
    let spawned = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn();
    let mut child = spawned.map_err(|error| format!("cannot run `{program}`: {error}"))?;
    let (mut input, output) = child
        .stdin
        .take()
        .zip(child.stdout.take())
        .ok_or("the server has no pipes")?;
    let ((events, received), (to_server, queued)) = (mpsc::channel(), mpsc::channel::<Vec<u8>>());
    // A server that is busy writing does not read, so writing to it must not hold up anything else.
    std::thread::spawn(move || queued.iter().try_for_each(|line| input.write_all(&line)));
    let from_server = events.clone();
    std::thread::spawn(move || {
        let mut lines = BufReader::new(output).split(b'\n').map_while(Result::ok);
        _ = lines.try_for_each(|line| from_server.send(Event::FromServer(line)));
        _ = from_server.send(Event::ServerLeft);
    });
    std::thread::spawn(move || {
        let (mut stdin, mut line) = (std::io::stdin().lock(), Vec::new());
        while stdin
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line)
            .is_ok_and(|length| length > 0)
        {
            let is_cut = line.len() as u64 == MAX_LINE_BYTES
                && !line.ends_with(b"\n")
                && stdin.skip_until(b'\n').is_ok();
            _ = events.send(Event::FromClient(
                Some(std::mem::take(&mut line)).filter(|_| !is_cut),
            ));
        }
        _ = events.send(Event::ClientLeft);
    });

    let (mut session, mut to_server) = (Session::new(home, server), Some(to_server));
    for event in received {
        let step = match event {
            Event::FromClient(line) => session.read_client(line.as_deref()),
            Event::FromServer(line) => {
                session.watch_server(&line);
                Step::Answer(line)
            }
            Event::ClientLeft => {
                to_server = None;
                continue;
            }
            Event::ServerLeft => break,
        };
        let ended = |mut line: Vec<u8>| {
            line.extend((!line.ends_with(b"\n")).then_some(b'\n'));
            line
        };
        match step {
            Step::Forward(line) => _ = to_server.as_ref().map(|server| server.send(ended(line))),
            Step::Answer(line) => {
                if std::io::stdout().write_all(&ended(line)).is_err() {
                    to_server = None;
                }
            }
            Step::Drop => {}
        }
    }
    drop(to_server);
    Ok(child
        .wait()
        .map_err(|error| format!("cannot wait for `{program}`: {error}"))?
        .code()
        .unwrap_or(1))
}
