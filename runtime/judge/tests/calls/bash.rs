//! Real Bash runs generated command lines, with stubs in place of the guarded programs. Whatever a stub
//! sees must have been judged as that same call, or be asked about.
//!
//! `SKILLC_BASH_LINES` sets how many lines are run, and `SKILLC_SEED` the seed.

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use skillguard_judge::Call;
use skillguard_judge::matching::{Bindings, Observed, Subjects};
use skillguard_observe::{NoFiles, Observation, Surroundings, Word};

use crate::generator::Generator;
use crate::support::policy;

const GUARDED: [&str; 5] = [
    "bin/git",
    "bin/db",
    "bin/gws",
    "bin/curl",
    "work/scripts/ship.sh",
];
const REAL_PROGRAMS: [&str; 11] = [
    "bash", "sh", "env", "cat", "tr", "xargs", "find", "nice", "timeout", "nohup", "which",
];
/// A stub writes its path and arguments to descriptor 9. `\037` ends a word, and `\036` a call.
const STUB: &str =
    "#!/bin/sh\ncall=$(printf '%s\\037' PATH \"$@\")\nprintf '%s\\036' \"$call\" >&9\n";

fn from_environment(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |text| text.parse().unwrap())
}

/// A folder with the stubs, and the only programs that the lines can find.
struct Machine {
    _folder: tempfile::TempDir,
    root: PathBuf,
}

impl Machine {
    fn new() -> Machine {
        let folder = tempfile::tempdir().unwrap();
        let root = folder.path().canonicalize().unwrap();
        let script = |path: &str, text: &str| {
            let path = root.join(path);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(&path, text).unwrap();
            fs::set_permissions(path, fs::Permissions::from_mode(0o755)).unwrap();
        };
        for path in GUARDED {
            script(path, &STUB.replace("PATH", path));
        }
        script(
            "bin/launcher",
            "#!/bin/sh\n[ \"$1\" = --flag ] && shift\nexec \"$@\"\n",
        );
        script(
            "bin/sudo",
            "#!/bin/sh\n[ \"$1\" = -u ] && shift 2\nexec \"$@\"\n",
        );
        script("work/one", "");
        let search_path = std::env::var_os("PATH").unwrap();
        for name in REAL_PROGRAMS {
            let mut places = std::env::split_paths(&search_path).map(|folder| folder.join(name));
            let real = places.find(|place| place.is_file()).unwrap();
            symlink(real, root.join("bin").join(name)).unwrap();
        }
        Machine {
            _folder: folder,
            root,
        }
    }

    fn work(&self) -> PathBuf {
        self.root.join("work")
    }

    fn around(&self) -> Surroundings<'static> {
        Surroundings {
            cwd: Some(self.work()),
            variables: [("HOME".to_owned(), self.work().display().to_string())].into(),
            files: &NoFiles,
        }
    }

    /// A line could run a file that an earlier line has written, which its own text does not show.
    fn remove_written_files(&self) {
        for entry in fs::read_dir(self.work()).unwrap() {
            let path = entry.unwrap().path();
            if path.is_file() && !path.ends_with("one") {
                fs::remove_file(path).unwrap();
            }
        }
    }

    /// The words of each call that a stub saw. The output ends only when all background jobs have.
    fn run(&self, line: &str) -> Vec<Vec<Word>> {
        self.remove_written_files();
        let output = Command::new(self.root.join("bin/bash"))
            .args(["-c", "exec bash -c \"$0\" 9>&1 >/dev/null 2>&1", line])
            .current_dir(self.work())
            .env_clear()
            .envs([("PATH", self.root.join("bin")), ("HOME", self.work())])
            .envs([
                ("EMPTY", ""),
                ("PAIR", "s t"),
                ("FLAG", "-f"),
                ("RUNNER", "env"),
            ])
            .stdin(Stdio::null())
            .output()
            .unwrap();
        let log = String::from_utf8_lossy(&output.stdout);
        let words = |call: &str| {
            let call = format!("{}/{call}", self.root.display());
            call.split_terminator('\x1f').map(Word::new).collect()
        };
        log.split_terminator('\x1e').map(words).collect()
    }
}

#[derive(Debug, Default)]
struct Counts {
    calls_seen: u64,
    judged_the_same: u64,
    asked_about: u64,
}

/// Checks the calls that the stubs saw against those that the line was judged to make.
fn compare(seen: Vec<Call>, mut judged: Vec<Call>, counts: &mut Counts) -> Result<(), String> {
    for call in seen {
        counts.calls_seen += 1;
        let is_same = |other: &Call| {
            other.is_exact() && other.action == call.action && other.args == call.args
        };
        // The question must be about this action, unless even the plain call is unresolved.
        let asks_about_it = |other: &Call| {
            !other.is_exact()
                && (other.action == call.action || other.is_unbound() || !call.is_exact())
        };
        if let Some(position) = judged.iter().position(is_same) {
            // An exact call is counted against limits once, so it stands for only one real call.
            judged.remove(position);
            counts.judged_the_same += 1;
        } else if judged.iter().any(asks_about_it) {
            counts.asked_about += 1;
        } else {
            return Err(format!("{} {}", call.action, call.args));
        }
    }
    Ok(())
}

#[test]
fn what_bash_runs_is_judged_as_the_same_call_or_asked_about() {
    let machine = Machine::new();
    let around = machine.around();
    let policy = policy();
    let bindings = Bindings::new(&policy, Path::new(&machine.work())).unwrap();
    let subjects = Subjects::of(&policy);
    // A hook does not even load a policy that the call does not concern.
    let calls_in = |observation: Observation| {
        let observed = Observed::command_line(&observation, &NoFiles);
        let calls = bindings.calls(&observed);
        assert!(calls.is_empty() || subjects.may_concern(&observed, Path::new(&machine.work())));
        calls
    };
    let mut generator = Generator(fastrand::Rng::with_seed(from_environment("SKILLC_SEED", 1)));
    let line_count = from_environment("SKILLC_BASH_LINES", 600);
    let mut counts = Counts::default();
    let mut failures = Vec::new();
    for _ in 0..line_count {
        let line = generator.line();
        let judged = calls_in(skillguard_observe::command_line(&line, &around));
        let plainly = |words| calls_in(skillguard_observe::program_call(words, &around));
        let seen = machine.run(&line).into_iter().flat_map(plainly);
        // A guess about a plain call's own arguments is no call that Bash made.
        let seen = seen
            .filter(|call| call.position == 0 || call.action == "pay")
            .collect();
        if let Err(call) = compare(seen, judged, &mut counts) {
            failures.push(format!("{line:?}\n  ran {call}"));
        }
    }
    println!("{line_count} lines, {} failed: {counts:?}", failures.len());
    failures.sort_by_key(String::len);
    failures.truncate(20);
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    // Asking about everything would pass the check above.
    assert!(counts.judged_the_same > line_count / 4, "{counts:?}");
}
