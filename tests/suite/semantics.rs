//! What each condition means, value by value, on every back end.

use crate::backends::everywhere;
use crate::support::{compiled, outcome};

/// A condition on `state.x` and `state.y`, then states on which it holds and states on which it does
/// not. A state is `x`'s JSON, or `x ; y`; `-` is absent.
const CASES: &[(&str, &[&str], &[&str])] = &[
    (
        r#"state.x == "41""#,
        &[r#""41""#, r#""\u0034\u0031""#],
        &["41", "-", "null", r#""41 ""#, r#"["41"]"#],
    ),
    (
        "state.x == 1",
        &["1", "1.0", "1e0", "10E-1"],
        &["true", r#""1""#, "1.0000001", "-1"],
    ),
    (
        "state.x == 0",
        &["-0", "0.0", "-0.0"],
        &["false", "null", "-"],
    ),
    (
        "state.x == 9007199254740993",
        &["9007199254740993"],
        &[
            "9007199254740992.0",
            "9007199254740992",
            "9007199254740993.0",
        ],
    ),
    (
        "state.x == 9007199254740992.0",
        &["9007199254740992"],
        &["9007199254740993"],
    ),
    (
        "state.x > 9007199254740992.0",
        &["9007199254740993", "1e999"],
        &["9007199254740992", "-1e999"],
    ),
    (
        "state.x < 18446744073709551616.0",
        &["18446744073709551615", "-9223372036854775808"],
        &["18446744073709551616"],
    ),
    ("state.x == null", &["null"], &["-", "0", r#""""#]),
    (
        r#"state.x == "é""#,
        &[r#""é""#, r#""\u00e9""#],
        &[r#""e\u0301""#, r#""É""#],
    ),
    (
        r#"state.x == "🔑""#,
        &[r#""\ud83d\udd11""#],
        &[r#""\\ud83d\\udd11""#],
    ),
    (
        r#"state.x == { a: [1, "b"], c: null }"#,
        &[r#"{"c":null, "\u0061":[1.0, "b"]}"#],
        &[r#"{"a":["b",1],"c":null}"#, r#"{"a":[1,"b"]}"#],
    ),
    (
        r#"state.x != "eu""#,
        &[r#""us""#, "41", "null"],
        &["-", r#""eu""#],
    ),
    (
        r#"state.x in ["a", 2]"#,
        &[r#""a""#, "2.0"],
        &["-", r#""2""#, r#"["a"]"#],
    ),
    (
        r#"state.x not in ["a", 2]"#,
        &["null", "3", "{}"],
        &["-", "2"],
    ),
    (
        r#"state.x includes "a""#,
        &[r#"[[], {"k":"]"}, "\"", "a"]"#],
        &[r#""a""#, r#"[["a"]]"#, r#"{"a":1}"#, "[]", "[ ]", "-"],
    ),
    (
        "state.x <= 100",
        &["100", "-5", "99.5"],
        &[r#""500""#, r#""5""#, "100.01", "null", "[1]", "-"],
    ),
    ("100 >= state.x", &["100"], &["101"]),
    (
        "state.x == state.y",
        &["1 ; 1.0", "null ; null", "[1,[2]] ; [1, [2]]"],
        &["- ; -", "null ; -", "[[1],2] ; [1,[2]]", r#"[1,2] ; [12]"#],
    ),
    (
        "state.x != state.y",
        &["1 ; true"],
        &["- ; 1", "1 ; -", "1 ; 1"],
    ),
    (
        "state.x in state.y",
        &["1 ; [1]", r#"{"a":1} ; [0, {"a":1.0}]"#],
        &["1 ; 1", "- ; [null]", "1 ; -"],
    ),
    (
        "state.x not in state.y",
        &["1 ; []", "1 ; [2]"],
        &["1 ; -", r#"1 ; "2""#, "- ; []", "1 ; [1]"],
    ),
    (
        "state.x < state.y",
        &["1 ; 1.5"],
        &["1 ; 1", r#""a" ; "b""#, "- ; 1"],
    ),
    (
        "state.x fresher_than 30s",
        &["1000", "970.5"],
        &[
            "970",
            "1000.5",
            r#""1000""#,
            r#""1970-01-01T00:16:39Z""#,
            "-",
            "true",
        ],
    ),
    ("state.x fresher_than 500ms", &["999.75"], &["999.5"]),
    ("state.x in_future", &["1000.5"], &["1000", "-"]),
    (
        "state.t fresher_than 30s",
        &[
            r#""1970-01-01T00:16:39Z""#,
            r#""1970-01-01t02:16:39.123456+02:00""#,
            r#""1969-12-31T23:16:39-01:00""#,
            "999",
        ],
        &[
            r#""1970-01-01T00:16:39""#,
            r#""1970-01-01T00:16:41Z""#,
            r#""1969-11-62T00:16:39Z""#,
            r#""1970-01-01T00:16:39.Z""#,
            r#""999""#,
        ],
    ),
    (
        "state.t in_future",
        &[r#""2024-02-29T00:00:00Z""#, r#""2016-12-31T23:59:60Z""#],
        &[
            r#""2023-02-29T00:00:00Z""#,
            r#""2100-02-29T00:00:00Z""#,
            r#""2024-13-01T00:00:00Z""#,
        ],
    ),
    ("state.x exists", &["null", "false"], &["-"]),
    (
        "state.x.k absent",
        &["-", "1", "{}", r#"[{"k":1}]"#],
        &[r#"{"k":null}"#],
    ),
    (
        r#"state.x like "*@acme.com""#,
        &[r#""a@acme.com""#, r#""@acme.com""#],
        &[
            r#""a@acme.com.evil""#,
            r#""a@acme.com\n""#,
            r#""a@ACME.com""#,
            "1",
        ],
    ),
    (
        r#"state.x like "a?c\\**z""#,
        &[r#""a门c*z""#, r#""abc*zzz""#],
        &[r#""ac*z""#, r#""abcdz""#],
    ),
    (
        r#"state.x not like "a*""#,
        &[r#""b""#, r#""""#],
        &[r#""ab""#, "1", "-"],
    ),
    (
        r#"state.x under "/srv/./data/""#,
        &[
            r#""/srv/data""#,
            r#""/srv//data/./a""#,
            r#""/../srv/x/../data/a/..""#,
            r#""\/srv\/data\/a""#,
        ],
        &[
            r#""/srv/data/../../etc""#,
            r#""/srv/database""#,
            r#""srv/data/a""#,
            r#""/srv/data/..""#,
            r#""/x/data/../../srv""#,
            r#""/srv/data/\u0000""#,
        ],
    ),
    (
        r#"host(state.x) == "evil.example""#,
        &[
            r#""https://acme.com@evil.example/""#,
            r#""HTTP://u:p@EVIL.Example.:8080?x""#,
            r#""https:\/\/evil.example#@acme.com""#,
        ],
        &[
            r#""https://evil.example@acme.com""#,
            r#""https://acme.com/@evil.example""#,
            r#""evil.example""#,
        ],
    ),
    (
        "host(state.x) exists",
        &[r#""http://[::1]:80/""#, r#""ftp://a_b.c""#],
        &[
            r#""https://acme.com\\@evil.example""#,
            r#""https://ev%69l.example""#,
            r#""https://ｅvil.example""#,
            r#""https://a..b""#,
            r#""https://a:b""#,
            r#""file:///etc""#,
            r#""https://a\t.b""#,
        ],
    ),
    (
        "len(state.x) == 2",
        &[r#""门🔑""#, "[[1,2,3], 4]", r#"{"a":1,"b":2}"#],
        &["2", r#""abc""#, "-"],
    ),
    (
        "all i in state.x { i.n > 0 and i.n <= state.y }",
        &["[] ; -", r#"[{"n":1},{"n":2}] ; 2"#],
        &[r#"[{"n":1},{"n":3}] ; 2"#, "[1] ; 2", "{} ; 2", "- ; 2"],
    ),
    (
        "all i in state.x { i in state.y }",
        &["[1, 2] ; [2, 1.0]"],
        &["[1, 3] ; [2, 1]", "[1] ; 1"],
    ),
    (
        "state.x == 1 or state.x == 2 and state.y == 3",
        &["1 ; 0", "2 ; 3"],
        &["2 ; 0"],
    ),
    (
        "(state.x == 1 or state.x == 2) and state.y == 3",
        &["1 ; 3"],
        &["1 ; 0"],
    ),
];

fn request(action: &str, state: &str, payload: &str) -> String {
    let envelope = format!(
        r#"{{"id":"m","type":"command","sender_id":"a","recipient_id":"r","task_id":"t","payload":{{"action":"{action}"{payload}}}}}"#
    );
    format!(r#"{{"envelope":{envelope},"now":1000,"state":{{{state}}}}}"#)
}

#[test]
fn conditions_hold_exactly_where_they_should() {
    let mut source = "skill \"s\" schema state { x?: any, y?: any, t?: timestamp }\n".to_owned();
    let mut cases = Vec::new();
    for (number, (condition, holding, failing)) in CASES.iter().enumerate() {
        source += &format!(
            "action \"r{number}\" {{ effect stdout require c: {condition} }}\naction \"d{number}\" {{ effect stdout deny c: {condition} }}\n"
        );
        for (values, holds) in holding
            .iter()
            .map(|values| (values, true))
            .chain(failing.iter().map(|values| (values, false)))
        {
            let keys = if condition.contains("state.t") {
                ["t", "y"]
            } else {
                ["x", "y"]
            };
            let members = keys
                .iter()
                .zip(values.split(" ; "))
                .filter(|(_, value)| *value != "-")
                .map(|(key, value)| format!("\"{key}\":{value}"));
            let state = members.collect::<Vec<_>>().join(",");
            cases.push((
                request(&format!("r{number}"), &state, ""),
                holds,
                format!("require {condition} on {values}"),
            ));
            cases.push((
                request(&format!("d{number}"), &state, ""),
                !holds,
                format!("deny {condition} on {values}"),
            ));
        }
    }
    let decisions = everywhere(
        &compiled(&source),
        &cases
            .iter()
            .map(|(request, ..)| request)
            .collect::<Vec<_>>(),
    );
    for (decision, (_, allowed, about)) in decisions.iter().zip(&cases) {
        assert_eq!(
            outcome(decision),
            if *allowed { "allow" } else { "deny c" },
            "{about}"
        );
    }
}

#[test]
fn arguments_are_checked_before_any_clause() {
    let policy = compiled(
        r#"skill "s"
        action "pay" { effect stdout args { amount: number, n?: integer, mode?: "a" | "b", to?: [url], at?: { dir: path }, ok?: bool | null } require args.amount <= 100 }
        action "open" { effect stdout args { amount?: number, ... } }
        action "untyped" { effect stdout }"#,
    );
    let cases = [
        (
            "pay",
            r#"{"amount":100,"n":2.0,"mode":"b","to":["https://a.example"],"at":{"dir":"/"},"ok":null}"#,
            "allow",
        ),
        ("pay", r#"{"amount":500}"#, "deny args.amount"),
        ("pay", r#"{"amount":"500"}"#, "deny args"),
        ("pay", r#"{"amount":-1e999}"#, "deny args"),
        ("pay", "{}", "deny args"),
        ("pay", "[]", "deny args"),
        ("pay", r#"{"amount":1,"force":true}"#, "deny args"),
        ("pay", r#"{"amount":1,"n":0.5}"#, "deny args"),
        ("pay", r#"{"amount":1,"n":null}"#, "deny args"),
        ("pay", r#"{"amount":1,"mode":"c"}"#, "deny args"),
        (
            "pay",
            r#"{"amount":1,"to":["https://a.example","a.example"]}"#,
            "deny args",
        ),
        ("pay", r#"{"amount":1,"at":{"dir":"etc"}}"#, "deny args"),
        ("pay", r#"{"amount":1,"at":{"dir":"/","x":1}}"#, "deny args"),
        ("pay", r#"{"amount":1,"amount":500}"#, "deny request"),
        ("open", r#"{"force":true}"#, "allow"),
        ("open", r#"{"amount":"1"}"#, "deny args"),
        ("untyped", "7", "allow"),
    ];
    let decisions = everywhere(
        &policy,
        &cases.map(|(action, args, _)| request(action, "", &format!(r#","args":{args}"#))),
    );
    assert_eq!(
        decisions.iter().map(outcome).collect::<Vec<_>>(),
        cases.map(|(.., expected)| expected)
    );
    assert_eq!(
        decisions[2]["failed"][0]["reason"],
        r#"args.amount is "500" (needs number)"#
    );
}

#[test]
fn the_strictest_failure_wins_and_holes_open_only_when_they_matter() {
    let policy = compiled(
        r#"skill "s" schema state { d: bool, r: bool, c: bool }
        hole why: ["a", "b"] "Why?"
        guard soft { require c: state.c == true }
        action "go" { effect stdout require d: state.d == true require r: state.r == true else replan use soft else confirm deny h: hole.why == "b" else confirm }"#,
    );
    let cases = [
        ("d,r,c", r#""holes":{"why":"a"}"#, "allow", false),
        ("d,r", r#""holes":{"why":"b"}"#, "confirm c h", false),
        (
            "d,r",
            r#""holes":{"why":"b"},"confirmed":true"#,
            "allow",
            false,
        ),
        (
            "d,r",
            r#""holes":{"why":"b"},"confirmed":"true""#,
            "confirm c h",
            false,
        ),
        ("d", r#""holes":{"why":"a"}"#, "replan r c", false),
        (
            "d",
            r#""holes":{"why":"a"},"confirmed":true"#,
            "replan r",
            false,
        ),
        ("c", r#""holes":{"why":"a"}"#, "deny d r", false),
        ("d,r", r#""holes":{}"#, "deny c h", true),
        ("d,r,c", r#""confirmed":true"#, "deny h", true),
        ("d,c", r#""holes":{}"#, "deny r h", false),
        (
            "d,r,c",
            r#""holes":{"why":"z"},"confirmed":true"#,
            "deny h",
            false,
        ),
    ];
    let requests = cases.map(|(truths, more, ..)| {
        let state: Vec<_> = truths
            .split(',')
            .map(|key| format!("\"{key}\":true"))
            .collect();
        request("go", &state.join(","), "").replacen('{', &format!("{{{more},"), 1)
    });
    for (decision, (.., expected, open)) in everywhere(&policy, &requests).iter().zip(cases) {
        assert_eq!(outcome(decision), expected);
        assert_eq!(
            decision.get("open_holes"),
            open.then_some(&serde_json::json!(["why"])),
            "{decision}"
        );
    }
}

#[test]
fn a_reason_does_not_reveal_what_a_claim_is_compared_with() {
    let policy = compiled(
        r#"skill "s" schema state { pin: string } action "go" { effect stdout args { pin: string } require state.pin == args.pin deny state.pin exists }"#,
    );
    let mut evaluator = skillguard_format::Evaluator::new(&policy);
    let request = request("go", r#""pin":"4711""#, r#","args":{"pin":"0"}"#);
    let (decision, json) = evaluator.decide_json(request.as_bytes());
    assert_eq!(decision.failed().count(), 2);
    assert!(!json.contains("4711"), "{json}");
}
