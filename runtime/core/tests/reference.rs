//! Holds the evaluator's own reader and operators against serde_json and naive versions.
#![allow(clippy::unwrap_used)]

use fastrand::Rng;
use serde_json::json;
use skillguard_core::{Decimal, FlawKind, Value, validate};

/// Fewer than `most` of these letters.
fn random_text(random: &mut Rng, letters: &[char], most: usize) -> String {
    let length = random.usize(..most);
    (0..length)
        .map(|_| random.choice(letters).unwrap())
        .collect()
}

fn random_json(random: &mut Rng, depth: u32) -> serde_json::Value {
    const LETTERS: [char; 9] = ['a', '"', '\\', '\n', ',', ']', '门', '🔑', '\u{7f}'];
    let text = |random: &mut Rng| random_text(random, &LETTERS, 12);
    // The first five choices are the values that hold no others.
    let choices = if depth == 0 { 5 } else { 8 };
    match random.u8(..choices) {
        0 => random
            .choice([json!(null), json!(true), json!(false)])
            .unwrap(),
        1 => json!(random.i64(..) >> random.u8(..64)),
        2 => json!((random.f64() - 0.5) * 10f64.powi(random.i32(-20..10))),
        3 | 4 => json!(text(random)),
        5 => (0..random.usize(..4))
            .map(|_| random_json(random, depth - 1))
            .collect(),
        _ => (0..random.usize(..4))
            .map(|_| (text(random), random_json(random, depth - 1)))
            .collect(),
    }
}

#[test]
fn the_reader_accepts_what_serde_json_accepts() {
    let mut random = Rng::with_seed(1);
    let mut accepted = 0;
    let pieces = [
        "\"", "\\", "\\u", "\\ud83d", "\\udd11", "{", "}", "[", "]", ",", ":", "0", "-", ".", "e",
        "E+", " ", "\t", "\u{c}", "\0", "null", "é",
    ];
    for _ in 0..60_000 {
        let mut text = random_json(&mut random, 3).to_string();
        for _ in 0..random.usize(..3) {
            let start = text.floor_char_boundary(random.usize(..=text.len()));
            let end = text.ceil_char_boundary(start + random.usize(..2));
            text.replace_range(start..end, random.choice(pieces).unwrap());
        }
        let theirs = serde_json::from_str::<serde_json::Value>(&text);
        match (validate(&text), theirs) {
            (Ok(ours), Ok(theirs)) => {
                let respelled = format!("{theirs:#}");
                assert!(ours.same(validate(&respelled).unwrap()), "{text}");
                accepted += 1;
            }
            (Ok(_), Err(error)) => assert!(
                error.to_string().contains("out of range"),
                "{text}: {error}"
            ),
            (Err(flaw), Ok(_)) => assert_eq!(flaw.kind, FlawKind::RepeatedKey, "{text}"),
            (Err(_), Err(_)) => {}
        }
    }
    assert!((20_000..50_000).contains(&accepted), "{accepted}");
}

#[test]
fn values_are_the_same_exactly_when_serde_json_says_so() {
    let mut random = Rng::with_seed(2);
    let values: Vec<_> = (0..300)
        .map(|_| random_json(&mut random, 2))
        .map(|value| (value.to_string(), value))
        .collect();
    for (left_text, left) in &values {
        for (right_text, right) in &values {
            let is_same = Value::json(left_text).same(Value::json(right_text));
            assert_eq!(is_same, left == right, "{left} and {right}");
        }
    }
}

#[test]
fn a_repeated_key_is_found_among_many_however_it_is_spelled() {
    let mut random = Rng::with_seed(3);
    for count in 1..70 {
        let mut members: Vec<_> = (0..count)
            .map(|number| format!("\"k{number}\":{{\"k0\":0}}"))
            .collect();
        random.shuffle(&mut members);
        let distinct = format!("{{{}}}", members.join(","));
        assert_eq!(validate(&distinct).err(), None, "{distinct}");

        let position = random.usize(..=count);
        members.insert(position, format!("\"\\u006b{}\":1", random.usize(..count)));
        let repeating = format!("{{{}}}", members.join(","));
        let flaw = validate(&repeating).unwrap_err();
        assert_eq!(flaw.kind, FlawKind::RepeatedKey, "{repeating}");
    }
}

#[test]
fn globs_match_as_a_backtracking_matcher_does() {
    fn naive(glob: &[char], text: &[char]) -> bool {
        match glob {
            [] => text.is_empty(),
            ['*', rest @ ..] => (0..=text.len()).any(|skipped| naive(rest, &text[skipped..])),
            ['?', rest @ ..] => !text.is_empty() && naive(rest, &text[1..]),
            ['\\', wanted, rest @ ..] | [wanted, rest @ ..] => {
                text.first() == Some(wanted) && naive(rest, &text[1..])
            }
        }
    }
    let mut random = Rng::with_seed(4);
    for _ in 0..50_000 {
        let glob = random_text(&mut random, &['a', '门', '*', '*', '?', '\\'], 7);
        let text = random_text(&mut random, &['a', 'a', '门', '*', '\\'], 7);
        let expected = naive(&Vec::from_iter(glob.chars()), &Vec::from_iter(text.chars()));
        assert_eq!(Value::text(&text).like(&glob), expected, "{glob} on {text}");
    }
}

#[test]
fn amounts_are_exact_to_nine_places_and_round_up_after() {
    let cases = [
        ("0.1", Some("0.1")),
        ("-0.0", Some("0")),
        ("1.5e3", Some("1500")),
        ("1E-9", Some("0.000000001")),
        ("1e-999999999999", Some("0.000000001")),
        ("0.30000000000000004", Some("0.300000001")),
        ("0e999999999999", Some("0")),
        (
            "100000000000000000000000007.25",
            Some("100000000000000000000000007.25"),
        ),
        ("1e27", None),
        ("-1e-30", None),
        ("", None),
        ("1e", None),
    ];
    for (text, expected) in cases {
        let written = Decimal::parse(text).map(|amount| {
            let mut out = String::new();
            amount.write(&mut out);
            out
        });
        assert_eq!(written.as_deref(), expected, "{text}");
    }
}
