//! What is proved of an `assert`, against a search through every short sequence of calls.

use std::collections::{HashSet, VecDeque};

use serde_json::{Value, json};
use skillguard_compiler::testing::run_tests;
use skillguard_compiler::{Analysis, Code, Diagnostic, repair};
use skillguard_format::bundle::When;
use skillguard_format::{Evaluator, Policy, Verdict};

use crate::{analyzed, files, rendered};

const CODES: [Code; 3] = [Code::AssertionFails, Code::VacuousAssertion, Code::Unproved];

fn finding(analysis: &Analysis) -> Option<&Diagnostic> {
    assert!(
        analysis.runnable_policy().is_some(),
        "{}",
        rendered(analysis)
    );
    analysis
        .diagnostics
        .iter()
        .find(|found| CODES.contains(&found.code))
}

/// The quick fix gives a test that fails only because its last call is allowed.
fn check_its_test(source: &str, failure: &Diagnostic) {
    let fixed = repair::apply(source, Vec::from_iter(&failure.fixes[0].edits));
    let analysis = analyzed(&fixed);
    let results = run_tests(&analysis, &files(&fixed), |_| true);
    let results = results.unwrap_or_else(|| panic!("{fixed}\n{}", rendered(&analysis)));
    let failure = results.outcomes[0]
        .1
        .as_ref()
        .unwrap_or_else(|| panic!("{fixed}"));
    assert_eq!(
        failure.message, "expected: deny\n  actual: allow",
        "{fixed}"
    );
}

/// `expected` is the sentence of the counterexample, the code of another finding, or nothing.
fn check(declarations: &str, never: &str, expected: &str) {
    let source = format!("skill \"s\"\n{declarations}\nassert \"a\" {{ {never} }}\n");
    let source = source.replace("{ ~", "{ effect stdout ");
    let analysis = analyzed(&source);
    let found = finding(&analysis);
    let example = found.and_then(|found| found.counterexample.as_ref());
    let actual = example
        .map(|example| example.sentence.as_str())
        .or(found.map(|found| found.code.name()));
    assert_eq!(actual.unwrap_or(""), expected, "{source}");
    if let Some(failure) = found.filter(|found| !found.fixes.is_empty()) {
        check_its_test(&source, failure);
    }
}

#[test]
fn a_condition_is_proved_or_refuted() {
    let pay = |clause| format!(r#"action "pay" {{ ~ args {{ amount: integer }} {clause} }}"#);
    let never = r#"never "pay" when args.amount > 500"#;
    check(&pay("require args.amount <= 500"), never, "");
    check(&pay("require args.amount <= 500 else confirm"), never, "");
    check(&pay("limit sum(args.amount) <= 500 per 1d"), never, "");
    check(
        &pay("require args.amount <= 501"),
        never,
        r#"allows "pay" when `args.amount` is `501`"#,
    );
}

#[test]
fn a_glob_speaks_of_each_action_with_that_argument() {
    let actions = r#"action "pay_a" { ~ args { n: 1 | 9 } require args.n < 5 }
        action "pay_b" { ~ args { n: 1 | 9 } } action "pay_c" { ~ args { m: string } }"#;
    check(
        actions,
        r#"never "pay_*" when args.n > 5"#,
        r#"allows "pay_b" when `args.n` is `9`"#,
    );
    check(
        actions,
        r#"never "pay_*" when args.n > 5 and action != "pay_b""#,
        "",
    );
    check(actions, r#"never "send_*""#, "vacuous-assertion");
}

#[test]
fn an_earlier_call_counts_even_if_a_person_confirmed_it() {
    let actions = r#"action "peek" { ~ confirm "why" } action "send" { ~ }"#;
    let sentence = r#"allows "peek", then "send", with a person's yes to an earlier call"#;
    check(actions, r#"never "send" after "peek""#, sentence);
}

#[test]
fn before_means_until_the_other_has_completed() {
    let actions = r#"phases a, b by args.commit
        action "stage" { ~ args { commit: string } from a -> b on success }
        action "release" { ~ args { commit: string } from b -> a }"#;
    check(actions, r#"never "release" before "stage""#, "");
    check(
        actions,
        r#"never "release" after "stage""#,
        r#"allows "stage", then its result, then "release""#,
    );
}

#[test]
fn a_way_may_lead_through_any_other_action_and_through_a_yes() {
    let actions = r#"phases a, b, c action "check" { ~ } action "use" { ~ from c }
        action "skip" { ~ from b -> c else confirm }"#;
    let sentence = r#"allows "skip", then "use", with a person's yes to an earlier call"#;
    check(actions, r#"never "use" before "check""#, sentence);
}

#[test]
fn a_result_block_does_not_hold_back_the_report_of_a_host() {
    for block in ["from p -> p", "from r", "confirm \"why\""] {
        for by in ["", "by session"] {
            let actions = format!(
                r#"phases p, r {by} action "a" {{ ~ from r }}
                action "c" {{ ~ from p -> r on success }} on result "completed" {{ {block} }}"#
            );
            let sentence = r#"allows "c", then its result, then "a""#;
            check(&actions, r#"never "a""#, sentence);
        }
    }
}

#[test]
fn all_calls_of_a_sequence_have_one_key() {
    let actions = r#"phases a, b by args.id
        action "open" { ~ args { id: string } require args.id == "door" from a -> b }
        action "use" { ~ args { id: string } require state.ok == true from b }
        schema state { ok: bool }"#;
    check(actions, r#"never "use""#, r#"allows "open", then "use""#);
    check(actions, r#"never "use" when args.id == "gate""#, "unproved");
}

#[test]
fn limits_are_taken_to_pass() {
    let action = r#"action "tip" { ~ limit 1 per 1d }"#;
    check(
        action,
        r#"never "tip" after "tip""#,
        r#"allows "tip", then "tip""#,
    );
}

#[test]
fn what_nothing_reaches_is_a_warning() {
    let actions = r#"phases a, b action "x" { ~ from a } action "y" { ~ from b }"#;
    check(actions, r#"never "y""#, "vacuous-assertion");
    check(actions, r#"never "x" after "y""#, "vacuous-assertion");
}

#[test]
fn its_words_are_still_names_elsewhere() {
    let names = r#"let assert = ["a"] let never = 1 let when = 2 let after = 3 let before = 4
        hole h: assert "which?"
        action "x" { ~ args { n: integer } require args.n in [never, when, after, before] require hole.h == "a" }"#;
    check(
        names,
        r#"never "x" when args.n > before never "x" when args.n < never"#,
        "",
    );
}

const PHASES: [&str; 3] = ["p", "q", "r"];
const ACTIONS: [&str; 3] = ["a", "b", "c"];

fn pick<'a>(random: &mut fastrand::Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

fn random_move(random: &mut fastrand::Rng, endings: &[&str]) -> String {
    let sources = pick(random, &["p", "p", "q", "r", "p, q", "q, r"]);
    let target = format!("-> {}{}", pick(random, &PHASES), pick(random, endings));
    let otherwise = pick(random, &["", "", "", "else confirm", "else replan"]);
    match random.usize(..8) {
        0 => String::new(),
        1 | 2 => format!("from {sources} {otherwise}"),
        _ => format!("from {sources} {target} {otherwise}"),
    }
}

fn random_policy(random: &mut fastrand::Rng) -> String {
    let mut source = "skill \"s\" phases p, q, r\n".to_owned();
    for name in ACTIONS {
        let clause = pick(
            random,
            &[
                "",
                "",
                "require args.n < 2",
                "require args.n < 2 else confirm",
                "confirm \"x\"",
            ],
        );
        let step = random_move(random, &["", " on success"]);
        source +=
            &format!("action \"{name}\" {{ effect stdout args {{ n: 1 | 2 }} {clause} {step} }}\n");
    }
    for heading in ["result", "result \"failed\"", "cancel"] {
        if random.usize(..4) == 0 {
            source += &format!("on {heading} {{ {} }}\n", random_move(random, &[""]));
        }
    }
    source
}

/// Every message that can matter to such a policy.
fn all_requests() -> Vec<Value> {
    let envelope = |kind: &str, sender: &str, task: &str| json!({"id": "m", "type": kind, "sender_id": sender, "recipient_id": "r", "task_id": task, "payload": {}});
    let mut envelopes = vec![envelope("cancel", "agent", "t")];
    for name in ACTIONS {
        for n in [1, 2] {
            envelopes.push(envelope("command", "agent", name));
            envelopes.last_mut().unwrap()["payload"] = json!({"action": name, "args": {"n": n}});
        }
    }
    for task in ACTIONS.into_iter().chain(["other"]) {
        for state in ["completed", "failed"] {
            envelopes.push(envelope("result", "host", task));
            envelopes.last_mut().unwrap()["task_state"] = state.into();
        }
    }
    let request = |envelope: &Value, confirmed| json!({"envelope": envelope, "state": {}, "now": 1, "confirmed": confirmed});
    envelopes
        .iter()
        .flat_map(|envelope| [request(envelope, false), request(envelope, true)])
        .collect()
}

/// The length of the shortest sequence that breaks `never "a" ORDER "b" when args.n >= least`. Two
/// sequences that leave the same behind are followed only once.
fn shortest_by_brute_force(policy: &Policy, order: &str, least: i64) -> Option<usize> {
    let mut evaluator = Evaluator::new(policy);
    let mut settling = Evaluator::for_settling(policy);
    let requests = all_requests();
    // A result is judged as a message, or is a host's own report.
    let results = requests
        .iter()
        .filter(|one| one["envelope"]["type"] == "result");
    let judged = requests.iter().map(|request| (request.clone(), false));
    let requests = Vec::from_iter(judged.chain(results.map(|result| (result.clone(), true))));
    // The memory, whether "b" was called, and whether it has completed.
    let start = (None::<String>, false, false);
    let mut seen = HashSet::from([start.clone()]);
    let mut frontier = VecDeque::from([(start, 1)]);
    while let Some(((memory, was_called, has_completed), length)) = frontier.pop_front() {
        for (mut request, is_report) in requests.iter().cloned() {
            if let Some(memory) = &memory {
                request["memory"] = serde_json::from_str(memory).unwrap();
            }
            let bytes = request.to_string();
            let evaluator = if is_report {
                &mut settling
            } else {
                &mut evaluator
            };
            let decision = evaluator.decide(bytes.as_bytes());
            if decision.verdict() != Verdict::Allow {
                continue;
            }
            let envelope = &request["envelope"];
            let is_in_order = match order {
                "after" => was_called,
                "before" => !has_completed,
                _ => true,
            };
            let is_forbidden = envelope["payload"]["action"] == "a"
                && envelope["payload"]["args"]["n"].as_i64() >= Some(least);
            if is_forbidden && is_in_order && request["confirmed"] == false {
                return Some(length);
            }
            let is_call = envelope["payload"]["action"] == "b";
            let phase = request["memory"]["phase"].as_str().unwrap_or("p");
            let waits = policy.actions[1]
                .rule
                .transitions
                .iter()
                .any(|one| one.from == phase && one.when == When::OnSuccess);
            let is_its_result =
                was_called && envelope["task_id"] == "b" && envelope["task_state"] == "completed";
            let next = (
                decision.memory().map(str::to_owned),
                was_called || is_call,
                has_completed || is_call && !waits || is_its_result,
            );
            if seen.insert(next.clone()) {
                frontier.push_back((next, length + 1));
            }
        }
    }
    None
}

#[test]
fn the_proofs_agree_with_a_brute_force_search() {
    let mut random = fastrand::Rng::with_seed(20);
    let mut by_length = [0; 4];
    for _ in 0..600 {
        let order = pick(&mut random, &["", "after", "after", "before"]);
        let least = random.i64(1..=2);
        let other = if order.is_empty() { "" } else { "\"b\"" };
        let assertion =
            format!("assert \"x\" {{ never \"a\" {order} {other} when args.n >= {least} }}\n");
        let source = random_policy(&mut random) + &assertion;
        let analysis = analyzed(&source);
        let found = finding(&analysis).filter(|found| found.code != Code::VacuousAssertion);
        let length = found.map(|found| {
            found
                .counterexample
                .as_ref()
                .unwrap_or_else(|| panic!("{source}{}", found.message))
                .earlier
                .len()
                + 1
        });
        let expected = shortest_by_brute_force(analysis.runnable_policy().unwrap(), order, least);
        assert_eq!(length, expected, "{source}");
        if let Some(failure) = found.filter(|found| !found.fixes.is_empty()) {
            check_its_test(&source, failure);
        }
        by_length[length.unwrap_or(0).min(3)] += 1;
    }
    assert!(by_length.iter().all(|count| *count >= 10), "{by_length:?}");
}

#[test]
fn the_added_test_sends_the_type_of_message_that_gets_in() {
    let action = r#"action "a" { ~ on command, delegation  require envelope.type == "delegation" else confirm }"#;
    check(action, r#"never "a""#, r#"allows "a""#);
}
