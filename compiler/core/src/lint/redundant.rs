//! `never-allowed` and `redundant-guard`: clauses that let nothing through, and clauses that stop
//! nothing.

use skillguard_core::Verdict;
use skillguard_format::bundle::{Check, Clause, Otherwise};
use skillguard_format::program::Test;

use super::LintedRule;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Fix};
use crate::prove::Assumption::{self, Fails, Holds};
use crate::prove::{Proof, Session};

/// How many other clauses a finding points at.
const MAX_RELATED: usize = 4;

/// No request meets both `fixed` and all of `tests`. Gives those of the tests that this depends on.
fn minimize(session: &mut Session<'_>, fixed: &[Assumption], tests: &[usize]) -> Proof<Vec<usize>> {
    let mut needed = tests.to_vec();
    for candidate in tests.iter().rev() {
        let rest = needed.iter().filter(|other| *other != candidate);
        let question = rest.copied().map(Holds).chain(fixed.iter().copied());
        if !session.possible(question)? {
            needed.retain(|other| other != candidate);
        }
    }
    Ok(needed)
}

/// For a rule that has been proved to allow nothing, even with a person's confirmation.
pub(super) fn report_never_allowed(rule: &mut LintedRule<'_>) -> Proof<()> {
    let clauses = rule.tests.clauses.iter();
    let mut tests: Vec<Test> = clauses
        .map(|clause| clause.at_most(Verdict::Allow, &Test::TRUE))
        .collect();
    let positions: Vec<usize> = (0..tests.len()).collect();
    let reached = Holds(tests.len());
    tests.push(rule.tests.reached.clone());
    let mut session = rule.prover.session(&rule.lowering.fields, &tests)?;
    // The proof stands even if there are no steps left to explain it.
    let culprits = minimize(&mut session, &[reached], &positions).unwrap_or_default();

    let message = format!("no request can ever pass {}", rule.name());
    let mut finding = how_to_forbid(
        rule,
        Diagnostic::new(Code::NeverAllowed, rule.source.name, message),
    );
    let label = if culprits.len() == 1 {
        "no valid request meets this"
    } else {
        "these contradict each other"
    };
    for position in culprits.into_iter().take(MAX_RELATED) {
        finding = finding.related(rule.source.clauses[position].at, label);
    }
    rule.report(finding);
    Ok(())
}

/// Adds the way to forbid the rule's calls outright. A hook lets a call pass that nothing binds, so an
/// action with bindings must become short rules.
fn how_to_forbid(rule: &LintedRule<'_>, finding: Diagnostic) -> Diagnostic {
    let bindings = rule.action.into_iter().flat_map(|action| &action.bindings);
    let rules: Vec<String> = bindings.map(|binding| format!("deny {binding}")).collect();
    let Some(first) = rules.first() else {
        return finding
            .help("correct or remove a clause; a message that has no rule is denied anyway");
    };
    let finding = finding.help(format!(
        "correct or remove a clause; to forbid the call, write `{first}` in place of the action"
    ));
    if rule.source.looped {
        return finding;
    }
    let whole = rule.source.whole;
    let text = rules.join(rule.sources[whole.file].line_break());
    finding.fix(Fix::replacing(
        "Forbid the call with a short rule",
        whole,
        text,
    ))
}

/// Reports each clause that could be removed with no verdict changed. Of two that cover each other,
/// only the later is reported.
pub(super) fn check(rule: &mut LintedRule<'_>) -> Proof<()> {
    let mut redundant = Vec::new();
    // What was found before the budget ran out is reported all the same.
    let search = find_redundant(rule, &mut redundant);
    for Redundant { position, causes } in redundant {
        report_redundant(rule, position, &causes);
    }
    search
}

/// A clause that changes no verdict, and the clauses that it follows from, by their positions.
struct Redundant {
    position: usize,
    causes: Vec<usize>,
}

fn find_redundant(rule: &mut LintedRule<'_>, found: &mut Vec<Redundant>) -> Proof<()> {
    let clauses: Vec<&Clause> = rule.clauses().map(|(clause, _)| clause).collect();
    // A `confirm` has no condition, so it neither covers a clause nor is covered.
    let mut standing: Vec<usize> = (0..clauses.len()).collect();
    standing.retain(|position| clauses[*position].check != Check::Ask);
    // A shared clause may be needed elsewhere, a limit also counts, and a `from` also moves.
    let mut suspects = standing.clone();
    suspects.retain(|position| {
        rule.is_only_user_of(&rule.source.clauses[*position])
            && !matches!(
                clauses[*position].check,
                Check::Limit(_) | Check::InPhase(_)
            )
            && !has_type_checked(rule, clauses[*position])
    });

    // The session's tests: that each clause passes, that each is not broken, and that the rule is
    // reached. So a clause's position is also that of the test for its passing.
    let failures = &rule.tests.clauses;
    let mut tests: Vec<Test> = failures.iter().map(|clause| clause.passes()).collect();
    tests.extend(failures.iter().map(|clause| !clause.broken.clone()));
    let unbroken = |position: usize| clauses.len() + position;
    let reached = Holds(tests.len());
    tests.push(rule.tests.reached.clone());
    let mut session = rule.prover.session(&rule.lowering.fields, &tests)?;

    for position in suspects.into_iter().rev() {
        let otherwise = clauses[position].otherwise;
        let mut others = standing.clone();
        others.retain(|other| *other != position);
        let mut as_strict = others.clone();
        as_strict.retain(|other| clauses[*other].otherwise >= otherwise);

        // It matters if it can fail while all that are as strict pass.
        let it_fails = [reached, Fails(position)];
        let they_pass = as_strict.iter().copied().map(Holds);
        if session.possible(they_pass.chain(it_fails))? {
            continue;
        }
        // A broken clause denies whatever its `else`, so it also matters if it alone can be broken.
        let others_unbroken = others.iter().map(|other| Holds(unbroken(*other)));
        let it_breaks = [reached, Fails(unbroken(position))];
        if otherwise != Otherwise::Deny && session.possible(others_unbroken.chain(it_breaks))? {
            continue;
        }
        standing = others;
        let causes = minimize(&mut session, &it_fails, &as_strict)?;
        found.push(Redundant { position, causes });
    }
    Ok(())
}

/// Whether the clause asks for an optional field of the state, and so has that field's type checked.
fn has_type_checked(rule: &LintedRule<'_>, clause: &Clause) -> bool {
    let Check::Require(condition) = &clause.check else {
        return false;
    };
    let is_optional = |path| rule.types.at(path).is_some_and(|field| !field.required);
    let asked_for = condition.asked_for();
    asked_for.is_some_and(|path| is_optional(path) && rule.checks_state_at(path))
}

fn report_redundant(rule: &mut LintedRule<'_>, position: usize, causes: &[usize]) {
    let at = rule.source.clauses[position].at;
    let message = format!("this clause changes no verdict of {}", rule.name());
    let help = if causes.is_empty() {
        "every valid request meets it; remove it, or check that it says what you meant"
    } else {
        "remove it, or check that it says what you meant"
    };
    let mut finding = Diagnostic::new(Code::RedundantGuard, at, message)
        .help(help)
        .fix(rule.removing("Remove the clause", at));
    for cause in causes.iter().take(MAX_RELATED) {
        finding = finding.related(rule.source.clauses[*cause].at, "it follows from this");
    }
    rule.report(finding);
}
