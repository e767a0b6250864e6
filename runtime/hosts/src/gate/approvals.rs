//! A `confirm` waits in the broker for the operator, and is then judged again.

use async_nats::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillguard_format::Verdict;
use skillguard_format::spelling::clipped;

use super::envelope::Envelope;
use super::outcome::{Outcome, trouble};
use super::{Gate, names};
use crate::local::APPROVAL_SECONDS;
use crate::ruling::Ruling;
use crate::{digest, now};

#[derive(Serialize, Deserialize)]
pub(super) struct Waiting {
    sender: String,
    envelope: String,
    failures: Vec<String>,
    pub summary: String,
    pub expires_at: f64,
}

#[derive(Serialize, Deserialize)]
pub(super) struct Answer {
    pub id: String,
    pub approve: bool,
}

impl Gate {
    pub(super) async fn hold(&self, envelope: &Envelope, outcome: Outcome) -> Outcome {
        let failures: Vec<_> = outcome
            .ruling
            .failed
            .iter()
            .map(|failed| failed.id.clone())
            .collect();
        // Other failures make another id, so an id that the operator has read never comes to mean more.
        let id =
            digest(json!([envelope.sender, envelope.text, failures]).to_string())[..24].to_owned();
        let waiting = Waiting {
            summary: format!(
                "from {}: {}\n{}",
                envelope.sender,
                outcome.ruling.reasons(),
                clipped(envelope.text.clone(), 2000)
            ),
            expires_at: now()
                + self
                    .settings
                    .approval_ms
                    .map_or(APPROVAL_SECONDS, |ms| f64::from(ms) / 1000.0),
            sender: envelope.sender.clone(),
            envelope: envelope.text.clone(),
            failures,
        };
        match self
            .broker
            .put(names::APPROVALS, &id, json!(waiting).to_string(), None)
            .await
        {
            Ok(_) => Outcome {
                approval: Some(id),
                ..outcome
            },
            Err(why) => trouble("state")(why),
        }
    }

    /// Replies with the decision, or with `null` if nothing waits under the id.
    pub(super) async fn answer(&self, message: &Message) {
        let reply = match serde_json::from_slice::<Answer>(&message.payload)
            .ok()
            .filter(|answer| names::is_token(&answer.id))
        {
            Some(answer) => self
                .settle(&answer)
                .await
                .unwrap_or_else(|why| json!(trouble("state")(why).reply(&Envelope::default()))),
            None => Value::Null,
        };
        if let Some(subject) = &message.reply {
            _ = self
                .broker
                .client
                .publish(subject.clone(), reply.to_string().into())
                .await;
        }
    }

    async fn settle(&self, answer: &Answer) -> Result<Value, String> {
        let waiting = self
            .broker
            .get(names::APPROVALS, &answer.id)
            .await?
            .and_then(|json| serde_json::from_str::<Waiting>(&json).ok());
        let Some(waiting) = waiting.filter(|waiting| waiting.expires_at > now()) else {
            return Ok(Value::Null);
        };
        let (outcome, envelope) = match Envelope::read(&waiting.sender, waiting.envelope.as_bytes())
        {
            (envelope, None) if answer.approve => {
                (self.judge(&envelope, &waiting.failures).await, envelope)
            }
            (envelope, refusal) => (
                refusal
                    .unwrap_or_else(|| Ruling::denial("approval", "the operator refused it"))
                    .into(),
                envelope,
            ),
        };
        self.record(&envelope, &outcome).await;
        if !outcome.retry
            && (outcome.ruling.verdict != Verdict::Confirm
                || outcome.approval.as_ref() != Some(&answer.id))
        {
            self.broker.delete(names::APPROVALS, &answer.id).await?;
        }
        Ok(json!(outcome.reply(&envelope)))
    }
}
