//! The body of an `all` searches long lists through an index, and stops at a budget.

use serde_json::{Value as Json, json};
use skillguard_core::{Check, Decision, EVENT_ROUTINE, Facts, Field, Rules, Value, Verdict};
use skillguard_core::{field, judge};

use crate::rules::B;
use crate::support::{assert_outcomes, request};

fn with_lists(action: &str, a: Json, b: Json) -> String {
    request(action, json!({"state": {"a": a, "b": b}}))
}

/// The list of the numbers from 0 to just before `end`.
fn upto(end: i32) -> Json {
    Json::from_iter(0..end)
}

#[test]
fn a_loop_searches_long_and_short_lists_alike() {
    assert_outcomes([
        (with_lists("member", upto(200), upto(200)), "allow"),
        (with_lists("member", upto(200), upto(199)), "deny member"),
        (with_lists("member", upto(3), upto(2)), "deny member"),
        (with_lists("member", upto(200), json!([0])), "deny member"),
    ]);
}

#[test]
fn an_index_never_holds_an_absent_value() {
    let second_has_no_k = json!([{"k": []}, {}]);
    let request = with_lists("inner", second_has_no_k, json!([[], upto(200)]));
    assert_outcomes([(request, "deny inner")]);
}

#[test]
fn a_loop_stops_at_its_budget() {
    // 128 reads of this use the budget up exactly.
    let text = json!("x".repeat(1 << 18));
    assert_outcomes([
        (with_lists("loop", upto(2), json!("stop")), "deny loop"),
        (with_lists("loop", upto(128), text.clone()), "allow"),
        (with_lists("loop", upto(129), text), "deny request"),
        (with_lists("loop", upto(200), upto(50_000)), "deny request"),
    ]);
}

/// A typed message whose `state.b` is this list.
struct Typed<'a>(&'a [&'a str]);

impl<'a> Facts<'a> for Typed<'a> {
    fn get(&self, field: Field) -> Value<'a> {
        match field {
            field::NOW => Value::Integer(0),
            field::ENVELOPE | field::PAYLOAD => Value::json("{}"),
            field::ID | field::SENDER_ID | field::TYPE => Value::text("log"),
            B => Value::Strings(self.0),
            _ => Value::Absent,
        }
    }

    fn action(&self) -> Option<u32> {
        None
    }
}

/// Rules that read `state.b` from inside a loop so many times.
struct Reads(usize);

impl<'a> Rules<'a, Typed<'a>> for Reads {
    fn remembers(&self) -> bool {
        false
    }

    fn run(&self, routine: u32, check: &mut Check<'a, '_, Typed<'a>>) {
        if routine == EVENT_ROUTINE {
            for _ in 0..self.0 {
                check.get_in_loop(B);
            }
        }
    }
}

#[test]
fn a_typed_list_counts_against_the_budget_as_its_json_would() {
    let list = vec!["12345"; 1 << 15];
    let mut decision = Decision::default();
    for (reads, verdict) in [(128, Verdict::Allow), (129, Verdict::Deny)] {
        judge(&Reads(reads), Typed(&list), &mut decision);
        assert_eq!(decision.verdict(), verdict, "{reads} reads");
    }
}
