//! Diagnostics written out for people and for programs.

mod human;
mod json;
mod sarif;

pub use human::{cite, human, printable};
pub use json::{json, with_place};
pub use sarif::{sarif_log, sarif_result};
