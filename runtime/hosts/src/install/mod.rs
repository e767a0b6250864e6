//! Registers the hook with an agent, says whether the agent will run it, and takes it back.

mod command;
pub mod guard_skill;
mod health;
mod last_call;
mod plugin;
mod powershell_line;
mod probe;
mod registration;
mod settings;
pub mod shell;

use std::path::{Path, PathBuf};

use self::command::HookCommand;
pub use self::command::lasting_program_path;
pub(crate) use self::health::runs_own_hook;
pub use self::health::{Health, health, stray_hook};
pub(crate) use self::last_call::note_call;
pub use self::probe::{Trials, probe};
use self::registration::{Edit, Registration};
use crate::agents::{Agent, HookSettings, Installation};
use crate::files::{self, MAX_SETTINGS_BYTES};
use crate::operator::Home;

/// The hook in one profile of an agent.
pub struct Registered {
    /// The file of settings, or the plugin's folder.
    pub path: PathBuf,
    /// The operators' folders of the hooks that were taken out of the settings, since they cannot
    /// run on this machine and blocked every call.
    pub removed: Vec<PathBuf>,
}

fn left_alone(path: &Path, why: &str) -> String {
    format!("`{}` is left as it is: {why}", path.display())
}

/// Has the agent run `program` as its hook, in the profile that the environment names and in each
/// that has the hook already. A profile is one folder of settings.
pub fn register(home: &Home, agent: Agent, program: &Path) -> Vec<Result<Registered, String>> {
    let agent = agent.hook_owner();
    let folder = match agent.folder() {
        Ok(folder) => folder,
        Err(why) => return vec![Err(why)],
    };
    let mut registrations = Registration::load_all(home, agent);
    if !registrations.iter().any(|one| one.is_in(agent, &folder)) {
        registrations.push(Registration::new(home, agent, &folder));
    }
    let command = HookCommand::new(program, agent, home);
    let mut results = Vec::new();
    for registration in registrations {
        if registration.folder(agent).is_dir() || registration.is_in(agent, &folder) {
            results.push(write(registration, &command));
        } else if let Err(why) = registration.forget() {
            results.push(Err(why));
        }
    }
    results
}

/// Each step saves the registration first, so that `disable` can always take back what was done.
fn write(mut registration: Registration, command: &HookCommand) -> Result<Registered, String> {
    registration.command = command.words()?;
    let removed = match command.agent.installation() {
        Installation::Settings(hooks) => write_settings(&mut registration, hooks, command)?,
        Installation::Plugin(files) => {
            plugin::write(&mut registration, files, command.agent)?;
            Vec::new()
        }
    };
    Ok(Registered {
        path: registration.edit.path,
        removed,
    })
}

fn write_settings(
    registration: &mut Registration,
    hooks: &HookSettings,
    command: &HookCommand,
) -> Result<Vec<PathBuf>, String> {
    let path = registration.edit.path.clone();
    let refused = |why: String| left_alone(&path, &why);
    let current = files::read_if_there(&path, MAX_SETTINGS_BYTES)?;
    // A byte-order mark is mended. Anything else is the user's own text, and theirs to change.
    let json = current
        .as_deref()
        .unwrap_or_default()
        .trim_start_matches('\u{feff}');
    if let Some(why) = settings::why_dropped(json, hooks) {
        let agent = command.agent.name();
        return Err(refused(format!(
            "{agent} would not load it, and so would run no hook: {why}"
        )));
    }
    let others = settings::commands(json).into_iter();
    let broken = others.filter(|other| !other.is_same_hook(command) && other.cannot_run());
    let mut removed: Vec<_> = broken.map(|other| other.home).collect();
    removed.dedup();
    let must_go = |other: &HookCommand| other.is_same_hook(command) || other.cannot_run();
    let earlier = &registration.edit;
    let before = match &current {
        Some(text) if *text == earlier.after && !text.is_empty() && removed.is_empty() => {
            earlier.before.clone()
        }
        Some(text) => {
            let cleared = settings::without_hooks(text, earlier.before.as_deref(), &must_go);
            Some(cleared.map_err(refused)?)
        }
        None => None,
    };
    let line = command.line()?;
    // Codex trusts an entry by its place, so one that is right is not moved.
    let is_right =
        |text: &String| removed.is_empty() && settings::has_line(text, hooks, command, &line);
    let after = match current.filter(is_right) {
        Some(text) => text,
        None => settings::with_hook(before.as_deref(), hooks, command).map_err(refused)?,
    };
    registration.edit = Edit {
        path,
        before,
        after,
    };
    registration.save()?;
    registration.edit.apply()?;
    Ok(removed)
}

/// Takes back what `register` did in every profile, and keeps whatever else has changed since.
pub fn unregister(home: &Home, agent: Agent) -> Result<(), String> {
    let agent = agent.hook_owner();
    for registration in Registration::load_all(home, agent) {
        match agent.installation() {
            Installation::Settings(_) => {
                let Edit { before, .. } = &registration.edit;
                let is_ours = |command: &HookCommand| command.is_for(agent, home);
                let without_it =
                    |text: &str| settings::without_hooks(text, before.as_deref(), &is_ours);
                registration.edit.take_back(without_it)?;
            }
            Installation::Plugin(files) => plugin::remove(&registration, files)?,
        }
        registration.forget()?;
    }
    Ok(())
}

/// Each agent that has the hook, with the files and folders on which that depends.
pub(crate) fn registered_files(home: &Home) -> Vec<(Agent, Vec<PathBuf>)> {
    let mut found = Vec::new();
    for (agent, registration) in Registration::load_every(home) {
        let folder = registration.folder(agent);
        let own_settings = agent.own_settings().iter();
        let mut paths: Vec<_> = own_settings.map(|name| folder.join(name)).collect();
        if let Installation::Plugin(files) = agent.installation() {
            paths.extend(plugin::paths(&registration, files).map(|(path, _)| path));
        }
        paths.push(registration.edit.path);
        found.push((agent, paths));
    }
    found
}
