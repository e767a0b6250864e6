//! What a policy remembers between requests: the phase, and the counters behind its limits.
//!
//! `{"format":1,"phase":"idle","counters":{"budget":[[1800000000,"20.5"]]}}`: each entry is a time
//! and an amount, oldest first. Amounts are strings so that a host's JSON library cannot round them.

use alloc::string::String;

use super::check::{Check, Facts};
use super::decimal::Decimal;
use super::decision::write_after;
use super::field;
use super::text::{Text, push};
use super::value::{Kind, Value};

const MAX_ENTRIES: usize = 64;

#[derive(Clone, Copy, Default)]
struct Entry {
    at: Decimal,
    amount: Decimal,
}

fn entry(json: Value<'_>) -> Option<Entry> {
    let mut parts = json.items()?;
    match (parts.next()?, parts.next()?, parts.next()) {
        (at, Value::Text(amount), None) => Some(Entry {
            at: at.amount()?,
            amount: Decimal::parse(amount.decode(&mut String::new()))?,
        }),
        _ => None,
    }
}

fn valid_counter(counter: Value<'_>) -> bool {
    let Some(items) = counter.items() else {
        return false;
    };
    items
        .enumerate()
        .all(|(position, item)| position < MAX_ENTRIES && entry(item).is_some())
}

impl<'a, F: Facts<'a>> Check<'a, '_, F> {
    /// Whether `memory` is left out, or is something that a decision could have returned.
    pub fn memory_is_valid(&self) -> bool {
        let valid_member = |(key, value): (Text<'_>, Value<'_>)| {
            (key.is("format") && value.same(Value::Integer(1)))
                || (key.is("phase") && value.is(Kind::String))
                || (key.is("counters")
                    && value.is(Kind::Object)
                    && value.members().all(|(_, c)| valid_counter(c)))
        };
        match self.get(field::MEMORY) {
            Value::Absent | Value::Null => true,
            memory => memory.is(Kind::Object) && memory.members().all(valid_member),
        }
    }

    pub fn phase(&self, initial: &'a str) -> Value<'a> {
        Some(self.get(field::MEMORY).member("phase"))
            .filter(|phase| phase.exists())
            .unwrap_or(Value::text(initial))
    }

    fn moment(&self) -> Decimal {
        self.get(field::NOW).amount().unwrap_or_default()
    }

    /// The entries of the last `window_ms`, and any from the future.
    fn entries(&self, counter: &str, window_ms: u64) -> impl Iterator<Item = Entry> + use<'a, F> {
        let (now, window) = (self.moment(), Decimal::from_millis(window_ms));
        let entries = self
            .get(field::MEMORY)
            .member("counters")
            .member(counter)
            .items();
        entries
            .into_iter()
            .flatten()
            .filter_map(entry)
            .filter(move |entry| entry.at.plus(window) > now)
    }

    pub(super) fn used(&self, counter: &str, window_ms: u64) -> Decimal {
        self.entries(counter, window_ms)
            .fold(Decimal::ZERO, |sum, entry| sum.plus(entry.amount))
    }

    /// Whether the counter can take `amount` more and stay within `cap`.
    pub fn fits(&self, counter: &str, window_ms: u64, amount: Value<'_>, cap: &str) -> bool {
        let total = amount
            .amount()
            .map(|amount| self.used(counter, window_ms).plus(amount));
        total
            .zip(Decimal::parse(cap))
            .is_some_and(|(total, cap)| total <= cap)
    }

    /// Starts the next memory. Any number of `charge` follow, then `finish_memory`.
    pub fn start_memory(&mut self, phase: Value<'_>) {
        let phase = if phase.exists() {
            phase
        } else {
            self.get(field::MEMORY).member("phase")
        };
        let out = &mut self.decision.memory;
        out.push_str("{\"format\":1");
        if let Value::Text(phase) = phase {
            out.push_str(",\"phase\":");
            phase.write_json(out);
        }
        out.push_str(",\"counters\":{");
    }

    /// Adds `amount` to a counter, and drops its entries from before the last `keep_ms`.
    pub fn charge(&mut self, counter: &str, keep_ms: u64, amount: Value<'_>) {
        let now = self.moment();
        let latest = Entry {
            at: now,
            amount: amount.amount().unwrap_or_default(),
        };
        let mut room = [Entry::default(); MAX_ENTRIES + 1];
        let kept = self.entries(counter, keep_ms).chain([latest]);
        let count = room
            .iter_mut()
            .zip(kept)
            .map(|(place, entry)| *place = entry)
            .count();
        let entries = room.get_mut(..count).unwrap_or_default();
        super::content::sort(entries, |left, right| {
            (left.at, left.amount) < (right.at, right.amount)
        });
        let merged =
            (count > MAX_ENTRIES).then(|| merge(entries, now.minus(Decimal::from_millis(keep_ms))));

        let out = &mut self.decision.memory;
        write_after(out, separator(out), counter);
        out.push_str(":[");
        for (_, entry) in entries
            .iter()
            .enumerate()
            .filter(|(position, _)| Some(*position) != merged)
        {
            out.push_str(if out.ends_with('[') { "[" } else { ",[" });
            entry.at.write(out);
            out.push_str(",\"");
            entry.amount.write(out);
            out.push_str("\"]");
        }
        push(out, ']');
    }

    /// Carries over every counter that `charged` does not take, and ends the memory.
    pub fn finish_memory(&mut self, charged: impl Fn(Value<'a>) -> bool) {
        let counters = self.get(field::MEMORY).member("counters");
        let out = &mut self.decision.memory;
        for (name, entries) in counters
            .members()
            .filter(|(name, _)| !charged(Value::Text(*name)))
        {
            out.push_str(separator(out));
            name.write_json(out);
            push(out, ':');
            copy(entries, out);
        }
        out.push_str("}}");
    }
}

fn separator(out: &str) -> &'static str {
    if out.ends_with('{') { "" } else { "," }
}

/// Moves one entry's amount to the next, later entry, and returns the position it left. An amount
/// only ever expires later for it, and taking the closest neighbours keeps that delay short.
fn merge(entries: &mut [Entry], window_start: Decimal) -> usize {
    let before = core::iter::once(window_start).chain(entries.iter().map(|entry| entry.at));
    let spans = before
        .zip(entries.iter().skip(1))
        .map(|(before, after)| after.at.minus(before));
    let position = spans
        .enumerate()
        .min_by_key(|(_, span)| *span)
        .map_or(0, |(position, _)| position);
    if let Some([moved, next]) = entries.get_mut(position..position + 2) {
        next.amount = next.amount.plus(moved.amount);
    }
    position
}

/// Appends a value from the request on one line.
pub(super) fn copy(value: Value<'_>, out: &mut String) {
    let json = match value {
        Value::Text(text) => return text.write_json(out),
        Value::Bool(truth) => return out.push_str(if truth { "true" } else { "false" }),
        Value::Number(json) | Value::List(json) | Value::Object(json) => json,
        _ => return,
    };
    let (mut in_string, mut escaped) = (false, false);
    for c in json.chars() {
        if in_string || !c.is_ascii_whitespace() {
            push(out, c);
        }
        in_string ^= c == '"' && !escaped;
        escaped = c == '\\' && !escaped;
    }
}
