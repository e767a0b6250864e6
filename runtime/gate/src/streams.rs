//! Sets up the gate's streams, buckets and inboxes in the broker.

use std::time::Duration;

use async_nats::jetstream::consumer::{AckPolicy, pull};
use async_nats::jetstream::stream::{Config, DiscardPolicy, Republish, RetentionPolicy};
use skillguard_hosts::operator::config::GateSettings;

use crate::broker::{Broker, failed};
use crate::names;

const DAY: Duration = Duration::from_secs(86_400);
/// To JetStream, an age of zero is no limit.
const FOR_EVER: Duration = Duration::ZERO;
/// How long the broker remembers a message's id.
const DUPLICATE_WINDOW: Duration = Duration::from_secs(300);
const ACKNOWLEDGE_WITHIN: Duration = Duration::from_secs(300);
const DELIVERIES: i64 = 3;

/// Creates each stream, or brings its settings up to date.
pub(crate) async fn create(broker: &Broker, settings: &GateSettings) -> Result<(), String> {
    let bucket = |name: &str, max_age| Config {
        name: names::bucket_stream(name),
        subjects: vec![names::key_subject(name, ">")],
        max_age,
        max_messages_per_subject: 1,
        discard: DiscardPolicy::New,
        allow_direct: broker.reads_directly,
        allow_rollup: true,
        deny_delete: true,
        ..Config::default()
    };
    let approvals = Config {
        max_bytes: 64 << 20,
        ..bucket(names::APPROVALS, DAY)
    };
    let streams = [
        bucket(names::STATE, FOR_EVER),
        approvals,
        bucket(names::RECEIPTS, 2 * DUPLICATE_WINDOW),
        audit(),
        inboxes(settings),
    ];
    for mut stream in streams {
        stream.num_replicas = settings.replicas.unwrap_or(1).into();
        let what = format!("set up the stream {}", stream.name);
        let created = broker.jetstream.create_or_update_stream(stream).await;
        created.map_err(|error| failed(&what, error))?;
    }
    Ok(())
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
        max_message_size: 1 << 20,
        max_bytes: settings.inbox_bytes.unwrap_or(256 << 20).into(),
        duplicate_window: DUPLICATE_WINDOW,
        republish: Some(receipts),
        ..Config::default()
    }
}

/// Gives each recipient the consumer from which it pulls, unless it has one.
pub(crate) async fn add_inboxes(broker: &Broker, recipients: &[String]) -> Result<(), String> {
    for recipient in recipients {
        let stream = broker.jetstream.get_stream(names::INBOX).await;
        let stream = stream.map_err(|error| failed("find the inboxes", error))?;
        let name = names::consumer(recipient);
        let consumer = pull::Config {
            durable_name: Some(name.clone()),
            filter_subject: names::inbox(recipient, "*"),
            ack_policy: AckPolicy::Explicit,
            ack_wait: ACKNOWLEDGE_WITHIN,
            max_ack_pending: 1,
            max_deliver: DELIVERIES,
            ..Default::default()
        };
        let created = stream.get_or_create_consumer(&name, consumer).await;
        created.map_err(|error| failed(&format!("set up the inbox of {recipient}"), error))?;
    }
    Ok(())
}
