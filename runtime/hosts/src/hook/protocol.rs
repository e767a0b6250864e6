//! What each host writes to a hook, and what it reads back.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skillguard_judge::json::{Object, text_at};

use crate::digest;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Host {
    ClaudeCode,
    Codex,
    Gemini,
    OpenClaw,
}

#[derive(Default)]
pub(super) struct ToolCall {
    pub name: String,
    /// JSON, as it came.
    pub input: String,
    pub command: Option<String>,
    pub session_cwd: Option<PathBuf>,
    pub cwd: Option<PathBuf>,
    /// The host does not say when a command runs in another folder.
    pub hides_cwd: bool,
    pub in_background: bool,
    /// Those that the call sets for its command.
    pub variables: Vec<String>,
}

pub(super) enum Event {
    About {
        call: Box<ToolCall>,
        ticket: String,
        is_probe: bool,
    },
    Ran {
        ticket: String,
    },
    /// The user has said no.
    Declined {
        ticket: String,
    },
}

pub(super) enum Reply {
    Block,
    Ask,
}

const SHELL_TOOLS: [&str; 7] = [
    "Bash",
    "PowerShell",
    "shell",
    "exec_command",
    "run_shell_command",
    "exec",
    "bash",
];

/// Each host replaces other characters in a name, and not all in the same way.
fn flattened(name: &str) -> String {
    name.chars()
        .map(|c| {
            if c.is_ascii_alphanumeric() {
                c.to_ascii_lowercase()
            } else {
                '_'
            }
        })
        .collect()
}

impl ToolCall {
    /// `bound` is `server/tool`, or the name of one of the host's own tools.
    pub fn is_named(&self, bound: &str) -> bool {
        let Some((server, tool)) = bound.split_once('/') else {
            return self.name == bound;
        };
        let name = flattened(&self.name);
        let name = name
            .strip_prefix("mcp__")
            .or(name.strip_prefix("mcp_"))
            .unwrap_or(&name);
        let is_prefix = |prefix: &str| {
            prefix.is_empty()
                || (prefix.ends_with('_')
                    && ["plugin_", "claude_ai_"]
                        .iter()
                        .any(|start| prefix.starts_with(start)))
        };
        ["__", "_"].iter().any(|between| {
            name.strip_suffix(&flattened(&[server, tool].join(between)))
                .is_some_and(is_prefix)
        })
    }
}

/// Some versions of Codex give the words of a command, not its text.
fn command_of(input: &Value) -> Option<String> {
    match input.get("command").or(input.get("cmd"))? {
        Value::Array(words) => {
            let words: Option<Vec<_>> = words
                .iter()
                .map(|word| word.as_str().map(crate::install::shell_quoted))
                .collect();
            Some(words?.join(" "))
        }
        other => other.as_str().map(str::to_owned),
    }
}

impl Host {
    pub const ALL: [Host; 4] = [Host::ClaudeCode, Host::Codex, Host::Gemini, Host::OpenClaw];

    pub fn name(self) -> &'static str {
        match self {
            Host::ClaudeCode => "claude-code",
            Host::Codex => "codex",
            Host::Gemini => "gemini-cli",
            Host::OpenClaw => "openclaw",
        }
    }

    pub fn named(name: &str) -> Option<Host> {
        Host::ALL
            .into_iter()
            .find(|host| host.name() == name || (*host == Host::Gemini && name == "gemini"))
    }

    /// Codex lets a call through on "ask", and Gemini CLI does not document it.
    pub(super) fn can_ask(self) -> bool {
        matches!(self, Host::ClaudeCode | Host::OpenClaw)
    }

    pub(super) fn read(self, text: &str) -> Result<Event, String> {
        let event: Object = serde_json::from_str(text)
            .map_err(|error| format!("the host's message is not a JSON object: {error}"))?;
        match skillguard_core::validate(text) {
            Err(flaw) if flaw.problem.contains("repeats") => {
                return Err("the host's message repeats a key".to_owned());
            }
            _ => {}
        }
        let raw = |keys: &[&str]| {
            keys.iter()
                .find_map(|key| event.get(*key))
                .map(|json| json.get())
        };
        let name = text_at(&event, "tool_name")
            .or(text_at(&event, "toolName"))
            .ok_or("the host's message names no tool")?;
        let input = raw(&["tool_input", "params"])
            .ok_or("the host's message has no input for the tool")?
            .to_owned();
        let ticket = digest(raw(&["tool_use_id", "toolCallId"]).unwrap_or(&input));
        if text_at(&event, "hook_event_name").is_some_and(|name| name.starts_with("PostToolUse")) {
            return Ok(Event::Ran { ticket });
        }
        if text_at(&event, "skillguard_answer").is_some_and(|answer| answer == "declined") {
            return Ok(Event::Declined { ticket });
        }
        let fields: Value = serde_json::from_str(&input)
            .map_err(|error| format!("the tool's input cannot be read: {error}"))?;
        let mcp: Value = raw(&["mcp_context"])
            .and_then(|json| serde_json::from_str(json).ok())
            .unwrap_or_default();
        let name = mcp["server_name"]
            .as_str()
            .zip(mcp["tool_name"].as_str())
            .map_or(name, |(server, tool)| format!("mcp__{server}__{tool}"));
        let command = match name.as_str() {
            "Monitor" => command_of(&fields),
            // That one runs JavaScript, whose own tool calls come here in their turn.
            _ if text_at(&event, "toolKind").is_some_and(|kind| kind == "code_mode_exec") => None,
            shell if SHELL_TOOLS.contains(&shell) => {
                Some(command_of(&fields).ok_or("the shell call has no command")?)
            }
            _ => None,
        };
        let session_cwd = text_at(&event, "cwd")
            .map(PathBuf::from)
            .filter(|cwd| cwd.is_absolute());
        let own_cwd = ["dir_path", "workdir"]
            .iter()
            .find_map(|key| fields[key].as_str())
            .filter(|_| command.is_some());
        let cwd = own_cwd.map_or(session_cwd.clone(), |own| {
            Some(session_cwd.as_deref().unwrap_or(Path::new("")).join(own))
        });
        let call = ToolCall {
            in_background: name == "Monitor"
                || ["run_in_background", "is_background", "background"]
                    .iter()
                    .any(|key| fields[key] == true),
            variables: fields["env"]
                .as_object()
                .into_iter()
                .flat_map(|env| env.keys().cloned())
                .collect(),
            hides_cwd: self == Host::Codex && own_cwd.is_none(),
            cwd: cwd.filter(|cwd| cwd.is_absolute()),
            session_cwd,
            name,
            input,
            command,
        };
        Ok(Event::About {
            call: Box::new(call),
            ticket,
            is_probe: raw(&["skillguard_probe"]) == Some("true"),
        })
    }

    pub(super) fn write(self, reply: Reply, reason: &str) -> String {
        let decision = if matches!(reply, Reply::Ask) {
            "ask"
        } else {
            "deny"
        };
        let output = match (self, reply) {
            (Host::ClaudeCode | Host::Codex, _) => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse", "permissionDecision": decision, "permissionDecisionReason": reason,
            }}),
            (Host::Gemini, _) => json!({"decision": "deny", "reason": reason}),
            (Host::OpenClaw, Reply::Block) => json!({"block": true, "blockReason": reason}),
            (Host::OpenClaw, Reply::Ask) => json!({"requireApproval": {
                "title": "Skillguard asks for your approval",
                "description": skillguard_format::spelling::clipped(reason.to_owned(), 500),
                "allowedDecisions": ["allow-once", "deny"],
            }}),
        };
        format!("{output}\n")
    }
}
