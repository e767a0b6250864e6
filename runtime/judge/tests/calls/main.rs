//! What each command line is taken for: which actions it meets, and whether it is refused outright.
#![allow(clippy::unwrap_used)]

mod activities;
#[cfg(unix)]
mod bash;
mod commands;
mod decisions;
mod disk;
#[cfg(unix)]
mod generator;
mod on_disk;
mod paths;
mod programs;
mod protection;
mod requests;
mod rules;
mod support;
mod templates;
mod tools;
