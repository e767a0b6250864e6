//! One installed hook, as an agent's file sees it when it looks for what would keep it from running.

use std::path::{Path, PathBuf};

use serde_json::Value;

/// One profile of an agent, with the hook in it.
pub(crate) struct Site<'a> {
    /// The profile's folder of settings.
    pub folder: &'a Path,
    /// The folders that the agent should be guarded in, where their own settings count too.
    pub projects: &'a [PathBuf],
    /// The hook's entry before a call. A plugin has none.
    pub entry: Option<&'a Entry>,
}

/// One hook in an agent's settings.
pub(crate) struct Entry {
    /// The index of its group in the event's list, and its own index in the group.
    pub position: (usize, usize),
    /// The group's matcher, or `null`.
    pub matcher: Value,
    pub hook: Value,
}

impl Entry {
    /// Its line of shell.
    pub fn line(&self) -> &str {
        self.hook["command"].as_str().unwrap_or_default()
    }
}

/// What an obstacle does to the guard, from the mildest to the worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Effect {
    /// The hook runs, but perhaps not in every folder or for every call.
    Gap,
    /// The hook runs once the operator has given the consent that the agent wants for any new hook.
    AwaitsConsent,
    /// The hook does not run.
    Off,
    /// A hook runs and fails, so the agent can do nothing.
    BlocksAll,
}

/// Something that keeps an agent from enforcing the policies.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub effect: Effect,
    /// What it is, and how to remove it.
    pub text: String,
}

impl Effect {
    pub(crate) fn because(self, text: impl Into<String>) -> Obstacle {
        Obstacle {
            effect: self,
            text: text.into(),
        }
    }

    /// The obstacle that a setting in a file is.
    pub(crate) fn by_setting(self, file: &Path, setting: &str) -> Obstacle {
        let file = file.display();
        self.because(format!(
            "`{setting}` in {file} switches the hook off; remove it"
        ))
    }
}

impl Site<'_> {
    /// The files of these names in each project. A setting in one of them leaves a gap there.
    pub fn project_files(&self, names: &[&str]) -> Vec<(PathBuf, Effect)> {
        let mut files = Vec::new();
        for project in self.projects {
            files.extend(names.iter().map(|name| (project.join(name), Effect::Gap)));
        }
        // In the home folder, the project's settings are the user's.
        files.retain(|(file, _)| !file.starts_with(self.folder));
        files
    }
}

/// Whether a setting, or a variable's text, switches something on.
pub(super) fn is_on(value: &Value) -> bool {
    let text = value.to_string().to_lowercase();
    matches!(text.trim_matches('"'), "1" | "true" | "yes" | "on")
}

/// An obstacle for each of these switches that is on in this process's environment.
pub(super) fn switches_in_environment(names: &[&str]) -> Vec<Obstacle> {
    let on = names
        .iter()
        .filter(|name| std::env::var(name).is_ok_and(|value| is_on(&value.into())));
    on.map(|name| Effect::Off.because(format!("{name} switches the hook off; unset it")))
        .collect()
}
