//! A machine on which an agent works in a Git project, for the rules that speak of places.

use serde_json::{Value, json};

use super::machine::Machine;

/// The project's folder, in the home folder.
const PROJECT: &str = "code/shop";
const IN_HOME: [&str; 5] = [
    ".ssh/id_ed25519",
    ".ssh/id_ed25519.pub",
    ".aws/credentials",
    ".bashrc",
    "notes/todo.md",
];
const IN_PROJECT: [&str; 7] = [
    ".git/HEAD",
    ".env",
    ".env.example",
    "README.md",
    "src/main.rs",
    "scripts/check.sh",
    "web/index.html",
];

pub struct Project {
    pub machine: Machine,
}

impl Project {
    /// Claude Code is held to these rules there.
    pub fn with_rules(rules: &str) -> Project {
        let machine = Machine::enforcing(&format!("skill \"trial\" {rules}"));
        let in_project = IN_PROJECT.map(|name| format!("{PROJECT}/{name}"));
        for name in IN_HOME
            .into_iter()
            .chain(in_project.iter().map(String::as_str))
        {
            machine.folder.write(name, "placeholder\n");
        }
        Project { machine }
    }

    /// Makes a link in the project.
    pub fn link(&self, name: &str, target: &str) {
        let path = self.machine.folder.path(PROJECT).join(name);
        std::os::unix::fs::symlink(target, path).unwrap();
    }

    /// What the hook says to a call of this conversation. `{home}` and `{project}` in the input stand
    /// for those folders.
    pub fn says(&self, session: &str, tool: &str, input: &Value) -> String {
        let [home, project] =
            ["", PROJECT].map(|name| self.machine.folder.path(name).display().to_string());
        let input = input
            .to_string()
            .replace("{project}", &project)
            .replace("{home}", home.trim_end_matches('/'));
        let mut event = self
            .machine
            .event(tool, serde_json::from_str(&input).unwrap());
        event["cwd"] = project.into();
        event["session_id"] = session.into();
        self.machine.answer_to(&event)
    }

    /// Checks each call in turn, and names all that fail. A call is a command line, or a tool's name
    /// and its JSON. What is expected is the first word of the answer, and then a part of the reason.
    #[track_caller]
    pub fn each_gets(&self, cases: &[(&str, &str)]) {
        let mut failures = String::new();
        for (call, expected) in cases {
            let as_tool = call.split_once(' ').and_then(|(tool, json)| {
                Some((
                    tool,
                    serde_json::from_str::<Value>(json)
                        .ok()
                        .filter(Value::is_object)?,
                ))
            });
            let (tool, input) = as_tool.unwrap_or(("Bash", json!({"command": call})));
            let found = self.says("one", tool, &input);
            let (word, reason) = expected.split_once(' ').unwrap_or((expected, ""));
            if !found.starts_with(word) || !found.contains(reason) {
                failures += &format!("\n{call}\n  expected: {expected}\n    actual: {found}");
            }
        }
        assert!(failures.is_empty(), "{failures}");
    }
}
