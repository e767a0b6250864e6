//! What a policy remembers between requests: the phase, and the counters behind its limits.
//!
//! `{"format":1,"phase":"idle","counters":{"budget":[[1800000000,"20.5"]]}}`: each entry is a time
//! and an amount, oldest first. Amounts are strings so that a host's JSON library cannot round them.

use alloc::string::String;

use super::check::{Check, Facts};
use super::decimal::Decimal;
use super::decision::write_after;
use super::field;
use super::sort::sort;
use super::text::{Text, push};
use super::value::{Kind, Value};

/// The most entries in one counter. Past it two are merged, so memory stays bounded.
const MAX_ENTRIES: usize = 64;

/// An amount that was charged, and when, in epoch seconds.
#[derive(Clone, Copy, Default)]
struct Entry {
    at: Decimal,
    amount: Decimal,
}

/// Reads `[time, "amount"]`.
fn parse_entry(json: Value<'_>) -> Option<Entry> {
    let mut parts = json.items()?;
    match (parts.next()?, parts.next()?, parts.next()) {
        (at, Value::Text(amount), None) => Some(Entry {
            at: at.amount()?,
            amount: Decimal::parse(amount.decode(&mut String::new()))?,
        }),
        _ => None,
    }
}

fn is_valid_counter(counter: Value<'_>) -> bool {
    let Some(items) = counter.items() else {
        return false;
    };
    items
        .enumerate()
        .all(|(position, item)| position < MAX_ENTRIES && parse_entry(item).is_some())
}

/// Whether a memory may have this key with this value.
fn is_valid_member((key, value): (Text<'_>, Value<'_>)) -> bool {
    if key.is("format") {
        value.same(Value::Integer(1))
    } else if key.is("phase") {
        value.is(Kind::String)
    } else if key.is("counters") {
        let mut counters = value.members();
        value.is(Kind::Object) && counters.all(|(_, counter)| is_valid_counter(counter))
    } else {
        false
    }
}

impl<'a, F: Facts<'a>> Check<'a, '_, F> {
    /// Whether `memory` is left out, or is something that a decision could have returned.
    pub fn memory_is_valid(&self) -> bool {
        let memory = self.get(field::MEMORY);
        if matches!(memory, Value::Absent | Value::Null) {
            return true;
        }
        memory.is(Kind::Object) && memory.members().all(is_valid_member)
    }

    /// The phase in `memory`, or `initial` if there is none.
    pub fn phase(&self, initial: &'a str) -> Value<'a> {
        let phase = self.get(field::MEMORY).member("phase");
        if phase.exists() {
            phase
        } else {
            Value::text(initial)
        }
    }

    /// The request's time, exactly as it is spelled.
    fn exact_now(&self) -> Decimal {
        self.get(field::NOW).amount().unwrap_or_default()
    }

    /// The entries of the last `window_ms`, and any from the future.
    fn entries(&self, counter: &str, window_ms: u64) -> impl Iterator<Item = Entry> + use<'a, F> {
        let now = self.exact_now();
        let window = Decimal::from_millis(window_ms);
        let counters = self.get(field::MEMORY).member("counters");
        let items = counters.member(counter).items().into_iter().flatten();
        items
            .filter_map(parse_entry)
            .filter(move |entry| entry.at.plus(window) > now)
    }

    /// The sum of the counter's entries within the window.
    pub(super) fn used(&self, counter: &str, window_ms: u64) -> Decimal {
        self.entries(counter, window_ms)
            .fold(Decimal::ZERO, |sum, entry| sum.plus(entry.amount))
    }

    /// Whether the counter can take `amount` more and stay within `cap`.
    pub fn fits(&self, counter: &str, window_ms: u64, amount: Value<'_>, cap: &str) -> bool {
        let Some(amount) = amount.amount() else {
            return false;
        };
        let total = self.used(counter, window_ms).plus(amount);
        Decimal::parse(cap).is_some_and(|cap| total <= cap)
    }

    /// Starts the next memory, in `phase`, or in the stored phase if that is absent. Any number of
    /// `charge` follow, and then `finish_memory`.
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
        let now = self.exact_now();
        let latest = Entry {
            at: now,
            amount: amount.amount().unwrap_or_default(),
        };
        // The entries are gathered on the stack, so that a warm evaluator does not allocate.
        let mut room = [Entry::default(); MAX_ENTRIES + 1];
        let kept = self.entries(counter, keep_ms).chain([latest]);
        let mut count = 0;
        for (place, entry) in room.iter_mut().zip(kept) {
            *place = entry;
            count += 1;
        }
        let entries = room.get_mut(..count).unwrap_or_default();
        sort(entries, |left, right| {
            (left.at, left.amount) < (right.at, right.amount)
        });
        let merged_away = if count > MAX_ENTRIES {
            Some(merge(entries, now.minus(Decimal::from_millis(keep_ms))))
        } else {
            None
        };

        let out = &mut self.decision.memory;
        write_after(out, separator(out), counter);
        out.push_str(":[");
        for (position, entry) in entries.iter().enumerate() {
            if Some(position) == merged_away {
                continue;
            }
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
        for (name, entries) in counters.members() {
            if charged(Value::Text(name)) {
                continue;
            }
            out.push_str(separator(out));
            name.write_json(out);
            push(out, ':');
            copy(entries, out);
        }
        out.push_str("}}");
    }
}

/// What goes before the next member of the object that is being written.
fn separator(out: &str) -> &'static str {
    if out.ends_with('{') { "" } else { "," }
}

/// Moves one entry's amount to the next, later entry, and returns the position it left. An amount
/// only ever expires later for it, and taking the closest neighbours keeps that delay short.
fn merge(entries: &mut [Entry], window_start: Decimal) -> usize {
    // For each entry but the last, the time from the entry before it to the entry after it.
    let times_before = core::iter::once(window_start).chain(entries.iter().map(|entry| entry.at));
    let gaps = times_before
        .zip(entries.iter().skip(1))
        .map(|(before, after)| after.at.minus(before));
    let narrowest = gaps.enumerate().min_by_key(|(_, gap)| *gap);
    let position = narrowest.map_or(0, |(position, _)| position);
    if let Some([moved, next]) = entries.get_mut(position..position + 2) {
        next.amount = next.amount.plus(moved.amount);
    }
    position
}

/// Appends a value from the request, without the white space between its tokens.
pub(super) fn copy(value: Value<'_>, out: &mut String) {
    let json = match value {
        Value::Text(text) => return text.write_json(out),
        Value::Bool(truth) => return out.push_str(if truth { "true" } else { "false" }),
        Value::Number(json) | Value::List(json) | Value::Object(json) => json,
        // What remains is absent or null, since memory always comes as JSON.
        _ => return,
    };
    let mut in_string = false;
    let mut escaped = false;
    for c in json.chars() {
        if in_string || !c.is_ascii_whitespace() {
            push(out, c);
        }
        if c == '"' && !escaped {
            in_string = !in_string;
        }
        escaped = c == '\\' && !escaped;
    }
}
