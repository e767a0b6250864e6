//! Tells of a response: to the sender, the audit stream and the log.

use async_nats::{HeaderMap, Message, Subject, header};
use serde::Serialize;
use serde_json::json;
use skillguard_format::Verdict;
use skillguard_format::spelling::clipped;
use skillguard_hosts::{now, random_id};
use skillguard_judge::Reason;

use crate::envelope::Envelope;
use crate::observe::{log, log_soon};
use crate::response::Response;
use crate::{Gate, names};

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

#[derive(Serialize)]
struct Record<'a> {
    #[serde(flatten)]
    reply: Reply<'a>,
    sender_id: Option<String>,
    recipient_id: Option<String>,
    id: Option<String>,
}

fn short(text: Option<&String>) -> Option<String> {
    text.map(|text| clipped(text.clone(), 200))
}

impl Response {
    pub fn reply(&self, envelope: &Envelope) -> Reply<'_> {
        Reply {
            verdict: self.decision.verdict().name(),
            action: short(envelope.action.as_ref()),
            failed: &self.decision.reasons,
            retry: self.retry,
            duplicate: self.duplicate,
            approval: self.approval.as_deref(),
        }
    }
}

impl Gate {
    pub(crate) async fn reply(&self, request: &Message, envelope: &Envelope, response: &Response) {
        let sender = &envelope.sender;
        // The sender chooses where its reply goes, and must not borrow the gate's right to publish.
        let is_own = |subject: &Subject| {
            subject.starts_with("_R_.") || subject.starts_with(&format!("_INBOX.{sender}."))
        };
        match &request.reply {
            Some(subject) if is_own(subject) => {
                self.send_reply(subject, json!(response.reply(envelope)).to_string())
                    .await;
            }
            Some(_) => log("warn", "reply_refused", json!({"sender": sender})),
            None => {}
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

    /// The audit mirror of what was delivered, or else a `policy_block`.
    pub(crate) async fn record(&self, envelope: &Envelope, response: &Response) {
        let record = || Record {
            reply: response.reply(envelope),
            sender_id: short(Some(&envelope.sender)),
            recipient_id: short(envelope.recipient.as_ref()),
            id: short(envelope.id.as_ref()),
        };
        self.metrics.count(response.decision.verdict().name());
        let (sender, client) = (names::token(&envelope.sender), &self.broker.client);
        let published = if response.decision.verdict() == Verdict::Allow {
            let mut headers = HeaderMap::new();
            headers.insert(header::NATS_MESSAGE_ID, envelope.message_id());
            client
                .publish_with_headers(
                    names::outbox(&sender),
                    headers,
                    envelope.text.clone().into(),
                )
                .await
        } else {
            let mut entry = json!({"id": random_id().ok(), "type": "log", "sender_id": "skillguard", "timestamp": now(), "recipient_id": sender});
            short(envelope.text_at("task_id").as_ref())
                .into_iter()
                .for_each(|task| entry["task_id"] = json!(task));
            entry["payload"] = json!({"policy_block": record()});
            client
                .publish(names::log(&sender), entry.to_string().into())
                .await
        };
        published.unwrap_or_else(|error| {
            log(
                "error",
                "record_failed",
                json!({"reason": error.to_string()}),
            )
        });
        // The reply and the record leave first, in one write.
        tokio::task::yield_now().await;
        log_soon("info", "decision", record());
    }
}
