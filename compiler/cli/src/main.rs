//! `skillc`: arguments, files and the terminal. The work is done by the other crates.

mod arguments;
mod changes;
mod commands;
mod git;
mod operator;
mod output_folder;
mod policies;
mod requests;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::arguments::Skillc;
use crate::terminal::{Status, Terminal};

/// Checking a large policy makes a million small values, and the system's allocator spends a third of
/// the time on them.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    let command = Skillc::parse().command;
    let mut terminal = Terminal::new();
    let mut status =
        commands::run(command, &mut terminal).unwrap_or_else(|why| terminal.give_up(&why));
    if let Err(why) = terminal.finish() {
        status = terminal.give_up(&why);
    }
    ExitCode::from(match status {
        Status::Fine => 0,
        Status::Findings => 1,
        Status::CouldNotRun => 2,
        Status::OfCommand(code) => code,
    })
}
