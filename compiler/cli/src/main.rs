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
    // The hook runs before each of an agent's tool calls, so it does not set up every other command.
    let command = match std::env::args_os().nth(1).is_some_and(|first| first == "hook") {
        true => {
            let words = ["skillc hook".into()].into_iter().chain(std::env::args_os().skip(2));
            arguments::Command::Operator(operator::arguments::Command::Hook(Parser::parse_from(words)))
        }
        false => arguments::Skillc::parse().command,
    };
    let mut terminal = Terminal::new();
    let status = commands::run(command, &mut terminal).unwrap_or_else(|why| terminal.give_up(&why));
    let status = terminal.finish().map_or_else(|why| terminal.give_up(&why), |()| status);
    ExitCode::from(match status {
        Status::Fine => 0,
        Status::Findings => 1,
        Status::CouldNotRun => 2,
    })
}
