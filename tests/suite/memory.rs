//! Phases, events, limits and budgets, through conversations.

use serde_json::{Value, json};
use skillguard_format::{Evaluator, Policy};

use crate::backends::everywhere;
use crate::support::{NOW, compiled, decide, outcome, request, with};

/// Carries memory from each decision to the next request, as a host does.
pub struct Conversation {
    policy: Policy,
    evaluator: Evaluator,
    pub memory: Option<Value>,
    /// Every request so far, with the memory that it was sent.
    asked: Vec<String>,
}

impl Conversation {
    pub fn new(source: &str) -> Conversation {
        let policy = compiled(source);
        Conversation {
            evaluator: Evaluator::new(&policy),
            policy,
            memory: None,
            asked: Vec::new(),
        }
    }

    /// Sends a request, and returns its outcome.
    pub fn ask(&mut self, request: Value) -> String {
        let request = with(request, "memory", self.memory.clone());
        let decision = decide(&mut self.evaluator, &request);
        let memory = decision.get("memory").cloned();
        if decision["verdict"] != "allow" {
            assert_eq!(memory, self.memory, "only an allow may change memory");
        }
        self.memory = memory;
        self.asked.push(request.to_string());
        outcome(&decision)
    }

    /// Asks for an action with this `args.amount`, `later` seconds after [`NOW`].
    fn pay(&mut self, action: &str, amount: Value, later: f64) -> String {
        let request = with(payment(action, amount), "now", json!(NOW as f64 + later));
        self.ask(request)
    }

    pub fn phase(&self) -> Option<&str> {
        self.memory.as_ref()?["phase"].as_str()
    }

    /// Checks that the other back ends answer each request so far as the interpreter did.
    pub fn holds_everywhere(&self) {
        everywhere(&self.policy, &self.asked);
    }
}

fn action(name: &str) -> Value {
    request(name, json!({}))
}

fn payment(name: &str, amount: Value) -> Value {
    with(action(name), "envelope.payload.args.amount", amount)
}

const BUDGETS: &str = r#"skill "s"
    action "pay" {
      effect stdout
      args { amount: any }
      limit budget: sum(args.amount) <= 0.3 per 1h
    }
    action "tip" {
      effect stdout
      args { amount: number }
      limit budget: sum(args.amount) <= 0.5 per 1d else confirm
    }
    action "big" {
      effect stdout
      args { amount: number }
      limit sum(args.amount) <= 12345678901.123456789 per 1h
    }
    action "ping" { effect stdout limit 2 per 1m limit 3 per 1h }"#;

/// A conversation in which "pay" has used up its budget: 0.1 at the start, and 0.2 after 10 s.
fn spent_budget() -> Conversation {
    let mut talk = Conversation::new(BUDGETS);
    assert_eq!(talk.pay("pay", json!(0.1), 0.0), "allow");
    assert_eq!(talk.pay("pay", json!(0.2), 10.0), "allow");
    talk
}

#[test]
fn a_budget_is_exact() {
    let mut talk = spent_budget();
    let entries = json!([[NOW, "0.1"], [NOW + 10, "0.2"]]);
    let expected = json!({"format": 1, "counters": {"budget": entries}});
    assert_eq!(talk.memory, Some(expected));
    for refused in [json!(1e-12), json!(-0.1), json!("0"), json!(1e30)] {
        let outcome = talk.pay("pay", refused.clone(), 20.0);
        assert_eq!(outcome, "deny budget", "{refused}");
    }
    assert_eq!(talk.pay("big", json!(12_345_678_901_u64), 0.0), "allow");
    assert_eq!(talk.pay("big", json!(0.12345679), 0.0), "deny args.amount");
    assert_eq!(talk.pay("big", json!(0.123456789), 0.0), "allow");
    talk.holds_everywhere();
}

#[test]
fn a_window_slides_and_counts_entries_from_the_future() {
    let mut talk = spent_budget();
    assert_eq!(talk.pay("pay", json!(0.1), -9999.0), "deny budget");
    assert_eq!(talk.pay("pay", json!(0.1), 3599.5), "deny budget");
    assert_eq!(talk.pay("pay", json!(0.1), 3600.0), "allow");
    talk.holds_everywhere();
}

#[test]
fn limits_with_one_label_share_a_counter_that_keeps_the_longest_window() {
    let mut talk = spent_budget();
    assert_eq!(talk.pay("pay", json!(0.1), 3600.0), "allow");
    assert_eq!(talk.pay("tip", json!(0.11), 8000.0), "confirm budget");
    talk.holds_everywhere();
}

#[test]
fn a_confirmed_request_passes_a_soft_limit_and_is_charged() {
    let mut talk = spent_budget();
    let confirmed = |amount: f64| with(payment("tip", json!(amount)), "confirmed", json!(true));
    assert_eq!(talk.ask(confirmed(-1.0)), "deny budget");
    assert_eq!(talk.ask(confirmed(1.0)), "allow");
    assert_eq!(talk.pay("tip", json!(0), 8000.0), "confirm budget");
    talk.holds_everywhere();
}

#[test]
fn limits_with_no_label_count_apart() {
    let mut talk = Conversation::new(BUDGETS);
    for (later, expected) in [
        (0.0, "allow"),
        (1.0, "allow"),
        (2.0, "deny limit"),
        (61.0, "allow"),
        (200.0, "deny limit#2"),
    ] {
        assert_eq!(talk.pay("ping", json!(0), later), expected, "at {later} s");
    }
    talk.holds_everywhere();
}

#[test]
fn merged_entries_never_let_more_through_and_do_expire() {
    let mut talk =
        Conversation::new(r#"skill "s" action "go" { effect stdout limit n: 200 per 1000s }"#);
    let mut random = fastrand::Rng::with_seed(3);
    let mut allowed_at = Vec::new();
    let mut now = 0.0;
    for _ in 0..1500 {
        now += f64::from(random.u8(0..6));
        if talk.pay("go", json!(0), now) == "allow" {
            allowed_at.push(now);
            let in_window = allowed_at.iter().filter(|then| now - **then < 1000.0);
            assert!(in_window.count() <= 200, "at {now} s");
        }
        let entries = &talk.memory.as_ref().unwrap()["counters"]["n"];
        assert!(entries.as_array().unwrap().len() <= 64, "at {now} s");
    }
    let allowed = allowed_at.len();
    assert!(allowed >= 750, "merging let only {allowed} by in {now} s");
    // The last hundred, whose counter is full, are enough for the other back ends.
    talk.asked = talk.asked.split_off(1400);
    talk.holds_everywhere();
}

const PHASES: &str = r#"skill "s" phases idle, test, done
    contract peers { require peer: envelope.sender_id == "agent" }
    action "start" { effect stdout on command, delegation from idle -> test }
    action "look" { effect stdout }
    on result "completed" { from test -> done }
    on result { from test -> idle }
    on cancel { from test, done -> idle }"#;

/// A message of this type that names no action.
fn event(message_type: &str, task_state: &str) -> Value {
    let mut event = with(action(""), "envelope.payload.action", None);
    event["envelope"]["type"] = json!(message_type);
    event["envelope"]["task_state"] = json!(task_state);
    event
}

#[test]
fn events_move_the_phase_and_never_match_an_action() {
    let mut delegated_start = action("start");
    delegated_start["envelope"]["type"] = json!("delegation");
    delegated_start["envelope"]["context_id"] = json!("c");
    delegated_start["envelope"]["hop_count"] = json!(1);
    let cancel = event("cancel", "working");
    let cancel_with_action = with(action("look"), "envelope.type", json!("cancel"));
    let cancel_by_guest = with(cancel.clone(), "envelope.sender_id", json!("guest"));
    let without_id = with(action("look"), "envelope.id", None);
    let progress = event("task.progress", "working");

    let mut talk = Conversation::new(PHASES);
    for (request, expected, phase_after) in [
        (cancel, "deny phase", None),
        (delegated_start, "allow", Some("test")),
        (action("start"), "deny phase", Some("test")),
        (action("look"), "allow", Some("test")),
        (cancel_with_action, "deny policy", Some("test")),
        (cancel_by_guest, "deny peer", Some("test")),
        (without_id, "deny envelope", Some("test")),
        (event("result", "failed"), "allow", Some("idle")),
        (action("start"), "allow", Some("test")),
        (event("result", "completed"), "allow", Some("done")),
        (progress, "deny policy", Some("done")),
    ] {
        assert_eq!(talk.ask(request.clone()), expected, "{request}");
        assert_eq!(talk.phase(), phase_after, "{request}");
    }
    talk.holds_everywhere();
}

#[test]
fn forged_memory_is_denied() {
    let mut talk = Conversation::new(PHASES);
    let too_many_entries = vec![json!([1, "1"]); 65];
    for forged in [
        json!(7),
        json!({"phase": "gone"}),
        json!({"format": 2}),
        json!({"x": 1}),
        json!({"counters": {"n": [[1, "-1"]]}}),
        json!({"counters": {"n": too_many_entries}}),
    ] {
        talk.memory = Some(forged.clone());
        assert_eq!(talk.ask(action("look")), "deny memory", "{forged}");
    }
    talk.holds_everywhere();
}
