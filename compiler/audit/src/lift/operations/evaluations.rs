//! What it means that a shell or an interpreter is given code.

use skillguard_compiler::Effect;
use skillguard_observe::{Code, Kind, Observation, Operation, Run, program_name};

use super::tree::Tree;
use super::{Context, Form, Usage};
use crate::conduct::{Change, Conduct};
use crate::lift::site::{Site, Taint};

/// The code of these programs edits text. Scripts often build it from their arguments, and hardly
/// ever to run anything.
const TEXT_FILTERS: [&str; 6] = ["sed", "gsed", "awk", "gawk", "mawk", "nawk"];

const DECODING: &str = "base64 -d|-D|--decode ...";
const APPLE_SCRIPT: &str = "osascript";

impl Context<'_> {
    /// Code matters only if a person who reads the skill cannot tell what it is, or if it has an
    /// application delete or send something.
    pub(super) fn usage_of_evaluation(&self, code: &Code, operation: &Operation) -> Option<Usage> {
        let evaluator = self.tree.evaluator_of(operation)?;
        let program = name_of_evaluator(self.tree.run(evaluator)?)?;
        let at = (self.place)(operation);
        let taints = self.flow.taints_of([&code.text], operation);
        let mut template = taints
            .contains(&Taint::Decoded)
            .then(|| DECODING.to_owned());
        let site = if let Some((verb, change)) =
            change_in_apple_script(&program, &code.text.to_string())
        {
            template = Some(format!("{APPLE_SCRIPT} -e *{verb}* ..."));
            Site::new(at, &program, Conduct::Changes(change))
        } else if !taints.iter().any(Taint::is_unreviewable) {
            return None;
        } else if program == "eval" {
            Site::with_effect(at, &program, Effect::CodeEval, taints)
        } else {
            Site::with_effect(at, &program, Effect::ProcExec, taints)
        };
        Some(Usage {
            operation: evaluator,
            site,
            form: Form::Code { template },
        })
    }
}

/// The name of the program that is given the code, unless that only edits text.
fn name_of_evaluator(evaluator: &Run) -> Option<String> {
    let program = program_name(&evaluator.program.to_string());
    (!TEXT_FILTERS.contains(&program.as_str())).then_some(program)
}

/// The verb in the code that deletes or sends something, with its change.
fn change_in_apple_script(program: &str, code: &str) -> Option<(&'static str, Change)> {
    let verbs = [("delete", Change::Deletes), ("send", Change::Publishes)];
    let has = |verb| program == APPLE_SCRIPT && code.split_whitespace().any(|word| word == verb);
    verbs.into_iter().find(|(verb, _)| has(*verb))
}

/// The first run of AppleScript, which can drive any application.
pub(in crate::lift) fn unread_code(observation: &Observation) -> Option<&Operation> {
    let runs_it = |operation: &&Operation| matches!(&operation.kind, Kind::Run(run) if run.program.file_name().is(APPLE_SCRIPT));
    observation.operations.iter().find(runs_it)
}

/// Whether some program is certainly given code of which a part is not known.
pub(in crate::lift) fn runs_unknown_code(observation: &Observation) -> bool {
    let tree = Tree::of(observation);
    tree.operations().any(|(_, operation)| {
        let Kind::Evaluate(code) = &operation.kind else {
            return false;
        };
        let evaluator = tree
            .evaluator_of(operation)
            .and_then(|index| tree.run(index));
        code.text.known().is_none() && evaluator.and_then(name_of_evaluator).is_some()
    })
}
