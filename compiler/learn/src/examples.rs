//! Writes tests. What one expects is what the policy was seen to say.

use serde_json::Value;
use skillguard_compiler::testing::{TestCall, judge_call};
use skillguard_format::Verdict;
use skillguard_format::spelling::{constant, joined, quoted};
use skillguard_judge::PreparedPolicy;

use crate::allowed::is_free_text;
use crate::names::Role;

/// What stands in a test in place of free text, which may be private.
const SOME_TEXT: &str = "some text";

/// The arguments with made-up words in place of free text.
pub(crate) fn without_free_text(args: &Value) -> Value {
    match args {
        Value::String(text) if is_free_text(text) => SOME_TEXT.into(),
        Value::Array(items) => items.iter().map(without_free_text).collect(),
        Value::Object(members) => {
            let replaced = |key: &str, value: &Value| match value {
                Value::String(_) if Role::of(key) == Role::Text => SOME_TEXT.into(),
                _ => without_free_text(value),
            };
            Value::Object(
                members
                    .iter()
                    .map(|(key, value)| (key.clone(), replaced(key, value)))
                    .collect(),
            )
        }
        _ => args.clone(),
    }
}

/// The arguments with `value` in place of what is at `keys`, as a list if that is one.
pub(crate) fn with_value(args: &Value, keys: &[String], value: Value) -> Value {
    let Some((key, rest)) = keys.split_first() else {
        return if args.is_array() {
            vec![value].into()
        } else {
            value
        };
    };
    let mut members = args.as_object().cloned().unwrap_or_default();
    members.insert(key.clone(), with_value(&args[key], rest, value));
    members.into()
}

fn step(call: &TestCall) -> String {
    let with = |args: &Value| match args.as_object() {
        Some(members) if !members.is_empty() => format!(" with {}", constant(args)),
        _ => String::new(),
    };
    match call {
        TestCall::Command(line) => format!("call {}", quoted(line)),
        TestCall::Tool { name, input } => format!("call tool {}{}", quoted(name), with(input)),
        TestCall::Send { action, args } => format!("send {}{}", quoted(action), with(args)),
    }
}

/// What a test is to show of its call.
#[derive(Clone, Copy)]
pub(crate) enum Shows<'a> {
    Allowed,
    Stopped,
    /// The clause or the rule with this id stops it.
    StoppedBy(&'a str),
}

/// The call and an `expect`, if the policy says of the call what that is to show.
pub(crate) fn steps(
    policy: &PreparedPolicy<'_>,
    call: &TestCall,
    shows: Shows<'_>,
) -> Option<String> {
    let judged = judge_call(policy, call).ok()?;
    let verdict = judged.verdict.unwrap_or(Verdict::Allow);
    let ids = match shows {
        Shows::Allowed if verdict == Verdict::Allow => String::new(),
        Shows::Stopped if verdict != Verdict::Allow => String::new(),
        Shows::StoppedBy(id) if judged.failed.iter().any(|failed| failed == id) => {
            format!(
                " [{}]",
                joined(judged.failed.iter().map(|id| quoted(id)), ", ")
            )
        }
        Shows::Allowed | Shows::Stopped | Shows::StoppedBy(_) => return None,
    };
    Some(format!("{}\nexpect {}{ids}\n", step(call), verdict.name()))
}

/// The block of a test, or nothing if it has no steps.
pub(crate) fn test(name: &str, steps: &str) -> String {
    if steps.is_empty() {
        return String::new();
    }
    format!("\ntest {} {{\n{steps}}}\n", quoted(name))
}
