//! What the prover flags and accepts, the requests that it shows, and the fixes that it makes.
#![allow(clippy::panic, clippy::unwrap_used)]

mod assertions;
mod conditions;
mod fixes;
mod source;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use skillguard_compiler::{Analysis, Code, Options, POLICY_FILE, Severity, analyze, report};
use skillguard_format::{Evaluator, Verdict};

use crate::source::{FRESH, LEASE, source};

fn files(source: &str) -> BTreeMap<PathBuf, String> {
    [(POLICY_FILE.into(), source.to_owned())].into()
}

fn analyzed(source: &str) -> Analysis {
    analyze(Path::new(POLICY_FILE), &files(source), &Options::default()).unwrap()
}

fn rendered(analysis: &Analysis) -> String {
    analysis
        .diagnostics
        .iter()
        .map(|found| report::human(found, &analysis.sources, false))
        .collect()
}

/// A complete lease whose parts have other names.
const GRANT: &str = r#"lease state.grant { issuer: by, grantee: holder, expires_at: until }
  | require state.grant.by == "root" require state.grant.holder == envelope.sender_id
  require state.grant.scope includes action require state.grant.until in_future"#;

/// Policies in the short spelling of [`source`], each with the codes that it draws. A `!` marks a
/// `skippable-deny` that is an error, and a `?` marks a warning whose code is usually an error.
fn cases() -> Vec<(String, &'static str)> {
    let lease = |from: &str, to: &str| format!("{} FRESH", LEASE.replace(from, to));
    let fresh = |from: &str, to: &str| format!("LEASE {}", FRESH.replace(from, to));
    let written = [
        ("LEASE FRESH", ""),
        ("confirm \"always\"", ""),
        (
            r#"require state.lease.issuer == "root" and state.lease.grantee == envelope.sender_id
            require state.lease.scope includes action
            require state.lease.expires_at == state.lease.issued_at
            require state.lease.issued_at in_future FRESH"#,
            "",
        ),
        ("effect net_read", ""),
        (
            "guard g { LEASE } contract c { FRESH } | use g else replan",
            "",
        ),
        ("effect proc_exec use operator_lease(30m) else confirm", ""),
        ("use operator_lease(1m)", "missing-freshness"),
        (
            "effect net_read privilege high",
            "missing-lease missing-freshness",
        ),
        ("privilege low \"a lamp\"", "waived"),
        ("FRESH", "missing-lease"),
        ("LEASE", "missing-freshness"),
        ("LEASE waive missing-freshness \"no sensor\"", "waived"),
        (
            "LEASE FRESH waive missing-freshness \"no sensor\"",
            "unused",
        ),
        (
            "LEASE waive missing-lease \"the wrong one\"",
            "missing-freshness unused",
        ),
        (
            "LEASE require all r in state.readings { r.at fresher_than 30s }",
            "missing-freshness",
        ),
        (
            "LEASE args { at: number } require args.at fresher_than 30s",
            "missing-freshness claim-as-evidence",
        ),
        (
            "LEASE FRESH require envelope.timestamp fresher_than 30s",
            "claim-as-evidence",
        ),
        (
            "FRESH args { lease: { issuer: string } } require args.lease.issuer == \"root\"",
            "missing-lease claim-as-evidence",
        ),
        (
            "LEASE FRESH args { scope: string } require args.scope == \"read\"",
            "",
        ),
        (
            "LEASE require state.presence_observed_at fresher_than 30s",
            "unchecked-source",
        ),
        (
            "LEASE require state.presence_observed_at fresher_than 30s
             require state.presence_source in state.admins",
            "",
        ),
        (
            "LEASE FRESH args { force?: bool } deny args.force == true",
            "skippable-deny!",
        ),
        (
            "LEASE FRESH args { force: bool } deny args.force == true",
            "",
        ),
        (
            "LEASE FRESH args { force?: bool } deny args.force exists and args.force == true",
            "",
        ),
        (
            "LEASE FRESH args { n: any } deny args.n > 100",
            "skippable-deny!",
        ),
        (
            "LEASE FRESH args { u: string } deny host(args.u) == \"evil.example\"",
            "skippable-deny!",
        ),
        (
            "LEASE FRESH args { u: url, p: path }
             deny host(args.u) == \"evil.example\" deny args.p under \"/etc\"",
            "",
        ),
        (
            "LEASE FRESH args { l: [any] } deny all x in args.l { x > 1 }",
            "skippable-deny!",
        ),
        (
            "effect net_write args { issuer: string, scope: string }
             require args.issuer in [\"public_ca\"] and args.scope == \"server\"",
            "",
        ),
        (
            "effect net_write args { release: { scope: string } } require args.release.scope == \"a\"",
            "",
        ),
        (
            "effect net_write args { grantee: string } require args.grantee == envelope.sender_id",
            "claim-as-evidence",
        ),
        (
            "LEASE FRESH args { commit: string } require args.commit == state.lease.base_commit",
            "",
        ),
        (
            "effect stdout args { force?: bool } command \"go [--force]\" deny args.force exists",
            "",
        ),
        ("effect stdout deny state.host.cwd under \"/etc\"", ""),
        (
            "effect stdout deny state.current_commit under \"/etc\"",
            "skippable-deny",
        ),
        (
            "effect stdout deny all r in state.readings { r.at > 1 }",
            "",
        ),
        ("LEASE FRESH deny envelope.task_id == \"t\"", ""),
        (
            "LEASE FRESH deny envelope.context_id == \"c\"",
            "skippable-deny!",
        ),
        ("LEASE FRESH deny state.mode == \"away\"", "skippable-deny"),
        (
            "LEASE FRESH require state.mode != \"off\" deny state.mode == \"away\"",
            "skippable-deny",
        ),
        (
            "LEASE FRESH require state.mode != \"off\" require state.mode exists
             deny state.mode == \"away\"",
            "",
        ),
        (
            "LEASE FRESH deny state.grant exists and state.grant.by == \"guest\"",
            "",
        ),
        (
            "LEASE FRESH require state.mode exists deny state.mode == \"away\"",
            "",
        ),
        (
            "LEASE FRESH deny state.presence_source in [\"button\", \"cam\"]",
            "never-allowed",
        ),
        (
            "effect stdout args { n: integer } require args.n > 1 and args.n < 2",
            "never-allowed",
        ),
        (
            "effect stdout args { n: number } require args.n > 5 limit sum(args.n) <= 5 per 1h",
            "never-allowed",
        ),
        (
            "effect stdout require state.presence_observed_at > 1900000000
             and state.presence_observed_at fresher_than 1s",
            "",
        ),
        (
            "LEASE FRESH require state.presence_observed_at fresher_than 1m",
            "redundant-guard",
        ),
        (
            "effect stdout args { n: number } require args.n < 50 else confirm require args.n < 500",
            "",
        ),
        (
            "phases a, b, c | effect stdout from a -> b",
            "unreachable-phase",
        ),
        ("let n = 1 guard g { } | effect stdout", "unused unused"),
    ];
    let built = [
        (format!("{GRANT} FRESH"), ""),
        (
            format!(
                "{GRANT} require state.grant.until fresher_than 30s or state.grant.until in_future"
            ),
            "missing-freshness redundant-guard",
        ),
        (
            lease("issuer == \"root\"", "issuer != \"guest\""),
            "incomplete-lease",
        ),
        (lease("issuer == \"root\"", "issuer in state.admins"), ""),
        (
            lease("issuer == \"root\"", "issuer in state.lease.scope"),
            "incomplete-lease",
        ),
        (
            lease("issuer == \"root\"", "issuer not in state.admins"),
            "incomplete-lease",
        ),
        (
            lease("issuer == \"root\"", "issuer == state.host.cwd"),
            "incomplete-lease",
        ),
        (
            lease(
                "base_commit == state.current_commit",
                "issued_at fresher_than 5m",
            ),
            "",
        ),
        (
            lease(
                "base_commit == state.current_commit",
                "expires_at fresher_than 5m",
            ),
            "incomplete-lease",
        ),
        (
            lease("state.current_commit", "state.host.cwd"),
            "incomplete-lease?",
        ),
        (
            "lease state.lease { issuer: grantee } | ".to_owned()
                + &lease(
                    "lease.issuer == \"root\"",
                    "lease.grantee in [\"a\", \"b\"]",
                ),
            "incomplete-lease?",
        ),
        (fresh("\"button\"", "state.host.cwd"), "unchecked-source"),
        (
            lease("includes action", "includes \"other\""),
            "incomplete-lease",
        ),
        (
            lease(
                "envelope.sender_id",
                "envelope.sender_id or state.night == true",
            ),
            "incomplete-lease",
        ),
        (
            lease("envelope.sender_id", "envelope.recipient_id"),
            "incomplete-lease claim-as-evidence",
        ),
        (
            lease("state.current_commit", "state.lease.issuer"),
            "incomplete-lease",
        ),
        (
            format!(
                "require state.night == true or {} FRESH",
                LEASE.replacen("require", "", 1).replace("require", "and")
            ),
            "missing-lease",
        ),
        (
            fresh("30s", "30s or state.night == false"),
            "missing-freshness",
        ),
        (fresh("fresher_than 30s", "in_future"), "missing-freshness"),
        (fresh("== \"button\"", "!= \"none\""), "unchecked-source"),
        (fresh("30s", "5m"), ""),
        (fresh("30s", "301s"), "weak-freshness"),
        (fresh("30s", "1h") + "effect payment", ""),
        (fresh("30s", "2h") + "effect payment", "weak-freshness"),
    ];
    written
        .map(|(case, codes)| (case.to_owned(), codes))
        .into_iter()
        .chain(built)
        .collect()
}

/// The codes of the findings, as the cases spell them.
fn spelled_codes(analysis: &Analysis) -> String {
    let mut codes = Vec::new();
    for found in &analysis.diagnostics {
        let mark = match (found.code, found.severity) {
            (Code::SkippableDeny, Severity::Error) => "!",
            (Code::IncompleteLease | Code::MissingFreshness, Severity::Warning) => "?",
            _ => "",
        };
        codes.push(format!("{}{mark}", found.code.name()));
    }
    codes.join(" ")
}

#[test]
fn each_policy_gets_exactly_its_findings() {
    for (case, expected) in cases() {
        let analysis = analyzed(&source(&case));
        let shown = rendered(&analysis);
        assert_eq!(spelled_codes(&analysis), expected, "{case}\n{shown}");
    }
}

#[test]
fn each_finding_that_can_be_waived_shows_a_request_that_gets_in() {
    for (case, _) in cases() {
        let analysis = analyzed(&source(&case));
        for finding in &analysis.diagnostics {
            if !finding.code.is_waivable() {
                continue;
            }
            let Some(example) = &finding.counterexample else {
                panic!("no counterexample for {case}\n{}", rendered(&analysis));
            };
            let request = example.request.to_string();
            let mut evaluator = Evaluator::new(analysis.runnable_policy().unwrap());
            let verdict = evaluator.decide(request.as_bytes()).verdict();
            assert_eq!(verdict, Verdict::Allow, "{case}\n{request}");
        }
    }
}

/// Whether a physical action lacks fresh evidence, when all that it dates is `state.OBJECT.at`.
/// `fields` are the object's other fields, `outside` stands before the action, and `inside` in it.
fn lacks_evidence(object: &str, fields: &str, outside: &str, inside: &str) -> bool {
    let case = format!(
        "schema state {{ {object}: {{ {fields} at: number }} }} {outside}
        | waive missing-lease \"beside the point\"
        {inside} require state.{object}.at fresher_than 30s"
    );
    let analysis = analyzed(&source(&case));
    assert!(
        analysis.runnable_policy().is_some(),
        "{}",
        rendered(&analysis)
    );
    analysis.codes().contains(&Code::MissingFreshness)
}

const TWO_LEASE_PARTS: &str = "base_commit: string, expires_at: number,";

#[test]
fn the_age_of_state_lease_is_no_evidence() {
    assert!(lacks_evidence("lease", "", "", ""));
}

#[test]
fn the_age_of_a_declared_lease_is_no_evidence() {
    let declaration = "lease state.x { issuer: by }";
    assert!(lacks_evidence("x", "by: string,", declaration, ""));
}

#[test]
fn the_age_of_a_lease_that_the_schema_describes_is_no_evidence() {
    let parts = "issuer: string, grantee: string, scope: [string],";
    assert!(lacks_evidence("x", parts, "", ""));
}

#[test]
fn the_age_of_an_object_that_is_read_as_a_lease_is_no_evidence() {
    let reads_both = "require state.x.expires_at in_future require state.x.base_commit exists";
    assert!(lacks_evidence("x", TWO_LEASE_PARTS, "", reads_both));
}

#[test]
fn the_age_of_any_other_object_is_evidence() {
    let reads_one = "require state.x.expires_at in_future";
    assert!(!lacks_evidence("x", TWO_LEASE_PARTS, "", reads_one));
    assert!(!lacks_evidence("x", "", "", ""));
}

#[test]
fn the_state_as_a_whole_is_no_lease() {
    let case = r#"
        schema state { issuer: string, grantee: string, scope: [string], expires_at: number }
        | effect payment
        require state.issuer == "root" require state.grantee == envelope.sender_id
        require state.scope includes action require state.expires_at in_future"#;
    let codes = analyzed(&source(case)).codes();
    assert!(codes.contains(&Code::MissingLease), "{codes:?}");
}

#[test]
fn evidence_has_to_bear_on_the_action() {
    // The state, what the action checks of it, and the findings.
    for (state, clauses, expected) in [
        ("seen_at: number", "state.seen_at", ""),
        ("now: number", "state.now", "missing-freshness?"),
        ("nowUtc: number", "state.nowUtc", "missing-freshness?"),
        (
            "rain: bool, rainUpdatedAt: number",
            "state.rainUpdatedAt",
            "missing-freshness?",
        ),
        (
            "weather: string, weather_at: number",
            "state.weather_at",
            "missing-freshness?",
        ),
        (
            "approved_by: string, approved_at: number",
            "state.approved_at",
            "",
        ),
        (
            "host: { at: number }",
            "state.host.at",
            "missing-freshness?",
        ),
        (
            "rain: bool, rain_at: number",
            "state.rain_at",
            "missing-freshness?",
        ),
        (
            "rain: bool, rain_at: number",
            "state.rain == true and state.rain_at",
            "",
        ),
        (
            "sky: { rain: bool, at: number }",
            "state.sky.at",
            "missing-freshness?",
        ),
        (
            "sky: { rain: bool, at: number }",
            "state.sky.rain exists and state.sky.at",
            "",
        ),
        ("gate: { name: string, at: number }", "state.gate.at", ""),
    ] {
        let analysis = analyzed(&format!(
            "skill \"s\" schema state {{ {state} }}
            action \"open(gate)\" {{
              effect physical use operator_lease(5m) require {clauses} fresher_than 30s
            }}"
        ));
        assert_eq!(spelled_codes(&analysis), expected, "{state}: {clauses}");
        assert!(analysis.policy().is_some(), "{state}: {clauses}");
    }
}

#[test]
fn a_list_of_a_thousand_globs_is_proved() {
    let globs = |condition: &str, between: &str| {
        let each = (0..1000).map(|number| format!("{condition} \"*.site{number}.example\""));
        Vec::from_iter(each).join(between)
    };
    for clauses in [
        format!("require {}", globs("host(args.to) like", " or ")),
        globs("deny args.name like", "\n"),
    ] {
        let action = format!("args {{ to: url, name: string }} {clauses}");
        assert_eq!(
            analyzed(&source(&format!("LEASE FRESH {action}"))).codes(),
            []
        );
        let flawed = analyzed(&source(&format!("LEASE {action}")));
        assert_eq!(flawed.codes(), [Code::MissingFreshness]);
        assert!(flawed.diagnostics[0].counterexample.is_some());
    }
}
