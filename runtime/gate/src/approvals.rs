//! A `confirm` waits in the broker for the operator, and is then decided again.

use async_nats::Message;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use skillguard_format::spelling::clipped;
use skillguard_hosts::{digest, now};
use skillguard_judge::json::{parse_object, to_raw};
use skillguard_judge::{Approved, RequestDecision};

use crate::broker::WriteError;
use crate::delivery::Stamp;
use crate::envelope::Envelope;
use crate::log::{Level, log};
use crate::policies::Guarded;
use crate::quota::{self, Room};
use crate::response::Response;
use crate::{Gate, batch, names};

/// A message in the bucket of approvals.
#[derive(Serialize, Deserialize)]
pub(crate) struct Waiting {
    sender: String,
    /// The message's text.
    envelope: String,
    /// The ids of the reasons that the operator is shown.
    failures: Vec<String>,
    pub summary: String,
    pub expires_at: f64,
}

/// What `skillc approve` sends.
#[derive(Serialize, Deserialize)]
pub(crate) struct Answer {
    pub id: String,
    pub approve: bool,
    /// For how many seconds the same request needs no new yes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lasts: Option<f64>,
}

/// A yes that holds for every message with the same sender, recipient, type and payload.
#[derive(Serialize, Deserialize)]
struct LastingYes {
    /// The ids of the reasons that the operator was shown.
    failures: Vec<String>,
    expires_at: f64,
}

/// The key of the lasting yes for such a message, under this version of its policy.
fn lasting_yes_key(guarded: &Guarded, envelope: &Envelope) -> String {
    let members = parse_object(envelope.json.get()).unwrap_or_default();
    let asked = ["sender_id", "recipient_id", "type", "payload"].map(|key| members.get(key));
    names::lasting_yes_key(&digest(to_raw(&(&guarded.version, asked)).get()))
}

impl Gate {
    /// Stores a message for the operator, and tells the sender the id under which it waits.
    pub(crate) async fn hold(
        &self,
        envelope: &Envelope,
        decision: RequestDecision,
        expires_at: f64,
    ) -> Result<Response, Response> {
        let failures: Vec<_> = decision
            .reasons
            .iter()
            .map(|reason| reason.id.clone())
            .collect();
        // Other failures make another id, so an id that the operator has read never comes to mean
        // more.
        let mut id = digest(json!([envelope.sender, envelope.text, failures]).to_string());
        id.truncate(24);
        let shown_text = clipped(envelope.text.clone(), 2000);
        let waiting = Waiting {
            sender: envelope.sender.clone(),
            envelope: envelope.text.clone(),
            failures,
            summary: format!(
                "from {}: {}\n{shown_text}",
                envelope.sender,
                decision.summary()
            ),
            expires_at,
        };
        let json = json!(waiting).to_string();
        if let Err(refusal) = self
            .store_waiting(&envelope.sender, &id, json, expires_at)
            .await
        {
            self.release(envelope).await;
            return Err(refusal);
        }
        Ok(Response {
            approval: Some(id),
            ..decision.into()
        })
    }

    async fn store_waiting(
        &self,
        sender: &str,
        id: &str,
        json: String,
        expires_at: f64,
    ) -> Result<(), Response> {
        let refusal =
            |error| Response::not_stored("approval", "stored for the operator, the message", error);
        let bytes = json.len();
        if bytes > self.broker.client.max_payload().min(quota::MAX_BYTES) {
            return Err(refusal(WriteError::TooLarge));
        }
        quota::take(&self.broker, sender, id, Room { bytes, expires_at }).await?;
        self.broker
            .put(names::APPROVALS, id, json)
            .await
            .map_err(refusal)
    }

    /// The failures that the operator has said yes to for a time, for messages like this one.
    pub(crate) async fn lasting_yes(
        &self,
        guarded: &Guarded,
        envelope: &Envelope,
    ) -> Option<Vec<String>> {
        let key = lasting_yes_key(guarded, envelope);
        // If it cannot be read, the operator is asked.
        let json = self.broker.get(names::STATE, &key).await.ok()??;
        let yes: LastingYes = serde_json::from_str(&json).ok()?;
        (yes.expires_at > now()).then_some(yes.failures)
    }

    async fn store_lasting_yes(&self, envelope: &Envelope, yes: &LastingYes) -> Result<(), String> {
        let policies = self.policies();
        let Some(guarded) = policies.recipients.get(envelope.recipient_name()) else {
            return Ok(());
        };
        let key = lasting_yes_key(guarded, envelope);
        let stored = self.broker.put(names::STATE, &key, json!(yes).to_string());
        Ok(stored.await?)
    }

    /// Frees what a message has reserved. If that fails, the reservation expires by itself.
    async fn release(&self, envelope: &Envelope) {
        let policies = self.policies();
        let Some(guarded) = policies.recipients.get(envelope.recipient_name()) else {
            return;
        };
        let stamp = Stamp::of(envelope);
        let released = batch::change(&self.broker, guarded, |ledger| {
            ledger.release(&stamp);
            Ok(())
        });
        if let Err(failure) = released.await {
            log(
                Level::Warn,
                "release_failed",
                json!({"reason": failure.decision.summary()}),
            );
        }
    }

    /// Serves the operator's answer. The reply is the decision, or `null` if nothing waits under
    /// the id.
    pub(crate) async fn answer(&self, message: &Message) {
        let reply = match serde_json::from_slice::<Answer>(&message.payload) {
            Ok(answer) if names::is_token(&answer.id) => {
                self.apply_answer(&answer).await.unwrap_or_else(|why| {
                    json!(Response::try_again("state", why).reply(&Envelope::default()))
                })
            }
            _ => Value::Null,
        };
        if let Some(subject) = &message.reply {
            self.send_reply(subject, reply.to_string()).await;
        }
    }

    async fn apply_answer(&self, answer: &Answer) -> Result<Value, String> {
        let json = self.broker.get(names::APPROVALS, &answer.id).await?;
        let waiting = json.and_then(|json| serde_json::from_str::<Waiting>(&json).ok());
        let Some(waiting) = waiting.filter(|waiting| waiting.expires_at > now()) else {
            return Ok(Value::Null);
        };
        let (envelope, refusal) = Envelope::read(&waiting.sender, waiting.envelope.as_bytes());
        let response = match refusal {
            Some(refusal) => refusal,
            None if answer.approve => {
                if let Some(seconds) = answer.lasts {
                    let yes = LastingYes {
                        failures: waiting.failures.clone(),
                        expires_at: now() + seconds,
                    };
                    self.store_lasting_yes(&envelope, &yes).await?;
                }
                self.respond(&envelope, Approved::Failures(&waiting.failures))
                    .await
            }
            None => Response::denial("approval", "the operator refused it"),
        };
        self.record(&envelope, &response).await;
        let waits_under_same_id = response.retry || response.approval.as_ref() == Some(&answer.id);
        if !waits_under_same_id {
            self.broker.delete(names::APPROVALS, &answer.id).await?;
            quota::free(&self.broker, &waiting.sender, &answer.id).await?;
            // With other failures it waits under a new id, and keeps its reservation.
            if response.approval.is_none() {
                self.release(&envelope).await;
            }
        }
        Ok(json!(response.reply(&envelope)))
    }
}
