//! What the gate reads from a sender's bytes, before any policy.

use serde_json::value::RawValue;
use skillguard_core::{MAX_REQUEST_BYTES, Value};
use skillguard_format::spelling::{clipped, quoted};
use skillguard_judge::json::{parse_object, text_of};

use crate::names;
use crate::response::Response;

/// A message, with the members that the gate itself needs. One that cannot be read has only its
/// sender.
#[derive(Default)]
pub(crate) struct Envelope {
    /// The message as it came, which is also how it is delivered.
    pub text: String,
    /// The same, without any space around it.
    pub json: Box<RawValue>,
    /// The sender that the request's subject names.
    pub sender: String,
    pub id: Option<String>,
    pub recipient: Option<String>,
    pub action: Option<String>,
}

impl Envelope {
    /// Reads a message. Also gives the response if it is refused at once.
    pub fn read(sender: &str, bytes: &[u8]) -> (Envelope, Option<Response>) {
        match Envelope::parse(sender, bytes) {
            Ok(envelope) => {
                let problem = envelope.identity_problem();
                (
                    envelope,
                    problem.map(|why| Response::denial("identity", why)),
                )
            }
            Err(why) => {
                let refusal = Response::denial("request", format!("the message {why}"));
                (Envelope::unread(sender), Some(refusal))
            }
        }
    }

    /// Stands for a message that could not be read.
    pub fn unread(sender: &str) -> Envelope {
        Envelope {
            sender: sender.to_owned(),
            ..Envelope::default()
        }
    }

    /// The error completes a sentence about the message.
    fn parse(sender: &str, bytes: &[u8]) -> Result<Envelope, String> {
        let text = str::from_utf8(bytes)
            .ok()
            .filter(|text| text.len() <= MAX_REQUEST_BYTES)
            .ok_or("is not UTF-8 of at most 1 MiB")?;
        parse_object(text)?;
        let json: Box<RawValue> =
            serde_json::from_str(text).map_err(|error| format!("is not JSON: {error}"))?;
        let object = Value::json(json.get());
        Ok(Envelope {
            text: text.to_owned(),
            sender: sender.to_owned(),
            id: text_of(object.member("id")),
            recipient: text_of(object.member("recipient_id")),
            action: text_of(object.member("payload").member("action")),
            json,
        })
    }

    fn identity_problem(&self) -> Option<String> {
        let sender = &self.sender;
        if !names::is_token(sender) {
            return Some(format!("an agent's name is {}", names::TOKEN_RULE));
        }
        match self.text_at("sender_id") {
            Some(claimed) if claimed == *sender => None,
            Some(claimed) => {
                let claimed = quoted(&clipped(claimed, 64));
                Some(format!(
                    "it came from {sender}, and claims to be from {claimed}"
                ))
            }
            None => Some(format!("its sender_id must be {}", quoted(sender))),
        }
    }

    /// The member `key`, if it is a string.
    pub fn text_at(&self, key: &str) -> Option<String> {
        text_of(Value::json(self.json.get()).member(key))
    }

    /// The recipient, or an empty name, which no policy guards.
    pub fn recipient_name(&self) -> &str {
        self.recipient.as_deref().unwrap_or("")
    }

    /// The value of `Nats-Msg-Id`, by which the broker knows a repeat.
    pub fn message_id(&self) -> String {
        let id = names::token(self.id.as_deref().unwrap_or(""));
        format!("{}:{id}", self.sender)
    }
}
