//! Runs one policy on the interpreter, the WASM module and the generated crate.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use skillguard_compiler::{Disk, Options, analyze};
use skillguard_emit::{Outputs, Target, emit};
use skillguard_format::{Evaluator, Policy};

use crate::support::{Folder, Ran, outcome, run};

/// A program that prints the decision on each request. Each comes after its length, since it may
/// hold any bytes.
const RUST_HOST: &str = r#"
fn main() {
    let mut input = Vec::new();
    std::io::Read::read_to_end(&mut std::io::stdin(), &mut input).unwrap();
    let mut rest = input.as_slice();
    while let Some((length, tail)) = rest.split_first_chunk() {
        let (request, tail) = tail.split_at(u32::from_le_bytes(*length) as usize);
        println!("{}", policy::decide_json(request));
        rest = tail;
    }
}"#;

/// An instance of a `policy.wasm`.
pub struct Wasm {
    store: wasmi::Store<()>,
    instance: wasmi::Instance,
}

impl Wasm {
    pub fn new(bytes: &[u8]) -> Wasm {
        let engine = wasmi::Engine::default();
        let mut store = wasmi::Store::new(&engine, ());
        let module = wasmi::Module::new(&engine, bytes).unwrap();
        let instance = wasmi::Instance::new(&mut store, &module, &[]).unwrap();
        let abi = instance.get_typed_func::<(), i32>(&store, "skillguard_abi");
        assert_eq!(abi.unwrap().call(&mut store, ()).unwrap(), 1);
        Wasm { store, instance }
    }

    pub fn of(policy: &Policy) -> Wasm {
        Wasm::new(&emit(policy, &[Target::Wasm]).unwrap().files["policy.wasm"])
    }

    /// Calls an export that takes a length and returns an address.
    pub fn call(&mut self, name: &str, length: usize) -> usize {
        let export = self.instance.get_typed_func::<i32, i32>(&self.store, name);
        let result = export.unwrap().call(&mut self.store, length as i32);
        result.unwrap() as usize
    }

    fn memory(&mut self) -> &mut [u8] {
        let memory = self.instance.get_memory(&self.store, "memory").unwrap();
        memory.data_mut(&mut self.store)
    }

    pub fn memory_size(&mut self) -> usize {
        self.memory().len()
    }

    pub fn decide(&mut self, request: &[u8]) -> String {
        let input = self.call("skillguard_input", request.len());
        if input != 0 {
            self.memory()[input..][..request.len()].copy_from_slice(request);
        }
        let output = self.call("skillguard_decide", request.len());
        let (length, rest) = self.memory()[output..].split_first_chunk().unwrap();
        String::from_utf8(rest[..u32::from_le_bytes(*length) as usize].to_vec()).unwrap()
    }
}

/// Builds `main` against the generated crate, which it knows as `policy`, and runs it.
pub fn run_rust(outputs: &Outputs, main: &str, input: &[u8]) -> Ran {
    let folder = Folder::new(&[("host/src/main.rs", main)]);
    for (name, content) in &outputs.files {
        folder.write(name, content);
    }
    let manifest = folder.read("rust/Cargo.toml");
    let quoted_name = manifest
        .lines()
        .find_map(|line| line.strip_prefix("name = "))
        .unwrap();
    let host_manifest = format!(
        r#"[package]
name = "host"
edition = "2021"
[workspace]
[dependencies]
policy = {{ package = {quoted_name}, path = "../rust" }}
"#
    );
    folder.write("host/Cargo.toml", host_manifest);
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["run", "--quiet", "--offline", "--target-dir"])
        .arg(folder.path("target"))
        .current_dir(folder.path("host"))
        .env("RUSTFLAGS", "-D warnings -C debuginfo=0")
        .env("CARGO_INCREMENTAL", "0");
    run(&mut cargo, input).exits(0)
}

/// The start of a request, for the message of a failure.
fn shown(request: &[u8]) -> String {
    String::from_utf8_lossy(&request[..request.len().min(2000)]).into_owned()
}

/// The decisions, once all three back ends have given the same bytes for each. This compiles a
/// crate, which takes seconds, so a test gives it all of its requests at once.
pub fn everywhere(policy: &Policy, requests: &[impl AsRef<[u8]>]) -> Vec<Value> {
    let outputs = emit(policy, &[Target::Json, Target::Rust, Target::Wasm]).unwrap();
    let bundle_json = std::str::from_utf8(&outputs.files["policy.json"]).unwrap();
    let bundle = Policy::from_json(bundle_json).unwrap();
    assert_eq!(&bundle, policy);

    let mut input = Vec::new();
    for request in requests.iter().map(AsRef::as_ref) {
        input.extend((request.len() as u32).to_le_bytes());
        input.extend(request);
    }
    let from_rust = run_rust(&outputs, RUST_HOST, &input).stdout;
    assert_eq!(from_rust.lines().count(), requests.len());

    let mut interpreter = Evaluator::new(&bundle);
    let mut wasm = Wasm::new(&outputs.files["policy.wasm"]);
    let mut decisions = Vec::new();
    for (request, from_rust) in requests.iter().map(AsRef::as_ref).zip(from_rust.lines()) {
        let (_, expected) = interpreter.decide_json(request);
        assert_eq!(from_rust, expected, "Rust, on {}", shown(request));
        let from_wasm = wasm.decide(request);
        assert_eq!(from_wasm, expected, "WASM, on {}", shown(request));
        decisions.push(serde_json::from_str(expected).unwrap());
    }
    decisions
}

/// Checks that each request has its [`outcome`] on all three back ends.
#[track_caller]
pub fn assert_everywhere(policy: &Policy, cases: &[(impl AsRef<[u8]>, impl AsRef<str>)]) {
    let requests: Vec<&[u8]> = cases.iter().map(|(request, _)| request.as_ref()).collect();
    for (decision, (request, expected)) in everywhere(policy, &requests).iter().zip(cases) {
        let request = shown(request.as_ref());
        assert_eq!(outcome(decision), expected.as_ref(), "on {request}");
    }
}

/// The policy of the skill in this folder.
pub fn policy_at(skill: &Path) -> Policy {
    let source = skill.join("policy.skillguard");
    let analysis = analyze(&source, &Disk, &Options::default()).unwrap();
    analysis.policy().unwrap().clone()
}
