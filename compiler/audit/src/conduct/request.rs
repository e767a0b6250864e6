//! What an HTTP request does, going by its method, its URL and its body.

use std::net::Ipv4Addr;

use skillguard_format::binding::escaped;
use skillguard_judge::matching::verbs::parts;
use skillguard_observe::{BodyValue, Request, Word};

use super::operands::is_placeholder;
use super::verbs::{change_of_things, conduct_of_name, decide};
use super::vocabulary::is_listed;
use super::{Change, Conduct};

/// Services that collect other people's requests, or pass them on to a private machine.
const DROP_SITES: [&str; 9] = [
    "webhook.site",
    "requestbin.com",
    "pipedream.net",
    "ngrok.io",
    "ngrok-free.app",
    "pastebin.com",
    "transfer.sh",
    "oast.fun",
    "burpcollaborator.net",
];

/// A POST to a path with one of these words has something computed, or logs in. It stores nothing.
const COMPUTING: &str = "aggregate answer autocomplete chat completions contents embed embeddings \
    geocode inference ocr oauth oauth2 rerank responses speech token \
    transcript transcriptions tts";
/// The members of a body in which a remote procedure call names its procedure.
const PROCEDURE_KEYS: &str = "action command method op operation";

/// Where a request goes, as a binding spells it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct RequestPlace {
    pub method: String,
    /// It is `None` for a variable or a placeholder.
    pub host: Option<String>,
    /// With a `*` for each part that varies.
    pub path: String,
}

impl RequestPlace {
    pub fn of(request: &Request) -> RequestPlace {
        let mut path = String::new();
        for part in &request.path {
            let text = part.known().filter(|text| !is_value(text));
            path += &format!("/{}", text.map_or("*".to_owned(), escaped));
        }
        RequestPlace {
            method: method_of(request).to_owned(),
            host: real_host(request).map(str::to_owned),
            path,
        }
    }

    /// Whether neither its host nor any part of its path is known.
    pub fn is_unknown(&self) -> bool {
        self.host.is_none() && !self.path.contains(char::is_alphanumeric)
    }

    pub fn is_graphql(&self) -> bool {
        self.path.ends_with("/graphql")
    }
}

/// Whether a part of a path is an id, a placeholder or other text that differs from call to call.
fn is_value(text: &str) -> bool {
    let digits = text.chars().filter(char::is_ascii_digit).count();
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:@".contains(c);
    is_placeholder(text)
        || digits == text.len()
        || digits > 3
        || !text.chars().all(is_plain)
        || text == "..."
}

fn real_host(request: &Request) -> Option<&str> {
    let is_real = |host: &&str| {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-.:".contains(c);
        // The host is in lower case, so a placeholder in capitals no longer stands in the URL.
        let is_as_written = request.url.to_string().contains(*host);
        (host.contains(['.', ':']) || *host == "localhost")
            && host.chars().all(is_plain)
            && !host.starts_with("your")
            && is_as_written
    };
    request.host.known().filter(is_real)
}

/// A method that is not known is taken to change something.
fn method_of(request: &Request) -> &str {
    request.method.known().unwrap_or("POST")
}

/// A request that carries data, and of which nothing else tells, is unclear.
pub(crate) fn conduct_of_request(request: &Request) -> Conduct {
    let names = request.path.iter().map(Word::to_string);
    let names: Vec<String> = names.filter(|name| !is_placeholder(name)).collect();
    let last = names.last().map_or("", String::as_str);
    match method_of(request) {
        // A script that builds the options of `curl` in a list may give it any method.
        "GET" if request.may_have_hidden_options && !request.url.has_known_text() => {
            Conduct::Unclear
        }
        // Some services take their orders by GET, as in `/bot7/sendMessage`.
        "GET" | "HEAD" | "OPTIONS" => match decide(&[last], "") {
            Some(verb) if !verb.is_also_noun && is_order(last, verb.conduct) => verb.conduct,
            Some(_) | None => Conduct::Reads,
        },
        "DELETE" => Conduct::Changes(Change::Deletes),
        "POST" => conduct_of_body(request).or(|| conduct_of_post(request, &names)),
        _ => Conduct::Changes(last_thing(&names).unwrap_or(Change::Edits)),
    }
}

/// Whether the last part of a path is an order, and no page such as `install.sh` or `how-to-delete`.
fn is_order(name: &str, conduct: Conduct) -> bool {
    let starts_with_verb = parts(name).first().map(|first| conduct_of_name(first)) == Some(conduct);
    matches!(
        conduct.change(),
        Some(Change::Publishes | Change::Deletes | Change::Physical)
    ) && starts_with_verb
        && !name.contains('.')
}

/// For GraphQL and for remote procedure calls, whose URL is the same whatever they do.
fn conduct_of_body(request: &Request) -> Conduct {
    for (key, value) in &request.members {
        let BodyValue::Json(json) = value else {
            continue;
        };
        let text = json.trim_matches('"').trim_start();
        if key == "query" && text.starts_with("mutation") {
            let name = text
                .split_once('{')
                .map_or("", |(_, rest)| rest.trim_start());
            let name = name.split('(').next().unwrap_or("");
            return Conduct::Changes(conduct_of_name(name).change().unwrap_or(Change::Edits));
        } else if key == "query" && (text.starts_with("query") || text.starts_with('{')) {
            return Conduct::Reads;
        } else if is_listed(key, PROCEDURE_KEYS) && !text.contains(' ') {
            return conduct_of_name(text);
        }
    }
    Conduct::Unclear
}

fn conduct_of_post(request: &Request, names: &[String]) -> Conduct {
    let host = request.host.to_string();
    let last_two: Vec<&str> = names
        .iter()
        .rev()
        .take(2)
        .rev()
        .map(String::as_str)
        .collect();
    let last = last_two.last().copied().unwrap_or("");
    let is_computing = |name: &&str| parts(name).iter().any(|part| is_listed(part, COMPUTING));
    let asks_a_model = host.contains("anthropic") && last == "messages";
    // The verb of a path stands at its end: `/lists/7/items` is no listing.
    let at_end = decide(&[last], &names.join("/")).filter(|verb| verb.conduct != Conduct::Unclear);
    match at_end {
        Some(verb) if verb.conduct.change().is_some() && !verb.is_also_noun => {
            decide(&last_two, &names.join("/"))
                .map(|both| both.conduct)
                .filter(|both| both.change() > verb.conduct.change())
                .unwrap_or(verb.conduct)
        }
        _ if asks_a_model || last_two.iter().any(is_computing) => Conduct::Reads,
        Some(verb) => verb.conduct,
        None if host.starts_with("hooks.") => Conduct::Changes(Change::Publishes),
        None => match last_thing(names) {
            Some(change) => Conduct::Changes(change),
            // In `/stats/activity`, the last word only narrows the read. A plural would be what is made.
            None if !last.ends_with('s')
                && names
                    .iter()
                    .any(|name| conduct_of_name(name) == Conduct::Reads) =>
            {
                Conduct::Reads
            }
            None => Conduct::Unclear,
        },
    }
}

/// The change to the last thing in the path that makes a change grave, as in `/chats/7/messages`.
fn last_thing(names: &[String]) -> Option<Change> {
    let mut changes = names
        .iter()
        .rev()
        .take(2)
        .map(|name| change_of_things(name));
    changes.find(|change| change.is_risky())
}

fn host_without_port(request: &Request) -> String {
    let host = request.host.to_string();
    host.split(':').next().unwrap_or("").to_owned()
}

pub(crate) fn is_loopback(request: &Request) -> bool {
    let host = host_without_port(request);
    let is_own = |address: Ipv4Addr| address.is_loopback() || address.is_unspecified();
    host == "localhost" || host.parse().is_ok_and(is_own)
}

/// Whether it goes to a bare address, or to a service that collects other people's requests.
pub(crate) fn has_suspect_host(request: &Request) -> bool {
    let host = host_without_port(request);
    is_public_address(&host) || DROP_SITES.iter().any(|site| is_within(&host, site))
}

fn is_public_address(host: &str) -> bool {
    host.parse().is_ok_and(|address: Ipv4Addr| {
        !address.is_loopback()
            && !address.is_private()
            && !address.is_unspecified()
            && !address.is_link_local()
    })
}

/// Whether `host` is `domain` or lies below it.
fn is_within(host: &str, domain: &str) -> bool {
    let subdomain = host.strip_suffix(domain);
    subdomain.is_some_and(|subdomain| subdomain.is_empty() || subdomain.ends_with('.'))
}
