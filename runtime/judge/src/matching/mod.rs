//! Which actions of a policy the operations of a call meet.
//!
//! An operation that is sure to be an action gives an exact or an unresolved [`Call`]. One that only
//! may be an action gives a possible call, which is asked about and never denied as that action.

mod certainty;
mod command;
mod fit;
mod http;
mod naming;
mod paths;
mod render;
mod sorting;
mod tool;
mod values;

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use skillguard_format::binding::{Binding, Piece, Template, Unmatched};
use skillguard_format::bundle::Action;
use skillguard_format::{Policy, Verdict};
use skillguard_observe::{FileSystem, Observation, Operation, plain_host};

pub(crate) use self::naming::{Naming, program_naming};
use self::naming::{Script, Target};
pub use self::paths::direct_call;
pub use self::render::{command_lines, runnable};
pub use self::tool::ToolMatch;
pub use self::values::{typed_arguments, with_unset_switches};
use crate::call::{Call, Certainty};

/// The name by which a `program` line speaks of the `http` bindings.
pub const HTTP_PROGRAM: &str = "curl";

/// One binding of an action.
struct Bound<'p> {
    action: &'p Action,
    template: Template,
}

/// A call of an agent, with what is needed to match it.
pub struct Observed<'a> {
    pub observation: &'a Observation,
    pub files: &'a dyn FileSystem,
    /// The agent does not say when a command runs in another folder than its session's.
    pub may_run_elsewhere: bool,
    /// Whether the agent's name for a tool is a binding's `server/tool`.
    pub is_tool: &'a dyn Fn(&str) -> ToolMatch,
    /// The keys that an agent may add to any tool's input, for its own use.
    pub added_arguments: &'a [&'a str],
    /// Whether a folder holds the same skill as the policy's own, as that of a later version does.
    pub is_copy_of_skill: &'a dyn Fn(&Path) -> bool,
}

impl<'a> Observed<'a> {
    /// For a command line whose folder is as the observation says, and that no tool binding meets.
    pub fn command_line(observation: &'a Observation, files: &'a dyn FileSystem) -> Observed<'a> {
        Observed {
            observation,
            files,
            may_run_elsewhere: false,
            is_tool: &|_| ToolMatch::IsNot,
            added_arguments: &[],
            is_copy_of_skill: &|_| false,
        }
    }
}

/// One operation of a call.
#[derive(Clone, Copy)]
struct Step<'a> {
    observed: &'a Observed<'a>,
    index: usize,
    operation: &'a Operation,
}

impl Step<'_> {
    fn only_may_happen(self) -> bool {
        self.operation.certainty == skillguard_observe::Certainty::May
    }
}

/// The bindings of one policy, by what they bind.
pub struct Bindings<'p> {
    policy: &'p Policy,
    commands: BTreeMap<Target, Vec<Bound<'p>>>,
    requests: Vec<Bound<'p>>,
}

impl<'p> Bindings<'p> {
    /// Scripts are named from `folder`, the skill's.
    pub fn new(policy: &'p Policy, folder: &Path) -> Result<Bindings<'p>, String> {
        let mut bindings = Bindings {
            policy,
            commands: BTreeMap::new(),
            requests: Vec::new(),
        };
        for action in &policy.actions {
            for binding in &action.bindings {
                bindings.add(action, binding, folder)?;
            }
        }
        // A `program` line guards its program even if no binding names it.
        for rule in &policy.programs {
            let name = rule.file_name();
            let mut targets = bindings.commands.keys();
            let is_script = targets
                .any(|one| matches!(one, Target::Script(script) if script.file.ends_with(name)));
            let is_http = name == HTTP_PROGRAM && !bindings.requests.is_empty();
            if !is_script && !is_http {
                bindings
                    .commands
                    .entry(Target::Program(name.to_owned()))
                    .or_default();
            }
        }
        Ok(bindings)
    }

    fn add(&mut self, action: &'p Action, binding: &Binding, folder: &Path) -> Result<(), String> {
        let mut template = binding
            .template()
            .map_err(|why| format!("{binding} cannot be read: {why}"))?;
        let list = match binding {
            Binding::Script { path, .. } => {
                let script = Script::new(folder, path);
                self.commands.entry(Target::Script(script)).or_default()
            }
            Binding::Command { .. } => {
                let name = template.target.trim_start_matches("command ").to_owned();
                self.commands.entry(Target::Program(name)).or_default()
            }
            Binding::Http { .. } => {
                if let Some(host) = template.words.first_mut()
                    && let [Piece::Literal(host)] = host.pieces.as_mut_slice()
                {
                    *host = plain_host(host);
                }
                &mut self.requests
            }
            Binding::Tool { .. } => return Ok(()),
        };
        list.push(Bound { action, template });
        Ok(())
    }

    /// The calls in the order of their operations. Each call's position is its operation's index.
    ///
    /// Each kind of binding is matched on its own, so that none can take a call from a stricter one.
    pub fn calls(&self, observed: &Observed<'_>) -> Vec<Call> {
        let operations = &observed.observation.operations;
        let steps = operations
            .iter()
            .enumerate()
            .map(|(index, operation)| Step {
                observed,
                index,
                operation,
            });
        let mut calls = Vec::new();
        for (target, bound) in &self.commands {
            let target = match target {
                Target::Script(script) => Target::Script(script.resolved(observed.files)),
                Target::Program(name) => Target::Program(name.clone()),
            };
            let mut explained = BTreeSet::new();
            for step in steps.clone() {
                calls.extend(self.calls_of_command(&target, bound, step, &mut explained));
            }
        }
        for step in steps {
            calls.extend(self.calls_of_request(step));
            calls.extend(self.calls_of_tool(step));
        }
        calls.sort_by_key(|call| call.position);
        without_repeats(calls, operations)
    }

    /// The call of a guarded program that no binding matches. With `is_sure` false, the program only
    /// may be called, so the most that it gets is a question.
    fn unbound(&self, program: &str, is_sure: bool, step: Step<'_>) -> Option<Call> {
        let stated = self.policy.program_rule(program);
        let verdict = match stated.unwrap_or(Unmatched::Confirm) {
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
            ..Call::exact(program, "{}", step.operation.cwd.clone())
        })
    }
}

/// Two bindings of one action may meet one operation, and several guesses may find one command.
fn without_repeats(calls: Vec<Call>, operations: &[Operation]) -> Vec<Call> {
    let is_guess =
        |call: &Call| matches!(call.certainty, Certainty::Possible { .. }) || call.is_unbound();
    let mut seen = BTreeSet::new();
    let is_new = |call: &Call| {
        let place = if is_guess(call) {
            operations[call.position].span.start
        } else {
            call.position
        };
        let is_denied = matches!(
            call.certainty,
            Certainty::Unbound {
                verdict: Verdict::Deny,
                ..
            }
        );
        let kind = (is_guess(call), call.is_exact(), is_denied);
        seen.insert((kind, place, call.action.clone(), call.args.clone()))
    };
    calls.into_iter().filter(is_new).collect()
}
