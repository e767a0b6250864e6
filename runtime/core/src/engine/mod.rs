//! The Skillguard evaluator.

mod check;
mod content;
mod decimal;
mod decision;
mod driver;
pub mod envelope;
pub mod field;
mod flaw;
mod memory;
mod names;
mod number;
mod pattern;
mod reader;
mod text;
mod time;
mod value;

pub use check::{Check, Facts};
pub use decimal::Decimal;
pub use decision::{Decision, Failure, Verdict};
pub use driver::{ENVELOPE_ROUTINE, EVENT_ROUTINE, Engine, FIRST_ACTION_ROUTINE, Rules, judge};
pub use field::Field;
pub use flaw::{Flaw, FlawKind};
pub use reader::{MAX_DEPTH, MAX_REQUEST_BYTES, Parsed, validate};
pub use text::Text;
pub use time::TimeForm;
pub use value::{Items, Kind, Value};
