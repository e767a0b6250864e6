//! Memory that is kept `by` a value, and moves that wait for a result.

use serde_json::{Value, json};

use crate::memory::Conversation;
use crate::random::key;
use crate::support::{NOW, analyzed, request, with};

const DAY: u64 = 86_400;

/// A request for the action with `args.k`, `later` seconds after [`NOW`].
fn keyed(action: &str, value: impl Into<Value>, later: u64) -> Value {
    let asked = with(
        request(action, json!({})),
        "envelope.payload.args.k",
        value.into(),
    );
    with(asked, "now", json!(NOW as u64 + later))
}

const TIPS: &str = r#"skill "s"
    action "tip" { effect stdout args { k?: any } limit each: 1 per 1d by args.k }
    action "pay" { effect stdout args { k: any } limit often: 60 per 1d by args.k }"#;

#[test]
fn each_value_has_its_own_limit_however_it_is_spelled() {
    let mut talk = Conversation::new(TIPS);
    let long = "é".repeat(100);
    for (value, expected) in [
        (json!("ann"), "allow"),
        (json!("ann"), "deny each"),
        (json!(long), "allow"),
        (json!(-70), "allow"),
        (json!(-70.0), "deny each"),
        (json!("-70"), "deny each"),
        (json!(1e30), "allow"),
        (json!(1.5), "deny each"),
        (json!(["bob"]), "deny each"),
        (Value::Null, "deny each"),
    ] {
        assert_eq!(
            talk.ask(keyed("tip", value.clone(), 0)),
            expected,
            "{value}"
        );
    }
    assert_eq!(talk.ask(request("tip", json!({}))), "deny each");
    let keys = &talk.memory.as_ref().unwrap()["keys"];
    assert!(
        ["ann", &long, "-70"]
            .iter()
            .all(|value| keys[key(value)].is_object()),
        "{keys}"
    );
    assert_eq!(talk.ask(keyed("tip", "ann", DAY)), "allow");
    assert_eq!(
        talk.memory.as_ref().unwrap()["keys"]
            .as_object()
            .unwrap()
            .len(),
        1
    );
    talk.holds_everywhere();
}

/// A memory with this many keys, each with these entries of the counter `often`.
fn memory_with_keys(count: usize, entries: &Value) -> Value {
    let record = json!({"until": NOW as u64 + DAY, "counters": {"often": entries}});
    let keys = (0..count).map(|number| (key(&number.to_string()), record.clone()));
    json!({"keys": serde_json::Map::from_iter(keys)})
}

#[test]
fn a_full_memory_denies_a_new_key_until_one_has_expired() {
    let mut talk = Conversation::new(TIPS);
    talk.memory = Some(memory_with_keys(1023, &json!([[NOW, "1"]])));
    assert_eq!(talk.ask(keyed("tip", "last", 1)), "allow");
    assert_eq!(talk.ask(keyed("tip", "too many", 1)), "deny memory");
    assert_eq!(talk.ask(keyed("tip", 5, 1)), "allow");
    assert_eq!(talk.ask(keyed("tip", "too many", DAY)), "allow");
    talk.holds_everywhere();
}

#[test]
fn a_crowded_memory_merges_a_keys_entries_and_forgets_no_amount() {
    let mut talk = Conversation::new(TIPS);
    let entries = Value::from_iter((0..59).map(|age| json!([NOW - 59 + age, "1"])));
    talk.memory = Some(memory_with_keys(300, &entries));
    assert_eq!(talk.ask(keyed("pay", 7, 0)), "allow");
    let kept = &talk.memory.as_ref().unwrap()["keys"][key("7")]["counters"]["often"];
    assert_eq!(kept.as_array().unwrap().len(), 2);
    assert_eq!(talk.ask(keyed("pay", 7, 0)), "deny often");
}

const STAGES: &str = r#"skill "s" phases unstaged, staged by args.k
    action "stage" { effect stdout args { k: any } from unstaged, staged -> staged on success }
    action "force" { effect stdout args { k: any } from unstaged -> staged }
    action "look" { effect stdout args { k: any } from unstaged, staged }
    action "reset" { effect stdout args { k: any } from unstaged, staged -> unstaged }
    action "release" { effect stdout args { k: any } from staged -> unstaged }"#;

fn stage(value: &str, task: &str) -> Value {
    let asked = with(keyed("stage", value, 0), "envelope.task_id", json!(task));
    with(asked, "envelope.recipient_id", json!("builder"))
}

fn result(sender: &str, task: &str, state: &str) -> Value {
    let envelope = json!({"id": "m2", "type": "result", "sender_id": sender, "recipient_id": "agent", "task_id": task, "task_state": state, "payload": {}});
    json!({"envelope": envelope, "state": {}, "now": NOW})
}

#[test]
fn a_move_waits_for_its_tasks_result_from_the_host_or_the_recipient() {
    let mut talk = Conversation::new(STAGES);
    let to_itself = with(stage("e", "t5"), "envelope.recipient_id", json!("agent"));
    for (message, expected) in [
        (stage("a", "t1"), "allow"),
        (keyed("release", "a", 0), "deny phase"),
        (result("agent", "t1", "completed"), "deny policy"),
        (result("builder", "t2", "completed"), "deny policy"),
        (keyed("look", "a", 0), "allow"),
        (result("builder", "t1", "completed"), "allow"),
        (keyed("release", "b", 0), "deny phase"),
        (keyed("release", "a", 0), "allow"),
        (result("builder", "t1", "completed"), "deny policy"),
        (stage("c", "t3"), "allow"),
        (result("host", "t3", "failed"), "allow"),
        (result("host", "t3", "completed"), "deny policy"),
        (stage("d", "t4"), "allow"),
        (keyed("reset", "d", 0), "allow"),
        (result("host", "t4", "completed"), "deny policy"),
        (to_itself, "allow"),
        (result("agent", "t5", "completed"), "deny policy"),
        (result("host", "t5", "completed"), "allow"),
        (keyed("release", "e", 0), "allow"),
    ] {
        assert_eq!(talk.ask(message.clone()), expected, "{message}");
    }
    assert_eq!(talk.memory, Some(json!({"format": 1, "counters": {}})));
    talk.holds_everywhere();
}

#[test]
fn a_keys_phase_lasts_for_thirty_days_after_its_last_use() {
    let mut talk = Conversation::new(STAGES);
    for value in ["used", "unused"] {
        assert_eq!(talk.ask(keyed("force", value, 0)), "allow");
    }
    assert_eq!(talk.ask(keyed("look", "used", 29 * DAY)), "allow");
    assert_eq!(talk.ask(keyed("release", "unused", 30 * DAY)), "deny phase");
    assert_eq!(talk.ask(keyed("release", "used", 58 * DAY)), "allow");
}

#[test]
fn a_damaged_key_denies() {
    for keys in [
        json!([]),
        json!({"short": {}}),
        json!({key("a"): []}),
        json!({key("a"): {"used": "now"}}),
        json!({key("a"): {"keys": {}}}),
        json!({key("a"): {"pending": {"to": "staged"}}}),
    ] {
        let mut talk = Conversation::new(STAGES);
        talk.memory = Some(json!({"keys": keys}));
        assert_eq!(talk.ask(keyed("look", "b", 0)), "deny memory", "{keys}");
    }
}

#[test]
fn an_else_on_from_softens_the_phase_and_a_yes_makes_the_move() {
    let mut talk = Conversation::new(
        r#"skill "s" phases new, ready, done
        action "ship" { effect stdout args { k: any } from ready -> done else confirm "not ready" require small: args.k < 5 }
        action "undo" { effect stdout args { k: any } from ready -> new else replan }
        action "prepare" { effect stdout from new -> ready }"#,
    );
    assert_eq!(talk.ask(keyed("ship", 1, 0)), "confirm phase");
    assert_eq!(talk.ask(keyed("ship", 9, 0)), "deny phase small");
    assert_eq!(
        talk.ask(with(keyed("undo", 1, 0), "confirmed", json!(true))),
        "replan phase"
    );
    assert_eq!(
        talk.ask(with(keyed("ship", 1, 0), "confirmed", json!(true))),
        "allow"
    );
    assert_eq!(talk.phase(), Some("done"));
    talk.holds_everywhere();
}

#[test]
fn a_key_that_no_request_could_have_is_an_error() {
    for (source, code) in [
        (
            r#"phases a, b by args.k action "x" { effect stdout from a -> b }"#,
            "unknown-field",
        ),
        (
            r#"phases a, b by args.k on cancel { from a -> b }"#,
            "unknown-field",
        ),
        (
            r#"phases a, b on cancel { from a -> b on success }"#,
            "misplaced",
        ),
        (
            r#"phases a, b action "x" { effect stdout from a -> b else confirm from b else replan }"#,
            "duplicate",
        ),
        (
            r#"action "x" { effect stdout limit 1 per 1d by "text" }"#,
            "type-mismatch",
        ),
        (
            r#"action "x" { effect stdout args { k: [string] } limit 1 per 1d by args.k }"#,
            "type-mismatch",
        ),
        (
            r#"action "x" { effect stdout limit n: 1 per 1d by session } action "y" { effect stdout limit n: 1 per 1d }"#,
            "type-mismatch",
        ),
    ] {
        let codes = analyzed(&format!("skill \"s\" {source}")).codes();
        assert_eq!(
            Vec::from_iter(codes.iter().map(|code| code.name())),
            [code],
            "{source}"
        );
    }
}
