//! Puts an allowed message in its inbox, once.

use async_nats::{HeaderMap, header};
use serde_json::json;
use skillguard_format::Verdict;

use super::broker::{Broker, Entry};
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
        Stamp {
            recipient: envelope.recipient.as_deref().unwrap_or(""),
            key,
            digest: digest(&envelope.text),
        }
    }

    /// Takes the digest of a message with the same key.
    pub fn expect_same(&self, digest: &str) -> Step<()> {
        (digest == self.digest).then_some(()).ok_or_else(|| {
            Ruling::denial("request", "its id has just been used for another message").into()
        })
    }

    fn expect_same_as(&self, first: &Entry) -> Step<()> {
        self.expect_same(first.header(names::DIGEST_HEADER).unwrap_or(""))
    }

    pub fn receipt_key(&self) -> String {
        format!("{}.{}", self.key, self.recipient)
    }

    /// Ends the flow if the message has a receipt.
    pub async fn expect_undelivered(&self, broker: &Broker) -> Step<()> {
        let receipt = broker
            .last(names::RECEIPTS, &self.receipt_key())
            .await
            .map_err(trouble("inbox"))?;
        receipt.map_or(Ok(()), |receipt| {
            self.expect_same_as(&receipt).and(Err(duplicate()))
        })
    }

    /// The broker has stored a message with this id at `sequence`. Ends the flow with whether it is this one.
    async fn settle_repeat(&self, broker: &Broker, sequence: u64) -> Step<()> {
        self.expect_undelivered(broker).await?;
        // The receipt is on its way, or is another recipient's, or the broker stopped before writing it.
        let mut first = broker.in_inbox(sequence).await.map_err(trouble("inbox"))?;
        if first.is_none() {
            let any_recipient = format!("{}.*", self.key);
            first = broker
                .last_from_leader(names::RECEIPTS, &any_recipient)
                .await
                .map_err(trouble("inbox"))?;
        }
        // With neither, the id has to do: a sender that is denied what was delivered would send it anew.
        first
            .iter()
            .try_for_each(|first| self.expect_same_as(first))?;
        let mut headers = HeaderMap::new();
        headers.insert(names::DIGEST_HEADER, self.digest.as_str());
        broker
            .write(names::RECEIPTS, &self.receipt_key(), headers, String::new())
            .await
            .map_err(trouble("inbox"))?;
        Err(duplicate())
    }
}

fn duplicate() -> Outcome {
    let allowed = Ruling {
        verdict: Verdict::Allow,
        failed: Vec::new(),
        open_holes: Vec::new(),
        memory: None,
    };
    Outcome {
        duplicate: true,
        ..allowed.into()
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
        Parcel {
            subject: names::inbox(stamp.recipient, &stamp.key),
            headers,
            body: envelope.text.clone(),
        }
    }

    pub async fn deliver(self, broker: &Broker, stamp: &Stamp<'_>, not_after: f64) -> Step<()> {
        let Parcel {
            subject,
            mut headers,
            body,
        } = self;
        headers.insert("not_after", format!("{not_after:.3}"));
        let stored = async {
            broker
                .jetstream
                .publish_with_headers(subject, headers, body.into())
                .await?
                .await
        };
        let stored = stored.await.map_err(|error| match error.to_string() {
            why if why.contains("maximum bytes") => {
                trouble("inbox")(format!("the inbox of {} is full", stamp.recipient))
            }
            why => trouble("inbox")(format!("it may not have reached the inbox: {why}")),
        })?;
        if stored.duplicate {
            Box::pin(stamp.settle_repeat(broker, stored.sequence)).await
        } else {
            Ok(())
        }
    }
}
