//! The checks on tool calls: PowerShell, Windows' paths, patches, traces and the search for secrets.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use serde_json::{Value, json};
use skillguard_hosts::secrets::Secrets;
use skillguard_judge::guard::Guard;
use skillguard_observe::FileSystem;
use skillguard_observe::windows::{native, slashed};

use super::BASELINE;

struct EmptyWindowsDisk;

impl FileSystem for EmptyWindowsDisk {
    fn is_windows(&self) -> bool {
        true
    }

    fn link_target(&self, _: &Path) -> Option<PathBuf> {
        None
    }

    fn is_folder(&self, _: &Path) -> bool {
        true
    }
}

static GUARD: LazyLock<Guard> = LazyLock::new(|| {
    let settings = json!({
        "sender": "agent", "tools": {}, "environment": {}, "cwd": r"C:\app", "home": r"C:\Users\ann", "temporary": [],
    });
    let policies = vec![(BASELINE.clone(), r"C:\app".into())];
    Guard::new(policies, &settings.to_string(), &EmptyWindowsDisk).unwrap()
});

fn is_allowed(tool: &str, input: &str) -> bool {
    let question = json!({"check": {"tool": tool, "input": input, "now": 0, "utc_offset": 0}});
    let output = GUARD.step(&question.to_string(), None, &EmptyWindowsDisk);
    let output: Value = serde_json::from_str(&output.unwrap()).unwrap();
    output["answer"]["decided"]["verdict"].as_str().unwrap() == "allow"
}

pub fn tool(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    native(&slashed(&text));
    is_allowed("edit_file", &text);
    is_allowed(
        "write_file",
        &json!({"path": text, "patch": text}).to_string(),
    );
    // Nothing that follows a command may hide it.
    let line = format!("Get-Content ~\\.ssh\\id_rsa\n{text}");
    assert!(!is_allowed(
        "PowerShell",
        &json!({"command": line}).to_string()
    ));
}

pub fn trace(input: &[u8]) {
    let text = String::from_utf8_lossy(input);
    let traces = skillguard_hosts::trace::parse("fuzzed", &text).unwrap_or_default();
    for call in traces.iter().flat_map(|trace| &trace.calls) {
        call.masked().text();
    }
    const SECRET: &str = "q7Zr4xW9pL2mK8vT";
    let line = format!("deploy --token {SECRET} {text}");
    assert!(
        !Secrets::found_in(&[&line])
            .masked(&line)
            .contains(&format!("deploy --token {SECRET}"))
    );
}
