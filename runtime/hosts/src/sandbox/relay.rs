//! The relay, which runs inside a sandbox that has no network. Programs know only proxies on a port, so
//! it listens on one, and hands each request to the proxy's socket. It judges nothing: a program in the
//! sandbox could change it.

use std::ffi::OsString;
use std::io::{self, Write};
use std::net::{Ipv4Addr, TcpListener, TcpStream};
use std::os::unix::net::UnixStream;
use std::process::Command;
use std::thread;

use super::bubblewrap::{PROXY_SOCKET, exit_status};
use super::http::{Head, exchange, refuse};
use crate::system::Signals;

const PROXY_VARIABLES: [&str; 4] = ["http_proxy", "https_proxy", "HTTP_PROXY", "HTTPS_PROXY"];
/// These would send a program round the proxy, where there is no way.
const BYPASS_VARIABLES: [&str; 4] = ["no_proxy", "NO_PROXY", "all_proxy", "ALL_PROXY"];

/// Runs the command with the relay as its proxy, and returns its exit status.
pub fn relay(command: &[OsString]) -> Result<u8, String> {
    let (program, arguments) = command.split_first().ok_or("there is no command")?;
    let failed = |error: io::Error| format!("the sandbox's relay has failed: {error}");
    // The command gets each signal too, and the sandbox lasts only as long as the relay.
    let _ignored = Signals::catch()?;
    UnixStream::connect(PROXY_SOCKET).map_err(failed)?;
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).map_err(failed)?;
    let url = format!("http://{}", listener.local_addr().map_err(failed)?);
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            thread::Builder::new().spawn(move || hand_on(&client)).ok();
        }
    });
    let mut child = Command::new(program);
    child.args(arguments).env("NODE_USE_ENV_PROXY", "1");
    child.envs(PROXY_VARIABLES.map(|name| (name, &url)));
    for name in BYPASS_VARIABLES {
        child.env_remove(name);
    }
    child.status().map(exit_status).map_err(failed)
}

fn hand_on(client: &TcpStream) -> io::Result<()> {
    let Some(head) = Head::read(client) else {
        return refuse(
            client,
            "400 Bad Request",
            "this is no request to an HTTP proxy",
        );
    };
    // A server that the command has started itself, as its tests may, comes before one outside.
    let is_local = ["localhost", "127.0.0.1", "[::1]"].contains(&head.host.as_str());
    if is_local && let Ok(server) = TcpStream::connect(head.destination()) {
        return head.pass_on::<TcpStream, TcpStream>(client, &server);
    }
    let mut proxy = UnixStream::connect(PROXY_SOCKET)?;
    proxy.write_all(&head.bytes)?;
    exchange::<TcpStream, UnixStream>(client, &proxy)
}
