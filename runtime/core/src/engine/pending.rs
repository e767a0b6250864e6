//! Moves that wait for a result: `from a -> b on success`.
//!
//! A record holds one as `{"task": KEY, "from": KEY, "to": "b"}`. `task` is the key of the call's
//! `task_id`, and `from` that of its recipient.

use super::check::{Check, Facts};
use super::field::{self, Field};
use super::key::Key;
use super::memory::key_of;
use super::next_memory::Part;
use super::value::{Kind, Value};

/// The `sender_id` under which a host reports how a call has ended.
pub const HOST_SENDER: &str = "host";

pub(super) fn is_valid_pending(pending: Value<'_>) -> bool {
    let is_known = |name: Value<'_>| {
        ["task", "from", "to"]
            .iter()
            .any(|known| name.is_text(known))
    };
    stored_key(pending, "task").is_some()
        && pending.member("to").is(Kind::String)
        && !pending.stray_key(is_known).exists()
}

fn stored_key(pending: Value<'_>, name: &str) -> Option<Key> {
    match pending.member(name) {
        Value::Text(text) => Key::read(text),
        _ => None,
    }
}

/// Who sent a result, and for which task.
#[derive(Clone, Copy)]
struct Report {
    task: Key,
    sender: Key,
    is_from_host: bool,
}

impl Report {
    /// The phase that the record's pending move leads to, if it waits for this report.
    fn awaited_by(self, record: Value<'_>) -> Option<Value<'_>> {
        let pending = record.member("pending");
        let is_trusted = self.is_from_host || stored_key(pending, "from") == Some(self.sender);
        (is_trusted && stored_key(pending, "task") == Some(self.task)).then(|| pending.member("to"))
    }
}

impl<'a, F: Facts<'a>> Check<'a, '_, F> {
    fn key_at(&self, field: Field) -> Option<Key> {
        Key::of(self.get(field))
    }

    /// Makes the move to `phase` wait for the result of this request's task.
    pub fn hold_move(&mut self, by: Option<Value<'_>>, phase: Value<'_>) {
        let (Some(key), Some(task), Value::Text(phase)) =
            (key_of(by), self.key_at(field::TASK_ID), phase)
        else {
            return;
        };
        // A sender that addresses itself may not vouch for its own call.
        let sender = self.key_at(field::SENDER_ID);
        let recipient = self.key_at(field::RECIPIENT_ID);
        let out = self.decision.edits.add(key, Part::Pending);
        out.push_str("{\"task\":\"");
        task.write(out);
        if let Some(recipient) = recipient.filter(|recipient| Some(*recipient) != sender) {
            out.push_str("\",\"from\":\"");
            recipient.write(out);
        }
        out.push_str("\",\"to\":");
        phase.write_json(out);
        out.push('}');
    }

    /// The key of each record whose pending move waits for this message, and where that move leads.
    fn awaiting_records(&self) -> impl Iterator<Item = (Option<Key>, Value<'a>)> + use<'a, F> {
        let report = self.report();
        let own = (None, self.get(field::MEMORY));
        let keyed = self.live_keys().map(|(name, record)| (Some(name), record));
        core::iter::once(own)
            .chain(keyed)
            .filter_map(move |(name, record)| {
                let phase = report?.awaited_by(record)?;
                Some((name.and_then(Key::read), phase))
            })
    }

    fn report(&self) -> Option<Report> {
        self.get(field::TYPE).is_text("result").then_some(Report {
            task: self.key_at(field::TASK_ID)?,
            sender: self.key_at(field::SENDER_ID)?,
            is_from_host: self.get(field::SENDER_ID).is_text(HOST_SENDER),
        })
    }

    /// Whether this message is a result that a pending move waits for.
    pub fn is_awaited(&self) -> bool {
        self.awaiting_records().next().is_some()
    }

    /// Ends each pending move that waits for this result. The move is made if the task has completed.
    pub fn settle(&mut self) {
        let has_completed = self.get(field::TASK_STATE).is_text("completed");
        for (key, phase) in self.awaiting_records() {
            self.decision.edits.add(key, Part::Pending);
            if has_completed {
                self.decision.edits.set_phase(key, phase);
            }
        }
    }
}
