//! `pattern` means what it does in ECMA-262.

use fastrand::Rng;
use serde_json::json;

use crate::Arguments;

fn with_pattern(pattern: &str) -> Arguments {
    Arguments::with_value(&json!({"type": "string", "pattern": pattern}))
}

#[test]
fn each_pattern_takes_one_string_and_refuses_another() {
    let mail = r"^(?!\.)(?!.*\.\.)[\w.+-]+@[a-z]+\.[a-z]{2,}$";
    for (pattern, fitting, unfit) in [
        ("b+", "abba", "a"),
        ("^a|c$", "xc", "ca"),
        ("^a$", "a", "a\n"),
        (r"^\d$", "7", "٧"),
        (r"^\w$", "_", "é"),
        (r"^\W$", "é", "_"),
        (r"^\s$", "\u{feff}", "\u{85}"),
        ("^.$", "🔑", "\r"),
        ("^[^]$", "\n", ""),
        ("^a[]?$", "a", "ab"),
        ("^[[a]+$", "[a", "]"),
        ("^[a&&b]+$", "a&b", "c"),
        (r"^[\w-.]+$", "a-.", "/"),
        (r"^[+-\d]+$", "+-1", ","),
        (r"^[^\D]$", "1", "a"),
        (r"\bcat\b", "écat", "cats"),
        (r"^\cJ\x41\u0042\u{43}\/$", "\nABC/", "ABC/"),
        (r"^\p{Lu}\P{Letter}$", "É1", "é1"),
        (
            "^(?<year>[0-9]{4})-(?P<month>[0-9]{2})$",
            "2027-01",
            "27-01",
        ),
        (r"^(?=.*\d)(?=.*[a-z]).{4,}$", "ab12", "abcd"),
        (mail, "a.b@acme.example", "a..b@acme.example"),
        (mail, "a@acme.example", ".a@acme.example"),
    ] {
        let mut arguments = with_pattern(pattern);
        assert_eq!(arguments.warnings(), "", "{pattern}");
        assert!(arguments.allows(json!({"v": fitting})), "{pattern}");
        assert!(!arguments.allows(json!({"v": unfit})), "{pattern}");
    }
}

#[test]
fn a_pattern_that_no_small_automaton_can_check_is_warned_of() {
    let nested = "(".repeat(2000) + &")".repeat(2000);
    for pattern in [
        "a(?=b)",
        "(?<!a)b",
        "^(?!a)b|c",
        "(?i)a",
        r"\Aa",
        r"a\B",
        "(a",
        "a)",
        "[a",
        "a.{40}b",
        &nested,
    ] {
        let warnings = with_pattern(pattern).warnings();
        assert!(warnings.contains("`pattern`"), "{pattern}");
    }
}

#[test]
fn a_pattern_that_makes_other_engines_backtrack_decides_a_long_string() {
    let mut arguments = with_pattern("^(a+)+$");
    assert!(!arguments.allows(json!({"v": "a".repeat(500_000) + "b"})));
}

fn random_expression(random: &mut Rng, depth: u32) -> String {
    let atoms = [
        "a", "b", "é", ".", "[a-c]", "[^a]", r"\d", r"\W", r"\b", "^", "$",
    ];
    if depth == 0 {
        return random.choice(atoms).unwrap().to_owned();
    }
    let first = random_expression(random, depth - 1);
    let second = random_expression(random, depth - 1);
    match random.u8(0..4) {
        0 => format!("({first}|{second})"),
        1 => format!(
            "({first}){}",
            random.choice(["*", "+", "?", "{2}", "*?"]).unwrap()
        ),
        _ => first + &second,
    }
}

#[test]
fn random_patterns_agree_with_another_engine() {
    let mut random = Rng::with_seed(1);
    let mut matches = 0;
    for _ in 0..150 {
        let pattern = random_expression(&mut random, 3);
        let other_engine = regex_lite::Regex::new(&pattern).unwrap();
        let mut arguments = with_pattern(&pattern);
        for _ in 0..40 {
            let letters = (0..random.usize(0..6)).map(|_| random.choice(['a', 'b', 'é', '1', ' ']));
            let text: String = letters.flatten().collect();
            let is_match = other_engine.is_match(&text);
            assert_eq!(
                arguments.allows(json!({"v": text})),
                is_match,
                "{pattern} on {text:?}"
            );
            matches += usize::from(is_match);
        }
    }
    assert!((1000..5000).contains(&matches), "{matches}");
}
