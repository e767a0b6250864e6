//! Reads the message that an agent writes to a hook.
//!
//! A message is read with its agent's words first, and then with every other agent's. So a shell
//! call is still judged if an agent takes up another's name for it. A tool that no agent is known to
//! have only may run the command in its input.
//!
//! The input of an agent's own shell is read with that agent's words alone. A model can add any key
//! to it, and one that the agent ignores must not change what the hook takes the call for.

use std::path::PathBuf;

use serde_json::Value;
use serde_json::value::RawValue;
use skillguard_core::FlawKind;
use skillguard_judge::json::{Object, member, text_at};
use skillguard_observe::command_input::{command_in, command_with_args_in, shell_word};
use skillguard_observe::{PATCH_TOOL, ToolCall};

use super::{Agent, AgentCall};
use crate::{digest, files, system};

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
    /// The key, in a shell tool's input, of the variables that it sets for the command.
    pub variables: Option<&'static str>,
    /// The keys that the agent may add to any tool's input, for its own use.
    pub added_arguments: &'static [&'static str],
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
        variables: None,
        added_arguments: &[],
    };
}

/// The keys under which a message may name its conversation.
const SESSION_KEYS: [&str; 3] = ["conversation_id", "session_id", "sessionId"];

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
        /// The agent can put a question to a person now.
        can_ask: bool,
    },
    /// The call has run, or is about to after a yes.
    Ran {
        ticket: String,
        /// The agent says that it has come to its end, and has succeeded.
        has_completed: bool,
    },
    /// The user was asked about the call, and said no.
    Declined { ticket: String },
}

/// A message that names a tool and its input.
pub(crate) struct Message {
    /// The agent that has sent it.
    pub agent: Agent,
    /// The agent has run a hook that was registered for another, and may have one of its own too.
    pub is_from_guest: bool,
    members: Object,
    /// The tool's name.
    pub(super) tool: String,
    input_json: String,
    /// The same input, parsed. It is `null` in a message about a call that is over.
    pub(super) input: Value,
}

/// The member under the first of the agents' keys for it that the message has.
fn find(members: &Object, agent: Agent, key: fn(&Vocabulary) -> &str) -> Option<&RawValue> {
    let json = vocabularies(agent).find_map(|words| members.get(key(words)))?;
    Some(json)
}

fn parse_input(json: &str) -> Result<Value, String> {
    serde_json::from_str(json).map_err(|error| format!("the tool's input cannot be read: {error}"))
}

impl Message {
    /// Reads what was written to the hook of `agent`.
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
        let mut message = Message {
            agent,
            is_from_guest: false,
            members,
            tool,
            input_json,
            input: Value::Null,
        };
        if let Some(guest) = message.guest_that_sent_it() {
            message.agent = guest;
            message.is_from_guest = guest.hook_owner() != agent;
        }
        Ok(message)
    }

    /// A message that says nothing but the tool and its input.
    pub fn of_call(agent: Agent, tool: &str, input: &Value) -> Message {
        Message {
            agent,
            is_from_guest: false,
            members: Object::new(),
            tool: tool.to_owned(),
            input_json: input.to_string(),
            input: input.clone(),
        }
    }

    fn guest_that_sent_it(&self) -> Option<Agent> {
        Agent::ALL.into_iter().find(|other| {
            let guest = other.profile().guest.as_ref();
            guest.is_some_and(|guest| guest.of.contains(&self.agent) && (guest.has_sent)(self))
        })
    }

    pub fn event(mut self) -> Result<Event, String> {
        let call_id = find(&self.members, self.agent, |words| words.call_id);
        let ticket = digest(call_id.map_or(self.input_json.as_str(), RawValue::get));
        if self.event_name().starts_with("posttooluse") {
            let reports = self.agent.profile().has_completed;
            let has_completed = reports.is_some_and(|has_completed| has_completed(&self));
            return Ok(Event::Ran {
                ticket,
                has_completed,
            });
        }
        if self.member("skillguard_answer") == "declined" {
            return Ok(Event::Declined { ticket });
        }
        self.input = parse_input(&self.input_json)?;
        let profile = self.agent.profile();
        let asks = profile.asks.as_ref();
        Ok(Event::Before {
            call: Box::new((profile.read_call)(&self)?),
            ticket,
            is_probe: self.member("skillguard_probe") == true,
            can_ask: asks.is_some_and(|asks| (asks.reaches_someone)(&self)),
        })
    }

    /// The same message, with this JSON as the tool's input.
    pub(super) fn with_input(&self, json: &str) -> Result<Message, String> {
        Ok(Message {
            members: self.members.clone(),
            tool: self.tool.clone(),
            input_json: json.to_owned(),
            input: parse_input(json)?,
            ..*self
        })
    }

    /// The name of the event, in lower case.
    pub(super) fn event_name(&self) -> String {
        let name = text_at(&self.members, "hook_event_name");
        let name = name.or_else(|| text_at(&self.members, "hookEventName"));
        name.unwrap_or_default().to_lowercase()
    }

    /// A member of the message, or `null`.
    pub(super) fn member(&self, key: &str) -> Value {
        member(&self.members, key)
    }

    /// Whether it has a member of this name.
    pub(super) fn has(&self, key: &str) -> bool {
        self.members.contains_key(key)
    }

    /// The id of the conversation.
    fn session(&self) -> Option<String> {
        let mut ids = SESSION_KEYS
            .iter()
            .filter_map(|key| text_at(&self.members, key));
        ids.find(|id| !id.is_empty())
    }

    /// Whether it is from a plugin of ours that has someone to ask.
    pub(super) fn is_attended(&self) -> bool {
        self.member("skillguard_unattended") != true
    }

    fn is_own_shell(&self) -> bool {
        let own = &self.agent.profile().vocabulary;
        own.shell_tools.contains(&self.tool.as_str())
    }

    /// The members of the tool's input under each key that it may have for one purpose.
    fn inputs(&self, key: fn(&Vocabulary) -> Option<&str>) -> impl Iterator<Item = &Value> {
        let count = if self.is_own_shell() { 1 } else { usize::MAX };
        let keys = vocabularies(self.agent).take(count).filter_map(key);
        keys.filter_map(|key| self.input.get(key))
    }

    /// The folder that the tool's input names for its command. It may be relative to the session's.
    pub(super) fn command_folder(&self) -> Option<&str> {
        self.inputs(|words| words.folder).find_map(Value::as_str)
    }

    /// The call of the tool `name`, with any command in its input. One of the agent's own shell tools
    /// must have a command.
    pub fn call(&self, name: &str) -> Result<AgentCall, String> {
        let is_shell = vocabularies(self.agent).any(|words| words.shell_tools.contains(&name));
        let command = if is_shell {
            command_in(&self.input)
        } else {
            command_with_args_in(&self.input).filter(|_| name != PATCH_TOOL)
        };
        if command.is_none() && is_shell && self.is_own_shell() {
            return Err("the shell call has no command".to_owned());
        }
        let mut call = self.call_running(name, command);
        if let Some((command, folder)) = call.tool.command.as_mut().zip(self.command_folder()) {
            let folder = files::from_tilde(folder);
            if is_shell {
                let cwd = call.cwd.unwrap_or_default().join(folder);
                call.cwd = Some(cwd).filter(|cwd| cwd.is_absolute());
            } else {
                // Only the command may run there. The tool's own paths start from the session's folder.
                *command = format!("cd {}\n{command}", shell_word(&folder.to_string_lossy()));
            }
        }
        call.tool.may_be_no_shell = !is_shell;
        call.tool.in_background = self
            .inputs(|words| words.background)
            .any(|value| value == true);
        let variables = self
            .inputs(|words| words.variables)
            .find_map(Value::as_object);
        call.tool.variables = variables
            .into_iter()
            .flat_map(|set| set.keys())
            .cloned()
            .collect();
        Ok(call)
    }

    /// The call of the tool `name`, which runs `command` in the session's folder if there is one.
    pub fn call_running(&self, name: &str, command: Option<String>) -> AgentCall {
        let cwd = self.member("cwd").as_str().map(PathBuf::from);
        let cwd = cwd.filter(|cwd| cwd.is_absolute());
        AgentCall {
            tool: ToolCall {
                name: name.to_owned(),
                input: self.input_json.clone(),
                command,
                is_powershell: system::uses_powershell(self.agent),
                ..ToolCall::default()
            },
            session: self.session(),
            session_folders: Vec::from_iter(cwd.clone()),
            cwd,
            added_arguments: self.agent.added_arguments(),
            ..AgentCall::default()
        }
    }
}
