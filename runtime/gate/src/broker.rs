//! The gate's streams and buckets.

use std::path::Path;
use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::context::{PublishError, PublishErrorKind};
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::publish::PublishAck;
use async_nats::jetstream::stream::{
    self, DiscardPolicy, RawMessageError, RawMessageErrorKind, Republish, RetentionPolicy, Stream,
};
use async_nats::{Client, HeaderMap, HeaderValue, StatusCode, header, jetstream};
use futures_util::TryStreamExt;
use serde_json::json;
use skillguard_hosts::operator::config::GateSettings;

use crate::observe::log;
use crate::{connection, names};

const TIMEOUT: Duration = Duration::from_secs(3);
const DAY: Duration = Duration::from_secs(86_400);
const DUPLICATE_WINDOW: Duration = Duration::from_secs(300);
const KV_OPERATION: &str = "KV-Operation";

pub(crate) struct Broker {
    pub client: Client,
    pub jetstream: jetstream::Context,
    /// A direct read may be served by a replica that lags, and would miss a revocation.
    reads_directly: bool,
}

fn failed(what: &str, error: impl std::fmt::Display) -> String {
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

    fn of(answer: Result<StreamMessage, RawMessageError>) -> Result<Option<Entry>, String> {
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

    /// `None` if the key has been deleted.
    pub fn text(self) -> Option<String> {
        self.header(KV_OPERATION).is_none().then_some(self.value)
    }
}

impl Broker {
    pub async fn connect(
        settings: &GateSettings,
        folder: &Path,
        logs_events: bool,
    ) -> Result<Broker, String> {
        let options =
            connection::options(settings, folder)?.event_callback(move |event| async move {
                logs_events.then(|| log("info", "connection", json!({"state": event.to_string()})));
            });
        let connected = options
            .request_timeout(Some(TIMEOUT))
            .connect(connection::addresses(settings)?)
            .await;
        let client = connected.map_err(|error| format!("cannot connect to NATS: {error}"))?;
        let mut jetstream = jetstream::new(client.clone());
        jetstream.set_timeout(TIMEOUT);
        Ok(Broker {
            client,
            jetstream,
            reads_directly: settings.replicas.unwrap_or(1) == 1,
        })
    }

    pub async fn prepare(&self, settings: &GateSettings) -> Result<(), String> {
        let stream = |name: &str, subjects: &[&str], max_age: Duration| stream::Config {
            name: name.to_owned(),
            subjects: subjects
                .iter()
                .map(|subject| (*subject).to_owned())
                .collect(),
            num_replicas: settings.replicas.unwrap_or(1).into(),
            max_age,
            ..Default::default()
        };
        let bucket = |name: &str, max_age| stream::Config {
            max_messages_per_subject: 1,
            discard: DiscardPolicy::New,
            allow_direct: self.reads_directly,
            allow_rollup: true,
            deny_delete: true,
            ..stream(&format!("KV_{name}"), &[&format!("$KV.{name}.>")], max_age)
        };
        // The broker forgets a consumed message's id when it restarts. A receipt outlives that.
        let (source, destination) = (
            names::inbox("*", "*"),
            format!("$KV.{}.$2.$1", names::RECEIPTS),
        );
        let inbox = stream::Config {
            retention: RetentionPolicy::WorkQueue,
            discard: DiscardPolicy::New,
            max_message_size: 1 << 20,
            max_bytes: settings.inbox_bytes.unwrap_or(256 << 20).into(),
            duplicate_window: DUPLICATE_WINDOW,
            republish: Some(Republish {
                source: source.clone(),
                destination,
                headers_only: true,
            }),
            ..stream(names::INBOX, &[&source], DAY)
        };
        let audit = stream(
            names::AUDIT,
            &[&names::outbox("*"), &names::log("*"), names::EXHAUSTED],
            30 * DAY,
        );
        let all = [
            bucket(names::STATE, Duration::ZERO),
            stream::Config {
                max_bytes: 64 << 20,
                ..bucket(names::APPROVALS, DAY)
            },
            bucket(names::RECEIPTS, 2 * DUPLICATE_WINDOW),
            stream::Config {
                max_bytes: 256 << 20,
                duplicate_window: DUPLICATE_WINDOW,
                ..audit
            },
            inbox,
        ];
        for config in all {
            let what = format!("set up the stream {}", config.name);
            self.jetstream
                .create_or_update_stream(config)
                .await
                .map_err(|error| failed(&what, error))?;
        }
        Ok(())
    }

    pub async fn add_inboxes(
        &self,
        recipients: impl Iterator<Item = &String>,
    ) -> Result<(), String> {
        for recipient in recipients {
            let consumer = pull::Config {
                durable_name: Some(names::consumer(recipient)),
                filter_subject: names::inbox(recipient, "*"),
                ack_policy: AckPolicy::Explicit,
                ack_wait: Duration::from_secs(300),
                max_ack_pending: 1,
                max_deliver: 3,
                ..Default::default()
            };
            let stream = self
                .jetstream
                .get_stream(names::INBOX)
                .await
                .map_err(|error| failed("find the inboxes", error))?;
            let made = stream
                .get_or_create_consumer(&names::consumer(recipient), consumer)
                .await;
            made.map_err(|error| failed(&format!("set up the inbox of {recipient}"), error))?;
        }
        Ok(())
    }

    /// Returns once the broker has acted on all that was sent before.
    pub async fn round_trip(&self) -> Result<(), String> {
        self.last(names::STATE, "none").await.map(drop)
    }

    /// The last entry of a key, even if that is its deletion.
    pub async fn last(&self, bucket: &str, key: &str) -> Result<Option<Entry>, String> {
        if !self.reads_directly {
            return Box::pin(self.last_from_leader(bucket, key)).await;
        }
        // The client's own call for this costs each request several microseconds more.
        let subject = ["$JS.API.DIRECT.GET.KV_", bucket, ".$KV.", bucket, ".", key].concat();
        let answer = self
            .client
            .request(subject, Default::default())
            .await
            .map_err(|error| failed("answer", error))?;
        let headers = answer.headers.unwrap_or_default();
        let revision = headers
            .get_last(header::NATS_SEQUENCE)
            .and_then(|number| number.as_str().parse().ok());
        match (answer.status, revision) {
            (None, Some(revision)) => Ok(Some(Entry::new(headers, &answer.payload, revision))),
            (Some(StatusCode::NOT_FOUND), _) => Ok(None),
            _ => Err(failed(
                "answer",
                answer
                    .description
                    .as_deref()
                    .unwrap_or("its reply is no entry"),
            )),
        }
    }

    /// Slower than `last`, and takes wildcards.
    pub async fn last_from_leader(&self, bucket: &str, key: &str) -> Result<Option<Entry>, String> {
        let subject = format!("$KV.{bucket}.{key}");
        Entry::of(
            self.bucket(bucket)
                .await?
                .get_last_raw_message_by_subject(&subject)
                .await,
        )
    }

    /// `None` once it has been consumed.
    pub async fn in_inbox(&self, sequence: u64) -> Result<Option<Entry>, String> {
        Entry::of(
            self.stream(names::INBOX)
                .await?
                .get_raw_message(sequence)
                .await,
        )
    }

    async fn stream(&self, name: &str) -> Result<Stream<()>, String> {
        self.jetstream
            .get_stream_no_info(name)
            .await
            .map_err(|error| failed("find a stream", error))
    }

    async fn bucket(&self, name: &str) -> Result<Stream<()>, String> {
        self.stream(&format!("KV_{name}")).await
    }

    pub async fn get(&self, bucket: &str, key: &str) -> Result<Option<String>, String> {
        Ok(self.last(bucket, key).await?.and_then(Entry::text))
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

    /// Writes a key. Returns `false` if the headers expect a revision that is not the key's last.
    pub async fn write(
        &self,
        bucket: &str,
        key: &str,
        headers: HeaderMap,
        value: String,
    ) -> Result<bool, String> {
        match self
            .publish(format!("$KV.{bucket}.{key}"), headers, value)
            .await
        {
            Ok(_) => Ok(true),
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            Err(error) => Err(failed("take a write", error)),
        }
    }

    /// With `revision`, only if that is still the key's last, or 0 and it has none. Says whether it was.
    pub async fn put(
        &self,
        bucket: &str,
        key: &str,
        value: String,
        revision: Option<u64>,
    ) -> Result<bool, String> {
        let mut headers = HeaderMap::new();
        revision.iter().for_each(|revision| {
            headers.insert(
                header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE,
                revision.to_string(),
            )
        });
        self.write(bucket, key, headers, value).await
    }

    pub async fn delete(&self, bucket: &str, key: &str) -> Result<(), String> {
        let mut headers = HeaderMap::new();
        headers.insert(KV_OPERATION, "DEL");
        self.write(bucket, key, headers, String::new())
            .await
            .map(drop)
    }

    /// The keys that start with `prefix`, with their values.
    pub async fn entries(
        &self,
        bucket: &str,
        prefix: &str,
    ) -> Result<Vec<(String, String)>, String> {
        let stream = self.bucket(bucket).await?;
        let listed = stream
            .info_with_subjects(format!("$KV.{bucket}.{prefix}>"))
            .await
            .map_err(|error| failed("list a bucket", error))?;
        let mut entries = Vec::new();
        for (subject, _) in listed
            .try_collect::<Vec<_>>()
            .await
            .map_err(|error| failed("list a bucket", error))?
        {
            let key = subject.splitn(3, '.').last().unwrap_or("");
            entries.extend(
                self.get(bucket, key)
                    .await?
                    .map(|value| (key.to_owned(), value)),
            );
        }
        Ok(entries)
    }
}
