//! Takes the tools that are always denied out of the server's answers to `tools/list`.

use std::collections::HashSet;
use std::io::{self, Write};

use serde_json::Value;
use serde_json::value::RawValue;
use skillguard_format::spelling::quoted;
use skillguard_judge::json::{Object, member, text_at, to_raw};

use super::decide::Guard;
use crate::operator::Home;

/// The client's requests for a list that the server has not answered yet.
#[derive(Default)]
pub(super) struct ToolLists {
    ids: HashSet<String>,
}

fn object_of(json: &RawValue) -> Option<Object> {
    serde_json::from_str(json.get()).ok()
}

impl ToolLists {
    pub fn expect(&mut self, id: &Value) {
        self.ids.insert(id.to_string());
    }

    /// The line without the denied tools, if it is the answer to such a request and has any. If the
    /// policies cannot be read, the list stays whole, and each call of a tool then says why it is denied.
    pub fn shortened(&mut self, line: &[u8], home: &Home, server: Option<&str>) -> Option<String> {
        if self.ids.is_empty() {
            return None;
        }
        let mut message: Object = serde_json::from_slice(line).ok()?;
        if message.contains_key("method") || !self.ids.remove(&member(&message, "id").to_string()) {
            return None;
        }
        let mut result = object_of(message.get("result")?)?;
        let mut tools: Vec<Box<RawValue>> =
            serde_json::from_str(result.get("tools")?.get()).ok()?;
        let guard = Guard::read(home, server).ok()?;
        let mut hidden = Vec::new();
        tools.retain(|tool| {
            let name = object_of(tool).and_then(|tool| text_at(&tool, "name"));
            let denied = name.filter(|name| guard.always_denies(name));
            hidden.extend(denied.as_deref().map(quoted));
            denied.is_none()
        });
        if hidden.is_empty() {
            return None;
        }
        // A client keeps this in its log, where the operator looks for a tool that is missing.
        let names = hidden.join(", ");
        writeln!(
            io::stderr(),
            "skillc mcp: hides {names}, which no policy lets the agent call"
        )
        .ok();
        result.insert("tools".to_owned(), to_raw(&tools));
        message.insert("result".to_owned(), to_raw(&result));
        Some(to_raw(&message).to_string())
    }
}
