//! What the gate reads from a sender's bytes, before any policy.

use skillguard_core::{MAX_REQUEST_BYTES, TimeForm, Value};
use skillguard_format::Policy;
use skillguard_format::bundle::{Check, Rule};
use skillguard_format::condition::{Condition, Term};
use skillguard_format::spelling::{clipped, quoted};

use super::names;
use crate::object::{value_at, whole_object};
use crate::ruling::Ruling;

#[derive(Default)]
pub(super) struct Envelope {
    /// As it came.
    pub text: String,
    /// As the broker attests it.
    pub sender: String,
    pub id: Option<String>,
    pub recipient: Option<String>,
    pub action: Option<String>,
}

fn text_in(value: Value<'_>) -> Option<String> {
    if let Value::Text(text) = value {
        Some(text.chars().collect())
    } else {
        None
    }
}

impl Envelope {
    /// Also gives why it is refused at once, if it is.
    pub fn read(sender: &str, bytes: &[u8]) -> (Envelope, Option<Ruling>) {
        let text = str::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() <= MAX_REQUEST_BYTES);
        let object = text
            .ok_or_else(|| "is not UTF-8 of at most 1 MiB".to_owned())
            .and_then(whole_object);
        let envelope = Envelope {
            sender: sender.to_owned(),
            ..Envelope::default()
        };
        let object = match object {
            Ok(object) => Value::Object(object),
            Err(why) => {
                return (
                    envelope,
                    Some(Ruling::denial("request", format!("the message {why}"))),
                );
            }
        };
        let [id, recipient, claimed] =
            ["id", "recipient_id", "sender_id"].map(|key| text_in(object.member(key)));
        let action = text_in(object.member("payload").member("action"));
        let refusal = match claimed {
            _ if !names::is_token(sender) => {
                Some("an agent's name is 1 to 64 letters, digits, `_` and `-`".to_owned())
            }
            Some(claimed) if claimed == sender => None,
            Some(claimed) => Some(format!(
                "it came from {sender}, and claims to be from {}",
                quoted(&clipped(claimed, 64))
            )),
            None => Some(format!("its sender_id must be {}", quoted(sender))),
        };
        let text = text.unwrap_or("").to_owned();
        (
            Envelope {
                text,
                id,
                recipient,
                action,
                ..envelope
            },
            refusal.map(|why| Ruling::denial("identity", why)),
        )
    }

    pub fn text_at(&self, key: &str) -> Option<String> {
        text_in(Value::json(self.text.trim_ascii()).member(key))
    }

    /// For `Nats-Msg-Id`.
    pub fn message_id(&self) -> String {
        format!(
            "{}:{}",
            self.sender,
            names::token(self.id.as_deref().unwrap_or(""))
        )
    }

    pub fn rule<'p>(&self, policy: &'p Policy) -> Option<&'p Rule> {
        let Some(name) = &self.action else {
            let [message_type, task_state] = ["type", "task_state"].map(|key| self.text_at(key));
            let events = policy
                .events
                .iter()
                .filter(|event| Some(&event.on) == message_type.as_ref());
            let fitting =
                events.filter(|event| event.task_state.is_none() || event.task_state == task_state);
            return fitting
                .max_by_key(|event| event.task_state.is_some())
                .map(|event| &event.rule);
        };
        policy.rule_of(name)
    }
}

/// The first moment at which some evidence that holds now will no longer.
pub(super) fn stale_at(rule: &Rule, state: &str, now: f64) -> Option<f64> {
    let conditions = rule.clauses.iter().filter_map(|clause| {
        if let Check::Require(condition) = &clause.check {
            Some(condition)
        } else {
            None
        }
    });
    let ends = conditions.flat_map(Condition::atoms).filter_map(|atom| {
        let (path, lasts) = match atom {
            Condition::FresherThan {
                term: Term::Path(path),
                seconds,
                ..
            } => (path, *seconds),
            Condition::InFuture {
                term: Term::Path(path),
                ..
            } => (path, 0.0),
            _ => return None,
        };
        let value = value_at(state, path.after(&["state"])?);
        Some(value.instant(TimeForm::EpochOrText)? + lasts).filter(|end| *end > now)
    });
    ends.min_by(f64::total_cmp)
}
