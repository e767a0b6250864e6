//! The three back ends give the same bytes on random policies, and stay correct on hostile names.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::{Value, json};
use skillguard_emit::{Target, emit};

use crate::backends::{assert_everywhere, everywhere, policy_at, run_rust};
use crate::random::{self, HEADER, pick};
use crate::support::{Folder, compiled, example, outcome, request, with};

/// How many actions the random policy has.
const ACTIONS: usize = 150;

/// The source of the action `a<number>`.
fn random_action(random: &mut Rng, number: usize) -> String {
    let (args, paths) = match number % 3 {
        0 => (random::arguments(random), ["state.a", "state.b"]),
        1 => ("args { v?: any }".to_owned(), ["state.a", "args.v"]),
        _ => (String::new(), ["state.a", "state.b"]),
    };
    let mut clauses = Vec::new();
    for _ in 0..random.usize(0..3) {
        clauses.push(random::clause(random, &paths));
    }
    for _ in 0..random.usize(0..3) {
        clauses.push(random::contextual(random).to_owned());
    }
    if number.is_multiple_of(25) {
        clauses.push("use operator_lease(1m) else confirm".to_owned());
    }
    let transition = random::transition(random);
    let clauses = clauses.join("\n");
    format!("action \"a{number}\" {{ effect stdout {args} {transition} {clauses} }}\n")
}

/// A request for one of the actions, or now and then an event. A few have one byte damaged.
fn random_request(random: &mut Rng, number: usize) -> Vec<u8> {
    let mut asked = request(&format!("a{}", number % ACTIONS), json!({}));
    let values = random::values();
    for path in ["state.a", "state.b", "state.t", "envelope.payload.args.v"] {
        asked = with(asked, path, random.choice(&values).unwrap().clone());
    }
    asked = with(asked, "memory", random.choice(random::memories()).unwrap());
    let answers = [None, Some(json!("yes")), Some(json!("no")), Some(json!(1))];
    asked = with(asked, "holes.h", random.choice(answers).unwrap());
    asked = with(asked, "confirmed", json!(random.bool()));
    asked = with(
        asked,
        "envelope.task_id",
        random
            .choice([None, Some(json!("t1")), Some(json!("t1"))])
            .unwrap(),
    );
    if number % 50 == 2 {
        let ending = json!({"type": "result", "sender_id": pick(random, &["host", "agent"]), "recipient_id": "agent", "task_id": "t1", "task_state": pick(random, &["completed", "failed"]), "id": "m2", "payload": {}});
        asked = with(asked, "envelope", ending);
    }
    if number % 50 == 1 {
        asked = with(asked, "envelope.payload.action", None);
        asked = with(asked, "envelope.type", json!("cancel"));
    }
    let text = if random.bool() {
        format!("{asked:#}")
    } else {
        asked.to_string()
    };
    let mut bytes = text.replace("x@", "\\u0078@").into_bytes();
    if random.u8(..) < 12 {
        let at = random.usize(..bytes.len());
        bytes[at] = random.u8(..);
    }
    bytes
}

#[test]
fn random_policies_get_the_same_bytes_everywhere() {
    check_random_policy(HEADER.to_owned(), 1);
}

#[test]
fn random_policies_with_keyed_phases_get_the_same_bytes_everywhere() {
    check_random_policy(
        HEADER.replace("phases one, two", "phases one, two by state.b"),
        2,
    );
}

/// Adds random actions to `source`, and has every back end decide random requests.
fn check_random_policy(mut source: String, seed: u64) {
    let mut random = Rng::with_seed(seed);
    source += "contract peers { deny envelope.sender_id == \"guest\" }\n";
    source += "on cancel { from two -> one }\n";
    for number in 0..ACTIONS {
        source += &random_action(&mut random, number);
    }
    let requests: Vec<Vec<u8>> = (0..ACTIONS * 40)
        .map(|number| random_request(&mut random, number))
        .collect();
    let decisions = everywhere(&compiled(&source), &requests);

    // Agreement means little unless every verdict and every kind of failure came up.
    let mut seen = BTreeSet::new();
    for decision in &decisions {
        seen.extend(outcome(decision).split(' ').map(str::to_owned));
    }
    for word in [
        "allow",
        "confirm",
        "replan",
        "deny",
        "request",
        "envelope",
        "policy",
        "args",
        "phase",
        "n",
        "k",
        "s",
        "hole.h",
        "state.t",
        "state.lease.issuer",
    ] {
        assert!(seen.contains(word), "no decision had {word}");
    }
    let has_open_hole = |decision: &Value| decision.get("open_holes").is_some();
    assert!(decisions.iter().any(has_open_hole));
}

/// Names that would break out of a string, a comment or a path, or clash with other names, if a
/// back end pasted them in.
pub const HOSTILE: [&str; 14] = [
    "a\"); panic!(\"",
    "*/ } fn x() { /*",
    "{x} {{y}} \\ \\u{41}",
    "line\nbreak\r// \u{2028}\u{202e}\0",
    "```\ncompile_error!()\n```",
    "../../escape",
    "self",
    "Self",
    "type",
    "门",
    "",
    "check",
    "Send",
    "send",
];

/// A policy with each of [`HOSTILE`] as an action, an argument, a label, a key and a message.
pub fn hostile_policy() -> String {
    let spelled =
        HOSTILE.map(|text| skillguard_grammar::escape_misleading(&json!(text).to_string()));
    let mut source = format!("skill {} schema state {{ ... }}\n", spelled[0]);
    for text in &spelled {
        source += &format!(
            "/// */ `{{x}}` [a](b) <i>
action {text} {{
  effect stdout
  args {{ {text}?: string }}
  require {text}: state[{text}].k == {text} else confirm {text}
}}
"
        );
    }
    source
}

#[test]
fn names_and_strings_stay_text_in_generated_code() {
    let mut requests = Vec::new();
    for text in HOSTILE {
        requests.push(request(text, json!({text: {"k": text}})).to_string());
        requests.push(request(text, json!({text: {"k": 1}})).to_string());
    }
    let decisions = everywhere(&compiled(&hostile_policy()), &requests);
    let (pairs, _) = decisions.as_chunks();
    for ([passing, failing], text) in pairs.iter().zip(HOSTILE) {
        assert_eq!(passing["verdict"], "allow", "{text:?}");
        assert_eq!(passing["action"], text);
        assert_eq!(failing["verdict"], "confirm", "{text:?}");
        assert_eq!(failing["failed"][0]["id"], text);
    }
}

#[test]
fn a_policy_with_no_rule_and_a_number_for_a_name_gives_a_crate_that_builds() {
    let asked = request("go", json!({})).to_string();
    assert_everywhere(&compiled(r#"skill "1""#), &[(asked, "deny policy")]);
}

#[test]
fn a_policy_that_reads_whole_objects_gives_a_crate_that_builds() {
    let policy = compiled(
        r#"skill "门"
        schema state { o: { n: number } }
        action "go" {
          effect stdout
          require state.o != {} and state.o.n > 0 and len(envelope.payload) == 1
        }"#,
    );
    let asked = request("go", json!({"o": {"n": 1}})).to_string();
    assert_everywhere(&policy, &[(asked, "allow")]);
}

#[test]
fn a_pattern_is_checked_alike_everywhere() {
    let word = json!({"type": "string", "pattern": "^(?!x)\\p{Ll}+\\d?$"});
    let schema = json!({"properties": {"v": {"type": "array", "items": word}}}).to_string();
    let policy = r#"skill "s" action "go" { effect stdout args "s.json" }"#;
    let skill = Folder::new(&[("policy.skillguard", policy), ("s.json", &schema)]);
    let cases = [
        ("é1", "allow"),
        ("ab", "allow"),
        ("xa", "deny args"),
        ("É", "deny args"),
    ];
    let cases = cases.map(|(text, expected)| {
        let asked = with(
            request("go", json!({})),
            "envelope.payload.args.v",
            json!([text]),
        );
        (asked.to_string().replace("ab", "\\u0061b"), expected)
    });
    assert_everywhere(&policy_at(&skill.path("")), &cases);
}

#[test]
fn the_typed_api_decides_a_conversation() {
    let main = r#"
        use policy::request::{Action, Envelope, Holes, Lease, Payload, State};
        use policy::{Json, Request};

        fn main() {
            let lease = Lease {
                issuer: Some("treasurer"),
                grantee: Some("planner"),
                scope: Some(&["send"]),
                expires_at: Some(2e9),
            };
            let state = State {
                lease,
                balance_at: Some("2027-01-15T07:59:50Z"),
                balance: Some(900.0),
                payees: Some(&["acme"]),
            };
            let send = |to, amount| Action::Send { to, amount, memo: None };
            let mut memory = String::from("{}");
            for action in [
                send("acme", 1.0),
                Action::Quote,
                send("eve", 80.0),
                send("acme", f64::NAN),
                send("acme", 0.1),
            ] {
                let envelope = Envelope {
                    id: "m",
                    sender_id: "planner",
                    recipient_id: Some("bank"),
                    task_id: Some("t"),
                    payload: Payload { action: Some(action) },
                    ..Envelope::default()
                };
                let request = Request {
                    envelope,
                    state,
                    now: 1.8e9,
                    memory: Json::parse(&memory),
                    holes: Holes { purpose: Some("invoice") },
                    confirmed: false,
                };
                let unanswered = Request { holes: Holes::default(), ..request };
                let timeless = Request { now: -1.0, ..request };
                for request in [&request, &unanswered, &timeless] {
                    let lazy = policy::decide_lazily(request);
                    let full = policy::decide(request);
                    assert_eq!((lazy.verdict(), lazy.memory()), (full.verdict(), full.memory()));
                    assert_eq!(lazy.explain(), full);
                }
                let decision = policy::decide(&request);
                let ids: Vec<_> = decision.failed().map(|failure| failure.id).collect();
                println!("{} {ids:?}", decision.verdict().name());
                memory = decision.memory().unwrap().to_owned();
            }
            println!("{memory}");
        }"#;
    let outputs = emit(&policy_at(&example("wallet")), &[Target::Rust]).unwrap();
    let expected = r#"deny ["phase"]
allow []
replan ["payee", "small"]
deny ["args"]
allow []
{"format":1,"counters":{"hourly":[[1800000000,"1"]],"budget":[[1800000000,"0.1"]]}}
"#;
    assert_eq!(run_rust(&outputs, main, b"").stdout, expected);
}
