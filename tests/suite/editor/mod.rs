//! The language server, over standard input and output.

mod client;
mod completion;
mod diagnostics;
mod many_files;
mod navigation;
mod protocol;
mod real;
mod rename;
mod robustness;
mod views;
