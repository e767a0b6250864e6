//! Values for stand-ins to take. A proof does not depend on them: they are chosen on both sides of
//! each predicate, so that a real request can be found.

use serde_json::{Value, json};
use skillguard_core::TimeForm;
use skillguard_format::program::Predicate;

use super::glob::Glob;
use super::pattern;
use crate::request::{self, DAY, HOUR, NOW};

/// No string is made to have a greater length than this.
const MAX_LENGTH: usize = 10_000;
/// Only this many globs or patterns are combined with each other, or with a host or a length.
const MAX_COMBINED_GLOBS: usize = 6;
/// What takes the place of a `*`, in strings that have to differ from each other.
const DISTINCT_RUNS: [&str; 3] = ["x", "y", "z"];

/// Samples for a group of places that are compared with each other, and asked these predicates.
pub(super) fn for_predicates(predicates: &[&Predicate], places: usize) -> Vec<Value> {
    let copies = places.min(DISTINCT_RUNS.len());
    let mut samples = matching_strings(&globs(predicates), copies);
    samples.extend(strings_for_patterns(predicates));
    samples.extend(timestamps(predicates, copies));
    samples
}

/// The tables of the patterns that are asked for.
fn patterns<'p>(predicates: &[&'p Predicate]) -> Vec<&'p str> {
    let tables = predicates.iter().filter_map(|predicate| match predicate {
        Predicate::Matches(table) => Some(table.as_str()),
        _ => None,
    });
    tables.take(MAX_COMBINED_GLOBS).collect()
}

/// For each pattern, a string that it matches, and one that each other pattern does not match too.
fn strings_for_patterns(predicates: &[&Predicate]) -> Vec<Value> {
    let tables = patterns(predicates);
    let mut strings = Vec::new();
    for inside in &tables {
        strings.extend(pattern::sample(inside, None, 0));
        strings.extend(pattern::sample(inside, None, 1));
        for outside in tables.iter().filter(|outside| *outside != inside) {
            strings.extend(pattern::sample(inside, Some(outside), 0));
        }
    }
    strings.into_iter().map(Value::from).collect()
}

/// The strings that the predicates ask for, as globs.
fn globs(predicates: &[&Predicate]) -> Vec<Glob> {
    let as_glob = |predicate: &&Predicate| match predicate {
        Predicate::Like(glob) => Some(Glob::parse(glob)),
        Predicate::Under(folder) => {
            Some(Glob::parse(&format!("{}/*", folder.trim_end_matches('/'))))
        }
        Predicate::IsAbsolutePath => Some(Glob::parse("/*")),
        _ => None,
    };
    predicates.iter().filter_map(as_glob).collect()
}

/// For each glob, `copies` different strings that it matches, and some that may match two globs.
fn matching_strings(globs: &[Glob], copies: usize) -> Vec<Value> {
    let mut strings = Vec::new();
    for (position, glob) in globs.iter().enumerate() {
        for run in &DISTINCT_RUNS[..copies] {
            strings.push(json!(glob.instance(run)));
        }
        strings.push(json!(glob.instance("")));
        if position < MAX_COMBINED_GLOBS {
            for other in globs.iter().take(MAX_COMBINED_GLOBS) {
                strings.push(json!(glob.instance(&other.instance("x"))));
                strings.push(json!(glob.instance("x") + &other.instance("")));
            }
        }
    }
    strings
}

/// Times that are just too old for each window, and times that are new, old and ahead.
fn timestamps(predicates: &[&Predicate], copies: usize) -> Vec<Value> {
    let mut ages = Vec::new();
    let mut takes_text = false;
    for predicate in predicates {
        let form = match predicate {
            Predicate::FresherThan(window, form) => {
                ages.push(window.get());
                form
            }
            Predicate::InFuture(form) => form,
            _ => continue,
        };
        takes_text |= *form == TimeForm::EpochOrText;
        ages.extend([0.0, DAY, -HOUR]);
    }
    let mut times = Vec::new();
    for age in ages {
        times.extend((0..copies).map(|copy| NOW - (age + copy as f64)));
    }
    let mut samples: Vec<Value> = times.iter().copied().map(request::number).collect();
    if takes_text {
        samples.extend(times.into_iter().map(request::rfc3339));
    }
    samples
}

/// URLs with each of the `wanted` hosts, and with another. `predicates` are those asked of the URL.
pub(super) fn with_hosts(wanted: &[Value], predicates: &[&Predicate]) -> Vec<String> {
    let mut globs = globs(predicates);
    globs.truncate(MAX_COMBINED_GLOBS);
    let hosts = wanted.iter().filter_map(Value::as_str);
    let mut urls = Vec::new();
    for host in hosts.chain(["other.example"]) {
        let url = format!("https://{host}/");
        for glob in &globs {
            urls.push(glob.instance(&url));
            urls.push(glob.instance(&format!("{host}/")));
        }
        urls.push(url);
    }
    urls
}

/// Mail addresses with each of the `wanted` domains, and with another. `predicates` are those asked
/// of the address.
pub(super) fn with_domains(wanted: &[Value], predicates: &[&Predicate]) -> Vec<String> {
    let mut globs = globs(predicates);
    globs.truncate(MAX_COMBINED_GLOBS);
    let domains = wanted.iter().filter_map(Value::as_str);
    let mut addresses = Vec::new();
    for domain in domains.chain(["other.example"]) {
        let address = format!("ann@{domain}");
        addresses.extend(globs.iter().map(|glob| glob.instance(&address)));
        addresses.push(format!("Ann <{address}>"));
        addresses.push(address);
    }
    addresses
}

/// Strings with each of the `wanted` lengths, and with the lengths beside it. `predicates` are
/// those asked of the string.
pub(super) fn with_lengths(wanted: &[Value], predicates: &[&Predicate]) -> Vec<String> {
    let mut globs = globs(predicates);
    globs.truncate(MAX_COMBINED_GLOBS);
    globs.push(Glob::parse("*"));
    let lengths = wanted
        .iter()
        .filter_map(Value::as_f64)
        .map(|length| length as usize);
    let mut strings = Vec::new();
    for length in lengths.filter(|length| *length < MAX_LENGTH) {
        for table in patterns(predicates) {
            strings.extend(pattern::sample(table, None, length));
            strings.extend(pattern::sample(table, None, length + 1));
        }
        for glob in &globs {
            let shortest = glob.instance("").chars().count();
            for nearby in [length.saturating_sub(1), length, length + 1] {
                strings.push(glob.instance(&"x".repeat(nearby.saturating_sub(shortest))));
            }
        }
    }
    strings
}
