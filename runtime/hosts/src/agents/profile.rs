//! What an agent's file has to say about it.

use std::path::PathBuf;

use serde_json::Value;
use skillguard_judge::protection::OffSwitches;

use super::message::{Message, Vocabulary};
use super::{Agent, AgentCall, Obstacle, Site};

/// Everything that differs from one agent to the next.
pub(super) struct Profile {
    /// Its name after `--host`, in config.toml and in the log.
    pub name: &'static str,
    /// Other names that `--host` takes.
    pub aliases: &'static [&'static str],
    /// Whether skillc's tests run the agent itself.
    pub is_tested: bool,

    pub vocabulary: Vocabulary,
    /// Reads the tool call out of the agent's message. Most of that is `Message::call`.
    pub read_call: fn(&Message) -> Result<AgentCall, String>,
    /// The variable in which the agent tells a hook the folder that it was started in.
    pub project_variable: Option<&'static str>,
    /// The reply that blocks a call, for a reason.
    pub block: fn(&str) -> Value,
    /// It runs the hook in a shell that may print a greeting first, and cannot read the reply then.
    pub blocks_by_status: bool,
    /// Without it, a `confirm` waits for `skillc approve`.
    pub asks: Option<Asks>,
    /// Whether a message after a call says that it succeeded. Given if the agent reports results.
    pub has_completed: Option<fn(&Message) -> bool>,
    /// Given if it also runs hooks that were registered with other agents.
    pub guest: Option<Guest>,

    /// The agent's folder of settings.
    pub folder: fn() -> Option<PathBuf>,
    pub installation: Installation,
    /// It reads this agent's hooks, so one hook serves both. With two, it would count each call twice.
    pub uses_hook_of: Option<Agent>,
    /// The variable, under `env` in its settings, that names the shell for its commands and not for its
    /// hooks. Without one, its shell cannot be put in the sandbox.
    pub shell_variable: Option<&'static str>,
    /// Finds what in its settings keeps it from running a hook that is in its place.
    pub obstacles: fn(&Site<'_>) -> Vec<Obstacle>,

    /// The ends of the paths through which the hook could be switched off, in any folder.
    pub settings_paths: &'static [&'static str],
    /// Such files in the agent's folder, which may have any name.
    pub own_settings: &'static [&'static str],
    pub off_switches: OffSwitches,
}

/// How an agent asks its user about a call.
pub(super) struct Asks {
    /// The reply that has it ask, for a reason.
    pub reply: fn(&str) -> Value,
    /// Whether a question about this message would reach a person.
    pub reaches_someone: fn(&Message) -> bool,
}

/// An agent that runs the hooks of others, and sends them messages in its own form.
pub(super) struct Guest {
    pub of: &'static [Agent],
    /// Whether a message is the guest's. It must never hold for one of theirs.
    pub has_sent: fn(&Message) -> bool,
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
    pub layout: Layout,
    pub syntax: Syntax,
    /// Finds a value over which the agent would drop the whole file, and says what is wrong with it.
    pub flaw: fn(&Value) -> Option<String>,
    /// The events at which a hook can block a call.
    pub before_call: &'static [&'static str],
    /// The events that report that a call has run. Only an agent that can ask needs them.
    pub after_call: &'static [&'static str],
    /// Thirty seconds, in the unit that the agent counts in.
    pub timeout: u32,
    /// The variables that the hook's entry sets to nothing, under `env`.
    pub emptied_variables: &'static [&'static str],
}

/// What the list of an event holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Layout {
    /// Groups, each `{"matcher": .., "hooks": [HOOK, ..]}`.
    Groups,
    /// The hooks themselves. The file then has `"version": 1`.
    Flat,
}

/// What an agent takes in its settings, beyond JSON.
pub(crate) struct Syntax {
    pub comments: bool,
    pub byte_order_mark: bool,
}

impl Syntax {
    pub const JSON: Syntax = Syntax {
        comments: false,
        byte_order_mark: false,
    };
}

pub(crate) struct Plugin {
    /// The plugin's folder, from the agent's folder.
    pub folder: &'static str,
    /// The path from the plugin's folder, and the text, of each file.
    pub files: &'static [(&'static str, &'static str)],
    /// Given if the agent loads only the plugins of a list, to which `enable` adds this one.
    pub list: Option<PluginList>,
}

impl Plugin {
    /// The plugin's name in each agent.
    pub const NAME: &str = "skillguard";
    /// The file with which each plugin in JavaScript runs the hook.
    pub const RUN_HOOK: (&str, &str) = ("run-hook.mjs", include_str!("run-hook.mjs"));
}

/// A list of names in a YAML file.
pub(crate) struct PluginList {
    /// The file, from the agent's folder.
    pub file: &'static str,
    /// The key at the top, and the list's key under it.
    pub keys: [&'static str; 2],
}
