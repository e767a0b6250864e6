//! The commands that enforce policies, and those that manage the operator's folder.

pub mod arguments;
mod enable;
mod grants;
mod hook;
mod run;
mod status;

use skillguard_hosts::mcp;
use skillguard_hosts::operator::Home;

use self::arguments::Command;
use crate::terminal::{Status, Terminal};

pub fn run(command: Command, terminal: &mut Terminal) -> Result<Status, String> {
    let home = || Home::locate(None);
    match command {
        Command::Enable(arguments) => enable::enable(&home()?, &arguments, terminal),
        Command::Disable { skill, .. } => enable::disable(&home()?, &skill, terminal),
        Command::Status => status::status(&home()?, terminal),
        Command::Log { last, format } => status::log(&home()?, last, format, terminal),
        Command::Lease { command } => grants::lease(&home()?, command, terminal),
        Command::Approve { id, deny } => grants::approve(&home()?, id.as_deref(), !deny, terminal),
        Command::Run(arguments) => run::run(&home()?, &arguments, terminal),
        Command::Hook(arguments) => hook::run(&arguments, terminal),
        Command::Mcp { name, server } => Ok(Status::fine_if(
            mcp::proxy(&home()?, name.as_deref(), &server)? == 0,
        )),
        Command::Gate { print_config: None } => {
            skillguard_gate::serve(&home()?).map(|()| Status::Fine)
        }
        Command::Gate {
            print_config: Some(senders),
        } => {
            terminal.print(skillguard_gate::server_config(
                &home()?.config()?,
                &senders,
            )?);
            Ok(Status::Fine)
        }
    }
}
