//! The operations that command lines and tool calls come to.
#![allow(clippy::unwrap_used)]

#[cfg(unix)]
mod bash;
mod code;
mod disks;
mod downloads;
mod flow;
mod folders;
mod launching;
mod limits;
mod network;
mod paths;
mod powershell;
mod status;
mod support;
mod syntax;
mod tools;
mod words;
