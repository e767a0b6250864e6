//! What a Skillguard policy means: reading a request, the operators, and the driver that turns
//! failed clauses into a decision.
//!
//! The interpreter, generated crates and the WASM kernel all run this code. Generated crates carry
//! a copy of `engine/`, so only the kernel's code in that folder may name `crate::`. They ask only for
//! the 2024 edition, so that folder also does without later features, such as chains of `if let`.
//!
//! This crate serves skillc's own back ends and is not a stable interface. Programs use a generated
//! crate, or `skillguard_format::Evaluator`.
#![no_std]
#![deny(clippy::indexing_slicing, clippy::string_slice)]

extern crate alloc;

mod engine;
pub use engine::*;

#[cfg(feature = "sources")]
macro_rules! sources {
    ($($file:literal),*) => { &[$(($file, include_str!(concat!("engine/", $file)))),*] };
}

/// The name and text of each file in `engine/`.
#[cfg(feature = "sources")]
pub const SOURCES: &[(&str, &str)] = sources![
    "address.rs",
    "check.rs",
    "content.rs",
    "counter.rs",
    "decimal.rs",
    "decision.rs",
    "driver.rs",
    "envelope.rs",
    "field.rs",
    "flaw.rs",
    "glob.rs",
    "guesses.rs",
    "items.rs",
    "key.rs",
    "mail.rs",
    "memory.rs",
    "mod.rs",
    "names.rs",
    "next_memory.rs",
    "number.rs",
    "path.rs",
    "pattern.rs",
    "pending.rs",
    "reader.rs",
    "scan.rs",
    "sha256.rs",
    "slot.rs",
    "sort.rs",
    "spelling.rs",
    "text.rs",
    "time.rs",
    "url.rs",
    "value.rs"
];
