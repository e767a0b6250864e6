//! Holds the prover against trying every request from a set of values that straddle each condition.

use std::collections::BTreeMap;

use fastrand::Rng;
use serde_json::{Value, json};
use skillguard_compiler::Code;
use skillguard_compiler::diff::{Relation, diff, overall};
use skillguard_format::{Evaluator, Policy, Verdict};

use crate::random::{self, HEADER, pick};
use crate::support::{NOW, analyzed, compiled, request, seeded, with};

/// Every way to give each path one of its values.
fn universe(axes: &[(&str, Vec<Option<Value>>)]) -> Vec<Value> {
    axes.iter().fold(
        vec![request("go", json!({}))],
        |requests, (path, values)| {
            requests
                .iter()
                .flat_map(|request| {
                    values
                        .iter()
                        .map(|value| with(request.clone(), path, value.clone()))
                })
                .collect()
        },
    )
}

fn verdicts(policy: &Policy, requests: &[String]) -> Vec<Verdict> {
    let mut evaluator = Evaluator::new(policy);
    requests
        .iter()
        .map(|request| evaluator.decide(request.as_bytes()).verdict())
        .collect()
}

fn source(statements: &[String]) -> String {
    format!(
        "{HEADER}action \"go\" {{\n  effect stdout\n  {}\n}}\n",
        statements.join("\n  ")
    )
}

/// Checks `diff`, `never-allowed` and `redundant-guard` on pairs of policies that differ in one statement.
fn compare_pairs(
    axes: &[(&str, Vec<Option<Value>>)],
    pairs: usize,
    statement: impl Fn(&mut Rng, usize) -> String,
) {
    let (mut random, mut seen) = (seeded(), BTreeMap::<&str, usize>::new());
    let requests: Vec<String> = universe(axes).iter().map(Value::to_string).collect();
    for _ in 0..pairs {
        let before: Vec<_> = (0..random.usize(1..4))
            .map(|slot| statement(&mut random, slot))
            .collect();
        let (mut after, slot) = (before.clone(), random.usize(..=before.len()));
        after.splice(
            slot..before.len().min(slot + 1),
            (random.u8(..) > 40).then(|| statement(&mut random, slot)),
        );
        let (old, new) = (compiled(&source(&before)), compiled(&source(&after)));
        let (old_verdicts, new_verdicts) = (verdicts(&old, &requests), verdicts(&new, &requests));
        let first = |wanted| {
            old_verdicts
                .iter()
                .zip(&new_verdicts)
                .position(|(old, new)| new.cmp(old) == wanted)
                .map(|at| &requests[at])
        };
        let (looser, tighter) = (
            first(std::cmp::Ordering::Less),
            first(std::cmp::Ordering::Greater),
        );

        let changes = diff(&old, &new);
        let relation = overall(&changes);
        assert!(
            !relation.is_safe() || looser.is_none(),
            "{before:#?} to {after:#?} is called {relation:?}, but lets in {looser:?}"
        );
        assert!(
            relation != Relation::Equivalent || tighter.is_none(),
            "{before:#?} to {after:#?} is called equivalent, but stops {tighter:?}"
        );
        for witness in changes.iter().flat_map(|change| &change.witnesses) {
            let asked = [witness.request.to_string()];
            assert!(verdicts(&new, &asked) < verdicts(&old, &asked));
        }
        let is_about_memory = changes
            .iter()
            .flat_map(|change| &change.details)
            .any(|detail| detail.contains("memory"));
        if relation == Relation::Unknown && !is_about_memory && std::env::var("SKILLC_SEED").is_ok()
        {
            println!("unknown: {before:?} to {after:?}, looser on {looser:?}");
        }
        *seen
            .entry(if is_about_memory {
                "memory differs"
            } else {
                relation.name()
            })
            .or_default() += 1;

        let analysis = analyzed(&source(&before));
        for finding in &analysis.diagnostics {
            match finding.code {
                Code::NeverAllowed => {
                    assert!(
                        !old_verdicts.contains(&Verdict::Allow),
                        "{before:#?} does allow something"
                    )
                }
                Code::RedundantGuard => {
                    let without = skillguard_compiler::repair::apply(
                        &source(&before),
                        &finding.fixes[0].edits,
                    );
                    assert!(
                        verdicts(&compiled(&without), &requests) == old_verdicts,
                        "{before:#?} differs from {without}"
                    );
                }
                _ => continue,
            }
            *seen.entry(finding.code.name()).or_default() += 1;
        }
    }
    println!("{seen:?}");
    for answer in [
        "equivalent",
        "tighter",
        "looser",
        "incomparable",
        "never-allowed",
        "redundant-guard",
    ] {
        assert!(seen.contains_key(answer), "no pair was {answer}: {seen:?}");
    }
    assert!(
        seen.get("unknown")
            .is_none_or(|unknown| unknown * 20 <= pairs),
        "too many are undecided: {seen:?}"
    );
}

#[test]
fn no_answer_on_conditions_is_unsound() {
    compare_pairs(
        &[("state.a", random::values()), ("state.b", random::values())],
        500,
        |random, _| random::clause(random, &["state.a", "state.b"]),
    );
}

#[test]
fn no_answer_on_arguments_is_unsound() {
    let axes = [
        ("envelope.payload.args.v", random::values()),
        ("envelope.payload.args.w", vec![None, Some(json!(1))]),
    ];
    let on_any_type = [
        "require args.v exists",
        "deny args.v absent else confirm",
        "require args.v == state.a or args.v exists",
        "deny args.v exists",
    ];
    compare_pairs(&axes, 300, |random, slot| match slot {
        0 => random::arguments(random),
        _ => pick(random, &on_any_type).replace("args.v", "envelope.payload.args.v"),
    });
}

#[test]
fn no_answer_on_holes_phases_and_limits_is_unsound() {
    let some = |values: Value| {
        values
            .as_array()
            .unwrap()
            .iter()
            .cloned()
            .map(Some)
            .chain([None])
            .collect()
    };
    let axes = [
        ("state.a", some(json!([-1, 0.5, 1.5, 2.75, 4, "agent"]))),
        (
            "state.t",
            some(json!([
                NOW - 5,
                "2027-01-15T07:59:55Z",
                "2028-01-01T00:00:00Z"
            ])),
        ),
        ("holes.h", some(json!(["yes", "no", "maybe"]))),
        ("confirmed", some(json!([true]))),
        ("memory", random::memories().into()),
    ];
    compare_pairs(&axes, 300, |random, slot| {
        if slot == 0 {
            random::transition(random)
        } else {
            random::contextual(random)
        }
        .to_owned()
    });
}

/// For each demand of the rules: ways to meet it, then ways that only look as if they did.
const SPELLINGS: [(&[&str], &[&str]); 5] = [
    (
        &[
            r#"require L.issuer == "root""#,
            r#"require L.issuer in ["root", "admin"]"#,
            r#"deny L.issuer absent or L.issuer != "root""#,
            r#"require L.issuer like "root""#,
        ],
        &[
            r#"require L.issuer != "guest""#,
            r#"deny L.issuer != "root""#,
            r#"require L.issuer like "r*""#,
            "require L.issuer == envelope.sender_id",
        ],
    ),
    (
        &[
            "require L.grantee == envelope.sender_id",
            "require envelope.sender_id == L.grantee else confirm",
            r#"require L.grantee == "agent" and envelope.sender_id == "agent""#,
        ],
        &[
            "require L.grantee exists",
            "deny L.grantee != envelope.sender_id",
            r#"require L.grantee == "agent""#,
        ],
    ),
    (
        &[
            "require L.scope includes action",
            r#"require "go" in L.scope else replan"#,
            r#"require L.scope == ["go"]"#,
            "require L.scope includes envelope.payload.action",
        ],
        &[
            r#"require L.scope includes "stop""#,
            "require all s in L.scope { s == action }",
            "require len(L.scope) > 0",
            r#"deny "go" not in L.scope"#,
        ],
    ),
    (
        &[
            "require L.base_commit == state.a",
            "require L.expires_at in_future",
            "require state.a == L.base_commit or L.expires_at in_future",
        ],
        &[
            "require L.base_commit == L.base_commit",
            r#"require L.base_commit == "c1""#,
            "require L.expires_at > 0",
            "deny L.base_commit != state.a",
        ],
    ),
    (
        &[
            "require state.t fresher_than 30s",
            "require state.t fresher_than 5s or state.t fresher_than 1m",
        ],
        &[
            "require state.t in_future",
            "require state.t > 0",
            "require L.expires_at fresher_than 30s or L.expires_at in_future",
            "deny state.t in_future",
        ],
    ),
];

#[test]
fn whatever_is_called_safe_has_a_lease_and_fresh_evidence() {
    let some = |values: Value| {
        values
            .as_array()
            .unwrap()
            .iter()
            .cloned()
            .map(Some)
            .chain([None])
            .collect()
    };
    let axes = [
        (
            "state.lease.issuer",
            some(json!(["root", "rogue", "agent"])),
        ),
        ("state.lease.grantee", some(json!(["agent", "other"]))),
        (
            "envelope.sender_id",
            vec![Some(json!("agent")), Some(json!("guest"))],
        ),
        ("state.lease.scope", some(json!([["go"], ["stop"], []]))),
        ("state.lease.base_commit", some(json!(["c1"]))),
        ("state.a", some(json!(["c1", "c2"]))),
        (
            "state.lease.expires_at",
            vec![Some(json!(NOW + 5)), Some(json!(NOW - 5))],
        ),
        (
            "state.t",
            vec![
                Some(json!(NOW + 5)),
                Some(json!(NOW - 2)),
                Some(json!(NOW - 9999)),
            ],
        ),
    ];
    let is_sound = |request: &Value| {
        let (state, lease) = (&request["state"], &request["state"]["lease"]);
        let current = (lease["base_commit"].is_string() && lease["base_commit"] == state["a"])
            || lease["expires_at"] == NOW + 5;
        lease["issuer"] == "root"
            && lease["grantee"] == request["envelope"]["sender_id"]
            && lease["scope"] == json!(["go"])
            && current
            && state["t"] == NOW - 2
    };
    let unsound: Vec<String> = universe(&axes)
        .iter()
        .filter(|request| !is_sound(request))
        .map(Value::to_string)
        .collect();
    let (mut random, mut accepted) = (seeded(), 0);
    for _ in 0..150 {
        let mut has_flaw = false;
        let clauses = SPELLINGS.map(|(sound, unsound)| {
            let (clause, flaw) = (pick(&mut random, sound), random.u8(0..16));
            has_flaw |= flaw < 3;
            match flaw {
                0 => String::new(),
                1 => pick(&mut random, unsound).to_owned(),
                2 => format!("{} or state.b absent", sound[0]),
                _ => clause.to_owned(),
            }
        });
        let source = source(&clauses)
            .replace("L.", "state.lease.")
            .replace("effect stdout", "effect physical");
        let analysis = analyzed(&source);
        let findings: Vec<_> = analysis
            .diagnostics
            .iter()
            .filter(|found| found.code <= Code::MissingFreshness)
            .collect();
        let policy = analysis.runnable_policy().unwrap();
        if findings.is_empty() {
            assert!(
                !verdicts(policy, &unsound).contains(&Verdict::Allow),
                "called safe: {source}"
            );
            accepted += 1;
        }
        assert!(
            has_flaw || findings.is_empty(),
            "a sound policy is refused: {source}"
        );
        for finding in findings {
            let example = finding
                .counterexample
                .as_ref()
                .unwrap_or_else(|| panic!("no counterexample for {source}"));
            assert_eq!(
                verdicts(policy, &[example.request.to_string()]),
                [Verdict::Allow]
            );
            assert!(example.request.get("confirmed").is_none());
        }
    }
    assert!((30..120).contains(&accepted), "{accepted} accepted");
}
