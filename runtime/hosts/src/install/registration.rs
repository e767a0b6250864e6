//! What was done to each profile of each agent. It is kept in the operator's folder.

use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::left_alone;
use crate::agents::{Agent, HookSettings, Installation, Plugin};
use crate::digest;
use crate::files::{self, MAX_SETTINGS_BYTES, real_path};
use crate::operator::Home;

/// A change to one of an agent's files.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Edit {
    pub path: PathBuf,
    /// The file as it was, to give back its very bytes if nothing else has changed.
    pub before: Option<String>,
    /// What was written.
    pub after: String,
}

impl Edit {
    /// Writes the file, unless it is so already.
    pub fn apply(&self) -> Result<(), String> {
        files::replace_if_different(&self.path, &self.after)
    }

    /// Gives the old file back. If it has been changed since, `undo` takes this edit out of its text.
    pub fn take_back(&self, undo: impl Fn(&str) -> Result<String, String>) -> Result<(), String> {
        let Some(current) = files::read_if_there(&self.path, MAX_SETTINGS_BYTES)? else {
            return Ok(());
        };
        if current != self.after {
            let text = undo(&current).map_err(|why| left_alone(&self.path, &why))?;
            return files::replace(&self.path, &text);
        }
        match &self.before {
            Some(text) => files::replace(&self.path, text),
            // A link that led nowhere stays.
            None => files::remove(&real_path(&self.path)),
        }
    }
}

/// The hook in one profile. Its file is `registrations/AGENT.json`, or `AGENT.MARK.json`.
#[derive(Default, Serialize, Deserialize)]
pub(super) struct Registration {
    #[serde(skip)]
    file: PathBuf,
    /// The words that run the hook.
    pub command: Vec<String>,
    /// That of the settings. For a plugin, it has the plugin's folder and its `command.json`.
    #[serde(flatten)]
    pub edit: Edit,
    /// That of the agent's list of plugins.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub list_edit: Option<Edit>,
}

fn folder_of_all(home: &Home) -> PathBuf {
    home.path.join("registrations")
}

/// The settings or the plugin, from the agent's folder.
fn place_of(agent: Agent) -> &'static Path {
    Path::new(match agent.installation() {
        Installation::Settings(HookSettings { file, .. }) => file,
        Installation::Plugin(Plugin { folder, .. }) => folder,
    })
}

/// Eight characters that tell one profile from another.
pub(super) fn mark_of(folder: &Path) -> String {
    digest(real_path(folder).as_os_str().as_encoded_bytes())[..8].to_owned()
}

impl Registration {
    /// One for the profile in `folder`, for which nothing has been done yet.
    pub fn new(home: &Home, agent: Agent, folder: &Path) -> Registration {
        let name = format!("{}.{}.json", agent.name(), mark_of(folder));
        Registration {
            file: folder_of_all(home).join(name),
            edit: Edit {
                path: folder.join(place_of(agent)),
                ..Edit::default()
            },
            ..Registration::default()
        }
    }

    /// Those of every agent.
    pub fn load_every(home: &Home) -> Vec<(Agent, Registration)> {
        let load = |file: PathBuf| {
            let agent = Agent::named(file.file_name()?.to_str()?.split('.').next()?)?;
            // It holds the settings twice, and escaped.
            let json = files::read(&file, 4 * MAX_SETTINGS_BYTES).ok()?;
            let registration: Registration = serde_json::from_str(&json).ok()?;
            Some((
                agent,
                Registration {
                    file,
                    ..registration
                },
            ))
        };
        let files = files::entries(&folder_of_all(home));
        files.into_iter().filter_map(load).collect()
    }

    /// Those of one agent.
    pub fn load_all(home: &Home, agent: Agent) -> Vec<Registration> {
        let every = Registration::load_every(home).into_iter();
        every
            .filter_map(|(of, registration)| (of == agent).then_some(registration))
            .collect()
    }

    pub fn save(&self) -> Result<(), String> {
        files::replace(&self.file, &json!(self).to_string())
    }

    pub fn forget(&self) -> Result<(), String> {
        files::remove(&self.file)
    }

    /// The profile's folder.
    pub fn folder(&self, agent: Agent) -> &Path {
        let path = &self.edit.path;
        let depth = place_of(agent).iter().count();
        path.ancestors().nth(depth).unwrap_or(path)
    }

    /// Whether it is that of the profile in `folder`.
    pub fn is_in(&self, agent: Agent, folder: &Path) -> bool {
        real_path(self.folder(agent)) == real_path(folder)
    }
}
