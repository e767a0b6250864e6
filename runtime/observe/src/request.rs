//! An HTTP request, as a server would read its URL and its body.

use std::collections::BTreeMap;

use percent_encoding::percent_decode_str;
use serde_json::value::RawValue;

use crate::word::{Extent, Origin, Part, Word};

/// Takes the place of each unknown part while a body is parsed as JSON. It is a noncharacter, and a
/// body that holds it is merely taken to be unknown there.
const STAND_IN: &str = "\u{ffff}";

#[derive(Clone, Debug, Default)]
pub struct Request {
    /// In upper case.
    pub method: Word,
    /// As the call gives it.
    pub url: Word,
    /// As [`plain_host`] gives it. An unknown host, such as `$API`, may hold the start of a path too.
    pub host: Word,
    /// The parts between the slashes, decoded. One that may hold a `/` is a word that splits.
    pub path: Vec<Word>,
    /// The names and values in its query, and in a body that is a form.
    pub query: Vec<(Word, Word)>,
    /// The members of a body that is a JSON object.
    pub members: Vec<(String, BodyValue)>,
    /// Each piece of its body, as the call gives it. It is empty if there is no body.
    pub body: Vec<Word>,
    pub headers: Vec<Word>,
    /// A word that is known only at run time may give it another method, or a body.
    pub may_have_hidden_options: bool,
    /// Why the request may say more than the fields above.
    pub doubts: Vec<String>,
}

#[derive(Clone, Debug)]
pub enum BodyValue {
    Json(String),
    Unknown,
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

/// A host as servers compare it: in lower case, and with no user, final dot or usual port.
pub fn plain_host(authority: &str) -> String {
    let without_user = authority.rsplit('@').next().unwrap_or(authority);
    let lower_case = decoded(without_user).to_ascii_lowercase();
    let (host, port) = lower_case.rsplit_once(':').unwrap_or((&lower_case, ""));
    let host = host.trim_end_matches('.');
    match port.trim_start_matches('0') {
        "" | "80" | "443" => host.to_owned(),
        port => format!("{host}:{port}"),
    }
}

/// An unknown part of a URL may hold a `/`, and so stand for several parts of the path.
fn as_path_part(word: &Word) -> Word {
    let parts = word.parts().iter().map(|part| match part {
        Part::Unknown { extent, origin } if extent.may_hold_slash() || *extent == Extent::Name => {
            Part::Unknown {
                extent: Extent::Words,
                origin: origin.clone(),
            }
        }
        Part::Known { .. } | Part::Unknown { .. } => part.clone(),
    });
    parts.collect()
}

fn form_fields(form: &Word) -> Vec<(Word, Word)> {
    let decode = |word: &Word| word.map_text(|text| decoded(&text.replace('+', " ")));
    let mut fields = Vec::new();
    for field in form.split("&").iter().filter(|field| !field.is("")) {
        fields.push(match field.split_once("=") {
            Some((name, value)) => (decode(&name), decode(&value)),
            None => (decode(field), Word::default()),
        });
    }
    fields
}

/// The members of a JSON object with distinct keys. An unknown part may be inside a string, or be a value.
fn json_members(body: &Word) -> Option<BTreeMap<String, Box<RawValue>>> {
    let stretches = body.known_stretches();
    let parse = |stand_in: &str| {
        let text = stretches.join(stand_in);
        skillguard_core::validate(&text).ok()?;
        serde_json::from_str(&text).ok()
    };
    parse(STAND_IN).or_else(|| parse(&format!("\"{STAND_IN}\"")))
}

/// Makes unknown what curl's patterns `{a,b}` and `[1-9]` stand for.
pub(crate) fn without_url_patterns(url: &Word) -> Word {
    let mut plain = Word::default();
    let mut is_in_pattern = false;
    for part in url.parts() {
        let Some(text) = part.text() else {
            plain.push(part.clone());
            continue;
        };
        for piece in text.split_inclusive(['{', '[', '}', ']']) {
            let opens = piece.ends_with(['{', '[']);
            if !is_in_pattern {
                plain.push_text(piece.trim_end_matches(['{', '[']));
            }
            if opens {
                plain.append(&Word::unknown(Extent::Text, Origin::Anywhere));
            }
            is_in_pattern = opens || is_in_pattern && !piece.ends_with(['}', ']']);
        }
    }
    plain
}

impl Request {
    /// A request with no body.
    pub fn new(method: Word, url: &Word) -> Request {
        let mut request = Request {
            method,
            ..Request::default()
        };
        request.set_url(url);
        request
    }

    /// The known names in its query and its body.
    pub fn parameters(&self) -> impl Iterator<Item = &str> {
        let in_query = self.query.iter().filter_map(|(name, _)| name.known());
        in_query.chain(self.members.iter().map(|(name, _)| name.as_str()))
    }

    pub(crate) fn set_url(&mut self, url: &Word) {
        self.url = url.clone();
        let mut place = url.split("#").swap_remove(0);
        if let Some((before, query)) = place.split_once("?") {
            self.query.extend(form_fields(&query));
            place = before;
        }
        if let Some((scheme, rest)) = place.split_once(":/")
            && !scheme.to_string().contains(['/', '.'])
        {
            place = rest;
        }
        let pieces = place.split("/");
        let mut pieces = pieces.iter().skip_while(|piece| piece.is(""));
        let authority = pieces.next().cloned().unwrap_or_default();
        self.host = match authority.split("@").pop().unwrap_or_default() {
            host if host.known().is_some() => Word::new(plain_host(host.known_start())),
            host => as_path_part(&host.map_text(str::to_ascii_lowercase)),
        };
        for part in Word::join(pieces, "/").map_text(decoded).split("/") {
            match part.known() {
                Some("" | ".") => {}
                // What `..` takes away from an unknown part is not known either.
                Some("..") if self.path.last().is_none_or(|last| last.known().is_some()) => {
                    self.path.pop();
                }
                Some("..") => {}
                _ => self.path.push(as_path_part(&part)),
            }
        }
    }

    /// Reads `body` as a JSON object, or else as a form.
    pub(crate) fn read_body(&mut self, body: &Word) {
        let text = body.to_string();
        if let Some(members) = json_members(body) {
            for (name, json) in members {
                let value = if json.get().contains(STAND_IN) {
                    BodyValue::Unknown
                } else {
                    BodyValue::Json(json.get().to_owned())
                };
                if !name.contains(STAND_IN) {
                    self.members.push((name, value));
                }
            }
        } else if text.contains('=') && !text.contains(['{', '[', '"']) {
            self.query.extend(form_fields(body));
        } else if body.has_known_text() {
            self.doubts
                .push("its body is not one JSON object with distinct keys".to_owned());
        }
    }
}
