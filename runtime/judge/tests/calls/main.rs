//! What each command line is taken for: which actions it meets, and whether it is refused outright.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod bash;
mod commands;
#[cfg(unix)]
mod generator;
mod paths;
mod protection;
mod requests;
mod support;
