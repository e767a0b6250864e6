//! A request to an HTTP proxy, and the passing on of its bytes.

use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::thread;

use rustix::net::{Shutdown, shutdown};
use ureq::http::Uri;

const MAX_HEAD_BYTES: usize = 64 << 10;
const MAX_HEADERS: usize = 200;
/// The headers that are for the proxy, or that it writes itself.
const OWN_HEADERS: [&str; 4] = [
    "host",
    "connection",
    "proxy-connection",
    "proxy-authorization",
];
const BODY_HEADERS: [&str; 2] = ["content-length", "transfer-encoding"];

/// What a client sends before any body.
pub(super) struct Head {
    /// As the client has sent it.
    pub bytes: Vec<u8>,
    /// In lower case, and for an IPv6 address in brackets.
    pub host: String,
    pub port: u16,
    /// It asks for a tunnel, has a body, or has a method that changes something.
    pub may_carry_data: bool,
    /// The head for the server. A tunnel has none.
    forwarded: Option<Vec<u8>>,
}

/// Reads up to the empty line and no further, since what follows is not the proxy's to read.
fn read_head(mut client: impl Read) -> Option<Vec<u8>> {
    let mut head = Vec::new();
    let mut byte = [0];
    while !head.ends_with(b"\r\n\r\n") && head.len() < MAX_HEAD_BYTES {
        client.read_exact(&mut byte).ok()?;
        head.extend(byte);
    }
    Some(head)
}

/// The head of one request to the URL's own host, whatever `Host` the client has given.
fn forwarded(method: &str, url: &Uri, headers: &[httparse::Header<'_>]) -> Option<Vec<u8>> {
    let path = url.path_and_query()?;
    let host = url.authority()?.as_str().rsplit('@').next()?;
    let mut head =
        format!("{method} {path} HTTP/1.1\r\nHost: {host}\r\nConnection: close\r\n").into_bytes();
    for header in headers {
        if !OWN_HEADERS.contains(&header.name.to_lowercase().as_str()) {
            head.extend([header.name.as_bytes(), b": ", header.value, b"\r\n"].concat());
        }
    }
    head.extend(b"\r\n");
    Some(head)
}

impl Head {
    /// There is none if the client sends anything but a request for a tunnel or for an `http` URL.
    pub fn read(client: impl Read) -> Option<Head> {
        let bytes = read_head(client)?;
        let mut headers = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        request
            .parse(&bytes)
            .ok()
            .filter(|status| status.is_complete())?;
        let method = request.method?;
        let url: Uri = request.path?.parse().ok()?;
        let forwarded = match (method, url.scheme_str()) {
            ("CONNECT", None) => None,
            (_, Some("http")) => Some(forwarded(method, &url, request.headers)?),
            _ => return None,
        };
        let has_body = request.headers.iter().any(|header| {
            BODY_HEADERS.contains(&header.name.to_lowercase().as_str()) && header.value != b"0"
        });
        Some(Head {
            host: url.host()?.trim_end_matches('.').to_lowercase(),
            port: url.port_u16().unwrap_or(80),
            may_carry_data: has_body || !["GET", "HEAD", "OPTIONS"].contains(&method),
            forwarded,
            bytes,
        })
    }

    /// Its host and port, in the form that can be looked up.
    pub fn destination(&self) -> (&str, u16) {
        (self.host.trim_matches(['[', ']']), self.port)
    }

    /// Makes the request of the server, and passes the answer back. After a head that carries no data,
    /// nothing more of the client's is passed on.
    pub fn pass_on<C: Socket, S: Socket>(&self, mut client: &C, mut server: &S) -> io::Result<()>
    where
        for<'a> &'a C: Read + Write,
        for<'a> &'a S: Read + Write,
    {
        match &self.forwarded {
            Some(head) => server.write_all(head)?,
            None => client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")?,
        }
        if self.may_carry_data {
            exchange::<C, S>(client, server)
        } else {
            io::copy(&mut server, &mut client).map(drop)
        }
    }
}

/// A connection, of TCP or to a file.
pub(super) trait Socket: AsFd + Sync {}

impl<T: AsFd + Sync> Socket for T {}

/// Copies bytes both ways, until the server has ended the connection.
pub(super) fn exchange<C: Socket, S: Socket>(client: &C, server: &S) -> io::Result<()>
where
    for<'a> &'a C: Read + Write,
    for<'a> &'a S: Read + Write,
{
    thread::scope(|scope| {
        thread::Builder::new().spawn_scoped(scope, || {
            io::copy(&mut { client }, &mut { server }).ok();
            shutdown(server, Shutdown::Write).ok();
        })?;
        let copied = io::copy(&mut { server }, &mut { client });
        shutdown(client, Shutdown::Both).ok();
        copied.map(drop)
    })
}

/// Answers in the server's place.
pub(super) fn refuse(mut client: impl Write, status: &str, why: &str) -> io::Result<()> {
    let body = format!("Skillguard: {why}\n");
    let length = body.len();
    let headers =
        format!("Content-Type: text/plain\r\nContent-Length: {length}\r\nConnection: close");
    client.write_all(format!("HTTP/1.1 {status}\r\n{headers}\r\n\r\n{body}").as_bytes())
}
