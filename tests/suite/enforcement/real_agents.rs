//! The tests in `tests/agents`, which start each real agent against a stand-in for its model.

use std::process::Command;

use crate::support::{repository, run};

fn passes_its_tests(agent: &str) {
    let mut tests = Command::new(repository().join("tests/agents/run.sh"));
    run(tests.args([env!("CARGO_BIN_EXE_skillc"), agent]), b"").exits(0);
}

macro_rules! tests {
    ($($test:ident: $agent:literal,)+) => {
        $(
            #[test]
            #[ignore = "needs tests/agents/install.sh, and user namespaces"]
            fn $test() {
                passes_its_tests($agent);
            }
        )+
    };
}

tests! {
    claude_code: "claude-code",
    codex: "codex",
    copilot_cli: "copilot-cli",
    gemini_cli: "gemini-cli",
    hermes: "hermes",
    openclaw: "openclaw",
    opencode: "opencode",
    pi: "pi",
}
