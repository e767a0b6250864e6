//! A call of an agent, as a policy sees it.

use std::path::PathBuf;

use serde::Serialize;
use serde_json::value::{RawValue, to_raw_value};
use skillguard_format::bundle::Rule;
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::{Policy, Verdict};

/// The `sender_id` of every call of the local agent.
pub const LOCAL_SENDER: &str = "agent";

/// Where a policy finds the folder that a call runs in.
pub(crate) const CWD: [&str; 3] = ["state", "host", "cwd"];

const MAX_CALLS: usize = 200;

/// Refuses a tool call that holds too many guarded calls to decide.
pub fn check_call_count(count: usize) -> Result<(), String> {
    if count > MAX_CALLS {
        return Err(format!(
            "this holds more than {MAX_CALLS} guarded calls; make them a few at a time"
        ));
    }
    Ok(())
}

/// One command of a command line, or one tool call, that meets a policy.
#[derive(Clone, Debug, PartialEq)]
pub struct Call {
    /// The action's name. For an [unbound](Certainty::Unbound) call, the program's name, and for a
    /// [ruled](Certainty::Ruled) one, the rule's id.
    pub action: String,
    /// The arguments whose values are known, as a JSON object.
    pub args: String,
    /// The folder that it runs in, if that is known.
    pub cwd: Option<PathBuf>,
    /// The index of its operation, which orders the calls of one command line.
    pub position: usize,
    /// The arguments whose values are known only at run time. They count as present and valid.
    pub unknown_args: Vec<String>,
    pub certainty: Certainty,
    /// If the agent's whole tool call succeeds, then this has. Only then can it move `on success`.
    pub decides_status: bool,
    /// For a call with no action: a pattern that would take just this call, after an `except`.
    pub exception: Option<String>,
}

/// How sure it is that a call is its action. Each `why` is the reason that the user is shown.
#[derive(Clone, Debug, PartialEq)]
pub enum Certainty {
    /// It is the action, and every value that a clause reads is known.
    Exact,
    /// It is the action, but something is unknown. The conditions on known values apply and may
    /// deny it, and the verdict is at least `confirm`.
    Unresolved { why: String },
    /// It only may be the action, so the verdict is exactly `confirm`. If it is confirmed, it is
    /// charged what is known.
    Possible { why: String },
    /// It calls a guarded program in a way that no binding matches. It is never charged.
    Unbound { verdict: Verdict, why: String },
    /// A short rule matches it, or may. It is never charged.
    Ruled {
        verdict: Verdict,
        why: String,
        is_sure: bool,
    },
}

#[derive(Serialize)]
struct Envelope<'a> {
    id: &'a str,
    r#type: &'a str,
    sender_id: &'a str,
    recipient_id: &'a str,
    task_id: &'a str,
    payload: Payload<'a>,
}

#[derive(Serialize)]
struct Payload<'a> {
    action: &'a str,
    args: &'a RawValue,
}

impl Call {
    /// A call of which everything is known.
    pub fn exact(action: &str, args: &str, cwd: Option<PathBuf>) -> Call {
        Call {
            action: action.to_owned(),
            args: args.to_owned(),
            cwd,
            position: 0,
            unknown_args: Vec::new(),
            certainty: Certainty::Exact,
            decides_status: true,
            exception: None,
        }
    }

    /// Whether it is sure to be the action, with nothing unknown that a clause reads.
    pub fn is_exact(&self) -> bool {
        self.certainty == Certainty::Exact
    }

    /// Whether no action is bound to it, so that `action` names a program or a short rule.
    pub fn is_unbound(&self) -> bool {
        matches!(
            self.certainty,
            Certainty::Unbound { .. } | Certainty::Ruled { .. }
        )
    }

    pub fn is_ruled(&self) -> bool {
        matches!(self.certainty, Certainty::Ruled { .. })
    }

    /// The rule that decides it. An unbound call has none, even if an action has its program's name.
    pub fn rule_in<'p>(&self, policy: &'p Policy) -> Option<&'p Rule> {
        policy.rule_of(&self.action).filter(|_| !self.is_unbound())
    }

    /// The `command` envelope in which the local agent asks `skill` for this call.
    pub fn envelope(&self, id: &str, skill: &str) -> Result<Box<RawValue>, String> {
        self.envelope_from(LOCAL_SENDER, id, skill)
    }

    /// The same from another sender.
    pub(crate) fn envelope_from(
        &self,
        sender: &str,
        id: &str,
        skill: &str,
    ) -> Result<Box<RawValue>, String> {
        let unreadable = |error| format!("the call's arguments cannot be read: {error}");
        let envelope = Envelope {
            id,
            r#type: "command",
            sender_id: sender,
            recipient_id: skill,
            task_id: id,
            payload: Payload {
                action: &self.action,
                args: serde_json::from_str(&self.args).map_err(unreadable)?,
            },
        };
        to_raw_value(&envelope).map_err(unreadable)
    }

    /// The places in its request whose values are not known.
    pub(crate) fn unknown_paths(&self) -> Vec<Path> {
        let args = Path::of(&ARGS);
        let mut paths: Vec<_> = self
            .unknown_args
            .iter()
            .map(|name| args.join(name))
            .collect();
        // An exact call is not asked about, so for it a missing folder has to fail a `require`.
        if self.cwd.is_none() && !self.is_exact() {
            paths.push(Path::of(&CWD));
        }
        // No answer could change the verdict, so no model is asked.
        if matches!(self.certainty, Certainty::Possible { .. }) {
            paths.push(Path::of(&["holes"]));
        }
        paths
    }
}
