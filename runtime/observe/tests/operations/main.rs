//! The operations that command lines and tool calls come to.

use std::path::{Path, PathBuf};

use skillguard_observe::{
    Certainty, FileSystem, Kind, Observation, Operation, Origin, PathUse, Reach, Surroundings,
    ToolCall, Word, real_path,
};

/// `/home/ann/work` holds the folder `web`, and `short` is a link to `web/deep`.
struct Files;

impl FileSystem for Files {
    fn link_target(&self, path: &Path) -> Option<PathBuf> {
        match path.to_str()? {
            "/home/ann/work/short" => Some("web/deep".into()),
            "/loop" => Some("/loop".into()),
            _ => None,
        }
    }

    fn is_folder(&self, path: &Path) -> bool {
        Path::new("/home/ann/work/web/deep").starts_with(path)
    }
}

fn around() -> Surroundings<'static> {
    Surroundings {
        cwd: Some("/home/ann/work".into()),
        variables: [("HOME".to_owned(), "/home/ann".to_owned())].into(),
        files: &Files,
    }
}

fn observe(line: &str) -> Observation {
    skillguard_observe::command_line(line, &around())
}

/// Each call of the program `p`: `?` if it only may happen, its arguments, and its setting.
fn calls_of_p(line: &str) -> String {
    let shown = |operation: &Operation| {
        let Kind::Run(run) = &operation.kind else {
            return None;
        };
        let arguments: Vec<_> = run.arguments.iter().map(Word::to_string).collect();
        let marks = [
            (operation.certainty == Certainty::May, "?"),
            (operation.setting.in_loop, " loop"),
            (operation.setting.in_background, " background"),
            (operation.setting.after_wait, " wait"),
        ];
        let marks: String = marks
            .iter()
            .filter(|mark| mark.0)
            .map(|mark| mark.1)
            .collect();
        run.program
            .is("p")
            .then(|| format!("[{}]{marks}", arguments.join("|")))
    };
    let observation = observe(line);
    let calls: Vec<_> = observation.operations.iter().filter_map(shown).collect();
    calls.join(" ")
}

fn path_uses(observation: &Observation) -> String {
    let shown = |operation: &Operation| {
        let (verb, PathUse { path, reach, .. }) = match &operation.kind {
            Kind::Read(path) => ("read", path),
            Kind::Write(path) => ("write", path),
            Kind::Delete(path) => ("delete", path),
            _ => return None,
        };
        let may = if operation.certainty == Certainty::May {
            "?"
        } else {
            ""
        };
        let tree = if *reach == Reach::Tree { "/**" } else { "" };
        Some(format!("{verb}{may} {path}{tree}"))
    };
    let uses: Vec<_> = observation.operations.iter().filter_map(shown).collect();
    uses.join(", ")
}

/// Checks each case, and names all that fail.
#[track_caller]
fn check(view: impl Fn(&str) -> String, cases: &[(&str, &str)]) {
    let mut failures = String::new();
    for (line, expected) in cases {
        let found = view(line);
        if found != *expected {
            failures += &format!("\n{line:?}\n  expected {expected:?}\n  found    {found:?}");
        }
    }
    assert!(failures.is_empty(), "{failures}");
}

#[test]
fn quotes_and_expansions_give_the_words_that_bash_gives() {
    check(
        calls_of_p,
        &[
            (
                r#"p 'a b' "c\"d" e\ f $'g\t\x41' '' "$""#,
                "[a b|c\"d|e f|g\tA||$]",
            ),
            ("p a\\\nb # c", "[ab]"),
            (
                "p ~ ~/a '~' a~ x=~/b",
                "[/home/ann|/home/ann/a|~|a~|x=/home/ann/b]",
            ),
            ("p a{b,c}d {1..3} {a} '{a,b}'", "[abd|acd|1|2|3|{a}|{a,b}]"),
            (
                "p *.txt a? [ab]c '*' https://h/?a",
                "[….txt|a…|…c|*|https://h/?a]",
            ),
            ("p \"$X\" a$(q)b $((1+2))", "[…|a…b|…]"),
            ("p 2>&1 a >log b", "[a|b]"),
            ("p \"$(cat <<'EOF'\na $b\n\nc\nEOF\n)\"", "[a $b\n\nc]"),
            (
                "p $(echo a b) \"`printf '%s-%s' c d`\" $(pwd)",
                "[a|b|c-d|/home/ann/work]",
            ),
        ],
    );
}

#[test]
fn a_variable_is_known_only_if_every_way_to_it_agrees() {
    check(
        calls_of_p,
        &[
            ("a='b c'; p $a \"$a\"", "[b|c|b c]"),
            ("c='p a'; $c", "[a]"),
            ("c=(p 'a b'); \"${c[@]}\" ${c[1]}", "[a b|a|b]"),
            ("a=1; a+=2; export b=$a; p $b ${b:-3} ${b:?}", "[12|12|12]"),
            ("a=1; q && a=2; p $a", "[…]"),
            ("a=1; if q; then a=1; fi; p $a", "[1]"),
            ("a=1; (a=2); q | q; p $a", "[1]"),
            ("a=1; a=2 p $a; p $a", "[1] [1]"),
            ("a=1; read a; p $a", "[…] wait"),
            ("a=1; ((a++)); p $a", "[…]"),
            ("a=1; source env.sh; p $a", "[…]"),
            ("a=1; while q; do p $a; a=2; done", "[…] loop"),
            ("a=1; f() { local a=2; }; f; p $a", "[…]"),
            ("f() { a=1; q && return; a=2; }; f; p $a", "[…]"),
            ("declare -u a=b; p $a", "[…]"),
            ("a=b,c; IFS=,; p $a", "[…]"),
            ("a=1; bash -c 'p $a'", "[…]"),
            ("set -- a 'b c'; shift; p \"$@\"", "[b c]"),
        ],
    );
}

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
fn the_working_folder_is_followed() {
    let folder_of_last = |line: &str| {
        let last = observe(line).operations.pop().and_then(|last| last.cwd);
        last.map_or("unknown".to_owned(), |cwd| cwd.display().to_string())
    };
    check(
        folder_of_last,
        &[
            ("cd web; p", "/home/ann/work/web"),
            ("cd short; p", "/home/ann/work/web/deep"),
            ("cd short; cd ..; p", "/home/ann/work"),
            ("(cd web); p", "/home/ann/work"),
            ("pushd web; popd; p", "/home/ann/work"),
            ("cd new && p", "/home/ann/work/new"),
            ("cd new || exit; p", "/home/ann/work/new"),
            ("cd new || p", "/home/ann/work"),
            ("env -C web p", "/home/ann/work/web"),
            ("cd new; p", "unknown"),
            ("rm -r web; cd web; p", "unknown"),
            ("q && cd web; p", "unknown"),
            ("cd \"$X\"; p", "unknown"),
        ],
    );
}

#[test]
fn programs_read_write_and_delete_paths() {
    check(
        |line| path_uses(&observe(line)),
        &[
            ("cat a <b >c 2>/dev/null", "read b, write c, read a"),
            ("sed -n 1p a", "read a"),
            ("sed -e s/x/y/ a --in-pl", "read a, write a"),
            ("rm -rf a", "delete a/**"),
            ("cp a web", "read a, write? web, write web/a"),
            (
                "mv -t web a",
                "read a/**, write? web, write web/a/**, delete a/**",
            ),
            ("git diff a; git checkout -- b", "read? a, write b"),
            ("tar czf a b", "read b/**, write a/**"),
            ("dd if=a of=b", "read a, write b"),
            ("find a -delete", "delete a/**"),
            ("find a -name '*.o' -delete", "delete a/….o, delete a/…/….o"),
            ("rm \"${X:-a}\"", "delete …, delete? a"),
            ("unknown --out=a b", "write? a, write? b"),
        ],
    );
}

#[test]
fn a_tool_reads_or_writes_the_paths_in_its_input() {
    let uses = |call: &str| {
        let (name, input) = call.split_once(' ').unwrap();
        let call = ToolCall {
            name: name.to_owned(),
            input: input.to_owned(),
            ..ToolCall::default()
        };
        path_uses(&skillguard_observe::tool_call(&call, &around()))
    };
    check(
        uses,
        &[
            (r#"Read {"file_path": "~/a"}"#, "read /home/ann/a"),
            (r#"Write {"file_path": "a", "content": "b"}"#, "write a"),
            (
                r#"mcp__files__tidy {"paths": ["a", "b"]}"#,
                "write a, write b",
            ),
            (
                r#"apply_patch "*** Update File: a\n*** Delete File: b""#,
                "write a, delete b",
            ),
        ],
    );
}

#[test]
fn a_request_is_read_as_its_server_would() {
    let requests = |line: &str| {
        let mut shown = Vec::new();
        for operation in observe(line).operations {
            if let Kind::Request(request) = operation.kind {
                let fields = request
                    .query
                    .iter()
                    .map(|(name, value)| format!(" {name}={value}"));
                shown.push(format!(
                    "{} {}/{}{}{}",
                    request.method,
                    request.host,
                    Word::join(&request.path, "/"),
                    fields.collect::<String>(),
                    if request.doubts.is_empty() { "" } else { " ?" },
                ));
            }
        }
        shown.join(", ")
    };
    check(
        requests,
        &[
            (
                "curl HTTP://u:p@Bank.example.:443//a/x/../%62?c=d+e#f",
                "GET bank.example/a/b c=d e",
            ),
            ("curl -sd a=1 h --next -XPUT i", "POST h/ a=1, PUT i/"),
            ("curl h -d @- <<EOF\na=eve\nEOF", "POST h/ a=eve"),
            ("curl h --data-binary @- <<< a=eve", "POST h/ a=eve\n"),
            ("curl -G h --data-urlencode 'a=b&c'", "GET h/ a=b&c"),
            ("curl \"$API/a/$ID\" -H \"Key: $KEY\"", "GET …/a/…"),
            ("curl 'h/a[1-3]/b'", "GET h/a…/b"),
            ("curl -d @body.json h", "POST h/"),
            ("curl --proxy i h", "GET h/ ?"),
            ("sudo wget -qO- --post-data a=1 h", "POST h/ a=1"),
        ],
    );
}

#[test]
fn an_unknown_part_keeps_its_origin() {
    let observation = observe("x=$(curl h); q && x=$1; echo \"$x$TOKEN\"");
    let Some(Kind::Run(run)) = observation.operations.last().map(|last| &last.kind) else {
        panic!("{observation:?}");
    };
    let origins: Vec<_> = run.arguments[0].unknown_origins().cloned().collect();
    let token = Origin::Variable("TOKEN".to_owned());
    assert_eq!(origins, [Origin::Argument, Origin::Output(0), token]);
    assert_eq!(observation.highest_argument, 1);
    assert!(observation.hints(run.arguments.iter()).mention("h"));
}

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
fn a_path_is_followed_through_its_links() {
    let real = |path: &str| real_path(&Files, Path::new(path)).display().to_string();
    check(
        real,
        &[
            ("/home/ann/work/short/../a", "/home/ann/work/web/a"),
            ("/home/./ann/new/../b", "/home/ann/b"),
            ("/loop/a", "/loop/a"),
        ],
    );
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
