//! One action for each script or program of the skill. It takes every call but those that read, so a
//! subcommand that the skill does not document is asked about too.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_compiler::{Effect, Location};
use skillguard_format::binding::{Binding, escaped};
use skillguard_format::spelling::{clipped, joined, quoted};
use skillguard_grammar::ast::Span;

use super::intent::{Intended, command_form, reason, subject};
use super::patterns::{Pattern, join_alike};
use crate::conduct::{Change, CommandWords, Conduct, ProgramKind, conduct_of_name};
use crate::lift::{Lifted, Script, Site, Usage};
use crate::manual::prose::on_one_line;
use crate::skill::{Skill, file_name, stem};

/// A `confirm` quotes at most this many characters of the skill's sentence.
const MAX_SENTENCE_CHARS: usize = 200;
/// These pass in the place of a documented read, as `board show` does if `board list` is documented.
const USUAL_READS: [&str; 5] = ["get", "list", "show", "status", "view"];

/// A script or a program, with its documented uses.
#[derive(Default)]
struct Program<'a> {
    /// The path of the script, or the name of the program.
    name: &'a str,
    script: Option<&'a Script>,
    /// The names that a `command` binding has to match.
    commands: BTreeSet<&'a str>,
    changes: Vec<(&'a Site, &'a CommandWords)>,
    reads: Vec<&'a CommandWords>,
    /// The sentence that asks for approval of one of its calls.
    approval: Option<Location>,
}

/// The source of each action, with its `program` line.
pub(super) fn for_programs(
    skill: &Skill,
    lifted: &Lifted,
    commands: &[Intended<'_>],
) -> Vec<String> {
    let mut programs: BTreeMap<&str, Program<'_>> = BTreeMap::new();
    for (path, script) in lifted.scripts.iter() {
        let program = programs.entry(path).or_default();
        program.name = path;
        program.script = Some(script);
        let installed = skill.commands.iter().filter(|(_, script)| script == path);
        program
            .commands
            .extend(installed.map(|(name, _)| name.as_str()));
    }
    for command in commands {
        for usage in &command.changes {
            add_use(&mut programs, usage, true);
        }
        for usage in &command.reads {
            add_use(&mut programs, usage, false);
        }
    }
    let mut sources = Vec::new();
    let mut with_program_line = BTreeSet::new();
    for program in programs.values_mut() {
        program.approval = program.find_approval(skill, lifted);
        if program.needs_action(skill) {
            sources.push(program.source(skill, &mut with_program_line));
        }
    }
    sources
}

fn add_use<'a>(programs: &mut BTreeMap<&'a str, Program<'a>>, usage: &'a Usage, is_change: bool) {
    let Some(form) = command_form(usage).filter(|form| form.kind == ProgramKind::OfTheSkill) else {
        return;
    };
    let program = programs.entry(subject(form)).or_default();
    program.name = subject(form);
    if !form.names_script_exactly {
        program.commands.insert(&form.program);
    }
    if is_change {
        program.changes.push((&usage.site, &form.words));
    } else {
        program.reads.push(&form.words);
    }
}

impl Program<'_> {
    fn find_approval(&self, skill: &Skill, lifted: &Lifted) -> Option<Location> {
        let mut sites = self.changes.iter().map(|(site, _)| site);
        let of_commands = sites.find_map(|site| lifted.approvals.for_site(site, &site.name, skill));
        let mut calls = lifted.calls.iter().filter(|call| call.action == self.name);
        let of_script = || {
            let file = skill.files.iter().find(|file| file.path == self.name)?;
            let site = Site::new(file.id.at(Span::default()), self.name, Conduct::Unclear);
            lifted.approvals.for_site(&site, self.name, skill)
        };
        of_commands
            .or_else(|| calls.find_map(|call| call.approval))
            .or_else(of_script)
    }

    /// A program whose reads have nothing in common gets short rules for its changes instead.
    fn needs_action(&self, skill: &Skill) -> bool {
        if self.changes.iter().any(|(_, words)| words.is_free()) {
            return true;
        }
        if self.reads.iter().any(|words| words.is_free()) {
            return false;
        }
        let Some(script) = self.script else {
            // A program with verbs most likely has more of them than the skill shows.
            return !self.changes.is_empty()
                || self
                    .reads
                    .iter()
                    .all(|words| !words.subcommands.is_empty() && words.has_verb);
        };
        let is_named_for_change = conduct_of_name(stem(self.name))
            .change()
            .is_some_and(Change::is_risky);
        let has_subcommands = self.reads.iter().any(|words| !words.subcommands.is_empty());
        let is_undocumented =
            self.reads.is_empty() && !skill.is_module(self.name) && !skill.is_sample(self.name);
        let may_change = !script.effects.is_empty() || is_named_for_change;
        !self.changes.is_empty() || may_change && (has_subcommands || is_undocumented)
    }

    /// The patterns of the calls that pass.
    fn exceptions(&self) -> Vec<Pattern> {
        let mut reads: Vec<CommandWords> = Vec::new();
        for words in self.reads.iter().filter(|words| !words.is_free()) {
            reads.push((*words).clone());
        }
        // A script says which subcommands it has. Another program is taken to have the usual ones.
        let declared = self.script.iter().flat_map(|script| &script.subcommands);
        for name in declared.filter(|name| conduct_of_name(name) == Conduct::Reads) {
            reads.push(CommandWords::of_subcommand(name));
        }
        if self.script.is_none() {
            let changes = self.changes.iter().map(|(_, words)| *words);
            for words in self
                .reads
                .iter()
                .copied()
                .chain(changes)
                .filter(|words| words.has_verb)
            {
                reads.extend(
                    USUAL_READS
                        .iter()
                        .filter_map(|verb| words.with_last_subcommand(verb)),
                );
            }
        }
        let pattern = |words: &CommandWords| {
            if words.has_arguments {
                Pattern::of(words)
            } else {
                Pattern::only_flags(&[])
            }
        };
        let mut patterns: Vec<Pattern> = reads.iter().map(pattern).collect();
        // A change that has a flag of its own gets a short rule, so that the read can still pass.
        let changes = || {
            self.changes
                .iter()
                .filter(|(_, words)| words.flag.is_none())
        };
        // Beside `list delete`, `list` passes only by itself.
        for pattern in &mut patterns {
            if changes().any(|(_, words)| pattern.covers(words)) {
                pattern.close();
            }
        }
        patterns.retain(|pattern| !changes().any(|(_, words)| pattern.covers(words)));
        // A script may ignore `--help` after other words, and do its work.
        let help = Pattern::only_flags(&["--help"]);
        if self.script.is_none() {
            patterns.push(help.open());
        } else if !patterns.is_empty() {
            patterns.push(help);
        }
        join_alike(patterns)
    }

    fn gravest_change(&self) -> Option<Change> {
        let changes = self
            .changes
            .iter()
            .filter_map(|(site, _)| site.conduct.change());
        changes
            .chain(self.script.and_then(|script| script.change))
            .max()
    }

    fn effects(&self) -> BTreeSet<Effect> {
        let mut effects = BTreeSet::from_iter(self.changes.iter().map(|(site, _)| site.effect));
        effects.extend(self.script.iter().flat_map(|script| &script.effects));
        effects.remove(&Effect::Stdout);
        // That effect stands for any mild change, and says nothing beside a graver one.
        if effects.len() > 1 {
            effects.remove(&Effect::DbWrite);
        }
        if effects.is_empty() {
            effects.insert(Effect::ProcExec);
        }
        effects
    }

    /// A lease is enough, unless the skill's text wants a person asked or the effect is physical.
    fn clause(&self, skill: &Skill) -> String {
        let change = self.gravest_change();
        let has_one_job = self
            .changes
            .iter()
            .all(|(_, words)| words.subcommands.is_empty());
        let why = match change {
            Some(change) if !has_one_job => format!(
                "this is none of its known reads, and some call of it {}",
                change.phrase()
            ),
            _ => reason(change),
        };
        if let Some(at) = self.approval {
            let sentence = on_one_line(skill.sources.text(at)).replace(['*', '`'], "");
            format!("confirm {}", quoted(&clipped(sentence, MAX_SENTENCE_CHARS)))
        } else if self.effects().contains(&Effect::Physical) {
            format!("confirm {}", quoted(&why))
        } else {
            "use operator_lease(30m) else confirm".to_owned()
        }
    }

    /// `with_program_line` holds the names that have such a line already.
    fn source(&self, skill: &Skill, with_program_line: &mut BTreeSet<String>) -> String {
        let exceptions = self.exceptions();
        let spelled = |program: &str| {
            exceptions
                .iter()
                .map(|pattern| pattern.spelled(program))
                .collect()
        };
        let mut lines = vec![format!("effect {}", joined(self.effects(), ", "))];
        let mut names = BTreeSet::from_iter(self.commands.iter().map(|name| escaped(name)));
        let programs = joined(&names, "|");
        if self.script.is_some() {
            let own_name = escaped(file_name(self.name));
            let binding = Binding::Script {
                path: self.name.to_owned(),
                template: None,
                except: spelled(&own_name),
            };
            lines.push(binding.to_string());
            names.insert(own_name);
        }
        if !programs.is_empty() {
            let binding = Binding::Command {
                template: format!("{programs} ..."),
                except: spelled(&programs),
            };
            lines.push(binding.to_string());
        }
        lines.push(self.clause(skill));
        let mut source = format!(
            "action {} {{\n{}\n}}\n",
            quoted(self.name),
            lines.join("\n")
        );
        names.retain(|name| !exceptions.is_empty() && with_program_line.insert(name.clone()));
        for name in names {
            source += &format!("program {} else pass\n", quoted(&name));
        }
        source
    }
}
