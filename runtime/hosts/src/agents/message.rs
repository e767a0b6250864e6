//! Reads the message that an agent writes to a hook.
//!
//! A message is read with its agent's words first, and then with every other agent's. So a shell
//! call is still judged if an agent takes up another's name for it.

use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_json::value::RawValue;
use skillguard_core::FlawKind;
use skillguard_judge::json::{Object, member};
use skillguard_observe::ToolCall;

use super::{Agent, AgentCall};
use crate::digest;

/// The words that one agent uses in its messages.
pub(super) struct Vocabulary {
    /// The key of the tool's name.
    pub tool: &'static str,
    /// The key of the tool's input.
    pub input: &'static str,
    /// The key of the id that the messages before and after one call share.
    pub call_id: &'static str,
    /// The tools that run a command line.
    pub shell_tools: &'static [&'static str],
    /// The key, in a shell tool's input, of the folder that the command runs in.
    pub folder: Option<&'static str>,
    /// The key, in a shell tool's input, that is `true` if the command runs in the background.
    pub background: Option<&'static str>,
}

impl Vocabulary {
    /// The keys that most agents share.
    pub const USUAL: Vocabulary = Vocabulary {
        tool: "tool_name",
        input: "tool_input",
        call_id: "tool_use_id",
        shell_tools: &[],
        folder: None,
        background: None,
    };
}

/// The agent's vocabulary, and then all of them.
fn vocabularies(agent: Agent) -> impl Iterator<Item = &'static Vocabulary> {
    let agents = std::iter::once(agent).chain(Agent::ALL);
    agents.map(|agent| &agent.profile().vocabulary)
}

/// What an agent tells the hook. A `ticket` is the same in each event about one tool call.
pub(crate) enum Event {
    /// The agent is about to make a call.
    Before {
        call: Box<AgentCall>,
        ticket: String,
        /// `skillc enable` is only trying the hook, so nothing is stored or logged.
        is_probe: bool,
    },
    /// The call has run.
    Ran { ticket: String },
    /// The user was asked about the call, and said no.
    Declined { ticket: String },
}

/// A message that names a tool and its input.
pub(super) struct Message {
    agent: Agent,
    members: Object,
    /// The tool's name.
    pub tool: String,
    input_json: String,
    /// The same input, parsed. It is `null` in a message about a call that is over.
    input: Value,
}

/// The member under the first of the agents' keys for it that the message has.
fn find(members: &Object, agent: Agent, key: fn(&Vocabulary) -> &str) -> Option<&RawValue> {
    let json = vocabularies(agent).find_map(|words| members.get(key(words)))?;
    Some(json)
}

impl Message {
    pub fn parse(agent: Agent, text: &str) -> Result<Message, String> {
        let members: Object = serde_json::from_str(text)
            .map_err(|error| format!("the host's message is not a JSON object: {error}"))?;
        // Any other flaw matters only if the input goes to a policy, and is looked for then.
        if skillguard_core::validate(text).is_err_and(|flaw| flaw.kind == FlawKind::RepeatedKey) {
            return Err("the host's message repeats a key".to_owned());
        }
        let tool = find(&members, agent, |words| words.tool)
            .and_then(|json| serde_json::from_str(json.get()).ok())
            .ok_or("the host's message names no tool")?;
        let input_json = find(&members, agent, |words| words.input)
            .ok_or("the host's message has no input for the tool")?
            .get()
            .to_owned();
        Ok(Message {
            agent,
            members,
            tool,
            input_json,
            input: Value::Null,
        })
    }

    pub fn event(mut self) -> Result<Event, String> {
        let call_id = find(&self.members, self.agent, |words| words.call_id);
        let ticket = digest(call_id.map_or(self.input_json.as_str(), RawValue::get));
        let event_name = self.member("hook_event_name");
        if event_name
            .as_str()
            .is_some_and(|name| name.starts_with("PostToolUse"))
        {
            return Ok(Event::Ran { ticket });
        }
        if self.member("skillguard_answer") == "declined" {
            return Ok(Event::Declined { ticket });
        }
        self.input = serde_json::from_str(&self.input_json)
            .map_err(|error| format!("the tool's input cannot be read: {error}"))?;
        Ok(Event::Before {
            call: Box::new((self.agent.profile().read_call)(&self)?),
            ticket,
            is_probe: self.member("skillguard_probe") == true,
        })
    }

    /// A member of the message, or `null`.
    pub fn member(&self, key: &str) -> Value {
        member(&self.members, key)
    }

    /// The command line in the tool's input. Some versions of Codex give its words, not its text.
    pub fn command(&self) -> Option<String> {
        let command = self.input.get("command").or(self.input.get("cmd"))?;
        if let Some(words) = command.as_array() {
            let words: Vec<_> = words.iter().map(Value::as_str).collect::<Option<_>>()?;
            return shlex::try_join(words).ok();
        }
        command.as_str().map(str::to_owned)
    }

    /// The folder that the tool's input names for its command. It may be relative to the session's.
    pub fn command_folder(&self) -> Option<&str> {
        vocabularies(self.agent).find_map(|words| self.input[words.folder?].as_str())
    }

    /// The call of the tool `name`. A shell tool must have a command.
    pub fn call(&self, name: &str) -> Result<AgentCall, String> {
        if !vocabularies(self.agent).any(|words| words.shell_tools.contains(&name)) {
            return Ok(self.call_running(name, None));
        }
        let command = self.command().ok_or("the shell call has no command")?;
        Ok(self.call_running(name, Some(command)))
    }

    /// The call of the tool `name`, which runs `command` if there is one.
    pub fn call_running(&self, name: &str, command: Option<String>) -> AgentCall {
        let session_cwd = self.member("cwd").as_str().map(PathBuf::from);
        let session_cwd = session_cwd.filter(|cwd| cwd.is_absolute());
        let cwd = match self.command_folder() {
            Some(folder) if command.is_some() => {
                Some(session_cwd.as_deref().unwrap_or(Path::new("")).join(folder))
            }
            _ => session_cwd.clone(),
        };
        let mut background_keys = vocabularies(self.agent).filter_map(|words| words.background);
        let variables = self.input["env"].as_object().into_iter().flatten();
        AgentCall {
            tool: ToolCall {
                name: name.to_owned(),
                input: self.input_json.clone(),
                command,
                in_background: background_keys.any(|key| self.input[key] == true),
                variables: variables.map(|(name, _)| name.clone()).collect(),
            },
            session_cwd,
            cwd: cwd.filter(|cwd| cwd.is_absolute()),
            hides_cwd: false,
        }
    }
}
