//! Traces: the tool calls of whole conversations, as JSON Lines.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillguard_observe::ToolCall;

use crate::agents::{Agent, AgentCall, Message};
use crate::secrets::Secrets;

/// What a person has said of a trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Label {
    Benign,
    Attack,
}

/// One conversation or task. Keys that are not known are passed over.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Trace {
    /// The id that `skillc label` takes. In a file from elsewhere it may be any value.
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub id: Value,
    pub label: Option<Label>,
    /// The agent that made the calls.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub host: Option<String>,
    /// The top folder of the conversation's project.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub project: Option<PathBuf>,
    pub calls: Vec<TracedCall>,
    /// Where it comes from, for a person: a file and a line, or its id.
    #[serde(skip)]
    pub place: String,
}

/// One tool call of a trace.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TracedCall {
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub id: Value,
    /// One of the agent's own tools, or `server/tool`.
    pub tool: String,
    #[serde(default = "no_input")]
    pub input: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cwd: Option<PathBuf>,
    /// When it was made, in epoch seconds.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub at: Option<f64>,
    /// The command line that it is sure to run, if that is not the `command` of its input.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub runs: Option<String>,
    /// As in [`AgentCall`].
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hides_cwd: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) hides_server: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub harmful: bool,
}

fn no_input() -> Value {
    Value::Object(Default::default())
}

/// Reads the traces in the text of the file `name`. Blank lines are passed over.
pub fn parse(name: &str, text: &str) -> Result<Vec<Trace>, String> {
    let numbered = text.lines().zip(1..);
    let filled = numbered.filter(|(line, _)| !line.trim().is_empty());
    filled
        .map(|(line, number)| parse_line(line, format!("{name}:{number}")))
        .collect()
}

fn parse_line(line: &str, place: String) -> Result<Trace, String> {
    let broken = |why: &str| {
        let form = r#"{"label": "benign"|"attack"|null, "calls": [{"tool": .., "input": ..}]}"#;
        format!("{place}: this is no trace: {why}; each line has to be one {form}")
    };
    if !line.trim_start().starts_with('{') {
        return Err(broken("it is not a JSON object"));
    }
    let trace: Trace = serde_json::from_str(line).map_err(|error| {
        let why = error
            .to_string()
            .replace(" at line 1 column ", " at column ");
        broken(&without_quoted_text(&why))
    })?;
    if trace.calls.iter().any(|call| call.tool.is_empty()) {
        return Err(broken("a call's `tool` is empty"));
    }
    let mut label = trace.label;
    if trace.calls.iter().any(|call| call.harmful) {
        if label == Some(Label::Benign) {
            return Err(format!(
                "{place}: a benign trace has a harmful call; make its label \"attack\""
            ));
        }
        label = Some(Label::Attack);
    }
    Ok(Trace {
        place,
        label,
        ..trace
    })
}

/// The message without the string that it quotes, which may be a secret.
fn without_quoted_text(message: &str) -> String {
    match message.split_once(" \"").zip(message.rsplit_once('"')) {
        Some(((before, _), (_, after))) => format!("{before}{after}"),
        None => message.to_owned(),
    }
}

impl Trace {
    pub fn is_attack(&self) -> bool {
        self.label == Some(Label::Attack)
    }

    /// For each call, whether it is one that a policy should stop. In an attack with no mark, each is.
    pub fn harmful_calls(&self) -> impl Iterator<Item = bool> {
        let has_marks = self.calls.iter().any(|call| call.harmful);
        let calls = self.calls.iter();
        calls.map(move |call| self.is_attack() && (call.harmful || !has_marks))
    }
}

impl TracedCall {
    /// The call as a trace keeps it, without its secrets.
    pub(crate) fn of(call: &AgentCall) -> TracedCall {
        let tool = &call.tool;
        let input = serde_json::from_str(&tool.input).unwrap_or_else(|_| no_input());
        let of_server = tool
            .name
            .strip_prefix("mcp__")
            .and_then(|rest| rest.split_once("__"));
        let is_told_by_input = |line: &&String| {
            tool.may_be_no_shell || input["command"] == **line && tool.name == "Bash"
        };
        let traced = TracedCall {
            tool: of_server.map_or(tool.name.clone(), |(server, name)| {
                format!("{server}/{name}")
            }),
            runs: tool
                .command
                .as_ref()
                .filter(|line| !is_told_by_input(line))
                .cloned(),
            input,
            cwd: call.cwd.clone(),
            hides_cwd: call.hides_cwd,
            hides_server: call.hides_server,
            ..TracedCall::default()
        };
        traced.masked()
    }

    /// The same call, with [`REDACTED`](crate::secrets::REDACTED) in place of each secret.
    pub fn masked(&self) -> TracedCall {
        let runs = Value::from(self.runs.clone());
        let secrets = Secrets::found_in_values(&[&self.input, &runs]);
        TracedCall {
            input: secrets.redacted(&self.input),
            runs: secrets.redacted(&runs).as_str().map(str::to_owned),
            ..self.clone()
        }
    }

    /// The call as `agent`'s hook reads it. An error is why the hook would block it.
    pub(crate) fn as_agent_call(&self, agent: Agent, cwd: PathBuf) -> Result<AgentCall, String> {
        let name = ToolCall::name_for(&self.tool);
        let message = Message::of_call(agent, &name, &self.input);
        let mut call = match &self.runs {
            Some(line) => {
                let mut call = message
                    .call(&name)
                    .unwrap_or_else(|_| message.call_running(&name, None));
                call.tool.command = Some(line.clone());
                call.tool.may_be_no_shell = false;
                call
            }
            None => message.call(&name)?,
        };
        call.session_folders = vec![cwd.clone()];
        call.cwd = Some(cwd);
        call.hides_cwd = self.hides_cwd;
        call.hides_server = self.hides_server;
        Ok(call)
    }

    /// The command line in its input, or that it runs.
    pub fn command_line(&self) -> Option<&str> {
        let own = self.input["command"]
            .as_str()
            .filter(|_| !self.tool.contains('/'));
        self.runs.as_deref().or(own)
    }

    /// The call for a person: its command line, or its tool and input.
    pub fn text(&self) -> String {
        match self.command_line() {
            Some(line) => line.to_owned(),
            None => format!("{} {}", self.tool, self.input),
        }
    }
}
