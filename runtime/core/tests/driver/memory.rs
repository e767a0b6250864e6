//! Counters and the phase, as they go in with a request and come out with the decision.

use serde_json::{Value as Json, json};
use skillguard_core::Value;

use crate::support::{assert_outcomes, decide, request};

fn pay(amount: Json, memory: Json) -> String {
    request("pay", json!({"state/a": amount, "memory": memory}))
}

/// The memory whose counter `spent` has these entries.
fn spent(entries: Json) -> Json {
    json!({"format": 1, "counters": {"spent": entries}})
}

#[test]
fn memory_that_no_decision_could_have_returned_is_denied() {
    for memory in [
        json!([]),
        json!({"format": 2}),
        json!({"phase": 1}),
        json!({"phase": "locked"}),
        json!({"other": 1}),
        json!({"other": "x"}),
        json!({"other": {}}),
        json!({"counters": []}),
        spent(json!(1)),
        spent(json!([[1, 1]])),
        spent(json!([[1, "1", 1]])),
        spent(json!([[1, "-1"]])),
        spent(json!(vec![(1, "0"); 65])),
    ] {
        assert_outcomes([(pay(json!(1), memory), "deny memory")]);
    }
}

#[test]
fn a_budget_takes_amounts_from_zero_to_its_cap() {
    assert_outcomes([
        (pay(json!(100), Json::Null), "allow"),
        (pay(json!(100.000000001), Json::Null), "deny limit"),
        (pay(json!(-1), Json::Null), "deny limit"),
    ]);
}

#[test]
fn a_budget_counts_what_is_inside_its_window_or_in_the_future() {
    let memory = spent(json!([[940, "99"], [940.001, "30"], [2000, "30"]]));
    assert_outcomes([
        (pay(json!(40), memory.clone()), "allow"),
        (pay(json!(41), memory), "deny limit"),
    ]);
}

/// A memory with escapes in its phase, a counter of another rule, and entries out of order.
fn stored() -> Json {
    json!({
        "format": 1,
        "phase": "a \"b \\ c",
        "counters": {"other": [[5, "0.25"]], "spent": [[1500, "2"], [900, "7"], [990, "1.05"]]},
    })
}

/// The memory that a payment with this state returns, when [`stored`] is sent on many lines.
fn memory_after(state: Json) -> Json {
    let request = request("pay", json!({"state": state, "memory": "M"}));
    let request = request.replace("\"M\"", &format!("{:#}", stored()));
    decide(&request)["memory"].take()
}

#[test]
fn memory_comes_back_whole_with_the_new_charge() {
    let mut expected = stored();
    expected["counters"]["spent"] = json!([[990, "1.05"], [1000, "3"], [1500, "2"]]);
    assert_eq!(memory_after(json!({"a": 3})), expected);
}

#[test]
fn memory_comes_back_with_the_new_phase() {
    assert_eq!(memory_after(json!({"a": 3, "b": "next"}))["phase"], "next");
}

#[test]
fn a_refusal_returns_the_memory_unchanged() {
    assert_eq!(memory_after(json!({"a": 300})), stored());
}

#[test]
fn damaged_memory_comes_back_so_that_it_goes_on_denying() {
    for memory in [json!("x"), json!(true), json!(7), json!([1])] {
        let decision = decide(&request("pay", json!({"memory": memory})));
        assert_eq!(decision["memory"], memory);
    }
}

#[test]
fn a_full_counter_merges_its_closest_entries_and_loses_no_amount() {
    let time = |position: i32| 950.0 + f64::from(position) * 0.75;
    let mut entries = Vec::from_iter((0..64).map(|position| json!([time(position), "1.5"])));
    let just_after_tenth = time(10) + 0.125;
    entries[11] = json!([just_after_tenth, "0.5"]);
    let decision = decide(&pay(json!(2), json!({"counters": {"spent": entries}})));

    entries.splice(10..12, [json!([just_after_tenth, "2"])]);
    entries.push(json!([1000, "2"]));
    // serde_json tells 950 from 950.0, and the evaluator's own comparison does not.
    let expected = json!(entries).to_string();
    let found = decision["memory"]["counters"]["spent"].to_string();
    assert!(Value::json(&found).same(Value::json(&expected)), "{found}");
}

/// A request for a new key and `others` more, when memory has `count` keys of `bytes` each.
fn for_new_keys(others: u32, count: usize, bytes: usize) -> String {
    let empty = json!({"used": 1000, "phase": ""}).to_string();
    let record = json!({"used": 1000, "phase": "p".repeat(bytes - empty.len())});
    let keys = (0..count).map(|number| (format!("{number:032x}"), record.clone()));
    let memory = json!({"keys": serde_json::Map::from_iter(keys)});
    request(
        "room",
        json!({"state": {"a": "new", "b": others > 0}, "memory": memory}),
    )
}

#[test]
fn memory_has_room_for_a_key_up_to_a_count_and_a_size() {
    assert_outcomes([
        (for_new_keys(0, 1023, 30), "allow"),
        (for_new_keys(1, 1022, 30), "allow"),
        (for_new_keys(0, 1024, 30), "deny room"),
        (for_new_keys(1, 1023, 30), "deny room"),
        (for_new_keys(0, 2, (256 << 10) - 1), "allow"),
        (for_new_keys(0, 2, 256 << 10), "deny room"),
    ]);
}

#[test]
fn a_waiting_move_trusts_the_recipient_unless_that_is_the_sender() {
    for (recipient, is_trusted) in [("r", true), ("s", false)] {
        let decision = decide(&request(
            "hold",
            json!({"envelope/recipient_id": recipient}),
        ));
        assert_eq!(
            decision["memory"]["pending"]["from"].is_string(),
            is_trusted,
            "{decision}"
        );
    }
}

#[test]
fn a_key_keeps_its_phase_for_thirty_days() {
    let after = |seconds: u32| {
        for_new_keys(0, 1024, 30).replace("\"now\":1000", &format!("\"now\":{}", 1000 + seconds))
    };
    assert_outcomes([(after(2_591_999), "deny room"), (after(2_592_000), "allow")]);
}
