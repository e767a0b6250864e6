//! The gate's streams and buckets.

use std::collections::HashMap;
use std::path::Path;
use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::context::PublishErrorKind;
use async_nats::jetstream::message::StreamMessage;
use async_nats::jetstream::stream::{
    self, DirectGetErrorKind, DiscardPolicy, LastRawMessageErrorKind, Republish, RetentionPolicy, Stream,
};
use async_nats::{Client, HeaderMap, ServerAddr, header, jetstream};
use futures_util::TryStreamExt;
use serde_json::json;

use super::names;
use super::observe::log;
use super::settings::Settings;
use crate::Outcome;

const TIMEOUT: Duration = Duration::from_secs(3);
const DAY: Duration = Duration::from_secs(86_400);
pub(super) const DUPLICATE_WINDOW: Duration = Duration::from_secs(300);
const KV_OPERATION: &str = "KV-Operation";

pub(super) struct Broker {
    pub client: Client,
    pub jetstream: jetstream::Context,
    buckets: HashMap<&'static str, Stream<()>>,
    /// A direct read may be served by a replica that lags, and would miss a revocation.
    reads_directly: bool,
}

fn failed(what: &str, error: impl std::fmt::Display) -> String {
    format!("the broker did not {what}: {error}")
}

/// `None` if the key has been deleted.
pub(super) fn text_of(entry: &StreamMessage) -> Option<String> {
    entry.headers.get(KV_OPERATION).is_none().then(|| String::from_utf8_lossy(&entry.payload).into_owned())
}

impl Broker {
    pub async fn connect(settings: &Settings, folder: &Path, logs_events: bool) -> Outcome<Broker> {
        let addresses = settings
            .url
            .split(',')
            .map(|url| url.trim().parse::<ServerAddr>())
            .collect::<Result<Vec<_>, _>>();
        let addresses = addresses.map_err(|error| format!("`url` under `[gate]` cannot be read: {error}"))?;
        let options = settings.connect_options(folder)?.request_timeout(Some(TIMEOUT)).event_callback(
            move |event| async move {
                logs_events.then(|| log("info", "connection", json!({"state": event.to_string()})));
            },
        );
        let client =
            options.connect(addresses).await.map_err(|error| format!("cannot connect to NATS: {error}"))?;
        let (mut jetstream, mut buckets) = (jetstream::new(client.clone()), HashMap::new());
        jetstream.set_timeout(TIMEOUT);
        for bucket in [names::STATE, names::APPROVALS, names::RECEIPTS] {
            let stream = jetstream.get_stream_no_info(format!("KV_{bucket}")).await;
            buckets.insert(bucket, stream.map_err(|error| failed("find a bucket", error))?);
        }
        Ok(Broker { client, jetstream, buckets, reads_directly: settings.replicas.unwrap_or(1) == 1 })
    }

    pub async fn prepare(&self, settings: &Settings) -> Outcome<()> {
        let stream = |name: &str, subjects: &[&str], max_age: Duration| stream::Config {
            name: name.to_owned(),
            subjects: subjects.iter().map(|subject| (*subject).to_owned()).collect(),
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
        let (source, destination) = (names::inbox("*", "*"), format!("$KV.{}.$2.$1", names::RECEIPTS));
        let inbox = stream::Config {
            retention: RetentionPolicy::WorkQueue,
            discard: DiscardPolicy::New,
            max_message_size: 1 << 20,
            max_bytes: settings.inbox_bytes.unwrap_or(256 << 20).into(),
            duplicate_window: DUPLICATE_WINDOW,
            republish: Some(Republish { source: source.clone(), destination, headers_only: true }),
            ..stream(names::INBOX, &[&source], DAY)
        };
        let audit =
            stream(names::AUDIT, &[&names::outbox("*"), &names::log("*"), names::EXHAUSTED], 30 * DAY);
        let all = [
            bucket(names::STATE, Duration::ZERO),
            stream::Config { max_bytes: 64 << 20, ..bucket(names::APPROVALS, DAY) },
            bucket(names::RECEIPTS, 2 * DUPLICATE_WINDOW),
            stream::Config { max_bytes: 256 << 20, duplicate_window: DUPLICATE_WINDOW, ..audit },
            inbox,
        ];
        for config in all {
            let what = format!("set up the stream {}", config.name);
            self.jetstream.create_or_update_stream(config).await.map_err(|error| failed(&what, error))?;
        }
        Ok(())
    }

    pub async fn add_inboxes(&self, recipients: impl Iterator<Item = &String>) -> Outcome<()> {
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
            let made = stream.get_or_create_consumer(&names::consumer(recipient), consumer).await;
            made.map_err(|error| failed(&format!("set up the inbox of {recipient}"), error))?;
        }
        Ok(())
    }

    /// The last entry of a key, even if that is its deletion.
    pub async fn last(&self, bucket: &str, key: &str) -> Outcome<Option<StreamMessage>> {
        let (stream, subject) =
            (self.buckets.get(bucket).ok_or("there is no such bucket")?, format!("$KV.{bucket}.{key}"));
        if self.reads_directly {
            match stream.direct_get_last_for_subject(subject).await {
                Err(error) if error.kind() == DirectGetErrorKind::NotFound => Ok(None),
                found => found.map(Some).map_err(|error| failed("answer", error)),
            }
        } else {
            match stream.get_last_raw_message_by_subject(&subject).await {
                Err(error) if error.kind() == LastRawMessageErrorKind::NoMessageFound => Ok(None),
                found => found.map(Some).map_err(|error| failed("answer", error)),
            }
        }
    }

    pub async fn get(&self, bucket: &str, key: &str) -> Outcome<Option<String>> {
        Ok(self.last(bucket, key).await?.as_ref().and_then(text_of))
    }

    async fn write(&self, bucket: &str, key: &str, headers: HeaderMap, value: String) -> Outcome<bool> {
        let sent =
            self.jetstream.publish_with_headers(format!("$KV.{bucket}.{key}"), headers, value.into()).await;
        match sent.map_err(|error| failed("take a write", error))?.await {
            Err(error) if error.kind() == PublishErrorKind::WrongLastSequence => Ok(false),
            stored => stored.map(|_| true).map_err(|error| failed("take a write", error)),
        }
    }

    /// With `revision`, only if that is still the key's last, or 0 and it has none. Says whether it was.
    pub async fn put(&self, bucket: &str, key: &str, value: String, revision: Option<u64>) -> Outcome<bool> {
        let mut headers = HeaderMap::new();
        revision.iter().for_each(|revision| {
            headers.insert(header::NATS_EXPECTED_LAST_SUBJECT_SEQUENCE, revision.to_string())
        });
        self.write(bucket, key, headers, value).await
    }

    pub async fn delete(&self, bucket: &str, key: &str) -> Outcome<()> {
        let mut headers = HeaderMap::new();
        headers.insert(KV_OPERATION, "DEL");
        self.write(bucket, key, headers, String::new()).await.map(drop)
    }

    /// The keys that start with `prefix`, with their values.
    pub async fn entries(&self, bucket: &str, prefix: &str) -> Outcome<Vec<(String, String)>> {
        let stream = self.buckets.get(bucket).ok_or("there is no such bucket")?;
        let listed = stream
            .info_with_subjects(format!("$KV.{bucket}.{prefix}>"))
            .await
            .map_err(|error| failed("list a bucket", error))?;
        let mut entries = Vec::new();
        for (subject, _) in
            listed.try_collect::<Vec<_>>().await.map_err(|error| failed("list a bucket", error))?
        {
            let key = subject.splitn(3, '.').last().unwrap_or("");
            entries.extend(self.get(bucket, key).await?.map(|value| (key.to_owned(), value)));
        }
        Ok(entries)
    }
}
