//! Seeded policies over every construct, and values that sit on their edges.

use fastrand::Rng;
use serde_json::{Value, json};

use crate::support::NOW;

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

/// `None` is absent.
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
        "y@b.example",
        "/srv/a",
        "/srv/b/c",
        "/srv/../etc",
        "https://a.example/x",
        "https://x@b.example"
    ]);
    let containers = json!([[], ["x"], [1], ["x", "x"], [1, "x"], [0, 2.5, 3], ["x@a.example", "/srv/a"], [{"k": 1}], [["x"]], {}, {"k": 1}, {"k": "x", "j": 1}]);
    [scalars, strings, containers]
        .into_iter()
        .flat_map(|list| list.as_array().unwrap().clone())
        .map(Some)
        .chain([None])
        .collect()
}

pub fn pick<'a>(random: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// A condition on untyped `paths`.
pub fn condition(random: &mut Rng, paths: &[&str], depth: u32) -> String {
    let (p, q) = (pick(random, paths), pick(random, paths));
    let (constant, other, number) = (
        pick(random, &CONSTANTS),
        pick(random, &CONSTANTS),
        pick(random, &NUMBERS),
    );
    let (order, equality, membership) = (
        pick(random, &["<", "<=", ">", ">="]),
        pick(random, &["==", "!="]),
        pick(random, &["in", "not in"]),
    );
    match random.u8(0..if depth == 0 { 17 } else { 24 }) {
        0 | 1 => format!("{p} {equality} {constant}"),
        2 => format!("{p} {membership} [{constant}, {other}]"),
        3 => format!("{p} includes {constant}"),
        4 => format!("{p} {order} {number}"),
        5 => format!("{p} {equality} {q}"),
        6 => format!("{p} {membership} {q}"),
        7 => format!("{p} {order} {q}"),
        8 => format!("{p} fresher_than {}", pick(random, &["30s", "1m"])),
        9 => format!("{p} {}", pick(random, &["in_future", "exists", "absent"])),
        10 => format!(
            "{p} {} {}",
            pick(random, &["like", "not like"]),
            pick(
                random,
                &[
                    r#""*@a.example""#,
                    r#""x*""#,
                    r#""*""#,
                    r#""?*.example""#,
                    r#""x""#
                ]
            )
        ),
        11 => format!(
            "{p} under {}",
            pick(random, &[r#""/srv""#, r#""/srv/a""#, r#""/""#])
        ),
        12 => format!(
            "host({p}) {}",
            pick(
                random,
                &[
                    r#"== "a.example""#,
                    r#"!= "b.example""#,
                    r#"like "*.example""#,
                    "exists"
                ]
            )
        ),
        13 => format!("len({p}) {order} {number}"),
        14 => format!("len({p}) {equality} {q}"),
        15 => format!("{p}.k {equality} {constant}"),
        16 => format!("{constant} {membership} {p}"),
        17 | 18 if !paths.contains(&"i") => {
            format!(
                "all i in {p} {{ {} }}",
                condition(random, &["i", "i", q], depth - 1)
            )
        }
        17..=20 => {
            format!(
                "({} and {})",
                condition(random, paths, depth - 1),
                condition(random, paths, depth - 1)
            )
        }
        _ => format!(
            "({} or {})",
            condition(random, paths, depth - 1),
            condition(random, paths, depth - 1)
        ),
    }
}

pub fn clause(random: &mut Rng, paths: &[&str]) -> String {
    let otherwise = pick(
        random,
        &["", "", "", " else confirm", " else replan \"try again\""],
    );
    format!(
        "{} {}{otherwise}",
        pick(random, &["require", "require", "deny"]),
        condition(random, paths, 2)
    )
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
        "require state.t fresher_than 30s",
        "deny state.t in_future",
        "require state.a == envelope.sender_id",
        "require envelope.type == \"command\"",
    ];
    pick(random, &statements)
}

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
    format!(
        "args {{ v{}: {}{} }}",
        pick(random, &["", "?"]),
        pick(random, &types),
        pick(random, &["", "", ", ..."])
    )
}

pub fn transition(random: &mut Rng) -> &'static str {
    pick(
        random,
        &[
            "",
            "",
            "from one -> two",
            "from one, two -> two",
            "from two",
        ],
    )
}

pub fn memories() -> [Option<Value>; 3] {
    let counters = |count: &str| json!({"n": [[NOW - 1, count]], "s": [[NOW - 1, count]]});
    [
        None,
        Some(json!({"phase": "two", "counters": counters("1")})),
        Some(json!({"phase": "one", "counters": counters("2")})),
    ]
}
