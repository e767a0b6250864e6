//! The policy in other runtimes: examples/embed, the npm package and the playground.

use std::process::Command;

use serde_json::{Value, json};

use crate::paper::{at_home, attacks, benign};
use crate::support::{Folder, example, outcome, repository, request, run, snapshot, with};
use crate::tools::{offline_node, screenshot};

/// A copy of examples/embed, whose hosts all load whatever is built in front-door.
fn hosts(skills: &Folder) -> [Command; 4] {
    snapshot(&example("embed"))
        .iter()
        .for_each(|(path, content)| skills.write(&format!("embed/{path}"), content));
    let command = |program: &str, arguments: &str| {
        let mut command = skills.command(program);
        command
            .args(arguments.split(' '))
            .env("CARGO_TARGET_DIR", repository().join("target/outside"));
        command
    };
    [
        command(
            "node",
            "embed/node/host.mjs front-door/skillguard/policy.mjs",
        ),
        command(
            "python3",
            "embed/python/host.py front-door/skillguard/policy.wasm",
        ),
        command(
            "cargo",
            "run -q --manifest-path embed/wasmi/Cargo.toml front-door/skillguard/policy.wasm",
        ),
        command("cargo", "run -q --manifest-path embed/crate/Cargo.toml"),
    ]
}

fn lines(requests: impl IntoIterator<Item = Value>) -> String {
    requests
        .into_iter()
        .map(|request| format!("{request}\n"))
        .collect()
}

fn outcomes(host: &mut Command, requests: &str) -> Vec<String> {
    run(host, requests.as_bytes())
        .exits(0)
        .stdout
        .lines()
        .map(|line| outcome(&serde_json::from_str(line).unwrap()))
        .collect()
}

/// Has the ABI's exports, and `skillguard_decide` is `unreachable`.
const TRAPPING: &[u8] =
    b"\0asm\x01\0\0\0\x01\x0a\x02\x60\0\x01\x7f\x60\x01\x7f\x01\x7f\x03\x04\x03\0\x01\x01\x05\x03\x01\0\x01\
    \x07\x42\x04\x06memory\x02\0\x0eskillguard_abi\0\0\x10skillguard_input\0\x01\x11skillguard_decide\0\x02\
    \x0a\x0f\x03\x04\0\x41\x01\x0b\x04\0\x41\x08\x0b\x03\0\0\x0b";

#[test]
#[ignore = "needs Node, and Python with wasmtime"]
fn each_host_answers_as_eval_does_keeps_memory_and_denies_on_a_trap() {
    let skills = Folder::new(&[]);
    snapshot(&example("front-door"))
        .iter()
        .for_each(|(path, content)| skills.write(&format!("front-door/{path}"), content));
    skills.skillc("build front-door").exits(0);
    let oversized = with(at_home(), "state.x", json!("x".repeat(1 << 20)));
    let workload = lines(
        attacks()
            .into_iter()
            .map(|(request, _)| request)
            .chain([oversized])
            .chain(benign()),
    );
    let expected = skills.pipe("eval front-door", &workload).stdout;
    for mut host in hosts(&skills) {
        assert_eq!(
            run(&mut host, workload.as_bytes()).exits(0).stdout,
            expected,
            "{host:?}"
        );
    }

    let limited = "skill \"front-door\" action \"go\" { effect stdout require state.current_commit == \"c\" limit twice: 2 per 1h }";
    skills.write("front-door/policy.skillguard", limited);
    skills.skillc("build front-door").exits(0);
    let sequence =
        lines(["c", "x", "c", "c"].map(|commit| request("go", json!({"current_commit": commit}))));
    for mut host in hosts(&skills) {
        assert_eq!(
            outcomes(&mut host, &sequence),
            ["allow", "deny state.current_commit", "allow", "deny twice"],
            "{host:?}"
        );
    }

    skills.write("front-door/skillguard/policy.wasm", TRAPPING);
    for mut host in hosts(&skills).into_iter().take(3) {
        assert_eq!(
            outcomes(&mut host, &sequence),
            ["deny request"; 4],
            "{host:?}"
        );
    }
}

#[test]
#[ignore = "needs Node and the packed npm package"]
fn the_packed_package_works_in_an_empty_folder() {
    let project = Folder::copy_of("front-door");
    project.write("package.json", "{}");
    let tarball = repository().join(concat!(
        "compiler/js/skillguard-",
        env!("CARGO_PKG_VERSION"),
        ".tgz"
    ));
    run(
        project
            .command("npm")
            .args(["install", "--offline", "--no-audit"])
            .arg(tarball),
        b"",
    )
    .exits(0);
    project.skillc("build").exits(0);
    let workload = lines(
        attacks()
            .into_iter()
            .map(|(request, _)| request)
            .chain(benign()),
    );
    project.write("decisions.jsonl", project.pipe("eval .", &workload).stdout);
    project.write("requests.jsonl", workload);
    project.write(
        "package.test.mjs",
        std::fs::read(repository().join("tests/node/package.mjs")).unwrap(),
    );
    run(
        project.command("node").args(["--test", "package.test.mjs"]),
        b"",
    )
    .exits(0);

    let typed = |field: &str| {
        let source = format!(
            "import {{ compile }} from 'skillguard'; (await compile({{}})).policy?.decide('').{field};"
        );
        project.write("use.mts", source);
        let flags = [
            "--strict", "--noEmit", "--module", "nodenext", "--target", "es2022", "use.mts",
        ];
        run(
            project
                .command("node")
                .arg(repository().join("node_modules/typescript/bin/tsc"))
                .args(flags),
            b"",
        )
    };
    typed("verdict").exits(0);
    typed("verdcit").says("does not exist");
}

#[test]
#[ignore = "needs Chromium and the built playground"]
fn the_playground_shows_a_flaw_mends_it_and_allows() {
    let folder = Folder::new(&[]);
    let mut node = offline_node(&folder, "playground.mjs");
    run(
        node.arg(repository().join("editors/playground"))
            .arg(screenshot("playground")),
        b"",
    )
    .exits(0);
}
