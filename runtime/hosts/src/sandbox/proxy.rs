//! The proxy, which runs outside the sandbox and is the only way from there to the network.

use std::collections::BTreeSet;
use std::io::{self, Write};
use std::net::{IpAddr, SocketAddr, TcpStream, ToSocketAddrs};
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::thread;

use tempfile::TempDir;

use super::hosts::HostRule;
use super::http::{Head, refuse};

/// Where the socket is made. Each sandbox has its own `/dev`, so none finds the proxy of another.
const SOCKET_PLACE: &str = "/dev/shm";

/// A proxy that is listening. Its socket's file goes when this is dropped.
pub(super) struct Proxy {
    pub socket: PathBuf,
    _folder: TempDir,
}

struct Judge {
    rules: Vec<HostRule>,
    /// The refusals that have been printed.
    told: Mutex<BTreeSet<String>>,
}

impl Proxy {
    pub fn start(rules: Vec<HostRule>) -> io::Result<Proxy> {
        let folder = tempfile::tempdir_in(SOCKET_PLACE)?;
        let socket = folder.path().join("proxy");
        let listener = UnixListener::bind(&socket)?;
        let judge = Arc::new(Judge {
            rules,
            told: Mutex::default(),
        });
        let path = folder.path().to_owned();
        thread::spawn(move || {
            for (number, client) in listener.incoming().flatten().enumerate() {
                // The relay connects as it starts, and has the socket by a mount. So a kill of this
                // process leaves no file.
                if number == 0 {
                    std::fs::remove_dir_all(&path).ok();
                }
                let judge = Arc::clone(&judge);
                thread::Builder::new()
                    .spawn(move || judge.serve(&client))
                    .ok();
            }
        });
        Ok(Proxy {
            socket,
            _folder: folder,
        })
    }
}

impl Judge {
    /// Why the request is denied, if it is.
    fn refusal(&self, head: &Head, addresses: &[IpAddr]) -> Option<String> {
        let mut rules = self.rules.iter();
        let rule = rules.find(|rule| rule.denies(&head.host, addresses, head.may_carry_data))?;
        let why = format!(
            "the sandbox refuses a request to `{}` ({})",
            head.host, rule.title
        );
        // Most clients show only the status of a refused tunnel.
        if self
            .told
            .lock()
            .is_ok_and(|mut told| told.insert(why.clone()))
        {
            writeln!(io::stderr(), "Skillguard: {why}").ok();
        }
        Some(why)
    }

    fn serve(&self, client: &UnixStream) -> io::Result<()> {
        let Some(head) = Head::read(client) else {
            return refuse(
                client,
                "400 Bad Request",
                "this is no request to an HTTP proxy",
            );
        };
        // Looking a denied name up would already tell its domain's server something.
        if let Some(why) = self.refusal(&head, &[]) {
            return refuse(client, "403 Forbidden", &why);
        }
        let found = head.destination().to_socket_addrs();
        let found = Vec::from_iter(found.into_iter().flatten());
        let addresses = Vec::from_iter(found.iter().map(SocketAddr::ip));
        if let Some(why) = self.refusal(&head, &addresses) {
            return refuse(client, "403 Forbidden", &why);
        }
        match TcpStream::connect(&found[..]) {
            Ok(server) => head.pass_on::<UnixStream, TcpStream>(client, &server),
            Err(error) => {
                let why = format!("cannot reach `{}`: {error}", head.host);
                refuse(client, "502 Bad Gateway", &why)
            }
        }
    }
}
