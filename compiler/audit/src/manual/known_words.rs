//! The programs that a skill is about, and their subcommands, as all its pages show them together.

use std::collections::{BTreeMap, HashSet};

use skillguard_compiler::FileId;

use super::commands::{Marking, ShownCommand};
use super::page::Page;
use crate::conduct::{ProgramKind, is_verb};
use crate::skill::{Skill, file_name};

#[derive(Default)]
pub(super) struct KnownWords {
    /// Those that its shell blocks start, the one that it is named for, and those that it requires.
    pub programs: HashSet<String>,
    pub subcommands: HashSet<String>,
    /// How a command starts that runs the skill's only script or program, if it has just one.
    only_program: Option<String>,
}

impl KnownWords {
    pub fn of(pages: &[(FileId, Page)], skill: &Skill) -> KnownWords {
        let blocks = || pages.iter().flat_map(|(_, page)| &page.blocks);
        let mut known = KnownWords::default();
        known.programs.insert(skill.name.clone());
        known
            .programs
            .extend(skill.required_programs.iter().cloned());
        for block in blocks().filter(|block| block.marking == Marking::Shell) {
            let programs = block
                .commands
                .iter()
                .filter_map(|one| one.first_words().first().copied());
            known.programs.extend(programs.map(str::to_owned));
        }
        let mut uses: BTreeMap<&str, usize> = BTreeMap::new();
        for words in blocks()
            .flat_map(|block| &block.commands)
            .map(ShownCommand::first_words)
        {
            if let [program, arguments @ ..] = words.as_slice()
                && known.programs.contains(*program)
            {
                known
                    .subcommands
                    .extend(arguments.iter().take(2).map(|word| (*word).to_owned()));
                *uses.entry(program).or_default() += 1;
            }
        }
        let main_text = &skill.sources[FileId::MAIN].text;
        let scripts = skill
            .scripts
            .iter()
            .filter(|script| main_text.contains(file_name(script)));
        let mut own = Vec::from_iter(
            scripts.filter_map(|script| Some(format!("./{}", shlex::try_quote(script).ok()?))),
        );
        if own.is_empty() {
            let is_own = |program: &&str| ProgramKind::of(program) == ProgramKind::OfTheSkill;
            own.extend(uses.into_keys().filter(is_own).map(str::to_owned));
        }
        known.only_program = own.pop().filter(|_| own.is_empty());
        known
    }

    pub fn is_own_program(&self, program: &str, skill: &Skill) -> bool {
        skill.script_named(program).is_some()
            || self.programs.contains(program)
                && ProgramKind::of(program) == ProgramKind::OfTheSkill
    }

    /// A list or a table often has only the words that follow the skill's program, as in `unlock DOOR`.
    pub fn complete(&self, command: &mut ShownCommand, skill: &Skill) {
        let Some(program) = &self.only_program else {
            return;
        };
        let words = command.first_words();
        let first = words.first().copied().unwrap_or("");
        let has_verb = words
            .iter()
            .take(2)
            .any(|word| word.starts_with(char::is_lowercase) && is_verb(word));
        let script = program.strip_prefix("./");
        let is_subcommand = first.starts_with(char::is_lowercase)
            && first
                .chars()
                .all(|c| c.is_alphanumeric() || "-_".contains(c))
            && command.typed.starts_with(first)
            && (has_verb || self.subcommands.contains(first))
            && !self.programs.contains(first)
            && ProgramKind::of(first) == ProgramKind::OfTheSkill
            && skill.script_named(first).is_none()
            && script.is_none_or(|script| skill.names_module(script, first));
        if is_subcommand {
            command.typed = format!("{program} {}", command.typed);
        }
    }
}

/// After `CLI=tool`, a page means `tool` by a command that starts with `$CLI`.
pub(super) fn write_out_programs(page: &mut Page) {
    let mut values: BTreeMap<String, String> = BTreeMap::new();
    for command in page.blocks.iter_mut().flat_map(|block| &mut block.commands) {
        let (first, rest) = command
            .typed
            .split_once(' ')
            .unwrap_or((&command.typed, ""));
        let name = first
            .trim_matches('"')
            .strip_prefix('$')
            .map(|name| name.trim_matches(['{', '}']));
        if let Some(value) = name.and_then(|name| values.get(name)) {
            command.typed = format!("{value} {rest}");
        } else if let Some((name, value)) = command.assignment() {
            values.insert(name.to_owned(), value.to_owned());
        }
    }
}
