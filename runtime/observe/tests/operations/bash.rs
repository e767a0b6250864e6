//! Lines of which everything is known. Real Bash says which calls of `p` they make.

use std::process::Command;

use crate::support::{calls_of_p, check, has_unread_code};

fn calls_by_bash(line: &str) -> String {
    let stub = r#"exec 8>&1 >/dev/null; p() { local IFS='|'; printf '[%s] ' "$*" >&8; }"#;
    let mut bash = Command::new("bash");
    bash.args(["-c", &format!("{stub}\n{line}")]);
    let output = bash.env("HOME", "/home/ann").output().unwrap();
    String::from_utf8_lossy(&output.stdout).trim().to_owned()
}

#[track_caller]
fn check_against_bash(lines: &[&str]) {
    let calls = Vec::from_iter(lines.iter().map(|line| calls_by_bash(line)));
    let cases = lines.iter().copied().zip(calls.iter().map(String::as_str));
    let read = |line: &str| calls_of_p(line) + if has_unread_code(line) { " unread" } else { "" };
    check(read, &Vec::from_iter(cases));
}

#[test]
fn compound_commands() {
    check_against_bash(&[
        "set -- a b; for x; do p $x; done",
        "time ! p a",
        "function f { p a; }; f",
        "function f() { p a; }; f",
        "case x in x) p a;& y) p b;; esac",
        "case x in y) :;; x) p a;;& *) p b;; esac",
        "a[1]=x; p b",
    ]);
}

#[test]
fn double_parentheses_are_arithmetic_only_if_they_close_together() {
    check_against_bash(&[
        "((p + (1) + (2))); p a",
        "((p + \"1\" + '2')); p a",
        "((p a) | cat)",
        "((p '))') )",
        "((p \"'))\") )",
        r#"((p "\"))") )"#,
        r"((p \)); p b)",
        "((p $(echo a)); p b)",
        ": ${a[b[0]]} $[b[0]]; p a",
    ]);
}

#[test]
fn redirections() {
    check_against_bash(&[
        "p 2&>/dev/null",
        "p a &>/dev/null b",
        "p {my_fd}>/dev/null a",
        "p {a>/dev/null",
        "p {1}>/dev/null",
        "p a}>/dev/null",
        "p }>/dev/null",
        "p {a}",
        "a=1; { a=2; } 2>&1 >/dev/null </dev/null; p $a",
    ]);
}

#[test]
fn a_here_document_ends_at_its_delimiter() {
    check_against_bash(&[
        "cat <<\\E\n$(p no)\nE\np a",
        "cat <<\"a\\\"b\\c\"\np no\na\"b\\c\np a",
        "cat <<$'E'\np no\nE\np a",
        "cat <<$E\np no\n$E\np a",
        "cat <<-E\np no\n\t\tE\np a",
        "p \"$(cat <<END\nx\nEND)\"; p b",
        ": $(:); cat <<E\nE)\np no\nE\np a",
        "cat <<E\nx\\\nE\np no\nE\np a",
        "cat <<'E'\nx\\\nE\np a",
    ]);
}

#[test]
fn quotes_and_escapes() {
    check_against_bash(&[
        r#"p "a\b" "\$""#,
        "p \"$(cat <<E\n\"a\" \\\" 'b'\nE\n)\"",
        r"p `echo \$HOME`",
        r#"p `echo \"a\"`"#,
        r#"p "`echo \"a  b\"`""#,
        r#"p "`echo a\ \ b`""#,
        r#": "${x:-\$(p no)}" "${x:-'a'}""#,
        r#"p $'\a\b\n\v\f\r\e\\\'\"\?\u41\U42\103\q'"#,
        "p a[ a[b/c",
    ]);
}

#[test]
fn braces_and_tildes() {
    check_against_bash(&[
        "p {a,{b,c}d,e}f",
        "p {1..256}",
        &format!("p x{{{}}}", ["a"; 255].join(",")),
        "p {1..16}{1..16}",
        "p a=b=~ a=b:~ a=\"b\"c=~ =~",
        "a=~/b; export c=~/d; p $a $c",
    ]);
}

#[test]
fn arguments_and_arrays() {
    check_against_bash(&[
        "set -e ab cd; p $1 $2",
        "set -o pipefail +u -- -a; p \"$@\"",
        "set -- a b c; shift 2; p \"$@\"",
        "set -- a b; p \"$*\" \"x$@y\"",
        "set -- a b; c=\"$@\"; p \"$c\"",
        "a=(x y); a=z; p \"${a[@]}\"",
        "a=(x y); a+=(z); p \"${a[*]}\"",
        "b='c d'; export a=$b; p \"$a\"",
        "b='c d'; set -- a=$b; p \"$@\"",
        "set -- 'a b'; p $@",
        "b='c d'; p a=$b",
        "b='a=1 c=2'; export $b; p $c",
        "a=1; export a; p $a",
        "a=1; export -n a; p $a",
        "a=1; declare b=2; p $a",
        "a=1; unset -f a; p $a",
        "a=1; printf %s a; p $a",
        "a=1; trap 'b=2' EXIT; trap : DEBUG; p $a",
        "a=1; for i in x; do declare a=2; done; p $a",
        "a=1; f() { export a=2; }; f; p $a",
        "a=' b'; p x$a",
    ]);
}

#[test]
fn what_commands_print() {
    check_against_bash(&[
        "p \"$(echo -n a; echo b)\"",
        r#"p "$(printf '%%\n%s' a)""#,
        "p \"$(x=1; echo a)\"",
        "p \"$(echo a 2>/dev/null)\"",
    ]);
}
