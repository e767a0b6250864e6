//! Whether an agent will really run the hook. This reads the agent's files, and starts no agent.

use std::path::{Display, Path, PathBuf};
use std::time::SystemTime;

use super::command::HookCommand;
use super::last_call::{changed_at, last_call};
use super::registration::Registration;
use super::{plugin, settings};
use crate::agents::{Agent, Effect, Entry, HookSettings, Installation, Obstacle, Plugin, Site};
use crate::checkouts::{in_each_checkout, root_of};
use crate::files::{self, MAX_SETTINGS_BYTES, real_path};
use crate::lenient::json_of;
use crate::operator::Home;
use crate::yaml;

const ENABLE_AGAIN: &str = "run `skillc enable` again";

/// How the hook stands in one profile of an agent.
pub struct Health {
    /// The profile's folder.
    pub folder: PathBuf,
    pub obstacles: Vec<Obstacle>,
    /// When the agent last ran the hook there.
    pub last_call: Option<SystemTime>,
    /// When the file that has the hook was last changed.
    pub changed_at: Option<SystemTime>,
    /// The words with which the hook can be tried.
    pub(super) trial: Option<Vec<String>>,
}

/// The hook as the agent's files have it now.
#[derive(Default)]
struct Found {
    command: Option<HookCommand>,
    entry: Option<Entry>,
    obstacles: Vec<Obstacle>,
}

impl Found {
    fn only(obstacle: Obstacle) -> Found {
        Found {
            obstacles: vec![obstacle],
            ..Found::default()
        }
    }
}

fn missing(agent: Agent, place: &Path) -> Obstacle {
    Effect::Off.because(format!(
        "the hook of {} is missing from {}; {ENABLE_AGAIN}",
        agent.name(),
        place.display()
    ))
}

fn dropped(file: &Display<'_>, why: &str) -> Obstacle {
    Effect::Off.because(format!(
        "it does not load {file}, and so runs no hook: {why}"
    ))
}

fn outdated(file: &Path) -> Obstacle {
    Effect::Gap.because(format!(
        "the hook in {} has been edited or is from an older release, and may miss calls; {ENABLE_AGAIN}",
        file.display()
    ))
}

/// How the hook stands in each profile that has it, and in the one that the environment names.
/// `projects` are the folders that the agent should be guarded in.
pub fn health(home: &Home, agent: Agent, projects: &[PathBuf]) -> Vec<Health> {
    let owner = agent.hook_owner();
    let mut registrations = Registration::load_all(home, owner);
    if let Ok(folder) = owner.folder()
        && !registrations.iter().any(|one| one.is_in(owner, &folder))
        && (registrations.is_empty() || folder.is_dir())
    {
        registrations.push(Registration::new(home, owner, &folder));
    }
    let projects = folders_with_settings(projects);
    let of_profile = |registration| health_of_profile(home, agent, registration, &projects);
    registrations.iter().map(of_profile).collect()
}

/// Whether the agent has a hook of its own, and nothing is known to keep it from running that.
pub(crate) fn runs_own_hook(home: &Home, agent: Agent, projects: &[PathBuf]) -> bool {
    let profiles = health(home, agent, projects);
    !profiles.is_empty() && profiles.iter().all(|profile| profile.obstacles.is_empty())
}

/// The projects, their worktrees and the tops of their repositories.
fn folders_with_settings(projects: &[PathBuf]) -> Vec<PathBuf> {
    let mut folders = Vec::new();
    for project in projects.iter().map(|project| real_path(project)) {
        folders.extend(root_of(&project).map(Path::to_owned));
        folders.extend(in_each_checkout(&project));
        folders.push(project);
    }
    folders.retain(|folder| folder.is_dir());
    folders.sort();
    folders.dedup();
    folders
}

fn health_of_profile(
    home: &Home,
    agent: Agent,
    registration: &Registration,
    projects: &[PathBuf],
) -> Health {
    let owner = agent.hook_owner();
    let folder = registration.folder(owner);
    let path = &registration.edit.path;
    let mut found = match owner.installation() {
        Installation::Settings(hooks) => hook_in_settings(home, owner, path, hooks),
        Installation::Plugin(files) => hook_in_plugin(home, owner, registration, files),
    };
    let mut trial = None;
    if let Some(command) = &found.command {
        if !command.program.is_file() && !command.cannot_run() {
            found.obstacles.push(Effect::Gap.because(format!(
                "{} is gone, so the hook needs `skillc` on the agent's PATH; {ENABLE_AGAIN}",
                command.program.display()
            )));
        }
        let entry = found.entry.as_ref();
        let site = Site {
            folder,
            projects,
            entry,
        };
        found.obstacles.extend(agent.obstacles(&site));
        trial = command.trial_words(entry.map(Entry::line)).ok();
    }
    Health {
        folder: folder.to_owned(),
        obstacles: found.obstacles,
        last_call: last_call(home, agent, folder),
        changed_at: changed_at(path).filter(|_| path.is_file()),
        trial,
    }
}

fn hook_in_settings(home: &Home, agent: Agent, path: &Path, hooks: &HookSettings) -> Found {
    let file = path.display();
    let text = match files::read_if_there(path, MAX_SETTINGS_BYTES) {
        Ok(Some(text)) => text,
        Ok(None) => return Found::only(missing(agent, path)),
        Err(why) => return Found::only(Effect::Off.because(why)),
    };
    if let Some(why) = settings::why_dropped(&text, hooks) {
        return Found::only(dropped(&file, &why));
    }
    let is_ours = |command: &HookCommand| command.is_for(agent, home);
    let value = json_of(&text);
    let first_entry = |event: &&str| {
        settings::entries(&value, event, &is_ours)
            .into_iter()
            .next()
    };
    let entries: Option<Vec<_>> = hooks.before_call.iter().map(first_entry).collect();
    let entry = entries.into_iter().flatten().next();
    let command = entry
        .as_ref()
        .and_then(|entry| settings::command_of(&entry.hook));
    // The first release's line is as good as today's, but for an agent that may lose a reply.
    let is_sound = |command: &HookCommand| {
        let written = entry
            .as_ref()
            .map(Entry::line)
            .filter(|_| !agent.blocks_by_status());
        let line = written.map(str::to_owned).or(command.line().ok());
        line.is_some_and(|line| settings::has_line(&text, hooks, command, &line))
    };
    let mut found = match &command {
        None => Found::only(missing(agent, path)),
        Some(command) if is_sound(command) => Found::default(),
        Some(_) => Found::only(outdated(path)),
    };
    found.obstacles.extend(broken_hook(&text, &file));
    Found {
        command,
        entry,
        ..found
    }
}

/// A hook in the settings that cannot run, such as that of another machine.
fn broken_hook(text: &str, file: &Display<'_>) -> Option<Obstacle> {
    let broken = settings::commands(text)
        .into_iter()
        .find(HookCommand::cannot_run)?;
    Some(Effect::BlocksAll.because(format!(
        "{file} has a hook for {}, which cannot run on this machine; {ENABLE_AGAIN}",
        broken.home.display()
    )))
}

/// Such a hook in an agent for which nothing is enabled here.
pub fn stray_hook(agent: Agent) -> Option<Obstacle> {
    let Installation::Settings(hooks) = agent.installation() else {
        return None;
    };
    let path = agent.folder().ok()?.join(hooks.file);
    broken_hook(
        &files::read(&path, MAX_SETTINGS_BYTES).ok()?,
        &path.display(),
    )
}

fn hook_in_plugin(
    home: &Home,
    agent: Agent,
    registration: &Registration,
    plugin: &Plugin,
) -> Found {
    let folder = &registration.edit.path;
    let command = plugin::command(registration).filter(|command| command.is_for(agent, home));
    if command.is_none() {
        return Found::only(missing(agent, folder));
    }
    let differs = |(path, expected): &(PathBuf, &str)| {
        !files::read(path, MAX_SETTINGS_BYTES).is_ok_and(|text| text == *expected)
    };
    let mut obstacles = Vec::new();
    if let Some((path, _)) = plugin::paths(registration, plugin).find(differs) {
        let is_there = path.metadata().is_ok_and(|file| file.len() > 0);
        obstacles.push(if is_there {
            outdated(&path)
        } else {
            missing(agent, &path)
        });
    }
    if let Some(list) = &plugin.list {
        let file = registration.folder(agent).join(list.file);
        let text = files::read(&file, MAX_SETTINGS_BYTES).unwrap_or_default();
        let file = file.display();
        match yaml::value_of(&text) {
            Ok(value) if yaml::lists(&value, list.keys, Plugin::NAME) => {}
            Ok(_) => obstacles.push(Effect::Off.because(format!(
                "`{}` in {file} does not list the plugin; {ENABLE_AGAIN}",
                list.keys.join(".")
            ))),
            Err(why) => obstacles.push(dropped(&file, &why)),
        }
    }
    Found {
        command,
        entry: None,
        obstacles,
    }
}
