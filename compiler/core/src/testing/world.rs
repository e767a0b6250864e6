//! What the steps of one test have set up, and the decisions that are made in it.

use std::collections::BTreeMap;

use serde_json::value::RawValue;
use serde_json::{Value, json};
use skillguard_core::envelope::MESSAGE_TYPES;
use skillguard_core::{HOST_SENDER, field};
use skillguard_format::Policy;
use skillguard_format::condition::{ARGS, Path};
use skillguard_judge::json::{Object, to_raw};
use skillguard_judge::{
    Approved, Call, HoleAnswers, HostFacts, LOCAL_SENDER, Memory, PreparedPolicy, Request,
    RequestDecision, State, decide,
};

use super::{Conversation, Setting};
use crate::files::Files;
use crate::request::{self, merge};

const REQUEST_KEYS: [&str; 6] = ["state", "now", "envelope", "memory", "holes", "confirmed"];
/// The folder in which a `call` is typed, unless the test sets another.
const SKILL_FOLDER: &str = "/skill";
const ACTION: [&str; 2] = ["payload", "action"];

/// One message of a test, ready to be decided.
pub(super) struct Outgoing {
    pub envelope: Box<RawValue>,
    /// The call that it was made from, if the step was a `call`.
    pub call: Option<Call>,
}

/// What a test has set up so far.
pub(super) struct World {
    /// A request in part: an object with any of the `REQUEST_KEYS`.
    request: Value,
    /// How many tasks the test has started. It is `None` for a policy that awaits no results, whose
    /// messages need no task.
    tasks: Option<u32>,
    conversation: Conversation,
}

impl World {
    pub fn new(policy: &Policy) -> World {
        World {
            request: json!({"state": {}, "now": request::number(request::NOW)}),
            tasks: policy.awaits_results().then_some(0),
            conversation: Conversation::in_folder(SKILL_FOLDER.as_ref()),
        }
    }

    /// Makes the next messages belong to a new task.
    pub fn start_task(&mut self) {
        self.tasks = self.tasks.map(|count| count + 1);
    }

    fn now(&self) -> f64 {
        self.request["now"].as_f64().unwrap_or(request::NOW)
    }

    /// The conversation in which a `call` is made, in the folders that the test has set.
    pub fn conversation(&mut self) -> &mut Conversation {
        let host = &self.request["state"]["host"];
        let folder = host["cwd"].as_str().unwrap_or(SKILL_FOLDER);
        self.conversation.folder = folder.into();
        self.conversation.project = host["project"].as_str().unwrap_or(folder).into();
        &mut self.conversation
    }

    pub fn wait(&mut self, seconds: f64) {
        self.request["now"] = request::number(self.now() + seconds);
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
        request::write(&mut self.request, &path.0, value);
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
            merge(&mut self.request, fixture);
        } else {
            merge(&mut self.request, json!({"state": fixture}));
        }
        Ok(())
    }

    /// `base`, with whatever the test has set in the envelope, and from `sender`.
    fn envelope_over(&self, mut base: Value, sender: Option<&str>) -> Value {
        if let Some(count) = self.tasks
            && may_name_task(&base)
        {
            base["task_id"] = format!("t{count}").into();
        }
        if let Some(set) = self.request.get("envelope") {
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

    /// The message of an `event`. A result that moves may wait for comes from the host.
    pub fn event(&self, on: &str, task_state: Option<&str>, sender: Option<&str>) -> Outgoing {
        let is_report = on == "result" && self.tasks.is_some();
        let usual_sender = if is_report { HOST_SENDER } else { LOCAL_SENDER };
        let mut envelope = self.envelope_over(request::envelope(on, usual_sender), sender);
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

    /// What the test has set at `state.host`, over what a host in UTC would put there.
    fn host_facts(&self, policy: &PreparedPolicy<'_>, message: &Outgoing) -> Object {
        let mut facts = HostFacts::LOCAL.read_by(policy.rule_for(&message.envelope), || self.now());
        let set = self.request["state"]["host"]
            .as_object()
            .into_iter()
            .flatten();
        facts.extend(set.map(|(key, value)| (key.clone(), to_raw(value))));
        facts
    }

    /// Decides the messages together, and keeps the next memory if all of them are allowed.
    pub fn decide(
        &mut self,
        policy: &PreparedPolicy<'_>,
        messages: &[Outgoing],
    ) -> Vec<RequestDecision> {
        let members = self.request["state"].as_object().into_iter().flatten();
        let state: Object = members
            .map(|(key, value)| (key.clone(), to_raw(value)))
            .collect();
        let holes = HoleAnswers::Given(self.request["holes"].clone());
        let approved = if self.request["confirmed"] == true {
            Approved::Everything
        } else {
            Approved::Nothing
        };
        let skill = &policy.policy().skill;
        let hosts: Vec<_> = messages
            .iter()
            .map(|message| self.host_facts(policy, message))
            .collect();
        let requests = messages.iter().zip(&hosts).map(|(message, host)| Request {
            skill,
            policy,
            envelope: &message.envelope,
            call: message.call.as_ref(),
            state: State::Read(&state),
            host,
            lease: None,
            holes: &holes,
            approved,
            is_charged: false,
            is_reported: message.call.as_ref().is_none_or(|call| call.decides_status),
        });
        let requests: Vec<_> = requests.collect();
        let memory = Memory {
            stored: self.request.get("memory").map(Value::to_string),
            reserved: Vec::new(),
        };
        // The evaluator refuses a fixture's `now` that is not a number.
        let now = self.request["now"].as_f64().unwrap_or(f64::NAN);
        let decided = decide(&requests, BTreeMap::from([(skill.clone(), memory)]), now);
        if let Some(json) = decided.next_memory.get(skill)
            && let Ok(memory) = serde_json::from_str(json)
        {
            self.request["memory"] = memory;
        }
        decided.decisions
    }
}

/// Whether an envelope of this type may have a `task_id`.
fn may_name_task(envelope: &Value) -> bool {
    let mut types = MESSAGE_TYPES
        .iter()
        .filter(|known| envelope["type"] == known.name);
    types.all(|known| !known.forbids.contains(&field::TASK_ID))
}

/// Sets a value inside an envelope, or with `None` removes it.
fn put(envelope: &mut Value, keys: &[&str], value: Option<Value>) {
    request::write(envelope, &Path::of(keys).0, value);
}
