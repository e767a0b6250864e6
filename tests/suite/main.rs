//! End-to-end suites, in one binary so that they link once.
#![allow(clippy::expect_used, clippy::panic, clippy::unwrap_used)]


mod backends;
mod brute_force;
mod build;
mod commands;
mod diff;
mod differential;
mod docs;
mod editor;
mod examples;
mod findings;
mod memory;
mod paper;
mod random;
mod requests;
mod semantics;
mod support;
mod tools;
