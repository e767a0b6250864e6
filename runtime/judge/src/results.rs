//! Moves that wait for a result, for requests that run together and get one result for them all.
//!
//! In `stage && release`, the second call runs only once the first has succeeded, so it is decided on
//! the phase that the first leads to. What is stored is less hopeful: the phases as they are for sure,
//! each with a pending move to where the whole line leads.

use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillguard_core::{HOST_SENDER, Key};
use skillguard_format::Verdict;

use crate::json::{text_of, to_raw};
use crate::memory::{Memory, charge};
use crate::policy::PreparedPolicy;
use crate::request::Request;

/// The stored memory once the host has seen how a task ended. It is `None` if the memory is damaged.
pub fn settle(
    policy: &PreparedPolicy<'_>,
    memory: &Memory,
    task: &str,
    has_completed: bool,
    now: f64,
) -> Option<String> {
    let envelope = json!({
        "id": task,
        "type": "result",
        "sender_id": HOST_SENDER,
        "recipient_id": HOST_SENDER,
        "task_id": task,
        "task_state": if has_completed { "completed" } else { "failed" },
        "payload": {},
    });
    take_result(policy, memory, &to_raw(&envelope), now)
}

/// The same for a `result` that someone has sent. No rule judges it, and only the moves that wait for
/// it are ended.
pub fn take_result(
    policy: &PreparedPolicy<'_>,
    memory: &Memory,
    envelope: &RawValue,
    now: f64,
) -> Option<String> {
    let stored = memory.stored_json().ok()?.map_or("null", |json| json.get());
    let input = format!(r#"{{"envelope":{envelope},"state":{{}},"now":{now},"memory":{stored}}}"#);
    let mut evaluator = policy.settling_evaluator();
    let decision = evaluator.decide(input.as_bytes());
    let is_settled = decision.verdict() == Verdict::Allow;
    decision.memory().filter(|_| is_settled).map(str::to_owned)
}

/// One skill's memory, while requests that run together are counted against it.
#[derive(Default)]
pub struct Progress {
    /// The memory if each request so far succeeds. The next one is decided on it.
    pub(crate) hoped: Memory,
    /// The memory with no move `on success` made, once it is another than `hoped`.
    sure: Option<Memory>,
    /// The task of the requests, once it takes more than the evaluator to say what waits for it.
    task: Option<String>,
    is_changed: bool,
}

impl Progress {
    pub fn new(memory: Memory) -> Progress {
        Progress {
            hoped: memory,
            ..Progress::default()
        }
    }

    /// Counts a request that is allowed, or has had its yes.
    pub fn count(&mut self, request: &Request<'_>, now: f64) {
        if let Some(charged) = charge(request, &self.hoped, now) {
            self.take_charge(request, charged, now);
        }
    }

    /// The same, if it is known what the request makes of the hoped memory.
    pub(crate) fn take_charge(&mut self, request: &Request<'_>, charged: String, now: f64) {
        self.is_changed = true;
        self.hoped.stored = Some(charged);
        let envelope = skillguard_core::Value::json(request.envelope.get());
        let task = text_of(envelope.member("task_id"));
        if let Some(sure) = &mut self.sure {
            sure.stored = charge(request, sure, now).or(sure.stored.take());
            self.task.clone_from(&task);
        }
        if let Some(task) = task.filter(|_| request.rule().is_some_and(|rule| rule.awaits_result()))
        {
            self.sure.get_or_insert_with(|| self.hoped.clone());
            let settled = settle(request.policy, &self.hoped, &task, request.is_reported, now);
            self.hoped.stored = settled.or(self.hoped.stored.take());
            if !request.is_reported {
                self.task = Some(task);
            }
        }
    }

    /// The memory to store, if it has changed.
    pub fn finish(self, policy: &PreparedPolicy<'_>, now: f64) -> Option<String> {
        let hoped = self.hoped.stored.filter(|_| self.is_changed)?;
        let Some(sure) = self.sure.and_then(|sure| sure.stored) else {
            return Some(hoped);
        };
        let Some(task) = self.task else {
            return Some(sure);
        };
        let mut key = String::new();
        Key::of(skillguard_core::Value::text(&task))?.write(&mut key);
        let moves = PendingMoves {
            task: key,
            initial: policy.policy().phases.first()?,
            now,
        };
        let mut sure = serde_json::from_str(&sure).ok()?;
        moves.lead(&mut sure, &serde_json::from_str(&hoped).ok()?);
        Some(sure.to_string())
    }
}

/// Writes the pending moves of one task.
struct PendingMoves<'a> {
    /// The task's key.
    task: String,
    initial: &'a str,
    now: f64,
}

impl PendingMoves<'_> {
    /// Makes the task lead from each phase in `sure` to that in `hoped`.
    fn lead(&self, sure: &mut Value, hoped: &Value) {
        self.lead_record(sure, hoped);
        let keys = [&*sure, hoped].map(|memory| memory["keys"].as_object());
        let keys: Vec<String> = keys
            .into_iter()
            .flatten()
            .flat_map(|keys| keys.keys())
            .cloned()
            .collect();
        for key in keys {
            let record = &mut sure["keys"][&key];
            if record.is_null() {
                *record = json!({});
            }
            if self.lead_record(record, &hoped["keys"][&key]) {
                record["used"] = self.now.into();
            }
        }
    }

    /// Gives whether the record now waits for the task.
    fn lead_record(&self, sure: &mut Value, hoped: &Value) -> bool {
        let [is, would_be] =
            [&*sure, hoped].map(|record| record["phase"].as_str().unwrap_or(self.initial));
        let moves = is != would_be;
        if moves {
            sure["pending"] = json!({"task": self.task, "to": would_be});
        } else if sure["pending"]["task"] == self.task
            && let Some(record) = sure.as_object_mut()
        {
            record.remove("pending");
        }
        moves
    }
}
