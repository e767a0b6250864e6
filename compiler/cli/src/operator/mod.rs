//! The commands that enforce policies, and those that manage the operator's folder.

mod agents;
mod approve;
mod disable;
mod enable;
mod gaps;
mod hook;
mod lease;
mod log;
mod memory;
mod run;
mod sandbox;
mod source;
mod status;
mod traces;
mod update;
mod why;

use std::path::PathBuf;

use skillguard_compiler::closest;
use skillguard_format::spelling::quoted;
use skillguard_hosts::mcp;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::config::Config;

use crate::arguments::operator::Command;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(command: Command, terminal: &mut Terminal) -> CommandResult {
    let home = || Home::locate(None);
    match command {
        Command::Enable(arguments) => enable::run(&home()?, &arguments, terminal),
        Command::Disable { skill, .. } => disable::run(&home()?, &skill, terminal),
        Command::Status => status::run(&home()?, terminal),
        Command::Log(arguments) => log::run(&home()?, &arguments, terminal),
        Command::Why { id } => why::run(&home()?, id.as_deref(), terminal),
        Command::Label { id, label } => traces::label(&home()?, &id, &label, terminal),
        Command::Replay(arguments) => traces::replay::run(&home()?, &arguments, terminal),
        Command::Learn { traces } => traces::learn::run(&home()?, traces.as_deref(), terminal),
        Command::Evolve(arguments) => traces::evolve::run(&home()?, &arguments, terminal),
        Command::Lease { command } => lease::run(&home()?, command, terminal),
        Command::Approve { id: None, .. } => approve::list(&home()?, terminal),
        Command::Approve {
            id: Some(id),
            deny,
            seconds,
        } => approve::answer(&home()?, &id, !deny, seconds, terminal),
        Command::Run(arguments) => run::run(&home()?, &arguments, terminal),
        Command::Hook(arguments) => hook::run(&arguments, terminal),
        Command::Sandbox(arguments) => sandbox::run(&arguments, terminal),
        Command::Mcp { serve: true, .. } => mcp::serve(&home()?).map(|()| Status::Fine),
        Command::Mcp { name, server, .. } => {
            let exit_status = mcp::proxy(&home()?, name.as_deref(), &server)?;
            Ok(Status::fine_if(exit_status == 0))
        }
        Command::Gate { print_config } => {
            let home = home()?;
            match print_config {
                Some(senders) => {
                    terminal.print(skillguard_gate::server_config(&home, &senders)?);
                    if home.config()?.gate_settings()?.store_dir.is_none() {
                        terminal.tell(skillguard_gate::NO_STORE_DIR);
                    }
                }
                None => skillguard_gate::serve(&home)?,
            }
            Ok(Status::Fine)
        }
    }
}

/// The operator's settings, without making the folder for them.
fn settings_so_far(home: &Home) -> CommandResult<Config> {
    if home.config_path().exists() || skillguard_hosts::sandbox::is_inside() {
        home.config()
    } else {
        Ok(Config::default())
    }
}

fn working_folder() -> CommandResult<PathBuf> {
    std::env::current_dir().map_err(|error| format!("cannot tell the working folder: {error}"))
}

/// Says that an action is none of the `known` ones, and names the closest.
fn no_such_action(action: &str, known: &[&str]) -> String {
    let mut message = format!("no enabled skill has the action {}", quoted(action));
    if let Some(name) = closest(action, known) {
        message += &format!("; did you mean {}?", quoted(name));
    }
    message
}
