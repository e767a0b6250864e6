//! What a policy names, in brief. A hook loads only the policies that a call may concern.

use std::collections::BTreeSet;
use std::path::Path;

use serde::{Deserialize, Serialize};
use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Glob, ToolName};
use skillguard_observe::Kind;

use super::naming::{Script, Target};
use super::short_rules::SQL_PROGRAM;
use super::{HTTP_PROGRAM, Observed, Step, ToolMatch, programs_of};

/// The programs, scripts and tools that a policy has a say in.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Subjects {
    /// It has a wildcard for programs, or a binding to what a call does, so no name tells of its calls.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_for_any_call: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    has_requests: bool,
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    programs: BTreeSet<String>,
    /// From the skill's folder.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    scripts: BTreeSet<String>,
    /// As the bindings spell them.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    tools: BTreeSet<String>,
}

impl Subjects {
    /// A bundle of format 1 has to be given as hosts enforce it.
    pub fn of(policy: &Policy) -> Subjects {
        let mut subjects = Subjects::default();
        for binding in policy.bindings() {
            let template = binding.template();
            subjects.is_for_any_call |= template.is_err();
            match binding {
                Binding::Script { path, .. } => subjects.scripts.extend([path.clone()]),
                Binding::Command { .. } => {
                    subjects.add_programs(template.iter().flat_map(programs_of))
                }
                Binding::Http { .. } => {
                    subjects.has_requests = true;
                    subjects.programs.insert(HTTP_PROGRAM.to_owned());
                }
                Binding::Tool { name, .. } => subjects.tools.extend([name.clone()]),
                Binding::Activity(_) => subjects.is_for_any_call = true,
            }
        }
        for line in &policy.programs {
            subjects.add_programs(&line.names().unwrap_or_else(|_| vec![Glob::parse("*")]));
        }
        subjects
    }

    fn add_programs<'g>(&mut self, names: impl IntoIterator<Item = &'g Glob>) {
        for name in names {
            self.is_for_any_call |= name.literal().is_none();
            self.programs.extend(name.literal().map(str::to_owned));
        }
    }

    /// If this is false, the policy's bindings find no call. `folder` is the skill's.
    pub fn may_concern(&self, observed: &Observed<'_>, folder: &Path) -> bool {
        if self.is_for_any_call {
            return true;
        }
        let scripts = self
            .scripts
            .iter()
            .map(|path| Target::Script(Script::new(folder, path)));
        let scripts = scripts.map(|script| script.resolved(observed.files));
        let targets = Vec::from_iter(
            self.programs
                .iter()
                .cloned()
                .map(Target::Program)
                .chain(scripts),
        );
        observed.steps().any(|step| self.may_meet(&targets, step))
    }

    fn may_meet(&self, targets: &[Target], step: Step<'_>) -> bool {
        match &step.operation.kind {
            Kind::Run(run) => {
                // The words after an unknown program may be those of any template.
                let is_unknown = !run.program.has_known_text() && !step.only_may_happen();
                is_unknown
                    || targets
                        .iter()
                        .any(|target| target.naming(run, step).is_some())
            }
            Kind::Evaluate(code) if code.may_start_programs => {
                let hints = step.observed.observation.hints([&code.text]);
                targets
                    .iter()
                    .flat_map(Target::spellings)
                    .any(|name| hints.mention(&name))
            }
            Kind::Tool(_) => {
                let mut names = self
                    .tools
                    .iter()
                    .flat_map(|name| ToolName::parse_choices(name))
                    .flatten();
                names.any(|name| (step.observed.is_tool)(&name) != ToolMatch::IsNot)
            }
            // A variable may be the base of a URL.
            Kind::Request(_) | Kind::SetVariable(_) => self.has_requests,
            Kind::Statement(_) => targets.iter().any(|target| target.name() == SQL_PROGRAM),
            Kind::Evaluate(_)
            | Kind::Read(_)
            | Kind::Write(_)
            | Kind::Delete(_)
            | Kind::Link(_)
            | Kind::Contact(_) => false,
        }
    }
}
