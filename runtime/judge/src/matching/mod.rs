//! Which actions of a policy the operations of a call meet.
//!
//! An operation that is sure to be an action gives an exact or an unresolved [`Call`]. One that only
//! may be an action gives a possible call, which is asked about and never denied as that action.

mod activities;
mod certainty;
mod command;
mod exceptions;
mod fit;
mod fit_flags;
mod fit_words;
mod http;
mod naming;
mod paths;
mod program_names;
mod programs;
mod render;
mod short_rules;
mod sorting;
mod subjects;
mod tool;
mod tool_names;
mod values;
mod variables;
pub mod verbs;

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};

use skillguard_format::binding::{self, ActivityBinding, Binding, Glob, Template, ToolName};
use skillguard_format::bundle::Action;
use skillguard_format::{Policy, Verdict};
use skillguard_observe::{DownloadedCode, FileSystem, Kind, Observation, Operation, program_name};

use self::activities::Activities;
pub use self::activities::{Roots, on_disk};
use self::certainty::unresolved;
use self::exceptions::Exceptions;
pub(crate) use self::naming::{Naming, program_naming};
use self::naming::{Script, Target};
pub use self::paths::direct_call;
use self::program_names::ProgramNames;
use self::programs::ProgramLine;
pub use self::render::{command_lines, runnable};
pub use self::subjects::Subjects;
pub use self::tool::ToolMatch;
pub use self::tool_names::CalledTool;
pub use self::values::{typed_arguments, with_unset_switches};
use self::variables::Resolved;
pub use self::variables::{Variables, check_base_url};
use crate::call::{Call, Certainty};

/// The name by which a `program` line speaks of the `http` bindings.
pub const HTTP_PROGRAM: &str = "curl";

/// One binding of an action.
struct Bound<'p> {
    action: &'p Action,
    binding: &'p Binding,
    template: Template,
    exceptions: Exceptions,
}

/// Whether the script at a path in the skill has its pinned content in the file that is run.
pub type IsPinned<'a> = &'a dyn Fn(&Path, &Path) -> bool;

/// A call of an agent, with what is needed to match it.
pub struct Observed<'a> {
    pub observation: &'a Observation,
    pub files: &'a dyn FileSystem,
    /// The agent does not say when a command runs in another folder than its session's.
    pub may_run_elsewhere: bool,
    /// Whether the agent's name for a tool is a binding's `server/tool`.
    pub is_tool: &'a dyn Fn(&ToolName) -> ToolMatch,
    /// How the user can say which server a tool belongs to. It completes a question about that.
    pub server_advice: &'a str,
    /// The keys that an agent may add to any tool's input, for its own use.
    pub added_arguments: &'a [&'a str],
    /// Whether a folder holds the same skill as the policy's own, as that of a later version does.
    pub is_copy_of_skill: &'a dyn Fn(&Path) -> bool,
    /// Given if the scripts were pinned.
    pub is_pinned_script: Option<IsPinned<'a>>,
    /// The value of a variable in the agent's environment, as far as that is known.
    pub environment: &'a dyn Fn(&str) -> Option<String>,
    pub roots: &'a Roots,
    /// The operations that run what a request has brought.
    pub downloaded_code: &'a [DownloadedCode],
}

impl<'a> Observed<'a> {
    /// For a command line whose folder is as the observation says, and that no tool binding meets.
    pub fn command_line(observation: &'a Observation, files: &'a dyn FileSystem) -> Observed<'a> {
        Observed {
            observation,
            files,
            may_run_elsewhere: false,
            is_tool: &|_| ToolMatch::IsNot,
            server_advice: "the operator can name its server under `[mcp.servers]` in config.toml",
            added_arguments: &[],
            is_copy_of_skill: &|_| false,
            is_pinned_script: None,
            environment: &|_| None,
            roots: Roots::NONE,
            downloaded_code: &[],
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
    folder: PathBuf,
    pinned: Variables,
    scripts: BTreeMap<Script, Vec<Bound<'p>>>,
    commands: Vec<Bound<'p>>,
    requests: Vec<Bound<'p>>,
    tools: Vec<Bound<'p>>,
    activities: Vec<(&'p Action, &'p ActivityBinding)>,
    programs: Vec<ProgramLine<'p>>,
}

/// The names of the programs that a template is for.
fn programs_of(template: &Template) -> &[Glob] {
    match &template.target {
        binding::Target::Programs(names) => names,
        _ => &[],
    }
}

impl<'p> Bindings<'p> {
    /// Scripts are named from `folder`, the skill's. A bundle of format 1 has to be given as hosts
    /// enforce it.
    pub fn new(policy: &'p Policy, folder: &Path) -> Result<Bindings<'p>, String> {
        Bindings::with_variables(policy, folder, Variables::new())
    }

    /// The same, with the values that were pinned for the variables in its URLs.
    pub fn with_variables(
        policy: &'p Policy,
        folder: &Path,
        pinned: Variables,
    ) -> Result<Bindings<'p>, String> {
        let mut bindings = Bindings {
            policy,
            folder: folder.to_owned(),
            pinned,
            scripts: BTreeMap::new(),
            commands: Vec::new(),
            requests: Vec::new(),
            tools: Vec::new(),
            activities: Vec::new(),
            programs: Vec::new(),
        };
        for action in &policy.actions {
            for binding in &action.bindings {
                let added = bindings.add(action, binding, folder);
                added.map_err(|why| format!("{binding} cannot be read: {why}"))?;
            }
        }
        for written in &policy.programs {
            let value_of = |name: &str| bindings.pinned.get(name).cloned();
            let exceptions = Exceptions::new(&written.except, |pattern| {
                written.exception(pattern, &value_of)
            });
            let exceptions = written
                .names()
                .and(exceptions)
                .map_err(|why| format!("{written} cannot be read: {why}"))?;
            bindings.programs.push(ProgramLine {
                written,
                exceptions,
            });
        }
        Ok(bindings)
    }

    fn add(
        &mut self,
        action: &'p Action,
        binding: &'p Binding,
        folder: &Path,
    ) -> Result<(), String> {
        let list = match binding {
            Binding::Script { path, .. } => {
                self.scripts.entry(Script::new(folder, path)).or_default()
            }
            Binding::Command { .. } => &mut self.commands,
            Binding::Http { .. } => &mut self.requests,
            Binding::Tool { .. } => &mut self.tools,
            Binding::Activity(activity) => {
                self.activities.push((action, activity));
                return Ok(());
            }
        };
        let value_of = |name: &str| self.pinned.get(name).cloned();
        let template = http::with_plain_host(binding.template_with(&value_of)?);
        list.push(Bound {
            action,
            binding,
            exceptions: Exceptions::of(binding, &template, &value_of)?,
            template,
        });
        Ok(())
    }

    /// The guarded scripts and programs, each with its bindings. A name with a wildcard stands for
    /// those of the call's programs that it matches.
    fn targets(&self, observed: &Observed<'_>) -> BTreeMap<Target, Vec<&Bound<'p>>> {
        let run: BTreeSet<String> = observed
            .observation
            .operations
            .iter()
            .filter_map(|operation| match &operation.kind {
                Kind::Run(run) => run.program.known().map(program_name),
                _ => None,
            })
            .collect();
        let names_of = |globs: &[Glob]| -> BTreeSet<String> {
            let literals = globs.iter().filter_map(Glob::literal).map(str::to_owned);
            let is_matched = |name: &&String| {
                globs
                    .iter()
                    .any(|glob| glob.literal().is_none() && glob.matches_program(name))
            };
            literals
                .chain(run.iter().filter(is_matched).cloned())
                .collect()
        };
        let mut targets: BTreeMap<Target, Vec<&Bound<'p>>> = BTreeMap::new();
        for (script, bound) in &self.scripts {
            let target = Target::Script(script.clone()).resolved(observed.files);
            targets.entry(target).or_default().extend(bound);
        }
        for bound in &self.commands {
            for name in names_of(programs_of(&bound.template)) {
                targets
                    .entry(Target::Program(name))
                    .or_default()
                    .push(bound);
            }
        }
        // A `program` line guards its program even if no binding names it.
        for rule in self
            .policy
            .programs
            .iter()
            .filter(|rule| !rule.is_for_others())
        {
            for name in names_of(&rule.names().unwrap_or_default()) {
                let is_script = self
                    .scripts
                    .keys()
                    .any(|script| script.file.ends_with(&name));
                let is_http = name == HTTP_PROGRAM && !self.requests.is_empty();
                if !is_script && !is_http {
                    targets.entry(Target::Program(name)).or_default();
                }
            }
        }
        targets
    }

    /// The calls in the order of their operations. Each call's position is its operation's index.
    ///
    /// Each kind of binding is matched on its own, so that none can take a call from a stricter one.
    pub fn calls(&self, observed: &Observed<'_>) -> Vec<Call> {
        let mut calls = self.calls_of_actions(observed);
        calls.extend(self.calls_beside_bindings(observed));
        calls.sort_by_key(|call| call.position);
        without_repeats(calls, &observed.observation.operations)
    }

    /// The calls that hold whichever action a command is bound to: those of the short rules, and of
    /// the bindings to what a call does.
    pub fn calls_beside_bindings(&self, observed: &Observed<'_>) -> Vec<Call> {
        let mut calls = Vec::new();
        let activities = Activities::new(observed, &self.folder);
        for (action, binding) in &self.activities {
            calls.extend(activities.calls_of_action(action, binding));
        }
        let names = ProgramNames::of(observed.observation);
        for written in &self.policy.short_rules {
            if let Some(binding) = written.binding.activity() {
                calls.extend(activities.calls_of_rule(written, binding));
            } else if names.may_meet(&written.binding) {
                calls.extend(self.calls_of_rule(written, observed));
            }
        }
        calls
    }

    fn calls_of_actions(&self, observed: &Observed<'_>) -> Vec<Call> {
        let mut calls = Vec::new();
        let targets = self.targets(observed);
        for (target, bound) in &targets {
            let mut explained = BTreeSet::new();
            for step in observed.steps() {
                calls.extend(self.calls_of_command(target, bound, step, &mut explained));
            }
        }
        let variables = self
            .requests
            .iter()
            .filter_map(|bound| bound.binding.variable());
        let resolved = Resolved::new(variables, &self.pinned, observed);
        for step in observed.steps() {
            calls.extend(self.calls_of_request(&resolved, step));
            calls.extend(self.calls_of_tool(step));
        }
        let is_named = |step: Step<'_>| {
            let Kind::Run(run) = &step.operation.kind else {
                return false;
            };
            let has_line = run
                .program
                .known()
                .is_some_and(|path| self.program_line(&program_name(path)).is_some());
            has_line
                || targets
                    .keys()
                    .any(|target| target.naming(run, step) == Some(Naming::Is))
        };
        let others = observed
            .steps()
            .filter_map(|step| self.call_of_other_program(step, is_named, &calls));
        calls.extend(others.collect::<Vec<_>>());
        if let Some(variable) = resolved.changed.first() {
            mark_changed(&mut calls, variable, observed);
        }
        calls
    }
}

impl Observed<'_> {
    fn steps(&self) -> impl Iterator<Item = Step<'_>> {
        let operations = self.observation.operations.iter().enumerate();
        operations.map(|(index, operation)| Step {
            observed: self,
            index,
            operation,
        })
    }
}

/// With another value in a pinned variable, no call is sure. A line that only sets it is asked about
/// too, since some agents keep their shell.
fn mark_changed(calls: &mut Vec<Call>, variable: &str, observed: &Observed<'_>) {
    let why = format!("`{variable}` has another value than was pinned");
    for call in calls.iter_mut().filter(|call| call.is_exact()) {
        call.certainty = unresolved(&why);
    }
    let sets_it = |step: &Step<'_>| matches!(&step.operation.kind, Kind::SetVariable(name) if name.is(variable));
    if let Some(step) = observed.steps().find(sets_it).filter(|_| calls.is_empty()) {
        let verdict = Verdict::Confirm;
        calls.push(Call {
            certainty: Certainty::Unbound { verdict, why },
            position: step.index,
            ..Call::exact(variable, "{}", step.operation.cwd.clone())
        });
    }
}

/// Two bindings of one action may meet one operation, and several guesses may find one command.
fn without_repeats(calls: Vec<Call>, operations: &[Operation]) -> Vec<Call> {
    let is_guess =
        |call: &Call| matches!(call.certainty, Certainty::Possible { .. }) || call.is_unbound();
    let is_possible = |call: &Call| matches!(call.certainty, Certainty::Possible { .. });
    let is_of_code = |call: &Call| matches!(operations[call.position].kind, Kind::Evaluate(_));
    let key = |call: &Call| (operations[call.position].span.start, call.action.clone());
    // Code that mentions a command adds nothing to a command that was found in it.
    let found = calls
        .iter()
        .filter(|call| is_possible(call) && !is_of_code(call));
    let found = BTreeSet::from_iter(found.map(key));
    let mut seen = BTreeSet::new();
    let is_new = |call: &Call| {
        if is_possible(call) && is_of_code(call) && found.contains(&key(call)) {
            return false;
        }
        let place = if is_guess(call) {
            operations[call.position].span.start
        } else {
            call.position
        };
        let verdict = match call.certainty {
            Certainty::Unbound { verdict, .. } | Certainty::Ruled { verdict, .. } => Some(verdict),
            _ => None,
        };
        let kind = (is_guess(call), call.is_exact(), call.is_ruled(), verdict);
        seen.insert((kind, place, call.action.clone(), call.args.clone()))
    };
    calls.into_iter().filter(is_new).collect()
}
