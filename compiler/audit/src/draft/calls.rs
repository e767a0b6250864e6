//! The tests of a draft: one `call` for each documented command, with the verdict that it gets.

use skillguard_format::Verdict;
use skillguard_format::spelling::quoted;

use super::intent::Intended;
use super::is_stopped;
use super::trial::Trial;

type Calls<'a> = Vec<(&'a str, Verdict)>;

#[derive(Default)]
pub(super) struct Tests<'a> {
    pub stopped: Calls<'a>,
    pub passed: Calls<'a>,
    /// They should be asked about, and pass.
    pub unguarded: Calls<'a>,
}

impl<'a> Tests<'a> {
    pub fn of(commands: &[Intended<'a>], trial: &Trial<'_>) -> Tests<'a> {
        let mut tests = Tests::default();
        for command in commands {
            let line = command.documented.typed.as_str();
            let verdict = trial.verdict(line);
            let calls = if is_stopped(verdict) {
                &mut tests.stopped
            } else if command.should_ask() {
                &mut tests.unguarded
            } else {
                &mut tests.passed
            };
            calls.push((line, verdict));
        }
        tests
    }

    pub fn source(&self) -> String {
        let tests = [
            ("these are stopped", &self.stopped),
            (
                "NOT GUARDED: these seem to change something, and pass",
                &self.unguarded,
            ),
            ("these pass", &self.passed),
        ];
        let mut source = String::new();
        for (name, calls) in tests.into_iter().filter(|(_, calls)| !calls.is_empty()) {
            source += &format!("test {} {{\n", quoted(name));
            for (line, verdict) in calls {
                source += &format!("call {}\nexpect {}\n", quoted(line), verdict.name());
            }
            source += "}\n\n";
        }
        source
    }
}
