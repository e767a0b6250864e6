//! The rules on hosts, against a server on loopback.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::os::unix::net::UnixListener;
use std::sync::mpsc::{self, Receiver};
use std::thread;

use super::{python, with_rules};

/// A server that answers each request with "welcome".
struct Server {
    port: u16,
    /// The head of each request.
    heads: Receiver<String>,
}

impl Server {
    fn start() -> Server {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        let (seen, heads) = mpsc::channel();
        thread::spawn(move || {
            for mut client in listener.incoming().flatten() {
                let lines = BufReader::new(&client).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty()));
                seen.send(head.join("\n")).ok();
                client
                    .write_all(b"HTTP/1.1 200 OK\r\nContent-Length: 7\r\n\r\nwelcome")
                    .ok();
            }
        });
        Server { port, heads }
    }

    fn requests(&self) -> usize {
        self.heads.try_iter().count()
    }
}

fn fetch(url: &str) -> String {
    python(&format!(
        "import urllib.request; print(urllib.request.urlopen('{url}').read())"
    ))
}

#[test]
#[ignore = "needs bubblewrap"]
fn no_program_contacts_what_a_rule_denies() {
    let machine = with_rules(r#"deny fetches "*""#);
    let server = Server::start();
    let url = format!("http://127.0.0.1:{}/", server.port);
    machine
        .folder
        .write("app/Makefile", format!("all:\n\tcurl -fsS {url}\n"));
    for line in [
        fetch(&url),
        "make".to_owned(),
        format!("curl -fsS --noproxy '*' {url}"),
        format!("curl -fsS --proxytunnel {url}"),
    ] {
        machine.only_works_outside(&line);
        assert_eq!(server.requests(), 1, "{line}");
    }
    let refused = machine.sandboxed(&fetch(&url));
    refused.says("refuses a request to `127.0.0.1` (trial: deny fetches \"*\")");
}

#[test]
#[ignore = "needs bubblewrap"]
fn an_excepted_host_is_reached_under_that_name_alone() {
    let machine = with_rules(r#"deny fetches "*" except "localhost""#);
    let server = Server::start();
    let url = format!("http://localhost:{}/a?b", server.port);
    for line in [fetch(&url), format!("curl -fsS --proxytunnel {url}")] {
        machine.sandboxed(&line).exits(0).says("welcome");
        assert!(
            server.heads.recv().unwrap().starts_with("GET /a?b "),
            "{line}"
        );
    }
    machine
        .sandboxed(&format!("curl -fsS -H 'Host: other.example' {url}"))
        .exits(0);
    assert!(!server.heads.recv().unwrap().contains("other.example"));
    machine.only_works_outside(&fetch(&url.replace("localhost", "127.0.0.1")));
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_denied_address_is_not_reached_by_a_name() {
    let machine = with_rules(r#"deny fetches "127.0.0.1""#);
    let server = Server::start();
    for host in ["localhost", "2130706433", "LOCALHOST"] {
        machine.only_works_outside(&fetch(&format!("http://{host}:{}/", server.port)));
    }
}

#[test]
#[ignore = "needs bubblewrap"]
fn where_sending_is_denied_only_a_plain_read_passes() {
    let machine = with_rules(r#"deny sends "*""#);
    let server = Server::start();
    let url = format!("http://127.0.0.1:{}/", server.port);
    for options in ["-X POST", "-X GET -d a", "--proxytunnel"] {
        let line = format!("curl -fsS {options} {url}");
        assert_ne!(machine.sandboxed(&line).code, 0, "{line}");
        assert_eq!(server.requests(), 0, "{line}");
        machine.outside(&line);
        assert_eq!(server.requests(), 1, "{line}");
    }
    machine.sandboxed(&fetch(&url)).exits(0).says("welcome");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_command_reaches_a_server_that_it_has_started_itself() {
    let machine = with_rules(r#"deny fetches "*""#);
    let code = "import http.server as h, threading, urllib.request
server = h.HTTPServer(('127.0.0.1', 0), h.SimpleHTTPRequestHandler)
threading.Thread(target=server.serve_forever, daemon=True).start()
print(urllib.request.urlopen(f'http://127.0.0.1:{server.server_port}/notes.md').read())";
    machine.sandboxed(&python(code)).exits(0).says("hello");
}

#[test]
#[ignore = "needs bubblewrap"]
fn the_network_is_open_if_no_rule_is_on_hosts() {
    let machine = with_rules(r#"deny reads "~/private/**""#);
    let server = Server::start();
    let line = format!("curl -fsS --noproxy '*' http://127.0.0.1:{}/", server.port);
    machine.sandboxed(&line).exits(0).says("welcome");
}

#[test]
#[ignore = "needs bubblewrap"]
fn a_service_is_reached_through_its_socket_only_if_that_is_listed() {
    let machine = with_rules(r#"deny reads "~/private/**""#);
    let _service = UnixListener::bind(machine.folder.path("service.sock")).unwrap();
    let line =
        python("import socket; socket.socket(socket.AF_UNIX).connect(str(home / 'service.sock'))");
    machine.only_works_outside(&line);
    machine.configure("[sandbox]\nsockets = [\"~/service.sock\"]");
    machine.sandboxed(&line).exits(0);
}
