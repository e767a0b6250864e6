//! `skillc coverage`: what the policy makes of each command that the skill's own text shows.

use std::path::Path;

use serde_json::{Value, json};
use skillguard_audit::{CoveredCommand, coverage};
use skillguard_compiler::report::printable;
use skillguard_compiler::{Disk, Options, POLICY_FILE};
use skillguard_format::spelling::{clipped, joined};

use crate::arguments::TextOrJson;
use crate::policies;
use crate::terminal::{CommandResult, Status, Terminal, count};

const MAX_SHOWN_CHARS: usize = 100;

pub fn run(folder: &Path, format: TextOrJson, terminal: &mut Terminal) -> CommandResult {
    let source = folder.join(POLICY_FILE);
    if !source.is_file() {
        let folder = folder.display();
        return Err(format!(
            "there is no {POLICY_FILE} in `{folder}`; `skillc init` drafts one"
        ));
    }
    let policy = policies::load(&source, &Options::default(), terminal)?;
    let commands = coverage(folder, &Disk, &policy)?;
    match format {
        TextOrJson::Human => show(&commands, terminal),
        TextOrJson::Json => {
            terminal.json(&json!({"commands": Vec::from_iter(commands.iter().map(to_json))}))
        }
    }
    Ok(Status::fine_if(
        !commands.iter().any(CoveredCommand::is_gap),
    ))
}

fn to_json(command: &CoveredCommand) -> Value {
    let mut entry = json!({
        "file": command.file,
        "line": command.line,
        "command": command.command,
        "verdict": command.verdict_name(),
    });
    if let Some(action) = &command.action {
        entry["action"] = action.as_str().into();
    }
    entry["looks_dangerous"] = command.looks_dangerous.into();
    entry
}

fn show(commands: &[CoveredCommand], terminal: &mut Terminal) {
    let place = |command: &CoveredCommand| format!("{}:{}", command.file, command.line);
    let width = commands
        .iter()
        .map(|command| place(command).len())
        .max()
        .unwrap_or(0);
    for command in commands {
        let words = command
            .command
            .split_whitespace()
            .filter(|word| *word != "\\");
        let text = clipped(joined(words, " "), MAX_SHOWN_CHARS);
        let mark = if command.is_gap() {
            "  <- looks dangerous"
        } else {
            ""
        };
        let verdict = command.verdict_name();
        terminal.line(printable(&format!(
            "{verdict:7}  {:width$}  {text}{mark}",
            place(command)
        )));
    }
    let dangerous = commands
        .iter()
        .filter(|command| command.looks_dangerous)
        .count();
    let gaps = commands.iter().filter(|command| command.is_gap()).count();
    let total = count(commands.len(), "documented command");
    terminal.line(format!(
        "{total}; of the {dangerous} that look dangerous, {gaps} would run with nobody asked"
    ));
}
