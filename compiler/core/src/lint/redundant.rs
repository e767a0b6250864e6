//! `never-allowed` and `redundant-guard`: clauses that leave nothing, and clauses that stop nothing.

use skillguard_core::Verdict;
use skillguard_format::bundle::Check;
use skillguard_format::program::Test;

use super::Examination;
use super::fix::removal;
use crate::code::Code;
use crate::diagnostic::Diagnostic;
use crate::prove::{Proof, Session};

const MOST_SHOWN: usize = 4;

/// Drops from `needed` whatever the impossibility does not depend on. `fixed` always stays.
fn minimize(
    session: &mut Session<'_>,
    fixed: &[(usize, bool)],
    mut needed: Vec<usize>,
) -> Proof<Vec<usize>> {
    for candidate in needed.clone().into_iter().rev() {
        let rest = needed
            .iter()
            .filter(|other| **other != candidate)
            .map(|other| (*other, true));
        if !session.possible(rest.chain(fixed.iter().copied()))? {
            needed.retain(|other| *other != candidate);
        }
    }
    Ok(needed)
}

pub(super) fn never_allowed(rule: &mut Examination<'_>) -> Proof<()> {
    let mut tests: Vec<Test> = rule
        .tests
        .clauses
        .iter()
        .map(|clause| clause.at_most(Verdict::Allow, &Test::TRUE))
        .collect();
    let count = tests.len();
    tests.push(rule.tests.reached.clone());
    let mut session = rule
        .prover
        .session(&rule.lowering.fields, &tests.iter().collect::<Vec<_>>())?;
    // The proof stands even if there are no steps left to explain it.
    let culprits =
        minimize(&mut session, &[(count, true)], (0..count).collect()).unwrap_or_default();
    let mut finding = Diagnostic::new(
        Code::NeverAllowed,
        rule.source.name,
        format!("no request can ever pass {}", rule.name()),
    );
    let label = if culprits.len() == 1 {
        "no valid request meets this"
    } else {
        "these contradict each other"
    };
    finding.related.extend(
        culprits
            .iter()
            .take(MOST_SHOWN)
            .map(|position| (rule.source.clauses[*position].at, label.to_owned())),
    );
    rule.report(finding.help("correct or remove a clause; to forbid an action, leave it out, since anything without a rule is denied"));
    Ok(())
}

pub(super) fn check(rule: &mut Examination<'_>) -> Proof<()> {
    let (clauses, count) = (rule.clauses().collect::<Vec<_>>(), rule.tests.clauses.len());
    // For each clause: that it passes, then that it does not deny outright.
    let passes = rule.tests.clauses.iter().map(|clause| clause.passes());
    let tests: Vec<Test> = passes
        .chain(
            rule.tests
                .clauses
                .iter()
                .map(|clause| !clause.broken.clone()),
        )
        .chain([rule.tests.reached.clone()])
        .collect();
    let name = rule.name();
    let mut session = rule
        .prover
        .session(&rule.lowering.fields, &tests.iter().collect::<Vec<_>>())?;
    let mut standing: Vec<usize> = (0..count)
        .filter(|position| clauses[*position].0.check != Check::Ask)
        .collect();
    for position in standing.clone().into_iter().rev() {
        let (clause, source) = clauses[position];
        // A shared clause may be needed elsewhere, and a limit also counts.
        if !source.own || rule.source.looped || matches!(clause.check, Check::Limit(_)) {
            continue;
        }
        let as_strict: Vec<usize> = standing
            .iter()
            .copied()
            .filter(|other| *other != position && clauses[*other].0.otherwise >= clause.otherwise)
            .collect();
        let fixed = [(2 * count, true), (position, false)];
        let question = as_strict.iter().map(|other| (*other, true)).chain(fixed);
        let only_denial = standing
            .iter()
            .filter(|other| **other != position)
            .map(|other| (count + other, true))
            .chain([(2 * count, true), (count + position, false)]);
        if session.possible(question)?
            || (clause.otherwise.verdict() != Verdict::Deny && session.possible(only_denial)?)
        {
            continue;
        }
        standing.retain(|other| *other != position);
        let causes = minimize(&mut session, &fixed, as_strict)?;
        let mut finding = Diagnostic::new(
            Code::RedundantGuard,
            source.at,
            format!("this clause changes no verdict of {name}"),
        );
        finding.related.extend(
            causes
                .iter()
                .take(MOST_SHOWN)
                .map(|other| (clauses[*other].1.at, "it follows from this".to_owned())),
        );
        finding
            .fixes
            .push(removal("Remove the clause", rule.sources, source.at, false));
        let help = if causes.is_empty() {
            "every valid request meets it; remove it, or check that it says what you meant"
        } else {
            "remove it, or check that it says what you meant"
        };
        rule.findings.push(finding.help(help));
    }
    Ok(())
}
