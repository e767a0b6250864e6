//! Which programs a line starts, how surely, and in which setting.

use skillguard_observe::{Kind, Lookup, Word};

use crate::support::{calls_of_p, check, check_all, has_unread_code, observe};

#[test]
fn each_command_has_its_setting() {
    check(
        calls_of_p,
        &[
            ("p a & p b", "[a] background [b]"),
            ("p a; sleep 9; p b", "[a] [b] wait"),
            ("for x in a b; do p $x; done", "[a] [b]"),
            ("for x in *.txt; do p \"$x\"; done", "[….txt] loop"),
            ("for ((i = 0; i < 3; i++)); do p; done", "[] loop"),
            ("time { p a; }; time for x in b; do p $x; done", "[a] [b]"),
            ("f() { p \"$@\"; }; f a; f b", "[a] [b]"),
            ("f() { p a; }", "[a] loop background"),
            ("f() { p a; f; }; f", "[a] [a] loop"),
            ("trap 'p a' EXIT", "[a] loop background"),
            ("trap '$c a' EXIT; c=p", "[a]? loop background"),
            ("q | xargs p a", "[a|…] loop"),
            ("q | xargs -I% p a% b", "[a…|b] loop"),
            ("find . -exec p {} \\;", "[…] loop"),
            ("coproc p a", "[a] background"),
            ("setsid p a", "[a] background"),
        ],
    );
}

#[test]
fn a_known_launcher_runs_its_command() {
    for line in [
        "sudo -Eu root env A=1 nice -n5 timeout -k 1 9 p a",
        "uv -q --directory web run --with x --color=never p a",
        "npm --silent x -- p@2 a",
        "npm exec -c 'p a'",
        "bash -eo pipefail -lc 'p \"$1\"' name a",
        "bash -c '\"$@\"' _ p a",
        "echo 'p a' | sh",
        "bash <<EOF\np a\nEOF",
        "env -S 'p a'",
        "command -- eval p a",
        "/usr/bin/time -f %e p a",
        "SUDO.EXE p a",
        "case x in x) p a ;; esac",
        "[[ -n $(p a) && x < y ]]",
        "cat <<EOF\n`p a`\nEOF",
        "echo \"${x:-'$(p a)'}\"",
        "p a\nif (",
    ] {
        assert_eq!(calls_of_p(line), "[a]", "{line}");
    }
}

#[test]
fn an_unknown_program_may_run_any_of_its_words() {
    for line in [
        "launcher p a",
        "launcher run --quiet -- p a",
        "$P a",
        "launcher <<< 'p a'",
        "$LAUNCHER p a",
        "env $(cat .env) p a",
        "sudo --new-option echo p a",
        "launcher sudo bash -c 'p a'",
        "launcher 'cd web && p a'",
        "launcher --run='other p a'",
        "ssh host 'p a'",
        "docker exec box p a",
        "snap run p a",
        "gh codespace ssh -- p a",
        "git -c alias.x='!p a' x",
        "GIT_SSH_COMMAND='p a' git fetch",
        "./echo p a",
        "cmd.exe /c p a",
    ] {
        // Several guesses may find the same command.
        let calls = calls_of_p(line);
        assert!(
            calls.split(' ').all(|call| call == "[a]?"),
            "{line}: {calls}"
        );
    }
}

#[test]
fn words_that_are_data_run_nothing() {
    for line in [
        "echo p a",
        "grep -r p a",
        "git commit -m 'p a'",
        "sudo -E cat p a",
        "command -v p",
        "bash -n -c 'p a'",
        "cat <<'EOF'\n$(p a)\nEOF",
        "launcher 'remember to run p a'",
        "launcher --title 'p a'",
        "p() { :; }; p a",
        "# p a",
    ] {
        assert_eq!(calls_of_p(line), "", "{line}");
    }
}

#[test]
fn a_function_hides_a_program_only_if_it_is_surely_defined() {
    check(
        calls_of_p,
        &[
            ("p() { :; }; unset -f p; p a", "[a]"),
            ("p() { :; }; unset -f q; p a", ""),
            ("q && p() { :; }; p a", "[a]"),
            ("if q; then p() { :; }; fi; p a", "[a]"),
            ("p() { :; }; if q; then unset -f p; fi; p a", "[a]"),
            ("p() { :; }; while q; do p a; unset -f p; done", "[a] loop"),
            ("p() { :; }; while q; do p a; done", ""),
            (
                "if q; then f() { p a; }; else f() { p b; }; fi; f",
                "[b]? [a]?",
            ),
            ("alias f='p a'", "[a|…]? loop background"),
        ],
    );
}

#[test]
fn an_option_that_is_not_listed_may_take_the_next_word() {
    check(
        calls_of_p,
        &[
            ("uv --new value run p a", "[a]?"),
            ("uv -Z value run p a", "[a]?"),
            ("git -\"$X\" value p a", "[a]?"),
            ("git --new value p a", "[a]?"),
            ("sudo -\"$X\" echo p a", "[a]?"),
            ("sudo --new -u root echo p a", ""),
        ],
    );
}

#[test]
fn a_name_tells_what_a_program_is_only_where_programs_are_installed() {
    check(
        calls_of_p,
        &[
            ("/usr/sbin/echo p a; node_modules/.bin/echo p a", ""),
            ("tools/echo p a", "[a]?"),
            ("bash echo p a", "[a]?"),
            ("nice A=1 p a", "[a]?"),
        ],
    );
}

#[test]
fn a_short_loop_is_walked_once_for_each_word() {
    let count = |line: &str| calls_of_p(line).matches('[').count().to_string();
    check(
        count,
        &[
            (
                "for a in {1..4}; do for b in {1..8}; do p; done; done",
                "32",
            ),
            ("for a in {1..4}; do for b in {1..9}; do p; done; done", "4"),
        ],
    );
}

#[test]
fn a_script_or_a_module_is_not_looked_for_on_the_path() {
    let lookup_of_p = |line: &str| {
        let operations = observe(line).operations.into_iter();
        let mut lookups = operations.filter_map(|operation| match operation.kind {
            Kind::Run(run) if run.program.known_start().starts_with("p.") => Some(run.lookup),
            _ => None,
        });
        lookups.next_back().unwrap()
    };
    for (line, lookup) in [
        ("uv run p.py", Lookup::File),
        ("uv run p.sh", Lookup::SearchPath),
        ("sudo p.py", Lookup::SearchPath),
        ("launcher -m p.cli", Lookup::Module),
        ("launcher p.cli", Lookup::SearchPath),
        ("java -jar p.jar", Lookup::File),
    ] {
        assert_eq!(lookup_of_p(line), lookup, "{line}");
    }
}

#[test]
fn code_may_start_programs_unless_it_lacks_the_means() {
    check_all(
        has_unread_code,
        true,
        &["python3 -c 'os.system(a)'", "php -r 'a()'"],
    );
    check_all(
        has_unread_code,
        false,
        &["python3 -c 'print(1)'", "q | launcher"],
    );
}

#[test]
fn a_database_runs_the_statements_of_its_client() {
    let statements = |line: &str| {
        let operations = observe(line).operations.into_iter();
        let statements = operations.filter_map(|operation| match operation.kind {
            Kind::Statement(words) => Some(Word::join(words.iter(), " ").to_string()),
            _ => None,
        });
        Vec::from_iter(statements).join("; ")
    };
    check(
        statements,
        &[
            (
                "psql -c \"SELECT ';'; /* a; */ DROP TABLE b; -- c\"",
                "select ?; drop table b",
            ),
            ("psql <<'E'\n\\c shop\nDROP\n TABLE b;\nE", "drop table b"),
        ],
    );
}
