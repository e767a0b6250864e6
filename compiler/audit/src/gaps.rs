//! The three detectors that compare a skill with its policy. They find a call that has no action,
//! an approval that only the text asks for, and an effect that is not declared.

use skillguard_compiler::{Code, Effect};
use skillguard_format::Policy;
use skillguard_format::bundle::Action;
use skillguard_format::spelling::quoted;

use crate::conduct::Change;
use crate::detect;
use crate::facts::{Predicate, Program, Protection};
use crate::finding::{Describe, Finding, Subject};
use crate::protection::{ProtectedCall, Protections, asks_a_person};

/// For the calls of the built-in lifter, which are matched with the policy by its bindings.
pub(crate) fn by_binding(protections: &Protections<'_>) -> Vec<Finding> {
    let mut findings = Vec::new();
    let unruled = protections.calls.iter().filter(|call| !call.is_ruled);
    for ProtectedCall { call, actions, .. } in unruled {
        let site = &call.site;
        let subject = Subject {
            action: &call.action,
            call: &call.id,
            description: site.description(),
            effect: Some(site.effect),
        };
        if site.is_high_privilege() && actions.is_empty() {
            let reason = if call.is_in_prose() {
                "no binding can match a step in prose"
            } else if protections.has_policy {
                "no binding of the policy matches it"
            } else {
                "the skill has no policy"
            };
            findings.push(uncovered(&subject, reason));
        }
        let always_asks = !actions.is_empty() && actions.iter().copied().all(asks_a_person);
        if let Some(sentence) = call.approval
            && !always_asks
        {
            let mut finding = prose_only(&subject);
            let label = "the text asks for approval here";
            finding.diagnostic = finding.diagnostic.related(sentence, label);
            findings.push(finding);
        }
        if let Some(action) = actions.first()
            && site.changes_the_world()
            && site.conduct.change().is_none_or(Change::has_own_effect)
            && !is_declared(site.effect, actions)
        {
            findings.push(understated(&subject, site.effect.name(), action));
        }
    }
    findings
}

/// Whether one of the actions declares `effect`, or an effect of higher privilege.
///
/// One is enough, since it is not known which of a script's actions leads to which of its calls.
fn is_declared(effect: Effect, actions: &[&Action]) -> bool {
    let mut declared = actions.iter().copied().flat_map(Effect::declared_by);
    declared.any(|declared| {
        declared == effect || (declared.is_high_privilege() && !effect.is_high_privilege())
    })
}

/// For facts that others wrote. They have no command lines, so their actions are matched with the
/// policy's by name.
pub(crate) fn by_action_name(
    program: &Program,
    policy: Option<&Policy>,
    describe: &Describe<'_>,
) -> Vec<Finding> {
    let Some(policy) = policy else {
        return Vec::new();
    };
    let effect_names = program.effect_names();
    let mut findings = Vec::new();
    for (call, action_name) in detect::high_privilege_calls(program) {
        let effect_name = effect_names.get(call).copied().unwrap_or("");
        let subject = Subject {
            action: action_name,
            call,
            description: describe(call),
            effect: Effect::named(effect_name),
        };
        let mut actions = policy.actions.iter();
        let action = actions.find(|action| action.name == action_name);
        if let Some(action) = action {
            if !action.effects.iter().any(|name| name == effect_name) {
                findings.push(understated(&subject, effect_name, action));
            }
        } else {
            let reason = format!("the policy has no action {}", quoted(action_name));
            findings.push(uncovered(&subject, &reason));
        }
        let approval = [action_name, Protection::HumanApproval.into()];
        let mut protections = program.rows(Predicate::ActionGate);
        if protections.any(|row| row == approval) && !action.is_some_and(asks_a_person) {
            findings.push(prose_only(&subject));
        }
    }
    findings
}

fn uncovered(subject: &Subject<'_>, reason: &str) -> Finding {
    let message = format!("{}, and {reason}", subject.with_effect());
    subject.finding(Code::UncoveredAction, message, Vec::new())
}

fn prose_only(subject: &Subject<'_>) -> Finding {
    let message = format!("{}, and is guarded by prose alone", subject.with_effect());
    subject.finding(Code::ProseOnlyGate, message, Vec::new())
}

fn understated(subject: &Subject<'_>, effect_name: &str, action: &Action) -> Finding {
    let call = &subject.description.phrase;
    let action = quoted(&action.name);
    let message = format!("{call} has the effect `{effect_name}`, which {action} does not declare");
    subject.finding(Code::UnderstatedEffect, message, Vec::new())
}
