//! `skillc diff`.

use serde_json::json;

use crate::support::{Folder, outcome, run};

const OLD: &str = r#"skill "s"
phases idle, busy
hole why: ["a", "b"] "Why?"
program "git" else deny
action "push" {
  effect proc_exec
  args { to: string, n: integer, dir: path }
  command "git push {to} {n} {dir}"
  from idle, busy -> busy
  use operator_lease(30m) else confirm
  require args.to like "*@acme.example"
  require args.n < 5 else replan
  require args.dir under "/srv"
  require hole.why == "a"
  limit daily: 3 per 1d
}
action "read" { effect fs_read }
on cancel { from busy -> idle }
"#;

#[test]
fn each_kind_of_change_has_its_relation() {
    // What to replace in `OLD` and with what, and how the result stands to it.
    let cases = [
        ("args.n < 5", "4 >= args.n", "equivalent"),
        ("require args.n", "require renamed: args.n", "equivalent"),
        ("30m", "10m", "tighter"),
        ("30m", "1h", "looser"),
        ("< 5 else replan", "< 5 else confirm", "looser"),
        ("< 5 else replan", "< 5", "tighter"),
        ("args.n < 5", "args.n > 2", "incomparable"),
        ("\"*@acme", "\"ap*@acme", "tighter"),
        ("*@acme.example", "*acme.example", "looser"),
        ("\"/srv\"", "\"/srv/www\"", "tighter"),
        ("\"/srv\"", "\"/\"", "looser"),
        ("n: integer", "n: number", "looser"),
        ("dir: path }", "dir: path, ... }", "looser"),
        ("3 per 1d", "2 per 1d", "tighter"),
        ("3 per 1d", "4 per 1d", "looser"),
        ("3 per 1d", "3 per 1h", "unknown"),
        ("limit daily:", "limit fresh_start:", "unknown"),
        ("from idle, busy -> busy", "from idle -> busy", "tighter"),
        (
            "from idle, busy -> busy",
            "from idle, busy -> idle",
            "unknown",
        ),
        ("hole.why == \"a\"", "hole.why exists", "looser"),
        ("\"Why?\"", "\"Always answer a.\"", "unknown"),
        (
            "effect fs_read",
            "effect fs_read on command, delegation",
            "looser",
        ),
        ("action \"read\" { effect fs_read }", "", "tighter"),
        ("action \"read\"", "action \"write\"", "incomparable"),
        ("on cancel", "on log {} on cancel", "looser"),
        ("  command \"git push {to} {n} {dir}\"\n", "", "looser"),
        ("git push {to}", "git push --force={to}", "looser"),
        (
            "effect fs_read",
            "effect fs_read http GET \"https://a.example/x\"",
            "tighter",
        ),
        (
            "effect fs_read",
            "effect fs_read command \"git push a 1 /\"",
            "looser",
        ),
        ("\"git\" else deny", "\"git\" else pass", "looser"),
        (
            "effect proc_exec",
            "effect proc_exec privilege low \"fine\"",
            "looser",
        ),
        (
            "effect proc_exec",
            "effect proc_exec waive missing-lease \"fine\"",
            "looser",
        ),
        ("effect proc_exec", "effect stdout", "looser"),
    ];
    for (from, to, expected) in cases {
        let skill = Folder::new(&[("old.skillguard", OLD), ("policy.skillguard", OLD)]);
        skill.edit(from, to);
        let ran = skill.skillc("diff old.skillguard . --format json");
        assert_eq!(
            ran.json()["relation"],
            expected,
            "{from} to {to}: {}",
            ran.stdout
        );
        let is_safe = matches!(expected, "equivalent" | "tighter");
        assert_eq!(ran.code, if is_safe { 0 } else { 1 }, "{from} to {to}");
    }
}

#[test]
fn each_loosening_has_a_witness_and_every_form_of_policy_compares() {
    let skill = Folder::copy_of("front-door");
    skill.skillc("build --out old").exits(0);
    skill
        .skillc("diff old/policy.json .")
        .exits(0)
        .says("overall: equivalent");
    skill.skillc("diff old/actions old").exits(0);
    skill.edit("30s", "1m");
    skill.edit("\"vacation\", ", "");
    skill
        .skillc("diff old .")
        .exits(1)
        .says("- deny state.deny_mode in [\"vacation\", \"lockdown\"]")
        .says("now allow, was deny for G6");
    let witnesses = skill.skillc("diff old . --format json").json()["witnesses"].take();
    let requests: String = witnesses
        .as_array()
        .unwrap()
        .iter()
        .map(|request| format!("{request}\n"))
        .collect();
    skill.pipe("eval .", &requests).exits(0);
    let before: Vec<_> = skill
        .pipe("eval old", &requests)
        .stdout
        .lines()
        .map(|line| outcome(&serde_json::from_str(line).unwrap()))
        .collect();
    assert_eq!(before, ["deny G6", "deny D1"]);
    skill.edit("require G6", "requre G6");
    skill.skillc("diff old .").exits(2).says("does not compile");
}

#[test]
fn a_base_revision_is_read_with_its_imports() {
    let guard = |window: &str| {
        format!("guard fresh {{ require state.presence_observed_at fresher_than {window} }}")
    };
    let policy =
        "skill \"s\" import \"../common.skillguard\" action \"go\" { effect stdout use fresh }";
    let repository = Folder::new(&[
        ("a/policy.skillguard", policy),
        ("b é/policy.skillguard", policy),
        ("common.skillguard", &guard("30s")),
    ]);
    for arguments in [
        "init -q",
        "add .",
        "-c user.name=test -c user.email=test@test.example \
         -c commit.gpgsign=false commit -qm start",
    ] {
        run(repository.command("git").args(arguments.split(' ')), b"").exits(0);
    }
    repository
        .skillc("diff --base HEAD")
        .exits(0)
        .says("overall: equivalent");
    repository.write("common.skillguard", guard("1m"));
    repository
        .skillc("diff --base HEAD a")
        .exits(1)
        .says("go: looser");
    repository.write("common.skillguard", guard("5s"));
    repository
        .skillc("diff --base HEAD a/policy.skillguard")
        .exits(0)
        .says("overall: tighter");
    std::fs::remove_file(repository.path("b é/policy.skillguard")).unwrap();
    repository
        .skillc("diff --base HEAD")
        .exits(1)
        .says("its policy is removed");
    repository
        .skillc("diff --base nowhere")
        .exits(2)
        .says("cannot find the Git revision `nowhere`");
}

#[test]
fn what_shows_only_in_later_calls_is_not_called_tighter() {
    const LOCKABLE: &str = r#"skill "s" phases open, locked
      action "a" { effect stdout from open script "a.sh" }
      action "lock" { effect stdout from open -> locked }
      on cancel { from open -> locked }"#;
    let skill = Folder::new(&[("old.skillguard", LOCKABLE), ("a.sh", ""), ("b.sh", "")]);
    let cases = [
        ("on cancel { from open -> locked }", "", "unknown"),
        (
            "on cancel {",
            "on cancel { require envelope.sender_id == \"nobody\"",
            "unknown",
        ),
        (
            "\"lock\" {",
            "\"lock\" { require state.deny_mode exists",
            "unknown",
        ),
        (
            "\"a\" {",
            "\"a\" { require state.deny_mode exists",
            "tighter",
        ),
        ("\"a\" {", "\"a\" { tool \"x/y\"", "looser"),
        ("\"a\" {", "\"a\" { script \"b.sh\"", "looser"),
    ];
    for (from, to, relation) in cases {
        skill.write("policy.skillguard", LOCKABLE.replace(from, to));
        let found = skill.skillc("diff old.skillguard . --format json").json();
        assert_eq!(found["relation"], relation, "{from} to {to}");
    }
}

#[test]
fn each_change_that_only_a_host_sees_has_one_sentence_and_one_witness() {
    const BEFORE: &str = r#"skill "s" schema state { freeze: bool } program "door" else deny
      action "go" {
        effect stdout args { n: any } command "door open {n}"
        require args.n != "5"
        deny state.freeze exists and state.freeze == true
      }"#;
    // What to replace and with what, the sentence, and the witness.
    let cases = [
        (
            "freeze: bool",
            "freeze?: bool",
            "`state.freeze` was required, and may now be missing",
            "now allow, was deny for state: state.freeze is missing",
        ),
        (
            "command",
            "script \"a.sh\" \"{n}\" command",
            "`skillc run` now executes something else",
            "executed command \"door open {n}\", and now executes script \"a.sh\"",
        ),
        (
            "\"door open",
            "\"/tmp/door open",
            "`skillc run` now executes something else",
            "now executes command \"/tmp/door open {n}\"",
        ),
        (
            "n: any",
            "n: path",
            "a host now reads `args.n` from a call in another way",
            r#"`skillc run go --arg 'n=x'` had the arguments {"n":"x"}, and now has {"n":"/skill/x"}"#,
        ),
        (
            "command \"door open {n}\"",
            "",
            "- command \"door open {n}\": a hook lets an unbound call pass",
            "`door open x` was judged as \"go\", and is now an unbound call that gets `deny`",
        ),
        (
            "else deny",
            "else pass",
            "other calls of `door` got `deny`, and now get `pass`",
            "was an unbound call that gets `deny`, and is now let through unjudged",
        ),
    ];
    let skill = Folder::new(&[("old.skillguard", BEFORE), ("a.sh", "")]);
    for (from, to, sentence, witness) in cases {
        skill.write("policy.skillguard", BEFORE.replace(from, to));
        let ran = skill.skillc("diff old.skillguard .").exits(1);
        let shown = ran.says(sentence).says(witness).stdout;
        assert_eq!(shown.matches("witness:").count(), 1, "{shown}");
    }
}

#[test]
fn a_narrower_pattern_is_tighter_and_a_wider_one_has_a_witness() {
    let skill = Folder::new(&[]);
    for (name, pattern) in [("narrow", "^[a-z]{3}$"), ("wide", "^[a-z0-9]+$")] {
        let schema = json!({"properties": {"id": {"type": "string", "pattern": pattern}}});
        skill.write(&format!("{name}/s.json"), schema.to_string());
        let policy = r#"skill "s" action "go" { effect stdout args "s.json" }"#;
        skill.write(&format!("{name}/policy.skillguard"), policy);
    }
    skill
        .skillc("diff wide narrow")
        .exits(0)
        .says("overall: tighter");
    skill
        .skillc("diff narrow wide")
        .exits(1)
        .says("overall: looser")
        .says("witness");
}

#[test]
fn a_template_that_loses_its_dots_has_a_call_as_its_witness() {
    let policy = r#"skill "s" action "go" { effect stdout command "door open ..." }"#;
    let closed = policy.replace(" ...", "");
    let skill = Folder::new(&[("open.skillguard", policy), ("closed.skillguard", &closed)]);
    let ran = skill.skillc("diff open.skillguard closed.skillguard");
    let shown = ran.exits(1).says("`door open --anything-else` was").stdout;
    assert!(!shown.contains("skillc run"), "{shown}");
}
