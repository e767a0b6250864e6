//! What the gate reads from a sender's bytes, before any policy.

use serde_json::json;
use skillguard_core::{MAX_REQUEST_BYTES, TimeForm};
use skillguard_format::Policy;
use skillguard_format::bundle::{Check, Rule};
use skillguard_format::condition::{Condition, Term};
use skillguard_format::spelling::{clipped, quoted};

use super::names;
use crate::digest;
use crate::object::{members, text_at, value_at};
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
    pub task: Option<String>,
    message_type: Option<String>,
    task_state: Option<String>,
}

impl Envelope {
    /// Also gives why it is refused at once, if it is.
    pub fn read(sender: &str, bytes: &[u8]) -> (Envelope, Option<Ruling>) {
        let text = str::from_utf8(bytes).ok().filter(|text| text.len() <= MAX_REQUEST_BYTES);
        let object = text.ok_or("is not UTF-8 of at most 1 MiB".to_owned()).and_then(members);
        let envelope = Envelope { sender: sender.to_owned(), ..Envelope::default() };
        let object = match object {
            Ok(object) => object,
            Err(why) => return (envelope, Some(Ruling::denial("request", format!("the message {why}")))),
        };
        let [id, recipient, task, message_type, task_state, claimed] =
            ["id", "recipient_id", "task_id", "type", "task_state", "sender_id"]
                .map(|key| text_at(&object, key));
        let payload = object.get("payload").and_then(|json| serde_json::from_str(json.get()).ok());
        let action = payload.and_then(|payload| text_at(&payload, "action"));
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
            Envelope { text, id, recipient, action, task, message_type, task_state, ..envelope },
            refusal.map(|why| Ruling::denial("identity", why)),
        )
    }

    /// Names this message among all that were sent.
    pub fn key(&self) -> String {
        digest(json!([self.sender, self.id]).to_string())[..32].to_owned()
    }

    /// For `Nats-Msg-Id`.
    pub fn message_id(&self) -> String {
        format!("{}:{}", self.sender, names::token(self.id.as_deref().unwrap_or("")))
    }

    pub fn rule<'p>(&self, policy: &'p Policy) -> Option<&'p Rule> {
        let Some(name) = &self.action else {
            let events = policy.events.iter().filter(|event| Some(&event.on) == self.message_type.as_ref());
            let fitting =
                events.filter(|event| event.task_state.is_none() || event.task_state == self.task_state);
            return fitting.max_by_key(|event| event.task_state.is_some()).map(|event| &event.rule);
        };
        policy.rule_of(name)
    }
}

/// The first moment at which some evidence that holds now will no longer.
pub(super) fn stale_at(rule: &Rule, state: &str, now: f64) -> Option<f64> {
    let conditions = rule.clauses.iter().filter_map(|clause| {
        if let Check::Require(condition) = &clause.check { Some(condition) } else { None }
    });
    let ends = conditions.flat_map(Condition::atoms).filter_map(|atom| {
        let (path, lasts) = match atom {
            Condition::FresherThan { term: Term::Path(path), seconds, .. } => (path, *seconds),
            Condition::InFuture { term: Term::Path(path), .. } => (path, 0.0),
            _ => return None,
        };
        let value = value_at(state, path.after(&["state"])?);
        Some(value.instant(TimeForm::EpochOrText)? + lasts).filter(|end| *end > now)
    });
    ends.min_by(f64::total_cmp)
}
