//! Every subject, stream and key. Nothing that a sender writes gets into one, except as a digest.

use skillguard_hosts::digest;

pub const QUEUE: &str = "skillguard";
pub const ANSWERS: &str = "skillguard.answer";
pub const INBOX: &str = "AGENT_INBOX";
pub const AUDIT: &str = "AGENT_AUDIT";
pub const EXHAUSTED: &str = "$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.AGENT_INBOX.*";

/// Key-value buckets. This one has the state, the leases and the memory.
pub const STATE: &str = "SKILLGUARD";
pub const APPROVALS: &str = "SKILLGUARD_APPROVALS";
/// The broker itself notes here each message that it has put in an inbox.
pub const RECEIPTS: &str = "SKILLGUARD_RECEIPTS";

pub const DIGEST_HEADER: &str = "Skillguard-Digest";

/// Whether it can be one token of a subject, a key and a consumer's name.
pub fn is_token(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

/// No plain name has a `=`, so a digest cannot be taken for one.
pub fn token(name: &str) -> String {
    if is_token(name) {
        name.to_owned()
    } else {
        format!("={}", &digest(name)[..32])
    }
}

pub fn request(sender: &str) -> String {
    format!("agents.{sender}.request")
}

/// The inverse of `request`.
pub fn sender_in(subject: &str) -> Option<&str> {
    subject.strip_prefix("agents.")?.strip_suffix(".request")
}

pub fn inbox(recipient: &str, receipt: &str) -> String {
    format!("agents.{recipient}.inbox.{receipt}")
}

pub fn outbox(sender: &str) -> String {
    format!("agents.{sender}.outbox")
}

pub fn log(sender: &str) -> String {
    format!("agents.{sender}.log")
}

pub fn consumer(recipient: &str) -> String {
    format!("{recipient}_inbox")
}

pub fn state_key(skill: &str) -> String {
    format!("state.{}", token(skill))
}

pub fn memory_key(skill: &str) -> String {
    format!("memory.{}", token(skill))
}

pub fn lease_key(grantee: &str, action: &str) -> String {
    format!("lease.{}.{}", token(grantee), token(action))
}
