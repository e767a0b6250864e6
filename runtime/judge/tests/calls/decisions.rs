//! The decision step, and what it takes from leases, memory and the project.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};
use skillguard_format::Verdict;
use skillguard_judge::json::{Object, to_raw};
use skillguard_judge::{
    Approved, Call, Certainty, HoleAnswers, Lease, Memory, PreparedPolicy, Request, State, charge,
    check_call_count, decide, project_of,
};
use skillguard_observe::FileSystem;

use crate::support::{check_view, compiled};

/// What `ask` makes of the requests for these calls of the one action, `a`.
fn with_requests<T>(body: &str, calls: &[Call], ask: impl Fn(&[Request<'_>]) -> T) -> T {
    let policy = PreparedPolicy::owned(compiled(&format!("action \"a\" {{ ~ {body} }}")));
    let envelopes = Vec::from_iter(calls.iter().map(|call| call.envelope("t", "s").unwrap()));
    let empty = Object::new();
    let requests = calls
        .iter()
        .zip(&envelopes)
        .map(|(call, envelope)| Request {
            skill: "s",
            policy: &policy,
            envelope,
            call: Some(call),
            state: State::Read(&empty),
            host: &empty,
            lease: None,
            holes: &HoleAnswers::NotAsked,
            approved: Approved::Nothing,
            is_charged: false,
            is_reported: true,
        });
    ask(&Vec::from_iter(requests))
}

/// The verdict on calls that run together, when the stored counters are empty.
fn verdict(body: &str, calls: &[Call]) -> Verdict {
    let memory = Memory {
        stored: Some(r#"{"format":1,"counters":{}}"#.to_owned()),
        reserved: Vec::new(),
    };
    let memories = BTreeMap::from([("s".to_owned(), memory)]);
    with_requests(body, calls, |requests| {
        decide(requests, memories.clone(), 1000.0).verdict
    })
}

#[test]
fn a_request_is_counted_only_once() {
    with_requests(
        "limit 1 per 1h",
        &[Call::exact("a", "{}", None)],
        |requests| {
            for is_charged in [false, true] {
                let request = Request {
                    is_charged,
                    ..requests[0]
                };
                assert_eq!(
                    charge(&request, &Memory::default(), 1000.0).is_none(),
                    is_charged
                );
            }
        },
    );
}

#[test]
fn a_call_that_waits_for_a_yes_counts_against_the_next() {
    let calls = [(); 2].map(|()| Call::exact("a", "{}", None));
    assert_eq!(
        verdict(r#"confirm "why" limit 1 per 1h"#, &calls),
        Verdict::Deny
    );
}

#[test]
fn a_clause_that_an_unknown_argument_has_skipped_does_not_pass() {
    let call = Call {
        unknown_args: vec!["o".to_owned()],
        ..Call::exact("a", "{}", None)
    };
    let body = "args { o: { k: integer } } require args.o.k == 1";
    assert_eq!(verdict(body, &[call]), Verdict::Confirm);
}

#[test]
fn an_unknown_folder_fails_a_clause_unless_the_call_is_asked_about_anyway() {
    let body = r#"require state.host.cwd under "/srv""#;
    let unresolved = |cwd: Option<&str>| Call {
        certainty: Certainty::Unresolved { why: String::new() },
        ..Call::exact("a", "{}", cwd.map(Into::into))
    };
    assert_eq!(
        verdict(body, &[Call::exact("a", "{}", None)]),
        Verdict::Deny
    );
    assert_eq!(verdict(body, &[unresolved(None)]), Verdict::Confirm);
    assert_eq!(verdict(body, &[unresolved(Some("/etc"))]), Verdict::Deny);
}

#[test]
fn at_most_two_hundred_calls_are_decided_together() {
    assert_eq!(
        [200, 201, 300].map(|count| check_call_count(count).is_ok()),
        [true, false, false]
    );
}

#[test]
fn an_event_is_answered_by_the_block_for_its_type_and_its_task_state() {
    let policy = PreparedPolicy::owned(compiled(
        r#"phases p, q
        action "a" { ~ from p -> q on success }
        on cancel { require cancel: envelope.id == "a" }
        on task.progress "failed" { require progress: envelope.id == "a" }
        on result "failed" { require failed: envelope.id == "a" }
        on result { require other: envelope.id == "a" }"#,
    ));
    let answered_by = |envelope: &str| {
        let envelope = to_raw(&serde_json::from_str::<Value>(envelope).unwrap());
        let id = policy
            .rule_for(&envelope)
            .map_or("", |rule| &rule.clauses[0].id);
        format!("{id} {}", policy.may_await(&envelope))
    };
    check_view(
        answered_by,
        &[
            (
                r#"{"type": "result", "task_state": "failed"}"#,
                "failed true",
            ),
            (
                r#"{"type": "result", "task_state": "completed"}"#,
                "other true",
            ),
            (r#"{"type": "log"}"#, " false"),
        ],
    );
}

fn lease_for(argument: &str) -> Lease {
    Lease {
        grantee: "agent".to_owned(),
        action: "a".to_owned(),
        skill: Some("s".to_owned()),
        arguments: BTreeMap::from([("to".to_owned(), argument.to_owned())]),
        ..Lease::default()
    }
}

#[test]
fn a_lease_for_one_value_covers_a_list_only_of_that_value() {
    for (to, is_covered) in [
        (json!(["ann", "ann"]), true),
        (json!(["ann", "eve"]), false),
        (json!([]), false),
    ] {
        let call = Call::exact("a", &json!({"to": to}).to_string(), None);
        assert_eq!(
            lease_for("ann").covers("s", &call.envelope("t", "s").unwrap()),
            is_covered,
            "{to}"
        );
    }
}

#[test]
fn a_lease_replaces_only_one_for_the_same_requests() {
    let lease = lease_for("ann");
    for (earlier, is_replaced) in [
        (lease.clone(), true),
        (
            Lease {
                skill: None,
                ..lease.clone()
            },
            true,
        ),
        (
            Lease {
                skill: Some("other".to_owned()),
                ..lease.clone()
            },
            false,
        ),
        (
            Lease {
                action: "other".to_owned(),
                ..lease.clone()
            },
            false,
        ),
        (lease_for("bob"), false),
    ] {
        assert_eq!(lease.replaces(&earlier), is_replaced, "{earlier:?}");
    }
}

/// A disk on which the home folder and `/srv/app` are checkouts.
struct Checkouts;

impl FileSystem for Checkouts {
    fn link_target(&self, _: &Path) -> Option<std::path::PathBuf> {
        None
    }

    fn is_folder(&self, _: &Path) -> bool {
        true
    }

    fn exists(&self, path: &Path) -> Option<bool> {
        Some(path == "/home/ann/.git" || path == "/srv/app/.git")
    }
}

#[test]
fn the_project_is_the_checkout_but_never_the_home_folder_or_the_root() {
    let project = |folder: &str| {
        let project = project_of(Path::new(folder), Some(Path::new("/home/ann")), &Checkouts);
        project.unwrap_or_default().display().to_string()
    };
    check_view(
        project,
        &[
            ("/srv/app/web", "/srv/app"),
            ("/home/ann/notes", "/home/ann/notes"),
            ("/home/ann", ""),
            ("/", ""),
        ],
    );
}
