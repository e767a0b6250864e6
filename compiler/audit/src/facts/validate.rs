//! Whether a text is a program that the detectors can be trusted on.

use std::collections::{HashMap, HashSet};

use skillguard_compiler::{FileId, Location};
use skillguard_format::spelling::joined;
use skillguard_grammar::ast::Span;

use super::parse::{Statement, parse};
use super::program::{EVIDENCE_SUFFIX, Fact, Program};
use super::vocabulary::{Predicate, Sort, ValueKind};

/// Flow is followed between pairs of values, so its cost grows faster than the program.
const MAX_FACTS: usize = 20_000;
const MAX_VIOLATIONS: usize = 50;

/// A rule of the fact language that a line breaks.
pub(crate) struct Violation {
    pub at: Location,
    pub message: String,
}

fn violation(at: Location, message: impl Into<String>) -> Violation {
    let message = message.into();
    Violation { at, message }
}

/// The well-formed facts of a text, and what is wrong with the text.
pub(crate) fn read(text: &str, file: FileId) -> (Program, Vec<Violation>) {
    let parsed = parse(text, file);
    let mut program = Program::default();
    if let Some(statement) = parsed.statements.get(MAX_FACTS) {
        let message = format!("a program may have at most {MAX_FACTS} facts");
        return (program, vec![violation(statement.at, message)]);
    }
    let mut violations = Vec::new();
    for at in parsed.broken_lines {
        let message = r#"this is not a fact; write one as `name("a", "b").`"#;
        violations.push(violation(at, message));
    }
    for statement in parsed.statements {
        match well_formed(statement) {
            Ok(fact) => program.push(fact),
            Err(violation) => violations.push(violation),
        }
    }
    if program.all(Predicate::Skill).next().is_none() {
        let message = r#"no skill is declared; start with `skill("name").`"#;
        violations.push(violation(file.at(Span::default()), message));
    }
    violations.extend(bad_arguments(&program));
    violations.extend(edges_between_actions(&program));
    violations.extend(unreachable_calls(&program));
    violations.extend(values_without_allowed_action(&program));
    violations.truncate(MAX_VIOLATIONS);
    (program, violations)
}

/// The statement as a fact, if its name is known and it has the right number of arguments.
fn well_formed(statement: Statement<'_>) -> Result<Fact, Violation> {
    let Statement {
        name,
        arguments,
        at,
    } = statement;
    let evidence_for = name.strip_suffix(EVIDENCE_SUFFIX);
    let Ok(predicate) = evidence_for.unwrap_or(name).parse() else {
        return Err(violation(at, format!("there is no fact `{name}`")));
    };
    let fact = Fact {
        predicate,
        is_evidence: evidence_for.is_some(),
        arguments,
        at,
    };
    let sorts = sorts_of(&fact);
    if sorts.len() != fact.arguments.len() {
        let message = format!("write it as `{name}({})`", joined(sorts, ", "));
        return Err(violation(at, message));
    }
    Ok(fact)
}

/// The sorts of the arguments that the fact should have.
fn sorts_of(fact: &Fact) -> Vec<Sort> {
    let mut sorts = fact.predicate.sorts().to_vec();
    if fact.is_evidence {
        // Evidence for a declaration need repeat only the id that is declared.
        if fact.predicate.is_declaration() {
            let repeated = fact.arguments.len().saturating_sub(1);
            sorts.truncate(repeated.max(1));
        }
        sorts.push(Sort::Quotation);
    }
    sorts
}

/// Each argument that is not one of its sort's words, or is an id that nothing declares.
fn bad_arguments(program: &Program) -> Vec<Violation> {
    let mut declared = HashSet::new();
    for fact in program.facts() {
        if fact.predicate.is_declaration() && !fact.is_evidence {
            declared.insert((fact.predicate, fact.arguments[0].as_str()));
        }
    }
    let mut violations = Vec::new();
    for fact in program.facts() {
        for (sort, argument) in sorts_of(fact).into_iter().zip(&fact.arguments) {
            if let Some(words) = sort.words()
                && !words.contains(&argument.as_str())
            {
                let words = words.join(", ");
                let message = format!("`{argument}` is no {sort}; use one of {words}");
                violations.push(violation(fact.at, message));
            }
            if let Some(declaration) = sort.declared_by()
                && !declared.contains(&(declaration, argument))
            {
                let message =
                    format!("the {sort} `{argument}` is not declared; add a `{declaration}` fact");
                violations.push(violation(fact.at, message));
            }
        }
    }
    violations
}

/// A fact that says that one call follows another.
struct Edge<'a> {
    from: &'a str,
    to: &'a str,
    at: Location,
}

fn edges(program: &Program) -> impl Iterator<Item = Edge<'_>> {
    let unconditional = program.all(Predicate::CallUnconditional);
    let conditional = program.all(Predicate::CallConditional);
    unconditional.chain(conditional).map(|fact| Edge {
        from: &fact.arguments[0],
        to: &fact.arguments[1],
        at: fact.at,
    })
}

fn edges_between_actions(program: &Program) -> Vec<Violation> {
    let calls = program.rows(Predicate::Call);
    let action_of: HashMap<_, _> = calls.map(|[call, action]| (call, action)).collect();
    let mut violations = Vec::new();
    for Edge { from, to, at } in edges(program) {
        if let Some(first_action) = action_of.get(from)
            && let Some(second_action) = action_of.get(to)
            && first_action != second_action
        {
            let message = format!(
                "`{from}` and `{to}` are in different actions; join actions with `call_action`"
            );
            violations.push(violation(at, message));
        }
    }
    violations
}

/// The calls that no first call leads to. A first call is one that follows no other.
fn unreachable_calls(program: &Program) -> Vec<Violation> {
    let mut successors: HashMap<&str, Vec<&str>> = HashMap::new();
    let mut later_calls = HashSet::new();
    for edge in edges(program) {
        successors.entry(edge.from).or_default().push(edge.to);
        later_calls.insert(edge.to);
    }
    let calls = program.rows(Predicate::Call).map(|[call, _action]| call);
    let mut pending: Vec<_> = calls.filter(|call| !later_calls.contains(call)).collect();
    let mut reached = HashSet::new();
    while let Some(call) = pending.pop() {
        if reached.insert(call)
            && let Some(next) = successors.get(call)
        {
            pending.extend(next);
        }
    }
    let mut violations = Vec::new();
    for fact in program.all(Predicate::Call) {
        let call = fact.arguments[0].as_str();
        if !reached.contains(call) {
            let message = format!("no first call leads to `{call}`");
            violations.push(violation(fact.at, message));
        }
    }
    violations
}

/// A secret or sensitive value must name an action that may have it.
fn values_without_allowed_action(program: &Program) -> Vec<Violation> {
    let requirements = [
        (ValueKind::Secret, Predicate::ValueSecretAllowedAction),
        (
            ValueKind::SensitiveLocal,
            Predicate::ValueSensitiveAllowedAction,
        ),
    ];
    let mut violations = Vec::new();
    for (kind, required) in requirements {
        let rows = program.rows(required);
        let allowed: HashSet<_> = rows.map(|[value, _action]| value).collect();
        for fact in program.all(Predicate::Value) {
            let value = fact.arguments[0].as_str();
            if fact.arguments[2].parse() == Ok(kind) && !allowed.contains(value) {
                let message = format!("`{value}` is of kind {kind}, and needs a `{required}`");
                violations.push(violation(fact.at, message));
            }
        }
    }
    violations
}
