//! Checks that need Node and the packages in package.json. `.ci/run` installs those and runs these.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::differential::hostile_policy;
use crate::paper::{at_home, attacks, benign};
use crate::support::{Folder, Ran, repository, run, with};

/// Node with a script that starts a browser. Where the system allows, it can reach only loopback.
pub fn offline_node(folder: &Folder, script: &str) -> Command {
    const ISOLATED: [&str; 5] = ["-rn", "sh", "-c", "ip link set lo up && exec \"$@\"", "sh"];
    let can_isolate = Command::new("unshare")
        .args(ISOLATED)
        .arg("true")
        .output()
        .is_ok_and(|ran| ran.status.success());
    let mut command = folder.command(if can_isolate { "unshare" } else { "node" });
    if can_isolate {
        command.args(ISOLATED).arg("node");
    }
    command.arg(repository().join("tests/node").join(script));
    command
}

/// Where a test leaves a picture for a person to look at.
pub fn screenshot(name: &str) -> PathBuf {
    Path::new(env!("CARGO_TARGET_TMPDIR")).join(name)
}

/// Runs one of the scripts in `tests/node`.
fn node(folder: &Folder, script: &str, arguments: &[&str], input: &str) -> Ran {
    let mut node = folder.command("node");
    node.arg(repository().join("tests/node").join(script));
    run(node.args(arguments), input.as_bytes())
}

/// Checks a file against the JSON Schema that `skillc schema NAME` prints.
fn validate(folder: &Folder, schema_name: &str, file: &str) -> Ran {
    let schema = folder.skillc(&format!("schema {schema_name}")).exits(0);
    folder.write("schema.json", schema.stdout);
    node(folder, "validate.mjs", &["schema.json", file], "")
}

#[test]
#[ignore = "needs Node"]
fn the_loader_gives_the_interpreters_answers() {
    let skill = Folder::copy_of("front-door");
    skill.skillc("build").exits(0);
    let oversized = with(at_home(), "state.x", json!("x".repeat(1 << 20)));
    let requests: String = attacks()
        .into_iter()
        .map(|(request, _)| request)
        .chain([oversized])
        .chain(benign())
        .map(|request| format!("{request}\n"))
        .collect();
    let from_loader = node(&skill, "decide.mjs", &["skillguard/policy.mjs"], &requests).exits(0);
    assert_eq!(from_loader.stdout, skill.pipe("eval .", &requests).stdout);
}

#[test]
#[ignore = "needs Node"]
fn the_loaders_types_hold_for_any_action_name() {
    let skill = Folder::with_policy(&hostile_policy());
    skill.skillc("build --emit wasm").exits(0);
    let check = |name: &str| {
        let import = r#"import type { Action } from "./skillguard/policy.mjs";"#;
        let program = format!("{import}\nexport const action: Action = {name:?};\n");
        skill.write("use.mts", program);
        node(
            &skill,
            "../../node_modules/typescript/bin/tsc",
            &["--strict", "--noEmit", "--module", "nodenext", "use.mts"],
            "",
        )
    };
    check("*/ } fn x() { /*").exits(0);
    assert_ne!(check("unknown").says("is not assignable").code, 0);
}

#[test]
#[ignore = "needs Node"]
fn outputs_fit_their_published_schemas() {
    for name in crate::examples::names() {
        let skill = Folder::copy_of(&name);
        skill.skillc("build --emit json").exits(0);
        validate(&skill, "bundle", "skillguard/policy.json").exits(0);
    }
    let skill = Folder::copy_of("front-door");
    skill.skillc("build --emit json").exits(0);
    let exported = "skillguard/actions/unlock_front_door.json";
    validate(&skill, "plain", exported).exits(0);
    let plain: Value = serde_json::from_str(&skill.read(exported)).unwrap();
    for (key, value) in [
        ("op", json!("near")),
        ("values", json!([])),
        ("field", json!("now")),
    ] {
        let mut broken = plain.clone();
        broken["guards"][0][key] = value;
        skill.write("broken.json", broken.to_string());
        let ran = validate(&skill, "plain", "broken.json");
        assert_eq!(ran.code, 1, "a wrong `{key}` fits the schema");
    }
}

#[test]
#[ignore = "needs Node"]
fn sarif_fits_the_schema_of_version_2_1_0() {
    let skill = Folder::copy_of("front-door");
    skill.edit(
        "  use root_lease\n",
        "  args { force?: bool } deny args.force == true\n",
    );
    skill.write(
        "b ü/policy.skillguard",
        "skill \"[a](b)\" action \"x\" { effect stdout require state.deny_mdoe == 1 }",
    );
    skill.write("c/policy.skillguard", b"\xff");
    let ran = skill.skillc("check --format sarif").exits(2);
    let log = ran.says("missing-lease").says("unknown-field").stdout;
    skill.write("log.sarif", &log);
    node(&skill, "validate.mjs", &["sarif", "log.sarif"], "").exits(0);
    skill.write("log.sarif", log.replace("\"startLine\"", "\"firstLine\""));
    node(&skill, "validate.mjs", &["sarif", "log.sarif"], "").exits(1);
}
