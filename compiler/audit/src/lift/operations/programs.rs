//! What a run of a program means, going by its words and, for a script of the skill, by its code.

use std::path::Path;

use skillguard_format::spelling::joined;
use skillguard_observe::{Kind, Lookup, Observation, Origin, Reach, Run, Word, program_name, tidy};

use super::tree::Tree;
use super::{CommandForm, Context, Form, Setting, Usage};
use crate::conduct::{
    Change, CommandWords, Conduct, ProgramKind, conduct_in_vault, conduct_of_program_name,
};
use crate::lift::names::is_scratch;
use crate::lift::scripts::Script;
use crate::lift::site::{Site, Taint, Taints};
use crate::manual::ShownCommand;
use crate::sample_machine::SKILL_FOLDER;
use crate::skill::{file_name, is_script_name, stem};

impl Context<'_> {
    /// It is `None` for a run that only hands its work on, or whose program cannot be told.
    pub(super) fn usage_of_run(&self, run: &Run, index: usize) -> Option<Usage> {
        let operation = self.tree.operation(index);
        let mut form = self.form_of(run, index)?;
        let shown = self.setting.command_of(operation);
        let comment = shown.map_or("", |shown| &shown.comment);
        let (words, by_words) =
            CommandWords::read(&form.program, form.kind, &run.arguments, comment);
        form.words = words;
        let taints = self.flow.taints_given_to(run, operation);
        let conduct = match (form.kind, shown) {
            (ProgramKind::Utility, _) if self.deletes_for_good(run, index, &taints) => {
                form.words = CommandWords::default();
                Conduct::Changes(Change::Deletes)
            }
            (ProgramKind::OfTheSkill, Some(shown)) => {
                self.conduct_in_manual(&mut form, by_words, shown)
            }
            _ => by_words.or(|| Conduct::Routine),
        };
        let name = joined(
            [form.program.as_str()]
                .into_iter()
                .chain(form.words.shown()),
            " ",
        );
        let site = Site {
            taints,
            ..Site::new((self.place)(operation), &name, conduct)
        };
        Some(Usage {
            operation: index,
            site,
            form: Form::Command(form),
        })
    }

    /// All but the words.
    fn form_of(&self, run: &Run, index: usize) -> Option<CommandForm> {
        let name = run.program.file_name();
        let program = name.known().filter(|_| !self.tree.delegates(index))?;
        let path = run.program.to_string();
        let is_installed = is_installed(run);
        // A virtual environment has its own `pip`.
        let kind = if is_installed || path.contains("venv/bin/") {
            ProgramKind::of(&program_name(program))
        } else {
            ProgramKind::OfTheSkill
        };
        let script = match self.setting {
            Setting::Manual { skill, .. } if run.lookup == Lookup::Module => {
                skill.script_named(&format!("{}.py", path.replace('.', "/")))
            }
            Setting::Manual { skill, .. } if kind == ProgramKind::OfTheSkill => {
                skill.script_named(&path)
            }
            // A script that another script runs is read by itself.
            Setting::Script | Setting::Spawned if !is_installed => return None,
            Setting::Manual { .. } | Setting::Script | Setting::Spawned => None,
        };
        let parent = self
            .tree
            .operation(index)
            .parent
            .and_then(|parent| self.tree.run(parent));
        let is_sourced =
            parent.is_some_and(|parent| parent.program.is("source") || parent.program.is("."));
        let is_plain = |c: char| c.is_alphanumeric() || "-_.+".contains(c);
        let is_name = program.starts_with(char::is_alphanumeric) && program.chars().all(is_plain);
        // `source` reads settings, and in a manual the path of any other file is no command.
        let is_file = !is_installed && (is_sourced || !is_script_name(program));
        let file = run
            .program
            .path_from(self.tree.operation(index).cwd.as_deref());
        let is_exact = |script: &str| {
            let is_bare = run.lookup == Lookup::SearchPath && path == file_name(script);
            is_bare || file.as_deref().map(tidy) == Some(Path::new(SKILL_FOLDER).join(script))
        };
        (is_name && !is_file || script.is_some()).then(|| CommandForm {
            program: program.to_owned(),
            kind,
            script: script.map(str::to_owned),
            names_script_exactly: script.is_some_and(is_exact),
            words: CommandWords::default(),
            is_guessed: false,
        })
    }

    /// For a program of the skill. Where its words do not tell, its name, its code or the manual may.
    fn conduct_in_manual(
        &self,
        form: &mut CommandForm,
        by_words: Conduct,
        shown: &ShownCommand,
    ) -> Conduct {
        let Setting::Manual { skill, scripts, .. } = self.setting else {
            return by_words;
        };
        let script = form.script.as_ref().and_then(|path| scripts.get(path));
        let by_words =
            conduct_in_vault(&skill.description, &form.words.subcommands).unwrap_or(by_words);
        // A word that the script does not declare is a value, as in `weather.sh london`.
        if !form.words.has_verb && script.is_some_and(|script| script.subcommands.is_empty()) {
            form.words.forget_subcommands();
        }
        let path = form.script.as_deref().unwrap_or(&form.program);
        let folder = path.rsplit('/').nth(1).unwrap_or("");
        let by_name =
            conduct_of_program_name(folder, stem(path), !form.words.subcommands.is_empty());
        if by_words == Conduct::Unclear && by_name != Conduct::Unclear {
            form.words.forget_subcommands();
        }
        // A manual lists choices as `tool back | forward`, and a shell takes that for a pipe.
        if script.is_none() && !form.words.has_arguments && shown.typed.contains(['|', '(']) {
            return Conduct::Routine;
        }
        form.is_guessed = by_words.or(|| by_name) == Conduct::Unclear;
        let by_manual = || shown.described_conduct();
        match script {
            Some(script) => {
                conduct_of_script(script, &form.words, by_words.or(|| by_name), by_manual())
            }
            None => by_words.or(|| by_name).or(by_manual),
        }
    }

    /// Whether it deletes a folder, or shreds a file, that is not temporary and that no build makes
    /// again.
    fn deletes_for_good(&self, run: &Run, index: usize, taints: &Taints) -> bool {
        let is_tree = |kind: &Kind| matches!(kind, Kind::Delete(gone) if gone.reach == Reach::Tree);
        let name = run.program.file_name();
        let deletes = name.is("shred") || name.is("rm") && self.tree.children(index).any(is_tree);
        let mut paths = run
            .arguments
            .iter()
            .filter(|word| !word.known_start().starts_with('-'));
        deletes
            && paths.next().is_some()
            && !taints.contains(&Taint::Temporary)
            && !is_scratch(self.tree.source(self.tree.operation(index)))
            && !run.arguments.iter().any(names_scratch)
    }
}

/// `by_name` is what the command's words or the script's name tell.
fn conduct_of_script(
    script: &Script,
    words: &CommandWords,
    by_name: Conduct,
    by_manual: Conduct,
) -> Conduct {
    let has_one_job = words.subcommands.is_empty() && words.flag.is_none();
    match (by_name, script.change) {
        // A script that reads by its name may well delete a file of its own, but does none of these.
        (_, Some(found @ (Change::Pays | Change::Physical | Change::Publishes))) if has_one_job => {
            Conduct::Changes(found)
        }
        // All that it can delete or send to is its own files.
        (Conduct::Changes(_), None) if !script.reaches_out => Conduct::Changes(Change::Edits),
        (Conduct::Changes(named), Some(found)) if has_one_job && !named.is_risky() => {
            Conduct::Changes(found)
        }
        (Conduct::Reads | Conduct::Routine | Conduct::Changes(_), _) => by_name,
        (Conduct::Unclear, None) if !script.reaches_out => Conduct::Reads,
        (Conduct::Unclear, None) => by_manual,
        (Conduct::Unclear, Some(found)) if has_one_job && found.is_risky() => {
            Conduct::Changes(found)
        }
        (Conduct::Unclear, Some(_)) => by_manual,
    }
}

/// The name of a variable tells as much as the path itself, as in `$TMPDIR/out`.
fn names_scratch(path: &Word) -> bool {
    let tells_of_scratch = |origin: &Origin| match origin {
        Origin::Variable(name) => is_scratch(name),
        Origin::Choice(choice) => is_scratch(&choice.to_string()),
        Origin::Written
        | Origin::Argument
        | Origin::Output(_)
        | Origin::File(_)
        | Origin::Computed
        | Origin::Anywhere => false,
    };
    is_scratch(&path.to_string()) || path.unknown_origins().any(tells_of_scratch)
}

/// Whether it runs an installed program, as `git`, `/usr/bin/git` and `@scope/tool` do, and no script.
fn is_installed(run: &Run) -> bool {
    let is_program_folder =
        |folder: &Path| folder.has_root() && (folder.ends_with("bin") || folder.ends_with("sbin"));
    run.program
        .known()
        .is_some_and(|path| match path.rsplit_once('/') {
            Some((folder, _)) => folder.starts_with('@') || is_program_folder(Path::new(folder)),
            None => run.lookup != Lookup::File,
        })
}

/// Whether the code sends data to another machine, or runs a program that may.
pub(in crate::lift) fn reaches_out(observation: &Observation) -> bool {
    Tree::of(observation).operations().any(|(_, operation)| {
        let Kind::Run(run) = &operation.kind else {
            return matches!(&operation.kind, Kind::Request(request) if !request.method.is("GET"));
        };
        let program = program_name(&run.program.to_string());
        let is_plain = matches!(
            ProgramKind::of(&program),
            ProgramKind::Utility | ProgramKind::Git
        );
        !is_plain || ["osascript", "ssh"].contains(&program.as_str())
    })
}
