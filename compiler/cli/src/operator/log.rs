//! `skillc log`.

use serde_json::json;
use skillguard_compiler::report::printable;
use skillguard_hosts::operator::Home;
use skillguard_hosts::operator::store::LogEntry;

use crate::arguments::TextOrJson;
use crate::terminal::{CommandResult, Status, Terminal};

pub fn run(home: &Home, count: u32, format: TextOrJson, terminal: &mut Terminal) -> CommandResult {
    // If nothing is enabled, this says so, where the database would only be missing.
    home.config()?;
    for (time, entry) in home.store()?.log(count)? {
        match format {
            TextOrJson::Json => terminal.line(json!(entry)),
            TextOrJson::Human => show(&time, &entry, terminal),
        }
    }
    Ok(Status::Fine)
}

fn show(time: &str, entry: &LogEntry, terminal: &mut Terminal) {
    let mut parts = vec![entry.skill.as_str(), &entry.action, &entry.args];
    parts.retain(|part| !matches!(*part, "" | "{}"));
    let call = parts.join(" ");
    terminal.line(printable(&format!(
        "{time} UTC  {:7} {call} ({})",
        entry.verdict, entry.host
    )));
    for reason in &entry.failed {
        terminal.line(printable(&format!("  {}: {}", reason.id, reason.text)));
    }
    if !entry.note.is_empty() {
        terminal.line(printable(&format!("  {}", entry.note)));
    }
}
