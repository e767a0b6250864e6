//! Builds requests, for tests and for counterexamples.

use serde_json::{Map, Value, json};
use skillguard_core::envelope::MESSAGE_TYPES;
use skillguard_core::field;
use skillguard_format::condition::Path;
use time::UtcDateTime;

/// The `now` of every request that the compiler makes up, so that its output never varies.
pub const NOW: f64 = 1_800_000_000.0;

/// The sender of such a request, where nothing calls for another.
pub(crate) const USUAL_SENDER: &str = "agent";

/// Whom such a request is sent to.
pub(crate) const USUAL_RECIPIENT: &str = "recipient";

/// Seconds in an hour and in a day, for the ages of made-up timestamps.
pub(crate) const HOUR: f64 = 3600.0;
pub(crate) const DAY: f64 = 24.0 * HOUR;

/// Where a request names its sender.
pub(crate) fn sender_path() -> Path {
    Path::of(&["envelope", "sender_id"])
}

/// Whether the path lies under `state.host`. A host reports that truly, but the agent picks it, as
/// with the folder that it works in. So it is evidence of nothing.
pub(crate) fn is_picked_by_agent(path: &Path) -> bool {
    path.after(&["state", "host"]).is_some()
}

/// Where a request names the action that it asks for.
pub(crate) fn action_path() -> Path {
    Path::of(&["envelope", "payload", "action"])
}

/// Puts `value` at `path`, making objects of whatever lies above it. `None` removes the key.
pub(crate) fn write(root: &mut Value, path: &[String], value: Option<Value>) {
    let Some(value) = value else {
        return remove(root, path);
    };
    let mut place = root;
    for key in path {
        if !place.is_object() {
            *place = Map::new().into();
        }
        place = &mut place[key];
    }
    *place = value;
}

fn remove(root: &mut Value, path: &[String]) {
    match path {
        [] => *root = Value::Null,
        [key] => {
            if let Some(object) = root.as_object_mut() {
                object.shift_remove(key);
            }
        }
        [key, rest @ ..] => {
            if let Some(inner) = root.get_mut(key) {
                remove(inner, rest);
            }
        }
    }
}

/// What the request holds at `path`.
pub(crate) fn read<'v>(root: &'v Value, path: &[String]) -> Option<&'v Value> {
    path.iter().try_fold(root, |value, key| value.get(key))
}

/// Lays `top` over `base`, object by object.
pub(crate) fn merge(base: &mut Value, top: Value) {
    match (base, top) {
        (Value::Object(base), Value::Object(top)) => {
            for (key, value) in top {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, top) => *base = top,
    }
}

/// The least that a valid envelope of this type holds.
pub(crate) fn envelope(message: &str, sender: &str) -> Value {
    let mut envelope = json!({"id": "m1", "type": message, "sender_id": sender});
    let message_type = MESSAGE_TYPES.iter().find(|known| known.name == message);
    for required in message_type.into_iter().flat_map(|known| known.requires) {
        let (_, key) = field::BUILT_IN[*required as usize];
        envelope[key] = match *required {
            field::RECIPIENT_ID => json!(USUAL_RECIPIENT),
            field::TASK_ID => json!(USUAL_TASK),
            field::HOP_COUNT => json!(0),
            field::TASK_STATE => json!("working"),
            field::AGENT_STATE => json!("online"),
            _ => json!("c1"),
        };
    }
    envelope["payload"] = json!({});
    envelope
}

/// The task of every made-up message, so that a result is for whichever move waits.
pub(crate) const USUAL_TASK: &str = "t1";

/// The host's report that [`USUAL_TASK`] has completed, for which an `on success` waits.
pub(crate) fn report_of_success() -> Value {
    let mut envelope = envelope("result", skillguard_core::HOST_SENDER);
    envelope["task_id"] = json!(USUAL_TASK);
    envelope["task_state"] = json!("completed");
    json!({"envelope": envelope, "state": {}, "now": number(NOW)})
}

/// A number, as an integer if it is whole.
pub(crate) fn number(value: f64) -> Value {
    if value.fract() == 0.0 && value.abs() < 9e15 {
        json!(value as i64)
    } else {
        json!(value)
    }
}

/// Epoch seconds as RFC 3339 text, to the millisecond. A time beyond the year 9999 has no such
/// text, and becomes one that is no timestamp.
pub(crate) fn rfc3339(seconds: f64) -> Value {
    let millis = (seconds * 1000.0).round() as i64;
    let Ok(time) = UtcDateTime::from_unix_timestamp_nanos(i128::from(millis) * 1_000_000) else {
        return json!("out of range");
    };
    let (hour, minute, second, millisecond) = time.as_hms_milli();
    let mut text = format!("{}T{hour:02}:{minute:02}:{second:02}", time.date());
    if millisecond != 0 {
        text += &format!(".{millisecond:03}");
    }
    json!(text + "Z")
}

#[cfg(test)]
mod tests {
    use skillguard_core::TimeForm;

    use super::*;

    #[test]
    fn a_time_that_has_no_text_is_no_timestamp() {
        for seconds in [-1e12, -1e11, 1e12] {
            let text = rfc3339(seconds);
            let value = skillguard_core::Value::text(text.as_str().unwrap());
            assert_eq!(value.instant(TimeForm::EpochOrText), None, "{text}");
        }
    }

    #[test]
    fn written_times_read_back_the_same() {
        assert_eq!(rfc3339(NOW), "2027-01-15T08:00:00Z");
        let mut random = fastrand::Rng::with_seed(7);
        for _ in 0..2000 {
            let seconds = random.i64(-9_000_000_000..90_000_000_000) as f64 + 0.25;
            let text = rfc3339(seconds);
            assert_eq!(
                skillguard_core::Value::text(text.as_str().unwrap()).instant(TimeForm::EpochOrText),
                Some(seconds),
                "{text}"
            );
        }
    }
}
