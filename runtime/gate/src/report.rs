//! Reports a response: to the sender, to the audit stream and to the log.

use async_nats::{HeaderMap, Message, PublishError, Subject, header};
use serde::Serialize;
use serde_json::json;
use skillguard_format::Verdict;
use skillguard_format::spelling::clipped;
use skillguard_hosts::{now, random_id};
use skillguard_judge::Reason;

use crate::envelope::Envelope;
use crate::log::{Level, log, log_soon};
use crate::metrics::Counter;
use crate::response::Response;
use crate::{Gate, names};

/// The JSON that the sender gets.
#[derive(Serialize)]
pub(crate) struct Reply<'a> {
    verdict: &'static str,
    action: Option<String>,
    failed: &'a [Reason],
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    retry: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    duplicate: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    approval: Option<&'a str>,
}

/// The JSON that the log and the audit stream keep.
#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    reply: Reply<'a>,
    sender_id: String,
    recipient_id: Option<String>,
    id: Option<String>,
}

/// Cuts short a text that the sender chose.
fn short(text: &str) -> String {
    clipped(text.to_owned(), 200)
}

impl Response {
    pub fn reply(&self, envelope: &Envelope) -> Reply<'_> {
        Reply {
            verdict: self.decision.verdict().name(),
            action: envelope.action.as_deref().map(short),
            failed: &self.decision.reasons,
            retry: self.retry,
            duplicate: self.duplicate,
            approval: self.approval.as_deref(),
        }
    }
}

impl Gate {
    pub(crate) async fn reply(&self, request: &Message, envelope: &Envelope, response: &Response) {
        let Some(subject) = &request.reply else {
            return;
        };
        // The sender chooses where its reply goes, and must not borrow the gate's right to publish.
        if names::is_reply_subject_of(subject, &envelope.sender) {
            self.send_reply(subject, json!(response.reply(envelope)).to_string())
                .await;
        } else {
            log(
                Level::Warn,
                "reply_refused",
                json!({"sender": envelope.sender}),
            );
        }
    }

    pub(crate) async fn send_reply(&self, subject: &Subject, json: String) {
        // If this is lost, the sender times out and asks again.
        self.broker
            .client
            .publish(subject.clone(), json.into())
            .await
            .ok();
    }

    /// Counts and logs a response, and puts it in the audit stream.
    pub(crate) async fn record(&self, envelope: &Envelope, response: &Response) {
        let record = Record {
            reply: response.reply(envelope),
            sender_id: short(&envelope.sender),
            recipient_id: envelope.recipient.as_deref().map(short),
            id: envelope.id.as_deref().map(short),
        };
        let verdict = response.decision.verdict();
        self.metrics.count(Counter::Decisions(verdict));
        let published = if verdict == Verdict::Allow {
            self.mirror(envelope).await
        } else {
            self.publish_block(envelope, &record).await
        };
        if let Err(error) = published {
            log(
                Level::Error,
                "record_failed",
                json!({"reason": error.to_string()}),
            );
        }
        // The reply and the record leave first, in one write.
        tokio::task::yield_now().await;
        log_soon(Level::Info, "decision", record);
    }

    /// Copies a delivered message to its sender's outbox.
    async fn mirror(&self, envelope: &Envelope) -> Result<(), PublishError> {
        let subject = names::outbox(&names::token(&envelope.sender));
        let mut headers = HeaderMap::new();
        headers.insert(header::NATS_MESSAGE_ID, envelope.message_id());
        let body = envelope.text.clone().into();
        self.broker
            .client
            .publish_with_headers(subject, headers, body)
            .await
    }

    /// Sends a `log` envelope with a `policy_block` to the log subject of the message's sender.
    async fn publish_block(
        &self,
        envelope: &Envelope,
        record: &Record<'_>,
    ) -> Result<(), PublishError> {
        let sender = names::token(&envelope.sender);
        let mut block = json!({
            "id": random_id().ok(),
            "type": "log",
            "sender_id": "skillguard",
            "timestamp": now(),
            "recipient_id": sender,
        });
        if let Some(task_id) = envelope.text_at("task_id") {
            block["task_id"] = json!(short(&task_id));
        }
        block["payload"] = json!({"policy_block": record});
        let body = block.to_string().into();
        self.broker.client.publish(names::log(&sender), body).await
    }
}
