//! What each condition means, value by value, on every back end.

use serde_json::json;
use skillguard_format::Evaluator;

use crate::backends::{assert_everywhere, everywhere};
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

/// A request at time 1000. It is put together as text, since the spelling of a value is under test.
/// `state` is the members of the state, and `payload` any more of the payload's, after a comma.
fn request(action: &str, state: &str, payload: &str) -> String {
    let header = r#""id":"m","type":"command","sender_id":"a","recipient_id":"r","task_id":"t""#;
    let envelope = format!(r#"{{{header},"payload":{{"action":"{action}"{payload}}}}}"#);
    format!(r#"{{"envelope":{envelope},"now":1000,"state":{{{state}}}}}"#)
}

/// The members of the state that a case of [`CASES`] stands for.
fn state_members(condition: &str, values: &str) -> String {
    let first_key = if condition.contains("state.t") {
        "t"
    } else {
        "x"
    };
    let mut members = Vec::new();
    for (key, value) in [first_key, "y"].into_iter().zip(values.split(" ; ")) {
        if value != "-" {
            members.push(format!("\"{key}\":{value}"));
        }
    }
    members.join(",")
}

#[test]
fn conditions_hold_exactly_where_they_should() {
    let mut source = "skill \"s\" schema state { x?: any, y?: any, t?: timestamp }\n".to_owned();
    let mut requests = Vec::new();
    let mut expectations = Vec::new();
    for (number, (condition, holding, failing)) in CASES.iter().enumerate() {
        // Each condition is tried in both kinds of clause, which fail on opposite states.
        for (keyword, passing, denied) in
            [("require", holding, failing), ("deny", failing, holding)]
        {
            let action = format!("{keyword}{number}");
            let clause = format!("{keyword} c: {condition}");
            source += &format!("action \"{action}\" {{ effect stdout {clause} }}\n");
            for (states, expected) in [(passing, "allow"), (denied, "deny c")] {
                for values in *states {
                    requests.push(request(&action, &state_members(condition, values), ""));
                    expectations.push((expected, format!("{clause} on {values}")));
                }
            }
        }
    }
    let decisions = everywhere(&compiled(&source), &requests);
    for (decision, (expected, case)) in decisions.iter().zip(expectations) {
        assert_eq!(outcome(decision), expected, "{case}");
    }
}

const TYPED_ARGUMENTS: &str = r#"skill "s"
    action "pay" {
      effect stdout
      args {
        amount: number,
        n?: integer,
        mode?: "a" | "b",
        to?: [url],
        at?: { dir: path },
        ok?: bool | null,
      }
      require args.amount <= 100
    }
    action "open" { effect stdout args { amount?: number, ... } }
    action "untyped" { effect stdout }"#;

fn with_arguments(action: &str, args: &str) -> String {
    request(action, "", &format!(r#","args":{args}"#))
}

#[test]
fn arguments_are_checked_before_any_clause() {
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
    let cases = cases.map(|(action, args, expected)| (with_arguments(action, args), expected));
    assert_everywhere(&compiled(TYPED_ARGUMENTS), &cases);
}

#[test]
fn the_reason_for_a_mistyped_argument_names_its_type() {
    let mut evaluator = Evaluator::new(&compiled(TYPED_ARGUMENTS));
    let request = with_arguments("pay", r#"{"amount":"500"}"#);
    let decision = evaluator.decide(request.as_bytes());
    let reasons: Vec<_> = decision.failed().map(|failure| failure.reason).collect();
    assert_eq!(reasons, [r#"args.amount is "500" (needs number)"#]);
}

#[test]
fn the_strictest_failure_wins_and_holes_open_only_when_they_matter() {
    let policy = compiled(
        r#"skill "s" schema state { d: bool, r: bool, c: bool }
        hole why: ["a", "b"] "Why?"
        guard soft { require c: state.c == true }
        action "go" {
          effect stdout
          require d: state.d == true
          require r: state.r == true else replan
          use soft else confirm
          deny h: hole.why == "b" else confirm
        }"#,
    );
    // The keys of the state that are true, more members of the request, the outcome, and whether the
    // hole is open.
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
    let decisions = everywhere(&policy, &requests);
    for (decision, (truths, more, expected, is_open)) in decisions.iter().zip(cases) {
        let case = format!("{truths} with {more}");
        assert_eq!(outcome(decision), expected, "{case}");
        let open_holes = if is_open { json!(["why"]) } else { json!(null) };
        assert_eq!(decision["open_holes"], open_holes, "{case}");
    }
}

#[test]
fn a_reason_does_not_reveal_what_a_claim_is_compared_with() {
    let policy = compiled(
        r#"skill "s" schema state { pin: string }
        action "go" {
          effect stdout
          args { pin: string }
          require state.pin == args.pin
          deny state.pin exists
        }"#,
    );
    let mut evaluator = Evaluator::new(&policy);
    let request = request("go", r#""pin":"4711""#, r#","args":{"pin":"0"}"#);
    let (decision, json) = evaluator.decide_json(request.as_bytes());
    assert_eq!(decision.failed().count(), 2);
    assert!(!json.contains("4711"), "{json}");
}
