//! `skillc`: arguments, files and the terminal. The work is done by the other crates.

mod arguments;
mod commands;
mod git;
mod operator;
mod output_folder;
mod policies;
mod requests;
mod terminal;

use std::process::ExitCode;

use clap::Parser;

use crate::operator::arguments::Hook;
use crate::terminal::{Status, Terminal};

fn main() -> ExitCode {
    // The hook runs before each of an agent's tool calls, so it does not set up every other command.
    let command = match Hook::registered(&Vec::from_iter(std::env::args_os().skip(1))) {
        Some(hook) => arguments::Command::Operator(operator::arguments::Command::Hook(hook)),
        None => arguments::Skillc::parse().command,
    };
    let mut terminal = Terminal::new();
    let status = commands::run(command, &mut terminal).unwrap_or_else(|why| terminal.give_up(&why));
    let status = terminal
        .finish()
        .map_or_else(|why| terminal.give_up(&why), |()| status);
    ExitCode::from(match status {
        Status::Fine => 0,
        Status::Findings => 1,
        Status::CouldNotRun => 2,
    })
}
