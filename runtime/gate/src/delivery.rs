//! Puts an allowed message in its inbox, once.

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::{Mutex, MutexGuard, PoisonError};

use async_nats::jetstream::context::PublishError;
use async_nats::jetstream::{self, ErrorCode};
use async_nats::{HeaderMap, header};
use serde_json::json;
use skillguard_hosts::digest;

use crate::broker::{Broker, Entry};
use crate::envelope::Envelope;
use crate::names;
use crate::response::Response;

/// What tells a retry from any other message.
pub(crate) struct Stamp<'a> {
    recipient: &'a str,
    /// A digest of the sender and the message's id.
    pub key: String,
    /// A digest of the whole text.
    pub digest: String,
}

fn inbox_failed(why: String) -> Response {
    Response::try_again("inbox", why)
}

impl<'a> Stamp<'a> {
    pub fn of(envelope: &'a Envelope) -> Stamp<'a> {
        let mut key = digest(json!([envelope.sender, envelope.id]).to_string());
        key.truncate(32);
        Stamp {
            recipient: envelope.recipient_name(),
            key,
            digest: digest(&envelope.text),
        }
    }

    /// Ends the flow unless `digest`, that of an earlier message with the same key, is this
    /// message's.
    pub fn expect_same(&self, digest: &str) -> Result<(), Response> {
        if digest == self.digest {
            return Ok(());
        }
        Err(Response::denial(
            "request",
            "its id has just been used for another message",
        ))
    }

    fn expect_same_as(&self, first: &Entry) -> Result<(), Response> {
        self.expect_same(first.header(names::DIGEST_HEADER).unwrap_or(""))
    }

    pub fn receipt_key(&self) -> String {
        format!("{}.{}", self.key, self.recipient)
    }

    fn digest_header(&self) -> HeaderMap {
        let mut headers = HeaderMap::new();
        headers.insert(names::DIGEST_HEADER, self.digest.as_str());
        headers
    }

    /// Ends the flow if the message has a receipt.
    pub async fn expect_undelivered(&self, broker: &Broker) -> Result<(), Response> {
        let receipt = broker.last(names::RECEIPTS, &self.receipt_key()).await;
        let Some(receipt) = receipt.map_err(inbox_failed)? else {
            return Ok(());
        };
        self.expect_same_as(&receipt)?;
        Err(Response::duplicate())
    }

    /// The broker has stored a message with this id at `sequence`. Ends the flow with whether it is
    /// this one.
    async fn settle_repeat(&self, broker: &Broker, sequence: u64) -> Result<(), Response> {
        self.expect_undelivered(broker).await?;
        // The receipt is on its way, or is another recipient's, or the broker stopped before
        // writing it.
        let mut first = broker.in_inbox(sequence).await.map_err(inbox_failed)?;
        if first.is_none() {
            let any_recipient = format!("{}.*", self.key);
            let receipt = broker
                .last_from_leader(names::RECEIPTS, &any_recipient)
                .await;
            first = receipt.map_err(inbox_failed)?;
        }
        // With neither, the id has to do: a sender that is denied what was delivered would send it
        // anew.
        if let Some(first) = first {
            self.expect_same_as(&first)?;
        }
        let key = self.receipt_key();
        let written = broker.put_headers(names::RECEIPTS, &key, self.digest_header());
        written.await.map_err(inbox_failed)?;
        Err(Response::duplicate())
    }
}

/// Publishes the message to its recipient's inbox. The broker then writes its receipt.
pub(crate) async fn deliver(
    broker: &Broker,
    envelope: &Envelope,
    stamp: &Stamp<'_>,
    not_after: f64,
) -> Result<(), Response> {
    let mut headers = stamp.digest_header();
    headers.insert(header::NATS_MESSAGE_ID, envelope.message_id());
    headers.insert("not_after", format!("{not_after:.3}"));
    let subject = names::inbox(stamp.recipient, &stamp.key);
    let stored = broker
        .publish(subject, headers, envelope.text.clone())
        .await;
    let stored = stored.map_err(|error| inbox_failed(why_undelivered(&error, stamp.recipient)))?;
    if stored.duplicate {
        stamp.settle_repeat(broker, stored.sequence).await?;
    }
    Ok(())
}

fn why_undelivered(error: &PublishError, recipient: &str) -> String {
    let refusal = error
        .source()
        .and_then(|source| source.downcast_ref::<jetstream::Error>());
    // The broker has one code for a stream at its limit and for a disk that fails.
    if refusal.is_some_and(|refusal| refusal.error_code() == ErrorCode::STREAM_STORE_FAILED) {
        format!("the inbox of {recipient} is full, or the broker cannot store it: {error}")
    } else {
        format!("it may not have reached the inbox: {error}")
    }
}

/// The charged messages that this replica has delivered: from a message's key to the key of its
/// receipt.
#[derive(Default)]
pub(crate) struct Delivered(Mutex<BTreeMap<String, String>>);

impl Delivered {
    fn lock(&self) -> MutexGuard<'_, BTreeMap<String, String>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn add(&self, stamp: &Stamp<'_>) {
        self.lock().insert(stamp.key.clone(), stamp.receipt_key());
    }

    /// Forgets the messages whose keys `keep` does not take, and gives the rest.
    pub fn retain(&self, keep: impl Fn(&str) -> bool) -> BTreeMap<String, String> {
        let mut delivered = self.lock();
        delivered.retain(|key, _| keep(key));
        delivered.clone()
    }
}
