//! Ties the skill to its policy. Only a clause is a gate; a sentence is not.

use std::collections::HashMap;
use std::path::Path;

use skillguard_compiler::{Code, HIGH_PRIVILEGE_EFFECTS};
use skillguard_format::Policy;
use skillguard_format::binding::Binding;
use skillguard_format::bundle::{Action, Check, Otherwise};
use skillguard_format::spelling::quoted;
use skillguard_judge::Bindings;

use crate::detect::derive;
use crate::facts::Program;
use crate::lift::{Lifted, Site, Way, surroundings};
use crate::report::{Describe, Finding, doing};
use crate::skill::Skill;

pub(crate) struct Coverage<'p> {
    /// For each site, the actions that are bound to it.
    bound: Vec<Vec<&'p Action>>,
    has_policy: bool,
}

fn asks(action: &Action) -> bool {
    action
        .rule
        .clauses
        .iter()
        .any(|clause| clause.otherwise == Otherwise::Confirm)
}

/// Which of the policy's clauses stand for which gate of the fact language.
fn gates(action: &Action) -> Vec<&'static str> {
    let kinds = action
        .rule
        .clauses
        .iter()
        .map(|clause| match &clause.check {
            _ if clause.otherwise == Otherwise::Confirm => "human_approval",
            Check::Limit(_) => "budget_limit",
            check if check.paths().iter().any(|path| path.is_trusted()) => "credential_bound",
            _ => "allowlist",
        });
    kinds.collect()
}

fn bound_to<'p>(
    site: &Site,
    skill: &Skill,
    policy: &'p Policy,
    bindings: &Bindings<'_>,
) -> Vec<&'p Action> {
    let having = |wanted: &dyn Fn(&Binding) -> bool| {
        policy
            .actions
            .iter()
            .filter(|action| action.bindings.iter().any(wanted))
            .collect::<Vec<_>>()
    };
    match &site.way {
        Way::Tool(wanted) => {
            having(&|binding| matches!(binding, Binding::Tool { name } if name == wanted))
        }
        Way::Command {
            script, position, ..
        } => {
            let calls = bindings.calls(script, &surroundings());
            let names: Vec<_> = calls
                .iter()
                .filter(|call| call.position == *position && !call.is_unbound())
                .map(|call| &call.action)
                .collect();
            policy
                .actions
                .iter()
                .filter(|action| names.contains(&&action.name))
                .collect()
        }
        Way::Script(own) => {
            let direct =
                having(&|binding| matches!(binding, Binding::Script { path, .. } if path == own));
            // A module that is never run by itself is reached through the bound scripts that name it.
            let stem = Path::new(own)
                .file_stem()
                .and_then(|stem| stem.to_str())
                .unwrap_or("");
            let names_it = |path: &String| {
                skill.files.iter().any(|(id, other, _)| {
                    other == path
                        && skill.sources[*id]
                            .text
                            .split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-')
                            .any(|word| word == stem)
                })
            };
            let is_module = direct.is_empty() && !skill.is_run_directly(own);
            if is_module {
                having(&|binding| matches!(binding, Binding::Script { path, .. } if names_it(path)))
            } else {
                direct
            }
        }
    }
}

impl<'p> Coverage<'p> {
    pub fn of(lifted: &Lifted, skill: &Skill, policy: Option<&'p Policy>) -> Coverage<'p> {
        let bindings = policy
            .and_then(|policy| Some((policy, Bindings::new(policy, &surroundings().cwd?).ok()?)));
        let bound = |site| {
            bindings.as_ref().map_or(Vec::new(), |(policy, bindings)| {
                bound_to(site, skill, policy, bindings)
            })
        };
        Coverage {
            bound: lifted.sites.iter().map(bound).collect(),
            has_policy: policy.is_some(),
        }
    }

    /// The gates that every action bound to the site has. If they share none but each has some, the weakest.
    pub fn gates(&self, site: usize) -> Vec<&'static str> {
        let each: Vec<_> = self.bound[site]
            .iter()
            .map(|action| gates(action))
            .collect();
        let mut shared: Vec<_> = each
            .first()
            .into_iter()
            .flatten()
            .copied()
            .filter(|gate| each.iter().all(|own| own.contains(gate)))
            .collect();
        shared.extend(
            (shared.is_empty() && !each.is_empty() && each.iter().all(|own| !own.is_empty()))
                .then_some("allowlist"),
        );
        shared
    }

    pub fn findings(&self, lifted: &Lifted) -> Vec<Finding> {
        let mut findings = Vec::new();
        for (site, bound) in lifted.sites.iter().zip(&self.bound) {
            let (what, does) = (&site.what, doing(site.effect));
            let found = |code, message| {
                Finding::new(
                    code,
                    &site.action,
                    &site.call,
                    site.at,
                    message,
                    vec![what.clone()],
                )
            };
            if site.is_high() && bound.is_empty() {
                let lack = if self.has_policy {
                    "no binding of the policy matches it"
                } else {
                    "the skill has no policy"
                };
                findings.push(found(
                    Code::UncoveredAction,
                    format!("{what} {does}, and {lack}"),
                ));
            }
            if let Some(prose) = site
                .approval
                .filter(|_| bound.is_empty() || !bound.iter().all(|action| asks(action)))
            {
                let mut finding = found(
                    Code::ProseOnlyGate,
                    format!("{what} {does}, and is guarded by prose alone"),
                );
                finding.diagnostic = finding
                    .diagnostic
                    .related(prose, "the text asks for approval here");
                findings.push(finding);
            }
            // A script with several actions may do in one what another declares.
            let declares = |wanted: &dyn Fn(&str) -> bool| {
                bound
                    .iter()
                    .any(|action| action.effects.iter().any(|effect| wanted(effect)))
            };
            let is_covered = declares(&|effect| {
                effect == site.effect
                    || (!HIGH_PRIVILEGE_EFFECTS.contains(&site.effect)
                        && HIGH_PRIVILEGE_EFFECTS.contains(&effect))
            });
            if let Some(action) = bound
                .first()
                .filter(|_| site.changes_the_world() && !is_covered)
            {
                let message = format!(
                    "{what} has the effect `{}`, which {} does not declare",
                    site.effect,
                    quoted(&action.name)
                );
                findings.push(found(Code::UnderstatedEffect, message));
            }
        }
        findings
    }
}

/// Facts from elsewhere have no command lines, so their actions are matched with the policy's by name.
pub(crate) fn by_name(
    program: &Program,
    policy: Option<&Policy>,
    describe: Describe<'_>,
) -> Vec<Finding> {
    let (effects, mut findings): (HashMap<_, _>, _) = (
        program
            .rows("call_effect")
            .map(|[call, effect]| (call, effect))
            .collect(),
        Vec::new(),
    );
    for (call, action) in derive(program)
        .high
        .into_iter()
        .filter(|_| policy.is_some())
    {
        let ((at, what), effect) = (describe(call), effects.get(call).copied().unwrap_or(""));
        let mut report = |code, message| {
            findings.push(Finding::new(
                code,
                action,
                call,
                at,
                message,
                vec![what.clone()],
            ))
        };
        let own = policy.and_then(|policy| policy.actions.iter().find(|own| own.name == action));
        match own {
            None => report(
                Code::UncoveredAction,
                format!(
                    "{what} {}, and the policy has no action {}",
                    doing(effect),
                    quoted(action)
                ),
            ),
            Some(own) if !own.effects.iter().any(|declared| declared == effect) => {
                report(
                    Code::UnderstatedEffect,
                    format!(
                        "{what} has the effect `{effect}`, which {} does not declare",
                        quoted(action)
                    ),
                );
            }
            Some(_) => {}
        }
        if program
            .rows("action_gate")
            .any(|gate| gate == [action, "human_approval"])
            && !own.is_some_and(asks)
        {
            report(
                Code::ProseOnlyGate,
                format!("{what} {}, and is guarded by prose alone", doing(effect)),
            );
        }
    }
    findings
}
