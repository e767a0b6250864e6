//! Says what each of the operations means that `skillguard-observe` finds in shell code.
//!
//! The hook reads commands through the same crate, so the two agree on what a command does. Only
//! operations that are certain count here, and not the guesses at what an unknown program may run.

mod evaluations;
mod flow;
mod nested;
mod programs;
mod requests;
mod rules;
mod tree;
mod unpinned;
mod usage;

use std::collections::HashMap;
use std::collections::hash_map::Entry;

use skillguard_compiler::Location;
use skillguard_observe::{Kind, Observation, Operation};

pub(super) use self::evaluations::{runs_unknown_code, unread_code};
use self::flow::{Arguments, Flow};
pub(super) use self::programs::reaches_out;
use self::tree::Tree;
pub(crate) use self::usage::{CommandForm, Form, Usage};
use super::scripts::Scripts;
use crate::manual::ShownCommand;
use crate::skill::Skill;

/// Gives the place in a skill's file at which an operation stands.
type Place<'a> = dyn Fn(&Operation) -> Location + 'a;

/// Where some shell code stands.
pub(super) enum Setting<'a> {
    /// It is a script, so whoever runs it chooses its arguments.
    Script,
    /// A script in another language starts it, or `ssh` does.
    Spawned,
    /// A page shows it.
    Manual {
        skill: &'a Skill,
        scripts: &'a Scripts,
        commands: &'a [ShownCommand],
        /// Gives the line on which an operation starts, counted as the commands count theirs.
        line_of: &'a dyn Fn(&Operation) -> usize,
    },
}

impl Setting<'_> {
    /// The command of the page that an operation belongs to.
    fn command_of(&self, operation: &Operation) -> Option<&ShownCommand> {
        let Setting::Manual {
            commands, line_of, ..
        } = self
        else {
            return None;
        };
        let earlier = commands.partition_point(|one| one.lines.start <= line_of(operation));
        commands.get(earlier.saturating_sub(1))
    }
}

/// An observation, with all that is needed to say what its operations mean.
struct Context<'a> {
    tree: &'a Tree<'a>,
    flow: &'a Flow<'a>,
    setting: &'a Setting<'a>,
    place: &'a Place<'a>,
}

pub(super) fn usages<'a>(
    observation: &'a Observation,
    setting: &'a Setting<'a>,
    place: &'a Place<'a>,
) -> Vec<Usage> {
    let tree = Tree::of(observation);
    let arguments = match setting {
        Setting::Script => Arguments::Untrusted,
        Setting::Spawned | Setting::Manual { .. } => Arguments::Placeholders,
    };
    let flow = Flow::of(&tree, arguments, place);
    let context = Context {
        tree: &tree,
        flow: &flow,
        setting,
        place,
    };
    let mut usages = Vec::new();
    for (index, operation) in tree.operations() {
        match &operation.kind {
            Kind::Run(run) => {
                usages.extend(context.usage_of_run(run, index));
                usages.extend(context.unpinned_code(run, index));
                usages.extend(context.usage_of_statement(run, index));
                usages.extend(context.usages_of_remote_command(run, index));
            }
            Kind::Request(request) => usages.extend(context.usage_of_request(request, index)),
            Kind::Evaluate(text) => usages.extend(context.usage_of_evaluation(text, operation)),
            // The built-in rules tell which of these matter.
            Kind::Read(_)
            | Kind::Write(_)
            | Kind::Delete(_)
            | Kind::Link(_)
            | Kind::Contact(_)
            | Kind::Statement(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => {}
        }
    }
    usages.extend(context.usages_of_rules(observation));
    merge_repeats(usages)
}

/// A command in a function or a loop is observed each time that it is reached. It is one usage, with
/// the taints of all those times.
fn merge_repeats(usages: Vec<Usage>) -> Vec<Usage> {
    let mut merged: Vec<Usage> = Vec::new();
    let mut positions = HashMap::new();
    for usage in usages {
        let site = &usage.site;
        let rule = match &usage.form {
            Form::BuiltInRule { label, .. } => Some(label.clone()),
            Form::Command(_) | Form::Request(_) | Form::Code { .. } => None,
        };
        match positions.entry((site.at, site.name.clone(), site.effect, rule)) {
            Entry::Vacant(entry) => {
                entry.insert(merged.len());
                merged.push(usage);
            }
            Entry::Occupied(entry) => {
                flow::add_taints(&mut merged[*entry.get()].site.taints, &site.taints);
            }
        }
    }
    merged
}
