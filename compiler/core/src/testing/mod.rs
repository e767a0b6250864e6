//! The tests that are written in a policy.

mod call;
mod run;
mod single_call;
mod world;

use std::path::PathBuf;

pub(crate) use call::{Conversation, Examination, TEMPORARY_FOLDER};
pub use run::{TestFailure, TestResults, run_tests};
use serde_json::Value;
pub use single_call::{JudgedCommand, TestCall, judge_call, judge_command};
use skillguard_format::Verdict;
use skillguard_format::condition::Path;

use crate::files::Location;

/// One `test` block.
#[derive(Clone, Debug)]
pub struct TestCase {
    pub name: String,
    pub at: Location,
    pub(crate) steps: Vec<(Location, Step)>,
}

/// One line of a test.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Merges in the fixture at this path.
    Given(PathBuf),
    Set {
        path: Path,
        value: Setting,
    },
    /// A `send`, an `event` or a `call`.
    Send {
        message: Message,
        sender: Option<String>,
    },
    /// Moves the clock on by this many seconds.
    Wait(f64),
    Expect {
        verdict: Verdict,
        /// The ids of exactly the clauses that must have failed, if the test lists them.
        failed: Option<Vec<String>>,
    },
}

/// The right side of a `set`.
#[derive(Clone, Debug)]
pub(crate) enum Setting {
    Value(Value),
    Time {
        /// Seconds from now.
        offset: f64,
        /// Whether it is written as RFC 3339 text, and not as epoch seconds.
        as_text: bool,
    },
    Absent,
}

/// What a test sends.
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
    /// A command line.
    Call(String),
    /// A call of one of the agent's tools.
    Tool {
        name: String,
        input: Value,
    },
}
