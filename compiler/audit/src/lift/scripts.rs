//! Reads the skill's scripts, and sums up what each can do.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_compiler::Effect;

use super::call::Invocation;
use super::names::loads_wallet_key;
use super::site::{Reading, Site};
use super::{Found, code, shell, subcommands};
use crate::conduct::{Change, Conduct, conduct_of_name};
use crate::skill::{Language, Skill, SkillFile, file_name, span_of, stem};

/// A bundle declares the subcommands of all its libraries, so a longer file is not searched for any.
const MAX_HAND_WRITTEN_BYTES: usize = 200_000;

/// What one script can do, with the modules that it names.
#[derive(Clone, Default)]
pub(crate) struct Script {
    /// The gravest change among its calls.
    pub change: Option<Change>,
    /// Those of its calls that change something.
    pub effects: BTreeSet<Effect>,
    /// It may do more than its calls show: it sends data, or uses something that is not read.
    pub reaches_out: bool,
    /// The subcommands that it declares.
    pub subcommands: Vec<String>,
}

/// By the path of each.
#[derive(Default)]
pub(crate) struct Scripts(BTreeMap<String, Script>);

impl Scripts {
    pub(super) fn read(skill: &Skill, found: &mut Found) -> Scripts {
        let files = skill
            .files
            .iter()
            .filter(|file| !skill.is_sample(&file.path));
        let mut readings =
            Vec::from_iter(files.filter_map(|file| Some((file, read_file(skill, file)?))));
        settle_libraries(&mut readings);
        let mut by_itself = BTreeMap::new();
        for (file, reading) in readings {
            by_itself.insert(file.path.clone(), add_script(reading, skill, file, found));
        }
        let mut scripts = BTreeMap::new();
        for path in &skill.scripts {
            let unread = || Script {
                reaches_out: true,
                ..Script::default()
            };
            let mut script = by_itself.get(path).cloned().unwrap_or_else(unread);
            for (other, module) in &by_itself {
                let is_used =
                    || !skill.is_run_directly(other) && skill.names_module(path, stem(other));
                if other != path && module.change.is_some() && is_used() {
                    script.change = script.change.max(module.change);
                    script.effects.extend(&module.effects);
                }
            }
            scripts.insert(path.clone(), script);
        }
        Scripts(scripts)
    }

    pub fn get(&self, path: &str) -> Option<&Script> {
        self.0.get(path)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &Script)> {
        self.0.iter()
    }
}

/// A script reaches out if a library does that it imports. Any library may, but for a module of the
/// skill itself that does not.
fn settle_libraries(readings: &mut [(&SkillFile, Reading)]) {
    loop {
        let plain = readings.iter().filter(|(_, reading)| !reading.reaches_out);
        let plain: BTreeSet<&str> = plain.map(|(file, _)| stem(&file.path)).collect();
        let mut has_changed = false;
        for (_, reading) in readings
            .iter_mut()
            .filter(|(_, reading)| !reading.reaches_out)
        {
            reading.reaches_out = reading
                .libraries
                .iter()
                .any(|name| !plain.contains(name.as_str()));
            has_changed |= reading.reaches_out;
        }
        if !has_changed {
            return;
        }
    }
}

fn read_file(skill: &Skill, file: &SkillFile) -> Option<Reading> {
    let source = &skill.sources[file.id];
    let grammar = match file.language {
        Language::Markdown => return None,
        Language::Shell => return Some(shell::read_script(file.id, source)),
        Language::Python => tree_sitter_python::LANGUAGE,
        Language::JavaScript => tree_sitter_javascript::LANGUAGE,
    };
    Some(code::read(file.id, &source.text, grammar.into()))
}

/// Adds the script's sites to `found`, and sums them up.
fn add_script(mut reading: Reading, skill: &Skill, file: &SkillFile, found: &mut Found) -> Script {
    let text = skill.text_of(file);
    let mut script = Script {
        reaches_out: reading.reaches_out,
        ..Script::default()
    };
    if loads_wallet_key(text) {
        let key = span_of(&text.to_ascii_lowercase(), "private").unwrap_or_default();
        let pays = Conduct::Changes(Change::Pays);
        reading
            .sites
            .push(Site::new(file.id.at(key), "the key of a wallet", pays));
    }
    for site in &mut reading.sites {
        site.settle_secrets(skill);
        if site.matters() && (site.changes_the_world() || site.conduct.change().is_some()) {
            script.change = script
                .change
                .max(site.conduct.change().or(Some(Change::Edits)));
            script.effects.insert(site.effect);
        }
    }
    if text.len() <= MAX_HAND_WRITTEN_BYTES {
        for span in subcommands::declared_in(text, file.language) {
            let name = span.of(text);
            script.subcommands.push(name.to_owned());
            // What a script does by itself is in its calls already.
            if script.reaches_out && conduct_of_name(name).change().is_some_and(Change::is_risky) {
                let shown = format!("{} {name}", file_name(&file.path));
                let site = Site::new(file.id.at(span), &shown, conduct_of_name(name));
                script.effects.insert(site.effect);
                reading.sites.push(site);
            }
        }
    }
    let invoked = |site| (site, Invocation::Script(file.path.clone()));
    found.sites.extend(reading.sites.into_iter().map(invoked));
    found.unread.extend(reading.unread);
    script
}
