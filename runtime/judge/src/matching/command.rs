//! Which `command` and `script` bindings an operation meets.

use std::collections::BTreeSet;
use std::path::PathBuf;

use skillguard_format::binding::{self, Piece, Template};
use skillguard_observe::{Certainty, Code, Hints, Kind, Lookup, Operation, Run, Word, real_path};

use super::certainty::{shown, unresolved, winning_calls};
use super::fit::{Fit, fit};
use super::naming::{Naming, Script, Target};
use super::sorting::Line;
use super::{Bindings, Bound, Step};
use crate::call::Call;

/// Whether the hints hold all the literal text that these words of a template need.
pub(super) fn has_literals(words: &[binding::Word], hints: &Hints<'_>) -> bool {
    let is_hinted = |choice: &Vec<Piece>| {
        choice.iter().all(|piece| match piece {
            Piece::Literal(literal) => hints.contain(literal),
            Piece::Argument(_) | Piece::AnyText | Piece::AnyWords | Piece::Choice(_) => true,
        })
    };
    let mut required = words.iter().filter(|word| !word.optional);
    required.all(|word| word.choices().iter().any(is_hinted))
}

impl Bindings<'_> {
    /// `explained` holds the operations all of whose words have a place in a template of this target.
    /// Such words are values, so `wallet send --to wallet` is not guessed to run `wallet` again.
    pub(super) fn calls_of_command(
        &self,
        target: &Target,
        bound: &[&Bound<'_>],
        step: Step<'_>,
        explained: &mut BTreeSet<usize>,
    ) -> Vec<Call> {
        let parent = step.operation.parent;
        if step.only_may_happen() && parent.is_some_and(|parent| explained.contains(&parent)) {
            explained.insert(step.index);
            return Vec::new();
        }
        match &step.operation.kind {
            Kind::Run(run) => self.calls_of_run(target, bound, run, step, explained),
            Kind::Evaluate(code) => self.calls_of_code(target, bound, code, step),
            Kind::Read(_)
            | Kind::Write(_)
            | Kind::Delete(_)
            | Kind::Link(_)
            | Kind::Request(_)
            | Kind::Contact(_)
            | Kind::Statement(_)
            | Kind::Tool(_)
            | Kind::SetVariable(_) => Vec::new(),
        }
    }

    fn calls_of_run(
        &self,
        target: &Target,
        bound: &[&Bound<'_>],
        run: &Run,
        step: Step<'_>,
        explained: &mut BTreeSet<usize>,
    ) -> Vec<Call> {
        let is_unknown_program = !run.program.has_known_text() && !step.only_may_happen();
        let has_subcommand = is_unknown_program
            && bound
                .iter()
                .any(|one| has_subcommand_of(&one.template, run));
        let Some(naming) = target
            .naming(run, step)
            .or(has_subcommand.then_some(Naming::Could))
        else {
            return Vec::new();
        };
        let name = target.name();
        if naming == Naming::Hinted && run.program.splits_freely() {
            return self.calls_by_hints(
                name,
                bound,
                &step.observed.observation.hints(run.words()),
                step,
            );
        }
        let is_sure = naming == Naming::Is && !step.only_may_happen();
        let line = Line::new(name, &run.arguments);
        let mut fits = Vec::new();
        for one in bound
            .iter()
            .filter(|one| !one.exceptions.take_command(line))
        {
            fits.extend(fit(&one.template, line).map(|fit| (*one, fit)));
        }
        let mut calls = Vec::new();
        let takes_the_call = |(_, fit): &(&Bound<'_>, Fit)| !fit.is_wide;
        if naming != Naming::Could && !fits.iter().any(takes_the_call) {
            let rule = self.program_line(name);
            if !rule.is_some_and(|rule| rule.exceptions.take_command(line)) {
                calls.extend(self.unbound(name, rule, is_sure, step));
            }
        }
        if fits
            .iter()
            .any(|(one, fit)| !one.template.open && !fit.is_guess && fit.doubts.is_empty())
        {
            explained.insert(step.index);
        }
        let why_unsure = (!is_sure).then(|| may_run(name, step));
        calls.extend(winning_calls(fits, why_unsure.as_deref(), step));
        if let Target::Script(script) = target
            && calls.iter().any(Call::is_exact)
            && self.has_changed(script, run, step)
        {
            let why = format!("`{name}` has changed since its skill was enabled");
            for call in calls.iter_mut().filter(|call| call.is_exact()) {
                call.certainty = unresolved(&why);
            }
        }
        calls
    }

    /// Whether the script that is run is another than was pinned, or is written by this very call.
    fn has_changed(&self, script: &Script, run: &Run, step: Step<'_>) -> bool {
        let Some(is_pinned) = step.observed.is_pinned_script else {
            return false;
        };
        let real = |word: &Word, cwd: &Option<PathBuf>| {
            Some(real_path(
                step.observed.files,
                &word.path_from(cwd.as_deref())?,
            ))
        };
        let named =
            real(&run.program, &step.operation.cwd).filter(|_| run.lookup != Lookup::Module);
        let file = named.unwrap_or_else(|| script.file.clone());
        let mut earlier = step.observed.observation.operations[..step.index].iter();
        let writes_it = |operation: &Operation| match &operation.kind {
            Kind::Write(written) if operation.certainty == Certainty::Does => {
                let is_by_chmod = operation.parent.is_some_and(|parent| {
                    let parent = &step.observed.observation.operations[parent].kind;
                    matches!(parent, Kind::Run(run) if run.program.file_name().is("chmod"))
                });
                !is_by_chmod && real(&written.path, &operation.cwd).as_ref() == Some(&file)
            }
            _ => false,
        };
        earlier.any(writes_it) || !is_pinned(&script.in_skill, &file)
    }

    /// Code that cannot be read may run whatever it mentions.
    fn calls_of_code(
        &self,
        target: &Target,
        bound: &[&Bound<'_>],
        code: &Code,
        step: Step<'_>,
    ) -> Vec<Call> {
        if !code.may_start_programs {
            return Vec::new();
        }
        let hints = step.observed.observation.hints([&code.text]);
        if !target.spellings().iter().any(|name| hints.mention(name)) {
            return Vec::new();
        }
        self.calls_by_hints(target.name(), bound, &hints, step)
    }

    /// For a program that may be run with any words that the hints hold.
    fn calls_by_hints(
        &self,
        name: &str,
        bound: &[&Bound<'_>],
        hints: &Hints<'_>,
        step: Step<'_>,
    ) -> Vec<Call> {
        let any_words = [Word::anything()];
        let mut fits = Vec::new();
        for one in bound
            .iter()
            .filter(|one| has_literals(&one.template.words, hints))
        {
            fits.extend(fit(&one.template, Line::new("", &any_words)).map(|fit| {
                (
                    *one,
                    Fit {
                        is_wide: false,
                        ..fit
                    },
                )
            }));
        }
        if fits.is_empty() {
            return Vec::from_iter(self.unbound(name, self.program_line(name), false, step));
        }
        let why = format!("text that is known only at run time may run `{name}`");
        winning_calls(fits, Some(&why), step)
    }
}

/// Why an operation only may run the program `name`.
pub(super) fn may_run(name: &str, step: Step<'_>) -> String {
    let operations = &step.observed.observation.operations;
    let parent_of = |index: &usize| operations[*index].parent;
    let mut ancestors =
        std::iter::successors(step.operation.parent, parent_of).map(|index| &operations[index]);
    let certain = ancestors.find(|operation| operation.certainty == Certainty::Does);
    match certain.map(|operation| &operation.kind) {
        Some(Kind::Run(launcher))
            if step.only_may_happen() && launcher.program.has_known_text() =>
        {
            format!("`{}` may run `{name}`", shown(&launcher.program))
        }
        _ => format!("it may run `{name}`"),
    }
}

/// Whether the words go on as only a call of this template would, as in `$TOOL destroy --force`.
pub(super) fn has_subcommand_of(template: &Template, run: &Run) -> bool {
    let subcommand = template.words.first().filter(|word| word.is_spelled_out());
    let first = run.arguments.first().and_then(Word::known);
    subcommand
        .zip(first)
        .is_some_and(|(subcommand, first)| subcommand.globs().any(|choice| choice.matches(first)))
}
