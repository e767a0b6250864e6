//! The coding agents that can run the hook.
//!
//! Each has one file, with a `Profile` that says how the agent speaks to a hook and how a hook is
//! installed in it. To add an agent, write that file and add a variant to [`Agent`].

mod call;
mod claude_code;
mod codex;
mod gemini_cli;
mod message;
mod openclaw;

use std::path::PathBuf;

use serde_json::Value;

pub(crate) use self::call::AgentCall;
pub(crate) use self::message::Event;
use self::message::{Message, Vocabulary};

/// A coding agent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Agent {
    ClaudeCode,
    Codex,
    GeminiCli,
    OpenClaw,
}

impl Agent {
    pub const ALL: [Agent; 4] = [
        Agent::ClaudeCode,
        Agent::Codex,
        Agent::GeminiCli,
        Agent::OpenClaw,
    ];

    fn profile(self) -> &'static Profile {
        match self {
            Agent::ClaudeCode => &claude_code::PROFILE,
            Agent::Codex => &codex::PROFILE,
            Agent::GeminiCli => &gemini_cli::PROFILE,
            Agent::OpenClaw => &openclaw::PROFILE,
        }
    }
}

/// Everything that differs from one agent to the next.
struct Profile {
    /// Its name after `--host`, in config.toml and in the log.
    name: &'static str,
    /// Other names that `--host` takes.
    aliases: &'static [&'static str],

    vocabulary: Vocabulary,
    /// Reads the tool call out of the agent's message. Most of that is `Message::call`.
    read_call: fn(&Message) -> Result<AgentCall, String>,
    /// The reply that blocks a call, for a reason.
    block: fn(&str) -> Value,
    /// The reply that has the agent ask its user. Without one, a `confirm` waits for
    /// `skillc approve`.
    ask: Option<fn(&str) -> Value>,
    /// The variable in which the agent tells a hook the folder that it was started in.
    project_variable: Option<&'static str>,

    /// The agent's folder of settings.
    folder: fn() -> Option<PathBuf>,
    installation: Installation,
    /// What the operator still has to do after `skillc enable`.
    next_step: Option<&'static str>,
    /// The ends of the paths through which the hook could be switched off, in any folder.
    settings_paths: &'static [&'static str],
}

/// How a hook gets into an agent.
pub(crate) enum Installation {
    /// As entries under `hooks` in a JSON file.
    Settings(HookSettings),
    /// As a plugin, which finds the hook's command in `command.json` beside itself.
    Plugin(Plugin),
}

pub(crate) struct HookSettings {
    /// The file, from the agent's folder.
    pub file: &'static str,
    /// The event at which a hook can block a call.
    pub before_call: &'static str,
    /// The events that report that a call has run. Only an agent that can ask needs them.
    pub after_call: &'static [&'static str],
    /// Thirty seconds, in the unit that the agent counts in.
    pub timeout: u32,
}

pub(crate) struct Plugin {
    /// The plugin's folder, from the agent's folder.
    pub folder: &'static str,
    /// The name and the text of each file.
    pub files: &'static [(&'static str, &'static str)],
}

impl Agent {
    /// Its name after `--host`, in config.toml and in the log.
    pub fn name(self) -> &'static str {
        self.profile().name
    }

    /// Its name, and then its aliases.
    pub fn names(self) -> impl Iterator<Item = &'static str> {
        std::iter::once(self.name()).chain(self.profile().aliases.iter().copied())
    }

    /// The agent with this name or alias.
    pub fn named(name: &str) -> Option<Agent> {
        Agent::ALL
            .into_iter()
            .find(|agent| agent.names().any(|known| known == name))
    }

    /// Its folder of settings.
    pub fn folder(self) -> Result<PathBuf, String> {
        (self.profile().folder)().ok_or_else(|| "there is no home folder; set HOME".to_owned())
    }

    /// Whether it has been used on this machine, so that its folder of settings is there.
    pub fn is_installed(self) -> bool {
        self.folder().is_ok_and(|folder| folder.is_dir())
    }

    /// What the operator still has to do after `skillc enable`, if anything.
    pub fn next_step(self) -> Option<&'static str> {
        self.profile().next_step
    }

    /// The variable in which it tells a hook the folder that it was started in.
    pub fn project_variable(self) -> Option<&'static str> {
        self.profile().project_variable
    }

    /// The ends of the paths through which its hook could be switched off, in any folder.
    pub fn settings_paths(self) -> &'static [&'static str] {
        self.profile().settings_paths
    }

    pub(crate) fn installation(self) -> &'static Installation {
        &self.profile().installation
    }

    /// Reads what it has written to the hook.
    pub(crate) fn read(self, text: &str) -> Result<Event, String> {
        Message::parse(self, text)?.event()
    }

    /// Whether it can ask its user about a call.
    pub(crate) fn can_ask(self) -> bool {
        self.profile().ask.is_some()
    }

    /// The line that blocks a call.
    pub(crate) fn block(self, reason: &str) -> String {
        format!("{}\n", (self.profile().block)(reason))
    }

    /// The line that has it ask its user, if it can.
    pub(crate) fn ask(self, reason: &str) -> Option<String> {
        self.profile().ask.map(|ask| format!("{}\n", ask(reason)))
    }
}

fn in_home(name: &str) -> Option<PathBuf> {
    Some(dirs::home_dir()?.join(name))
}
