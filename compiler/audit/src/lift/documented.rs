//! The commands that a skill's pages show, and what each does.

use std::collections::HashSet;
use std::rc::Rc;

use skillguard_compiler::{FileId, Location};
use skillguard_observe::command_line;

use super::Found;
use super::call::Invocation;
use super::operations::{Form, Setting, Usage, usages};
use super::scripts::Scripts;
use super::shell::{ShellCode, trimmed_line};
use crate::conduct::Conduct;
use crate::manual::{Block, Page, ShownCommand};
use crate::sample_machine::surroundings;
use crate::skill::Skill;

const MAX_COMMANDS: usize = 1000;

/// A command, as an agent would run it by itself.
pub(crate) struct Documented {
    /// Its first line.
    pub at: Location,
    /// As the page has it.
    pub written: String,
    /// With no placeholders and no optional parts.
    pub typed: String,
    pub usages: Vec<Usage>,
}

impl Documented {
    /// Whether a policy that lets it pass has a gap.
    pub fn looks_dangerous(&self) -> bool {
        self.usages
            .iter()
            .any(|usage| usage.site.is_high_privilege())
    }

    pub fn changes_something(&self) -> bool {
        let mut conducts = self.usages.iter().map(|usage| usage.site.conduct);
        self.looks_dangerous() || conducts.any(|conduct| matches!(conduct, Conduct::Changes(_)))
    }
}

/// Each command once. The sites go to `found`.
pub(super) fn read(
    pages: &[(FileId, Page)],
    skill: &Skill,
    scripts: &Scripts,
    found: &mut Found,
) -> Vec<Documented> {
    let reader = Reader { skill, scripts };
    let mut documented = Vec::new();
    let mut seen = HashSet::new();
    for (file, page) in pages {
        if let Some(first) = page.unread_blocks.first() {
            let message = "this page's blocks in other languages than shell are passed over";
            found.unread.push((file.at(*first), message.to_owned()));
        }
        for block in page
            .blocks
            .iter()
            .filter(|block| !block.commands.is_empty())
        {
            for script in block.scripts() {
                reader.add_sites(*file, block, &script, found);
            }
            let commands = block
                .commands
                .iter()
                .filter(|one| one.assignment().is_none());
            for command in commands.filter(|one| seen.insert(&one.typed)) {
                if documented.len() < MAX_COMMANDS {
                    documented.push(reader.by_itself(*file, block, command));
                }
            }
        }
    }
    if seen.len() > MAX_COMMANDS {
        let message = format!("only the first {MAX_COMMANDS} commands are drafted and judged");
        found.unread.push((Location::default(), message));
    }
    documented
}

struct Reader<'a> {
    skill: &'a Skill,
    scripts: &'a Scripts,
}

impl Reader<'_> {
    /// A block is read as a whole, since one command may run what another has fetched.
    fn add_sites(&self, file: FileId, block: &Block, script: &str, found: &mut Found) {
        let code = ShellCode::observe(script, file, &self.skill.sources[file], block.start);
        let setting = Setting::Manual {
            skill: self.skill,
            scripts: self.scripts,
            commands: &block.commands,
            line_of: &|operation| code.line_of(operation),
        };
        for mut usage in usages(&code.observation, &setting, &|operation| {
            code.place(operation)
        }) {
            if self.adds_nothing(&usage) {
                continue;
            }
            usage.site.settle_secrets(self.skill);
            let invocation = Invocation::Command {
                block: Rc::clone(&code.observation),
                operation: usage.operation,
            };
            found.sites.push((usage.site, invocation));
        }
        found.unread.extend(code.unread());
    }

    /// Whether it is a guess at a mild change, or only starts a script whose own calls show its change.
    fn adds_nothing(&self, usage: &Usage) -> bool {
        let Form::Command(form) = &usage.form else {
            return false;
        };
        let script = form.script.as_ref().and_then(|path| self.scripts.get(path));
        form.is_guessed && !usage.site.is_high_privilege()
            || form.words.subcommands.is_empty()
                && usage.site.taints.is_empty()
                && script.is_some_and(|script| script.change == usage.site.conduct.change())
    }

    fn by_itself(&self, file: FileId, block: &Block, command: &ShownCommand) -> Documented {
        let source = &self.skill.sources[file];
        let at = file.at(trimmed_line(
            source,
            source.line_of(block.start) + command.lines.start,
        ));
        let setting = Setting::Manual {
            skill: self.skill,
            scripts: self.scripts,
            commands: std::slice::from_ref(command),
            line_of: &|_| command.lines.start,
        };
        let mut usages = usages(
            &command_line(&command.typed, &surroundings()),
            &setting,
            &|_| at,
        );
        for usage in &mut usages {
            usage.site.settle_secrets(self.skill);
        }
        Documented {
            at,
            written: command.written.clone(),
            typed: command.typed.clone(),
            usages,
        }
    }
}
