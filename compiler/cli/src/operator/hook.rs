//! `skillc hook`.

use std::io::{Read, Write};

use skillguard_compiler::report::printable;
use skillguard_format::Verdict;
use skillguard_format::spelling::quoted;
use skillguard_hosts::hook::{self, Handling, Host, MAX_INPUT_BYTES};
use skillguard_hosts::local::{Attempt, LocalHost};
use skillguard_hosts::operator::Home;

use super::arguments::Hook;
use crate::terminal::{Status, Terminal};

pub fn run(arguments: &Hook, terminal: &mut Terminal) -> Result<Status, String> {
    if let Some(command) = &arguments.command {
        return try_command(&Home::locate(arguments.home.as_deref())?, command, terminal);
    }
    let (text, status) = hook::fail_closed(|| {
        hook::keep_deadline();
        let (host, mut input) = (
            arguments
                .host
                .as_deref()
                .and_then(Host::named)
                .ok_or("no host is named")?,
            String::new(),
        );
        std::io::stdin()
            .take(MAX_INPUT_BYTES)
            .read_to_string(&mut input)
            .map_err(|error| format!("the host's message cannot be read: {error}"))?;
        let reply = hook::answer(
            &Home::locate(arguments.home.as_deref())?,
            host,
            input.trim_start_matches('\u{feff}'),
        )?;
        std::io::stdout()
            .write_all(reply.as_bytes())
            .map_err(|error| format!("its answer cannot be written: {error}"))?;
        Ok(String::new())
    });
    _ = std::io::stderr().write_all(text.as_bytes());
    Ok(if status == 0 {
        Status::Fine
    } else {
        Status::CouldNotRun
    })
}

fn try_command(home: &Home, command: &str, terminal: &mut Terminal) -> Result<Status, String> {
    let config = home.config()?;
    let cwd = std::env::current_dir()
        .map_err(|error| format!("cannot tell the working folder: {error}"))?;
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
                for reason in &decision.reasons {
                    say(format!("  {}: {}", reason.id, reason.text));
                }
            }
            result.verdict
        }
    };
    Ok(Status::fine_if(verdict == Verdict::Allow))
}
