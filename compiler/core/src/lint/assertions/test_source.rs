//! Writes a sequence of requests as a `test`, which fails for as long as the last is allowed.

use serde_json::{Value, json};
use skillguard_format::Policy;
use skillguard_format::condition::{ARGS, Path};
use skillguard_format::spelling::{constant, quoted};
use skillguard_grammar::escape_misleading;

use super::sequence::Sequence;
use crate::request::{self, USUAL_SENDER, USUAL_TASK};

/// The keys of an envelope that a `send` or an `event` says by itself.
const SAID_BY_STEP: [&str; 4] = ["type", "sender_id", "task_state", "payload"];

pub(super) fn of(policy: &Policy, name: &str, sequence: &Sequence) -> String {
    let mut lines = Vec::new();
    let is_result = |request: &Value| request["envelope"]["type"] == "result";
    if sequence.requests.iter().any(is_result) {
        lines.push(format!("set envelope.task_id = {}", quoted(USUAL_TASK)));
    }
    // What a test sets stays set, so only the changes are written.
    let mut set_so_far: Vec<(String, Value)> = Vec::new();
    for (position, request) in sequence.requests.iter().enumerate() {
        let wanted = settings(policy, request);
        let is_dropped = |path: &String| wanted.iter().all(|(other, _)| other != path);
        for (path, _) in set_so_far.iter().filter(|(path, _)| is_dropped(path)) {
            lines.push(format!("set {path} = absent"));
        }
        for (path, value) in wanted.iter().filter(|one| !set_so_far.contains(one)) {
            lines.push(format!("set {path} = {}", constant(value)));
        }
        set_so_far = wanted;
        lines.push(message(request));
        let is_last = position + 1 == sequence.requests.len();
        lines.push(
            if is_last {
                "expect deny // or `confirm`, if a person may allow it"
            } else {
                "expect allow"
            }
            .to_owned(),
        );
    }
    let text = escape_misleading(&format!(
        "test {} {{\n  {}\n}}",
        quoted(name),
        lines.join("\n  ")
    ));
    skillguard_grammar::format(&text).map_or(text, |formatted| formatted.trim_end().to_owned())
}

/// Each path that a test has to set to get this request, with its value.
fn settings(policy: &Policy, request: &Value) -> Vec<(String, Value)> {
    let envelope = &request["envelope"];
    let usual = request::envelope(envelope["type"].as_str().unwrap_or(""), USUAL_SENDER);
    // A `send` has the first of its action's types, and only the keys that this type needs.
    let mut actions = policy.actions.iter();
    let action = actions.find(|action| envelope["payload"]["action"] == action.name);
    let sent_type = action.and_then(|action| action.on.first());
    let has_other_type = sent_type.is_some_and(|sent| envelope["type"] != *sent);
    let mut settings = Vec::new();
    if has_other_type {
        settings.push(("envelope.type".to_owned(), envelope["type"].clone()));
    }
    for root in ["state", "holes", "envelope"] {
        for (key, value) in request[root].as_object().into_iter().flatten() {
            let is_usual = !has_other_type && (usual[key] == *value || *value == USUAL_TASK);
            let is_implied = SAID_BY_STEP.contains(&key.as_str()) || is_usual;
            if root != "envelope" || !is_implied {
                settings.push((Path::of(&[root, key]).to_string(), value.clone()));
            }
        }
    }
    let payload = envelope["payload"].as_object().into_iter().flatten();
    for (key, value) in payload.filter(|(key, _)| *key != "action" && *key != "args") {
        settings.push((
            Path::of(&["envelope", "payload", key]).to_string(),
            value.clone(),
        ));
    }
    if request["confirmed"] == true {
        settings.push(("confirmed".to_owned(), json!(true)));
    }
    settings
}

/// The `send` or the `event`.
fn message(request: &Value) -> String {
    let envelope = &request["envelope"];
    let mut line = match &envelope["payload"]["action"] {
        Value::Null => format!("event {}", envelope["type"].as_str().unwrap_or("")),
        action => format!("send {}", constant(action)),
    };
    if let Some(args) =
        request::read(request, &Path::of(&ARGS).0).filter(|_| line.starts_with("send"))
    {
        line += &format!(" with {}", constant(args));
    } else if let Some(task_state) = envelope
        .get("task_state")
        .filter(|_| line.starts_with("event"))
    {
        line += &format!(" {}", constant(task_state));
    }
    // In a test, a result comes from the host unless it says otherwise.
    if envelope["sender_id"] != USUAL_SENDER || envelope["type"] == "result" {
        line += &format!(" as {}", constant(&envelope["sender_id"]));
    }
    line
}
