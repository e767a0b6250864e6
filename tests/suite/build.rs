//! What `skillc build` writes, and what it leaves alone.

use std::collections::BTreeSet;

use crate::differential::HOSTILE;
use crate::support::{Folder, run, snapshot};

#[test]
fn the_same_source_gives_the_same_bytes_with_no_toolchain() {
    let (first, second) = (Folder::copy_of("wallet"), Folder::copy_of("wallet"));
    second.write(
        "policy.skillguard",
        format!(
            "\u{feff}{}",
            second.read("policy.skillguard").replace('\n', "\r\n")
        ),
    );
    run(first.skillc_command("build").env_clear(), b"").exits(0);
    second.skillc("build").exits(0);
    assert!(snapshot(&first.path("skillguard")) == snapshot(&second.path("skillguard")));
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
    assert_eq!(
        snapshot(&skill.path("skillguard"))
            .into_keys()
            .collect::<Vec<_>>(),
        [".skillc-outputs", "actions/mine.txt", "policy.json"]
    );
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
    let doubling: String = (1..60)
        .map(|n| {
            format!(
                "let c{n} = [c{0}, c{0}] guard g{n} {{ use g{0} use g{0} }}\n",
                n - 1
            )
        })
        .collect();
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
        (
            "policy.skillguard",
            &format!(
                "skill \"s\" let c0 = 1 guard g0 {{}} {doubling} action \"a\" {{ effect stdout use g30 }}"
            ),
            "too large",
        ),
        ("policy.skillguard", "", "does not name its skill"),
    ];
    for (file, text, message) in cases {
        let skill = Folder::copy_of("front-door");
        skill.write("other.skillguard", "import \"policy.skillguard\"");
        skill.skillc("build --emit json").exits(0);
        let good = snapshot(&skill.path("skillguard"));
        skill.write(file, text);
        assert!(skill.skillc("build").exits(1).says(message).stderr.len() < 20_000);
        assert!(snapshot(&skill.path("skillguard")) == good);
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
    run(
        skill
            .command("sh")
            .args(["-c", limited, env!("CARGO_BIN_EXE_skillc")]),
        b"",
    )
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
    let list = skillguard_grammar::escape_misleading(&serde_json::json!(names).to_string());
    let skill = Folder::with_policy(&format!(
        "skill \"s\" action \"{{n}}\" for n in {list} {{ effect stdout require state.deny_mode == n }}"
    ));
    skill.skillc("build --emit json").exits(0);
    let written = snapshot(&skill.path(""));
    let exports: BTreeSet<_> = written
        .keys()
        .filter_map(|name| name.strip_prefix("skillguard/actions/"))
        .map(str::to_lowercase)
        .collect();
    assert_eq!(
        (exports.len(), written.len()),
        (names.len(), names.len() + 3)
    );
    assert!(
        exports
            .iter()
            .all(|name| !name.contains('/') && name != "nul.json")
    );
}

#[test]
fn only_an_exact_export_is_written() {
    let base = r#"require state.a == 1"#;
    let cases = [
        (
            "require 1 == state.b deny \"x\" in state.b require state.b fresher_than 500ms on command, delegation",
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
    let cases = cases
        .map(|(more, why)| (format!("{base} {more}"), why))
        .into_iter()
        .chain([("deny state.a == 1".to_owned(), Some("no `require`"))]);
    for (clauses, why) in cases {
        let policy = crate::support::compiled(&format!(
            "{} action \"go\" {{ effect stdout {clauses} }}",
            crate::random::HEADER
        ));
        let outputs = skillguard_emit::emit(&policy, &[skillguard_emit::Target::Json]).unwrap();
        assert_eq!(
            outputs.files.contains_key("actions/go.json"),
            why.is_none(),
            "{clauses}"
        );
        assert!(
            why.is_none_or(|why| outputs.not_exported[0].1.contains(why)),
            "{clauses}: {:?}",
            outputs.not_exported
        );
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
    let source = "skill \"s\" param cap = 5 param who = \"a\" param window = 1h let fixed = 1
        action \"go\" { effect stdout require envelope.sender_id == who limit cap per window limit other: fixed per 1s }";
    let skill = Folder::with_policy(source);
    skill
        .skillc("build --emit json --set cap=7 --set who=42 --set window=90m")
        .exits(0);
    let bundle: serde_json::Value =
        serde_json::from_str(&skill.read("skillguard/policy.json")).unwrap();
    assert_eq!(
        bundle["params"],
        serde_json::json!({"cap": 7, "who": "42", "window": "90m"})
    );
    assert_eq!(
        bundle["actions"][0]["rule"]["clauses"][1]["check"]["limit"],
        serde_json::json!({"counter": "action go: count", "cap": "7", "window_ms": 5_400_000})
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
