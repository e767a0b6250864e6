//! Puts an allowed message in its inbox, once.

use std::collections::BTreeMap;
use std::sync::Mutex;

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::PublishError;
use async_nats::{HeaderMap, header};
use futures_util::future::join_all;
use serde_json::json;
use skillguard_hosts::operator::config::GateSettings;
use skillguard_hosts::{digest, now};

use crate::broker::{Broker, refusal_code};
use crate::entry::Entry;
use crate::envelope::Envelope;
use crate::response::Response;
use crate::streams::MAX_MESSAGE_BYTES;
use crate::{locked, names};

/// What the broker's store adds to each message, besides its subject.
const STORE_BYTES_PER_MESSAGE: usize = 34;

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
        if sequence == 0 {
            // A cluster knows the id from the moment that it starts to replicate, which may yet fail.
            return Err(inbox_failed(
                "it is still on its way to the inbox".to_owned(),
            ));
        }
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
        let written =
            broker.put_with_headers(names::RECEIPTS, &key, self.digest_header(), String::new());
        written.await.map_err(|error| inbox_failed(error.into()))?;
        Err(Response::duplicate())
    }
}

fn headers(envelope: &Envelope, stamp: &Stamp<'_>, not_after: f64) -> HeaderMap {
    let mut headers = stamp.digest_header();
    headers.insert(header::NATS_MESSAGE_ID, envelope.message_id());
    headers.insert("not_after", format!("{not_after:.3}"));
    headers
}

/// Ends the flow if not even an empty inbox could take the message, before anything is charged.
pub(crate) fn expect_room(
    broker: &Broker,
    settings: &GateSettings,
    envelope: &Envelope,
    stamp: &Stamp<'_>,
) -> Result<(), Response> {
    let subject = names::inbox(stamp.recipient, &stamp.key);
    let in_store =
        (settings.inbox_bytes() as usize).saturating_sub(subject.len() + STORE_BYTES_PER_MESSAGE);
    let with_headers = in_store
        .min(MAX_MESSAGE_BYTES)
        .min(broker.client.max_payload());
    let room = with_headers.saturating_sub(size_on_wire(&headers(envelope, stamp, now())));
    let size = envelope.text.len();
    if size <= room {
        return Ok(());
    }
    let why = format!("the message has {size} bytes, and an inbox takes at most {room}");
    Err(Response::denial("request", why))
}

fn size_on_wire(headers: &HeaderMap) -> usize {
    let lines = headers.iter().flat_map(|(name, values)| {
        let name: &str = name.as_ref();
        values
            .iter()
            .map(|value| name.len() + ": \r\n".len() + value.as_str().len())
    });
    "NATS/1.0\r\n\r\n".len() + lines.sum::<usize>()
}

/// Publishes the message to its recipient's inbox. The broker then writes its receipt.
pub(crate) async fn deliver(
    broker: &Broker,
    envelope: &Envelope,
    stamp: &Stamp<'_>,
    not_after: f64,
) -> Result<(), Response> {
    let headers = headers(envelope, stamp, not_after);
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
    // The broker has one code for a stream at its limit and for a disk that fails.
    if refusal_code(error) == Some(ErrorCode::STREAM_STORE_FAILED) {
        format!("the inbox of {recipient} is full, or the broker cannot store it: {error}")
    } else {
        format!("it may not have reached the inbox: {error}")
    }
}

/// The charged messages that this replica has delivered, by their keys.
#[derive(Default)]
pub(crate) struct Delivered(Mutex<BTreeMap<String, Receipt>>);

#[derive(PartialEq)]
enum Receipt {
    /// It is to appear under this key.
    Expected(String),
    Found,
}

impl Delivered {
    pub fn add(&self, stamp: &Stamp<'_>) {
        let receipt = Receipt::Expected(stamp.receipt_key());
        locked(&self.0).insert(stamp.key.clone(), receipt);
    }

    /// Asks the broker for each receipt that has not been found yet.
    pub async fn look_for_receipts(&self, broker: &Broker) {
        let mut expected = Vec::new();
        for (key, receipt) in locked(&self.0).iter() {
            if let Receipt::Expected(receipt_key) = receipt {
                expected.push((key.clone(), receipt_key.clone()));
            }
        }
        let look = async |(key, receipt_key): (String, String)| {
            if let Ok(Some(_)) = broker.last(names::RECEIPTS, &receipt_key).await {
                locked(&self.0).insert(key, Receipt::Found);
            }
        };
        join_all(expected.into_iter().map(look)).await;
    }

    /// The keys of the messages that are still charged and have their receipts. Those that are no
    /// longer charged are forgotten.
    pub fn settled(&self, is_charged: impl Fn(&str) -> bool) -> Vec<String> {
        let mut delivered = locked(&self.0);
        delivered.retain(|key, _| is_charged(key));
        let found = delivered
            .iter()
            .filter(|(_, receipt)| **receipt == Receipt::Found);
        found.map(|(key, _)| key.clone()).collect()
    }
}
