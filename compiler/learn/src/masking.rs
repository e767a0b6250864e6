//! Takes the secrets out of traces. One that is found in any call is taken out of all.

use std::collections::BTreeSet;

use aho_corasick::{AhoCorasick, MatchKind};
use serde_json::Value;
use skillguard_hosts::secrets::{REDACTED, Secrets};
use skillguard_hosts::trace::Trace;

const SHORTEST_RANDOM_WORD: usize = 20;

pub(crate) struct Masking(AhoCorasick);

/// Whether a word may be a key that has neither a telling name nor a well-known start.
fn looks_random(word: &str) -> bool {
    let count = |is_kind: fn(&u8) -> bool| word.bytes().filter(is_kind).count();
    let is_mixed = [
        u8::is_ascii_lowercase,
        u8::is_ascii_uppercase,
        u8::is_ascii_digit,
    ]
    .map(count);
    let is_hexadecimal = word.len() >= 32 && count(u8::is_ascii_hexdigit) == word.len();
    word.len() >= SHORTEST_RANDOM_WORD && is_mixed.iter().all(|count| *count >= 3) || is_hexadecimal
}

/// Whether a secret has been taken out of the value.
pub(crate) fn is_masked(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.contains(REDACTED))
}

impl Masking {
    pub fn of(traces: &[Trace]) -> Result<Masking, String> {
        let mut secrets = BTreeSet::new();
        for call in traces.iter().flat_map(|trace| &trace.calls) {
            let runs = Value::from(call.runs.clone());
            secrets.extend(Secrets::found_in_values(&[&call.input, &runs]).telling());
        }
        let finder = AhoCorasick::builder()
            .match_kind(MatchKind::LeftmostLongest)
            .build(secrets);
        finder
            .map(Masking)
            .map_err(|error| format!("the traces hold too many secrets: {error}"))
    }

    fn text(&self, text: &str) -> String {
        let mut masked = String::new();
        self.0.replace_all_with(text, &mut masked, |_, _, out| {
            out.push_str(REDACTED);
            true
        });
        let words = masked.split(|c: char| !c.is_ascii_alphanumeric());
        let random: Vec<String> = words
            .filter(|word| looks_random(word))
            .map(str::to_owned)
            .collect();
        random
            .iter()
            .fold(masked, |masked, word| masked.replace(word, REDACTED))
    }

    pub fn value(&self, value: &Value) -> Value {
        self.in_strings(Secrets::found_in_values(&[value]).redacted(value))
    }

    fn in_strings(&self, value: Value) -> Value {
        match value {
            Value::String(text) => self.text(&text).into(),
            Value::Array(items) => items
                .into_iter()
                .map(|item| self.in_strings(item))
                .collect(),
            Value::Object(members) => {
                let members = members.into_iter();
                Value::Object(
                    members
                        .map(|(key, value)| (self.text(&key), self.in_strings(value)))
                        .collect(),
                )
            }
            Value::Null | Value::Bool(_) | Value::Number(_) => value,
        }
    }

    pub fn trace(&self, trace: &Trace) -> Trace {
        let mut masked = trace.clone();
        for call in &mut masked.calls {
            *call = call.masked();
            call.input = self.in_strings(call.input.take());
            call.runs = call.runs.as_deref().map(|line| self.text(line));
        }
        masked
    }
}
