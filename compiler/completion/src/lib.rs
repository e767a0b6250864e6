//! Completion, and the words and descriptions that hover shares with it. The language server and
//! the npm package both use it, so it does no I/O and builds for wasm32.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod completion;
mod cursor;
pub mod describe;
pub mod markdown;
pub mod positions;
pub mod vocabulary;

pub use completion::complete;
pub use cursor::Cursor;
