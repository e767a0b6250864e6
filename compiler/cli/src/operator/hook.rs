//! `skillc hook`.

use std::io::{self, Read};

use skillguard_compiler::report::printable;
use skillguard_format::Verdict;
use skillguard_format::spelling::quoted;
use skillguard_hosts::hook::{self, Caller, Handling, MAX_INPUT_BYTES};
use skillguard_hosts::local::{Attempt, LocalHost};
use skillguard_hosts::operator::Home;

use super::working_folder;
use crate::arguments::operator::Hook;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(arguments: &Hook, terminal: &mut Terminal) -> CommandResult {
    if let Some(command) = &arguments.command {
        return try_command(&Home::locate(arguments.home.as_deref())?, command, terminal);
    }
    let caller = Caller {
        agent: arguments.host.ok_or("no host is named")?,
        blocks_by_status: arguments.block_by_status,
    };
    caller.keep_deadline();
    let reply = caller.fail_closed(|| {
        let input = io::read_to_string(io::stdin().take(MAX_INPUT_BYTES))
            .map_err(|error| format!("the host's message cannot be read: {error}"))?;
        let home = Home::locate(arguments.home.as_deref())?;
        hook::answer(&home, caller, input.trim_start_matches('\u{feff}'))
    });
    Ok(if reply.print() {
        Status::CouldNotRun
    } else {
        Status::Fine
    })
}

fn try_command(home: &Home, command: &str, terminal: &mut Terminal) -> CommandResult {
    let config = home.config()?;
    let cwd = working_folder()?;
    let skills = home.skills(&config)?;
    let local = LocalHost {
        home,
        config: &config,
        name: "try",
    };
    let mut say = |line: String| terminal.line(printable(&line));
    let verdict = match hook::try_command(&local, &skills, command, &cwd)? {
        Handling::Passed => {
            say("pass: no binding concerns it".to_owned());
            Verdict::Allow
        }
        Handling::Refused(why) => {
            say(format!("deny: {why}"));
            Verdict::Deny
        }
        Handling::Decided(attempts, result) => {
            for (Attempt { skill, call }, decision) in attempts.iter().zip(&result.decisions) {
                let verdict = decision.verdict().name();
                let action = quoted(&call.action);
                say(format!(
                    "{verdict}: {action} of {}, with {}",
                    skill.name, call.args
                ));
                for line in decision.lines() {
                    say(format!("  {line}"));
                }
            }
            result.verdict
        }
    };
    Ok(Status::fine_if(verdict == Verdict::Allow))
}
