//! The usages that the built-in policies know of, such as `sudo` or a change to `~/.bashrc`.

use skillguard_format::spelling::{clipped, joined};
use skillguard_observe::{Kind, Observation, Run};

use super::{Context, Form, Setting, Usage};
use crate::conduct::{Change, Conduct, ProgramKind, RuleMatch, built_in_matches};
use crate::lift::site::Site;

/// A finding names such a command by its first words.
const NAMED_WORDS: usize = 3;
const MAX_NAME_CHARS: usize = 50;

impl Context<'_> {
    pub(super) fn usages_of_rules(&self, observation: &Observation) -> Vec<Usage> {
        let usage = |found: RuleMatch| {
            let operation = self.tree.operation(found.operation);
            let name = self.name_of_command(found.operation);
            let conduct = self.conduct_of_match(&found, observation);
            Usage {
                operation: found.operation,
                site: Site::new((self.place)(operation), &name, conduct),
                form: Form::BuiltInRule {
                    policy: found.policy,
                    label: found.label,
                },
            }
        };
        built_in_matches(observation)
            .into_iter()
            .map(usage)
            .collect()
    }

    /// The first words of the command that an operation belongs to.
    fn name_of_command(&self, index: usize) -> String {
        let operation = self.tree.operation(index);
        let mut text = self.tree.source(operation).to_owned();
        // A program that is started with no shell has words, and no source.
        let run = || {
            self.tree
                .run(index)
                .or_else(|| self.tree.run(operation.parent?))
        };
        if let Some(run) = run().filter(|_| text.is_empty()) {
            text = joined(run.words(), " ");
        }
        clipped(
            joined(text.split_whitespace().take(NAMED_WORDS), " "),
            MAX_NAME_CHARS,
        )
    }

    /// A rule asks about more than is dangerous. What is only part of setting a skill up is routine.
    fn conduct_of_match(&self, found: &RuleMatch, observation: &Observation) -> Conduct {
        let operation = self.tree.operation(found.operation);
        let mut siblings = operation
            .parent
            .into_iter()
            .flat_map(|run| self.tree.children(run));
        let before = observation.text.get(..operation.span.start).unwrap_or("");
        let is_captured = before.ends_with("$(")
            || before.ends_with('`')
            || matches!(self.setting, Setting::Spawned);
        let installs_packages =
            |kind: &Kind| matches!(kind, Kind::Run(run) if is_package_tool(run));
        match found.label.as_str() {
            // A request is judged by its own method and path.
            "upload" if siblings.any(|kind| matches!(kind, Kind::Request(_))) => Conduct::Routine,
            "upload" => Conduct::Changes(Change::Publishes),
            "secret-file" => Conduct::Routine,
            "print-secret" if is_captured => Conduct::Routine,
            "root" if self.tree.children(found.operation).any(installs_packages) => {
                Conduct::Changes(Change::Edits)
            }
            _ => Conduct::Changes(found.change),
        }
    }
}

fn is_package_tool(run: &Run) -> bool {
    ProgramKind::of(&run.program.to_string()) == ProgramKind::PackageTool
}
