//! The language server, over standard input and output.

mod client;
mod completion;
mod diagnostics;
mod navigation;
mod real;
mod robustness;
