//! Decides of each documented command whether the draft should ask about it.
//!
//! Where the words of a command do not tell, the other commands of its program and the skill's
//! description do. The audit reports no such guess.

use std::collections::BTreeMap;

use crate::conduct::{Change, Conduct, gravest_change_in};
use crate::lift::{CommandForm, Documented, Form, Lifted, Usage};
use crate::skill::{Skill, is_script_name};

/// A documented command, with its usages sorted.
pub(super) struct Intended<'a> {
    pub documented: &'a Documented,
    /// Those that should be asked about.
    pub changes: Vec<Usage>,
    pub reads: Vec<Usage>,
}

impl Intended<'_> {
    pub fn should_ask(&self) -> bool {
        !self.changes.is_empty()
    }
}

/// The script or else the program that a command runs.
pub(super) fn subject(form: &CommandForm) -> &str {
    form.script.as_deref().unwrap_or(&form.program)
}

pub(super) fn command_form(usage: &Usage) -> Option<&CommandForm> {
    match &usage.form {
        Form::Command(form) => Some(form),
        Form::Request(_) | Form::BuiltInRule { .. } | Form::Code { .. } => None,
    }
}

/// Why a person is asked, as in "it deletes something".
pub(super) fn reason(change: Option<Change>) -> String {
    change.map_or("it may change something".to_owned(), |change| {
        format!("it {}", change.phrase())
    })
}

pub(super) fn of_commands<'a>(skill: &Skill, lifted: &'a Lifted) -> Vec<Intended<'a>> {
    let mut programs: BTreeMap<&str, Program<'_>> = BTreeMap::new();
    for usage in lifted.documented.iter().flat_map(|one| &one.usages) {
        if let Some(form) = command_form(usage) {
            let program = programs.entry(subject(form)).or_default();
            program.uses.push((form, usage.site.conduct));
        }
    }
    let is_described_as_dangerous = gravest_change_in(&skill.description).is_some();
    for (name, program) in &mut programs {
        let is_script_elsewhere =
            lifted.scripts.get(name).is_none() && name.contains('.') && is_script_name(name);
        program.may_do_harm = is_described_as_dangerous
            || is_script_elsewhere
            || program
                .uses
                .iter()
                .any(|(_, conduct)| conduct.change().is_some())
            || lifted
                .scripts
                .get(name)
                .is_some_and(|script| script.change.is_some());
    }

    let mut commands = Vec::new();
    for documented in &lifted.documented {
        let mut intended = Intended {
            documented,
            changes: Vec::new(),
            reads: Vec::new(),
        };
        for mut usage in documented.usages.iter().cloned() {
            let conduct = usage.site.conduct;
            let should_ask = match &mut usage.form {
                _ if conduct == Conduct::Routine => continue,
                Form::Command(form) => programs[subject(form)].settle(form, conduct),
                Form::Request(_) | Form::BuiltInRule { .. } | Form::Code { .. } => {
                    conduct != Conduct::Reads && usage.site.matters()
                }
            };
            if should_ask {
                intended.changes.push(usage);
            } else {
                intended.reads.push(usage);
            }
        }
        commands.push(intended);
    }
    commands
}

/// A plural is the name of a list, as `zones` is.
fn is_plural(word: &str) -> bool {
    word.ends_with('s') && !word.ends_with("ss")
}

/// All that the skill shows of one script or program.
#[derive(Default)]
struct Program<'a> {
    uses: Vec<(&'a CommandForm, Conduct)>,
    /// Something tells that it can do more than read.
    may_do_harm: bool,
}

impl Program<'_> {
    /// Whether a use should be asked about. Its words are cut to those that tell it from the others.
    fn settle(&self, form: &mut CommandForm, conduct: Conduct) -> bool {
        // A second word is more likely a value, unless it names a list or the first names a group.
        let subcommands = &form.words.subcommands;
        let ends_in_list = subcommands.last().is_some_and(|last| is_plural(last))
            && !subcommands.first().is_some_and(|first| is_plural(first));
        if !form.words.has_verb && !ends_in_list && !self.is_group(subcommands.first()) {
            form.words.subcommands.truncate(1);
        }
        let is_risky = conduct.change().is_some_and(Change::is_risky);
        if form.words.is_free() {
            return self.settle_free_use(form, conduct);
        }
        if form.is_guessed && conduct.change().is_some() {
            form.words.flag = self.flag_of_its_own(form);
        }
        if !form.is_guessed || is_risky || form.words.flag.is_some() {
            return conduct.change().is_some();
        }
        // A manual shows one command with several remarks, and some of them mislead.
        let is_same = |other: &CommandForm| {
            other.is_guessed && other.words.subcommands.starts_with(&form.words.subcommands)
        };
        let same: Vec<Conduct> = self
            .uses
            .iter()
            .filter(|(other, _)| is_same(other))
            .map(|(_, conduct)| *conduct)
            .collect();
        let is_lookup = |word: &String| {
            is_plural(word) || conduct == Conduct::Unclear && self.has_list_of(word)
        };
        let reads =
            form.words.subcommands.last().is_some_and(is_lookup) || same.contains(&Conduct::Reads);
        !reads && (conduct != Conduct::Unclear || self.may_do_harm)
    }

    /// Beside `zones`, `zone` shows one of them.
    fn has_list_of(&self, thing: &str) -> bool {
        let mut last_words = self
            .uses
            .iter()
            .filter_map(|(other, _)| other.words.subcommands.last());
        last_words.any(|word| word.strip_suffix('s') == Some(thing))
    }

    /// Whether subcommands of their own follow this one.
    fn is_group(&self, first: Option<&String>) -> bool {
        self.uses.iter().any(|(other, _)| {
            other.words.has_verb
                && other.words.subcommands.len() > 1
                && other.words.subcommands.first() == first
        })
    }

    /// The documented reads that have the same subcommands.
    fn reads_like(&self, form: &CommandForm) -> impl Iterator<Item = &CommandForm> {
        let is_read = |(other, conduct): &&(&CommandForm, Conduct)| {
            *conduct == Conduct::Reads
                && other.words.flag.is_none()
                && other.words.is_free() == form.words.is_free()
                && other.words.subcommands.starts_with(&form.words.subcommands)
        };
        self.uses.iter().filter(is_read).map(|(other, _)| *other)
    }

    /// Where only a flag tells a change from a read, as in `notes -d`, that flag.
    fn flag_of_its_own(&self, form: &CommandForm) -> Option<String> {
        self.reads_like(form).next()?;
        let is_its_own = |flag: &&String| {
            self.reads_like(form)
                .all(|read| !read.words.flags.contains(flag))
        };
        form.words.flags.iter().find(is_its_own).cloned()
    }

    /// For a command with no subcommand. To ask about it is to ask about all of those, unless it has a
    /// flag of its own.
    fn settle_free_use(&self, form: &mut CommandForm, conduct: Conduct) -> bool {
        let has_reads = self.reads_like(form).next().is_some();
        let Some(change) = conduct.change() else {
            return conduct == Conduct::Unclear && self.may_do_harm && !has_reads;
        };
        form.words.flag = self.flag_of_its_own(form);
        change.is_risky() || form.words.flag.is_some() || !has_reads
    }
}
