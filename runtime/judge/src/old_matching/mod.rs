//! Which actions of a policy a command line or a tool call meets.

mod curl;
mod fit;
mod render;
mod resolve;
pub mod shell;
mod values;
mod word;

pub use curl::{HttpRequest, requests_of};
pub use render::command_lines;
pub use resolve::{Bindings, READERS};
pub use values::typed_arguments;
pub use word::{UNKNOWN, Word};
