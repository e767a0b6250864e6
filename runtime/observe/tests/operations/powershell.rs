//! The guess at what a line of PowerShell does.

use skillguard_observe::{Certainty, Kind, Observation, ToolCall, Word};

use crate::support::{around, calls_in, calls_of_p, check, check_all, contacts, path_uses};

fn observe_powershell(code: &str) -> Observation {
    let call = ToolCall {
        command: Some(code.to_owned()),
        is_powershell: true,
        ..ToolCall::default()
    };
    skillguard_observe::tool_call(&call, &around())
}

#[track_caller]
fn check_calls(cases: &[(&str, &str)]) {
    check(|code| calls_in(&observe_powershell(code)), cases);
}

#[test]
fn only_plain_words_are_read_as_bash() {
    let is_sure = |code: &str| {
        let operations = observe_powershell(code).operations;
        operations
            .iter()
            .all(|one| one.certainty == Certainty::Does)
    };
    let plain = ["echo a.b --c.d -e 'f g' \"h\"", " echo; echo && echo"];
    check_all(is_sure, true, &plain);
    let others = [
        "echo -a.b",
        "echo ''",
        "echo 'a'b",
        "echo $a",
        "echo 'a",
        "a=b",
        "'echo'",
        "exit",
        " rm a",
    ];
    check_all(is_sure, false, &others);
}

#[test]
fn each_statement_is_a_command_of_its_own() {
    // With the `$null`, no line is plain.
    let programs = |code: &str| {
        let operations = observe_powershell(&format!("{code}\n#$null")).operations;
        let outermost = operations.iter().filter(|one| one.parent.is_none());
        let commands = outermost.filter_map(|operation| match &operation.kind {
            Kind::Run(run) => Some(Word::join(run.words(), " ").to_string()),
            _ => None,
        });
        Vec::from_iter(commands).join("; ")
    };
    check(
        programs,
        &[
            ("p a || p b && p c", "p a; p b; p c"),
            ("p a && 'p' b", "p a; expression p b"),
            ("if { p a } q", "if; p a; q"),
            ("& 'p' a; . 'p' b; .p c", "p a; p b; .p c"),
            ("'p' a; $p b", "expression p a; expression … b"),
            ("& $p a", "… a"),
            ("p (q a) $(q b) @(q c) @d", "q a; q b; q c; p … … … @d"),
            ("$a = q b; p $a", "q b; p …"),
            ("($a = q b) | p", "q b; expression ; p"),
            ("p a`\n b`\r\n c `\r\n d `\n e", "p a\n b\r; c d e"),
            ("p a # q\nq <# a > b # c #> d", "p a; q d"),
            ("p a,b <c 2>&1", "p a b c 2"),
            ("p \"a $(q b) c\"", "p a …; q b; expression … c"),
            ("Remove-Item -Force a -Body b", "rm -r a b"),
        ],
    );
}

#[test]
fn a_word_has_its_quotes_and_variables() {
    check_calls(&[
        ("p ‘a b’ “c d” e`;f \"g`\"h\"", "[a b|c d|e;f|g\"h]?"),
        ("p a'b'c d\"e\"f", "[abc|def]?"),
        ("p ~\\a b~ 'c'~", "[/home/ann/a|b~|c~]?"),
        (
            "p $env:UserProfile a$HOME \"b$HOME\"",
            "[/home/ann|a/home/ann|b/home/ann]?",
        ),
        ("p a$HOME=b $null", "[a/home/ann=b|/dev/null]?"),
        ("p -a:b --c:d e:f ''-g:h", "[-a|b|--c:d|e:f|-g:h]?"),
        ("$a  = echo b; p $A", "[b]?"),
    ]);
}

#[test]
fn redirections_write_their_files() {
    let uses = path_uses(&observe_powershell("echo a >b >>c 2>&1"));
    assert_eq!(uses, "write? b, write? c");
}

#[test]
fn a_request_keeps_the_parameters_that_say_what_it_sends() {
    let cases = [
        ("iwr h -Body a", "send? h"),
        ("iwr h -UseBasicParsing", "fetch? h"),
    ];
    check(|code| contacts(&observe_powershell(code)), &cases);
}

#[test]
fn the_program_runs_all_that_follows_its_command_option() {
    let runs_p = |line: &str| calls_of_p(line).contains("[/home/ann/a]");
    check_all(
        runs_p,
        true,
        &[r"pwsh -Com p '~\a'", r"pwsh -NoLogo -C 'p ~\a'"],
    );
    check_all(runs_p, false, &[r"pwsh - p '~\a'", r"pwsh -x p '~\a'"]);
}
