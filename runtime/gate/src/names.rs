//! Every subject, stream and key. Nothing that a sender writes gets into one, except as a digest.

use skillguard_hosts::digest;

/// The queue group through which the replicas share the requests.
pub const QUEUE: &str = "skillguard";
/// The subject on which the operator answers a message that waits.
pub const ANSWERS: &str = "skillguard.answer";
/// The subject on which the broker reports a message that used up its deliveries.
pub const EXHAUSTED: &str = "$JS.EVENT.ADVISORY.CONSUMER.MAX_DELIVERIES.AGENT_INBOX.*";

/// The stream that holds every recipient's inbox.
pub const INBOX: &str = "AGENT_INBOX";
/// The stream that keeps what was delivered and what was refused.
pub const AUDIT: &str = "AGENT_AUDIT";

/// The bucket of the state, the leases and the memory.
pub const STATE: &str = "SKILLGUARD";
/// The bucket of the messages that wait for the operator.
pub const APPROVALS: &str = "SKILLGUARD_APPROVALS";
/// The bucket in which the broker itself notes each message that it has put in an inbox.
pub const RECEIPTS: &str = "SKILLGUARD_RECEIPTS";

/// The header that carries the digest of a delivered message into its receipt.
pub const DIGEST_HEADER: &str = "Skillguard-Digest";
/// The header that says until when a copy of the sources is believed, in epoch seconds.
pub const GOOD_UNTIL_HEADER: &str = "Skillguard-Good-Until";

/// What `is_token` asks of a name, for a message.
pub const TOKEN_RULE: &str = "1 to 64 letters, digits, `_` and `-`";

/// Whether it can be one token of a subject, a key and a consumer's name.
pub fn is_token(name: &str) -> bool {
    (1..=64).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_' || byte == b'-')
}

/// The name if it is a token, or else its digest. No token has a `=`, so a digest cannot be taken
/// for one.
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

/// Whether a reply to this subject reaches only the sender: through its account, or in its own
/// inbox.
pub fn is_reply_subject_of(subject: &str, sender: &str) -> bool {
    subject.starts_with("_R_.") || subject.starts_with(&format!("_INBOX.{sender}."))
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

/// The stream behind a bucket.
pub fn bucket_stream(bucket: &str) -> String {
    format!("KV_{bucket}")
}

pub fn key_subject(bucket: &str, key: &str) -> String {
    format!("$KV.{bucket}.{key}")
}

/// The subject on which any server with a copy of the bucket gives a key's last entry.
pub fn direct_get(bucket: &str, key: &str) -> String {
    format!("$JS.API.DIRECT.GET.KV_{bucket}.$KV.{bucket}.{key}")
}

pub fn state_key(skill: &str) -> String {
    format!("state.{}", token(skill))
}

pub fn memory_key(skill: &str) -> String {
    format!("memory.{}", token(skill))
}

pub fn waiting_key(sender: &str) -> String {
    format!("waiting.{}", token(sender))
}

pub fn lasting_yes_key(digest: &str) -> String {
    format!("approved.{digest}")
}

pub fn lease_key(grantee: &str, action: &str) -> String {
    format!("lease.{}.{}", token(grantee), token(action))
}
