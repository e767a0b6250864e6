//! What the prover knows of single conditions. Ruling out a request that exists would make a false proof.

use skillguard_compiler::Code;
use skillguard_compiler::diff::{diff, overall};
use skillguard_format::Policy;

use crate::{analyzed, rendered};

const ARGUMENTS: &str = "args { a?: any, b?: any, c?: any, n?: integer, o?: { k?: any, l?: any } }";

/// Checks whether the prover finds that no request meets each case.
#[track_caller]
fn assert_ruled_out(is_ruled_out: bool, cases: &[&str]) {
    let is_wrong = |clauses: &&&str| {
        let analysis = analyzed(&format!(
            "skill \"s\" action \"go\" {{ effect stdout {ARGUMENTS} {clauses} }}"
        ));
        assert!(
            analysis.runnable_policy().is_some(),
            "{}",
            rendered(&analysis)
        );
        analysis.codes().contains(&Code::NeverAllowed) != is_ruled_out
    };
    let wrong = Vec::from_iter(cases.iter().filter(is_wrong));
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
fn an_envelope_may_have_all_that_its_rules_let_it() {
    assert_ruled_out(
        false,
        &[
            "require envelope.v == 1 and envelope.timestamp == 1 and envelope.hop_count == 1",
            "require envelope.context_id absent and envelope.agent_state absent",
        ],
    );
    assert_ruled_out(
        true,
        &[
            "require envelope.task_id absent",
            "require envelope.hop_count < 0",
        ],
    );
}

#[test]
fn a_list_may_have_an_item_for_each_test() {
    assert_ruled_out(
        false,
        &[
            "require args.a includes 1 and args.a includes 2",
            "require len(args.a) == 1 and args.a includes 1 deny args.a includes 2",
            "require args.a includes 1 and all x in args.a { x != 2 }",
            "require args.a includes 1 and args.a includes 2 and all x in args.a { args.b includes x }",
            "require args.a == [5] and args.a includes 5 deny args.a includes 1",
            "require args.a == [1] deny args.b includes 1",
        ],
    );
    assert_ruled_out(true, &["require args.a == [1] and args.a includes 2"]);
}

#[test]
fn an_object_that_equals_a_constant_has_just_its_members() {
    assert_ruled_out(
        false,
        &["require args.o == { k: 1 } and args.o.k == 1 and args.o.l absent"],
    );
    assert_ruled_out(true, &["require args.o == { k: 1 } and args.o.l exists"]);
}

#[test]
fn numbers_may_lie_anywhere_between_the_constants() {
    assert_ruled_out(
        false,
        &[
            "require args.a == 1 and args.c == 2 and args.a < args.b and args.b < args.c",
            "require args.a <= args.b and args.b <= args.a",
            "require args.a <= args.b and args.a == args.b deny args.a < args.b",
            "require args.a absent deny args.a == args.b",
            "require args.n > 100 and args.n < 102",
            "require args.n > 100.5 and args.n < 101.5",
            "require args.n > 1e30 and args.n < 2e30",
            "require args.n > -1e30 and args.n < 1",
            "require args.a == 5 and args.a fresher_than 1m",
        ],
    );
    assert_ruled_out(
        true,
        &[
            "require args.n > 100 and args.n < 101",
            "require args.a < args.b and args.b < args.a",
        ],
    );
}

#[test]
fn globs_imply_or_exclude_each_other_only_if_they_must() {
    assert_ruled_out(
        false,
        &[
            r#"require args.a like "?b*" and args.a like "x*""#,
            r#"require args.a like "\\a*" and args.a like "a*""#,
            r#"require args.a like "a*bx" and args.a like "acd*""#,
            r#"require args.a like "b*" deny args.a like "a*""#,
            r#"require args.a like "a*" deny args.a like "a?""#,
            r#"require args.a == "x" deny args.a like "a?""#,
            r#"require args.a == "https://h.example" and host(args.a) == "h.example""#,
        ],
    );
    assert_ruled_out(
        true,
        &[
            r#"require args.a like "a*" and args.a like "b*""#,
            r#"require args.a like "ab*" deny args.a like "a?*""#,
        ],
    );
}

fn policy(lines: &str) -> Policy {
    let analysis = analyzed(&format!("skill \"s\" {lines}"));
    assert!(
        analysis.runnable_policy().is_some(),
        "{}",
        rendered(&analysis)
    );
    analysis.runnable_policy().unwrap().clone()
}

fn action(body: &str) -> Policy {
    policy(&format!("action \"go\" {{ effect stdout {body} }}"))
}

#[test]
fn a_change_that_lets_one_more_request_in_is_not_safe() {
    let fresh = "require args.t fresher_than 1m";
    let budget = |cap| format!("args {{ n: number }} limit all: sum(args.n) <= {cap} per 1h");
    for (old, new) in [
        (
            "args { a: any }".to_owned(),
            "args { a: any, b?: any }".to_owned(),
        ),
        (
            format!("args {{ t: number }} {fresh}"),
            format!("args {{ t: timestamp }} {fresh}"),
        ),
        (
            format!("args {{ t: timestamp }} {fresh}"),
            "args { t: number } deny args.t fresher_than 1m".to_owned(),
        ),
        (budget("100000000.000000001"), budget("100000000.000000002")),
    ] {
        assert!(
            !overall(&diff(&action(&old), &action(&new))).is_safe(),
            "{old} to {new}"
        );
    }
}

#[test]
fn a_block_takes_the_task_states_that_only_another_type_of_message_names() {
    let with_result = |clause| {
        policy(&format!(
            r#"on result {{ require {clause} }} on task.progress "failed" {{ }}"#
        ))
    };
    let old = with_result(r#"envelope.task_state == "completed""#);
    let new = with_result(r#"envelope.task_state in ["completed", "failed"]"#);
    assert!(!overall(&diff(&old, &new)).is_safe());
}

/// The policy with a change to its JSON that no source could make.
fn edited(policy: &Policy, from: &str, to: &str) -> Policy {
    let json = serde_json::to_string(policy).unwrap();
    assert!(json.contains(from), "{json}");
    serde_json::from_str(&json.replace(from, to)).unwrap()
}

#[test]
fn nothing_is_fresh_within_an_empty_window() {
    let new = action("args { t: number } require args.t fresher_than 1s");
    let old = edited(&new, "\"seconds\":1.0", "\"seconds\":0.0");
    assert!(!overall(&diff(&old, &new)).is_safe());
}

#[test]
fn a_key_that_no_envelope_may_have_is_absent() {
    let old = action("require envelope.context_id absent");
    let new = edited(&old, "context_id", "unknown");
    assert!(!overall(&diff(&old, &new)).is_safe());
}

#[test]
fn taking_any_key_or_a_time_in_text_lets_more_in() {
    let old = action("args { t: any } require args.t fresher_than 1m");
    for key in ["open", "text"] {
        let new = edited(
            &old,
            &format!("\"{key}\":false"),
            &format!("\"{key}\":true"),
        );
        assert!(!overall(&diff(&old, &new)).is_safe(), "{key}");
    }
}

#[test]
fn a_number_may_be_stale_whichever_forms_of_time_are_taken() {
    let fresh = action("args { t: number } require args.t fresher_than 1m");
    let old = edited(&fresh, "\"text\":false", "\"text\":true");
    let new = action("args { t: number } deny args.t fresher_than 1m");
    assert!(!overall(&diff(&old, &new)).is_safe());
}
