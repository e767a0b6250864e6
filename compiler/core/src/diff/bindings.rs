//! The changes to an action's bindings, which decide what calls reach its rule.

use std::collections::HashSet;

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Unmatched};
use skillguard_format::bundle::Action;

use super::{Change, Relation};

/// What a binding matches calls of, such as "command git".
fn target(binding: &Binding) -> String {
    match binding.template() {
        Ok(template) => template.target,
        Err(_) => binding.to_string(),
    }
}

fn program_target(program: &str) -> String {
    format!("command {program}")
}

fn bound_targets(policy: &Policy) -> impl Iterator<Item = String> {
    let bindings = policy.actions.iter().flat_map(|action| &action.bindings);
    bindings.map(target)
}

/// Whether some action has a `command` binding for the program.
pub(super) fn binds_program(policy: &Policy, program: &str) -> bool {
    let wanted = program_target(program);
    bound_targets(policy).any(|target| target == wanted)
}

/// The targets whose calls the old policy had a say in, by a binding or by a `program` rule. A new
/// binding for one of them may take calls away from something stricter.
pub(super) struct GuardedTargets(HashSet<String>);

impl GuardedTargets {
    pub fn of(policy: &Policy) -> GuardedTargets {
        let mut targets: HashSet<String> = bound_targets(policy).collect();
        for rule in &policy.programs {
            if rule.otherwise != Unmatched::Pass {
                targets.insert(program_target(&rule.program));
            }
        }
        GuardedTargets(targets)
    }

    fn covers(&self, binding: &Binding) -> bool {
        self.0.contains(&target(binding))
    }
}

/// Compares the bindings of one action, which either policy may lack.
pub(super) fn compare(
    old: Option<&Action>,
    new: Option<&Action>,
    guarded: &GuardedTargets,
    change: &mut Change,
) {
    let after = new.map_or(&[][..], |action| &action.bindings);
    let Some(Action {
        bindings: before, ..
    }) = old
    else {
        if after.iter().any(|binding| guarded.covers(binding)) {
            let detail = "its bindings may take calls that were judged more strictly";
            change.note(Relation::Looser, detail);
        }
        return;
    };
    let removed: Vec<_> = before
        .iter()
        .filter(|binding| !is_among(binding, after))
        .collect();
    for binding in &removed {
        let detail = format!("- {binding}: a hook lets an unbound call pass");
        change.note(Relation::Looser, detail);
    }
    for binding in after.iter().filter(|binding| !is_among(binding, before)) {
        if !removed.is_empty() {
            // It is known to be looser already, and that says more than "unknown" would.
            change.details.push(format!("+ {binding}"));
        } else if let Some(doubt) = doubt_about(binding, before, guarded) {
            change.note(Relation::Unknown, format!("+ {binding}: {doubt}"));
        } else {
            change.note(Relation::Tighter, format!("+ {binding}"));
        }
    }
}

/// Why adding a binding to those `before` may let more through, if it may.
fn doubt_about(
    added: &Binding,
    before: &[Binding],
    guarded: &GuardedTargets,
) -> Option<&'static str> {
    let is_script = |binding: &Binding| matches!(binding, Binding::Script { .. });
    if guarded.covers(added) {
        Some("it may take calls that were judged more strictly")
    } else if matches!(added, Binding::Tool { .. }) {
        Some("a proxy denied that tool while it was unbound")
    } else if is_script(added) && before.iter().any(is_script) {
        Some("`skillc run` now runs this script too")
    } else {
        None
    }
}

/// Whether one of `others` matches the same calls as `binding`.
fn is_among(binding: &Binding, others: &[Binding]) -> bool {
    // A command line may be spelled in several ways. A URL has to be the same to the letter,
    // because its scheme is not part of its template.
    let is_command_line = matches!(binding, Binding::Command { .. } | Binding::Script { .. });
    let template = binding.template();
    others.iter().any(|other| {
        other == binding || (is_command_line && template.is_ok() && other.template() == template)
    })
}
