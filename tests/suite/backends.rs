//! Runs one policy on the interpreter, the WASM module and the generated crate.

use std::path::Path;
use std::process::Command;

use serde_json::Value;
use skillguard_emit::{Outputs, Target, emit};
use skillguard_format::{Evaluator, Policy};

use crate::support::{Folder, Ran, run};

/// Requests come with a length before each, since one may hold any bytes.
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

pub struct Wasm {
    store: wasmi::Store<()>,
    instance: wasmi::Instance,
}

impl Wasm {
    pub fn new(bytes: &[u8]) -> Wasm {
        let engine = wasmi::Engine::default();
        let mut store = wasmi::Store::new(&engine, ());
        let instance = wasmi::Instance::new(
            &mut store,
            &wasmi::Module::new(&engine, bytes).unwrap(),
            &[],
        )
        .unwrap();
        assert_eq!(
            instance
                .get_typed_func::<(), i32>(&store, "skillguard_abi")
                .unwrap()
                .call(&mut store, ())
                .unwrap(),
            1
        );
        Wasm { store, instance }
    }

    pub fn of(policy: &Policy) -> Wasm {
        Wasm::new(&emit(policy, &[Target::Wasm]).unwrap().files["policy.wasm"])
    }

    pub fn call(&mut self, name: &str, length: usize) -> usize {
        self.instance
            .get_typed_func::<i32, i32>(&self.store, name)
            .unwrap()
            .call(&mut self.store, length as i32)
            .unwrap() as usize
    }

    fn memory(&mut self) -> &mut [u8] {
        self.instance
            .get_memory(&self.store, "memory")
            .unwrap()
            .data_mut(&mut self.store)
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
    outputs
        .files
        .iter()
        .for_each(|(name, content)| folder.write(name, content));
    let manifest = folder.read("rust/Cargo.toml");
    let name = manifest
        .lines()
        .find_map(|line| line.strip_prefix("name = "))
        .unwrap();
    let host = format!(
        "[package]\nname = \"host\"\nedition = \"2021\"\n[workspace]\n[dependencies]\npolicy = {{ package = {name}, path = \"../rust\" }}\n"
    );
    folder.write("host/Cargo.toml", host);
    let mut cargo = Command::new(env!("CARGO"));
    cargo
        .args(["run", "--quiet", "--offline", "--target-dir"])
        .arg(folder.path("target"))
        .current_dir(folder.path("host"));
    run(
        cargo
            .env("RUSTFLAGS", "-D warnings -C debuginfo=0")
            .env("CARGO_INCREMENTAL", "0"),
        input,
    )
    .exits(0)
}

/// The decisions, once all three back ends have given the same bytes for each.
pub fn everywhere(policy: &Policy, requests: &[impl AsRef<[u8]>]) -> Vec<Value> {
    let outputs = emit(policy, &[Target::Json, Target::Rust, Target::Wasm]).unwrap();
    let bundle =
        Policy::from_json(std::str::from_utf8(&outputs.files["policy.json"]).unwrap()).unwrap();
    assert_eq!(&bundle, policy);
    let framed: Vec<u8> = requests
        .iter()
        .flat_map(|request| {
            [
                &(request.as_ref().len() as u32).to_le_bytes(),
                request.as_ref(),
            ]
            .concat()
        })
        .collect();
    let from_rust = run_rust(&outputs, RUST_HOST, &framed).stdout;
    assert_eq!(from_rust.lines().count(), requests.len());
    let (mut evaluator, mut wasm) = (
        Evaluator::new(&bundle),
        Wasm::new(&outputs.files["policy.wasm"]),
    );
    let agreed = requests
        .iter()
        .zip(from_rust.lines())
        .map(|(request, from_rust)| {
            let (request, shown) = (request.as_ref(), || {
                String::from_utf8_lossy(&request.as_ref()[..request.as_ref().len().min(2000)])
                    .into_owned()
            });
            let expected = evaluator.decide_json(request).1;
            assert_eq!(from_rust, expected, "generated Rust, on {}", shown());
            assert_eq!(wasm.decide(request), expected, "WASM, on {}", shown());
            serde_json::from_str(expected).unwrap()
        });
    agreed.collect()
}

pub fn policy_at(skill: &Path) -> Policy {
    let analysis = skillguard_compiler::analyze(
        &skill.join("policy.skillguard"),
        &skillguard_compiler::Disk,
        &Default::default(),
    )
    .unwrap();
    analysis.policy().unwrap().clone()
}
