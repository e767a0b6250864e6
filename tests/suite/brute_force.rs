//! Holds the prover against trying every request from a set of values that straddle each condition.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::Path;

use fastrand::Rng;
use serde_json::{Value, json};
use skillguard_compiler::diff::{Relation, diff, overall};
use skillguard_compiler::{Code, Options, POLICY_FILE, repair};
use skillguard_format::{Evaluator, Policy, Verdict};

use crate::random::{self, HEADER, pick};
use crate::support::{NOW, analyzed, compiled, request, seeded, with};

/// A dotted path, and the values to try there. `None` leaves it out.
type Axis = (&'static str, Vec<Option<Value>>);

/// Each value of a JSON list.
fn each_of(values: Value) -> Vec<Option<Value>> {
    let values = values.as_array().unwrap().iter();
    values.cloned().map(Some).collect()
}

/// Each value of a JSON list, and none.
fn each_or_absent(values: Value) -> Vec<Option<Value>> {
    let mut values = each_of(values);
    values.push(None);
    values
}

/// One request for every way to give each path one of its values.
fn universe(axes: &[Axis]) -> Vec<Value> {
    let mut requests = vec![request("go", json!({}))];
    for (path, values) in axes {
        let mut extended = Vec::new();
        for request in &requests {
            for value in values {
                extended.push(with(request.clone(), path, value.clone()));
            }
        }
        requests = extended;
    }
    requests
}

fn verdicts(policy: &Policy, requests: &[String]) -> Vec<Verdict> {
    let mut evaluator = Evaluator::new(policy);
    requests
        .iter()
        .map(|request| evaluator.decide(request.as_bytes()).verdict())
        .collect()
}

/// A policy whose one action has these statements.
fn source(statements: &[String]) -> String {
    // A statement that says what the phases are kept by belongs in the header.
    let (by, statements): (Vec<_>, Vec<_>) = statements
        .iter()
        .cloned()
        .partition(|text| text.starts_with("by "));
    let header = HEADER.replace(
        "phases one, two",
        &format!("phases one, two {}", by.concat()),
    );
    format!(
        "{header}action \"go\" {{\n  effect stdout\n  {}\n}}\n",
        statements.join("\n  ")
    )
}

/// Checks what `diff` says of two policies against their verdicts on all the requests. Returns its
/// answer, for the tally.
fn check_diff(before: &[String], after: &[String], requests: &[String]) -> &'static str {
    let case = format!("{before:#?} to {after:#?}");
    let old = compiled(&source(before));
    let new = compiled(&source(after));
    let old_verdicts = verdicts(&old, requests);
    let new_verdicts = verdicts(&new, requests);
    let first_that_moves = |direction| {
        let position = (0..requests.len())
            .find(|at| new_verdicts[*at].cmp(&old_verdicts[*at]) == direction)?;
        Some(&requests[position])
    };
    let let_in = first_that_moves(Ordering::Less);
    let stopped = first_that_moves(Ordering::Greater);

    let changes = diff(&old, &new);
    let relation = overall(&changes);
    if relation.is_safe() {
        assert_eq!(let_in, None, "{case} is called {relation:?}");
    }
    if relation == Relation::Equivalent {
        assert_eq!(stopped, None, "{case} is called equivalent");
    }
    for witness in changes.iter().flat_map(|change| &change.witnesses) {
        let asked = [witness.request.to_string()];
        let is_looser = verdicts(&new, &asked) < verdicts(&old, &asked);
        assert!(is_looser, "{case} has the false witness {asked:?}");
    }

    // Where memory is kept differently, "unknown" is the right answer and not a weak one.
    let mut details = changes.iter().flat_map(|change| &change.details);
    if details.any(|detail| detail.contains("memory")) {
        return "memory differs";
    }
    if relation == Relation::Unknown && std::env::var("SKILLC_SEED").is_ok() {
        println!("unknown: {before:?} to {after:?}, looser on {let_in:?}");
    }
    relation.name()
}

/// Checks a policy's `never-allowed` and `redundant-guard` findings against its verdicts on all the
/// requests. Returns their codes, for the tally.
fn check_findings(statements: &[String], requests: &[String]) -> Vec<&'static str> {
    let source = source(statements);
    let mut findings = analyzed(&source).diagnostics;
    findings.retain(|found| matches!(found.code, Code::NeverAllowed | Code::RedundantGuard));
    if findings.is_empty() {
        return Vec::new();
    }
    let actual = verdicts(&compiled(&source), requests);
    for finding in &findings {
        if finding.code == Code::NeverAllowed {
            assert!(
                !actual.contains(&Verdict::Allow),
                "{source} does allow something"
            );
        } else {
            let without = repair::apply(&source, &finding.fixes[0].edits);
            let is_same = verdicts(&compiled(&without), requests) == actual;
            assert!(is_same, "{source} differs from {without}");
        }
    }
    findings.iter().map(|found| found.code.name()).collect()
}

/// Checks pairs of random policies that differ in one statement. `statement` makes the one for a
/// position in the action.
fn compare_pairs(axes: &[Axis], pairs: usize, statement: impl Fn(&mut Rng, usize) -> String) {
    let requests: Vec<String> = universe(axes).iter().map(Value::to_string).collect();
    let mut random = seeded();
    let mut seen: BTreeMap<&str, usize> = BTreeMap::new();
    for _ in 0..pairs {
        let before: Vec<_> = (0..random.usize(1..4))
            .map(|slot| statement(&mut random, slot))
            .collect();
        // One statement is replaced, added or removed.
        let mut after = before.clone();
        let slot = random.usize(..=before.len());
        if slot < before.len() {
            after.remove(slot);
        }
        if random.u8(..) > 40 {
            after.insert(slot, statement(&mut random, slot));
        }
        *seen
            .entry(check_diff(&before, &after, &requests))
            .or_default() += 1;
        for code in check_findings(&before, &requests) {
            *seen.entry(code).or_default() += 1;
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
    let unknown = seen.get("unknown").copied().unwrap_or(0);
    assert!(unknown * 20 <= pairs, "too many are undecided: {seen:?}");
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
    let times = json!([NOW - 5, "2027-01-15T07:59:55Z", "2028-01-01T00:00:00Z"]);
    let axes = [
        (
            "state.a",
            each_or_absent(json!([-1, 0.5, 1.5, 2.75, 4, "agent"])),
        ),
        ("state.t", each_or_absent(times)),
        ("holes.h", each_or_absent(json!(["yes", "no", "maybe"]))),
        ("confirmed", each_or_absent(json!([true]))),
        ("memory", random::memories().into()),
        ("envelope.task_id", each_or_absent(json!(["t1"]))),
    ];
    compare_pairs(&axes, 300, |random, slot| match slot {
        0 => random::transition(random).to_owned(),
        1 if random.bool() => pick(random, &["by state.a", "by envelope.sender_id"]).to_owned(),
        _ => random::contextual(random).to_owned(),
    });
}

/// For each part of a lease, and for freshness: ways to check it, then ways that only look as if
/// they did. `L` stands for `state.lease`.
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

/// The requests that lack a complete lease or fresh evidence, of all that the spellings tell apart.
fn unauthorised_requests() -> Vec<String> {
    let axes = [
        (
            "state.lease.issuer",
            each_or_absent(json!(["root", "rogue", "agent"])),
        ),
        (
            "state.lease.grantee",
            each_or_absent(json!(["agent", "other"])),
        ),
        ("envelope.sender_id", each_of(json!(["agent", "guest"]))),
        (
            "state.lease.scope",
            each_or_absent(json!([["go"], ["stop"], []])),
        ),
        ("state.lease.base_commit", each_or_absent(json!(["c1"]))),
        ("state.a", each_or_absent(json!(["c1", "c2"]))),
        ("state.lease.expires_at", each_of(json!([NOW + 5, NOW - 5]))),
        ("state.t", each_of(json!([NOW + 5, NOW - 2, NOW - 9999]))),
    ];
    let mut requests = universe(&axes);
    requests.retain(|request| !is_authorised(request));
    requests.iter().map(Value::to_string).collect()
}

fn is_authorised(request: &Value) -> bool {
    let state = &request["state"];
    let lease = &state["lease"];
    let is_on_this_commit = lease["base_commit"].is_string() && lease["base_commit"] == state["a"];
    lease["issuer"] == "root"
        && lease["grantee"] == request["envelope"]["sender_id"]
        && lease["scope"] == json!(["go"])
        && (is_on_this_commit || lease["expires_at"] == NOW + 5)
        && state["t"] == NOW - 2
}

/// A physical action with a random spelling of each check, and whether any of them was spoilt.
fn random_physical_policy(random: &mut Rng) -> (String, bool) {
    let mut is_spoilt = false;
    let clauses = SPELLINGS.map(|(sound, unsound)| {
        let clause = pick(random, sound);
        let spoilt = match random.u8(0..16) {
            0 => String::new(),
            1 => pick(random, unsound).to_owned(),
            2 => format!("{} or state.b absent", sound[0]),
            _ => return clause.to_owned(),
        };
        is_spoilt = true;
        spoilt
    });
    let source = source(&clauses)
        .replace("L.", "state.lease.")
        .replace("effect stdout", "effect physical");
    (source, is_spoilt)
}

#[test]
fn whatever_is_called_safe_has_a_lease_and_fresh_evidence() {
    const UNSAFE: [Code; 3] = [
        Code::MissingLease,
        Code::IncompleteLease,
        Code::MissingFreshness,
    ];
    let unauthorised = unauthorised_requests();
    let mut random = seeded();
    let mut accepted = 0;
    for _ in 0..150 {
        let (source, is_spoilt) = random_physical_policy(&mut random);
        let analysis = analyzed(&source);
        let policy = analysis.runnable_policy().unwrap();
        let mut findings: Vec<_> = analysis.diagnostics.iter().collect();
        findings.retain(|found| UNSAFE.contains(&found.code));
        if findings.is_empty() {
            let lets_one_in = verdicts(policy, &unauthorised).contains(&Verdict::Allow);
            assert!(!lets_one_in, "called safe: {source}");
            accepted += 1;
            continue;
        }
        assert!(is_spoilt, "a sound policy is refused: {source}");
        for finding in findings {
            let Some(example) = &finding.counterexample else {
                panic!("no counterexample for {source}");
            };
            let request = &example.request;
            let replayed = verdicts(policy, &[request.to_string()]);
            assert_eq!(replayed, [Verdict::Allow], "{request} under {source}");
            assert!(request.get("confirmed").is_none(), "{request}");
        }
    }
    assert!((30..120).contains(&accepted), "{accepted} accepted");
}

/// A policy with flaws that have fixes, and with checks on its argument that a fix must not lose.
fn random_flawed_policy(random: &mut Rng) -> String {
    let on_claims = [
        "require args.v == state.lease.base_commit",
        "require args.v == state.lease.grantee else confirm",
        "require recent: args.v fresher_than 1m",
        "require state.t fresher_than 1d else replan",
    ];
    let mut statements = vec!["args { v?: any }".to_owned()];
    for _ in 0..random.usize(1..4) {
        statements.push(match random.u8(0..4) {
            0 => pick(random, &on_claims).to_owned(),
            1 => {
                let (sound, unsound) = random.choice(SPELLINGS).unwrap();
                let spellings = if random.bool() { sound } else { unsound };
                pick(random, spellings).replace("L.", "state.lease.")
            }
            _ => random::clause(random, &["args.v", "state.a"]),
        });
    }
    let effect = pick(random, &["stdout", "payment", "physical"]);
    source(&statements).replace("effect stdout", &format!("effect {effect}"))
}

#[test]
fn no_fix_that_is_applied_lets_another_request_in() {
    let lease = json!({
        "issuer": "operator",
        "grantee": "agent",
        "scope": ["go"],
        "base_commit": "x",
        "issued_at": NOW - 5,
        "expires_at": NOW + 5,
    });
    let axes = [
        ("envelope.payload.args.v", random::values()),
        ("state.a", each_or_absent(json!(["x", 1, ["x"]]))),
        ("state.lease", each_or_absent(json!([lease]))),
        ("state.t", each_of(json!([NOW - 2, NOW - 9999]))),
        ("confirmed", each_or_absent(json!([true]))),
    ];
    let requests: Vec<String> = universe(&axes).iter().map(Value::to_string).collect();
    let mut random = seeded();
    let mut fixed_policies = 0;
    for _ in 0..120 {
        let flawed = random_flawed_policy(&mut random);
        let path = Path::new(POLICY_FILE);
        let files = BTreeMap::from([(path.to_owned(), flawed.clone())]);
        let repair = repair::repair(path, &files, &Options::default()).unwrap();
        let Some(fixed) = repair.files.get(path) else {
            continue;
        };
        let [before, after] = [&flawed, fixed].map(|text| verdicts(&compiled(text), &requests));
        let let_in = (0..requests.len()).find(|at| after[*at] < before[*at]);
        assert_eq!(
            let_in.map(|at| &requests[at]),
            None,
            "{flawed}became\n{fixed}"
        );
        assert_eq!(
            flawed.contains("recent:"),
            fixed.contains("recent:"),
            "{fixed}"
        );
        fixed_policies += 1;
    }
    assert!(fixed_policies > 60, "only {fixed_policies} were fixed");
}
