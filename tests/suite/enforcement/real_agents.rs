//! The tests in `tests/agents`, which start each real agent against a stand-in for its model.

use std::process::Command;

use crate::support::{repository, run};

/// `words` are the agent, and then any files of tests.
fn passes_its_tests(words: &[&str]) {
    let mut tests = Command::new(repository().join("tests/agents/run.sh"));
    run(tests.arg(env!("CARGO_BIN_EXE_skillc")).args(words), b"").exits(0);
}

macro_rules! tests {
    ($($test:ident: $agent:literal,)+) => {
        $(
            #[test]
            #[ignore = "needs tests/agents/install.sh, and user namespaces"]
            fn $test() {
                passes_its_tests(&[$agent]);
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

#[test]
#[ignore = "needs tests/agents/install.sh, user namespaces and bubblewrap"]
fn claude_code_in_the_sandbox() {
    passes_its_tests(&["claude-code", "sandbox.mjs"]);
}
