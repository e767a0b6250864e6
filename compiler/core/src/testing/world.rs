//! What the steps of one test have set up, and the decisions that are made in it.

use std::collections::BTreeMap;
use std::path::PathBuf;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillguard_format::Policy;
use skillguard_format::condition::{ARGS, Path};
use skillguard_judge::json::{Object, to_raw};
use skillguard_judge::{
    Approved, Call, HoleAnswers, LOCAL_SENDER, Memory, PreparedPolicy, Request, RequestDecision,
    State, decide,
};

use super::Setting;
use crate::files::Files;
use crate::request::{self, merge};

const REQUEST_KEYS: [&str; 6] = ["state", "now", "envelope", "memory", "holes", "confirmed"];
const ACTION: [&str; 2] = ["payload", "action"];

/// One message of a test, ready to be decided.
pub(super) struct Outgoing {
    pub envelope: Box<RawValue>,
    /// The call that it was made from, if the step was a `call`.
    call: Option<Call>,
}

/// A request in part: an object with any of the `REQUEST_KEYS`.
pub(super) struct World(Value);

impl World {
    pub fn new() -> World {
        World(json!({"state": {}, "now": request::number(request::NOW)}))
    }

    fn now(&self) -> f64 {
        self.0["now"].as_f64().unwrap_or(request::NOW)
    }

    /// The folder in which a `call` is typed.
    pub fn folder(&self) -> PathBuf {
        self.0["state"]["host"]["cwd"]
            .as_str()
            .unwrap_or("/skill")
            .into()
    }

    pub fn wait(&mut self, seconds: f64) {
        self.0["now"] = request::number(self.now() + seconds);
    }

    pub fn set(&mut self, path: &Path, setting: &Setting) {
        let value = match setting {
            Setting::Value(value) => Some(value.clone()),
            Setting::Time { offset, as_text } if *as_text => {
                Some(request::rfc3339(self.now() + offset))
            }
            Setting::Time { offset, .. } => Some(request::number(self.now() + offset)),
            Setting::Absent => None,
        };
        request::write(&mut self.0, &path.0, value);
    }

    /// Merges in a fixture, which is a state, or a request in whole or in part.
    pub fn load(&mut self, files: &dyn Files, path: &std::path::Path) -> Result<(), String> {
        let unreadable = |why: String| format!("cannot read `{}`: {why}", path.display());
        let text = files
            .read_text(path)
            .map_err(|error| unreadable(error.to_string()))?;
        let fixture: Value =
            serde_json::from_str(&text).map_err(|error| unreadable(error.to_string()))?;
        skillguard_core::validate(&text)
            .map_err(|flaw| unreadable(format!("it {} at byte {}", flaw.problem, flaw.offset)))?;
        let Some(members) = fixture.as_object() else {
            return Err(unreadable("a fixture is a JSON object".to_owned()));
        };
        let has_request_keys = members
            .keys()
            .all(|key| REQUEST_KEYS.contains(&key.as_str()));
        if has_request_keys && fixture["state"].is_object() {
            merge(&mut self.0, fixture);
        } else {
            merge(&mut self.0, json!({"state": fixture}));
        }
        Ok(())
    }

    /// `base`, with whatever the test has set in the envelope, and from `sender`.
    fn envelope_over(&self, mut base: Value, sender: Option<&str>) -> Value {
        if let Some(set) = self.0.get("envelope") {
            merge(&mut base, set.clone());
        }
        if let Some(sender) = sender {
            put(&mut base, &["sender_id"], Some(sender.into()));
        }
        base
    }

    /// The message of a `send`. Its type is the first that the action answers.
    pub fn action(
        &self,
        policy: &Policy,
        name: &str,
        args: Option<&Value>,
        sender: Option<&str>,
    ) -> Outgoing {
        let action = policy.actions.iter().find(|action| action.name == name);
        let message_type = action.and_then(|action| action.on.first());
        let base = request::envelope(message_type.map_or("command", String::as_str), LOCAL_SENDER);
        let mut envelope = self.envelope_over(base, sender);
        put(&mut envelope, &ACTION, Some(name.into()));
        if let Some(args) = args {
            put(&mut envelope, &ARGS[1..], Some(args.clone()));
        }
        Outgoing {
            envelope: to_raw(&envelope),
            call: None,
        }
    }

    /// The message of an `event`.
    pub fn event(&self, on: &str, task_state: Option<&str>, sender: Option<&str>) -> Outgoing {
        let mut envelope = self.envelope_over(request::envelope(on, LOCAL_SENDER), sender);
        put(&mut envelope, &["type"], Some(on.into()));
        put(&mut envelope, &ACTION, None);
        if let Some(task_state) = task_state {
            put(&mut envelope, &["task_state"], Some(task_state.into()));
        }
        Outgoing {
            envelope: to_raw(&envelope),
            call: None,
        }
    }

    /// The message that a hook would make of one call.
    pub fn call(&self, skill: &str, call: Call, sender: Option<&str>) -> Result<Outgoing, String> {
        let from_hook: Value = serde_json::from_str(call.envelope("m1", skill)?.get())
            .map_err(|error| format!("the call's arguments cannot be read: {error}"))?;
        let args = from_hook["payload"]["args"].clone();
        let mut envelope = self.envelope_over(from_hook, sender);
        put(&mut envelope, &ACTION, Some(call.action.as_str().into()));
        put(&mut envelope, &ARGS[1..], Some(args));
        Ok(Outgoing {
            envelope: to_raw(&envelope),
            call: Some(call),
        })
    }

    /// Decides the messages together, and keeps the next memory if all of them are allowed.
    pub fn decide(
        &mut self,
        policy: &PreparedPolicy<'_>,
        messages: &[Outgoing],
    ) -> Vec<RequestDecision> {
        let members = self.0["state"].as_object().into_iter().flatten();
        let state: Object = members
            .map(|(key, value)| (key.clone(), to_raw(value)))
            .collect();
        let holes = HoleAnswers::Given(self.0["holes"].clone());
        let approved = if self.0["confirmed"] == true {
            Approved::Everything
        } else {
            Approved::Nothing
        };
        let skill = &policy.policy().skill;
        let requests = messages.iter().map(|message| Request {
            skill,
            policy,
            envelope: &message.envelope,
            call: message.call.as_ref(),
            state: State::Read(&state),
            lease: None,
            holes: &holes,
            approved,
            is_charged: false,
        });
        let requests: Vec<_> = requests.collect();
        let memory = Memory {
            stored: self.0.get("memory").map(Value::to_string),
            reserved: Vec::new(),
        };
        // The evaluator refuses a fixture's `now` that is not a number.
        let now = self.0["now"].as_f64().unwrap_or(f64::NAN);
        let decided = decide(&requests, BTreeMap::from([(skill.clone(), memory)]), now);
        if let Some(json) = decided.next_memory.get(skill)
            && let Ok(memory) = serde_json::from_str(json)
        {
            self.0["memory"] = memory;
        }
        decided.decisions
    }
}

/// Sets a value inside an envelope, or with `None` removes it.
fn put(envelope: &mut Value, keys: &[&str], value: Option<Value>) {
    request::write(envelope, &Path::of(keys).0, value);
}
