//! Checks what a policy's types cannot. The compiler never writes these faults, but a bundle may
//! have been edited by hand. Each error is a message for the user.

use std::collections::{HashMap, HashSet};
use std::fmt::Display;

use skillguard_core::envelope::{MESSAGE_TYPES, TASK_STATES};
use skillguard_core::{Decimal, MAX_DEPTH};

use crate::bundle::{Check, Clause, Policy, RESERVED_IDS, Rule};
use crate::condition::{Condition, Path, Term};
use crate::shape::Shape;
use crate::spelling::quoted;

pub(crate) fn validate(policy: &Policy) -> Result<(), String> {
    distinct("action", policy.actions.iter().map(|action| &action.name))?;
    distinct("event", &policy.events)?;
    distinct("hole", policy.holes.iter().map(|hole| &hole.name))?;
    validate_messages(policy)?;
    validate_shapes(policy)?;
    if let Some(rule) = policy.short_rules.first().filter(|_| policy.format == 1) {
        return refuse(rule, "is a short rule, which format 1 does not have");
    }
    let activity = policy.bindings().find(|one| one.activity().is_some());
    if let Some(binding) = activity.filter(|_| policy.format == 1) {
        return refuse(binding, "is a binding that format 1 does not have");
    }
    for rule in policy.rules() {
        validate_transitions(policy, rule)?;
        validate_state(policy, rule)?;
        validate_limits(rule)?;
        for clause in &rule.clauses {
            validate_clause(policy, clause)?;
        }
    }
    Ok(())
}

/// Checks that actions and events answer only messages that exist.
fn validate_messages(policy: &Policy) -> Result<(), String> {
    let of_actions = policy.actions.iter().flat_map(|action| &action.on);
    let of_events = policy.events.iter().map(|event| &event.on);
    for name in of_actions.chain(of_events) {
        if !MESSAGE_TYPES.iter().any(|known| known.name == name) {
            return refuse(name, "is not a type of message");
        }
    }
    for event in &policy.events {
        if let Some(state) = &event.task_state
            && !TASK_STATES.contains(&state.as_str())
        {
            return refuse(state, "is not a task state");
        }
    }
    Ok(())
}

/// Checks that the arguments and the envelope are typed as objects.
fn validate_shapes(policy: &Policy) -> Result<(), String> {
    let of_arguments = policy.actions.iter().flat_map(|action| &action.args);
    for shape in of_arguments.chain(&policy.envelope) {
        if !matches!(shape, Shape::Object { .. }) {
            return refuse(shape, "is not the type of an object");
        }
    }
    Ok(())
}

fn validate_transitions(policy: &Policy, rule: &Rule) -> Result<(), String> {
    let sources = rule.transitions.iter().map(|transition| &transition.from);
    distinct("transition from", sources)?;
    if let Some(term) = &rule.phase_by
        && !term
            .path()
            .is_some_and(|path| request_can_hold(policy, path))
    {
        return refuse(term, "is not a path that a request can hold");
    }
    for transition in &rule.transitions {
        for phase in [&transition.from, &transition.to] {
            if !policy.phases.contains(phase) {
                return refuse(phase, "is not a declared phase");
            }
        }
    }
    Ok(())
}

fn validate_state(policy: &Policy, rule: &Rule) -> Result<(), String> {
    for field in &rule.state {
        if policy.format == 1 {
            return refuse(
                &field.path,
                "is checked in a way that format 1 does not have",
            );
        }
        if !field.path.is_state() || !request_can_hold(policy, &field.path) {
            return refuse(&field.path, "is not a field of the state");
        }
    }
    Ok(())
}

fn validate_limits(rule: &Rule) -> Result<(), String> {
    let mut charges = HashMap::new();
    for limit in rule.limits() {
        if Decimal::parse(&limit.cap).is_none() {
            return refuse(&limit.cap, "is not an amount");
        }
        let charge = (&limit.sum, &limit.by);
        if *charges.entry(&limit.counter).or_insert(charge) != charge {
            let complaint = "is charged two different amounts by one rule";
            return refuse(&limit.counter, complaint);
        }
    }
    Ok(())
}

fn validate_clause(policy: &Policy, clause: &Clause) -> Result<(), String> {
    let is_of_phase = matches!(clause.check, Check::InPhase(_)) && clause.id == "phase";
    if RESERVED_IDS.contains(&clause.id.as_str()) && !is_of_phase {
        return refuse(&clause.id, "is a reserved id");
    }
    for path in clause.check.paths() {
        if !request_can_hold(policy, path) {
            return refuse(path, "is not a path that a request can hold");
        }
    }
    let terms_outside_all: Vec<&Term> = match &clause.check {
        Check::Require(condition) | Check::Deny(condition) => {
            let atoms = condition.atoms();
            atoms.into_iter().flat_map(Condition::terms).collect()
        }
        Check::Limit(limit) => limit.terms().collect(),
        Check::InPhase(_) | Check::Ask => Vec::new(),
    };
    if terms_outside_all.into_iter().any(reads_item) {
        return refuse(&clause.id, "reads an item outside `all`");
    }
    Ok(())
}

fn request_can_hold(policy: &Policy, path: &Path) -> bool {
    let has_known_root = match path.hole() {
        Some(name) => policy.holes.iter().any(|hole| hole.name == name),
        None => path.is_state() || path.after(&["envelope"]).is_some(),
    };
    has_known_root && path.0.len() < MAX_DEPTH as usize
}

fn reads_item(term: &Term) -> bool {
    match term {
        Term::Item(_) => true,
        Term::Host(inner) | Term::Domain(inner) | Term::Len(inner) => reads_item(inner),
        Term::Path(_) | Term::Value(_) => false,
    }
}

fn refuse(subject: impl Display, complaint: &str) -> Result<(), String> {
    Err(format!("{} {complaint}", quoted(&subject.to_string())))
}

/// Checks that no two of the names are the same. `what` says what they name.
fn distinct(what: &str, names: impl IntoIterator<Item = impl Display>) -> Result<(), String> {
    let mut seen = HashSet::new();
    for name in names {
        if let Some(repeat) = seen.replace(name.to_string()) {
            return Err(format!("the {what} {} is defined twice", quoted(&repeat)));
        }
    }
    Ok(())
}
