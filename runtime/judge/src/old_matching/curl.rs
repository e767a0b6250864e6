//! The HTTP requests that a `curl` command makes.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::value::RawValue;

use crate::old_matching::fit::RUN_TIME;
use crate::old_matching::shell::Command;
use crate::old_matching::values::Filled;
use crate::old_matching::word::{UNKNOWN, Word};

const DATA: &str = "-d --data --data-ascii --data-binary --data-raw --json";
const OTHER_BODIES: &str = "-F --form --form-string --data-urlencode -T --upload-file";
/// These change neither where the request goes, nor what it says, nor how often.
const HARMLESS_WITH_VALUE: &str = "-H --header -u --user -A --user-agent -e --referer -b --cookie -c --cookie-jar -o --output \
    -w --write-out -m --max-time --connect-timeout -D --dump-header --cacert --capath -E --cert --key --oauth2-bearer --max-redirs";
const HARMLESS: &str = "-s --silent -S --show-error -f --fail --fail-with-body -v --verbose -i --include -k --insecure -L --location \
    -N --no-buffer -O --remote-name -g --globoff -G --get -I --head -4 -6 -# --compressed --http1.1 --http2 --no-progress-meter";
const DOUBTFUL_WITH_VALUE: &str = "-K --config -x --proxy --resolve --connect-to --retry --retry-delay --request-target --url-query";

#[derive(Clone, Debug, Default)]
pub struct HttpRequest {
    pub method: String,
    /// The host, then each part of the path.
    pub location: Vec<Word>,
    pub(crate) query: Vec<(String, Word)>,
    pub(crate) body: Vec<(String, Filled)>,
    pub(crate) doubts: Vec<String>,
    pub(crate) has_body: bool,
}

fn is_in(list: &str, option: &str) -> bool {
    list.split_whitespace().any(|own| own == option)
}

fn takes_value(option: &str) -> bool {
    [
        DATA,
        OTHER_BODIES,
        HARMLESS_WITH_VALUE,
        DOUBTFUL_WITH_VALUE,
        "-X --request --url",
    ]
    .iter()
    .any(|list| is_in(list, option))
}

/// Each option with its value. A URL is the value of `--url`.
fn options(words: &[Word]) -> Vec<(String, Word)> {
    let (mut options, mut words) = (Vec::new(), words.iter());
    while let Some(word) = words.next() {
        let mut next = || words.next().cloned().unwrap_or_default();
        if word.text.starts_with("--") {
            let (name, value) = word
                .text
                .split_once('=')
                .map_or((word.text.as_str(), None), |(name, value)| {
                    (name, Some(Word::new(value)))
                });
            options.push((
                name.to_owned(),
                value.unwrap_or_else(|| {
                    if takes_value(name) {
                        next()
                    } else {
                        Word::default()
                    }
                }),
            ));
        } else if let Some(mut letters) = word.text.strip_prefix('-').map(str::chars) {
            while let Some(name) = letters.next().map(|letter| format!("-{letter}")) {
                let attached: String = letters
                    .by_ref()
                    .take(if takes_value(&name) { usize::MAX } else { 0 })
                    .collect();
                let value = if takes_value(&name) && attached.is_empty() {
                    next()
                } else {
                    Word::new(attached)
                };
                options.push((name, value));
            }
        } else {
            options.push(("--url".to_owned(), word.clone()));
        }
    }
    options
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

fn pairs(query: &str) -> Vec<(String, Word)> {
    let pairs = query
        .split('&')
        .filter(|pair| !pair.is_empty())
        .map(|pair| pair.split_once('=').unwrap_or((pair, "")));
    pairs
        .map(|(name, value)| (decoded(name), Word::new(decoded(&value.replace('+', " ")))))
        .collect()
}

/// As servers compare hosts.
pub(crate) fn plain_host(authority: &str) -> String {
    let host = decoded(authority.rsplit('@').next().unwrap_or("")).to_ascii_lowercase();
    let (host, port) = host
        .rsplit_once(':')
        .map_or((host.as_str(), ""), |(host, port)| {
            (host, port.trim_start_matches('0'))
        });
    [host.trim_end_matches('.'), port]
        .into_iter()
        .filter(|part| !["", "80", "443"].contains(part))
        .collect::<Vec<_>>()
        .join(":")
}

impl HttpRequest {
    /// The names in its query and body.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        self.query
            .iter()
            .map(|(name, _)| name.as_str())
            .chain(self.body.iter().map(|(name, _)| name.as_str()))
    }

    fn locate(&mut self, url: &str, globs: bool) {
        // curl expands `{a,b}` and `[1-9]` itself.
        let blurred = url
            .find(['{', '['])
            .zip(url.rfind(['}', ']']))
            .filter(|(open, close)| globs && open < close);
        let url = blurred.map_or(url.to_owned(), |(open, close)| {
            [&url[..open], &url[close + 1..]].join("\0")
        });
        let url = url.split('#').next().unwrap_or("");
        let (place, query) = url.split_once('?').unwrap_or((url, ""));
        let scheme_end = place
            .split_once(":/")
            .filter(|(scheme, _)| !scheme.contains(['/', '.']));
        let place = scheme_end.map_or(place, |(_, rest)| rest.trim_start_matches('/'));
        let (authority, path) = place.split_once('/').unwrap_or((place, ""));
        let mut parts = vec![plain_host(authority)];
        for part in decoded(path)
            .split('/')
            .filter(|part| !matches!(*part, "" | "."))
        {
            if part == ".." {
                parts.truncate(1.max(parts.len() - 1))
            } else {
                parts.push(part.to_owned())
            }
        }
        self.location = parts
            .into_iter()
            .map(|text| Word {
                splits: text.contains(UNKNOWN),
                text,
            })
            .collect();
        self.query.extend(pairs(query));
    }

    fn read_body(&mut self, body: &str) {
        const MARK: &str = "\u{ffff}";
        let parse = |unknown: &str| {
            let text = body.replace(UNKNOWN, unknown);
            skillguard_core::validate(&text)
                .ok()
                .and_then(|_| serde_json::from_str::<BTreeMap<String, Box<RawValue>>>(&text).ok())
        };
        if body.contains(UNKNOWN) {
            self.doubts.push(RUN_TIME.to_owned());
        }
        match parse(MARK).or_else(|| parse(&format!("\"{MARK}\""))) {
            Some(members) => {
                let filled = |json: &str| {
                    if json.contains(MARK) {
                        Filled::Unknown
                    } else {
                        Filled::Json(json.to_owned())
                    }
                };
                self.body.extend(
                    members
                        .into_iter()
                        .filter(|(name, _)| !name.contains(MARK))
                        .map(|(name, json)| (name, filled(json.get()))),
                );
            }
            None if body.contains('=') && !body.contains(['{', '[', '"']) => {
                self.query.extend(pairs(body))
            }
            None if body.is_empty() => {}
            None => self
                .doubts
                .push("its body is not one JSON object with distinct keys".to_owned()),
        }
    }
}

pub fn requests_of(command: &Command) -> Vec<HttpRequest> {
    let all = options(&command.words[1..]);
    let mut requests = Vec::new();
    for options in all.split(|(name, _)| name == "--next" || name == "-:") {
        let values = |list: &'static str| options.iter().filter(move |(name, _)| is_in(list, name));
        let has = |list: &'static str| values(list).next().is_some();
        let mut request = HttpRequest {
            has_body: has(DATA) || has(OTHER_BODIES),
            ..HttpRequest::default()
        };
        let implied = match () {
            () if has("-K --config") => "\0",
            () if has("-I --head") => "HEAD",
            () if has("-T --upload-file") => "PUT",
            () if request.has_body && !has("-G --get") => "POST",
            () => "GET",
        };
        request.method = values("-X --request")
            .next_back()
            .map_or(implied, |(_, method)| &method.text)
            .to_ascii_uppercase();
        let data = values(DATA).map(|(name, data)| match data.text.as_str() {
            "@-" => command.input.as_ref().map_or("\0", |input| &input.text),
            file if file.starts_with('@') && name != "--data-raw" => "\0",
            text => text,
        });
        request.read_body(&data.collect::<Vec<_>>().join("&"));
        for (name, value) in options {
            let header = value.text.to_ascii_lowercase();
            let redirects = is_in("-H --header", name)
                && (header.starts_with("host:") || header.contains("method"));
            if redirects
                || ![DATA, HARMLESS, HARMLESS_WITH_VALUE, "-X --request --url"]
                    .iter()
                    .any(|list| is_in(list, name))
            {
                request.doubts.push(format!(
                    "`{}` may change the request",
                    Word::new(name).shown()
                ));
            } else if value.splits {
                request.doubts.push(RUN_TIME.to_owned());
            }
        }
        let from_file = has("-K --config").then_some("\0");
        for url in values("--url")
            .map(|(_, url)| url.text.as_str())
            .chain(from_file)
        {
            let mut request = request.clone();
            request.locate(url, !has("-g --globoff"));
            requests.push(request);
        }
    }
    requests
}
