//! What is too deep or too much work to read.

use skillguard_observe::{Kind, ToolCall};

use crate::support::observe;

#[test]
fn what_is_too_deep_or_too_much_work_is_left_unread() {
    let lines = [
        "echo $(".repeat(2000),
        "{ ".repeat(2000),
        "${a:-".repeat(2000),
        "eval ".repeat(2000),
        "sudo ".repeat(2000),
        "a[ ) ".repeat(50_000),
        format!("a=b; {}", "a=$a$a; ".repeat(99)),
        format!("launcher {}", "cat ".repeat(100_000)),
        format!(
            "{}p{}",
            "for a in {1..2}; do b=$b$b$b$b.; ".repeat(9),
            "; done".repeat(9)
        ),
        format!(
            "a() {{ :; }}; {}",
            "a() { b; b; }; b() { a; a; a; a; a; a; a; a; }; a; ".repeat(2000)
        ),
    ];
    for line in lines {
        let observation = observe(&line);
        assert!(observation.exceeds_limits, "{}", &line[..30]);
        let last = observation.operations.last().map(|last| &last.kind);
        assert!(matches!(last, Some(Kind::Evaluate(_))), "{}", &line[..30]);
    }
    assert!(!observe(&"true && ".repeat(5000)).exceeds_limits);
}

#[test]
fn the_parsers_limit_counts_even_where_the_walk_has_none() {
    // Since `a` is set, the walk does not go into its default.
    let deep = format!("a=1; : {}a{}; p", "${a:-".repeat(70), "}".repeat(70));
    for line in [format!(": `{deep}`"), format!("bash -c '{deep}'"), deep] {
        assert!(observe(&line).exceeds_limits, "{line}");
    }
}

#[test]
fn a_command_of_more_than_a_mebibyte_is_refused() {
    for (length, is_read) in [(1 << 20, true), ((1 << 20) + 1, false)] {
        let call = ToolCall {
            command: Some("a".repeat(length)),
            ..ToolCall::default()
        };
        assert_eq!(call.check_size().is_ok(), is_read, "{length}");
    }
}
