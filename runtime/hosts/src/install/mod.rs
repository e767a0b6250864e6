//! Registers the hook with an agent, and takes exactly that back.

pub mod guard_skill;
mod probe;
mod settings;

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

pub use self::probe::probe;
use crate::agents::{Agent, HookSettings, Installation, Plugin};
use crate::files;
use crate::operator::Home;

const MAX_SETTINGS_BYTES: usize = 16 << 20;
/// The file from which a plugin reads the hook's command.
const COMMAND_FILE: &str = "command.json";

/// What was done to one agent. It is kept in the operator's folder.
#[derive(Serialize, Deserialize)]
struct Registration {
    /// The file of settings, or the plugin's folder.
    path: PathBuf,
    /// The words that run the hook.
    command: Vec<String>,
    /// The settings as they were, to give back their very bytes if nothing else has changed.
    before: Option<String>,
    /// What was written: the settings, or the plugin's `command.json`.
    after: String,
}

impl Registration {
    fn file(home: &Home, agent: Agent) -> PathBuf {
        home.path
            .join("registrations")
            .join(format!("{}.json", agent.name()))
    }

    fn load(home: &Home, agent: Agent) -> Option<Registration> {
        // It holds the settings twice, and escaped.
        let json = files::read(&Registration::file(home, agent), 4 * MAX_SETTINGS_BYTES).ok()?;
        serde_json::from_str(&json).ok()
    }

    fn save(&self, home: &Home, agent: Agent) -> Result<(), String> {
        files::replace(&Registration::file(home, agent), &json!(self).to_string())
    }

    fn write_plugin(&self, plugin: &Plugin) -> Result<(), String> {
        for (name, text) in plugin.files {
            files::replace(&self.path.join(name), text)?;
        }
        files::replace(&self.path.join(COMMAND_FILE), &self.after)
    }

    fn remove_plugin(&self, plugin: &Plugin) -> Result<(), String> {
        for (name, _) in plugin.files {
            files::remove(&self.path.join(name))?;
        }
        files::remove(&self.path.join(COMMAND_FILE))?;
        files::remove_folder_if_empty(&self.path);
        Ok(())
    }

    fn restore_settings(&self) -> Result<(), String> {
        let Some(current) = files::read_if_there(&self.path, MAX_SETTINGS_BYTES)? else {
            return Ok(());
        };
        if current != self.after {
            let text = settings::without_hook(&current, self.before.as_deref(), &self.command)
                .map_err(|why| left_alone(&self.path, &why))?;
            return files::replace(&self.path, &text);
        }
        match &self.before {
            Some(text) => files::replace(&self.path, text),
            None => files::remove(&self.path),
        }
    }

    /// Whether the agent's files still name the hook, and its program is still there.
    fn holds(&self, agent: Agent) -> bool {
        let is_listed = match agent.installation() {
            Installation::Settings(hooks) => files::read(&self.path, MAX_SETTINGS_BYTES)
                .is_ok_and(|text| settings::has_hook(&text, hooks, &self.command)),
            Installation::Plugin(_) => {
                files::read(&self.path.join(COMMAND_FILE), MAX_SETTINGS_BYTES)
                    .is_ok_and(|text| text == self.after)
            }
        };
        let program = self.command.first();
        is_listed && program.is_some_and(|program| Path::new(program).is_file())
    }
}

fn left_alone(path: &Path, why: &str) -> String {
    format!("`{}` is left as it is: {why}", path.display())
}

fn hook_command(home: &Home, agent: Agent, program: &Path) -> Result<Vec<String>, String> {
    fn text(path: &Path) -> Result<&str, String> {
        path.to_str()
            .ok_or_else(|| format!("`{}` is not UTF-8", path.display()))
    }
    let words = [
        text(program)?,
        "hook",
        "--host",
        agent.name(),
        "--home",
        text(&home.path)?,
    ];
    Ok(words.map(str::to_owned).to_vec())
}

/// Has the agent run `program` as its hook. Returns the file or folder that now says so.
pub fn register(home: &Home, agent: Agent, program: &Path) -> Result<PathBuf, String> {
    let command = hook_command(home, agent, program)?;
    let path = agent.folder()?.join(match agent.installation() {
        Installation::Settings(HookSettings { file, .. }) => file,
        Installation::Plugin(Plugin { folder, .. }) => folder,
    });
    let is_current =
        |old: Registration| old.command == command && old.path == path && old.holds(agent);
    if Registration::load(home, agent).is_some_and(is_current) {
        return Ok(path);
    }
    unregister(home, agent)?;
    // The registration is saved first, so that `disable` can always take back what was done.
    match agent.installation() {
        Installation::Settings(hooks) => {
            let before = files::read_if_there(&path, MAX_SETTINGS_BYTES)?;
            let after = settings::with_hook(before.as_deref(), hooks, &command)
                .map_err(|why| left_alone(&path, &why))?;
            let registration = Registration {
                path: path.clone(),
                command,
                before,
                after,
            };
            registration.save(home, agent)?;
            files::replace(&path, &registration.after)?;
        }
        Installation::Plugin(plugin) => {
            let registration = Registration {
                path: path.clone(),
                after: json!(command).to_string(),
                command,
                before: None,
            };
            registration.save(home, agent)?;
            registration.write_plugin(plugin)?;
        }
    }
    Ok(path)
}

/// Takes back what `register` did, and keeps whatever else has changed since.
pub fn unregister(home: &Home, agent: Agent) -> Result<(), String> {
    let Some(registration) = Registration::load(home, agent) else {
        return Ok(());
    };
    match agent.installation() {
        Installation::Settings(_) => registration.restore_settings()?,
        Installation::Plugin(plugin) => registration.remove_plugin(plugin)?,
    }
    files::remove(&Registration::file(home, agent))
}

/// Whether the agent's files still name the hook, and its program is still there.
pub fn is_registered(home: &Home, agent: Agent) -> bool {
    Registration::load(home, agent).is_some_and(|registration| registration.holds(agent))
}

/// The files and folders in which the hook has been registered.
pub(crate) fn registered_files(home: &Home) -> Vec<PathBuf> {
    let registrations = Agent::ALL
        .into_iter()
        .filter_map(|agent| Registration::load(home, agent));
    registrations
        .map(|registration| files::real_path(&registration.path))
        .collect()
}
