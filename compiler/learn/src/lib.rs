//! Policies from what happened: [`learn()`] writes one from traces, and [`evolve`] tightens one.
//!
//! Both write source, have the compiler check it, and replay the traces under it. Whatever goes into
//! that source comes from a copy of the traces without their secrets.
//!
//! This crate serves the `skillc` binary, and is not a stable interface.

mod allowed;
mod commands;
mod compile;
mod corpus;
mod deeds;
pub mod evolve;
mod examples;
mod fields;
mod folders;
mod learn;
mod masking;
mod names;

pub use compile::Place;
pub use learn::{Learnt, learn};
