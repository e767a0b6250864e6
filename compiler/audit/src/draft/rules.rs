//! The short rules of a draft: for tools, and for the changes that no action takes.

use std::collections::{BTreeMap, BTreeSet};

use skillguard_format::binding::{Binding, escaped};
use skillguard_format::spelling::{joined, quoted};

use super::intent::{Intended, command_form, reason};
use super::patterns::{Pattern, join_alike};
use crate::conduct::{Change, ProgramKind};
use crate::lift::{Form, Invocation, Lifted};

pub(super) fn confirm(binding: &Binding, reason: &str) -> String {
    format!("confirm {binding} because {}", quoted(reason))
}

/// One rule for each kind of change that the skill's MCP tools make.
pub(super) fn for_tools(lifted: &Lifted) -> Vec<String> {
    let mut tools: BTreeMap<Option<Change>, Vec<&str>> = BTreeMap::new();
    for call in &lifted.calls {
        if let Invocation::Tool(name) = &call.invocation {
            tools
                .entry(call.site.conduct.change())
                .or_default()
                .push(name);
        }
    }
    let rule = |(change, names): (Option<Change>, Vec<&str>)| {
        let binding = Binding::Tool {
            name: joined(names, "|"),
            except: Vec::new(),
        };
        confirm(&binding, &reason(change))
    };
    tools.into_iter().map(rule).collect()
}

/// Rules that spell out these commands. They leave the other calls of their programs alone.
/// `all` are all documented commands, whose rehearsals become exceptions.
pub(super) fn for_commands(commands: &[&Intended<'_>], all: &[Intended<'_>]) -> Vec<String> {
    let mut patterns: BTreeMap<(&str, Option<Change>), Vec<Pattern>> = BTreeMap::new();
    for usage in commands.iter().flat_map(|command| &command.changes) {
        let Some(form) = command_form(usage) else {
            continue;
        };
        let pattern = match (&form.words.flag, form.words.subcommands.is_empty()) {
            // A rule for all of `rm` would ask about the agent's everyday work.
            (None, true) if form.kind != ProgramKind::OfTheSkill => continue,
            (None, true) if !form.words.has_arguments => Pattern::only_flags(&[]),
            _ => Pattern::of(&form.words),
        };
        let key = (form.program.as_str(), usage.site.conduct.change());
        patterns.entry(key).or_default().push(pattern);
    }
    let mut rules = Vec::new();
    for usage in commands.iter().flat_map(|command| &command.changes) {
        if let Form::Code {
            template: Some(template),
        } = &usage.form
        {
            let binding = Binding::command(template.clone());
            rules.push(confirm(&binding, &reason(usage.site.conduct.change())));
        }
    }
    rules.sort();
    rules.dedup();
    for ((program, change), patterns) in patterns {
        let reads = all
            .iter()
            .flat_map(|command| &command.reads)
            .filter_map(command_form);
        let reads = Vec::from_iter(reads.filter(|form| form.program == program));
        let program = escaped(program);
        for pattern in join_alike(patterns) {
            let rehearsals = reads.iter().filter(|form| pattern.covers(&form.words));
            let flags = rehearsals.filter_map(|form| form.words.flag.as_deref());
            let flags: BTreeSet<&str> = flags.chain(["--help"]).collect();
            let binding = Binding::Command {
                template: pattern.spelled(&program),
                except: flags
                    .iter()
                    .map(|flag| format!("{program} {flag} ..."))
                    .collect(),
            };
            rules.push(confirm(&binding, &reason(change)));
        }
    }
    rules
}
