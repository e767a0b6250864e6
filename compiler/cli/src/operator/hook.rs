//! `skillc hook`.

use std::io::{Read, Write};

use skillguard_compiler::report::printable;
use skillguard_format::Verdict;
use skillguard_format::spelling::quoted;
use skillguard_hosts::hook::{self, Host, MAX_INPUT_BYTES, Trial};
use skillguard_hosts::local::{Attempt, Local};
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
    let (config, cwd) = (
        home.config()?,
        std::env::current_dir()
            .map_err(|error| format!("cannot tell the working folder: {error}"))?,
    );
    let (skills, mut say) = (home.skills(&config)?, |line: String| {
        terminal.line(printable(&line))
    });
    let verdict = match hook::try_command(
        &Local {
            home,
            config: &config,
            host: "try",
        },
        &skills,
        command,
        &cwd,
    )? {
        Err(why) => {
            say(format!("deny: {why}"));
            Verdict::Deny
        }
        Ok(Trial {
            judgement: None, ..
        }) => {
            say("pass: no binding concerns it".to_owned());
            Verdict::Allow
        }
        Ok(Trial {
            attempts,
            judgement: Some(judgement),
        }) => {
            for (Attempt { skill, call }, ruling) in attempts.iter().zip(&judgement.rulings) {
                say(format!(
                    "{}: {} of {}, with {}",
                    ruling.verdict.name(),
                    quoted(&call.action),
                    skill.name,
                    call.args
                ));
                ruling
                    .failed
                    .iter()
                    .for_each(|failed| say(format!("  {}: {}", failed.id, failed.reason)));
            }
            judgement.verdict
        }
    };
    Ok(Status::fine_if(verdict == Verdict::Allow))
}
