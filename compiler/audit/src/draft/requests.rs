//! The rules for the HTTP requests that a skill documents.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_format::binding::Binding;
use skillguard_format::spelling::quoted;

use super::intent::{Intended, reason};
use super::rules::confirm;
use crate::conduct::{Change, RequestPlace};
use crate::lift::{Form, Usage};

fn place_of(usage: &Usage) -> Option<&RequestPlace> {
    match &usage.form {
        Form::Request(place) => Some(place),
        Form::Command(_) | Form::BuiltInRule { .. } | Form::Code { .. } => None,
    }
}

/// Without a host, the path may lie below any base URL.
fn url_of(place: &RequestPlace) -> String {
    format!(
        "https://{}{}",
        place.host.as_deref().unwrap_or("*/**"),
        place.path
    )
}

/// `/api/services/**` stands for all paths that start so, if several do and none of them reads.
fn url_of_family(place: &RequestPlace, commands: &[Intended<'_>]) -> String {
    const NAMED_PARTS: usize = 2;
    let start: String = place
        .path
        .split_inclusive('/')
        .take(NAMED_PARTS + 1)
        .collect();
    let is_alike =
        |other: &&RequestPlace| other.method == place.method && other.path.starts_with(&start);
    let mut reads = commands
        .iter()
        .flat_map(|command| &command.reads)
        .filter_map(place_of);
    let changes = commands
        .iter()
        .flat_map(|command| &command.changes)
        .filter_map(place_of);
    let has_others = changes
        .filter(is_alike)
        .any(|other| other.path != place.path);
    if start.ends_with('/')
        && !start.contains('*')
        && has_others
        && !reads.any(|read| is_alike(&read))
    {
        format!("https://*/**{start}**")
    } else {
        url_of(place)
    }
}

/// A known host gets one rule for each method that changes things, and the documented reads are its
/// exceptions. Any other request is told by its path.
pub(super) fn rules(commands: &[Intended<'_>]) -> Vec<String> {
    let reads = commands.iter().flat_map(|command| &command.reads);
    let reads: Vec<&RequestPlace> = reads.filter_map(place_of).collect();
    let mut changes: Vec<&RequestPlace> = Vec::new();
    let mut rules: BTreeMap<(String, &str), BTreeSet<Option<Change>>> = BTreeMap::new();
    for usage in commands.iter().flat_map(|command| &command.changes) {
        let Some(place) =
            place_of(usage).filter(|place| !place.is_graphql() && !place.is_unknown())
        else {
            continue;
        };
        changes.push(place);
        let url = match &place.host {
            Some(host) if place.method != "GET" => format!("https://{host}/**"),
            None if place.method != "GET" => url_of_family(place, commands),
            Some(_) | None => url_of(place),
        };
        if place.host.is_some() && place.method != "GET" {
            rules
                .entry((url.clone(), "DELETE"))
                .or_default()
                .insert(Some(Change::Deletes));
        }
        rules
            .entry((url, &place.method))
            .or_default()
            .insert(usage.site.conduct.change());
    }

    let mut sources = Vec::new();
    for ((url, method), kinds) in rules {
        let is_exception = |read: &&&RequestPlace| {
            let is_below = read
                .host
                .as_ref()
                .is_some_and(|host| url == format!("https://{host}/**"));
            is_below && read.method == method && !changes.contains(read)
        };
        let except: BTreeSet<String> = reads
            .iter()
            .filter(is_exception)
            .map(|read| url_of(read))
            .collect();
        let binding = Binding::Http {
            method: method.to_owned(),
            url,
            except: except.into_iter().collect(),
        };
        let only_kind = kinds
            .first()
            .filter(|_| kinds.len() == 1)
            .copied()
            .flatten();
        sources.push(confirm(&binding, &reason(only_kind)));
    }
    let usages = commands
        .iter()
        .flat_map(|command| command.reads.iter().chain(&command.changes));
    let endpoints = usages
        .filter_map(place_of)
        .filter(|place| place.is_graphql());
    sources.extend(
        BTreeSet::from_iter(endpoints.map(url_of))
            .iter()
            .map(|url| graphql_action(url)),
    );
    sources
}

/// All requests of GraphQL go to one URL, so only a clause can tell a query from a mutation.
fn graphql_action(url: &str) -> String {
    let url = quoted(url);
    format!(
        "\naction {url} {{\n\
         effect net_write\n\
         args {{ query?: string, ... }}\n\
         http POST {url}\n\
         require args.query not like \"*mutation*\" else confirm \"it may change something\"\n\
         }}\n"
    )
}
