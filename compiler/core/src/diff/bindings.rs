//! The changes to an action's bindings, which decide what calls reach its rule.

use std::collections::HashSet;

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Piece, Unmatched};
use skillguard_format::bundle::Action;
use skillguard_judge::matching::HTTP_PROGRAM;
use skillguard_observe::plain_host;

use super::calls::CallFinder;
use super::{Change, Relation};

/// The name by which a `program` line speaks of the calls that a binding is among.
fn program_of(binding: &Binding) -> Option<&str> {
    let path = match binding {
        Binding::Script { path, .. } => path,
        Binding::Command { template } => template.split_whitespace().next()?,
        Binding::Http { .. } => HTTP_PROGRAM,
        Binding::Tool { .. } => return None,
    };
    path.rsplit('/').next()
}

/// The host of an `http` binding without its port, unless an argument fills a part of it.
fn host_of(binding: &Binding) -> Option<String> {
    let template = binding.template().ok()?;
    let [Piece::Literal(authority)] = template.words.first()?.pieces.as_slice() else {
        return None;
    };
    plain_host(authority).split(':').next().map(str::to_owned)
}

fn bindings_of(policy: &Policy) -> impl Iterator<Item = &Binding> {
    policy.actions.iter().flat_map(|action| &action.bindings)
}

/// The programs that some binding is for.
pub(super) fn bound_programs(policy: &Policy) -> HashSet<&str> {
    bindings_of(policy).filter_map(program_of).collect()
}

/// What the old policy had a say in, by a binding or by a `program` line. A new binding for any of it
/// may take calls away from something stricter.
pub(super) struct GuardedTargets<'p> {
    policy: &'p Policy,
    /// The targets of its templates, but for those of `http` bindings.
    targets: HashSet<String>,
    /// The [host](host_of) of each `http` binding.
    hosts: HashSet<Option<String>>,
}

impl<'p> GuardedTargets<'p> {
    pub fn of(policy: &'p Policy) -> Self {
        let (requests, others): (Vec<_>, Vec<_>) =
            bindings_of(policy).partition(|binding| matches!(binding, Binding::Http { .. }));
        let templates = others.into_iter().flat_map(Binding::template);
        GuardedTargets {
            policy,
            targets: templates.map(|template| template.target).collect(),
            hosts: requests.into_iter().map(host_of).collect(),
        }
    }

    fn covers(&self, binding: &Binding) -> bool {
        let stated = program_of(binding).and_then(|program| self.policy.program_rule(program));
        if stated.is_some_and(|stated| stated != Unmatched::Pass) {
            return true;
        }
        if let Binding::Http { .. } = binding {
            let host = host_of(binding);
            let mut known = self.hosts.iter();
            return known.any(|known| known.is_none() || host.is_none() || *known == host);
        }
        let template = binding.template();
        template.is_ok_and(|template| self.targets.contains(&template.target))
    }

    /// Why adding the binding to an action may let more through, if it may.
    fn danger_of(&self, added: &Binding) -> Option<&'static str> {
        if self.covers(added) {
            Some("it may take calls that were judged more strictly")
        } else if matches!(added, Binding::Tool { .. }) {
            Some("a proxy denied that tool while it was unbound")
        } else {
            None
        }
    }
}

/// Compares the bindings of one action, which either policy may lack.
pub(super) fn compare(
    old: Option<&Action>,
    new: Option<&Action>,
    guarded: &GuardedTargets<'_>,
    finder: &mut CallFinder<'_>,
    change: &mut Change,
) {
    for (action, binding) in only_in(old, new) {
        let detail = format!("- {binding}: a hook lets an unbound call pass");
        change.note(Relation::Looser, detail);
        change.calls.extend(finder.for_binding(action, binding));
    }
    let mut harmless = Vec::new();
    for (action, binding) in only_in(new, old) {
        if let Some(danger) = guarded.danger_of(binding) {
            change.note(Relation::Looser, format!("+ {binding}: {danger}"));
            change.calls.extend(finder.for_binding(action, binding));
        } else if old.is_some() {
            harmless.push(format!("+ {binding}"));
        }
    }
    // A binding that takes another's place, or that `skillc run` now executes, is no tightening.
    if !harmless.is_empty() && change.relation == Relation::Equivalent {
        change.relation = Relation::Tighter;
    }
    change.details.extend(harmless);
}

/// The bindings of `this` action that match calls which no binding of `other` does.
fn only_in<'a>(this: Option<&'a Action>, other: Option<&Action>) -> Vec<(&'a Action, &'a Binding)> {
    let Some(action) = this else {
        return Vec::new();
    };
    let others = other.map_or(&[][..], |other| &other.bindings);
    let bindings = action.bindings.iter();
    let unmatched = bindings.filter(|binding| !is_among(binding, others));
    unmatched.map(|binding| (action, binding)).collect()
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
