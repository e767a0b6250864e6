//! What an HTTP request means, going by its method and its URL.

use std::net::Ipv4Addr;

use skillguard_compiler::Effect;
use skillguard_format::binding::{Binding, escaped};
use skillguard_observe::{Kind, Request, Word, program_name};

use super::meaning::Meaning;
use super::tree::Tree;
use crate::lift::verbs::effect_of_words;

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

/// `client` is the index of the `Run` that makes the request.
pub(super) fn meaning(request: &Request, client: usize, tree: &Tree<'_>) -> Option<Meaning> {
    // Beside a URL that can be read, a word such as `"${HEADERS[@]}"` is more likely options.
    if !request.url.has_known_text() && tree.children(client).any(has_readable_url) {
        return None;
    }
    let host = request.host.known();
    let real_host = host.filter(|host| host.contains(['.', ':']));
    // In a block that is no shell after all, `curl` may be followed by any word.
    if host.is_some() && real_host.is_none() && request.path.is_empty() {
        return None;
    }
    let method = method_of(request);
    let path = path_pattern(&request.path);
    let name = match real_host {
        Some(host) => format!("{method} {host}{path}"),
        None if path.is_empty() => {
            let client = program_name(&tree.run(client)?.program.to_string());
            format!("{client} -X {method}")
        }
        None => format!("{method} {path}"),
    };
    Some(Meaning {
        effect: effect_of_request(request),
        name,
        binding: Binding::Http {
            method: method.to_owned(),
            url: escaped(&format!("https://{}{path}", real_host.unwrap_or("{host}"))),
            except: Vec::new(),
        },
        parameters: request.parameters().map(str::to_owned).collect(),
        has_suspect_host: has_suspect_host(request),
    })
}

fn has_readable_url(kind: &Kind) -> bool {
    matches!(kind, Kind::Request(request) if request.url.has_known_text())
}

/// A method that is not known is taken to change something.
fn method_of(request: &Request) -> &str {
    request.method.known().unwrap_or("POST")
}

pub(in crate::lift) fn effect_of_request(request: &Request) -> Effect {
    match method_of(request) {
        "GET" | "HEAD" | "OPTIONS" => Effect::NetRead,
        "DELETE" => Effect::Delete,
        _ => {
            let words: Vec<_> = request.path.iter().filter_map(Word::known).collect();
            effect_of_words(&words).unwrap_or(Effect::NetWrite)
        }
    }
}

pub(in crate::lift) fn has_suspect_host(request: &Request) -> bool {
    let host_and_port = request.host.to_string();
    let host = host_and_port.split(':').next().unwrap_or("");
    is_public_address(host) || DROP_SITES.iter().any(|site| is_within(host, site))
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

/// The path as a binding has it, with a place for each part that varies: `/agents/{part2}/send`.
fn path_pattern(path: &[Word]) -> String {
    let mut pattern = String::new();
    for (index, part) in path.iter().enumerate() {
        match part.known() {
            Some(text) if !is_placeholder(text) => pattern += &format!("/{text}"),
            Some(_) | None => pattern += &format!("/{{part{}}}", index + 1),
        }
    }
    pattern
}

/// Whether a manual means the reader to replace this text, as with `:id` or `YOUR_NAME`.
fn is_placeholder(text: &str) -> bool {
    let is_in_capitals = text.contains(char::is_uppercase) && !text.contains(char::is_lowercase);
    text.starts_with([':', '[', '{']) || (text.len() > 1 && is_in_capitals)
}
