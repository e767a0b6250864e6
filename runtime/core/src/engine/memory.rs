//! What a policy remembers between requests, and how that is read.
//!
//! Memory is a **record** with a `phase`, a `pending` move and `counters`. Under `keys` it has one more
//! such record for each value that a `by` has met:
//!
//! ```json
//! {"format": 1, "phase": "idle", "counters": {"budget": [[1800000000, "20.5"]]},
//!  "keys": {"5f9c..": {"used": 1800000000, "phase": "staged"}}}
//! ```
//!
//! A key's record also says how long it lives. `used` is when its phase was last used, and `until` is
//! when the windows of its counters are empty.
//!
//! A function that takes `by` works on the record for that value, or with `None` on memory's own.

use super::check::{Check, Facts};
use super::counter::is_valid_counter;
use super::decimal::Decimal;
use super::field;
use super::key::Key;
use super::pending::is_valid_pending;
use super::text::Text;
use super::value::{Kind, Value};

/// The most keys that memory holds.
pub const MAX_KEYS: usize = 1024;
/// No key is added once the others take this many bytes, which is half of what a request may.
const MAX_BYTES_OF_KEYS: usize = 512 << 10;
/// How long a key keeps a phase that nothing uses.
pub const PHASE_LIFE_MS: u64 = 30 * 24 * 3600 * 1000;

/// Whether any record may have this member.
fn is_valid_member(name: Text<'_>, value: Value<'_>) -> bool {
    if name.is("phase") {
        value.is(Kind::String)
    } else if name.is("counters") {
        let mut counters = value.members();
        value.is(Kind::Object) && counters.all(|(_, counter)| is_valid_counter(counter))
    } else {
        name.is("pending") && is_valid_pending(value)
    }
}

fn is_valid_keyed_record((key, record): (Text<'_>, Value<'_>)) -> bool {
    let is_valid = |(name, value): (Text<'_>, Value<'_>)| {
        if name.is("used") || name.is("until") {
            value.amount().is_some()
        } else {
            is_valid_member(name, value)
        }
    };
    Key::read(key).is_some() && record.is(Kind::Object) && record.members().all(is_valid)
}

fn is_valid_at_top((name, value): (Text<'_>, Value<'_>)) -> bool {
    if name.is("format") {
        value.same(Value::Integer(1))
    } else if name.is("keys") {
        value.is(Kind::Object) && value.members().all(is_valid_keyed_record)
    } else {
        is_valid_member(name, value)
    }
}

/// Whether a key's record still counts. One that does not is read as empty, and is not written again.
pub(super) fn is_live(record: Value<'_>, now: Decimal) -> bool {
    record.members().any(|(name, value)| {
        let life = if name.is("used") {
            Decimal::from_millis(PHASE_LIFE_MS)
        } else {
            Decimal::ZERO
        };
        // `used` and `until` are the only numbers in it.
        value.amount().is_some_and(|time| time.plus(life) > now)
    })
}

impl<'a, F: Facts<'a>> Check<'a, '_, F> {
    /// Whether `memory` is left out, or is something that a decision could have returned.
    pub fn memory_is_valid(&self) -> bool {
        let memory = self.get(field::MEMORY);
        if matches!(memory, Value::Absent | Value::Null) {
            return true;
        }
        memory.is(Kind::Object) && memory.members().all(is_valid_at_top)
    }

    /// The request's time, exactly as it is spelled.
    pub(super) fn exact_now(&self) -> Decimal {
        self.get(field::NOW).amount().unwrap_or_default()
    }

    /// The name and the record of each key that is live.
    pub(super) fn live_keys(&self) -> impl Iterator<Item = (Text<'a>, Value<'a>)> + use<'a, F> {
        let now = self.exact_now();
        let keys = self.get(field::MEMORY).member("keys").members();
        keys.filter(move |(_, record)| is_live(*record, now))
    }

    /// The record of this key, or memory's own. It is absent if the key is not live.
    pub(super) fn record_of(&self, key: Option<Key>) -> Value<'a> {
        let memory = self.get(field::MEMORY);
        let Some(key) = key else { return memory };
        let mut keys = memory.member("keys").members();
        match keys.find(|(name, _)| key.is(*name)) {
            Some((_, record)) if is_live(record, self.exact_now()) => record,
            _ => Value::Absent,
        }
    }

    pub(super) fn record(&self, by: Option<Value<'_>>) -> Value<'a> {
        key_of(by).map_or(Value::Absent, |key| self.record_of(key))
    }

    /// Whether memory has the key of this value, or has room for it and for `others` more.
    pub fn has_room(&self, by: Value<'_>, others: u32) -> bool {
        if Key::of(by).is_none() || self.record(Some(by)).exists() {
            return true;
        }
        let (count, bytes) = self
            .live_keys()
            .fold((0, 0), |(count, bytes), (_, record)| {
                (count + 1, bytes + record.size())
            });
        count + (others as usize) < MAX_KEYS && bytes < MAX_BYTES_OF_KEYS
    }

    /// The phase in the record, or `initial` if there is none.
    pub fn phase(&self, by: Option<Value<'_>>, initial: &'a str) -> Value<'a> {
        let phase = self.record(by).member("phase");
        if phase.exists() {
            phase
        } else {
            Value::text(initial)
        }
    }
}

/// The key that `by` stands for. The outer `None` means that it is a value which cannot be a key.
pub(super) fn key_of(by: Option<Value<'_>>) -> Option<Option<Key>> {
    match by {
        Some(value) => Key::of(value).map(Some),
        None => Some(None),
    }
}
