//! `eval`, `test`, `fmt`, `init`, `import` and the small commands.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};
use skillguard_compiler::Code;

use crate::paper::at_home;
use crate::support::{Folder, outcome, run};

#[test]
fn eval_takes_one_request_or_one_on_each_line() {
    let skill = Folder::copy_of("front-door");
    let good = at_home();
    let utf16: Vec<u8> = format!("\u{feff}{good:#}")
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let marked = format!("\u{feff}{good:#}\n");
    let with_blanks = format!("\n{good}\r\n\r\n  \n{{\n{good}");
    let broken_start = format!("{{\n{good}\n");
    let too_long = format!("{good}\n{good}{}x\n{good}\n", " ".repeat(3 << 20));
    let cases = [
        ("a byte-order mark", marked.as_bytes(), "allow"),
        ("UTF-16", &utf16, "allow"),
        ("blank lines", with_blanks.as_bytes(), "allow deny allow"),
        ("a broken first line", broken_start.as_bytes(), "deny allow"),
        ("a line too long", too_long.as_bytes(), "allow deny allow"),
    ];
    for (case, input, expected) in cases {
        let ran = skill.pipe("eval .", input);
        let mut verdicts = Vec::new();
        for line in ran.stdout.lines() {
            let decision: Value = serde_json::from_str(line).unwrap();
            verdicts.push(decision["verdict"].as_str().unwrap().to_owned());
        }
        assert_eq!(verdicts.join(" "), expected, "{case}");
        assert_eq!(ran.code, i32::from(expected.contains("deny")), "{case}");
    }
    skill.pipe("eval .", "\n").exits(2).says("holds no request");
    skill
        .skillc("eval . gone.json")
        .exits(2)
        .says("cannot read `gone.json`");
}

#[test]
fn eval_answers_each_line_at_once_and_takes_a_closed_pipe_calmly() {
    let skill = Folder::copy_of("front-door");
    let mut child = skill
        .skillc_command("eval .")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    let mut output = BufReader::new(child.stdout.take().unwrap()).lines();
    let request = format!("{}\n", at_home());
    for _ in 0..2 {
        input.write_all(request.as_bytes()).unwrap();
        let answer = output.next().unwrap().unwrap();
        assert!(answer.starts_with("{\"verdict\":\"allow\""), "{answer}");
    }
    drop(output);
    input.write_all(request.as_bytes()).unwrap();
    drop(input);
    let ended = child.wait_with_output().unwrap();
    assert_eq!(ended.status.code(), Some(0));
    assert_eq!(String::from_utf8_lossy(&ended.stderr), "");
}

#[test]
fn a_failing_test_shows_expected_against_actual_and_coverage() {
    let skill = Folder::copy_of("front-door");
    skill.edit(
        "set state.deny_mode = \"lockdown\"",
        "set state.presence_observed_at = 1h ago",
    );
    insta::assert_snapshot!(skill.skillc("test").exits(1).stdout);
    skill
        .skillc("test --filter borrowed")
        .exits(0)
        .says("1 passed, 0 failed");
    skill.skillc("test --filter nothing").exits(2);
    skill.write("fixtures/at-home.json", "{");
    skill
        .skillc("test")
        .exits(1)
        .says("cannot read `fixtures/at-home.json`");
}

#[test]
fn fmt_rewrites_checks_and_leaves_a_broken_file_alone() {
    let skill = Folder::new(&[
        ("policy.skillguard", "skill   \"s\"\r\nlet a=[1,2,]"),
        ("broken.skillguard", "guard   {"),
    ]);
    skill
        .skillc("fmt --check policy.skillguard")
        .exits(1)
        .says("not formatted");
    skill.skillc("fmt").exits(1).says("broken.skillguard:1:9");
    assert_eq!(
        skill.read("policy.skillguard"),
        "skill \"s\"\r\nlet a = [1, 2]\r\n"
    );
    assert_eq!(skill.read("broken.skillguard"), "guard   {");
    skill.skillc("fmt --check policy.skillguard").exits(0);
}

#[test]
fn init_writes_a_policy_that_passes_and_overwrites_nothing() {
    let skills = [
        (
            vec![
                (
                    "SKILL.md",
                    "\u{feff}---\r\nname: \"my tool\"\r\ndescription: a: b\r\n---\r\n",
                ),
                ("scripts/a b.sh", ""),
                ("scripts/a b.py", ""),
                ("scripts/x.txt", ""),
            ],
            "skill \"my tool\"",
        ),
        (vec![("skill.md", "# No front matter")], "It guards nothing"),
    ];
    for (files, expected) in skills {
        let skill = Folder::new(&files);
        skill.skillc("init").exits(0);
        for command in ["fmt --check", "test", "build --deny-warnings"] {
            skill.skillc(command).exits(0);
        }
        let draft = skill.read("policy.skillguard");
        assert!(draft.contains(expected), "no {expected} in:\n{draft}");
        skill.write("policy.skillguard", "mine");
        skill.skillc("init").exits(2).says("left as it is");
        assert_eq!(skill.read("policy.skillguard"), "mine");
    }
    Folder::new(&[]).skillc("init").exits(2).says("no SKILL.md");
}

#[test]
fn an_inferred_schema_types_a_policy() {
    let samples = [
        (
            "a.json",
            r#"{"seen": "2026-08-12T05:12:47.123456+00:00", "tags": ["x"], "n": 1, "on": true}"#,
        ),
        (
            "b.json",
            r#"{"seen": "2026-08-12T05:12:47Z", "tags": [], "n": null}"#,
        ),
    ];
    let skill = Folder::new(&samples);
    let schema = skill.skillc("schema infer a.json b.json").exits(0).json();
    assert_eq!(schema["required"], json!(["seen", "tags", "n"]));
    assert_eq!(schema["properties"]["n"]["type"], json!(["number", "null"]));
    skill.write("s.json", schema.to_string());
    let policy = r#"skill "s" schema state "s.json" action "go" {
        effect stdout require state.seen fresher_than 1m and state.tags includes "x"
    }"#;
    skill.write("policy.skillguard", policy);
    skill.skillc("check").exits(0);
    skill.edit("includes \"x\"", "includes 1");
    skill.skillc("check").exits(1).says("type-mismatch");
}

#[test]
fn import_keeps_the_meaning_of_odd_policies() {
    let guards = json!([
        {"field": "state.a b.from", "op": "in", "values": [1, "x\u{202e}", null, {"k": [1]}]},
        {"id": "my id", "field": "envelope.payload.args.n", "op": "neq", "value": null},
        {"field": "state.t", "op": "fresher_than", "duration_sec": 0.25},
        {"field": "state.t", "op": "eq_field", "other_field": "envelope.payload.args.t"},
    ]);
    let plain = json!({"action": "go {x}", "guards": guards});
    let folder = Folder::new(&[("p.json", &plain.to_string())]);
    let imported = folder.skillc("import p.json --effect stdout").exits(0);
    folder.write("policy.skillguard", imported.stdout);
    folder
        .skillc("diff p.json policy.skillguard")
        .exits(0)
        .says("overall: equivalent");
    folder
        .skillc("import p.json p.json")
        .exits(2)
        .says("both define");
}

#[test]
fn every_code_is_explained() {
    let folder = Folder::new(&[]);
    for code in Code::ALL {
        assert!(
            code.explanation().len() > 40,
            "{} has no section in docs/diagnostics.md",
            code.name()
        );
    }
    folder
        .skillc("explain missing-lease")
        .exits(0)
        .says(Code::MissingLease.explanation());
    folder
        .skillc("explain missing-laese")
        .exits(2)
        .says("did you mean `missing-lease`?");
}

#[test]
fn completions_prints_a_script() {
    Folder::new(&[])
        .skillc("completions zsh")
        .exits(0)
        .says("#compdef skillc");
}

#[test]
fn graph_draws_phases_and_escapes_names() {
    let skill = Folder::with_policy(
        r#"skill "s" phases idle, end
        action "a;\nb" { effect stdout from idle -> end }
        on cancel { from end -> idle }"#,
    );
    let expected = r#"stateDiagram-v2
  state "idle" as p0
  state "end" as p1
  [*] --> p0
  p0 --> p1: a#59;#10;b
  p1 --> p0: on cancel
"#;
    assert_eq!(skill.skillc("graph").exits(0).stdout, expected);
}

#[test]
fn colour_follows_the_environment_and_users_text_cannot_add_any() {
    let skill = Folder::with_policy("skill \"s\" action \"\\u001b[31m\" { } // \x1b[31m");
    let has_colour = |variables: &[(&str, &str)]| {
        let mut command = skill.skillc_command("check");
        command.envs(variables.iter().copied());
        run(&mut command, b"").exits(1).stderr.contains('\x1b')
    };
    assert!(has_colour(&[("CLICOLOR_FORCE", "1")]));
    assert!(!has_colour(&[("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1")]));
    assert!(!has_colour(&[]));
}

#[test]
fn eval_denies_an_endless_line_and_stops() {
    let skill = Folder::copy_of("front-door");
    let ran = skill
        .skillc("eval . /dev/zero")
        .exits(2)
        .says("a line is over 64 MiB");
    assert_eq!(outcome(&ran.json()), "deny request");
}
