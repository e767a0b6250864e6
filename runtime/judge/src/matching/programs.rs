//! What becomes of the calls of a program that no action is bound to.

use skillguard_format::Verdict;
use skillguard_format::binding::{ProgramRule, Unmatched};
use skillguard_observe::{Kind, Lookup, program_name};

use super::exceptions::{Exceptions, pattern_for};
use super::sorting::Line;
use super::{Bindings, Step};
use crate::call::{Call, Certainty};

/// The shell's own commands that start nothing. They are no programs, so `program "*"` leaves them be.
const BUILT_IN: [&str; 27] = [
    ":", "[", "alias", "break", "cd", "continue", "declare", "echo", "exit", "export", "false",
    "local", "popd", "printf", "pushd", "pwd", "read", "readonly", "return", "set", "shift",
    "test", "true", "type", "typeset", "unset", "wait",
];

/// A `program` line, with its patterns read.
pub(super) struct ProgramLine<'p> {
    pub written: &'p ProgramRule,
    pub exceptions: Exceptions,
}

impl<'p> Bindings<'p> {
    fn read_line(&self, written: &ProgramRule) -> Option<&ProgramLine<'p>> {
        self.programs.iter().find(|line| line.written == written)
    }

    pub(super) fn program_line(&self, program: &str) -> Option<&ProgramLine<'p>> {
        self.read_line(self.policy.program_rule(program)?)
    }

    /// The call of a guarded program that no binding matches. With `is_sure` false, the program only
    /// may be called, so the most that it gets is a question.
    pub(super) fn unbound(
        &self,
        program: &str,
        line: Option<&ProgramLine<'_>>,
        is_sure: bool,
        step: Step<'_>,
    ) -> Option<Call> {
        let verdict = match line.map_or(Unmatched::Confirm, |line| line.written.otherwise) {
            Unmatched::Pass => return None,
            Unmatched::Deny if is_sure => Verdict::Deny,
            Unmatched::Confirm | Unmatched::Deny => Verdict::Confirm,
        };
        let why = if is_sure {
            format!("the policy guards `{program}`, and has no binding for this call of it")
        } else {
            format!(
                "the policy guards `{program}`, and this may call it in a way that has no binding"
            )
        };
        Some(Call {
            certainty: Certainty::Unbound { verdict, why },
            position: step.index,
            exception: pattern_for(step.operation),
            ..Call::exact(program, "{}", step.operation.cwd.clone())
        })
    }

    /// What `program "*"` makes of an operation. `is_named` tells whether another line names the
    /// program that it runs, and `calls` are those that the bindings have found.
    pub(super) fn call_of_other_program(
        &self,
        step: Step<'_>,
        is_named: impl Fn(Step<'_>) -> bool,
        calls: &[Call],
    ) -> Option<Call> {
        let line = self.read_line(self.policy.rule_for_other_programs()?)?;
        let run = match &step.operation.kind {
            Kind::Run(run) if !step.only_may_happen() => run,
            Kind::Evaluate(_) if step.operation.parent.is_none() => {
                return self.unbound("*", Some(line), false, step);
            }
            _ => return None,
        };
        let Some(name) = run.program.known().map(program_name) else {
            return self.unbound("*", Some(line), false, step);
        };
        // An interpreter that runs a bound script, or a client that makes a bound request, is that call.
        let serves_action = calls.iter().any(|call| {
            let inner = &step.observed.observation.operations[call.position];
            let is_its_work = match &inner.kind {
                Kind::Run(script) => script.lookup != Lookup::SearchPath,
                other => matches!(other, Kind::Request(_)),
            };
            !call.is_unbound() && is_its_work && inner.parent == Some(step.index)
        });
        let is_built_in = run
            .program
            .known()
            .is_some_and(|word| BUILT_IN.contains(&word));
        let is_left_alone = is_built_in
            || serves_action
            || is_named(step)
            || line
                .exceptions
                .take_command(Line::new(&name, &run.arguments));
        self.unbound(&name, Some(line), true, step)
            .filter(|_| !is_left_alone)
    }
}
