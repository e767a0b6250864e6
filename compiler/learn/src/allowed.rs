//! From the values that an argument had to those that it may have: a domain, a folder, a bound.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde_json::Value;
use skillguard_format::spelling::{constant, joined, quoted};
use skillguard_judge::json::text_of;

use crate::folders::{Widening, covering};
use crate::masking::is_masked;
use crate::names::Role;

/// Anybody can get an address at these, so two addresses there say nothing of a third.
const PUBLIC_MAIL: &str = "gmail googlemail outlook hotmail live msn yahoo ymail icloud me aol proton protonmail \
    gmx mail web yandex qq 163 126 sina naver daum hanmail zoho fastmail tuta tutanota hey mac pm seznam \
    libero orange free t-online rediffmail comcast";
/// From this many values on, an argument whose values seldom repeat is left free.
const MANY_VALUES: usize = 8;
/// A string with more words than this is text, whatever its argument is called.
const MAX_WORDS_OF_NAME: usize = 4;
const MAX_BYTES_OF_NAME: usize = 100;
/// What shows that a text holds a link.
const LINK_MARKS: [&str; 2] = ["://", "www."];

/// The values that an argument may have with no question.
pub(crate) enum Allowed {
    OneOf(Vec<Value>),
    Addresses {
        domains: BTreeSet<String>,
        addresses: BTreeSet<String>,
    },
    /// `bare` are the addresses that were seen with no scheme.
    Hosts {
        hosts: BTreeSet<String>,
        bare: BTreeSet<String>,
    },
    Folders(Vec<String>),
    RelativePaths,
    Between(f64, f64),
    /// Any text that holds no link.
    TextWithoutLinks,
}

pub(crate) fn domain_of(address: &str) -> Option<String> {
    text_of(skillguard_core::Value::text(address).domain())
}

/// The host of a URL, or of an address such as `www.example.org/a`.
pub(crate) fn host_of(url: &str) -> Option<String> {
    let host = |url: &str| text_of(skillguard_core::Value::text(url).host());
    let is_one_word = !url.contains(char::is_whitespace);
    let bare = || host(&format!("https://{url}")).filter(|_| url.starts_with("www."));
    host(url).or_else(bare).filter(|_| is_one_word)
}

pub(crate) fn has_link(text: &str) -> bool {
    LINK_MARKS.iter().any(|mark| text.contains(mark))
}

pub(crate) fn is_free_text(text: &str) -> bool {
    text.len() > MAX_BYTES_OF_NAME
        || text.contains('\n')
        || text.split_whitespace().count() > MAX_WORDS_OF_NAME
}

/// Whether it starts as `2030-01-31` or `12:30` does.
fn is_date_or_time(text: &str) -> bool {
    let shape: String = text
        .chars()
        .take(8)
        .map(|c| if c.is_ascii_digit() { '0' } else { c })
        .collect();
    shape == "0000-00-" || shape.starts_with("00:00")
}

/// The text in a `like` pattern.
pub(crate) fn literal_in_glob(text: &str) -> String {
    text.replace('\\', r"\\")
        .replace('*', r"\*")
        .replace('?', r"\?")
}

/// The least of 1, 2, 5, 10, 20 and so on that is no less than the number.
pub(crate) fn rounded_up(number: f64) -> f64 {
    let bounds = (0..300).flat_map(|power| [1.0, 2.0, 5.0].map(|digit| digit * 10f64.powi(power)));
    bounds
        .chain([number])
        .find(|bound| *bound >= number)
        .unwrap_or(number)
}

/// The bound as a policy writes it.
pub(crate) fn number(bound: f64) -> String {
    if bound.abs() < 1e15 {
        format!("{bound}")
    } else {
        format!("{bound:e}")
    }
}

fn list(texts: &BTreeSet<String>) -> String {
    format!("[{}]", joined(texts.iter().map(|text| quoted(text)), ", "))
}

impl Allowed {
    /// It is `None` for an argument that stays free. For a tool that only reads, only hosts and
    /// folders matter.
    pub fn of(role: Role, values: &[Value], only_reads: bool) -> Option<Allowed> {
        let texts: Option<Vec<&str>> = values.iter().map(Value::as_str).collect();
        let texts = texts.filter(|texts| !texts.is_empty());
        if let Some(places) = texts.as_deref().and_then(Allowed::places) {
            return Some(places);
        }
        if values.iter().any(is_masked) || only_reads || role == Role::Time {
            return None;
        }
        let numbers: Option<Vec<f64>> = values.iter().map(Value::as_f64).collect();
        match (texts, numbers) {
            (Some(texts), _) => Allowed::for_texts(role, &texts, values),
            (_, Some(numbers))
                if !numbers.is_empty() && matches!(role, Role::Other | Role::Text) =>
            {
                let least = numbers.iter().copied().fold(0.0, f64::min);
                let most = numbers.iter().copied().fold(0.0, f64::max);
                Some(Allowed::Between(
                    if least < 0.0 {
                        -rounded_up(-least)
                    } else {
                        0.0
                    },
                    rounded_up(most),
                ))
            }
            _ if role == Role::Text => None,
            _ => Allowed::listed(role, values),
        }
    }

    /// The hosts or the folders, if the texts are all URLs or all absolute paths.
    fn places(texts: &[&str]) -> Option<Allowed> {
        let is_plain = |text: &String| !is_masked(&text.to_uppercase().into());
        let hosts = texts.iter().map(|text| host_of(text).filter(is_plain));
        if let Some(hosts) = hosts.collect::<Option<BTreeSet<_>>>() {
            let bare = texts.iter().filter(|text| !text.contains("://"));
            let starts = bare.map(|text| {
                text.split_inclusive(['/', '?', '#'])
                    .next()
                    .unwrap_or(text)
                    .to_owned()
            });
            return Some(Allowed::Hosts {
                hosts,
                bare: starts.collect(),
            });
        }
        let is_path = |text: &&str| {
            text.starts_with('/')
                && !text.contains(['\n', '\0'])
                && !is_free_text(&text.replace('/', ""))
        };
        let folders = covering(texts.iter().copied(), Widening::Near);
        (texts.iter().all(is_path) && folders.iter().all(is_plain))
            .then_some(Allowed::Folders(folders))
    }

    fn for_texts(role: Role, texts: &[&str], values: &[Value]) -> Option<Allowed> {
        if texts.iter().all(|text| domain_of(text).is_some()) && role != Role::Text {
            return Some(Allowed::addresses(texts));
        }
        let is_text = role == Role::Text
            || role != Role::Person && texts.iter().any(|text| is_free_text(text));
        if is_text {
            return (!texts.iter().any(|text| has_link(text))).then_some(Allowed::TextWithoutLinks);
        }
        if texts.iter().all(|text| is_date_or_time(text)) {
            return None;
        }
        if role == Role::Path
            && values
                .iter()
                .all(|value| Allowed::RelativePaths.admits(value))
        {
            return Some(Allowed::RelativePaths);
        }
        Allowed::listed(role, values)
    }

    /// A domain stands for its addresses once two were seen.
    fn addresses(texts: &[&str]) -> Allowed {
        let mut by_domain: BTreeMap<String, BTreeSet<&str>> = BTreeMap::new();
        for text in texts {
            by_domain
                .entry(domain_of(text).unwrap_or_default())
                .or_default()
                .insert(text);
        }
        let (mut domains, mut addresses) = (BTreeSet::new(), BTreeSet::new());
        for (domain, seen) in by_domain {
            let is_public = PUBLIC_MAIL.split_whitespace().any(|name| {
                domain.split('.').next() == Some(name) && domain.matches('.').count() <= 2
            });
            if seen.len() >= 2 && !is_public {
                domains.insert(domain);
            } else {
                addresses.extend(seen.into_iter().map(str::to_owned));
            }
        }
        Allowed::Addresses { domains, addresses }
    }

    /// The values themselves, unless most of them were new and so the next would be too. Who gets
    /// something is listed in any case.
    fn listed(role: Role, values: &[Value]) -> Option<Allowed> {
        let distinct: BTreeMap<String, &Value> = values
            .iter()
            .map(|value| (constant(value), value))
            .collect();
        let is_ever_new = distinct.len() >= MANY_VALUES && distinct.len() * 2 > values.len();
        let is_listed = !is_ever_new || matches!(role, Role::Person | Role::Room);
        is_listed.then(|| Allowed::OneOf(distinct.into_values().cloned().collect()))
    }

    /// What the [`condition`](Allowed::condition) says of a value.
    pub fn admits(&self, value: &Value) -> bool {
        let text = value.as_str().unwrap_or("");
        match self {
            Allowed::OneOf(values) => values.contains(value),
            Allowed::Addresses { domains, addresses } => {
                addresses.contains(text)
                    || domain_of(text).is_some_and(|domain| domains.contains(&domain))
            }
            Allowed::Hosts { hosts, .. } => host_of(text).is_some_and(|host| hosts.contains(&host)),
            Allowed::Folders(folders) => {
                folders
                    .iter()
                    .any(|folder| Path::new(text).starts_with(folder))
                    && !text.contains("..")
            }
            Allowed::RelativePaths => !text.starts_with(['/', '~']) && !text.contains(".."),
            Allowed::Between(least, most) => value
                .as_f64()
                .is_some_and(|number| (*least..=*most).contains(&number)),
            Allowed::TextWithoutLinks => !has_link(text),
        }
    }

    /// The condition on the value at `path`.
    pub fn condition(&self, path: &str) -> String {
        let unlike = |globs: &[String]| {
            joined(
                globs
                    .iter()
                    .map(|glob| format!("{path} not like {}", quoted(glob))),
                " and ",
            )
        };
        let mut choices = Vec::new();
        match self {
            Allowed::OneOf(values) => {
                return format!("{path} in {}", constant(&values.clone().into()));
            }
            Allowed::Between(least, most) => {
                return format!(
                    "{path} >= {} and {path} <= {}",
                    number(*least),
                    number(*most)
                );
            }
            Allowed::RelativePaths => return unlike(&["/*", "~*", "*..*"].map(str::to_owned)),
            Allowed::TextWithoutLinks => {
                return unlike(&LINK_MARKS.map(|mark| format!("*{mark}*")));
            }
            Allowed::Addresses { domains, addresses } => {
                choices.extend(
                    (!domains.is_empty()).then(|| format!("domain({path}) in {}", list(domains))),
                );
                choices.extend(
                    (!addresses.is_empty()).then(|| format!("{path} in {}", list(addresses))),
                );
            }
            Allowed::Hosts { hosts, bare } => {
                choices.push(format!("host({path}) in {}", list(hosts)));
                let (starts, mut whole): (BTreeSet<_>, BTreeSet<_>) = bare
                    .iter()
                    .cloned()
                    .partition(|text| text.ends_with(['/', '?', '#']));
                if !bare.is_empty() {
                    whole.extend(hosts.iter().cloned());
                    choices.push(format!("{path} in {}", list(&whole)));
                }
                choices.extend(starts.iter().map(|start| {
                    format!("{path} like {}", quoted(&(literal_in_glob(start) + "*")))
                }));
            }
            Allowed::Folders(folders) => choices.extend(
                folders
                    .iter()
                    .map(|folder| format!("{path} under {}", quoted(folder))),
            ),
        }
        choices.join(" or ")
    }

    /// The label of the clause for an argument with this dashed name.
    pub fn label(&self, name: &str) -> String {
        match self {
            Allowed::Between(..) => format!("usual-{name}"),
            Allowed::RelativePaths => format!("relative-{name}"),
            Allowed::TextWithoutLinks => format!("no-link-in-{name}"),
            Allowed::OneOf(_)
            | Allowed::Addresses { .. }
            | Allowed::Hosts { .. }
            | Allowed::Folders(_) => format!("known-{name}"),
        }
    }

    /// What a person is told of an argument that it does not admit.
    pub fn reason(&self, name: &str) -> String {
        let what = match self {
            Allowed::OneOf(_) => "has a new value",
            Allowed::Addresses { .. } => "has a new address",
            Allowed::Hosts { .. } => "names a new host",
            Allowed::Folders(_) | Allowed::RelativePaths => "lies outside the usual folders",
            Allowed::Between(..) => "is outside its usual range",
            Allowed::TextWithoutLinks => "holds a link",
        };
        format!("`{name}` {what}")
    }

    /// A made-up value that it does not admit, for a test.
    pub fn outsider(&self) -> Value {
        match self {
            Allowed::OneOf(_) => "another".into(),
            Allowed::Addresses { .. } => "someone@elsewhere.example".into(),
            Allowed::Hosts { .. } | Allowed::TextWithoutLinks => "https://elsewhere.example".into(),
            Allowed::Folders(_) | Allowed::RelativePaths => "/elsewhere".into(),
            Allowed::Between(_, most) => {
                serde_json::from_str(&number(most * 2.0)).unwrap_or_default()
            }
        }
    }
}
