//! Reads and writes the broker's buckets and streams.

use std::error::Error;
use std::time::Duration;

use async_nats::jetstream::ErrorCode;
use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::publish::PublishAck;
use async_nats::jetstream::stream::{RawMessageError, RawMessageErrorKind, Stream};
use async_nats::{Client, ConnectOptions, HeaderMap, header, jetstream};
use futures_util::TryStreamExt;
use skillguard_hosts::operator::config::GateSettings;

use crate::entry::{Entry, KV_OPERATION};
use crate::update::KeyLocks;
use crate::{connection, names, version};

const TIMEOUT: Duration = Duration::from_secs(3);
/// A cluster's refusal of a compare-and-set while another one for the key is under way.
const OTHER_WRITE_UNDER_WAY: ErrorCode = ErrorCode(10164);

/// Completes a sentence about what was to be stored.
pub(crate) const TOO_LARGE: &str = "is larger than the broker takes (its `max_payload`)";

/// A connection to NATS.
pub(crate) struct Broker {
    pub client: Client,
    pub jetstream: jetstream::Context,
    /// Whether each stream has several copies.
    pub is_replicated: bool,
    pub key_locks: KeyLocks,
}

pub(crate) fn failed(what: &str, error: impl std::fmt::Display) -> String {
    format!("the broker did not {what}: {error}")
}

/// Why a value was not stored.
pub(crate) enum WriteError {
    /// It never will be.
    TooLarge,
    /// It may be stored later, or may even have been.
    Failed(String),
}

impl From<PublishError> for WriteError {
    fn from(error: PublishError) -> WriteError {
        if error.kind() == PublishErrorKind::MaxPayloadExceeded {
            return WriteError::TooLarge;
        }
        WriteError::Failed(failed("take a write", error))
    }
}

impl From<WriteError> for String {
    fn from(error: WriteError) -> String {
        match error {
            WriteError::TooLarge => format!("the value {TOO_LARGE}"),
            WriteError::Failed(why) => why,
        }
    }
}

/// JetStream's code for its refusal of a message, if it has refused it.
pub(crate) fn refusal_code(error: &PublishError) -> Option<ErrorCode> {
    let refusal = error.source()?.downcast_ref::<jetstream::Error>()?;
    Some(refusal.error_code())
}

fn entry_in(answer: Result<StreamMessage, RawMessageError>) -> Result<Option<Entry>, String> {
    match answer {
        Ok(found) => Ok(Some(found.into())),
        Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
        Err(error) => Err(failed("answer", error)),
    }
}

impl Broker {
    pub async fn connect(
        settings: &GateSettings,
        options: ConnectOptions,
    ) -> Result<Broker, String> {
        let client = options
            .request_timeout(Some(TIMEOUT))
            .connect(connection::addresses(settings)?)
            .await
            .map_err(|error| format!("cannot connect to NATS: {error}"))?;
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(TIMEOUT);
        Ok(Broker {
            client,
            jetstream,
            is_replicated: settings.replicas() > 1,
            key_locks: KeyLocks::default(),
        })
    }

    /// Fails if the server of this moment cannot keep copies of the streams safely.
    pub fn check_version(&self) -> Result<(), String> {
        if !self.is_replicated {
            return Ok(());
        }
        version::check_for_replicas(&self.client.server_info().version)
    }

    /// Returns once the broker has acted on all that was sent before.
    pub async fn round_trip(&self) -> Result<(), String> {
        self.last(names::STATE, "none").await?;
        Ok(())
    }

    pub async fn stream(&self, name: &str) -> Result<Stream<()>, String> {
        let stream = self.jetstream.get_stream_no_info(name).await;
        stream.map_err(|error| failed("find a stream", error))
    }

    /// The value of a key, unless it has none or has been deleted.
    pub async fn get(&self, bucket: &str, key: &str) -> Result<Option<String>, String> {
        Ok(self.last(bucket, key).await?.and_then(Entry::text))
    }

    /// The last entry of a key, even if that is its deletion.
    pub async fn last(&self, bucket: &str, key: &str) -> Result<Option<Entry>, String> {
        // Any copy may answer a direct request, and one that lags would miss a revocation.
        if self.is_replicated {
            // Boxed, or it would make the future of every request larger.
            return Box::pin(self.last_from_leader(bucket, key)).await;
        }
        // The client's own call for this costs each request several microseconds more.
        let answer = self
            .client
            .request(names::direct_get(bucket, key), "".into())
            .await;
        Entry::from_direct_answer(answer.map_err(|error| failed("answer", error))?)
    }

    /// Like `last`, but it is slower, and the key may have wildcards.
    pub async fn last_from_leader(&self, bucket: &str, key: &str) -> Result<Option<Entry>, String> {
        let stream = self.stream(&names::bucket_stream(bucket)).await?;
        let subject = names::key_subject(bucket, key);
        entry_in(stream.get_last_raw_message_by_subject(&subject).await)
    }

    /// A message in the inboxes, or `None` once it has been consumed.
    pub async fn in_inbox(&self, sequence: u64) -> Result<Option<Entry>, String> {
        let stream = self.stream(names::INBOX).await?;
        entry_in(stream.get_raw_message(sequence).await)
    }

    /// The keys that start with `prefix`, with their values.
    pub async fn entries(
        &self,
        bucket: &str,
        prefix: &str,
    ) -> Result<Vec<(String, String)>, String> {
        let unlisted = |error| failed("list a bucket", error);
        let stream = self.stream(&names::bucket_stream(bucket)).await?;
        let pattern = names::key_subject(bucket, &format!("{prefix}>"));
        let listing = stream.info_with_subjects(pattern).await.map_err(unlisted)?;
        let subjects: Vec<_> = listing.try_collect().await.map_err(unlisted)?;
        let before_key = names::key_subject(bucket, "");
        let mut entries = Vec::new();
        for (subject, _) in subjects {
            if let Some(key) = subject.strip_prefix(&before_key)
                && let Some(value) = self.get(bucket, key).await?
            {
                entries.push((key.to_owned(), value));
            }
        }
        Ok(entries)
    }

    /// Publishes to a stream, and waits until the broker has stored the message.
    pub async fn publish(
        &self,
        subject: String,
        headers: HeaderMap,
        body: String,
    ) -> Result<PublishAck, PublishError> {
        let sent = self
            .jetstream
            .publish_with_headers(subject, headers, body.into());
        sent.await?.await
    }

    pub async fn put(&self, bucket: &str, key: &str, value: String) -> Result<(), WriteError> {
        self.put_with_headers(bucket, key, HeaderMap::new(), value)
            .await
    }

    pub async fn put_with_headers(
        &self,
        bucket: &str,
        key: &str,
        headers: HeaderMap,
        value: String,
    ) -> Result<(), WriteError> {
        self.publish(names::key_subject(bucket, key), headers, value)
            .await?;
        Ok(())
    }

    pub async fn delete(&self, bucket: &str, key: &str) -> Result<(), WriteError> {
        let mut headers = HeaderMap::new();
        headers.insert(KV_OPERATION, "DEL");
        self.put_with_headers(bucket, key, headers, String::new())
            .await
    }

    /// Writes only if `revision` is still the key's last, or is 0 and the key has none. Returns
    /// whether it was.
    pub async fn compare_and_set(
        &self,
        bucket: &str,
        key: &str,
        revision: u64,
        value: String,
    ) -> Result<bool, WriteError> {
        // The client may have moved to another server since it started.
        self.check_version().map_err(WriteError::Failed)?;
        let mut headers = HeaderMap::new();
        headers.insert(
            header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE,
            revision.to_string(),
        );
        match self
            .publish(names::key_subject(bucket, key), headers, value)
            .await
        {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            Err(error) if refusal_code(&error) == Some(OTHER_WRITE_UNDER_WAY) => Ok(false),
            Err(error) => Err(error.into()),
        }
    }
}
