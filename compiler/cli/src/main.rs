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

use crate::terminal::{Status, Terminal};

fn main() -> ExitCode {
    let command = arguments::Skillc::parse().command;
    let mut terminal = Terminal::new();
    let status = commands::run(command, &mut terminal).unwrap_or_else(|why| terminal.give_up(&why));
    let status = terminal.finish().map_or_else(|why| terminal.give_up(&why), |()| status);
    ExitCode::from(match status {
        Status::Fine => 0,
        Status::Findings => 1,
        Status::CouldNotRun => 2,
    })
}
