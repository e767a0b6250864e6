//! Turns what an agent is about to do into the actions of a policy. It runs nothing.
//!
//! This crate serves skillc's own crates, and is not a stable interface.

mod call;
mod curl;
mod fit;
mod render;
mod resolve;
pub mod shell;
mod values;
mod word;

pub use call::Call;
pub use curl::{HttpRequest, requests_of};
pub use render::command_lines;
pub use resolve::{Bindings, READERS};
pub use values::typed_arguments;
pub use word::{UNKNOWN, Word};
