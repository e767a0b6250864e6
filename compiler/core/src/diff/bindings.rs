//! The changes to an action's bindings, which decide what calls reach its rule.

use skillguard_format::Policy;
use skillguard_format::binding::{Binding, Glob, Target, Template, Unmatched};
use skillguard_format::bundle::Action;
use skillguard_judge::matching::HTTP_PROGRAM;
use skillguard_observe::plain_host;

use super::calls::CallFinder;
use super::{Change, Relation, activities};

/// The names by which a `program` line speaks of the calls that a template is among.
pub(super) fn programs_of(template: &Template) -> Vec<Glob> {
    match &template.target {
        Target::Script(path) => vec![Glob::exactly(path.rsplit('/').next().unwrap_or(path))],
        Target::Programs(names) => names.clone(),
        Target::Request(_) => vec![Glob::exactly(HTTP_PROGRAM)],
        Target::Tools(_) => Vec::new(),
    }
}

/// The host of an `http` binding without its port, if its text spells that out.
fn host_of(binding: &Binding) -> Option<String> {
    let template = binding
        .template()
        .ok()
        .filter(|_| binding.variable().is_none())?;
    let authority = plain_host(template.words.first()?.literal()?);
    authority.split(':').next().map(str::to_owned)
}

pub(super) fn bindings_of_actions(policy: &Policy) -> impl Iterator<Item = &Binding> {
    policy.actions.iter().flat_map(|action| &action.bindings)
}

/// What the old policy had a say in, by a binding or by a `program` line. A new binding for any of it
/// may take calls away from something stricter.
pub(super) struct GuardedTargets {
    /// The distinct targets of its templates, but for those of `http` bindings.
    targets: Vec<Target>,
    /// The [host](host_of) of each `http` binding.
    hosts: Vec<Option<String>>,
    /// The programs whose line stops the calls that match no binding.
    programs: Vec<Glob>,
}

impl GuardedTargets {
    pub fn of(policy: &Policy) -> Self {
        let (requests, others): (Vec<_>, Vec<_>) = bindings_of_actions(policy)
            .partition(|binding| matches!(binding, Binding::Http { .. }));
        let mut targets: Vec<_> = others
            .into_iter()
            .flat_map(Binding::template)
            .map(|template| template.target)
            .collect();
        let mut hosts: Vec<_> = requests.into_iter().map(host_of).collect();
        // A loop gives many in a row that are the same.
        targets.dedup();
        hosts.dedup();
        let stopping = policy
            .programs
            .iter()
            .filter(|rule| rule.otherwise != Unmatched::Pass);
        GuardedTargets {
            targets,
            hosts,
            programs: stopping
                .flat_map(|rule| rule.names().unwrap_or_default())
                .collect(),
        }
    }

    fn covers(&self, binding: &Binding) -> bool {
        let Ok(template) = binding.template() else {
            return false;
        };
        let is_stopped = |name: &Glob| self.programs.iter().any(|stopped| stopped.overlaps(name));
        if programs_of(&template).iter().any(is_stopped) {
            return true;
        }
        if let Binding::Http { .. } = binding {
            let host = host_of(binding);
            let mut known = self.hosts.iter();
            return known.any(|known| known.is_none() || host.is_none() || *known == host);
        }
        let is_same_kind = |known: &&Target| match (known, &template.target) {
            // Of the tools that are spelled out, each is judged on its own.
            (Target::Tools(known), Target::Tools(added)) => {
                known == added || known.iter().any(|name| name.has_wildcard())
            }
            _ => true,
        };
        self.targets
            .iter()
            .filter(is_same_kind)
            .any(|known| known.overlaps(&template.target))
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
    guarded: &GuardedTargets,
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
    if let Some(activity) = binding.activity() {
        let others = Vec::from_iter(others.iter().filter_map(Binding::activity));
        return activities::cover(&others, activity);
    }
    // A command line may be spelled in several ways. A URL has to be the same to the letter,
    // because its scheme is not part of its template.
    let is_command_line = matches!(binding, Binding::Command { .. } | Binding::Script { .. });
    let template = binding.template();
    others.iter().any(|other| {
        other == binding
            || (is_command_line
                && template.is_ok()
                && other.template() == template
                && other.except() == binding.except())
    })
}
