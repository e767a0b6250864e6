//! Each operator at the edges where it turns from true to false.
#![allow(clippy::unwrap_used)]

use std::cmp::Ordering;

use skillguard_core::{Decimal, FlawKind, Key, Kind, TimeForm, Value, validate};

/// The value that the text spells. No text at all is an absent value.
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
        let found = Vec::from_iter(kinds.into_iter().filter(|kind| value.is(*kind)));
        assert_eq!(found, expected, "{text}");
        assert_eq!(value.exists(), !text.is_empty(), "{text}");
        match length {
            Some(length) => assert!(value.length().same(Value::Integer(length)), "{text}"),
            None => assert!(!value.length().exists(), "{text}"),
        }
    }
}

#[test]
fn numbers_are_ordered_exactly() {
    // The spellings in one row stand for the same number.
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
    let mut ranked = Vec::new();
    for (rank, spellings) in ascending.iter().enumerate() {
        ranked.extend(spellings.iter().map(|text| (rank, *text)));
    }
    for (left_rank, left) in &ranked {
        for (right_rank, right) in &ranked {
            assert_order(left, right, left_rank.cmp(right_rank));
        }
    }
}

/// Every operator that compares two numbers agrees on their order, in lists too.
fn assert_order(left_text: &str, right_text: &str, expected: Ordering) {
    let case = format!("{left_text} and {right_text}");
    let left = json(left_text);
    let right = json(right_text);
    assert_eq!(left.order(right), Some(expected), "{case}");
    assert_eq!(left.less_than(right), expected.is_lt(), "{case}");
    assert_eq!(left.at_most(right), expected.is_le(), "{case}");
    assert_eq!(left.same(right), expected.is_eq(), "{case}");
    let left_list = format!("[{left_text}]");
    let right_list = format!("[{right_text}]");
    let lists_are_same = json(&left_list).same(json(&right_list));
    assert_eq!(lists_are_same, expected.is_eq(), "{case}");
    assert_eq!(json(&left_list).includes(right), expected.is_eq(), "{case}");
}

#[test]
fn only_numbers_have_an_order() {
    for text in ["", "null", "\"1\"", "[1]", "true"] {
        assert!(!json(text).at_most(json("1")), "{text}");
        assert!(!json("1").at_most(json(text)), "{text}");
        assert!(!json(text).less_than(json("2")), "{text}");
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
    for left in all {
        for right in all {
            let case = format!("{left} and {right}");
            let is_same = left == right;
            let value = json(left);
            assert_eq!(value.same(json(right)), is_same, "{case}");
            let choices = [json("7"), json(right)];
            assert_eq!(value.same_as_any(&choices), is_same, "{case}");
            let holding_right = format!("[ 7, {right} ]");
            assert_eq!(json(&holding_right).includes(value), is_same, "{case}");
            let left_list = format!("[{left}]");
            let right_list = format!("[ {right} ]");
            assert_eq!(json(&left_list).same(json(&right_list)), is_same, "{case}");
        }
    }
}

#[test]
fn objects_are_the_same_whatever_their_order_and_spelling() {
    let plain = json(r#"{"a":1,"b":[],"c":3,"d":4}"#);
    assert!(plain.same(json(r#"{"d":4,"c":3,"\u0061":1.0,"b":[]}"#)));
}

#[test]
fn an_absent_value_is_the_same_as_nothing() {
    assert!(!Value::Absent.same(Value::Absent));
    assert!(!json("[null]").includes(Value::Absent));
}

#[test]
fn an_operator_is_false_on_a_kind_that_it_cannot_take() {
    assert!(!json("\"a\"").includes(json("\"a\"")));
    assert!(!json("1").is_text("1"));
    assert!(!json("1").under("/"));
    assert!(!json("1").like("*"));
    assert!(!json("1").host().exists());
}

#[test]
fn typed_values_are_the_same_as_their_json() {
    assert!(Value::Strings(&["a", "b"]).same(json(r#"["a","b"]"#)));
    assert!(Value::Float(0.5).same(json("0.5")));
}

#[test]
fn every_escape_is_decoded() {
    assert!(json(r#""\b\f\n\r\t\/\"\\\u00e9\ud83d\udd11""#).is_text("\u{8}\u{c}\n\r\t/\"\\é🔑"));
}

#[test]
fn an_objects_members_are_found_by_name() {
    let object = json(r#"{"a": 1, "b": {"c": 2}}"#);
    assert!(object.member("b").member("c").same(json("2")));
    assert!(!object.member("c").exists());
}

#[test]
fn a_stray_key_is_the_first_that_is_not_known() {
    let object = json(r#"{"a": 1, "b": {"c": 2}}"#);
    assert!(object.stray_key(|key| key.is_text("a")).is_text("b"));
    assert!(!object.stray_key(|_| true).exists());
}

#[test]
fn evidence_is_fresh_from_now_until_just_before_the_limit() {
    let form = TimeForm::EpochOrText;
    for (then, is_fresh, is_ahead) in [
        ("970", false, false),
        ("970.5", true, false),
        ("1000", true, false),
        ("1000.5", false, true),
        ("253402300799", false, true),
        // This is November 2023, in milliseconds.
        ("1700000000000", false, false),
        ("\"999\"", false, false),
        ("", false, false),
    ] {
        let value = json(then);
        assert_eq!(value.fresher_than(30.0, 1000.0, form), is_fresh, "{then}");
        assert_eq!(value.in_future(1000.0, form), is_ahead, "{then}");
    }
}

fn instant(text: &str) -> Option<f64> {
    Value::text(text).instant(TimeForm::EpochOrText)
}

#[test]
fn every_form_of_rfc_3339_is_a_timestamp() {
    for (text, seconds) in [
        ("1970-01-01T00:00:00Z", 0.0),
        ("0001-01-01t00:00:00z", -62_135_596_800.0),
        ("2000-02-29 23:59:60Z", 951_868_800.0),
        ("2100-03-01T00:00:00Z", 4_107_542_400.0),
        ("2026-12-31T01:02:03.125+05:30", 1_798_659_123.125),
        ("2027-01-15T00:15:00.5000000000001-07:45", 1_800_000_000.5),
    ] {
        assert_eq!(instant(text), Some(seconds), "{text}");
    }
}

#[test]
fn a_date_that_does_not_exist_is_no_timestamp() {
    for date in [
        "2026-00-10",
        "2026-13-01",
        "2026-01-00",
        "2026-04-31",
        "2026-02-29",
        "2100-02-29",
        "2026/01/01",
    ] {
        assert_eq!(instant(&format!("{date}T00:00:00Z")), None, "{date}");
    }
}

#[test]
fn a_malformed_time_is_no_timestamp() {
    for time in [
        "24:00:00Z",
        "00:60:00Z",
        "00:00:61Z",
        "00:00:00",
        "00:00:00.Z",
        "00:00:00Zx",
        "00:00:00+24:00",
        "00.00.00Z",
    ] {
        assert_eq!(instant(&format!("2026-01-01T{time}")), None, "{time}");
    }
}

#[test]
fn text_is_no_timestamp_where_only_epoch_seconds_are_taken() {
    let text = Value::text("1970-01-01T00:00:00Z");
    assert_eq!(text.instant(TimeForm::Epoch), None);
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
    for path in inside {
        assert!(Value::text(path).under("/srv/public"), "{path}");
    }
    for path in outside {
        assert!(!Value::text(path).under("/srv/public"), "{path}");
    }
}

#[test]
fn a_host_has_no_user_port_or_final_dot() {
    for (url, host) in [
        ("https://Bank.Example./a@evil.example", "bank.example"),
        ("git+ssh://u:p@x@a-b_c.example:22?q", "a-b_c.example"),
        ("http://[::1]:80#f", "[::1]"),
    ] {
        assert!(Value::text(url).host().is_text(host), "{url}");
    }
}

#[test]
fn two_hosts_are_the_same_whatever_their_case() {
    let upper = Value::text("http://A").host();
    assert!(upper.same(Value::text("http://a").host()));
}

#[test]
fn a_url_has_no_host_where_parsers_could_disagree() {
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
    for url in unclear {
        assert!(!Value::text(url).host().exists(), "{url}");
    }
}

#[test]
fn a_domain_is_that_of_the_one_address_in_a_text() {
    for mailbox in [
        "ann@acme.example",
        " Ann.O'Neil+tag@ACME.Example ",
        "<ann@acme.example>",
        "a=b?c@acme.example",
        "Änne Müller <ann@acme.example>",
        r#""Doe, Ann (desk)" <ann@acme.example>"#,
    ] {
        assert!(
            Value::text(mailbox).domain().is_text("acme.example"),
            "{mailbox}"
        );
    }
}

#[test]
fn a_text_has_no_domain_where_mail_programs_could_disagree() {
    for unclear in [
        "acme.example",
        "@acme.example",
        "ann@",
        "ann@acme.example.",
        "ann@acme..example",
        "ann@127.0.0.1",
        "ann@[::1]",
        "ann@äcme.example",
        "eve@evil.example,ann@acme.example",
        "eve@evil.example ann@acme.example",
        "eve@evil.example@acme.example",
        "eve@evil.example <ann@acme.example>",
        r#""eve@evil.example" <ann@acme.example>"#,
        r#""eve@evil.example"@acme.example"#,
        "eve, Ann <ann@acme.example>",
        "<ann@acme.example> <eve@evil.example>",
        "Ann <ann@acme.example",
        "ann@acme.example>",
        "ann@acme.example (eve@evil.example)",
        "ann@acme.example\nBcc: eve@evil.example",
        "Ann\r\n <ann@acme.example>",
        "eve%evil.example@acme.example",
        "evil.example!eve@acme.example",
        "<@evil.example:ann@acme.example>",
        "=?utf-8?q?eve=40evil.example=2c?= <ann@acme.example>",
    ] {
        assert!(!Value::text(unclear).domain().exists(), "{unclear}");
    }
}

#[test]
fn every_spelling_of_a_number_is_the_same_amount() {
    let twenty = Decimal::parse("20").unwrap();
    let expected = twenty.plus(Decimal::parse("5").unwrap());
    for value in [
        json("25"),
        json("2.5e+1"),
        json("250e-1"),
        Value::Integer(25),
        Value::Float(25.0),
    ] {
        assert_eq!(value.amount(), Some(expected), "{value:?}");
    }
}

#[test]
fn a_string_or_a_negative_or_enormous_number_is_no_amount() {
    for value in [
        json("-1"),
        json("\"1\""),
        Value::Integer(-1),
        json("1000000000000000000000000000.000000000"),
    ] {
        assert_eq!(value.amount(), None, "{value:?}");
    }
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

#[test]
fn a_whole_number_has_the_key_of_its_digits() {
    for digits in ["0", "7", "-7", "1234"] {
        assert_eq!(
            Key::of(json(digits)),
            Key::of(Value::text(digits)),
            "{digits}"
        );
    }
}
