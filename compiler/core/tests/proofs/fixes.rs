//! What `check --fix` makes of a policy.

use std::path::Path;

use skillguard_compiler::repair::{Repair, apply, repair};
use skillguard_compiler::{Code, Options, POLICY_FILE};

use crate::source::{LEASE, source};
use crate::{analyzed, cases, files};

fn repair_of(source: &str) -> Repair {
    repair(Path::new(POLICY_FILE), &files(source), &Options::default()).unwrap()
}

/// The policy after `check --fix`, if that changes it.
fn repaired(source: &str) -> Option<String> {
    repair_of(source).files.into_values().next()
}

#[test]
fn fixes_clear_the_findings_and_settle() {
    // Only its author knows whether a check on a claim can go.
    let is_fixable = |code: Code| code.is_waivable() && code != Code::ClaimAsEvidence;
    let is_fixable = |source: &str| analyzed(source).codes().into_iter().any(is_fixable);
    for (case, _) in cases() {
        // The language has no opposite of `all` or `under`, so such a `deny` has no fix.
        if !is_fixable(&source(&case)) || case.contains("deny all") || case.contains(" under ") {
            continue;
        }
        let Some(fixed) = repaired(&source(&case).replace('\n', "\r\n")) else {
            panic!("nothing was fixed in {case}");
        };
        assert!(!is_fixable(&fixed), "a finding is left:\n{fixed}");
        assert!(analyzed(&fixed).policy().is_some(), "it fails:\n{fixed}");
        // Nothing can be both fresh and in the future, and no clause can give a lease another key.
        let has_to_ask = case.contains("observed_at in_future") || case.contains("issuer: grantee");
        assert_eq!(fixed.contains("confirm \""), has_to_ask, "{fixed}");
        let has_bare_line_feed = fixed.replace("\r\n", "").contains('\n');
        assert!(!has_bare_line_feed, "the line ends are mixed:\n{fixed}");
        assert_eq!(repaired(&fixed), None, "it does not settle:\n{fixed}");
    }
}

#[test]
fn a_missing_lease_is_fixed_with_the_operators() {
    let flawed = source("effect proc_exec");
    let first = &analyzed(&flawed).diagnostics[0].fixes[0];
    let fixed = repaired(&flawed).unwrap();
    assert_eq!(fixed, apply(&flawed, &first.edits));
    assert!(
        fixed.ends_with("  use operator_lease(30m) else confirm\n}\n"),
        "{fixed}"
    );
    assert_eq!(analyzed(&fixed).codes(), []);
}

#[test]
fn the_operators_lease_is_completed_with_an_end_and_no_commit() {
    let issuer = "effect proc_exec require state.lease.issuer == \"operator\"";
    let fixed = repaired(&source(issuer)).unwrap();
    assert!(fixed.contains("expires_at in_future"), "{fixed}");
    assert!(!fixed.contains("base_commit =="), "{fixed}");
}

#[test]
fn a_check_on_an_argument_is_kept_with_its_label() {
    let clause = "require recent: args.at fresher_than 7d";
    let fixed = repaired(&source(&format!("LEASE args {{ at: number }} {clause}"))).unwrap();
    assert!(fixed.contains(clause), "{fixed}");
}

#[test]
fn a_guess_is_a_warning_until_it_is_replaced_or_accepted() {
    let without_issuer = LEASE.replace("require state.lease.issuer == \"root\"", "");
    let fixed = repaired(&source(&format!("{without_issuer} FRESH"))).unwrap();
    let analysis = analyzed(&fixed);
    assert_eq!(analysis.codes(), [Code::GuessedValue], "{fixed}");
    let accepted = apply(&fixed, &analysis.diagnostics[0].fixes[0].edits);
    assert!(
        accepted.ends_with("issuer == \"root_agent\"\n}\n"),
        "{accepted}"
    );
    let replaced = fixed.replacen("root_agent", "ops", 1);
    for settled in [accepted, replaced] {
        assert_eq!(analyzed(&settled).codes(), [], "{settled}");
    }
}

#[test]
fn a_timestamp_that_nothing_in_the_rule_points_to_is_a_guess() {
    let fixed = repaired(&source("LEASE")).unwrap();
    assert!(
        fixed.contains("30s // guessed by skillc: state.presence_observed_at"),
        "{fixed}"
    );
    // An action that is not physical has a timestamp of its own, in its lease.
    let fixed = repaired(&source("LEASE effect payment")).unwrap();
    assert!(
        fixed.contains("require state.lease.issued_at fresher_than 5m\n"),
        "{fixed}"
    );
    assert_eq!(analyzed(&fixed).codes(), []);
}

#[test]
fn a_fix_that_cannot_be_proved_no_looser_is_withheld_and_the_others_are_made() {
    // If `lock` is refused, the skill stays in the phase where `wipe` runs.
    let repair = repair_of(
        r#"skill "s" phases open, locked
        action "wipe" { effect delete from open }
        action "lock" { effect delete from open -> locked }"#,
    );
    assert_eq!(repair.applied.len(), 1);
    assert!(repair.applied[0].contains(":2:"), "{:?}", repair.applied);
    assert!(repair.withheld[0].contains(":3:"), "{:?}", repair.withheld);
    let fixed = repair.files.into_values().next().unwrap();
    assert!(
        fixed.ends_with("{ effect delete from open -> locked }"),
        "{fixed}"
    );
}
