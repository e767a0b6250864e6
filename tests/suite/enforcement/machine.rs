//! A scratch folder that is the home of an operator and an agent.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, run};

pub struct Machine(pub Folder);

impl Machine {
    pub fn with(policy: &str) -> Machine {
        let script = "#!/bin/sh\necho shipped \"$@\"\n";
        Machine(Folder::new(&[
            ("skill/policy.skillguard", policy),
            ("skill/SKILL.md", ""),
            ("skill/ship.sh", script),
        ]))
    }

    pub fn enforcing(policy: &str) -> Machine {
        let machine = Machine::with(policy);
        machine.skillc("enable skill --host claude-code").exits(0);
        machine
    }

    pub fn at_home(&self, mut command: Command) -> Command {
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("HOME", self.0.path(""))
            .env("SKILLGUARD_HOME", self.0.path("guard"));
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.at_home(self.0.skillc_command(arguments))
    }

    pub fn skillc(&self, arguments: &str) -> Ran {
        run(&mut self.command(arguments), b"")
    }

    pub fn configure(&self, toml: &str) {
        self.0.write(
            "guard/config.toml",
            self.0.read("guard/config.toml") + "\n" + toml,
        );
    }

    pub fn event(&self, tool: &str, input: Value) -> Value {
        json!({"hook_event_name": "PreToolUse", "cwd": self.0.path(""), "tool_name": tool, "tool_input": input, "tool_use_id": "u1"})
    }

    pub fn hook(&self, host: &str, event: &Value) -> Ran {
        run(
            &mut self.command(&format!("hook --host {host}")),
            event.to_string().as_bytes(),
        )
    }

    /// "pass", or "ask" or "deny" with the reason.
    pub fn uses(&self, tool: &str, input: Value) -> String {
        let ran = self.hook("claude-code", &self.event(tool, input));
        match (ran.code, ran.stdout.as_str()) {
            (0, "") => "pass".to_owned(),
            (0, _) => ["permissionDecision", "permissionDecisionReason"]
                .map(|key| {
                    ran.json()["hookSpecificOutput"][key]
                        .as_str()
                        .unwrap()
                        .to_owned()
                })
                .join(" "),
            _ => format!("deny {}", ran.exits(2).stderr),
        }
    }

    /// `expected` is the outcome, and then a part of the reason.
    #[track_caller]
    pub fn gets(&self, command: &str, expected: &str) {
        let found = self.uses(
            "Bash",
            json!({"command": command.replace("SHIP", "skill/ship.sh --target")}),
        );
        let (outcome, reason) = expected.split_once(' ').unwrap_or((expected, ""));
        assert!(
            found.starts_with(outcome) && found.contains(reason),
            "{command}: {found}"
        );
    }

    pub fn log(&self) -> Vec<Value> {
        self.skillc("log -n 10000 --format json")
            .exits(0)
            .stdout
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// The id in "run `skillc approve ID`".
    pub fn approval_in(text: &str) -> &str {
        &text
            .split_once("skillc approve ")
            .unwrap_or_else(|| panic!("{text}"))
            .1[..12]
    }
}
