//! A scratch folder that is the home of an operator and an agent.

use std::process::Command;

use serde_json::{Value, json};

use crate::support::{Folder, Ran, run};

/// The skill is in `skill`, and the operator's folder is `guard`.
pub struct Machine {
    pub folder: Folder,
}

impl Machine {
    /// A machine with a skill that has this policy, and nothing enabled.
    pub fn with(policy: &str) -> Machine {
        let folder = Folder::new(&[
            ("skill/policy.skillguard", policy),
            ("skill/SKILL.md", ""),
            ("skill/ship.sh", "#!/bin/sh\necho shipped \"$@\"\n"),
        ]);
        Machine { folder }
    }

    /// The same, with the skill enabled for Claude Code.
    pub fn enforcing(policy: &str) -> Machine {
        let machine = Machine::with(policy);
        machine.skillc("enable skill --host claude-code").exits(0);
        machine
    }

    /// Has the command see this machine's home and no other.
    pub fn at_home(&self, mut command: Command) -> Command {
        command
            .env_clear()
            .env("PATH", std::env::var_os("PATH").unwrap());
        command
            .env("HOME", self.folder.path(""))
            .env("SKILLGUARD_HOME", self.folder.path("guard"));
        command
    }

    pub fn command(&self, arguments: &str) -> Command {
        self.at_home(self.folder.skillc_command(arguments))
    }

    pub fn skillc(&self, arguments: &str) -> Ran {
        run(&mut self.command(arguments), b"")
    }

    /// The same, with one more variable, whose value is a path on this machine.
    pub fn skillc_with(&self, variable: &str, path: &str, arguments: &str) -> Ran {
        let mut command = self.command(arguments);
        run(command.env(variable, self.folder.path(path)), b"")
    }

    /// The line of shell that the first hook in a file of settings runs.
    pub fn hook_line(&self, file: &str) -> String {
        let settings: Value = serde_json::from_str(&self.folder.read(file)).unwrap();
        let item = &settings["hooks"]
            .as_object()
            .unwrap()
            .values()
            .next()
            .unwrap()[0];
        let hook = item.get("hooks").map_or(item, |hooks| &hooks[0]);
        hook["command"].as_str().unwrap().to_owned()
    }

    /// Runs a hook's line as an agent would, on a call of this command.
    pub fn through_line(&self, line: &str, command: &str) -> Ran {
        let event = self.event("Bash", json!({"command": command}));
        let mut shell = self.at_home(self.folder.command("/bin/sh"));
        shell
            .env_remove("SKILLGUARD_HOME")
            .env("PATH", self.folder.path("on-path"));
        run(shell.args(["-c", line]), event.to_string().as_bytes())
    }

    /// Adds to config.toml.
    pub fn configure(&self, toml: &str) {
        let config = self.folder.read("guard/config.toml");
        self.folder
            .write("guard/config.toml", format!("{config}\n{toml}"));
    }

    /// Replaces a text in one of the machine's files.
    #[track_caller]
    pub fn edit(&self, file: &str, from: &str, to: &str) {
        let text = self.folder.read(file);
        assert!(text.contains(from), "no {from:?} in {file}");
        self.folder.write(file, text.replace(from, to));
    }

    /// What an agent writes to a hook before a tool call.
    pub fn event(&self, tool: &str, input: Value) -> Value {
        json!({
            "hook_event_name": "PreToolUse",
            "cwd": self.folder.path(""),
            "tool_name": tool,
            "tool_input": input,
            "tool_use_id": "u1",
        })
    }

    pub fn hook(&self, host: &str, event: &Value) -> Ran {
        run(
            &mut self.command(&format!("hook --host {host}")),
            event.to_string().as_bytes(),
        )
    }

    /// What Claude Code's hook says to a tool call: "pass", or "ask" or "deny" with the reason.
    pub fn uses(&self, tool: &str, input: Value) -> String {
        self.answer_to(&self.event(tool, input))
    }

    /// The same for a whole event.
    pub fn answer_to(&self, event: &Value) -> String {
        let ran = self.hook("claude-code", event);
        if ran.code != 0 {
            return format!("deny {}", ran.exits(2).stderr);
        }
        if ran.stdout.is_empty() {
            return "pass".to_owned();
        }
        let reply = &ran.json()["hookSpecificOutput"];
        let decision = reply["permissionDecision"].as_str().unwrap();
        let reason = reply["permissionDecisionReason"].as_str().unwrap();
        format!("{decision} {reason}")
    }

    /// Checks what the hook says to a tool call. `expected` is its first word, and then a part of
    /// the reason.
    #[track_caller]
    pub fn tool_gets(&self, tool: &str, input: Value, expected: &str) {
        let found = self.uses(tool, input.clone());
        let (word, reason) = expected.split_once(' ').unwrap_or((expected, ""));
        assert!(
            found.starts_with(word) && found.contains(reason),
            "{tool} {input}\nexpected: {expected}\n  actual: {found}"
        );
    }

    /// The same for a command line, in which `SHIP` stands for the skill's script and its flag.
    #[track_caller]
    pub fn gets(&self, command: &str, expected: &str) {
        let command = command.replace("SHIP", "skill/ship.sh --target");
        self.tool_gets("Bash", json!({"command": command}), expected);
    }

    /// Checks each of these command lines in turn.
    #[track_caller]
    pub fn each_gets(&self, cases: &[(&str, &str)]) {
        for (command, expected) in cases {
            self.gets(command, expected);
        }
    }

    /// Tells the hook that the last call has ended, by the event of this name.
    pub fn reports(&self, event_name: &str) {
        let mut event = self.event("Bash", json!({}));
        event["hook_event_name"] = event_name.into();
        self.hook("claude-code", &event).exits(0);
    }

    pub fn log(&self) -> Vec<Value> {
        let printed = self.skillc("log -n 10000 --format json").exits(0).stdout;
        printed
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// How many entries of the log have the verdict `allow`.
    pub fn allowed_in_log(&self) -> usize {
        let entries = self.log();
        entries
            .iter()
            .filter(|entry| entry["verdict"] == "allow")
            .count()
    }

    /// The id in "run `skillc approve ID`".
    #[track_caller]
    pub fn approval_in(text: &str) -> &str {
        let Some((_, rest)) = text.split_once("skillc approve ") else {
            panic!("no approval in: {text}");
        };
        &rest[..12]
    }
}
