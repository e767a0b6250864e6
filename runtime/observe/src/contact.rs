//! A call's dealings with another machine.

use crate::request::Request;
use crate::word::{Origin, Word};

/// The schemes whose URLs name a machine. Those of any other name a bucket or the like.
const NETWORK_SCHEMES: [&str; 12] = [
    "http", "https", "ws", "wss", "ftp", "ftps", "sftp", "scp", "ssh", "git", "rsync", "tcp",
];

#[derive(Clone, Debug)]
pub struct Contact {
    /// In lower case, and with no user or port. Where the call names no machine, this is a name for
    /// what it reaches, such as `git-remote`.
    pub host: Word,
    /// The address as the call gives it.
    pub url: Word,
    /// It has a body, or a value that is known only at run time in its address.
    pub carries_data: bool,
    /// An option such as `--proxy` may take it to another host.
    pub may_go_elsewhere: bool,
}

fn without_port(authority: &Word) -> Word {
    match authority.split_once("]") {
        Some((address, _)) => Word::join([&address, &Word::default()], "]"),
        None => authority.split(":").swap_remove(0),
    }
}

/// Whether the address itself tells the other side something that is known only at run time.
fn has_run_time_value(request: &Request) -> bool {
    let is_data = |origin: &Origin| matches!(origin, Origin::Output(_) | Origin::File(_));
    let host = without_port(&request.host);
    let query = request.query.iter().flat_map(|(name, value)| [name, value]);
    let mut values = request.path.iter().chain(query);
    values.any(|value| value.known().is_none())
        || host.has_known_text() && host.unknown_origins().any(is_data)
}

/// The scheme of a URL, in lower case. For `git+https` that is `https`.
pub(crate) fn scheme_of(word: &Word) -> Option<String> {
    let (scheme, _) = word.known_start().split_once("://")?;
    let is_scheme = scheme
        .chars()
        .all(|c| c.is_ascii_alphanumeric() || c == '+');
    let transport = scheme.rsplit('+').next().filter(|_| is_scheme)?;
    Some(transport.to_ascii_lowercase())
}

pub(crate) fn is_network_url(word: &Word) -> bool {
    scheme_of(word).is_some_and(|scheme| NETWORK_SCHEMES.contains(&scheme.as_str()))
}

/// Whether a path is on another machine, as `ann@box:notes` and `s3://bucket/key` are.
pub(crate) fn is_remote_path(word: &Word) -> bool {
    word.split_once(":").is_some_and(|(before, _)| {
        !before.is("") && !before.is("file") && !before.to_string().contains('/')
    })
}

impl Contact {
    /// With the machine in a URL, or in an address such as `ann@box:notes`. A bucket gets its scheme
    /// for a domain, as in `backups.s3`.
    pub(crate) fn at(address: &Word, has_body: bool) -> Contact {
        let scheme = scheme_of(address);
        let parsed = match address
            .split_once(":/")
            .filter(|(_, rest)| !rest.known_start().starts_with('/'))
        {
            // `box:/srv` has no scheme.
            Some((machine, _)) => Request::new(Word::default(), &machine),
            None => Request::new(Word::default(), address),
        };
        let mut host = without_port(&parsed.host);
        if let Some(scheme) = scheme.filter(|_| !is_network_url(address)) {
            host.push_text(&format!(".{scheme}"));
        }
        Contact {
            host,
            url: address.clone(),
            carries_data: has_body || has_run_time_value(&parsed),
            may_go_elsewhere: false,
        }
    }

    /// With a request's host. Curl takes any address for a URL, and may have expanded patterns in it.
    pub(crate) fn of_request(request: &Request, written_url: &Word, has_body: bool) -> Contact {
        let written = Request::new(Word::default(), written_url);
        Contact {
            host: without_port(&request.host),
            url: written_url.clone(),
            carries_data: has_body || has_run_time_value(&written),
            may_go_elsewhere: false,
        }
    }
}
