//! Compiled Skillguard policies: load a bundle or a plain Skillguard file, and decide requests.
//!
//! ```
//! use skillguard_format::{Evaluator, Policy, Verdict};
//!
//! let plain = r#"{"action": "open", "guards": [{"field": "state.armed", "op": "eq", "value": false}]}"#;
//! let mut evaluator = Evaluator::new(&Policy::from_json(plain)?);
//! let request = br#"{"now": 0, "state": {"armed": true}, "envelope": {"id": "m", "type": "command",
//!     "sender_id": "a", "recipient_id": "b", "task_id": "t", "payload": {"action": "open"}}}"#;
//! let decision = evaluator.decide(request);
//! assert_eq!(decision.verdict(), Verdict::Deny);
//! # Ok::<(), skillguard_format::LoadError>(())
//! ```
//!
//! The hidden modules serve skillc's own crates, and are not a stable interface.

#[doc(hidden)]
pub mod binding;
#[doc(hidden)]
pub mod bundle;
#[doc(hidden)]
pub mod condition;
mod display;
mod format_1;
mod interpreter;
mod load;
#[doc(hidden)]
pub mod plain;
#[doc(hidden)]
pub mod program;
#[doc(hidden)]
pub mod shape;
#[doc(hidden)]
pub mod spelling;
mod validate;

pub use bundle::Policy;
pub use interpreter::Evaluator;
#[doc(hidden)]
pub use interpreter::counter_name;
pub use load::LoadError;
pub use skillguard_core::{Decision, Failure, Verdict};
