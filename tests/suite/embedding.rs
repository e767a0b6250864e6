//! The policy in other runtimes: examples/embed, the npm package and the playground.

use std::sync::{Mutex, PoisonError};

use serde_json::{Value, json};

use crate::paper::{at_home, workload};
use crate::support::{Folder, example, outcome, repository, request, run, snapshot, with};
use crate::tools::{offline_node, screenshot};

/// A folder with copies of examples/embed and examples/front-door.
fn examples() -> Folder {
    let folder = Folder::new(&[]);
    for name in ["embed", "front-door"] {
        for (path, content) in snapshot(&example(name)) {
            folder.write(&format!("{name}/{path}"), content);
        }
    }
    folder
}

/// The hosts that load whatever `policy.wasm` is built in front-door.
const WASM_HOSTS: [&str; 3] = [
    "node embed/node/host.mjs front-door/skillguard/policy.mjs",
    "python3 embed/python/host.py front-door/skillguard/policy.wasm",
    "cargo run -q --manifest-path embed/wasmi/Cargo.toml front-door/skillguard/policy.wasm",
];
/// The host that is compiled against the crate which is built in front-door.
const CRATE_HOST: &str = "cargo run -q --manifest-path embed/crate/Cargo.toml";

fn every_host() -> impl Iterator<Item = &'static str> {
    WASM_HOSTS.into_iter().chain([CRATE_HOST])
}

/// What the host prints for these requests.
fn answers(examples: &Folder, host: &str, requests: &str) -> String {
    // The Rust hosts of every test are built into one folder, so only one may be in use at a time.
    static BUILD_FOLDER: Mutex<()> = Mutex::new(());
    let _in_use = BUILD_FOLDER.lock().unwrap_or_else(PoisonError::into_inner);
    let (program, arguments) = host.split_once(' ').unwrap();
    let mut command = examples.command(program);
    command
        .args(arguments.split(' '))
        .env("CARGO_TARGET_DIR", repository().join("target/outside"));
    run(&mut command, requests.as_bytes()).exits(0).stdout
}

fn lines(requests: impl IntoIterator<Item = Value>) -> String {
    requests
        .into_iter()
        .map(|request| format!("{request}\n"))
        .collect()
}

/// The outcome of each decision that a host printed.
fn outcomes(answers: &str) -> Vec<String> {
    let decisions = answers.lines().map(serde_json::from_str);
    decisions.map(|json| outcome(&json.unwrap())).collect()
}

/// A module that has the ABI's exports, and whose `skillguard_decide` traps.
const TRAPPING: &[u8] =
    b"\0asm\x01\0\0\0\x01\x0a\x02\x60\0\x01\x7f\x60\x01\x7f\x01\x7f\x03\x04\x03\0\x01\x01\x05\x03\x01\0\x01\
    \x07\x42\x04\x06memory\x02\0\x0eskillguard_abi\0\0\x10skillguard_input\0\x01\x11skillguard_decide\0\x02\
    \x0a\x0f\x03\x04\0\x41\x01\x0b\x04\0\x41\x08\x0b\x03\0\0\x0b";

#[test]
#[ignore = "needs Node, and Python with wasmtime"]
fn each_host_answers_as_eval_does() {
    let examples = examples();
    examples.skillc("build front-door").exits(0);
    let oversized = with(at_home(), "state.x", json!("x".repeat(1 << 20)));
    let requests = lines([oversized].into_iter().chain(workload()));
    let expected = examples.pipe("eval front-door", &requests).stdout;
    for host in every_host() {
        assert_eq!(answers(&examples, host, &requests), expected, "{host}");
    }
}

#[test]
#[ignore = "needs Node, and Python with wasmtime"]
fn each_host_keeps_memory() {
    let examples = examples();
    let limited = r#"skill "front-door"
        action "go" { effect stdout require state.current_commit == "c" limit twice: 2 per 1h }"#;
    examples.write("front-door/policy.skillguard", limited);
    examples.skillc("build front-door").exits(0);
    let at_commit = |commit| request("go", json!({"current_commit": commit}));
    let requests = lines(["c", "x", "c", "c"].map(at_commit));
    let expected = ["allow", "deny state.current_commit", "allow", "deny twice"];
    for host in every_host() {
        let answers = answers(&examples, host, &requests);
        assert_eq!(outcomes(&answers), expected, "{host}");
    }
}

#[test]
#[ignore = "needs Node, and Python with wasmtime"]
fn each_host_denies_on_a_trap_and_goes_on() {
    let examples = examples();
    examples.skillc("build front-door").exits(0);
    examples.write("front-door/skillguard/policy.wasm", TRAPPING);
    let requests = lines(vec![at_home(); 4]);
    for host in WASM_HOSTS {
        let answers = answers(&examples, host, &requests);
        assert_eq!(outcomes(&answers), ["deny request"; 4], "{host}");
    }
}

/// A copy of front-door with the packed npm package installed in it, and nothing else.
fn project_with_package() -> Folder {
    let project = Folder::copy_of("front-door");
    project.write("package.json", "{}");
    let version = env!("CARGO_PKG_VERSION");
    let tarball = repository().join(format!("compiler/js/skillguard-{version}.tgz"));
    let mut npm = project.command("npm");
    npm.args(["install", "--offline", "--no-audit"])
        .arg(tarball);
    run(&mut npm, b"").exits(0);
    project
}

/// Runs a file of `tests/node` in the project, where it finds the installed package.
fn passes_node_tests(project: &Folder, file: &str) {
    let tests = std::fs::read(repository().join("tests/node").join(file)).unwrap();
    project.write(file, tests);
    run(project.command("node").args(["--test", file]), b"").exits(0);
}

#[test]
#[ignore = "needs Node and the packed npm package"]
fn the_packed_package_works_in_an_empty_folder() {
    let project = project_with_package();
    project.skillc("build").exits(0);
    let requests = lines(workload());
    project.write("decisions.jsonl", project.pipe("eval .", &requests).stdout);
    project.write("requests.jsonl", requests);
    passes_node_tests(&project, "package.mjs");
}

#[test]
#[ignore = "needs Node and the packed npm package"]
fn the_packed_package_has_a_guard_and_a_command() {
    passes_node_tests(&project_with_package(), "guard.mjs");
}

#[test]
#[ignore = "needs Node and the packed npm package"]
fn the_packed_package_has_types_that_catch_a_misspelling() {
    let project = project_with_package();
    let type_check = |field: &str| {
        let import = "import { compile } from 'skillguard';";
        let source = format!("{import} (await compile({{}})).policy?.decide('').{field};");
        project.write("use.mts", source);
        let mut tsc = project.command("node");
        tsc.arg(repository().join("node_modules/typescript/bin/tsc"))
            .args("--strict --noEmit --module nodenext --target es2022 use.mts".split(' '));
        run(&mut tsc, b"")
    };
    type_check("verdict").exits(0);
    type_check("verdcit").says("does not exist");
}

#[test]
#[ignore = "needs Chromium and the built playground"]
fn the_playground_passes_its_browser_tests() {
    let folder = Folder::new(&[]);
    let mut node = offline_node(&folder, "playground.mjs");
    node.arg(repository().join("editors/playground"))
        .arg(screenshot("playground"));
    run(&mut node, b"").exits(0);
}
