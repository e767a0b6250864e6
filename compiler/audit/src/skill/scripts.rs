//! Finds the skill's own script behind the first word of a command.

use std::path::Path;

use serde_json::Value;

use super::Skill;

/// The commands that a `package.json` installs, each with its script's path from that file.
pub(super) fn installed_commands(package: &str) -> Vec<(String, String)> {
    let package: Value = serde_json::from_str(package).unwrap_or_default();
    let entry = |name: &str, script: &Value| {
        let name = name.rsplit('/').next()?.to_owned();
        Some((name, script.as_str()?.trim_start_matches("./").to_owned()))
    };
    match &package["bin"] {
        Value::Object(scripts) => scripts
            .iter()
            .filter_map(|(name, script)| entry(name, script))
            .collect(),
        script => Vec::from_iter(
            package["name"]
                .as_str()
                .and_then(|name| entry(name, script)),
        ),
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The name of a file without its ending.
pub(crate) fn stem(path: &str) -> &str {
    Path::new(path)
        .file_stem()
        .and_then(|stem| stem.to_str())
        .unwrap_or("")
}

impl Skill {
    /// The path of the script that a manual most likely means by `word`. Manuals often give the path
    /// on their author's machine, or the name of a link to the script.
    pub fn script_named(&self, word: &str) -> Option<&str> {
        let shared_names = |script: &&String| {
            let pairs = script.rsplit('/').zip(word.rsplit('/'));
            pairs.take_while(|(own, given)| own == given).count()
        };
        let by_path = self.scripts.iter().rev().max_by_key(shared_names);
        let by_command = || {
            let (_, script) = self.commands.iter().find(|(name, _)| name == word)?;
            self.scripts.iter().find(|own| *own == script)
        };
        let by_stem = || {
            let is_it = |script: &&String| {
                stem(script).replace('_', "-") == file_name(word).replace('_', "-")
            };
            self.scripts.iter().find(is_it)
        };
        let found = by_path.filter(|script| shared_names(script) > 0);
        found
            .or_else(by_command)
            .or_else(by_stem)
            .map(String::as_str)
    }

    /// Whether the script at `path` is only there for other scripts to use.
    pub fn is_module(&self, path: &str) -> bool {
        let is_user = |other: &String| other != path && self.names_module(other, stem(path));
        !self.is_run_directly(path) && self.scripts.iter().any(is_user)
    }

    /// Whether `module` is a word of the script at `path`, which then most likely uses it.
    pub fn names_module(&self, path: &str, module: &str) -> bool {
        let text = self.text_at(path).unwrap_or("");
        let mut words = text.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-');
        text.contains(module) && words.any(|word| word == module)
    }
}
