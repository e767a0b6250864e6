//! The counters behind limits.
//!
//! A counter is a list of entries such as `[1800000000,"20.5"]`: a time and an amount, oldest first.
//! Amounts are strings so that a host's JSON library cannot round them.

use alloc::string::String;

use super::check::{Check, Facts};
use super::decimal::Decimal;
use super::field;
use super::items::next_part;
use super::memory::key_of;
use super::next_memory::Part;
use super::sort::sort;
use super::text::{Text, push};
use super::value::Value;

/// The most entries in one counter. Past it two are merged, so memory stays bounded.
const MAX_ENTRIES: usize = 64;
/// The same for a key's counter in a crowded memory. With 64 entries for each of 1,024 keys, memory
/// would not fit into a request.
const MAX_ENTRIES_WHEN_CROWDED: usize = 2;
/// The size from which memory is crowded.
const CROWDED_BYTES: usize = 256 << 10;

/// An amount that was charged, and when, in epoch seconds.
#[derive(Clone, Copy, Default)]
struct Entry {
    at: Decimal,
    amount: Decimal,
}

/// Takes `[time, "amount"]` off valid JSON. A time holds no comma, so it ends at the first.
fn take_entry(rest: &mut &str) -> Option<Entry> {
    let inside = rest.strip_prefix('[')?;
    let comma = inside.bytes().position(|byte| byte == b',')?;
    let at = Decimal::parse(inside.get(..comma)?.trim_ascii())?;
    *rest = inside.get(comma..)?;
    let Value::Text(amount) = next_part(rest)? else {
        return None;
    };
    *rest = rest.strip_prefix(']')?;
    let amount = Decimal::parse(amount.decode(&mut String::new()))?;
    Some(Entry { at, amount })
}

/// Each item of a counter, or `None` for one that is no entry. Nothing after that one means anything.
fn stored_entries(counter: Value<'_>) -> impl Iterator<Item = Option<Entry>> + use<'_> {
    let mut rest = if let Value::List(json) = counter {
        json
    } else {
        ""
    };
    core::iter::from_fn(move || {
        rest = rest
            .trim_ascii_start()
            .strip_prefix(['[', ','])?
            .trim_ascii_start();
        (rest != "]").then(|| take_entry(&mut rest))
    })
}

pub(super) fn is_valid_counter(counter: Value<'_>) -> bool {
    let mut entries = stored_entries(counter).enumerate();
    matches!(counter, Value::List(_))
        && entries.all(|(position, entry)| position < MAX_ENTRIES && entry.is_some())
}

impl<'a, F: Facts<'a>> Check<'a, '_, F> {
    /// The entries of the last `window_ms`, and any from the future.
    fn entries(
        &self,
        record: Value<'a>,
        counter: &str,
        window_ms: u64,
    ) -> impl Iterator<Item = Entry> + use<'a, F> {
        let now = self.exact_now();
        let window = Decimal::from_millis(window_ms);
        let entries = stored_entries(record.member("counters").member(counter)).flatten();
        entries.filter(move |entry| entry.at.plus(window) > now)
    }

    /// The sum of the counter's entries within the window.
    pub(super) fn used(&self, by: Option<Value<'_>>, counter: &str, window_ms: u64) -> Decimal {
        self.entries(self.record(by), counter, window_ms)
            .fold(Decimal::ZERO, |sum, entry| sum.plus(entry.amount))
    }

    /// Whether the counter can take `amount` more and stay within `cap`.
    pub fn fits(
        &self,
        by: Option<Value<'_>>,
        counter: &str,
        window_ms: u64,
        amount: Value<'_>,
        cap: &str,
    ) -> bool {
        let Some(amount) = amount.amount() else {
            return false;
        };
        let total = self.used(by, counter, window_ms).plus(amount);
        Decimal::parse(cap).is_some_and(|cap| total <= cap)
    }

    /// Adds `amount` to a counter of the next memory, and drops its entries from before the last
    /// `keep_ms`.
    pub fn charge(
        &mut self,
        by: Option<Value<'_>>,
        counter: &str,
        keep_ms: u64,
        amount: Value<'_>,
    ) {
        let Some(key) = key_of(by) else { return };
        let now = self.exact_now();
        let keep = Decimal::from_millis(keep_ms);
        let latest = Entry {
            at: now,
            amount: amount.amount().unwrap_or_default(),
        };
        // The entries are gathered on the stack, so that a warm evaluator does not allocate.
        let mut room = [Entry::default(); MAX_ENTRIES + 1];
        let kept = self.entries(self.record_of(key), counter, keep_ms);
        let mut count = 0;
        for (place, entry) in room.iter_mut().zip(kept.chain([latest])) {
            *place = entry;
            count += 1;
        }
        let mut entries = room.get_mut(..count).unwrap_or_default();
        sort(entries, |left, right| {
            (left.at, left.amount) < (right.at, right.amount)
        });
        let most = if key.is_some() && self.get(field::MEMORY).size() > CROWDED_BYTES {
            MAX_ENTRIES_WHEN_CROWDED
        } else {
            MAX_ENTRIES
        };
        while entries.len() > most {
            entries = merge(entries, now.minus(keep));
        }

        let until = entries.last().map_or(now, |last| last.at).plus(keep);
        let out = self.decision.edits.add(key, Part::Counter { until });
        out.push('{');
        Text::plain(counter).write_json(out);
        out.push_str(":[");
        for entry in entries {
            out.push_str(if out.ends_with('[') { "[" } else { ",[" });
            entry.at.write(out);
            out.push_str(",\"");
            entry.amount.write(out);
            out.push_str("\"]");
        }
        push(out, ']');
        push(out, '}');
    }
}

/// Moves one entry's amount to the next, later entry, and returns the entries that are left. An amount
/// only ever expires later for it, and taking the closest neighbours keeps that delay short.
fn merge(entries: &mut [Entry], window_start: Decimal) -> &mut [Entry] {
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
    // The earlier entries close the gap.
    for earlier in (0..position).rev() {
        if let Some([from, to]) = entries.get_mut(earlier..earlier + 2) {
            *to = *from;
        }
    }
    entries.get_mut(1..).unwrap_or_default()
}
