//! A quick test of whether a call may be of a rule's program. A policy may have a hundred rules, and a
//! hook reads only those that pass it.

use skillguard_format::binding::Binding;
use skillguard_observe::{Certainty, Kind, Observation, program_name};

use super::short_rules::SQL_PROGRAM;

/// All the text, in lower case, in which a call may name a program that it runs. It is `None` if the
/// call runs one of which that text tells nothing.
pub(super) struct ProgramNames(Option<String>);

impl ProgramNames {
    pub fn of(observation: &Observation) -> ProgramNames {
        let mut words = Vec::new();
        let mut has_statement = false;
        for operation in &observation.operations {
            if let Kind::Run(run) = &operation.kind {
                if run.program.known().is_none() && operation.certainty == Certainty::Does {
                    return ProgramNames(None);
                }
                words.push(&run.program);
            } else if let Kind::Evaluate(code) = &operation.kind {
                words.extend(code.may_start_programs.then_some(&code.text));
            }
            has_statement |= matches!(operation.kind, Kind::Statement(_));
        }
        let statements = if has_statement { SQL_PROGRAM } else { "" };
        let text = format!("{}\n{statements}", observation.hints(words));
        ProgramNames(Some(text.to_ascii_lowercase()))
    }

    /// If this is false, no operation meets the binding.
    pub fn may_meet(&self, binding: &Binding) -> bool {
        let (Some(text), Binding::Command { template, .. }) = (&self.0, binding) else {
            return true;
        };
        let programs = template.split_whitespace().next().unwrap_or_default();
        let is_named = |choice: &str| {
            let name = program_name(choice);
            text.contains(name.split('*').next().unwrap_or_default())
        };
        // A backslash may make a `|` or a `*` part of a name.
        programs.contains('\\') || programs.split('|').any(is_named)
    }
}
