//! Seeded policies over every construct, and values that sit on their edges.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::NOW;

/// The declarations that the statements below rely on.
pub const HEADER: &str = r#"skill "random"
schema state { a?: any, b?: any, t?: timestamp, lease?: any }
phases one, two
hole h: ["yes", "no"] "Well?"
"#;

const CONSTANTS: [&str; 11] = [
    r#""x""#,
    r#""x@a.example""#,
    r#""/srv/a""#,
    "0",
    "1",
    "2.5",
    "true",
    "null",
    "[]",
    r#"["x"]"#,
    "{ k: 1 }",
];
const NUMBERS: [&str; 4] = ["0", "1", "2", "2.5"];
const GLOBS: [&str; 5] = ["*@a.example", "x*", "*", "?*.example", "x"];
const FOLDERS: [&str; 3] = ["/srv", "/srv/a", "/"];
const TESTS_OF_HOST: [&str; 4] = [
    r#"== "a.example""#,
    r#"!= "b.example""#,
    r#"like "*.example""#,
    "exists",
];

/// Values on and around the constants that conditions use. `None` is absent.
pub fn values() -> Vec<Option<Value>> {
    let scalars = json!([
        null,
        true,
        false,
        -1,
        0,
        0.5,
        1,
        2,
        2.25,
        2.5,
        3,
        NOW + 5,
        NOW - 5,
        NOW - 45,
        NOW - 500,
        "2027-01-15T07:59:55Z"
    ]);
    let strings = json!([
        "",
        "x",
        "yz",
        "x@a.example",
        "Y <y@B.example>",
        "/srv/a",
        "/srv/b/c",
        "/srv/../etc",
        "https://a.example/x",
        "https://x@b.example"
    ]);
    let lists = json!([
        [],
        ["x"],
        [1],
        ["x", "x"],
        [1, "x"],
        [0, 2.5, 3],
        ["x@a.example", "/srv/a"],
        [{"k": 1}],
        [["x"]]
    ]);
    let objects = json!([{}, {"k": 1}, {"k": "x", "j": 1}]);
    let mut values = Vec::new();
    for group in [scalars, strings, lists, objects] {
        values.extend(group.as_array().unwrap().iter().cloned().map(Some));
    }
    values.push(None);
    values
}

/// One of the choices.
pub fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// A condition on untyped `paths`, with others inside it up to `depth` deep.
pub fn condition(random: &mut Rng, paths: &[&str], depth: u32) -> String {
    let p = pick(random, paths);
    let q = pick(random, paths);
    let constant = pick(random, &CONSTANTS);
    let other = pick(random, &CONSTANTS);
    let number = pick(random, &NUMBERS);
    let order = pick(random, &["<", "<=", ">", ">="]);
    let equality = pick(random, &["==", "!="]);
    let membership = pick(random, &["in", "not in"]);
    // The forms from 17 on have other conditions inside them.
    let forms = if depth == 0 { 17 } else { 24 };
    match random.u8(0..forms) {
        0 | 1 => format!("{p} {equality} {constant}"),
        2 => format!("{p} {membership} [{constant}, {other}]"),
        3 => format!("{p} includes {constant}"),
        4 => format!("{p} {order} {number}"),
        5 => format!("{p} {equality} {q}"),
        6 => format!("{p} {membership} {q}"),
        7 => format!("{p} {order} {q}"),
        8 => format!("{p} fresher_than {}", pick(random, &["30s", "1m"])),
        9 => format!("{p} {}", pick(random, &["in_future", "exists", "absent"])),
        10 => {
            let operator = pick(random, &["like", "not like"]);
            format!("{p} {operator} {:?}", pick(random, &GLOBS))
        }
        11 => format!("{p} under {:?}", pick(random, &FOLDERS)),
        12 => {
            let function = pick(random, &["host", "domain"]);
            format!("{function}({p}) {}", pick(random, &TESTS_OF_HOST))
        }
        13 => format!("len({p}) {order} {number}"),
        14 => format!("len({p}) {equality} {q}"),
        15 => format!("{p}.k {equality} {constant}"),
        16 => format!("{constant} {membership} {p}"),
        17 | 18 if !paths.contains(&"i") => {
            let body = condition(random, &["i", "i", q], depth - 1);
            format!("all i in {p} {{ {body} }}")
        }
        form => {
            let operator = if form <= 20 { "and" } else { "or" };
            let left = condition(random, paths, depth - 1);
            let right = condition(random, paths, depth - 1);
            format!("({left} {operator} {right})")
        }
    }
}

/// A `require` or a `deny` on untyped `paths`, perhaps with an `else`.
pub fn clause(random: &mut Rng, paths: &[&str]) -> String {
    let endings = ["", "", "", " else confirm", " else replan \"try again\""];
    let otherwise = pick(random, &endings);
    let keyword = pick(random, &["require", "require", "deny"]);
    format!("{keyword} {}{otherwise}", condition(random, paths, 2))
}

/// A statement that reads a hole, the phase, a counter, a text timestamp or the envelope.
pub fn contextual(random: &mut Rng) -> &'static str {
    let statements = [
        r#"require hole.h == "yes""#,
        r#"deny hole.h == "yes" else confirm"#,
        r#"require hole.h != "no" or state.a exists else replan"#,
        "confirm \"sure?\"",
        "limit n: 1 per 1m",
        "limit n: 2 per 1m else confirm",
        "limit s: sum(state.a) <= 2.5 per 1m",
        "limit s: sum(state.a) <= 3 per 1m else replan",
        "limit k: 1 per 1m by state.a",
        "limit k: 2 per 1m by state.a else confirm",
        "limit ks: sum(state.a) <= 3 per 1m by envelope.sender_id",
        "require state.t fresher_than 30s",
        "deny state.t in_future",
        "require state.a == envelope.sender_id",
        "require envelope.type == \"command\"",
    ];
    pick(random, &statements)
}

/// An `args` statement that declares `v`.
pub fn arguments(random: &mut Rng) -> String {
    let types = [
        "any",
        "any",
        "string",
        "number",
        "integer",
        "bool",
        "url",
        "path",
        r#""x" | 1"#,
        "[string]",
        "[any]",
        "{ k: number }",
        "{ k?: any, ... }",
    ];
    let optional = pick(random, &["", "?"]);
    let of_type = pick(random, &types);
    let others = pick(random, &["", "", ", ..."]);
    format!("args {{ v{optional}: {of_type}{others} }}")
}

/// A `from` statement, or nothing.
pub fn transition(random: &mut Rng) -> &'static str {
    let statements = [
        "",
        "",
        "from one -> two",
        "from one, two -> two",
        "from two",
        "from one -> two on success",
        "from one else confirm",
        "from two -> one else replan \"wait\"",
        "from two -> one on success else confirm",
    ];
    pick(random, &statements)
}

/// No memory, and one for each phase, with the counters that [`contextual`] uses.
pub fn memories() -> [Option<Value>; 3] {
    let counters = |count: &str| json!({"n": [[NOW - 1, count]], "s": [[NOW - 1, count]]});
    let keys = |phase: &str, count: &str| {
        let counters = json!({"k": [[NOW - 1, count]], "ks": [[NOW - 1, count]]});
        let record = json!({"used": NOW, "phase": phase, "until": NOW + 59, "counters": counters});
        let stale = json!({"until": NOW, "counters": counters});
        json!({key("agent"): record, key("4"): record, key("x"): record, key("1"): stale})
    };
    let pending = json!({"task": key("t1"), "to": "two"});
    [
        None,
        Some(json!({"phase": "two", "counters": counters("1"), "keys": keys("one", "2")})),
        Some(
            json!({"phase": "one", "pending": pending, "counters": counters("2"), "keys": keys("two", "1")}),
        ),
    ]
}

/// The key under which memory keeps a value.
pub fn key(value: &str) -> String {
    skillguard_hosts::digest(value)[..32].to_owned()
}
