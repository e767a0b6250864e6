//! What it means that a shell or an interpreter is given code.

use skillguard_compiler::Effect;
use skillguard_observe::{Kind, Observation, Run, program_name};

use super::meaning::Meaning;
use super::tree::Tree;

/// The code of these programs edits text. Scripts often build it from their arguments, and hardly
/// ever to run anything.
const TEXT_FILTERS: [&str; 6] = ["sed", "gsed", "awk", "gawk", "mawk", "nawk"];

/// `evaluator` is the program that is given the code.
pub(super) fn meaning(evaluator: &Run) -> Option<Meaning> {
    let program = program_name(&evaluator.program.to_string());
    if TEXT_FILTERS.contains(&program.as_str()) {
        return None;
    }
    let effect = if program == "eval" {
        Effect::CodeEval
    } else {
        Effect::ProcExec
    };
    let template = format!("{program} ...");
    Some(Meaning::of_command(effect, program, template))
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
        code.text.known().is_none() && evaluator.and_then(meaning).is_some()
    })
}
