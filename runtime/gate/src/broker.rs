//! Reads and writes the broker's buckets and streams.

use std::time::Duration;

use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::publish::PublishAck;
use async_nats::jetstream::stream::{RawMessageError, RawMessageErrorKind, Stream};
use async_nats::{Client, ConnectOptions, HeaderMap, HeaderValue, StatusCode, header, jetstream};
use futures_util::TryStreamExt;
use skillguard_hosts::operator::config::GateSettings;

use crate::{connection, names};

const TIMEOUT: Duration = Duration::from_secs(3);
/// The header that marks an entry as the deletion of its key.
const KV_OPERATION: &str = "KV-Operation";

/// A connection to NATS.
pub(crate) struct Broker {
    pub client: Client,
    pub jetstream: jetstream::Context,
    /// Whether any server may answer a read. With several copies of a stream only their leader may,
    /// since a copy that lags would miss a revocation.
    pub reads_directly: bool,
}

pub(crate) fn failed(what: &str, error: impl std::fmt::Display) -> String {
    format!("the broker did not {what}: {error}")
}

/// A stored message.
pub(crate) struct Entry {
    headers: HeaderMap,
    value: String,
    pub revision: u64,
}

impl Entry {
    fn new(headers: HeaderMap, payload: &[u8], revision: u64) -> Entry {
        Entry {
            headers,
            value: String::from_utf8_lossy(payload).into_owned(),
            revision,
        }
    }

    fn from_answer(
        answer: Result<StreamMessage, RawMessageError>,
    ) -> Result<Option<Entry>, String> {
        match answer {
            Ok(found) => Ok(Some(Entry::new(
                found.headers,
                &found.payload,
                found.sequence,
            ))),
            Err(error) if error.kind() == RawMessageErrorKind::NoMessageFound => Ok(None),
            Err(error) => Err(failed("answer", error)),
        }
    }

    pub fn header(&self, name: &str) -> Option<&str> {
        self.headers.get(name).map(HeaderValue::as_str)
    }

    /// The value, or `None` if the key has been deleted.
    pub fn text(self) -> Option<String> {
        match self.header(KV_OPERATION) {
            Some(_) => None,
            None => Some(self.value),
        }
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
            reads_directly: settings.replicas.unwrap_or(1) == 1,
        })
    }

    /// Returns once the broker has acted on all that was sent before.
    pub async fn round_trip(&self) -> Result<(), String> {
        self.last(names::STATE, "none").await?;
        Ok(())
    }

    async fn stream(&self, name: &str) -> Result<Stream<()>, String> {
        let stream = self.jetstream.get_stream_no_info(name).await;
        stream.map_err(|error| failed("find a stream", error))
    }

    /// The value of a key, unless it has none or has been deleted.
    pub async fn get(&self, bucket: &str, key: &str) -> Result<Option<String>, String> {
        Ok(self.last(bucket, key).await?.and_then(Entry::text))
    }

    /// The last entry of a key, even if that is its deletion.
    pub async fn last(&self, bucket: &str, key: &str) -> Result<Option<Entry>, String> {
        if !self.reads_directly {
            // Boxed, or it would make the future of every request larger.
            return Box::pin(self.last_from_leader(bucket, key)).await;
        }
        // The client's own call for this costs each request several microseconds more.
        let answer = self
            .client
            .request(names::direct_get(bucket, key), "".into())
            .await;
        let answer = answer.map_err(|error| failed("answer", error))?;
        let headers = answer.headers.unwrap_or_default();
        let revision = headers
            .get_last(header::NATS_SEQUENCE)
            .and_then(|number| number.as_str().parse().ok());
        match (answer.status, revision) {
            (None, Some(revision)) => Ok(Some(Entry::new(headers, &answer.payload, revision))),
            (Some(StatusCode::NOT_FOUND), _) => Ok(None),
            _ => {
                let why = answer
                    .description
                    .as_deref()
                    .unwrap_or("its reply is no entry");
                Err(failed("answer", why))
            }
        }
    }

    /// Like `last`, but it is slower, and the key may have wildcards.
    pub async fn last_from_leader(&self, bucket: &str, key: &str) -> Result<Option<Entry>, String> {
        let stream = self.stream(&names::bucket_stream(bucket)).await?;
        let subject = names::key_subject(bucket, key);
        Entry::from_answer(stream.get_last_raw_message_by_subject(&subject).await)
    }

    /// A message in the inboxes, or `None` once it has been consumed.
    pub async fn in_inbox(&self, sequence: u64) -> Result<Option<Entry>, String> {
        let stream = self.stream(names::INBOX).await?;
        Entry::from_answer(stream.get_raw_message(sequence).await)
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

    pub async fn put(&self, bucket: &str, key: &str, value: String) -> Result<(), String> {
        let subject = names::key_subject(bucket, key);
        taken(self.publish(subject, HeaderMap::new(), value).await)
    }

    /// Writes an entry that has headers and no value.
    pub async fn put_headers(
        &self,
        bucket: &str,
        key: &str,
        headers: HeaderMap,
    ) -> Result<(), String> {
        let subject = names::key_subject(bucket, key);
        taken(self.publish(subject, headers, String::new()).await)
    }

    pub async fn delete(&self, bucket: &str, key: &str) -> Result<(), String> {
        let mut headers = HeaderMap::new();
        headers.insert(KV_OPERATION, "DEL");
        self.put_headers(bucket, key, headers).await
    }

    /// Writes only if `revision` is still the key's last, or is 0 and the key has none. Returns
    /// whether it was.
    pub async fn compare_and_set(
        &self,
        bucket: &str,
        key: &str,
        revision: u64,
        value: String,
    ) -> Result<bool, String> {
        let mut headers = HeaderMap::new();
        headers.insert(
            header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE,
            revision.to_string(),
        );
        match self
            .publish(names::key_subject(bucket, key), headers, value)
            .await
        {
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            published => taken(published).map(|()| true),
        }
    }
}

fn taken(published: Result<PublishAck, PublishError>) -> Result<(), String> {
    published.map_err(|error| failed("take a write", error))?;
    Ok(())
}
