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
pub const AGENT_STATES: [&str; 4] = ["online", "offline", "busy", "error"];

/// Keys of an earlier envelope format, each with what took its place.
pub const LEGACY_KEYS: [(&str, &str); 3] = [
    ("correlation_id", "task_id"),
    ("message_type", "type"),
    ("causation_id", "context_id"),
];

fn bit(field: Field) -> u32 {
    1 << field
}

/// Whether the envelope is valid. If not, the decision says why.
#[inline(always)]
pub(super) fn accept<'a, F: Facts<'a>>(check: &mut Check<'a, '_, F>) -> bool {
    if !check.get(field::ENVELOPE).is(Kind::Object) {
        check
            .fail(Verdict::Deny, "envelope")
            .say("the request needs an envelope, which is an object");
        return false;
    }
    if let Some(key) = check.facts.stray_envelope_key() {
        let reason = check.fail(Verdict::Deny, "envelope");
        reason
            .say("the envelope may not have the key ")
            .say_value(Value::Text(key));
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
    reason
        .say("envelope.")
        .say(key)
        .say(" is ")
        .say_value(value)
        .say(" (")
        .say(needs)
        .say(")");
    false
}

#[inline(always)]
fn first_fault<'a, F: Facts<'a>>(check: &Check<'a, '_, F>) -> Option<(Field, &'static str)> {
    let mut present = 0;
    macro_rules! when_present {
        ($field:expr, $needs:literal, |$value:ident| $valid:expr) => {
            let $value = check.get($field);
            if $value.exists() {
                present |= bit($field);
                if !$valid {
                    return Some(($field, $needs));
                }
            }
        };
    }
    let one_of = |value: Value<'_>, names: &[&str]| names.iter().any(|name| value.is_text(name));
    let string_or_number = |value: Value<'_>| value.is(Kind::String) || value.is(Kind::Number);
    when_present!(field::ID, "needs a string", |value| value.is(Kind::String));
    when_present!(field::SENDER_ID, "needs a string", |value| value
        .is(Kind::String));
    when_present!(field::PAYLOAD, "needs an object", |value| value
        .is(Kind::Object));
    when_present!(field::VERSION, "needs a string or a number", |value| {
        string_or_number(value)
    });
    when_present!(field::TIMESTAMP, "needs a string or a number", |value| {
        string_or_number(value)
    });
    when_present!(field::RECIPIENT_ID, "needs a string", |value| value
        .is(Kind::String));
    when_present!(field::TASK_ID, "needs a string", |value| value
        .is(Kind::String));
    when_present!(field::CONTEXT_ID, "needs a string", |value| value
        .is(Kind::String));
    when_present!(field::HOP_COUNT, "needs a whole number from 0", |value| {
        value.is(Kind::Integer) && Value::Integer(0).at_most(value)
    });
    when_present!(field::TASK_STATE, "needs a known task state", |value| {
        one_of(value, &TASK_STATES)
    });
    when_present!(field::AGENT_STATE, "needs a known agent state", |value| {
        one_of(value, &AGENT_STATES)
    });

    let first = |fields: &[Field], when: bool| {
        fields
            .iter()
            .copied()
            .find(|&f| (present & bit(f) != 0) == when)
    };
    if let Some(field) = first(&[field::ID, field::SENDER_ID, field::PAYLOAD], false) {
        return Some((field, "every envelope needs it"));
    }
    let name = check.get(field::TYPE);
    // Nearly every message is a command, and the optimiser can then fold the rest away.
    let [command, others @ ..] = &MESSAGE_TYPES;
    let message = if name.is_text(command.name) {
        Some(command)
    } else {
        others.iter().find(|message| name.is_text(message.name))
    };
    let Some(message) = message else {
        return Some((field::TYPE, "needs a known message type"));
    };
    let missing =
        first(message.requires, false).map(|field| (field, "this type of message needs it"));
    missing.or_else(|| {
        Some((
            first(message.forbids, true)?,
            "this type of message may not have it",
        ))
    })
}
