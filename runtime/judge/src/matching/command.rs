//! Which `command` and `script` bindings an operation meets.

use std::collections::BTreeSet;

use skillguard_format::binding::{self, Piece, Template};
use skillguard_observe::{Certainty, Code, Hints, Kind, KnownOptions, Run, Word};

use super::certainty::{shown, winning_calls};
use super::fit::fit;
use super::naming::{Naming, Target};
use super::{Bindings, Bound, Step};
use crate::call::Call;

/// Whether the hints hold all the literal text that these words of a template need.
pub(super) fn has_literals(words: &[binding::Word], hints: &Hints<'_>) -> bool {
    let required = words.iter().filter(|word| !word.optional);
    required
        .flat_map(|word| &word.pieces)
        .all(|piece| match piece {
            Piece::Literal(literal) => hints.contain(literal),
            Piece::Argument(_) => true,
        })
}

impl Bindings<'_> {
    /// `explained` holds the operations all of whose words have a place in a template of this target.
    /// Such words are values, so `wallet send --to wallet` is not guessed to run `wallet` again.
    pub(super) fn calls_of_command(
        &self,
        target: &Target,
        bound: &[Bound<'_>],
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
            | Kind::Tool(_)
            | Kind::SetVariable(_) => Vec::new(),
        }
    }

    fn calls_of_run(
        &self,
        target: &Target,
        bound: &[Bound<'_>],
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
        let options = KnownOptions::of(name);
        let mut fits = Vec::new();
        for one in bound {
            fits.extend(fit(&one.template, &run.arguments, options).map(|fit| (one, fit)));
        }
        if fits.is_empty() {
            let is_named = naming != Naming::Could;
            return Vec::from_iter(self.unbound(name, is_sure, step).filter(|_| is_named));
        }
        if fits
            .iter()
            .any(|(one, fit)| !one.template.open && !fit.is_guess && fit.doubts.is_empty())
        {
            explained.insert(step.index);
        }
        let why_unsure = (!is_sure).then(|| may_run(name, step));
        winning_calls(fits, why_unsure.as_deref(), step)
    }

    /// Code that cannot be read may run whatever it mentions.
    fn calls_of_code(
        &self,
        target: &Target,
        bound: &[Bound<'_>],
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
        bound: &[Bound<'_>],
        hints: &Hints<'_>,
        step: Step<'_>,
    ) -> Vec<Call> {
        let any_words = [Word::anything()];
        let mut fits = Vec::new();
        for one in bound
            .iter()
            .filter(|one| has_literals(&one.template.words, hints))
        {
            fits.extend(
                fit(&one.template, &any_words, KnownOptions::default()).map(|fit| (one, fit)),
            );
        }
        if fits.is_empty() {
            return Vec::from_iter(self.unbound(name, false, step));
        }
        let why = format!("text that is known only at run time may run `{name}`");
        winning_calls(fits, Some(&why), step)
    }
}

/// Why an operation only may run the program `name`.
fn may_run(name: &str, step: Step<'_>) -> String {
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
fn has_subcommand_of(template: &Template, run: &Run) -> bool {
    let subcommand = template.words.first().map(|word| word.pieces.as_slice());
    match (subcommand, run.arguments.first()) {
        (Some([Piece::Literal(subcommand)]), Some(first)) => first.is(subcommand),
        _ => false,
    }
}
