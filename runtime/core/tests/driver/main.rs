//! From bytes to a decision, under rules that are written by hand and not compiled from a policy.
#![allow(clippy::unwrap_used)]

mod decisions;
mod envelopes;
mod loops;
mod memory;
mod quiet;
mod reading;
mod rules;
mod support;
