//! Writes the memory that an allowed request leaves behind.
//!
//! A rule's steps first note their [`Edits`], since several may concern one key. `finish_memory` then
//! lays them over the stored memory.

use alloc::string::String;
use alloc::vec::Vec;

use super::check::{Check, Facts};
use super::decimal::Decimal;
use super::field;
use super::key::Key;
use super::memory::key_of;
use super::text::push;
use super::value::Value;

/// What an edit replaces in a record.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Part {
    Phase,
    /// An edit with no JSON removes the pending move.
    Pending,
    /// The edit's JSON is an object with this one counter. Its window is empty at `until`.
    Counter {
        until: Decimal,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Edit {
    key: Option<Key>,
    part: Part,
    /// Where its JSON starts. It ends where that of the next edit starts.
    start: usize,
}

/// The changes that one request makes to memory. Of two to one part, the later holds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Edits {
    list: Vec<Edit>,
    json: String,
}

impl Edits {
    /// Starts an edit, and gives the buffer to append its JSON to.
    pub(super) fn add(&mut self, key: Option<Key>, part: Part) -> &mut String {
        let start = self.json.len();
        self.list.push(Edit { key, part, start });
        &mut self.json
    }

    pub(super) fn set_phase(&mut self, key: Option<Key>, phase: Value<'_>) {
        copy(phase, self.add(key, Part::Phase));
    }

    /// The edits of one record, in order, each with its value.
    fn of(&self, key: Option<Key>) -> impl Iterator<Item = (Part, Value<'_>)> {
        let edits = self.list.iter().enumerate();
        edits
            .filter(move |(_, edit)| edit.key == key)
            .map(|(position, edit)| {
                let next = self.list.get(position + 1);
                let end = next.map_or(self.json.len(), |next| next.start);
                (
                    edit.part,
                    Value::json(self.json.get(edit.start..end).unwrap_or("")),
                )
            })
    }

    /// Each key that has an edit, once.
    fn keys(&self) -> impl Iterator<Item = Key> {
        self.list.iter().enumerate().filter_map(|(position, edit)| {
            let mut earlier = self.list.iter().take(position);
            edit.key
                .filter(|_| earlier.all(|other| other.key != edit.key))
        })
    }
}

/// A stored record, with its edits laid over it.
struct Record<'r> {
    edits: &'r Edits,
    key: Option<Key>,
    stored: Value<'r>,
}

impl<'r> Record<'r> {
    /// The phase or the pending move, whose member has this name.
    fn part(&self, wanted: Part, name: &str) -> Value<'r> {
        let edits = self.edits.of(self.key).filter(|(part, _)| *part == wanted);
        edits
            .last()
            .map_or_else(|| self.stored.member(name), |(_, value)| value)
    }

    /// Writes the charged counters, and then the others.
    fn write_counters(&self, out: &mut String) {
        let charged = || {
            let edits = self.edits.of(self.key);
            let of_counters = edits.filter(|(part, _)| matches!(part, Part::Counter { .. }));
            of_counters.filter_map(|(_, object)| object.members().next())
        };
        let stored = self.stored.member("counters").members();
        let others = stored.filter(|(name, _)| !charged().any(|(other, _)| other.same(*name)));
        start_member(out, Value::text("counters"));
        push(out, '{');
        for (name, entries) in charged().chain(others) {
            start_member(out, Value::Text(name));
            copy(entries, out);
        }
        push(out, '}');
    }

    /// Writes a key's record as a member, unless it holds nothing but the `initial` phase.
    fn write_keyed(&self, key: Key, initial: &str, now: Decimal, out: &mut String) {
        let stored_time = |name| self.stored.member(name).amount().unwrap_or_default();
        let (mut used, mut until) = (stored_time("used"), stored_time("until"));
        for (part, _) in self.edits.of(self.key) {
            match part {
                Part::Phase | Part::Pending => used = now,
                Part::Counter { until: end } => until = until.max(end),
            }
        }
        let phase = match self.part(Part::Phase, "phase") {
            phase if phase.is_text(initial) => Value::Absent,
            phase => phase,
        };
        let pending = self.part(Part::Pending, "pending");
        let has_phase = phase.exists() || pending.exists();
        if !has_phase && until <= now {
            return;
        }
        out.push_str(if out.ends_with('{') { "\"" } else { ",\"" });
        key.write(out);
        out.push_str("\":{");
        if has_phase {
            start_member(out, Value::text("used"));
            used.write(out);
            write_member(out, "phase", phase);
            write_member(out, "pending", pending);
        }
        if until > now {
            start_member(out, Value::text("until"));
            until.write(out);
            self.write_counters(out);
        }
        push(out, '}');
    }
}

impl<'a, F: Facts<'a>> Check<'a, '_, F> {
    /// Notes that the request has used the record's phase, which is `phase`.
    pub fn keep_phase(&mut self, by: Option<Value<'_>>, phase: Value<'_>) {
        if let Some(key) = key_of(by) {
            self.decision.edits.set_phase(key, phase);
        }
    }

    /// Moves the record to `phase`, which cancels its pending move.
    pub fn move_phase(&mut self, by: Option<Value<'_>>, phase: Value<'_>) {
        if let Some(key) = key_of(by) {
            self.decision.edits.set_phase(key, phase);
            self.decision.edits.add(key, Part::Pending);
        }
    }

    /// Writes the next memory. `initial` is the policy's first phase, which no key has to store.
    pub fn finish_memory(&mut self, initial: &str) {
        let mut out = core::mem::take(&mut self.decision.memory);
        let own = Record {
            edits: &self.decision.edits,
            key: None,
            stored: self.get(field::MEMORY),
        };
        out.push_str("{\"format\":1");
        write_member(&mut out, "phase", own.part(Part::Phase, "phase"));
        write_member(&mut out, "pending", own.part(Part::Pending, "pending"));
        own.write_counters(&mut out);
        self.write_keys(initial, &mut out);
        push(&mut out, '}');
        self.decision.memory = out;
        self.decision.edits.list.clear();
        self.decision.edits.json.clear();
    }

    /// Writes the keys that have edits, and then the other live ones. With none it writes nothing.
    fn write_keys(&self, initial: &str, out: &mut String) {
        let edits = &self.decision.edits;
        let length_without_keys = out.len();
        out.push_str(",\"keys\":{");
        for key in edits.keys() {
            let record = Record {
                edits,
                key: Some(key),
                stored: self.record_of(Some(key)),
            };
            record.write_keyed(key, initial, self.exact_now(), out);
        }
        for (name, record) in self.live_keys() {
            if !edits.keys().any(|key| key.is(name)) {
                start_member(out, Value::Text(name));
                copy(record, out);
            }
        }
        if out.ends_with('{') {
            out.truncate(length_without_keys);
        } else {
            push(out, '}');
        }
    }
}

/// Appends a member's name and colon to the object that is being written.
fn start_member(out: &mut String, name: Value<'_>) {
    if !out.ends_with('{') {
        push(out, ',');
    }
    copy(name, out);
    push(out, ':');
}

/// Appends a member, unless its value is absent.
fn write_member(out: &mut String, name: &str, value: Value<'_>) {
    if value.exists() {
        start_member(out, Value::text(name));
        copy(value, out);
    }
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
    // Memory that a decision returned has none, so it can be taken whole.
    if !json.bytes().any(|byte| byte <= b' ') {
        return out.push_str(json);
    }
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
