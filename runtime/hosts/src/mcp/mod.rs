//! `skillc mcp`: a stdio proxy that judges `tools/call`, hides the tools that are always denied, and
//! passes the rest on untouched. With `--serve`, the server behind it is our own.

mod actions;
mod decide;
mod schema;
mod server;
mod session;
mod tool_lists;
mod tool_request;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Duration;

use self::session::{Route, Session, Tools};
use crate::operator::Home;
use crate::system::Signals;

const MAX_LINE_BYTES: u64 = 64 << 20;
const POLL_EVERY: Duration = Duration::from_millis(50);

enum Event {
    /// A line, or `None` for one that is too long.
    FromClient(Option<Vec<u8>>),
    FromServer(Vec<u8>),
    ClientLeft,
    /// A signal has been passed on to the server.
    Signalled,
    ServerLeft,
}

/// Runs the server's `command` behind the proxy, and returns its exit status. Without the
/// `server`'s name, a binding is matched by its tool's name alone.
pub fn proxy(home: &Home, server: Option<&str>, command: &[String]) -> Result<i32, String> {
    // A folder that cannot be read is better reported now than at the first call.
    home.skills(&home.config()?)?;
    let (program, arguments) = command
        .split_first()
        .ok_or("give the server's command after `--`")?;
    let signals = Signals::catch()?;
    let mut child = Command::new(program)
        .args(arguments)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .map_err(|error| format!("cannot run `{program}`: {error}"))?;
    let server_input = child.stdin.take().ok_or("the server has no pipes")?;
    let server_output = child.stdout.take().ok_or("the server has no pipes")?;

    let (client_events, events) = mpsc::channel();
    let server_events = client_events.clone();
    let signal_events = client_events.clone();
    signals.pass_on_to(&child, move || drop(signal_events.send(Event::Signalled)));
    thread::spawn(move || read_client(&client_events));
    thread::spawn(move || read_server(server_output, &server_events));
    let mut session = Session::new(home, Tools::OfServer(server));
    relay(
        &mut session,
        until_end(&events, &mut child),
        queue_for(server_input),
    );
    session.withdraw_all();

    let status = child
        .wait()
        .map_err(|error| format!("cannot wait for `{program}`: {error}"))?;
    Ok(status.code().unwrap_or(1))
}

/// Offers the enabled actions as tools, until the client has left and the last of them has ended.
pub fn serve(home: &Home) -> Result<(), String> {
    home.skills(&home.config()?)?;
    let (client_events, events) = mpsc::channel();
    let server_events = client_events.clone();
    let (to_server, lines) = mpsc::channel();
    let servers_home = home.clone();
    thread::spawn(move || read_client(&client_events));
    thread::spawn(move || {
        let reply = |line: String| drop(server_events.send(Event::FromServer(line.into_bytes())));
        server::answer_all(&servers_home, lines, reply);
        server_events.send(Event::ServerLeft)
    });
    let mut session = Session::new(home, Tools::Actions);
    relay(&mut session, events.iter(), to_server);
    session.withdraw_all();
    Ok(())
}

/// The events, until the server has ended after a signal. A program that it has started may keep its
/// output open for longer than that.
fn until_end(events: &Receiver<Event>, server: &mut Child) -> impl Iterator<Item = Event> {
    let mut is_signalled = false;
    std::iter::from_fn(move || {
        loop {
            let wait = if is_signalled {
                POLL_EVERY
            } else {
                Duration::MAX
            };
            match events.recv_timeout(wait) {
                Ok(event) => {
                    is_signalled |= matches!(event, Event::Signalled);
                    return Some(event);
                }
                Err(RecvTimeoutError::Timeout) if matches!(server.try_wait(), Ok(None)) => {}
                Err(_) => return None,
            }
        }
    })
}

/// Sends each line on its way, until the server has left.
fn relay(
    session: &mut Session<'_>,
    events: impl Iterator<Item = Event>,
    to_server: Sender<Vec<u8>>,
) {
    // Dropping the sender closes the server's input, which tells it to stop.
    let mut to_server = Some(to_server);
    for event in events {
        let for_client = match event {
            Event::ServerLeft => break,
            Event::Signalled => continue,
            Event::ClientLeft => {
                to_server = None;
                continue;
            }
            Event::FromServer(line) => session.read_server(line),
            Event::FromClient(line) => match session.read_client(line.as_deref()) {
                Route::ToClient(line) => line.into_bytes(),
                Route::ToServer(line) => {
                    if let Some(server) = &to_server {
                        // If the server has gone, `ServerLeft` follows.
                        server.send(with_line_break(line.into_bytes())).ok();
                    }
                    continue;
                }
                Route::Nowhere => continue,
            },
        };
        if io::stdout()
            .write_all(&with_line_break(for_client))
            .is_err()
        {
            to_server = None;
        }
    }
}

fn with_line_break(mut line: Vec<u8>) -> Vec<u8> {
    if !line.ends_with(b"\n") {
        line.push(b'\n');
    }
    line
}

/// A server that is busy writing does not read, so lines for it wait in a queue and hold up
/// nothing.
fn queue_for(mut server_input: ChildStdin) -> Sender<Vec<u8>> {
    let (queue, lines) = mpsc::channel::<Vec<u8>>();
    thread::spawn(move || {
        lines
            .iter()
            .try_for_each(|line| server_input.write_all(&line))
    });
    queue
}

fn read_server(output: ChildStdout, events: &Sender<Event>) -> Result<(), mpsc::SendError<Event>> {
    for line in BufReader::new(output).split(b'\n').map_while(Result::ok) {
        events.send(Event::FromServer(line))?;
    }
    events.send(Event::ServerLeft)
}

fn read_client(events: &Sender<Event>) -> Result<(), mpsc::SendError<Event>> {
    let mut stdin = io::stdin().lock();
    loop {
        let mut line = Vec::new();
        let read = stdin
            .by_ref()
            .take(MAX_LINE_BYTES)
            .read_until(b'\n', &mut line);
        if read.is_err() || line.is_empty() {
            return events.send(Event::ClientLeft);
        }
        let is_too_long = line.len() as u64 == MAX_LINE_BYTES && !line.ends_with(b"\n");
        if is_too_long {
            // If this fails, so does the next read.
            stdin.skip_until(b'\n').ok();
            events.send(Event::FromClient(None))?;
        } else {
            events.send(Event::FromClient(Some(line)))?;
        }
    }
}
