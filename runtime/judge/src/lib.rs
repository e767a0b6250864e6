//! Turns what an agent is about to do into the actions of a policy. It runs nothing.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod call;
mod matching;

pub use call::Call;
pub use matching::*;
