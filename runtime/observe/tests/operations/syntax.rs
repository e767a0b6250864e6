//! What the parser makes of unusual or broken syntax.

use crate::support::{calls_of_p, check, check_all, has_unread_code};

#[test]
fn a_line_with_a_syntax_error_counts_as_unread() {
    let lines = [
        "for 1 in a; do :; done",
        "(p a",
        "if p a; then :",
        "echo `(`",
        "p a >",
        "p ${}",
        "p 'a",
        "p a\0b",
    ];
    check_all(has_unread_code, true, &lines);
}

#[test]
fn the_commands_around_a_syntax_error_are_found() {
    check(calls_of_p, &[("done p a", "[a]"), (") p a", "[a]")]);
}

#[test]
fn code_for_a_plain_shell_is_unread_if_only_bash_has_its_syntax() {
    let for_sh = |code: &str| has_unread_code(&format!("sh <<'E'\n{code}\nE"));
    let of_bash = [
        "((p))",
        "[[ a ]]",
        "p $'a'",
        "p $[1]",
        "p `p {a,b}`",
        "p &>/dev/null",
    ];
    check_all(for_sh, true, &of_bash);
    check_all(for_sh, false, &["p \"a$\" $a \"$a\"", "p a,b}", "p `q`"]);
}

#[test]
fn a_coprocess_has_a_name_only_before_a_compound_command() {
    for line in [
        "coproc job { p a; }",
        "coproc job ( p a )",
        "coproc { p a; }",
        "coproc if { p a; }; then :; fi",
    ] {
        assert_eq!(calls_of_p(line), "[a] background", "{line}");
        assert!(!has_unread_code(line), "{line}");
    }
}

#[test]
fn rare_forms_keep_their_commands_and_their_words() {
    check(
        calls_of_p,
        &[
            ("for ((i = 0; i < $(p a); i++)); do :; done", "[a] loop"),
            ("time -f %e p a", "[a]"),
            ("1=a p b", "[b]?"),
            ("p @(a|(b)) c", "[…|c]"),
            ("p $'\\cA' $'\\0' $'\\xe9'", "[…|…|…]"),
        ],
    );
    check_all(has_unread_code, false, &["declare a=(b c)", "p !(a)"]);
}

#[test]
fn the_first_line_ends_where_a_prompt_would_come_back() {
    let lines = [
        ("a b # c\nd\n", "a b"),
        ("a |\n b \\\n c\nd\n", "a |\n b \\\n c"),
        ("a 'b\nc' &\nd\n", "a 'b\nc' &"),
        ("a <<E\nb\nE\nd\n", "a <<E\nb\nE\n"),
        ("for a in b; do\n c\ndone\nd\n", "for a in b; do\n c\ndone"),
    ];
    for (text, command) in lines {
        let line = skillguard_observe::first_line(text);
        assert_eq!((&text[..line.end], &text[line.next..]), (command, "d\n"));
        assert!(!line.has_syntax_error, "{text}");
    }
}

#[test]
fn a_first_line_that_is_cut_short_has_a_syntax_error() {
    let has_error = |text: &str| skillguard_observe::first_line(text).has_syntax_error;
    check_all(has_error, true, &["a )\n", "a 'b"]);
}
