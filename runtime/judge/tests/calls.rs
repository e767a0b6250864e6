//! What each command line is taken for.
#![allow(clippy::unwrap_used)]

use std::path::Path;

use serde_json::{Value, json};
use skillguard_format::Policy;
use skillguard_judge::shell::{self, Surroundings};
use skillguard_judge::{Bindings, command_lines};

fn action(name: &str, binding: Value, args: &[(&str, Value)]) -> Value {
    let fields: Value = args
        .iter()
        .map(|(name, shape)| json!({"name": name, "required": false, "shape": shape}))
        .collect();
    let args = json!({"object": {"fields": fields, "open": false}});
    json!({"name": name, "on": ["command"], "effects": ["stdout"], "privilege": "low", "args": args, "bindings": [binding], "rule": {"clauses": []}})
}

fn policy() -> Policy {
    let (text, command) = (
        || json!("string"),
        |template: &str| json!({"command": {"template": template}}),
    );
    let mail = [
        ("to", json!({"list": "string"})),
        ("n", json!("integer")),
        ("dry_run", json!("bool")),
        ("file", json!("path")),
    ];
    let actions = [
        action(
            "ship",
            json!({"script": {"path": "scripts/ship.sh", "template": "--target {target}"}}),
            &[("target", text())],
        ),
        action(
            "push",
            command("git push [{remote}] [{branch}]"),
            &[("remote", text()), ("branch", text())],
        ),
        action("force", command("git push -f|--force ..."), &[]),
        action(
            "mail",
            command(
                "gws gmail +send --to {to} [-n|--count {n}] [--dry-run] [-y] [--attach {file}]",
            ),
            &mail,
        ),
        action("drop", command("db drop {table} ..."), &[("table", text())]),
        action(
            "pay",
            json!({"http": {"method": "POST", "url": "https://Bank.example/agents/{name}/send"}}),
            &[("name", text()), ("value", json!("number"))],
        ),
    ];
    let programs = json!([{"program": "git", "else": "pass"}]);
    Policy::from_json(
        &json!({"format": 1, "skill": "s", "source_digest": "d", "actions": actions, "programs": programs})
            .to_string(),
    )
    .unwrap()
}

fn around() -> Surroundings<'static> {
    let real_path = &|path: &Path| {
        Some(
            shell::tidy(path)
                .to_string_lossy()
                .replace("/link", "/skill/scripts/ship.sh")
                .into(),
        )
    };
    Surroundings {
        cwd: Some("/skill".into()),
        variables: [("HOME".to_owned(), "/skill".to_owned())].into(),
        real_path,
    }
}

/// Each call as its action and arguments, with a `?` if it is unresolved.
fn calls(line: &str) -> String {
    let (policy, around) = (policy(), around());
    let calls = Bindings::new(&policy, Path::new("/skill"))
        .unwrap()
        .calls(&shell::parse(line, &around), &around);
    let shown = calls.iter().map(|call| {
        format!(
            "{}{}{}",
            call.action,
            if call.is_exact() { "" } else { "?" },
            call.args.replace('"', "")
        )
    });
    shown.collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn all_give(expected: &str, lines: &[&str]) {
    let lines = lines
        .iter()
        .map(|line| line.replace("SHIP", "scripts/ship.sh --target prod"));
    let wrong: Vec<_> = lines
        .map(|line| (calls(&line), line))
        .filter(|(found, _)| found != expected)
        .collect();
    assert!(wrong.is_empty(), "not {expected:?}: {wrong:#?}");
}

#[test]
fn a_script_is_found_however_it_is_spelled_or_started() {
    all_give(
        "ship{target:prod}",
        &[
            "SHIP",
            "./SHIP",
            "/skill/x/../SHIP",
            "~/SHIP",
            "\"$HOME\"/SHIP",
            "$PWD/SHIP",
            "/link --target=prod",
            "cd scripts && ./ship.sh --target prod",
            "cd /tmp; ../skill/SHIP",
            "(cd /tmp); SHIP",
            "cd scripts || exit; bash ship.sh --target prod",
            "s\\cr'ipts'/\"ship\".sh --target $'prod'",
            "scripts/sh\\\nip.sh \\\n --target prod",
            "X=1 Y=$Z SHIP",
            "bash -eo pipefail SHIP",
            "source SHIP",
            ". SHIP",
            "python3.12 -u SHIP",
            "sudo -u root env -i A=1 nice -n 5 timeout 10 SHIP",
            "uv run --with x SHIP",
            "bash -lc 'SHIP'",
            "sh -c \"bash -c 'SHIP'\"",
            "eval SHIP",
            "env -S 'SHIP'",
            "ls && SHIP || true",
            "ls; SHIP # done",
            "ls\r\nSHIP\n",
            "ls | SHIP | tee log",
            "! SHIP",
            "{ SHIP; }",
            "if true; then SHIP; fi",
            "case a in a) SHIP;; esac",
            "echo $(SHIP)",
            "echo \"a `SHIP`\"",
            "x=$(SHIP)",
            "export x=\"$(SHIP)\"",
            "echo ${x:-$(SHIP)}",
            "diff <(SHIP) b",
            "[[ -n $(SHIP) ]]",
            "ls > \"$(SHIP)\"",
            "scripts/ship.sh > log --target prod 2>&1",
            "ls && scripts/ship.sh 2>/dev/null --target prod",
            "> log SHIP",
            "bash <<'EOF'\nSHIP\nEOF",
            "bash <<< 'SHIP'",
            "cat <<EOF\n`SHIP`\nEOF",
            "cat <<-EOF\n\t$(SHIP)\n\tEOF",
            "cat <<EOF && SHIP\nx\nEOF",
            "cat <<EOF | SHIP\nx\nEOF",
            "time SHIP",
            "exec SHIP",
            "nohup SHIP",
        ],
    );
}

#[test]
fn reading_or_naming_it_is_no_call() {
    all_give(
        "",
        &[
            "cat scripts/ship.sh",
            "echo SHIP",
            "echo 'SHIP'",
            "grep -r ship.sh .",
            "sudo cat scripts/ship.sh",
            "bash -n scripts/ship.sh",
            "# SHIP",
            "git commit -m 'SHIP'",
            "git add scripts/ship.sh",
            "chmod +x scripts/ship.sh",
            "sed -n 1p scripts/ship.sh",
            "command -v gws",
            "other/ship.sh",
            "cat <<'EOF'\n$(SHIP)\nEOF",
            "find . -name ship.sh",
            "$EDITOR notes",
            "git status",
            "git stash push",
            "git log --grep push",
            "git commit -m \"$M\"",
            "curl https://bank.example/agents/me/balance",
            "curl -d x https://other.example/agents/me/send",
            "curl \"$URL\"",
            "",
            "if (",
        ],
    );
}

#[test]
fn a_doubtful_call_keeps_the_values_that_are_known() {
    all_give(
        "ship?{target:prod}",
        &[
            "SHIP --force",
            "SHIP extra",
            "SHIP &",
            "for i in 1 2; do SHIP; done",
            "while true; do SHIP; done",
            "sleep 600; SHIP",
            "f() { SHIP; }",
            "ls | xargs SHIP",
            "find . -exec SHIP \\;",
            "$DIR/SHIP",
            "scripts/sh*.sh --target prod",
            "cd $X; SHIP",
            "true && cd /tmp; SHIP",
            "S=scripts/ship.sh; $S --target prod",
            "ship.sh --target prod",
            "launcher SHIP",
            "php -c php.ini SHIP",
            "perl -p SHIP",
            "scripts/ship.sh --targ prod",
            "HOME=/x; ~/SHIP",
        ],
    );
    all_give(
        "ship?{}",
        &[
            "scripts/ship.sh",
            "scripts/ship.sh --target $X",
            "scripts/ship.sh --target \"a$(b)\"",
            "scripts/ship.sh --target {a,b}",
            "scripts/ship.sh $ARGS",
            "SHIP --target staging",
            "cat scripts/ship.sh | bash",
            "bash < scripts/ship.sh",
            "echo prod | xargs -I{} scripts/ship.sh --target {}",
        ],
    );
    let deep = format!(
        "{}scripts/ship.sh{}",
        "echo $(".repeat(2000),
        ")".repeat(2000)
    );
    assert!(calls(&deep).starts_with("ship?{}"));
    assert_eq!(
        calls(&("true && ".repeat(5000) + "scripts/ship.sh --target a")),
        "ship{target:a}"
    );
}

#[test]
fn flags_come_in_any_order_and_fill_arguments_by_type() {
    let cases = [
        (
            "gws gmail +send --to out@other.example,a@acme.com",
            "mail{to:[out@other.example,a@acme.com],dry_run:false}",
        ),
        (
            "/bin/gws --dry-run gmail -yn5 +send --to=a --attach ../x",
            "mail{to:[a],n:5,dry_run:true,file:/skill/../x}",
        ),
        (
            "npx -y gws@1 gmail +send --to a --count 9007199254740993",
            "mail{to:[a],n:9007199254740993,dry_run:false}",
        ),
        ("gws gmail +send --to a --bcc b", "mail?{to:[a]}"),
        ("gws drive list", "gws?{}"),
        ("git push", "push{}"),
        (
            "git push origin main && git push -f",
            "push{remote:origin,branch:main} force{}",
        ),
        ("X=1 git -C repo push origin", "push?{remote:origin}"),
        ("git push origin -uf", "force?{}"),
        ("git $VERB", "push?{} force?{}"),
        ("db drop users --quiet", "drop{table:users}"),
        ("db drop --as root users", "drop?{}"),
    ];
    cases
        .iter()
        .for_each(|(line, expected)| all_give(expected, &[line]));
}

#[test]
fn curl_fills_arguments_from_the_path_the_query_and_the_body() {
    all_give(
        "pay{name:me,value:5}",
        &[
            "curl -X POST https://bank.example/agents/me/send -H \"Authorization: Bearer $TOKEN\" -d '{\"value\": 5}'",
            "curl -sSd '{\"value\":5}' HTTP://u:p@BANK.example.:443//agents/x/../%6De/send/#top",
            "curl --json @- --url bank.example/agents/me/send <<< '{\"value\":5}'",
            "curl -XPOST https://bank.example/agents/me/send?value=5",
            "curl https://other.example --next -d value=5 https://bank.example/agents/me/send",
        ],
    );
    all_give(
        "pay?{name:me}",
        &[
            "curl -d @body.json https://bank.example/agents/me/send",
            "curl -d \"{\\\"value\\\": $V}\" https://bank.example/agents/me/send",
            "curl -d '{\"value\":1,\"value\":9}' https://bank.example/agents/me/send",
            "curl --retry 9 -X POST https://bank.example/agents/me/send",
            "curl -X POST \"$BASE/agents/me/send\"",
        ],
    );
    all_give(
        "curl?{}",
        &[
            "curl -X PUT https://bank.example/agents/me/send",
            "curl -d x https://bank.example/swap",
        ],
    );
}

#[test]
fn a_command_line_is_made_only_if_it_reads_back_the_same() {
    let policy = policy();
    let line = |at: usize, args: Value| {
        command_lines(&policy.actions[at], &args.to_string(), Path::new("/skill"))
            .map(|lines| lines[0].join(" "))
    };
    assert_eq!(
        line(0, json!({"target": "a; b"})).unwrap(),
        "/skill/scripts/ship.sh --target a; b"
    );
    assert_eq!(
        line(3, json!({"to": ["a", "b"], "dry_run": true})).unwrap(),
        "gws gmail +send --to a,b --dry-run"
    );
    assert!(line(3, json!({"to": ["eve@evil.example,a@acme.com"]})).is_err());
    assert!(line(1, json!({"remote": "--force"})).is_err());
    assert!(line(1, json!({"branch": "main"})).is_err());
}

/// Bash runs each line with a stand-in for the program, and the stand-in says what it was given.
#[cfg(unix)]
#[test]
fn what_is_resolved_is_what_bash_runs() {
    let pieces = [
        "a",
        "'b c'",
        "\"d\\\"e\"",
        "\\ ",
        "$'f\\t'",
        "\"$HOME\"",
        "\\\n",
        "''",
        "\"\\g\"",
        "=",
        "é",
        "#",
        "{",
        "}",
        "~",
        "$",
        "\"$\"",
        ",",
        "\\\\",
        "1",
        "-",
        ":",
    ];
    let frames = [
        "CALL",
        "true && CALL 2>&1",
        "{ CALL ; } | cat",
        "( CALL )",
        "if true; then CALL ; fi",
        "x=1 CALL </dev/null",
        "printf '%s\\n' \"$(CALL )\"",
    ];
    let (policy, around, mut random) = (policy(), around(), fastrand::Rng::with_seed(1));
    let (bindings, mut compared) = (Bindings::new(&policy, Path::new("/skill")).unwrap(), 0);
    for _ in 0..400 {
        let word: String = (0..random.usize(1..5))
            .map(|_| *random.choice(&pieces).unwrap())
            .collect();
        let line = random
            .choice(frames)
            .unwrap()
            .replace("CALL", &format!("git push x{word}"));
        let ran = std::process::Command::new("bash")
            .arg("-c")
            .arg(format!("git() {{ echo \"$2|$3\"; }}; {line}"))
            .env("HOME", "/skill")
            .output()
            .unwrap();
        let calls = bindings.calls(&shell::parse(&line, &around), &around);
        assert!(!calls.is_empty() || ran.stdout.is_empty(), "{line}");
        if let Some(call) = calls
            .first()
            .filter(|_| ran.status.success() && calls.iter().all(|call| call.is_exact()))
        {
            let args: Value = serde_json::from_str(&call.args).unwrap();
            let seen = ["remote", "branch"].map(|name| args[name].as_str().unwrap_or(""));
            assert_eq!(
                seen.join("|") + "\n",
                String::from_utf8(ran.stdout).unwrap(),
                "{line}"
            );
            compared += 1;
        }
    }
    assert!(compared > 200, "{compared}");
}

#[test]
fn a_runner_of_scripts_also_runs_programs() {
    all_give("push{}", &["uv run git push", "uv run --with x git push"]);
}
