//! The three back ends give the same bytes on random policies, and stay correct on hostile names.

use std::collections::BTreeSet;

use fastrand::Rng;
use serde_json::json;
use skillguard_emit::{Target, emit};

use crate::backends::{everywhere, policy_at, run_rust};
use crate::random::{self, HEADER};
use crate::support::{compiled, example, outcome, request, with};

const ACTIONS: usize = 150;

#[test]
fn random_policies_get_the_same_bytes_everywhere() {
    let mut random = Rng::with_seed(1);
    let mut source = format!(
        "{HEADER}contract peers {{ deny envelope.sender_id == \"guest\" }}\non cancel {{ from two -> one }}\n"
    );
    for number in 0..ACTIONS {
        let (args, paths) = match number % 3 {
            0 => (random::arguments(&mut random), ["state.a", "state.b"]),
            1 => ("args { v?: any }".to_owned(), ["state.a", "args.v"]),
            _ => (String::new(), ["state.a", "state.b"]),
        };
        let mut clauses: Vec<_> = (0..random.usize(0..3))
            .map(|_| random::clause(&mut random, &paths))
            .collect();
        clauses.extend((0..random.usize(0..3)).map(|_| random::contextual(&mut random).to_owned()));
        clauses
            .extend((number % 25 == 0).then(|| "use operator_lease(1m) else confirm".to_owned()));
        source += &format!(
            "action \"a{number}\" {{ effect stdout {args} {} {} }}\n",
            random::transition(&mut random),
            clauses.join("\n")
        );
    }
    let (values, memories) = (random::values(), random::memories());
    let requests: Vec<Vec<u8>> = (0..ACTIONS * 40)
        .map(|number| {
            let mut asked = request(&format!("a{}", number % ACTIONS), json!({}));
            for path in ["state.a", "state.b", "state.t", "envelope.payload.args.v"] {
                asked = with(asked, path, random.choice(&values).unwrap().clone());
            }
            asked = with(asked, "memory", random.choice(&memories).unwrap().clone());
            asked = with(
                asked,
                "holes.h",
                random
                    .choice([None, Some(json!("yes")), Some(json!("no")), Some(json!(1))])
                    .unwrap(),
            );
            asked = with(asked, "confirmed", json!(random.bool()));
            if number % 50 == 1 {
                asked = with(
                    with(asked, "envelope.payload.action", None),
                    "envelope.type",
                    json!("cancel"),
                );
            }
            let mut bytes = if random.bool() {
                format!("{asked:#}")
            } else {
                asked.to_string()
            }
            .replace("x@", "\\u0078@")
            .into_bytes();
            if random.u8(..) < 12 {
                let at = random.usize(..bytes.len());
                bytes[at] = random.u8(..);
            }
            bytes
        })
        .collect();
    let decisions = everywhere(&compiled(&source), &requests);
    let seen: BTreeSet<String> = decisions
        .iter()
        .flat_map(|decision| {
            outcome(decision)
                .split(' ')
                .map(str::to_owned)
                .collect::<Vec<_>>()
        })
        .collect();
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
        "s",
        "hole.h",
        "state.t",
        "state.lease.issuer",
    ] {
        assert!(seen.contains(word), "no decision had {word}");
    }
    assert!(
        decisions
            .iter()
            .any(|decision| decision.get("open_holes").is_some())
    );
}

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

pub fn hostile_policy() -> String {
    let spelled =
        HOSTILE.map(|text| skillguard_grammar::escape_misleading(&json!(text).to_string()));
    let mut source = format!("skill {} schema state {{ ... }}\n", spelled[0]);
    for text in &spelled {
        source += &format!(
            "/// */ `{{x}}` [a](b) <i>\naction {text} {{ effect stdout args {{ {text}?: string }} require {text}: state[{text}].k == {text} else confirm {text} }}\n"
        );
    }
    source
}

#[test]
fn names_and_strings_stay_text_in_generated_code() {
    let states = |text: &str| [json!({text: {"k": text}}), json!({text: {"k": 1}})];
    let requests: Vec<_> = HOSTILE
        .iter()
        .flat_map(|text| states(text).map(|state| request(text, state).to_string()))
        .collect();
    for (pair, text) in everywhere(&compiled(&hostile_policy()), &requests)
        .chunks(2)
        .zip(HOSTILE)
    {
        assert_eq!(
            (&pair[0]["verdict"], &pair[0]["action"]),
            (&json!("allow"), &json!(text))
        );
        assert_eq!(
            (&pair[1]["verdict"], &pair[1]["failed"][0]["id"]),
            (&json!("confirm"), &json!(text))
        );
    }
}

#[test]
fn a_policy_of_any_form_gives_a_crate_that_builds() {
    let sources = [
        r#"skill "1""#,
        r#"skill "门" schema state { o: { n: number } } action "go" { effect stdout require state.o != {} and state.o.n > 0 and len(envelope.payload) == 1 }"#,
    ];
    let request = [request("go", json!({"o": {"n": 1}})).to_string()];
    assert_eq!(
        sources.map(|source| outcome(&everywhere(&compiled(source), &request)[0])),
        ["deny policy", "allow"]
    );
}

#[test]
fn the_typed_api_decides_a_conversation() {
    let main = r#"
        use policy::request::{Action, Envelope, Holes, Lease, Payload, State};
        use policy::{Json, Request};

        fn main() {
            let lease = Lease { issuer: Some("treasurer"), grantee: Some("planner"), scope: Some(&["send"]), expires_at: Some(2e9) };
            let state = State { lease, balance_at: Some("2027-01-15T07:59:50Z"), balance: Some(900.0), payees: Some(&["acme"]) };
            let send = |to, amount| Action::Send { to, amount, memo: None };
            let mut memory = String::from("{}");
            for action in [send("acme", 1.0), Action::Quote, send("eve", 80.0), send("acme", f64::NAN), send("acme", 0.1)] {
                let envelope = Envelope {
                    id: "m", sender_id: "planner", recipient_id: Some("bank"), task_id: Some("t"),
                    payload: Payload { action: Some(action) }, ..Envelope::default()
                };
                let holes = Holes { purpose: Some("invoice") };
                let request = Request { envelope, state, now: 1.8e9, memory: Json::parse(&memory), holes, confirmed: false };
                let decision = policy::decide(&request);
                println!("{} {:?}", decision.verdict().name(), decision.failed().map(|failure| failure.id).collect::<Vec<_>>());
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
{"format":1,"phase":"idle","counters":{"hourly":[[1800000000,"1"]],"budget":[[1800000000,"0.1"]]}}
"#;
    assert_eq!(run_rust(&outputs, main, b"").stdout, expected);
}
