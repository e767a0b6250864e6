//! Which actions of the policy are bound to each call, and how they protect it.
//!
//! Only a clause of the policy counts as protection. A sentence in the skill does not.

use std::rc::Rc;

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Target, Template, ToolName};
use skillguard_format::bundle::{Action, Check, Clause, Otherwise};
use skillguard_observe::Observation;

use crate::facts::Protection;
use crate::lift::{Call, Invocation};
use crate::sample_machine;
use crate::skill::{Skill, stem};

/// Each call of a skill, with the actions that are bound to it.
pub(crate) struct Protections<'a> {
    pub calls: Vec<ProtectedCall<'a>>,
    /// Whether the skill has a policy that compiles.
    pub has_policy: bool,
}

pub(crate) struct ProtectedCall<'a> {
    pub call: &'a Call,
    /// The actions that are bound to it. There may be none.
    pub actions: Vec<&'a Action>,
    /// A short rule or a `program` line stops it, or has a person asked.
    pub is_ruled: bool,
}

impl<'a> Protections<'a> {
    pub fn of(calls: &'a [Call], skill: &'a Skill, policy: Option<&'a Policy>) -> Protections<'a> {
        let mut matcher = policy.map(|policy| Matcher::new(skill, policy));
        let cover = |call: &'a Call| {
            let invocation = &call.invocation;
            let actions = matcher
                .as_mut()
                .map(|matcher| matcher.actions_of(invocation));
            ProtectedCall {
                call,
                actions: actions.unwrap_or_default(),
                is_ruled: matcher
                    .as_ref()
                    .is_some_and(|matcher| matcher.is_ruled(invocation)),
            }
        };
        Protections {
            calls: calls.iter().map(cover).collect(),
            has_policy: policy.is_some(),
        }
    }
}

impl ProtectedCall<'_> {
    /// The protections that all of its actions have.
    ///
    /// If each action has some and they share none, the call gets the weakest, an allowlist.
    pub fn protections(&self) -> Vec<Protection> {
        if self.is_ruled {
            return vec![Protection::HumanApproval];
        }
        let by_action: Vec<_> = self.actions.iter().copied().map(protections_of).collect();
        let Some(mut shared) = by_action.first().cloned() else {
            return Vec::new();
        };
        shared.retain(|protection| by_action.iter().all(|list| list.contains(protection)));
        if shared.is_empty() && by_action.iter().all(|list| !list.is_empty()) {
            shared.push(Protection::Allowlist);
        }
        shared
    }
}

/// Whether some clause of the action asks a person.
pub(crate) fn asks_a_person(action: &Action) -> bool {
    protections_of(action).contains(&Protection::HumanApproval)
}

fn protections_of(action: &Action) -> Vec<Protection> {
    action.rule.clauses.iter().map(protection_of).collect()
}

/// The nearest word of the fact language for what a clause does.
fn protection_of(clause: &Clause) -> Protection {
    if clause.otherwise == Otherwise::Confirm {
        Protection::HumanApproval
    } else if matches!(clause.check, Check::Limit(_)) {
        Protection::BudgetLimit
    } else if clause.check.paths().iter().any(|path| path.is_trusted()) {
        Protection::CredentialBound
    } else {
        Protection::Allowlist
    }
}

/// Whether the binding matches the tool that the skill calls by this name.
fn names_tool(binding: &Binding, tool: &str) -> bool {
    let called = ToolName::parse_choices(tool).unwrap_or_default();
    let has_it = |template: Result<Template, String>| {
        let Ok(Target::Tools(names)) = template.map(|template| template.target) else {
            return false;
        };
        names
            .iter()
            .any(|name| name.is_for_others() || called.iter().any(|called| name.covers(called)))
    };
    let mut exceptions = binding.except().iter();
    has_it(binding.template())
        && !exceptions.any(|pattern| has_it(binding.exception(pattern, &|_| None)))
}

/// Finds the actions of one policy that are bound to a call.
struct Matcher<'a> {
    skill: &'a Skill,
    policy: &'a Policy,
    /// The block that was matched last, since the next command is often in it too.
    block: Rc<Observation>,
    /// What the bindings match in that block.
    matches: Vec<skillguard_judge::Call>,
}

impl<'a> Matcher<'a> {
    fn new(skill: &'a Skill, policy: &'a Policy) -> Matcher<'a> {
        Matcher {
            skill,
            policy,
            block: Rc::default(),
            matches: Vec::new(),
        }
    }

    fn actions_of(&mut self, invocation: &Invocation) -> Vec<&'a Action> {
        match invocation {
            Invocation::Script(path) => self.actions_of_script(path),
            Invocation::Command { block, operation } => self.actions_of_command(block, *operation),
            Invocation::Tool(tool) => {
                self.actions_with_binding(|binding| names_tool(binding, tool))
            }
            Invocation::Prose => Vec::new(),
        }
    }

    /// For a command, its actions must just have been found.
    fn is_ruled(&self, invocation: &Invocation) -> bool {
        let mut bindings = self.policy.short_rules.iter().map(|rule| &rule.binding);
        match invocation {
            Invocation::Script(script) => bindings.any(|binding| {
                matches!(binding, Binding::Script { path, template: None, except } if path == script && except.is_empty())
            }),
            Invocation::Command { operation, .. } => {
                self.matches_of_command(*operation).any(|call| call.is_unbound())
            }
            Invocation::Tool(tool) => bindings.any(|binding| names_tool(binding, tool)),
            Invocation::Prose => false,
        }
    }

    /// What is matched of the command that an operation of the block belongs to. A hook that stops
    /// one of a command's operations stops them all.
    fn matches_of_command(
        &self,
        operation: usize,
    ) -> impl Iterator<Item = &skillguard_judge::Call> {
        let span = |index: usize| &self.block.operations[index].span;
        self.matches
            .iter()
            .filter(move |call| span(call.position) == span(operation))
    }

    /// A command is matched as the hook would match it.
    fn actions_of_command(&mut self, block: &Rc<Observation>, operation: usize) -> Vec<&'a Action> {
        if !Rc::ptr_eq(&self.block, block) {
            self.block = Rc::clone(block);
            self.matches = sample_machine::calls(self.policy, block);
        }
        let is_matched = |action: &&Action| {
            let mut calls = self.matches_of_command(operation);
            calls.any(|call| !call.is_unbound() && call.action == action.name)
        };
        self.policy.actions.iter().filter(is_matched).collect()
    }

    /// A module that is never run by itself is reached through the bound scripts that name it.
    fn actions_of_script(&self, script: &str) -> Vec<&'a Action> {
        let direct = self.actions_with_binding(
            |binding| matches!(binding, Binding::Script { path, .. } if path == script),
        );
        if !direct.is_empty() || self.skill.is_run_directly(script) {
            return direct;
        }
        self.actions_with_binding(|binding| {
            matches!(binding, Binding::Script { path, .. } if self.skill.names_module(path, stem(script)))
        })
    }

    fn actions_with_binding(&self, is_wanted: impl Fn(&Binding) -> bool) -> Vec<&'a Action> {
        let has_one = |action: &&Action| action.bindings.iter().any(&is_wanted);
        self.policy.actions.iter().filter(has_one).collect()
    }
}
