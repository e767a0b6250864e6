//! Phases, events, limits and budgets, through conversations.

use serde_json::{Value, json};
use skillguard_format::{Evaluator, Policy};

use crate::backends::everywhere;
use crate::support::{NOW, compiled, decide, outcome, request, with};

/// Carries memory from each decision to the next request, as a host does.
struct Conversation {
    policy: Policy,
    evaluator: Evaluator,
    memory: Option<Value>,
    asked: Vec<String>,
}

impl Conversation {
    fn new(source: &str) -> Conversation {
        let policy = compiled(source);
        Conversation {
            evaluator: Evaluator::new(&policy),
            policy,
            memory: None,
            asked: Vec::new(),
        }
    }

    fn ask(&mut self, request: Value) -> String {
        let request = with(request, "memory", self.memory.clone());
        let decision = decide(&mut self.evaluator, &request);
        if decision["verdict"] != "allow" {
            assert_eq!(
                decision.get("memory"),
                self.memory.as_ref(),
                "only an allow may change memory"
            );
        }
        self.memory = decision.get("memory").cloned();
        self.asked.push(request.to_string());
        outcome(&decision)
    }

    fn pay(&mut self, action: &str, amount: Value, later: f64) -> String {
        self.ask(with(
            with(
                request(action, json!({})),
                "envelope.payload.args.amount",
                amount,
            ),
            "now",
            json!(NOW as f64 + later),
        ))
    }

    fn holds_everywhere(&self) {
        everywhere(&self.policy, &self.asked);
    }
}

const BUDGETS: &str = r#"skill "s"
    action "pay" { effect stdout args { amount: any } limit budget: sum(args.amount) <= 0.3 per 1h }
    action "tip" { effect stdout args { amount: number } limit budget: sum(args.amount) <= 0.5 per 1d else confirm }
    action "big" { effect stdout args { amount: number } limit sum(args.amount) <= 12345678901.123456789 per 1h }
    action "ping" { effect stdout limit 2 per 1m limit 3 per 1h }"#;

#[test]
fn a_budget_is_exact_slides_and_is_shared_by_its_label() {
    let mut talk = Conversation::new(BUDGETS);
    assert_eq!(talk.pay("pay", json!(0.1), 0.0), "allow");
    assert_eq!(talk.pay("pay", json!(0.2), 10.0), "allow");
    assert_eq!(
        talk.memory,
        Some(json!({"format": 1, "counters": {"budget": [[NOW, "0.1"], [NOW + 10, "0.2"]]}}))
    );
    for refused in [json!(1e-12), json!(-0.1), json!("0"), json!(1e30)] {
        assert_eq!(talk.pay("pay", refused, 20.0), "deny budget");
    }
    assert_eq!(
        talk.pay("pay", json!(0.1), -9999.0),
        "deny budget",
        "entries from the future count"
    );
    assert_eq!(talk.pay("pay", json!(0.1), 3599.5), "deny budget");
    assert_eq!(talk.pay("pay", json!(0.1), 3600.0), "allow");
    assert_eq!(
        talk.pay("tip", json!(0.11), 8000.0),
        "confirm budget",
        "the longer window still sees all three"
    );
    let confirmed = |amount: f64| {
        with(
            with(
                request("tip", json!({})),
                "envelope.payload.args.amount",
                json!(amount),
            ),
            "confirmed",
            json!(true),
        )
    };
    assert_eq!(talk.ask(confirmed(-1.0)), "deny budget");
    assert_eq!(talk.ask(confirmed(1.0)), "allow");
    assert_eq!(
        talk.pay("tip", json!(0), 8000.0),
        "confirm budget",
        "an approved call is charged"
    );
    assert_eq!(talk.pay("big", json!(12_345_678_901_u64), 0.0), "allow");
    assert_eq!(talk.pay("big", json!(0.12345679), 0.0), "deny args.amount");
    assert_eq!(talk.pay("big", json!(0.123456789), 0.0), "allow");
    let pings = [0.0, 1.0, 2.0, 61.0, 200.0].map(|later| talk.pay("ping", json!(0), later));
    assert_eq!(
        pings,
        ["allow", "allow", "deny limit", "allow", "deny limit#2"]
    );
    talk.holds_everywhere();
}

#[test]
fn merged_entries_never_let_more_through_and_do_expire() {
    let mut talk =
        Conversation::new(r#"skill "s" action "go" { effect stdout limit n: 200 per 1000s }"#);
    let (mut random, mut allowed, mut now) = (fastrand::Rng::with_seed(3), Vec::new(), 0.0);
    for _ in 0..1500 {
        now += f64::from(random.u8(0..6));
        if talk.pay("go", json!(0), now) == "allow" {
            allowed.push(now);
            assert!(allowed.iter().filter(|then| now - **then < 1000.0).count() <= 200);
        }
        assert!(
            talk.memory.as_ref().unwrap()["counters"]["n"]
                .as_array()
                .unwrap()
                .len()
                <= 64
        );
    }
    assert!(
        allowed.len() >= 750,
        "merging starved the counter: {} in {now} s",
        allowed.len()
    );
    talk.asked = talk.asked.split_off(1400);
    talk.holds_everywhere();
}

#[test]
fn events_move_the_phase_and_never_match_an_action() {
    let mut talk = Conversation::new(
        r#"skill "s" phases idle, test, done
        contract peers { require peer: envelope.sender_id == "agent" }
        action "start" { effect stdout on command, delegation from idle -> test }
        action "look" { effect stdout }
        on result "completed" { from test -> done }
        on result { from test -> idle }
        on cancel { from test, done -> idle }"#,
    );
    let action = |name: &str| request(name, json!({}));
    let typed = |request: Value, message: &str| with(request, "envelope.type", json!(message));
    let event = |message: &str, state: &str| {
        with(
            with(typed(action(""), message), "envelope.payload.action", None),
            "envelope.task_state",
            json!(state),
        )
    };
    let delegated = with(
        with(
            typed(action("start"), "delegation"),
            "envelope.context_id",
            json!("c"),
        ),
        "envelope.hop_count",
        json!(1),
    );
    let steps = [
        (event("cancel", "working"), "deny phase", None),
        (delegated, "allow", Some("test")),
        (action("start"), "deny phase", Some("test")),
        (action("look"), "allow", Some("test")),
        (typed(action("look"), "cancel"), "deny policy", Some("test")),
        (
            with(
                event("cancel", "working"),
                "envelope.sender_id",
                json!("guest"),
            ),
            "deny peer",
            Some("test"),
        ),
        (
            with(action("look"), "envelope.id", None),
            "deny envelope",
            Some("test"),
        ),
        (event("result", "failed"), "allow", Some("idle")),
        (action("start"), "allow", Some("test")),
        (event("result", "completed"), "allow", Some("done")),
        (
            event("task.progress", "working"),
            "deny policy",
            Some("done"),
        ),
    ];
    for (request, expected, phase) in steps {
        assert_eq!(talk.ask(request), expected);
        assert_eq!(
            talk.memory
                .as_ref()
                .and_then(|memory| memory["phase"].as_str()),
            phase
        );
    }
    let entries = vec![json!([1, "1"]); 65];
    for forged in [
        json!(7),
        json!({"phase": "gone"}),
        json!({"format": 2}),
        json!({"x": 1}),
        json!({"counters": {"n": [[1, "-1"]]}}),
        json!({"counters": {"n": entries}}),
    ] {
        talk.memory = Some(forged);
        assert_eq!(talk.ask(action("look")), "deny memory");
    }
    talk.holds_everywhere();
}
