//! The parts of a request that every policy reads. A policy numbers its own after these.

/// A place in the request, by its position in the policy's table of fields.
pub type Field = u32;

/// The request itself.
pub const ROOT: Field = 0;
/// A field that never holds a value.
pub const NOWHERE: Field = 1;
pub const ENVELOPE: Field = 2;
pub const STATE: Field = 3;
pub const NOW: Field = 4;
pub const MEMORY: Field = 5;
pub const HOLES: Field = 6;
pub const CONFIRMED: Field = 7;
pub const ID: Field = 8;
pub const TYPE: Field = 9;
pub const SENDER_ID: Field = 10;
pub const PAYLOAD: Field = 11;
pub const VERSION: Field = 12;
pub const TIMESTAMP: Field = 13;
pub const RECIPIENT_ID: Field = 14;
pub const TASK_ID: Field = 15;
pub const CONTEXT_ID: Field = 16;
pub const HOP_COUNT: Field = 17;
pub const TASK_STATE: Field = 18;
pub const AGENT_STATE: Field = 19;
/// `envelope.payload.action`
pub const ACTION: Field = 20;

/// The parent and key of each field above, in order.
pub const BUILT_IN: [(Field, &str); 21] = [
    (NOWHERE, "request"),
    (NOWHERE, "nowhere"),
    (ROOT, "envelope"),
    (ROOT, "state"),
    (ROOT, "now"),
    (ROOT, "memory"),
    (ROOT, "holes"),
    (ROOT, "confirmed"),
    (ENVELOPE, "id"),
    (ENVELOPE, "type"),
    (ENVELOPE, "sender_id"),
    (ENVELOPE, "payload"),
    (ENVELOPE, "v"),
    (ENVELOPE, "timestamp"),
    (ENVELOPE, "recipient_id"),
    (ENVELOPE, "task_id"),
    (ENVELOPE, "context_id"),
    (ENVELOPE, "hop_count"),
    (ENVELOPE, "task_state"),
    (ENVELOPE, "agent_state"),
    (PAYLOAD, "action"),
];
