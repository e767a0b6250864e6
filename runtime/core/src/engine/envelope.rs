//! The rules that every envelope must meet.

use super::check::{Check, Facts};
use super::decision::Verdict;
use super::field::{self, Field};
use super::value::{Kind, Value};

/// A value of `envelope.type`, with the optional keys that it must and must not have.
pub struct MessageType {
    pub name: &'static str,
    pub requires: &'static [Field],
    pub forbids: &'static [Field],
}

const fn message(
    name: &'static str,
    requires: &'static [Field],
    forbids: &'static [Field],
) -> MessageType {
    MessageType {
        name,
        requires,
        forbids,
    }
}

/// Every value of `envelope.type`. The generated crate's enum `MessageType` has the same order.
pub const MESSAGE_TYPES: [MessageType; 10] = {
    use field::{AGENT_STATE, CONTEXT_ID, HOP_COUNT, RECIPIENT_ID, TASK_ID, TASK_STATE};
    [
        message("command", &[RECIPIENT_ID, TASK_ID], &[AGENT_STATE]),
        message("cancel", &[RECIPIENT_ID, TASK_ID], &[AGENT_STATE]),
        message(
            "delegation",
            &[RECIPIENT_ID, TASK_ID, CONTEXT_ID, HOP_COUNT],
            &[AGENT_STATE],
        ),
        message(
            "result",
            &[RECIPIENT_ID, TASK_ID, TASK_STATE],
            &[AGENT_STATE],
        ),
        message("task.progress", &[TASK_ID, TASK_STATE], &[AGENT_STATE]),
        message("status", &[AGENT_STATE], &[TASK_STATE]),
        message("register", &[], &[TASK_STATE, AGENT_STATE]),
        message("heartbeat", &[], &[TASK_STATE, AGENT_STATE]),
        message("log", &[], &[TASK_STATE, AGENT_STATE]),
        message("broadcast", &[], &[TASK_STATE, AGENT_STATE]),
    ]
};

/// Every value of `envelope.task_state`.
pub const TASK_STATES: [&str; 8] = [
    "submitted",
    "working",
    "input-required",
    "completed",
    "failed",
    "canceled",
    "rejected",
    "auth-required",
];
/// Every value of `envelope.agent_state`.
pub const AGENT_STATES: [&str; 4] = ["online", "offline", "busy", "error"];

/// Keys of an earlier envelope format, each with what took its place.
pub const LEGACY_KEYS: [(&str, &str); 3] = [
    ("correlation_id", "task_id"),
    ("message_type", "type"),
    ("causation_id", "context_id"),
];

/// Whether the envelope is valid. If not, the decision says why.
#[inline(always)]
pub(super) fn accept<'a, F: Facts<'a>>(check: &mut Check<'a, '_, F>) -> bool {
    if !check.get(field::ENVELOPE).is(Kind::Object) {
        let reason = check.fail(Verdict::Deny, "envelope");
        reason.say("the request needs an envelope, which is an object");
        return false;
    }
    if let Some(key) = check.facts.stray_envelope_key() {
        let reason = check.fail(Verdict::Deny, "envelope");
        reason.say("the envelope may not have the key ");
        reason.say_value(Value::Text(key));
        if let Some((_, successor)) = LEGACY_KEYS.iter().find(|(legacy, _)| key.is(legacy)) {
            reason.say(" (a legacy key; use ").say(successor).say(")");
        }
        return false;
    }
    let Some((field, needs)) = first_fault(check) else {
        return true;
    };
    let value = check.get(field);
    let key = field::BUILT_IN
        .get(field as usize)
        .map_or("", |(_, key)| key);
    let reason = check.fail(Verdict::Deny, "envelope");
    reason.say("envelope.").say(key).say(" is ");
    reason.say_value(value).say(" (").say(needs).say(")");
    false
}

/// A key of the envelope that breaks a rule, and what the rule needs.
type Fault = (Field, &'static str);

/// The first rule that the envelope breaks. Keys of the wrong type come before missing ones.
#[inline(always)]
fn first_fault<'a, F: Facts<'a>>(check: &Check<'a, '_, F>) -> Option<Fault> {
    let mut present = FieldSet::default();
    // This is a macro, and no loop over a table, so that each line folds to a few instructions.
    macro_rules! if_present {
        ($field:expr, $is_valid:ident, $needs:literal) => {
            let value = check.get($field);
            if value.exists() {
                present.insert($field);
                if !$is_valid(value) {
                    return Some(($field, $needs));
                }
            }
        };
    }
    if_present!(field::ID, is_string, "needs a string");
    if_present!(field::SENDER_ID, is_string, "needs a string");
    if_present!(field::PAYLOAD, is_object, "needs an object");
    if_present!(
        field::VERSION,
        is_text_or_number,
        "needs a string or a number"
    );
    if_present!(
        field::TIMESTAMP,
        is_text_or_number,
        "needs a string or a number"
    );
    if_present!(field::RECIPIENT_ID, is_string, "needs a string");
    if_present!(field::TASK_ID, is_string, "needs a string");
    if_present!(field::CONTEXT_ID, is_string, "needs a string");
    if_present!(field::HOP_COUNT, is_count, "needs a whole number from 0");
    if_present!(field::TASK_STATE, is_task_state, "needs a known task state");
    if_present!(
        field::AGENT_STATE,
        is_agent_state,
        "needs a known agent state"
    );

    if let Some(field) = present.first_lacking(&[field::ID, field::SENDER_ID, field::PAYLOAD]) {
        return Some((field, "every envelope needs it"));
    }
    let Some(message) = message_type(check.get(field::TYPE)) else {
        return Some((field::TYPE, "needs a known message type"));
    };
    if let Some(field) = present.first_lacking(message.requires) {
        return Some((field, "this type of message needs it"));
    }
    let forbidden = present.first_held(message.forbids)?;
    Some((forbidden, "this type of message may not have it"))
}

#[inline(always)]
fn message_type(name: Value<'_>) -> Option<&'static MessageType> {
    // Nearly every message is a command, and the optimiser can then fold the rest away.
    let [command, others @ ..] = &MESSAGE_TYPES;
    if name.is_text(command.name) {
        Some(command)
    } else {
        others.iter().find(|message| name.is_text(message.name))
    }
}

#[inline(always)]
fn is_string(value: Value<'_>) -> bool {
    value.is(Kind::String)
}

#[inline(always)]
fn is_object(value: Value<'_>) -> bool {
    value.is(Kind::Object)
}

#[inline]
fn is_text_or_number(value: Value<'_>) -> bool {
    value.is(Kind::String) || value.is(Kind::Number)
}

#[inline(always)]
fn is_count(value: Value<'_>) -> bool {
    value.is(Kind::Integer) && Value::Integer(0).at_most(value)
}

#[inline(always)]
fn is_task_state(value: Value<'_>) -> bool {
    is_one_of(value, &TASK_STATES)
}

#[inline(always)]
fn is_agent_state(value: Value<'_>) -> bool {
    is_one_of(value, &AGENT_STATES)
}

#[inline]
fn is_one_of(value: Value<'_>, names: &[&str]) -> bool {
    names.iter().any(|name| value.is_text(name))
}

/// A set of built-in fields, with one bit for each.
#[derive(Clone, Copy, Default)]
struct FieldSet(u32);

impl FieldSet {
    #[inline(always)]
    fn insert(&mut self, field: Field) {
        self.0 |= 1 << field;
    }

    #[inline(always)]
    fn holds(self, field: Field) -> bool {
        self.0 & (1 << field) != 0
    }

    #[inline(always)]
    fn first_held(self, fields: &[Field]) -> Option<Field> {
        fields.iter().copied().find(|field| self.holds(*field))
    }

    #[inline(always)]
    fn first_lacking(self, fields: &[Field]) -> Option<Field> {
        fields.iter().copied().find(|field| !self.holds(*field))
    }
}
