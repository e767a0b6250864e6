//! `program` lines, and the calls of a guarded program that no binding takes.

use skillguard_judge::Call;

use crate::support::{calls_of_line, check_under, check_verdicts, check_view, compiled};

#[test]
fn a_line_guards_its_program_even_with_no_binding() {
    check_verdicts(
        r#"program "git|mkfs*" else deny except "git log ..." program "curl" else deny"#,
        &[
            ("git push", "deny"),
            ("git log", "allow"),
            ("mkfs.ext4 a", "deny"),
            ("curl h.example", "deny"),
            ("ls", "allow"),
        ],
    );
}

#[test]
fn a_line_for_a_script_or_for_curl_speaks_of_its_bindings() {
    let policy = r#"action "a" { ~ script "scripts/ship.sh" "go ..." http POST "https://h.example/a" }
        program "ship.sh" else deny program "git" else deny
        program "curl" else deny except "PUT https://h.example/b", "curl -X PATCH ...""#;
    check_verdicts(
        policy,
        &[
            ("scripts/ship.sh stop", "deny"),
            ("other/ship.sh stop", "allow"),
            ("git push", "deny"),
            ("curl -X DELETE h.example/b", "deny"),
            ("launcher curl -X DELETE h.example/b", "confirm"),
            ("curl -X DELETE \"$(q h.example)/b\"", "confirm"),
            ("curl -X PUT h.example/b", "allow"),
            ("curl -X DELETE other.example", "allow"),
        ],
    );
}

#[test]
fn a_star_is_for_each_program_that_nothing_else_names() {
    let policy = r#"action "a" { ~ script "scripts/ship.sh" "..." command "t go" http POST "https://h.example/a" }
        program "git" else pass program "*" else deny except "ls ...""#;
    check_verdicts(
        policy,
        &[
            ("rm a", "deny"),
            ("cd a; echo; ls -l; git push; t go", "allow"),
            ("git push; rm a", "deny"),
            ("t go; rm a", "deny"),
            ("./echo", "deny"),
            ("bash SHIP", "allow"),
            ("bash SHIP; bash -c :", "deny"),
            ("sudo t go", "deny"),
            ("wget --post-data a=1 h.example/a", "allow"),
            ("wget --post-data a=1 h.example/b", "deny"),
            ("git -c core.pager=less log", "allow"),
            ("\"$X\"", "confirm"),
            ("if (", "confirm"),
            ("git -c \"a=$X\" log; eval \"$X\"", "deny"),
        ],
    );
}

#[test]
fn a_call_with_no_binding_comes_with_the_pattern_of_just_itself() {
    let policy = compiled(r#"program "git" else deny deny http POST "https://h.example/**""#);
    let pattern = |line: &str| {
        calls_of_line(&policy, line)
            .remove(0)
            .exception
            .unwrap_or_default()
    };
    check_view(
        pattern,
        &[
            ("/bin/git add 'a*'", r"git add a\*"),
            ("git commit -m 'a b'", ""),
            ("git add '{a}'", ""),
            ("git add ...", ""),
            ("curl -X POST h.example/a", "POST https://h.example/a"),
            ("curl -X POST 'h.example/a?b'", ""),
        ],
    );
}

#[test]
fn calls_keep_the_order_of_the_line() {
    let policy = compiled(
        r#"action "a" { ~ command "t" } program "git" else deny deny r: command "rm ..." deny d: deletes "/b""#,
    );
    check_under(
        &policy,
        &[("t; git; t; rm /b", "a{} git:deny a{} r:deny d:deny")],
    );
}

#[test]
fn a_question_about_a_guess_hides_no_denial_of_the_same_command() {
    check_verdicts(
        r#"deny command "rm ...""#,
        &[("bash -c 'launcher rm a; rm b'", "deny")],
    );
}

#[test]
fn a_name_that_may_be_the_program_is_asked_about() {
    check_verdicts(
        r#"program "wallet" else deny"#,
        &[
            ("python3 -m wallet.cli", "confirm"),
            ("wallet.cli", "allow"),
            ("bash wallet", "confirm"),
            ("bash bin/wallet", "deny"),
            ("$(echo wallet | sort).a", "confirm"),
        ],
    );
}

#[test]
fn a_path_that_may_be_the_script_is_asked_about() {
    check_verdicts(
        r#"deny script "scripts/ship.sh""#,
        &[
            ("cd /srv; launcher scripts/ship.sh", "confirm"),
            ("cd /srv; launcher other/ship.sh", "allow"),
            ("launcher /scripts/ship.sh", "allow"),
            ("cd /srv; launcher ./", "allow"),
            ("launcher scripts.ship", "confirm"),
            ("cd /srv; launcher ship", "allow"),
            ("scripts.ship", "allow"),
        ],
    );
}

#[test]
fn only_the_call_of_a_short_rule_is_ruled() {
    let policy =
        compiled(r#"action "a" { ~ command "t" } program "git" else deny deny command "rm ...""#);
    let calls = calls_of_line(&policy, "t; git; rm");
    assert_eq!(
        Vec::from_iter(calls.iter().map(Call::is_ruled)),
        [false, false, true]
    );
}
