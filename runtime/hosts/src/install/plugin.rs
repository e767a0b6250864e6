//! Writes and removes the plugin of an agent that has no hooks of its own.

use std::path::PathBuf;

use serde_json::json;

use skillguard_observe::tidy;
use skillguard_observe::windows::as_opened;

use super::command::HookCommand;
use super::left_alone;
use super::registration::{Edit, Registration};
use crate::agents::{Agent, Plugin, PluginList};
use crate::files::{self, MAX_SETTINGS_BYTES};
use crate::yaml;

/// The file from which a plugin reads the hook's command.
const COMMAND_FILE: &str = "command.json";

/// The path and the text of each of the plugin's files.
pub(super) fn paths<'a>(
    registration: &'a Registration,
    plugin: &'a Plugin,
) -> impl Iterator<Item = (PathBuf, &'a str)> {
    let Edit { path, after, .. } = &registration.edit;
    let files = plugin.files.iter().copied();
    files
        .chain([(COMMAND_FILE, after.as_str())])
        .map(|(name, text)| (as_opened(&tidy(&path.join(name))).into_owned(), text))
}

/// The command that the plugin runs now.
pub(super) fn command(registration: &Registration) -> Option<HookCommand> {
    let file = registration.edit.path.join(COMMAND_FILE);
    let json = files::read(&file, MAX_SETTINGS_BYTES).ok()?;
    HookCommand::from_words(&serde_json::from_str::<Vec<String>>(&json).ok()?)
}

pub(super) fn write(
    registration: &mut Registration,
    plugin: &Plugin,
    agent: Agent,
) -> Result<(), String> {
    registration.edit.after = json!(registration.command).to_string();
    let list_edit = match &plugin.list {
        Some(list) => edit_of_list(registration.folder(agent).join(list.file), list)?,
        None => None,
    };
    let is_edited = list_edit.is_some();
    registration.list_edit = list_edit.or(registration.list_edit.take());
    registration.save()?;
    for (path, text) in paths(registration, plugin) {
        files::replace_if_different(&path, text)?;
    }
    match &registration.list_edit {
        Some(edit) if is_edited => edit.apply(),
        _ => Ok(()),
    }
}

/// The edit that adds the plugin to the list in `path`, unless it is there.
fn edit_of_list(path: PathBuf, list: &PluginList) -> Result<Option<Edit>, String> {
    let before = files::read_if_there(&path, MAX_SETTINGS_BYTES)?;
    let text = before.as_deref().unwrap_or_default();
    let after = yaml::with_name(text, list.keys, Plugin::NAME);
    let after = after.map_err(|why| left_alone(&path, &why))?;
    Ok((after != text).then_some(Edit {
        path,
        before,
        after,
    }))
}

pub(super) fn remove(registration: &Registration, plugin: &Plugin) -> Result<(), String> {
    if let Some((edit, list)) = registration.list_edit.as_ref().zip(plugin.list.as_ref()) {
        edit.take_back(|text| yaml::without_name(text, list.keys, Plugin::NAME))?;
    }
    for (path, _) in paths(registration, plugin) {
        files::remove(&path)?;
    }
    // Python leaves this beside a plugin that it has run.
    std::fs::remove_dir_all(registration.edit.path.join("__pycache__")).ok();
    files::remove_folder_if_empty(&registration.edit.path);
    Ok(())
}
