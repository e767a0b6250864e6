//! Scratch skills, the `skillc` binary, and requests.

use std::collections::BTreeMap;
use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::{Value, json};
use skillguard_compiler::{Analysis, Options, analyze};
use skillguard_format::{Evaluator, Policy};

/// The time of the tests' requests, in epoch seconds.
pub const NOW: i64 = 1_800_000_000;

/// A generator with a fixed seed. `SKILLC_SEED` gives another.
pub fn seeded() -> fastrand::Rng {
    let seed = std::env::var("SKILLC_SEED").map_or(1, |seed| seed.parse().unwrap());
    fastrand::Rng::with_seed(seed)
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .canonicalize()
        .unwrap()
}

pub fn example(name: &str) -> PathBuf {
    repository().join("examples").join(name)
}

/// A program that has ended: its exit code, or -1 after a signal, and what it printed.
pub struct Ran {
    pub code: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    /// Checks the exit code.
    #[track_caller]
    pub fn exits(self, code: i32) -> Ran {
        assert_eq!(
            self.code, code,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self
    }

    /// Checks that either stream has this text in it.
    #[track_caller]
    pub fn says(self, text: &str) -> Ran {
        assert!(
            self.stdout.contains(text) || self.stderr.contains(text),
            "no {text:?} in:\n{}{}",
            self.stdout,
            self.stderr
        );
        self
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap()
    }
}

/// Runs a command to its end, with `input` on its standard input.
pub fn run(command: &mut Command, input: &[u8]) -> Ran {
    let spawned = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn();
    let mut child = spawned.unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let mut stdin = child.stdin.take().unwrap();
    let output = std::thread::scope(|scope| {
        scope.spawn(move || stdin.write_all(input));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Ran {
        code: output.status.code().unwrap_or(-1),
        stdout: text(output.stdout),
        stderr: text(output.stderr),
    }
}

/// A temporary folder, in which commands run.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new(files: &[(&str, &str)]) -> Folder {
        let folder = Folder(tempfile::tempdir().unwrap());
        for (name, text) in files {
            folder.write(name, text);
        }
        folder
    }

    pub fn with_policy(source: &str) -> Folder {
        Folder::new(&[("policy.skillguard", source)])
    }

    /// An example's sources, without whatever has been built there.
    pub fn copy_of(name: &str) -> Folder {
        let folder = Folder::new(&[]);
        for (path, content) in snapshot(&example(name)) {
            if !path.starts_with("skillguard/") {
                folder.write(&path, content);
            }
        }
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), content).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Changes the policy's text.
    #[track_caller]
    pub fn edit(&self, from: &str, to: &str) {
        let source = self.read("policy.skillguard");
        assert!(source.contains(from), "no {from:?} in the policy");
        self.write("policy.skillguard", source.replace(from, to));
    }

    pub fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.0.path());
        command
    }

    pub fn skillc_command(&self, arguments: &str) -> Command {
        let mut command = self.command(env!("CARGO_BIN_EXE_skillc"));
        command
            .args(arguments.split_whitespace())
            .env_remove("CLICOLOR_FORCE")
            .env_remove("NO_COLOR");
        command
    }

    pub fn skillc(&self, arguments: &str) -> Ran {
        self.pipe(arguments, "")
    }

    /// Runs `skillc` with `input` on its standard input.
    pub fn pipe(&self, arguments: &str, input: impl AsRef<[u8]>) -> Ran {
        run(&mut self.skillc_command(arguments), input.as_ref())
    }
}

/// The content of every file below a folder, by relative path, but for any `target` folder.
pub fn snapshot(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = walkdir::WalkDir::new(folder)
        .into_iter()
        .filter_entry(|entry| entry.file_name() != "target");
    let mut files = BTreeMap::new();
    for entry in entries.map(Result::unwrap) {
        if entry.file_type().is_file() {
            let relative = entry.path().strip_prefix(folder).unwrap();
            let name = relative.to_str().unwrap().replace('\\', "/");
            files.insert(name, fs::read(entry.path()).unwrap());
        }
    }
    files
}

/// Analyses a policy that needs no other file.
pub fn analyzed(source: &str) -> Analysis {
    let files = BTreeMap::from([(PathBuf::from("policy.skillguard"), source.to_owned())]);
    analyze(Path::new("policy.skillguard"), &files, &Options::default()).unwrap()
}

/// The findings, as a terminal shows them.
pub fn rendered(analysis: &Analysis) -> String {
    analysis
        .diagnostics
        .iter()
        .map(|found| skillguard_compiler::report::human(found, &analysis.sources, false))
        .collect()
}

/// The policy, even if the prover objects to it.
#[track_caller]
pub fn compiled(source: &str) -> Policy {
    let analysis = analyzed(source);
    analysis
        .runnable_policy()
        .unwrap_or_else(|| panic!("{source}\n{}", rendered(&analysis)))
        .clone()
}

/// A valid command for the action, from "agent" at [`NOW`].
pub fn request(action: &str, state: Value) -> Value {
    let envelope = json!({
        "id": "m1",
        "type": "command",
        "sender_id": "agent",
        "recipient_id": "r",
        "task_id": "t1",
        "payload": {"action": action},
    });
    json!({"envelope": envelope, "state": state, "now": NOW})
}

/// Puts `value` at a dotted path, or with `None` removes what is there.
pub fn with(mut request: Value, path: &str, value: impl Into<Option<Value>>) -> Value {
    let mut keys: Vec<&str> = path.split('.').collect();
    let last = keys.pop().unwrap();
    let mut parent = &mut request;
    for key in keys {
        parent = &mut parent[key];
    }
    if let Some(value) = value.into() {
        parent[last] = value;
    } else if let Some(object) = parent.as_object_mut() {
        object.shift_remove(last);
    }
    request
}

/// The interpreter's decision, as JSON.
pub fn decide(evaluator: &mut Evaluator, request: &Value) -> Value {
    let request = request.to_string();
    let (_, json) = evaluator.decide_json(request.as_bytes());
    serde_json::from_str(json).unwrap()
}

/// The verdict and the failed ids, such as "allow" or "deny G1 G2".
pub fn outcome(decision: &Value) -> String {
    let mut words = vec![decision["verdict"].as_str().unwrap()];
    for failure in decision["failed"].as_array().unwrap() {
        words.push(failure["id"].as_str().unwrap());
    }
    words.join(" ")
}
