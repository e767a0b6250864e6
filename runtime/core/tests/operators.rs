//! Each operator at the edges where it turns from true to false.
#![allow(clippy::unwrap_used)]

use std::cmp::Ordering::{Equal, Greater, Less};

use skillguard_core::{Decimal, FlawKind, Kind, TimeForm, Value, validate};

fn json(text: &str) -> Value<'_> {
    if text.is_empty() {
        Value::Absent
    } else {
        validate(text).unwrap()
    }
}

#[test]
fn each_value_has_its_kinds_and_its_length() {
    let kinds = [
        Kind::Bool,
        Kind::Number,
        Kind::Integer,
        Kind::String,
        Kind::List,
        Kind::Object,
    ];
    let cases: [(&str, &[Kind], Option<i64>); 14] = [
        ("", &[], None),
        ("null", &[], None),
        ("false", &[Kind::Bool], None),
        ("9", &[Kind::Number, Kind::Integer], None),
        ("-2.0", &[Kind::Number, Kind::Integer], None),
        ("-1e30", &[Kind::Number, Kind::Integer], None),
        ("1e30", &[Kind::Number, Kind::Integer], None),
        ("0.5", &[Kind::Number], None),
        ("1e999", &[], None),
        (r#""门\n\ud83d\udd11""#, &[Kind::String], Some(3)),
        ("[ ]", &[Kind::List], Some(0)),
        (r#"["a,\"b" , [1, {"c": "]"}],"d"]"#, &[Kind::List], Some(3)),
        (r#"["a" ,"b"]"#, &[Kind::List], Some(2)),
        (r#"{"a":{"b":1},"c":[2,3]}"#, &[Kind::Object], Some(2)),
    ];
    for (text, expected, length) in cases {
        let value = json(text);
        assert_eq!(
            Vec::from_iter(kinds.into_iter().filter(|kind| value.is(*kind))),
            expected,
            "{text}"
        );
        assert_eq!(
            (value.exists(), value.length().exists()),
            (!text.is_empty(), length.is_some()),
            "{text}"
        );
        assert!(
            length.is_none_or(|length| value.length().same(Value::Integer(length))),
            "{text}"
        );
    }
}

#[test]
fn numbers_are_ordered_exactly() {
    let ascending: [&[&str]; 20] = [
        &["-1e30"],
        &["-9223372036854777856"],
        &["-9223372036854775808", "-9.223372036854775808e18"],
        &["-9223372036854775807"],
        &["-2", "-2.0"],
        &["-1.5"],
        &["-0.5"],
        &["0", "-0", "-0.0", "0e5"],
        &["0.5", "5e-1"],
        &["1", "1.0"],
        &["12345678", "12345678.0"],
        &["12345678.5"],
        &["98765432109", "9.8765432109e10"],
        &["9007199254740992", "9007199254740992.0"],
        &["9007199254740993"],
        &["9999999999999999999"],
        &["18446744073709551614"],
        &["18446744073709551615"],
        &["18446744073709551616", "1.8446744073709551616e19"],
        &["99999999999999999999"],
    ];
    let ranked = || {
        ascending
            .iter()
            .enumerate()
            .flat_map(|(rank, same)| same.iter().map(move |text| (rank, *text)))
    };
    for ((left_rank, left), (right_rank, right)) in
        ranked().flat_map(|left| ranked().map(move |right| (left, right)))
    {
        let (expected, lists) = (
            left_rank.cmp(&right_rank),
            [left, right].map(|text| format!("[{text}]")),
        );
        let (left, right) = (json(left), json(right));
        assert_eq!(left.order(right), Some(expected), "{left:?} {right:?}");
        assert_eq!(
            (left.less_than(right), left.at_most(right)),
            (expected == Less, expected != Greater)
        );
        let sameness = [
            left.same(right),
            json(&lists[0]).same(json(&lists[1])),
            json(&lists[0]).includes(right),
        ];
        assert_eq!(sameness, [expected == Equal; 3], "{left:?} {right:?}");
    }
    for other in ["", "null", "\"1\"", "[1]", "true"].map(json) {
        assert!(
            !other.at_most(json("1")) && !json("1").at_most(other) && !other.less_than(json("2"))
        );
    }
}

#[test]
fn values_of_different_content_are_never_the_same() {
    let all = [
        "null",
        "true",
        "false",
        "1",
        "-1",
        "0.5",
        "\"1\"",
        "\"a\"",
        "\"\\n\"",
        "\"\\u0001\"",
        "\"\\u0002\"",
        "\"\\u0011\"",
        "\"\\\\n\"",
        "[]",
        "{}",
        "[[]]",
        "[1,2]",
        "[2,1]",
        "[12]",
        r#"["a","b"]"#,
        r#"["a\", \"b"]"#,
        r#"{"a":1}"#,
        r#"{"a":2}"#,
        r#"{"b":1}"#,
    ];
    for (left, right) in all
        .iter()
        .flat_map(|left| all.iter().map(move |right| (left, right)))
    {
        let lists = [
            format!("[{left}]"),
            format!("[ 7, {right} ]"),
            format!("[ {right} ]"),
        ];
        let (value, [own, longer, other]) = (json(left), lists.each_ref().map(|list| json(list)));
        let found = [
            value.same(json(right)),
            value.same_as_any(&[json("7"), json(right)]),
            longer.includes(value),
            own.same(other),
        ];
        assert_eq!(found, [left == right; 4], "{left} {right}");
    }
    assert!(
        json(r#"{"a":1,"b":[],"c":3,"d":4}"#).same(json(r#"{"d":4,"c":3,"\u0061":1.0,"b":[]}"#))
    );
    assert!(!Value::Absent.same(Value::Absent) && !json("[null]").includes(Value::Absent));
    assert!(!json("\"a\"").includes(json("\"a\"")) && !json("1").is_text("1"));
    assert!(
        Value::Strings(&["a", "b"]).same(json(r#"["a","b"]"#))
            && Value::Float(0.5).same(json("0.5"))
    );
    assert!(json(r#""\b\f\n\r\t\/\"\\\u00e9\ud83d\udd11""#).is_text("\u{8}\u{c}\n\r\t/\"\\é🔑"));
}

#[test]
fn an_objects_members_are_found_by_name() {
    let object = json(r#"{"a": 1, "b": {"c": 2}}"#);
    assert!(object.member("b").member("c").same(json("2")) && !object.member("c").exists());
    assert!(
        object.stray_key(|key| key.is_text("a")).is_text("b")
            && !object.stray_key(|_| true).exists()
    );
}

#[test]
fn evidence_is_fresh_from_now_until_just_before_the_limit() {
    for (then, is_fresh, is_ahead) in [
        ("970", false, false),
        ("970.5", true, false),
        ("1000", true, false),
        ("1000.5", false, true),
        ("\"999\"", false, false),
        ("", false, false),
    ] {
        let (value, form) = (json(then), TimeForm::EpochOrText);
        assert_eq!(
            (
                value.fresher_than(30.0, 1000.0, form),
                value.in_future(1000.0, form)
            ),
            (is_fresh, is_ahead),
            "{then}"
        );
    }
}

#[test]
fn timestamps_are_those_of_rfc_3339() {
    let instant = |text: &str| Value::text(text).instant(TimeForm::EpochOrText);
    let valid = [
        ("1970-01-01T00:00:00Z", 0.0),
        ("0001-01-01t00:00:00z", -62_135_596_800.0),
        ("2000-02-29 23:59:60Z", 951_868_800.0),
        ("2100-03-01T00:00:00Z", 4_107_542_400.0),
        ("2026-12-31T01:02:03.125+05:30", 1_798_659_123.125),
        ("2027-01-15T00:15:00.5000000000001-07:45", 1_800_000_000.5),
    ];
    valid
        .iter()
        .for_each(|(text, seconds)| assert_eq!(instant(text), Some(*seconds), "{text}"));
    let days = [
        "2026-00-10",
        "2026-13-01",
        "2026-01-00",
        "2026-04-31",
        "2026-02-29",
        "2100-02-29",
        "2026/01/01",
    ];
    let times = [
        "24:00:00Z",
        "00:60:00Z",
        "00:00:61Z",
        "00:00:00",
        "00:00:00.Z",
        "00:00:00Zx",
        "00:00:00+24:00",
        "00.00.00Z",
    ];
    let invalid = days
        .map(|day| format!("{day}T00:00:00Z"))
        .into_iter()
        .chain(times.map(|time| format!("2026-01-01T{time}")));
    invalid.for_each(|text| assert_eq!(instant(&text), None, "{text}"));
    assert_eq!(Value::text(valid[0].0).instant(TimeForm::Epoch), None);
}

#[test]
fn a_path_is_under_a_folder_only_after_its_dots_are_resolved() {
    let inside = [
        "/srv/public",
        "/srv/public/a/b",
        "//srv/./public//",
        "/srv/x/../public/a",
        "/../srv/public",
        "/srv/public/a/..",
    ];
    let outside = [
        "/srv",
        "/srv/public2",
        "/srv/public/..",
        "/srv/public/../x",
        "/x/srv/public",
        "/srv/x/public",
        "/x/public",
        "/srv/public/./..",
        "/srv/public//..",
        "srv/public",
        "xsrv/public",
        "/srv/public/\0",
        "",
    ];
    inside
        .iter()
        .for_each(|path| assert!(Value::text(path).under("/srv/public"), "{path}"));
    outside
        .iter()
        .for_each(|path| assert!(!Value::text(path).under("/srv/public"), "{path}"));
    assert!(!json("1").under("/") && !json("1").like("*") && !json("1").host().exists());
}

#[test]
fn a_url_has_a_host_only_where_all_parsers_agree() {
    let clear = [
        ("https://Bank.Example./a@evil.example", "bank.example"),
        ("git+ssh://u:p@x@a-b_c.example:22?q", "a-b_c.example"),
        ("http://[::1]:80#f", "[::1]"),
    ];
    clear
        .iter()
        .for_each(|(url, host)| assert!(Value::text(url).host().is_text(host), "{url}"));
    assert!(
        Value::text("http://A")
            .host()
            .same(Value::text("http://a").host())
    );
    let unclear = [
        "a.example",
        "1x://a.example",
        "http:/a.example",
        "http://",
        "http://a.example\\@b.example",
        "http://a b@c",
        "http://a..example",
        "http://a%2eb",
        "http://a:8x",
        "http://[::1",
        "http://[g]",
        "http://[::1x",
        "http://a[1]",
    ];
    unclear
        .iter()
        .for_each(|url| assert!(!Value::text(url).host().exists(), "{url}"));
}

#[test]
fn every_spelling_of_a_number_is_the_same_amount() {
    let amounts = [
        json("25"),
        json("2.5e+1"),
        json("250e-1"),
        Value::Integer(25),
        Value::Float(25.0),
    ]
    .map(Value::amount);
    assert_eq!(
        amounts,
        [Some(
            Decimal::parse("20")
                .unwrap()
                .plus(Decimal::parse("5").unwrap())
        ); 5]
    );
    let none = [
        json("-1"),
        json("\"1\""),
        Value::Integer(-1),
        json("1000000000000000000000000000.000000000"),
    ];
    assert_eq!(none.map(Value::amount), [None; 4]);
}

#[test]
fn a_flaw_has_its_kind_and_its_byte() {
    let too_deep = "[".repeat(65);
    for (text, kind, offset) in [
        (r#"{"a" 1}"#, FlawKind::NotJson, 4),
        (r#"{"a":1,"a":2}"#, FlawKind::RepeatedKey, 7),
        (r#""a\ud800\ue000""#, FlawKind::NotJson, 2),
        (&too_deep, FlawKind::TooDeep, 64),
    ] {
        let flaw = validate(text).unwrap_err();
        assert_eq!((flaw.kind, flaw.offset), (kind, offset), "{text}");
    }
}
