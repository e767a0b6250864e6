//! Checks that need Node and the packages in package.json. `.ci/run` installs those and runs these.

use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::{Value, json};

use crate::differential::hostile_policy;
use crate::paper::{at_home, attacks, benign};
use crate::support::{Folder, Ran, repository, run};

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

fn node(folder: &Folder, script: &str, arguments: &[&str], input: &str) -> Ran {
    run(
        folder
            .command("node")
            .arg(repository().join("tests/node").join(script))
            .args(arguments),
        input.as_bytes(),
    )
}

#[test]
#[ignore = "needs Node"]
fn the_loader_gives_the_interpreters_answers() {
    let skill = Folder::copy_of("front-door");
    skill.skillc("build").exits(0);
    let oversized = crate::support::with(at_home(), "state.x", json!("x".repeat(1 << 20)));
    let requests: String = attacks()
        .into_iter()
        .map(|(request, _)| request)
        .chain([oversized])
        .chain(benign())
        .map(|request| format!("{request}\n"))
        .collect();
    assert_eq!(
        node(&skill, "decide.mjs", &["skillguard/policy.mjs"], &requests)
            .exits(0)
            .stdout,
        skill.pipe("eval .", &requests).stdout
    );
}

#[test]
#[ignore = "needs Node"]
fn the_loaders_types_hold_for_any_action_name() {
    let skill = Folder::with_policy(&hostile_policy());
    skill.skillc("build --emit wasm").exits(0);
    let check = |name: &str| {
        skill.write("use.mts", format!("import type {{ Action }} from \"./skillguard/policy.mjs\";\nexport const action: Action = {name:?};\n"));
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
    let validate = |folder: &Folder, schema: &str, files: &[&str]| {
        folder.write(
            "schema.json",
            folder.skillc(&format!("schema {schema}")).exits(0).stdout,
        );
        node(
            folder,
            "validate.mjs",
            &[&["schema.json"], files].concat(),
            "",
        )
    };
    for name in crate::examples::names() {
        let skill = Folder::copy_of(&name);
        skill.skillc("build --emit json").exits(0);
        validate(&skill, "bundle", &["skillguard/policy.json"]).exits(0);
    }
    let skill = Folder::copy_of("front-door");
    skill.skillc("build --emit json").exits(0);
    validate(
        &skill,
        "plain",
        &["skillguard/actions/unlock_front_door.json"],
    )
    .exits(0);
    let plain: Value =
        serde_json::from_str(&skill.read("skillguard/actions/unlock_front_door.json")).unwrap();
    for (key, value) in [
        ("op", json!("near")),
        ("values", json!([])),
        ("field", json!("now")),
    ] {
        let mut broken = plain.clone();
        broken["guards"][0][key] = value;
        skill.write("broken.json", broken.to_string());
        validate(&skill, "plain", &["broken.json"]).exits(1);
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
    skill.write(
        "log.sarif",
        skill
            .skillc("check --format sarif")
            .exits(2)
            .says("missing-lease")
            .says("unknown-field")
            .stdout,
    );
    node(&skill, "validate.mjs", &["sarif", "log.sarif"], "").exits(0);
    skill.write(
        "log.sarif",
        skill
            .read("log.sarif")
            .replace("\"startLine\"", "\"firstLine\""),
    );
    node(&skill, "validate.mjs", &["sarif", "log.sarif"], "").exits(1);
}
