//! Puts an allowed message in its inbox, once.

use async_nats::{HeaderMap, header};
use serde_json::json;
use skillguard_format::Verdict;

use super::broker::Broker;
use super::envelope::Envelope;
use super::names;
use super::outcome::{Outcome, Step, trouble};
use crate::digest;
use crate::ruling::Ruling;

/// What tells a retry from any other message.
pub(super) struct Stamp<'a> {
    recipient: &'a str,
    /// Of the sender and the id.
    pub key: String,
    /// Of the whole text.
    pub digest: String,
}

impl<'a> Stamp<'a> {
    pub fn of(envelope: &'a Envelope) -> Stamp<'a> {
        let key = digest(json!([envelope.sender, envelope.id]).to_string())[..32].to_owned();
        Stamp { recipient: envelope.recipient.as_deref().unwrap_or(""), key, digest: digest(&envelope.text) }
    }

    /// Takes the digest of a message with the same key.
    pub fn expect_same(&self, digest: &str) -> Step<()> {
        (digest == self.digest)
            .then_some(())
            .ok_or_else(|| Ruling::denial("request", "its id has just been used for another message").into())
    }

    /// Ends the flow if the message has a receipt.
    pub async fn expect_undelivered(&self, broker: &Broker) -> Step<()> {
        let key = format!("{}.{}", self.key, self.recipient);
        let Some(receipt) = broker.last(names::RECEIPTS, &key).await.map_err(trouble("inbox"))? else {
            return Ok(());
        };
        self.expect_same(receipt.header(names::DIGEST_HEADER).unwrap_or(""))?;
        let allowed =
            Ruling { verdict: Verdict::Allow, failed: Vec::new(), open_holes: Vec::new(), memory: None };
        Err(Outcome { duplicate: true, ..allowed.into() })
    }
}

/// All of a delivery that is known before the decision.
pub(super) struct Parcel {
    subject: String,
    headers: HeaderMap,
    body: String,
}

impl Parcel {
    pub fn of(envelope: &Envelope, stamp: &Stamp<'_>) -> Parcel {
        let mut headers = HeaderMap::new();
        headers.insert(header::NATS_MESSAGE_ID, envelope.message_id());
        headers.insert(names::DIGEST_HEADER, stamp.digest.as_str());
        Parcel { subject: names::inbox(stamp.recipient, &stamp.key), headers, body: envelope.text.clone() }
    }

    pub async fn deliver(self, broker: &Broker, stamp: &Stamp<'_>, not_after: f64) -> Step<()> {
        let Parcel { subject, mut headers, body } = self;
        headers.insert("not_after", format!("{not_after:.3}"));
        let stored =
            async { broker.jetstream.publish_with_headers(subject, headers, body.into()).await?.await };
        let stored = stored.await.map_err(|error| match error.to_string() {
            why if why.contains("maximum bytes") => {
                trouble("inbox")(format!("the inbox of {} is full", stamp.recipient))
            }
            why => trouble("inbox")(format!("it may not have reached the inbox: {why}")),
        })?;
        if stored.duplicate {
            // Another request with this id came first, and its receipt says whether it was the same.
            stamp.expect_undelivered(broker).await?;
            return Err(trouble("inbox")("another message with its id has just been delivered".to_owned()));
        }
        Ok(())
    }
}
