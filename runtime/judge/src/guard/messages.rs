//! What a guard's caller asks, and what it is told. Times are epoch seconds.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skillguard_format::Verdict;

use crate::decision::advice_on_refusal;

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Step {
    /// Only reads the memory.
    Start,
    Check(Question),
    Report(Report),
    Grant(Grant),
    Revoke {
        action: String,
    },
}

/// A tool call that is about to be made.
#[derive(Deserialize)]
pub(super) struct Question {
    /// In the program's own spelling.
    pub tool: String,
    /// JSON, as the model has written it.
    pub input: String,
    pub cwd: Option<PathBuf>,
    pub session: Option<String>,
    pub now: f64,
    /// By how many seconds the local clock is ahead of UTC.
    pub utc_offset: f64,
    /// It is left out at first, since most calls need none.
    pub state: Option<GivenState>,
    /// The answers to holes, by name.
    pub holes: Option<Value>,
    /// The failures that a person has seen and said yes to.
    #[serde(default)]
    pub approved: Vec<Failure>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum GivenState {
    Json(String),
    /// Why the state could not be read.
    Error(String),
}

/// How an allowed call has ended.
#[derive(Deserialize)]
pub(super) struct Report {
    pub task: String,
    pub succeeded: bool,
    pub now: f64,
}

#[derive(Deserialize)]
pub(super) struct Grant {
    pub action: String,
    pub seconds: f64,
    pub uses: Option<u32>,
    pub now: f64,
}

/// One reason why a tool call is not allowed.
#[derive(Serialize, Deserialize)]
pub(super) struct Failure {
    /// Both are empty if the call is refused before any policy sees it.
    pub skill: String,
    pub action: String,
    pub id: String,
    pub reason: String,
    pub verdict: String,
}

/// What a check comes to.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Answer {
    /// Nothing is decided. The caller has to ask again, with the state.
    NeedsState,
    Decided(GuardDecision),
}

#[derive(Serialize)]
pub(super) struct GuardDecision {
    pub verdict: &'static str,
    pub failed: Vec<Failure>,
    pub open_holes: Vec<String>,
    /// What to tell the model in place of the tool's result. It is empty for an allowed call.
    pub message: String,
    /// The task to report the call's end under, if a move waits for that.
    pub task: Option<String>,
}

/// The message about a call that is not allowed. `summary` has a line for each reason.
pub(super) fn message(verdict: Verdict, summary: &str) -> String {
    let advice = advice_on_refusal(verdict);
    format!("Skillguard has not allowed this call.\n{summary}\n{advice}")
}

impl Answer {
    /// The denial of a call that no policy has been asked about.
    pub fn refusal(why: &str) -> Answer {
        let failure = Failure {
            skill: String::new(),
            action: String::new(),
            id: "request".to_owned(),
            reason: why.to_owned(),
            verdict: Verdict::Deny.name().to_owned(),
        };
        Answer::Decided(GuardDecision {
            verdict: Verdict::Deny.name(),
            failed: vec![failure],
            open_holes: Vec::new(),
            message: message(Verdict::Deny, why),
            task: None,
        })
    }
}
