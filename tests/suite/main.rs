//! End-to-end suites, in one binary so that they link once.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]

extern crate alloc;

mod action;
mod activities;
mod allocation;
mod audit;
mod backends;
mod brute_force;
mod build;
mod commands;
mod diff;
mod differential;
mod docs;
mod editor;
mod embedding;
mod enforcement;
mod examples;
mod findings;
mod fuzzed;
mod guard;
mod host_diff;
mod kernel_floats;
mod keyed_memory;
mod links;
mod memory;
mod paper;
mod random;
mod released;
mod requests;
mod semantics;
mod short_rules;
mod state;
mod support;
mod tools;
mod windows;
