//! What `skillc build` writes, and what it leaves alone.

use std::collections::BTreeSet;

use serde_json::{Value, json};
use skillguard_emit::{Target, emit};

use crate::differential::HOSTILE;
use crate::random::HEADER;
use crate::support::{Folder, compiled, run, snapshot};

#[test]
fn the_same_source_gives_the_same_bytes_with_no_toolchain() {
    let first = Folder::copy_of("wallet");
    let second = Folder::copy_of("wallet");
    let with_crlf = second.read("policy.skillguard").replace('\n', "\r\n");
    second.write("policy.skillguard", format!("\u{feff}{with_crlf}"));
    run(first.skillc_command("build").env_clear(), b"").exits(0);
    second.skillc("build").exits(0);
    assert!(snapshot(&first.path("skillguard")) == snapshot(&second.path("skillguard")));
}

#[test]
fn an_output_that_was_edited_is_stale_even_at_the_same_size() {
    let skill = Folder::copy_of("front-door");
    skill.skillc("build").exits(0);
    let built = skill.read("skillguard/policy.json");
    for edited in [built.replace("vacation", "vocation"), built.clone() + " "] {
        skill.write("skillguard/policy.json", edited);
        skill.skillc("build --check").exits(1).says("policy.json");
    }
}

#[test]
fn a_build_removes_only_what_it_wrote_before() {
    let skill = Folder::copy_of("front-door");
    skill.skillc("build --check").exits(1).says("stale");
    skill.skillc("build").exits(0);
    skill.skillc("build --check").exits(0);
    skill.write("skillguard/actions/mine.txt", "keep");
    skill.write(
        "skillguard/.skillc-outputs",
        skill.read("skillguard/.skillc-outputs") + "../SKILL.md\nrust/../../SKILL.md\n",
    );
    skill.edit("\"cam\", \"button\"]", "\"cam\"] else confirm");
    skill
        .skillc("build --check")
        .exits(1)
        .says("unlock_front_door.json");
    skill
        .skillc("build --emit json")
        .exits(0)
        .says("has no plain Skillguard file: clause `G5` has an `else`");
    let left: Vec<_> = snapshot(&skill.path("skillguard")).into_keys().collect();
    assert_eq!(left, [".skillc-outputs", "actions/mine.txt", "policy.json"]);
    assert!(skill.path("SKILL.md").exists());
    skill.write("mine/policy.json", "precious");
    skill
        .skillc("build --out mine")
        .exits(2)
        .says("is in the way");
    assert_eq!(snapshot(&skill.path("mine")).len(), 1);
}

#[test]
fn bad_input_gets_a_clear_error_and_leaves_the_last_build_whole() {
    let deep = format!("skill \"s\" let x = {}", "[".repeat(100_000));
    // Each constant and each guard is twice the one before.
    let mut doubling = "skill \"s\" let c0 = 1 guard g0 {} ".to_owned();
    for n in 1..60 {
        let last = n - 1;
        doubling += &format!("let c{n} = [c{last}, c{last}] ");
        doubling += &format!("guard g{n} {{ use g{last} use g{last} }}\n");
    }
    doubling += "action \"a\" { effect stdout use g30 }";
    // The file to spoil, its new text, and what the error has to say.
    let cases = [
        (
            "state.schema.json",
            "{\"type\": \"object\",}",
            "state.schema.json:1:19",
        ),
        (
            "state.schema.json",
            "{\"$ref\": \"https://example.com/s.json\"}",
            "never fetched",
        ),
        (
            "state.schema.json",
            "{\"$ref\": \"#\"}",
            "defined only by itself",
        ),
        (
            "state.schema.json",
            &"[".repeat(100_000),
            "this schema cannot be read",
        ),
        (
            "policy.skillguard",
            "skill \"s\" schema state \"gone.json\"",
            "cannot read `gone.json`: there is no such file",
        ),
        (
            "policy.skillguard",
            "skill \"s\" import \".\"",
            "cannot read",
        ),
        (
            "policy.skillguard",
            "skill \"s\" import \"other.skillguard\"",
            "policy.skillguard -> other.skillguard -> policy.skillguard",
        ),
        ("policy.skillguard", &deep, "nested more than 24 deep"),
        ("policy.skillguard", &doubling, "too large"),
        ("policy.skillguard", "", "does not name its skill"),
    ];
    for (file, text, message) in cases {
        let skill = Folder::copy_of("front-door");
        skill.write("other.skillguard", "import \"policy.skillguard\"");
        skill.skillc("build --emit json").exits(0);
        let good = snapshot(&skill.path("skillguard"));
        skill.write(file, text);
        let told = skill.skillc("build").exits(1).says(message).stderr;
        assert!(told.len() < 20_000, "{message}: the error is too long");
        let is_whole = snapshot(&skill.path("skillguard")) == good;
        assert!(is_whole, "{message}: the last build has changed");
    }
    Folder::new(&[])
        .skillc("build gone")
        .exits(2)
        .says("cannot read `gone`");
    Folder::new(&[])
        .skillc("build")
        .exits(2)
        .says("skillc init");
}

/// A limit on the size of files fails a write part of the way through, as a full disk does.
#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_last_build_whole() {
    let skill = Folder::copy_of("front-door");
    skill.skillc("build").exits(0);
    let good = snapshot(&skill.path("skillguard"));
    skill.edit("30s", "20s");
    let limited = "trap '' XFSZ; ulimit -f 32; exec \"$0\" build";
    let mut shell = skill.command("sh");
    shell.args(["-c", limited, env!("CARGO_BIN_EXE_skillc")]);
    run(&mut shell, b"")
        .exits(2)
        .says("the last build is unchanged");
    assert!(snapshot(&skill.path("skillguard")) == good);
}

#[cfg(unix)]
#[test]
fn a_build_does_not_write_through_a_link() {
    let skill = Folder::copy_of("front-door");
    skill.write("elsewhere/keep", "");
    skill.write("skillguard/keep", "");
    std::os::unix::fs::symlink("../elsewhere", skill.path("skillguard/actions")).unwrap();
    skill.skillc("build").exits(2).says("symbolic link");
    assert_eq!(snapshot(&skill.path("elsewhere")).len(), 1);
}

#[test]
fn every_action_gets_a_file_of_its_own_inside_the_folder() {
    let long = "x".repeat(400);
    let names: Vec<&str> = HOSTILE
        .into_iter()
        .chain(["a(b)", "a_b", "A_B", "/etc/passwd", "..", "nul", &long])
        .collect();
    let list = skillguard_grammar::escape_misleading(&json!(names).to_string());
    let skill = Folder::with_policy(&format!(
        "skill \"s\" action \"{{n}}\" for n in {list} {{
          effect stdout require state.deny_mode == n
        }}"
    ));
    skill.skillc("build --emit json").exits(0);
    let written = snapshot(&skill.path(""));
    let exports: BTreeSet<_> = written
        .keys()
        .filter_map(|name| name.strip_prefix("skillguard/actions/"))
        .map(str::to_lowercase)
        .collect();
    assert_eq!(exports.len(), names.len());
    // The others are the source, the bundle and the list of outputs.
    assert_eq!(written.len(), names.len() + 3);
    for name in exports {
        assert!(!name.contains('/') && name != "nul.json", "{name}");
    }
}

#[test]
fn only_an_exact_export_is_written() {
    // What to add to an action with one plain `require`, and why it then has no plain file.
    let cases = [
        (
            "require 1 == state.b deny \"x\" in state.b \
             require state.b fresher_than 500ms on command, delegation",
            None,
        ),
        ("require state.b > 1", Some("extended condition")),
        (
            "require state.b == 1 or state.b == 2",
            Some("extended condition"),
        ),
        ("deny state.b != state.a", Some("extended condition")),
        ("require state.b == 1 else replan", Some("has an `else`")),
        ("confirm \"why\"", Some("asks for confirmation")),
        ("args {}", Some("declares arguments")),
        ("from one", Some("depends on the phase")),
        ("limit 1 per 1h", Some("is a limit")),
        ("require hole.h == \"yes\"", Some("reads a hole")),
        ("require state.t fresher_than 1s", Some("text timestamp")),
        ("require state.b[\"x.y\"] == 1", Some("has a dot")),
        ("on delegation", Some("does not answer `command`")),
    ];
    for (more, why_not) in cases {
        check_export(&format!("require state.a == 1 {more}"), why_not);
    }
    check_export("deny state.a == 1", Some("no `require`"));
}

/// Checks that an action with this body has a plain file, or else that it has none for this reason.
fn check_export(body: &str, why_not: Option<&str>) {
    let policy = compiled(&format!(
        "{HEADER} action \"go\" {{ effect stdout {body} }}"
    ));
    let outputs = emit(&policy, &[Target::Json]).unwrap();
    let is_exported = outputs.files.contains_key("actions/go.json");
    assert_eq!(is_exported, why_not.is_none(), "{body}");
    if let Some(expected) = why_not {
        let (_, reason) = &outputs.not_exported[0];
        assert!(reason.contains(expected), "{body}: {reason}");
    }
}

#[test]
fn one_broken_skill_does_not_hide_the_others() {
    let good = "skill \"s\" action \"go\" { effect stdout }";
    let files = [
        ("a/policy.skillguard", "skill"),
        (".claude/skills/b/policy.skillguard", good),
        ("z/policy.skillguard", good),
        ("node_modules/x/policy.skillguard", "?"),
    ];
    let repository = Folder::new(&files);
    repository
        .skillc("build --emit json --out dist")
        .exits(1)
        .says("a/policy.skillguard: not built");
    let bundles: Vec<_> = snapshot(&repository.path("dist"))
        .into_keys()
        .filter(|name| name.ends_with("policy.json"))
        .collect();
    assert_eq!(bundles, [".claude/skills/b/policy.json", "z/policy.json"]);
    repository.write("a/policy.skillguard", b"skill \"caf\xe9\"");
    repository
        .skillc("check")
        .exits(2)
        .says("line 1 is not UTF-8")
        .says("z/policy.skillguard: ok");
}

#[test]
fn the_operator_can_set_a_param() {
    let source = r#"skill "s" param cap = 5 param who = "a" param window = 1h let fixed = 1
        action "go" {
          effect stdout require envelope.sender_id == who
          limit cap per window limit other: fixed per 1s
        }"#;
    let skill = Folder::with_policy(source);
    skill
        .skillc("build --emit json --set cap=7 --set who=42 --set window=90m")
        .exits(0);
    let bundle: Value = serde_json::from_str(&skill.read("skillguard/policy.json")).unwrap();
    assert_eq!(
        bundle["params"],
        json!({"cap": 7, "who": "42", "window": "90m"})
    );
    assert_eq!(
        bundle["actions"][0]["rule"]["clauses"][1]["check"]["limit"],
        json!({"counter": "action go: count", "cap": "7", "window_ms": 5_400_000})
    );
    skill
        .skillc("check --set cap=lots")
        .exits(1)
        .says("gives a string, and the param is a number");
    skill
        .skillc("check --set fixed=2")
        .exits(1)
        .says("not a `param`");
}
