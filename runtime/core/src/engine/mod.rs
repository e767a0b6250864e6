//! The Skillguard evaluator.
//!
//! `driver` takes a request from its bytes to a `decision`. On the way, `reader` finds the policy's
//! fields in the JSON, `envelope` applies the rules that every message must meet, and the policy's
//! clauses run against a `check`. Their operators are the methods of `Value`.
//!
//! Much is forced inline, so that a typed request's fields fold into its clauses. The WASM kernel has
//! no typed requests, and keeps one copy of the largest of those functions.

mod address;
mod check;
mod content;
mod counter;
mod decimal;
mod decision;
mod driver;
pub mod envelope;
pub mod field;
mod flaw;
mod glob;
mod guesses;
mod items;
mod key;
mod mail;
mod memory;
mod names;
mod next_memory;
mod number;
mod path;
pub mod pattern;
mod pending;
mod reader;
mod scan;
mod sha256;
mod slot;
mod sort;
mod spelling;
mod text;
mod time;
mod url;
mod value;

pub use check::{Check, Facts};
pub use decimal::Decimal;
pub use decision::{Decision, Failure, Verdict};
pub use driver::{
    ENVELOPE_ROUTINE, EVENT_ROUTINE, Engine, FIRST_ACTION_ROUTINE, Rules, Unexplained, judge,
    judge_quietly,
};
pub use field::Field;
pub use flaw::{Flaw, FlawKind};
pub use items::Items;
pub use key::Key;
pub use memory::{MAX_KEYS, PHASE_LIFE_MS};
pub use pending::HOST_SENDER;
pub use reader::{MAX_REQUEST_BYTES, Parsed, validate};
pub use scan::MAX_DEPTH;
pub use text::Text;
pub use time::{LAST_SECOND, TimeForm};
pub use value::{Kind, Value};
