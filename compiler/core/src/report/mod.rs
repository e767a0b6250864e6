//! Diagnostics written out for people and for programs.

mod human;
mod json;

pub use human::{cite, human, printable};
pub use json::json;
