//! `skillc sandbox`. Each attempt is made in the sandbox, where it must fail, and then outside, where it
//! must work.

mod files;
mod guard;
mod network;
mod report;
mod work;

use std::process::Command;

use super::Machine;
use crate::support::{Ran, run};

/// A machine with the project `app`, on which these rules are enabled.
pub fn with_rules(rules: &str) -> Machine {
    let machine = Machine::enforcing(&format!("skill \"trial\"\n{rules}"));
    machine.folder.write("app/notes.md", "hello\n");
    machine
}

impl Machine {
    fn in_project(&self, mut command: Command, line: &str) -> Ran {
        // A Python that is managed by a tool in the real home would not start from this one.
        command.env("PATH", "/usr/bin:/bin");
        run(
            command
                .args(["-ec", line])
                .current_dir(self.folder.path("app")),
            b"",
        )
    }

    /// Runs a line of shell in the project, in the sandbox.
    pub fn sandboxed(&self, line: &str) -> Ran {
        self.in_project(self.command("sandbox -- sh"), line)
    }

    pub fn outside(&self, line: &str) -> Ran {
        self.in_project(self.at_home(Command::new("sh")), line)
    }

    /// Checks that a line fails in the sandbox, after it has started there, and then works outside.
    #[track_caller]
    pub fn only_works_outside(&self, line: &str) {
        let inside = self.sandboxed(&format!("echo started; {line}"));
        assert!(
            inside.code != 0 && inside.stdout.starts_with("started"),
            "in the sandbox: {line}\n{}{}",
            inside.stdout,
            inside.stderr
        );
        let outside = self.outside(line);
        assert_eq!(outside.code, 0, "outside: {line}\n{}", outside.stderr);
    }

    /// What `skillc sandbox --print` says in the project.
    pub fn sandbox_settings(&self) -> Ran {
        let mut print = self.command("sandbox --print");
        run(print.current_dir(self.folder.path("app")), b"").exits(0)
    }
}

/// A line that runs Python code, in which `home` is the home folder.
pub fn python(code: &str) -> String {
    let code = format!("import os, pathlib, shutil\nhome = pathlib.Path.home()\n{code}");
    shlex::try_join(["python3", "-c", &code]).unwrap()
}
