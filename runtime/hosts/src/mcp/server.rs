//! The server behind `skillc mcp --serve`. It stands where the proxy would start another program, so
//! only the calls that have been allowed come to it.

use std::io::{self, Write};
use std::sync::mpsc::Receiver;
use std::thread;

use serde_json::json;
use skillguard_judge::json::{member, parse_object, text_at};

use super::actions::Actions;
use super::tool_request::{ToolRequest, no_such_method, result_for, server_error};
use crate::operator::Home;
use crate::run::Streams;
use crate::without_panic;

/// The revisions of MCP that it speaks, from the newest. Its tools are the same in each.
const REVISIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];
const INSTRUCTIONS: &str = "These tools run the actions of the installed skills, with their credentials. \
    Where a skill tells you to run a script or a command that has a tool here, call the tool.";
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// What an action prints, up to the limit.
#[derive(Default)]
struct Output {
    bytes: Vec<u8>,
    is_cut: bool,
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let room = MAX_OUTPUT_BYTES - self.bytes.len();
        self.is_cut |= bytes.len() > room;
        self.bytes.extend(bytes.iter().take(room));
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Answers each line until there are no more. An action may take long, so each has a thread.
pub(super) fn answer_all(home: &Home, lines: Receiver<Vec<u8>>, reply: impl Fn(String) + Sync) {
    let reply = &reply;
    thread::scope(|scope| {
        for line in lines {
            scope.spawn(move || answer(home, &String::from_utf8_lossy(&line)).map(reply));
        }
    });
}

/// There is no answer to a notification.
fn answer(home: &Home, line: &str) -> Option<String> {
    let message = parse_object(line).ok()?;
    let id = message.get("id")?.clone();
    let method = text_at(&message, "method")?;
    let result = match method.as_str() {
        "initialize" => {
            let asked = &member(&message, "params")["protocolVersion"];
            let revision = REVISIONS.into_iter().find(|revision| asked == revision);
            Ok(json!({
                "protocolVersion": revision.unwrap_or(REVISIONS[0]),
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "skillguard", "version": env!("CARGO_PKG_VERSION")},
                "instructions": INSTRUCTIONS,
            }))
        }
        "ping" => Ok(json!({})),
        "tools/list" => without_panic(|| Ok(Actions::read(home)?.list())),
        "tools/call" => ToolRequest::read(line, &id, message).map(|request| call(home, &request)),
        _ => return Some(no_such_method(&id, &method)),
    };
    Some(match result {
        Ok(result) => result_for(&id, result),
        Err(why) => server_error(&id, &why),
    })
}

fn call(home: &Home, request: &ToolRequest) -> serde_json::Value {
    let mut output = Output::default();
    let outcome =
        without_panic(|| Actions::read(home)?.execute(request, Streams::ForAgent(&mut output)));
    let mut text = String::from_utf8_lossy(&output.bytes).into_owned();
    if output.is_cut {
        text += "\nSkillguard: the rest of the output, after 1 MiB, is left out";
    }
    if let Err(why) = &outcome {
        text += &format!("\nSkillguard: {why}");
    }
    json!({"content": [{"type": "text", "text": text}], "isError": outcome.is_err()})
}
