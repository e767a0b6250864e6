//! The tests that are written in a policy.
#![cfg_attr(target_arch = "wasm32", allow(dead_code))]

#[cfg(not(target_arch = "wasm32"))]
mod call;
#[cfg(not(target_arch = "wasm32"))]
mod run;
#[cfg(not(target_arch = "wasm32"))]
mod world;

use std::path::PathBuf;

#[cfg(not(target_arch = "wasm32"))]
pub use run::{TestFailure, TestResults, run_tests};
use serde_json::Value;
use skillguard_format::Verdict;
use skillguard_format::condition::Path;

use crate::files::Location;

#[derive(Clone, Debug)]
pub struct TestCase {
    pub name: String,
    pub at: Location,
    pub(crate) steps: Vec<(Location, Step)>,
}

#[derive(Clone, Debug)]
pub(crate) enum Step {
    Given(PathBuf),
    Set {
        path: Path,
        value: Setting,
    },
    Send {
        message: Message,
        sender: Option<String>,
    },
    Wait(f64),
    Expect {
        verdict: Verdict,
        failed: Option<Vec<String>>,
    },
}

#[derive(Clone, Debug)]
pub(crate) enum Setting {
    Value(Value),
    /// Seconds from now.
    Time {
        offset: f64,
        as_text: bool,
    },
    Absent,
}

#[derive(Clone, Debug)]
pub(crate) enum Message {
    Action {
        name: String,
        args: Option<Value>,
    },
    Event {
        on: String,
        task_state: Option<String>,
    },
    Call(String),
}
