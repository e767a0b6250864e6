//! The coding agents that can run the hook.
//!
//! Each has one file, with a `Profile` that says how the agent speaks to a hook, how a hook is
//! installed in it, and what keeps it from running one. To add an agent, write that file and list it
//! here.

mod call;
mod message;
mod other_hooks;
mod profile;
mod site;

mod claude_code;
mod codex;
mod copilot_cli;
mod cursor;
mod gemini_cli;
mod hermes;
mod openclaw;
mod opencode;
mod pi;
mod vscode;

use std::path::PathBuf;

use skillguard_judge::protection::OffSwitches;

pub(crate) use self::call::AgentCall;
pub(crate) use self::message::{Event, Message};
use self::profile::Profile;
pub(crate) use self::profile::{HookSettings, Installation, Layout, Plugin, PluginList, Syntax};
pub use self::site::{Effect, Obstacle};
pub(crate) use self::site::{Entry, Site};

/// Makes [`Agent`] from one list, so that no agent can be left out of `ALL`.
macro_rules! agents {
    ($($variant:ident in $module:ident,)+) => {
        /// A coding agent.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
        pub enum Agent {
            $($variant,)+
        }

        impl Agent {
            pub const ALL: [Agent; [$(Agent::$variant),+].len()] = [$(Agent::$variant),+];

            fn profile(self) -> &'static Profile {
                match self {
                    $(Agent::$variant => &$module::PROFILE,)+
                }
            }
        }
    };
}

agents! {
    ClaudeCode in claude_code,
    Codex in codex,
    GeminiCli in gemini_cli,
    OpenClaw in openclaw,
    CopilotCli in copilot_cli,
    OpenCode in opencode,
    Hermes in hermes,
    Pi in pi,
    Cursor in cursor,
    VsCode in vscode,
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

    /// Whether it tells a hook how each call has ended.
    pub fn reports_results(self) -> bool {
        self.profile().has_completed.is_some()
    }

    /// Whether skillc's tests run the agent itself. None runs on Windows, whose shells differ.
    pub fn is_tested(self) -> bool {
        self.profile().is_tested && crate::system::IS_TESTED
    }

    /// Its folder of settings, as this process's environment says.
    pub fn folder(self) -> Result<PathBuf, String> {
        let folder = (self.profile().folder)().and_then(|path| std::path::absolute(path).ok());
        folder.ok_or_else(|| "there is no home folder; set HOME".to_owned())
    }

    /// Whether it has been used on this machine, so that its folder of settings is there.
    pub fn is_installed(self) -> bool {
        self.folder().is_ok_and(|folder| folder.is_dir())
    }

    /// The agent in whose folder its hook is registered. That is nearly always itself.
    pub fn hook_owner(self) -> Agent {
        self.profile().uses_hook_of.unwrap_or(self)
    }

    /// The variable in its settings that names its shell, if it has one.
    pub fn shell_variable(self) -> Option<&'static str> {
        self.profile().shell_variable
    }

    /// The variable in which it tells a hook the folder that it was started in.
    pub(crate) fn project_variable(self) -> Option<&'static str> {
        self.profile().project_variable
    }

    /// The ends of the paths through which its hook could be switched off, in any folder.
    pub(crate) fn settings_paths(self) -> &'static [&'static str] {
        self.profile().settings_paths
    }

    /// The files in its own folder through which its hook could be switched off.
    pub(crate) fn own_settings(self) -> &'static [&'static str] {
        self.profile().own_settings
    }

    pub(crate) fn off_switches(self) -> &'static OffSwitches {
        &self.profile().off_switches
    }

    pub(crate) fn installation(self) -> &'static Installation {
        &self.profile().installation
    }

    /// What in its settings keeps it from running a hook that is in its place.
    pub(crate) fn obstacles(self, site: &Site<'_>) -> Vec<Obstacle> {
        (self.profile().obstacles)(site)
    }

    /// The keys that it may add to any tool's input, for its own use.
    pub(crate) fn added_arguments(self) -> &'static [&'static str] {
        self.profile().vocabulary.added_arguments
    }

    /// Whether a denial also needs the exit status 2, since the reply alone may be lost.
    pub(crate) fn blocks_by_status(self) -> bool {
        self.profile().blocks_by_status
    }

    /// The line that blocks a call.
    pub(crate) fn block(self, reason: &str) -> String {
        format!("{}\n", (self.profile().block)(reason))
    }

    /// The line that has it ask its user, if it can.
    pub(crate) fn ask(self, reason: &str) -> Option<String> {
        let asks = self.profile().asks.as_ref()?;
        Some(format!("{}\n", (asks.reply)(reason)))
    }
}

fn in_home(name: &str) -> Option<PathBuf> {
    Some(dirs::home_dir()?.join(name))
}
