//! From bytes to a decision, under rules that are written by hand.
#![allow(clippy::unwrap_used)]

use serde_json::{Value as Json, json};
use skillguard_core::{
    Check, Decision, ENVELOPE_ROUTINE, EVENT_ROUTINE, Engine, Facts, Field, MAX_REQUEST_BYTES,
    Parsed, Rules, TimeForm, Value, Verdict, field, judge,
};

const A: Field = field::BUILT_IN.len() as Field;
const B: Field = A + 1;
const HOLE: Field = A + 2;
const INNER: Field = A + 3;
/// From `INNER + 1` on, under `state`.
const LONG_KEYS: [&str; 5] = [
    "q\"k",
    "nine_long",
    "twenty_one_bytes_long",
    "twenty_two_bytes_long_",
    "a_key_of_twenty_seven_bytes",
];
const ACTIONS: [&str; 9] = [
    "same", "pay", "ask", "hole", "loop", "member", "tell", "inner", "keys",
];

struct Handwritten;

impl<'a> Rules<'a, Parsed<'a>> for Handwritten {
    fn remembers(&self) -> bool {
        true
    }

    fn run(&self, routine: u32, check: &mut Check<'a, '_, Parsed<'a>>) {
        let (a, b) = (check.get(A), check.get(B));
        let items = || a.items().into_iter().flatten();
        let (id, holds) = match routine {
            ENVELOPE_ROUTINE => ("custom", !check.get(field::ID).is_text("refused")),
            EVENT_ROUTINE => ("event", !a.exists()),
            2 => ("same", a.same(b)),
            3 => return pay(check, a),
            4 => {
                (!check.confirmed()).then(|| _ = check.fail(Verdict::Confirm, "ask"));
                ("ask", !a.exists())
            }
            5 => {
                a.exists().then(|| {
                    _ = check.fail(
                        if a.is_text("soft") {
                            Verdict::Confirm
                        } else {
                            Verdict::Replan
                        },
                        "a",
                    )
                });
                check.ask(HOLE, "h");
                if !check.get(HOLE).exists() {
                    check.fail_unanswered("h");
                }
                return;
            }
            6 => (
                "loop",
                items().all(|_| !check.get_in_loop(B).is_text("stop")),
            ),
            7 => (
                "member",
                items()
                    .all(|item| check.includes_in_loop(B, item) && check.includes_in_loop(A, item)),
            ),
            8 => {
                check.fail(Verdict::Deny, "tell");
                check.say_value(a);
                check.say(", ");
                return check.say_age(a, TimeForm::Epoch);
            }
            9 => (
                "inner",
                items().all(|item| check.includes_in_loop(B, item.member("k"))),
            ),
            _ => (
                "keys",
                (1..=LONG_KEYS.len() as Field).all(|key| check.get(INNER + key).exists())
                    && check.now() == 1000.0,
            ),
        };
        (!holds).then(|| check.fail(Verdict::Deny, id));
    }
}

/// At most 100 in 60 s, in any phase but "locked".
fn pay<'a>(check: &mut Check<'a, '_, Parsed<'a>>, amount: Value<'a>) {
    if !check.memory_is_valid() || check.phase("idle").is_text("locked") {
        check.fail(Verdict::Deny, "memory");
    } else if !check.fits("spent", 60_000, amount, "100") {
        check.fail(Verdict::Deny, "limit");
        check.say_used("spent", 60_000);
    } else {
        check.start_memory(check.get(B));
        check.charge("spent", 60_000, amount);
        check.finish_memory(|counter| counter.is_text("spent"));
    }
}

fn engine() -> Engine {
    let mut engine = Engine::default();
    field::BUILT_IN
        .iter()
        .for_each(|(parent, key)| engine.add_field(*parent, key, *key == "memory"));
    let own = [
        (field::STATE, "a", true),
        (field::STATE, "b", true),
        (field::HOLES, "h", false),
        (A, "inner", false),
    ];
    own.iter()
        .for_each(|(parent, key, read_whole)| engine.add_field(*parent, key, *read_whole));
    LONG_KEYS
        .iter()
        .for_each(|key| engine.add_field(field::STATE, key, false));
    ACTIONS.iter().for_each(|name| engine.add_action(name));
    engine
}

fn request(action: &str, changes: Json) -> String {
    let envelope = json!({"id": "m", "type": "command", "sender_id": "s", "recipient_id": "r", "task_id": "t", "payload": {"action": action}});
    let mut request = json!({"envelope": envelope, "state": {}, "now": 1000});
    for (path, value) in changes.as_object().unwrap() {
        let (parent, key) = path
            .rsplit_once('/')
            .map_or((String::new(), path.as_str()), |(parent, key)| {
                (format!("/{parent}"), key)
            });
        let object = request
            .pointer_mut(&parent)
            .unwrap()
            .as_object_mut()
            .unwrap();
        _ = if *value == "REMOVED" {
            object.shift_remove(key)
        } else {
            object.insert(key.to_owned(), value.clone())
        };
    }
    request.to_string()
}

fn decision(engine: &mut Engine, request: &str) -> Json {
    let (decision, text) = engine.decide(&Handwritten, request.as_bytes(), true);
    let json: Json = serde_json::from_str(text).unwrap();
    assert_eq!(json["verdict"], decision.verdict().name());
    json
}

/// The verdict and the failed ids. One engine sees every request, so none may leave a trace.
#[track_caller]
fn assert_outcomes<const N: usize>(cases: [(String, &str); N]) {
    let mut engine = engine();
    for (request, expected) in cases.iter().chain(&cases) {
        let decision = decision(&mut engine, request);
        let ids = decision["failed"]
            .as_array()
            .unwrap()
            .iter()
            .map(|failure| &failure["id"]);
        let words = Vec::from_iter(
            [&decision["verdict"]]
                .into_iter()
                .chain(ids)
                .map(|word| word.as_str().unwrap()),
        );
        assert_eq!(words.join(" "), *expected, "{:.600}\n{decision}", request);
    }
}

#[test]
fn a_request_must_be_one_clear_object_within_the_limits() {
    let with = |state: &str| request("same", json!({"state": "S"})).replace("\"S\"", state);
    let good = with(r#"{"a":1,"b":1}"#);
    let nested = |open: &str, close: &str, depth| {
        with(&format!(
            r#"{{"a":1,"b":1,"c":{}1{}}}"#,
            open.repeat(depth),
            close.repeat(depth)
        ))
    };
    let padded = |length: usize| good.clone() + &" ".repeat(length - good.len());
    let at = |now: Json| request("same", json!({"state": {"a": 1, "b": 1}, "now": now}));
    assert_outcomes([
        (good.clone(), "allow"),
        (with(r#"{"a":1}"#), "deny same"),
        (with(r#"{"a":true,"b":false}"#), "deny same"),
        (with(r#"{"a":"\u0078","b":"x"}"#), "allow"),
        (with(r#"{"a":1,"c":{"b":1}}"#), "deny same"),
        (with(r#"{"a":2,"a":1,"b":1}"#), "deny request"),
        (with(r#"{"a":1,"b":2,"\u0062":1}"#), "deny request"),
        (
            with(r#"{"a":[{"k":1,"k":1}],"b":[{"k":1,"k":1}]}"#),
            "deny request",
        ),
        (
            with(r#"{"a":{"inner":{"k":1,"k":1}},"b":1}"#),
            "deny request",
        ),
        (with(r#"{"a":1,"b":1,"c":{"k":1,"k":1}}"#), "allow"),
        (format!("\u{feff} {good}\r\n"), "allow"),
        (format!("{good}x"), "deny request"),
        (format!("[{good}]"), "deny request"),
        (nested("[", "]", 62), "allow"),
        (nested("[", "]", 63), "deny request"),
        (nested("{\"k\":", "}", 62), "allow"),
        (nested("{\"k\":", "}", 63), "deny request"),
        (padded(MAX_REQUEST_BYTES), "allow"),
        (padded(MAX_REQUEST_BYTES + 1), "deny request"),
        (padded(2 << 20), "deny request"),
        (at(json!(-1)), "deny request"),
        (at(json!(253_402_300_800_u64)), "deny request"),
        (at(json!("1000")), "deny request"),
        (request("other", json!({})), "deny policy"),
    ]);
    assert!(
        engine()
            .refuse_oversized()
            .starts_with(r#"{"verdict":"deny""#)
    );
}

#[test]
fn a_key_that_differs_in_any_byte_is_another_key() {
    let all: Json = LONG_KEYS.iter().map(|key| (*key, 1)).collect();
    let good = request("keys", json!({"state": all}));
    for (key, position) in LONG_KEYS
        .iter()
        .flat_map(|key| (0..=key.len()).map(move |position| (key, position)))
    {
        let other = format!(
            "{}X{}",
            &key[..position],
            key.get(position + 1..).unwrap_or("")
        );
        let changed = good.replace(&json!(key).to_string(), &json!(other).to_string());
        assert_outcomes([(good.clone(), "allow"), (changed, "deny keys")]);
    }
    assert_outcomes([
        (good.clone(), "allow"),
        (good.replace("q\\\"k", "q\"k"), "deny request"),
    ]);
}

#[test]
fn an_envelope_must_have_the_keys_of_its_type() {
    let with = |changes: &[(&str, Json)]| {
        let changes = changes
            .iter()
            .map(|(key, value)| (format!("envelope/{key}"), value.clone()));
        request(
            "same",
            [("envelope/payload".to_owned(), json!({}))]
                .into_iter()
                .chain(changes)
                .collect(),
        )
    };
    let fine = [
        ("v", json!(1)),
        ("timestamp", json!("now")),
        ("hop_count", json!(0)),
        ("task_state", json!("working")),
    ];
    fine.into_iter()
        .for_each(|change| assert_outcomes([(with(&[change]), "allow")]));
    let removed = [
        "id",
        "type",
        "sender_id",
        "payload",
        "recipient_id",
        "task_id",
    ]
    .map(|key| (key, json!("REMOVED")));
    let mistyped = [
        "id",
        "type",
        "sender_id",
        "payload",
        "v",
        "timestamp",
        "recipient_id",
        "task_id",
        "context_id",
        "hop_count",
        "task_state",
        "agent_state",
        "stray",
    ];
    let others = [
        ("hop_count", json!(-1)),
        ("hop_count", json!(0.5)),
        ("type", json!("order")),
        ("agent_state", json!("busy")),
    ];
    for change in removed
        .into_iter()
        .chain(mistyped.map(|key| (key, json!([]))))
        .chain(others)
    {
        assert_outcomes([(with(&[change]), "deny envelope"), (with(&[]), "allow")]);
    }
    assert_outcomes([
        (with(&[("type", json!("status"))]), "deny envelope"),
        (
            with(&[("type", json!("status")), ("agent_state", json!("busy"))]),
            "allow",
        ),
        (with(&[("id", json!("refused"))]), "deny custom"),
        (request("same", json!({"envelope": 1})), "deny envelope"),
        (
            request("same", json!({"envelope/payload": {}, "state/a": 1})),
            "deny event",
        ),
    ]);
}

#[test]
fn only_true_confirms_and_the_strictest_failure_wins() {
    assert_outcomes([
        (request("ask", json!({"confirmed": true})), "allow"),
        (request("ask", json!({})), "confirm ask"),
        (request("ask", json!({"confirmed": "true"})), "confirm ask"),
        (
            request("ask", json!({"confirmed": false, "state/a": 1})),
            "deny ask ask",
        ),
        (
            request("hole", json!({"holes": {"h": 1}, "state/a": 1})),
            "replan a",
        ),
        (request("hole", json!({})), "deny h"),
    ]);
    let open = |changes| decision(&mut engine(), &request("hole", changes))["open_holes"].take();
    assert_eq!(
        [json!({}), json!({"state/a": "soft"})].map(open),
        [json!(["h"]), json!(["h"])]
    );
    assert_eq!(
        [json!({"holes": {"h": 1}}), json!({"state/a": 1})].map(open),
        [Json::Null, Json::Null]
    );
}

#[test]
fn loops_search_long_lists_and_stop_at_their_budget() {
    let lists = |action, a: Json, b: Json| request(action, json!({"state": {"a": a, "b": b}}));
    let (count, text) = (
        |end: i32| Json::from_iter(0..end),
        json!("x".repeat(1 << 18)),
    );
    assert_outcomes([
        (lists("member", count(200), count(200)), "allow"),
        (lists("member", count(200), count(199)), "deny member"),
        (lists("member", count(3), count(2)), "deny member"),
        (lists("member", count(200), json!([0])), "deny member"),
        (
            lists("inner", json!([{"k": []}, {}]), json!([[], count(200)])),
            "deny inner",
        ),
        (lists("loop", count(2), json!("stop")), "deny loop"),
        (lists("loop", count(128), text.clone()), "allow"),
        (lists("loop", count(129), text), "deny request"),
        (lists("loop", count(200), count(50_000)), "deny request"),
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

/// Reads `state.b` so many times.
impl<'a> Rules<'a, Typed<'a>> for usize {
    fn remembers(&self) -> bool {
        false
    }

    fn run(&self, routine: u32, check: &mut Check<'a, '_, Typed<'a>>) {
        (0..*self)
            .filter(|_| routine == EVENT_ROUTINE)
            .for_each(|_| _ = check.get_in_loop(B));
    }
}

#[test]
fn a_typed_list_counts_against_the_loop_budget_as_its_json_would() {
    let (list, mut decision) = (vec!["12345"; 1 << 15], Decision::default());
    for (reads, verdict) in [(128, Verdict::Allow), (129, Verdict::Deny)] {
        judge(&reads, Typed(&list), &mut decision);
        assert_eq!(decision.verdict(), verdict);
    }
}

#[test]
fn a_budget_counts_what_is_inside_its_window() {
    let pay =
        |amount: Json, memory: Json| request("pay", json!({"state/a": amount, "memory": memory}));
    let spent = |entries: Json| json!({"format": 1, "counters": {"spent": entries}});
    let damaged = [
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
    ];
    damaged
        .into_iter()
        .for_each(|memory| assert_outcomes([(pay(json!(1), memory), "deny memory")]));
    assert_outcomes([
        (pay(json!(100), Json::Null), "allow"),
        (pay(json!(100.000000001), Json::Null), "deny limit"),
        (pay(json!(-1), Json::Null), "deny limit"),
        (
            pay(
                json!(40),
                spent(json!([[940, "99"], [940.001, "30"], [2000, "30"]])),
            ),
            "allow",
        ),
        (
            pay(json!(41), spent(json!([[940.001, "30"], [2000, "30"]]))),
            "deny limit",
        ),
    ]);
}

#[test]
fn memory_comes_back_whole_with_the_new_charge() {
    let other = json!([[5, "0.25"]]);
    let before = json!({"format": 1, "phase": "a \"b \\ c", "counters": {"other": other, "spent": [[1500, "2"], [900, "7"], [990, "1.05"]]}});
    let after = |changes: Json| {
        let pretty = request("pay", changes).replace("\"M\"", &format!("{before:#}"));
        decision(&mut engine(), &pretty)["memory"].take()
    };
    let counters = json!({"spent": [[990, "1.05"], [1000, "3"], [1500, "2"]], "other": other});
    assert_eq!(
        after(json!({"state/a": 3, "memory": "M"})),
        json!({"format": 1, "phase": before["phase"], "counters": counters})
    );
    assert_eq!(
        after(json!({"state/a": 3, "state/b": "next", "memory": "M"}))["phase"],
        "next"
    );
    assert_eq!(after(json!({"state/a": 300, "memory": "M"})), before);
    // Damaged memory must go on denying, and not start again from nothing.
    [json!("x"), json!(true), json!(7), json!([1])]
        .into_iter()
        .for_each(|memory| assert_eq!(after(json!({"memory": memory})), memory));
}

#[test]
fn a_full_counter_merges_entries_and_loses_no_amount() {
    let times = Vec::from_iter((0..64).map(|step| 950.0 + f64::from(step) * 0.75));
    let mut entries = Vec::from_iter(times.iter().map(|time| json!([time, "1.5"])));
    entries[11] = json!([times[10] + 0.125, "0.5"]);
    let asked = request(
        "pay",
        json!({"state/a": 2, "memory": {"counters": {"spent": entries}}}),
    );
    let found = decision(&mut engine(), &asked)["memory"]["counters"]["spent"].take();
    entries.splice(10..12, [json!([times[10] + 0.125, "2"])]);
    entries.push(json!([1000, "2"]));
    assert!(
        Value::json(&found.to_string()).same(Value::json(&json!(entries).to_string())),
        "{found}"
    );
}

#[test]
fn reasons_say_what_was_found() {
    let long = format!("\"{}...\", \"{0}...\", not a timestamp", "x".repeat(60));
    let cases = [
        (json!(812.96), "812.96, 187.0 s old"),
        (json!(1002.5), "1002.5, 2.5 s in the future"),
        (json!("REMOVED"), "missing, missing"),
        (json!(1000), "1000, 0.0 s old"),
        (json!(null), "null, null, not a timestamp"),
        (json!(true), "true, true, not a timestamp"),
        (
            json!("\n\u{1b}"),
            r#""\n\u001b", "\n\u001b", not a timestamp"#,
        ),
        (json!({}), "an object, an object, not a timestamp"),
        (json!("x".repeat(61)), long.as_str()),
    ];
    for (value, reason) in cases {
        let expected = json!({"verdict": "deny", "action": "tell", "failed": [{"id": "tell", "reason": reason}]});
        assert_eq!(
            decision(&mut engine(), &request("tell", json!({"state/a": value}))),
            expected
        );
    }
}
