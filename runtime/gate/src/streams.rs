//! Sets up the gate's streams, buckets and inboxes in the broker.

use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::stream::{Config, DiscardPolicy, Republish, RetentionPolicy};
use futures_util::TryStreamExt;
use skillguard_hosts::operator::config::GateSettings;

use crate::broker::{Broker, failed};
use crate::names;

const DAY: Duration = Duration::from_secs(86_400);
/// To JetStream, an age of zero is no limit.
const FOR_EVER: Duration = Duration::ZERO;
/// How long the broker remembers a message's id.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(300);
const DELIVERIES: i64 = 3;
/// The most that an inbox takes in one message, with its headers.
pub(crate) const MAX_MESSAGE_BYTES: usize = 1 << 20;
/// How long an approval stays after it has expired. The replicas' clocks may differ.
const EXPIRED_APPROVALS_STAY: Duration = Duration::from_secs(2);

/// Creates each stream and each recipient's inbox, or brings its settings up to date.
pub(crate) async fn set_up(
    broker: &Broker,
    settings: &GateSettings,
    recipients: &[String],
) -> Result<(), String> {
    broker.check_version()?;
    for mut stream in streams(settings) {
        stream.num_replicas = settings.replicas().into();
        let what = format!("set up the stream {}", stream.name);
        let created = broker.jetstream.create_or_update_stream(stream).await;
        created.map_err(|error| failed(&what, error))?;
    }
    add_inboxes(broker, settings, recipients).await
}

/// The names of the streams that the broker lacks, or else those of the inboxes.
pub(crate) async fn missing(broker: &Broker, recipients: &[String]) -> Result<Vec<String>, String> {
    let unlisted = |error| failed("list its streams", error);
    let found: Vec<String> = broker
        .jetstream
        .stream_names()
        .try_collect()
        .await
        .map_err(unlisted)?;
    let buckets = [names::STATE, names::APPROVALS, names::RECEIPTS].map(names::bucket_stream);
    let mut wanted = Vec::from(buckets);
    wanted.extend([names::AUDIT, names::INBOX].map(str::to_owned));
    wanted.retain(|name| !found.contains(name));
    if wanted.is_empty() {
        let inboxes = broker.stream(names::INBOX).await?;
        let found: Vec<String> = inboxes
            .consumer_names()
            .try_collect()
            .await
            .map_err(unlisted)?;
        wanted.extend(
            recipients
                .iter()
                .map(|recipient| names::consumer(recipient)),
        );
        wanted.retain(|name| !found.contains(name));
    }
    Ok(wanted)
}

fn streams(settings: &GateSettings) -> [Config; 5] {
    let bucket = |name: &str, max_age| Config {
        name: names::bucket_stream(name),
        subjects: vec![names::key_subject(name, ">")],
        max_age,
        max_messages_per_subject: 1,
        discard: DiscardPolicy::New,
        allow_direct: settings.replicas() == 1,
        allow_rollup: true,
        deny_delete: true,
        ..Config::default()
    };
    let approval_time = Duration::from_secs_f64(settings.approval_seconds());
    [
        bucket(names::STATE, FOR_EVER),
        // Each sender's quota bounds its size.
        bucket(
            names::APPROVALS,
            DAY.min(approval_time + EXPIRED_APPROVALS_STAY),
        ),
        bucket(names::RECEIPTS, 2 * DUPLICATE_WINDOW),
        audit(),
        inboxes(settings),
    ]
}

fn audit() -> Config {
    Config {
        name: names::AUDIT.to_owned(),
        subjects: vec![
            names::outbox("*"),
            names::log("*"),
            names::EXHAUSTED.to_owned(),
        ],
        max_age: 30 * DAY,
        max_bytes: 256 << 20,
        duplicate_window: DUPLICATE_WINDOW,
        ..Config::default()
    }
}

fn inboxes(settings: &GateSettings) -> Config {
    // The broker forgets a consumed message's id when it restarts. A receipt outlives that.
    let receipts = Republish {
        source: names::inbox("*", "*"),
        destination: names::key_subject(names::RECEIPTS, "$2.$1"),
        headers_only: true,
    };
    Config {
        name: names::INBOX.to_owned(),
        subjects: vec![names::inbox("*", "*")],
        max_age: DAY,
        retention: RetentionPolicy::WorkQueue,
        discard: DiscardPolicy::New,
        max_message_size: MAX_MESSAGE_BYTES as i32,
        max_bytes: settings.inbox_bytes().into(),
        duplicate_window: DUPLICATE_WINDOW,
        republish: Some(receipts),
        ..Config::default()
    }
}

/// Gives each recipient the consumer from which it pulls, or brings that up to date.
pub(crate) async fn add_inboxes(
    broker: &Broker,
    settings: &GateSettings,
    recipients: &[String],
) -> Result<(), String> {
    let stream = broker.stream(names::INBOX).await?;
    let ack_wait = settings.acknowledge_within();
    let max_ack_pending = settings.unacknowledged().into();
    for recipient in recipients {
        let not_set_up = |error| failed(&format!("set up the inbox of {recipient}"), error);
        let name = names::consumer(recipient);
        let new = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: names::inbox(recipient, "*"),
            ack_policy: AckPolicy::Explicit,
            ack_wait,
            max_ack_pending,
            max_deliver: DELIVERIES,
            ..Default::default()
        };
        let consumer = stream
            .get_or_create_consumer(&name, new)
            .await
            .map_err(not_set_up)?;
        let mut found = consumer.cached_info().config.clone();
        if (found.ack_wait, found.max_ack_pending) != (ack_wait, max_ack_pending) {
            found.ack_wait = ack_wait;
            found.max_ack_pending = max_ack_pending;
            stream.create_consumer(found).await.map_err(not_set_up)?;
        }
    }
    Ok(())
}
