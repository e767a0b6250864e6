//! Whether the broker vouches for a sender's name, and what is refused where it does not.
//!
//! A request's subject proves its sender only if each agent has an account of its own. A client in the
//! gate's account can send to any subject.

use async_nats::Message;
use serde_json::json;

use crate::Gate;
use crate::envelope::Envelope;
use crate::log::{Level, log};
use crate::response::Response;

/// The header that the broker adds to a request which comes from another account.
const FROM_OTHER_ACCOUNT: &str = "Nats-Request-Info";

/// What a rule reads if its verdict depends on who the sender is.
const OF_SENDER: [&[&str]; 3] = [
    &["envelope", "sender_id"],
    &["state", "lease"],
    &["state", "host", "session"],
];

const REMEDY: &str = "give each agent an account, as `skillc gate --print-config` does, \
                      or set `trust_senders = true` under `[gate]`";

impl Gate {
    /// Whether the gate logs in by token or not at all. Then so may any client, into the same account.
    fn has_shared_login(&self) -> bool {
        let settings = &self.settings;
        let own_files = [
            &settings.nkey_file,
            &settings.credentials_file,
            &settings.tls_cert,
        ];
        settings.token_file.is_some()
            || settings.user.is_none() && own_files.iter().all(|file| file.is_none())
    }

    pub(crate) fn warn_of_shared_login(&self) {
        if self.has_shared_login() {
            let reason = format!(
                "with a shared login, any client can send as any agent, or write to an inbox \
                 past the gate; {REMEDY}"
            );
            log(
                Level::Warn,
                "senders_not_attested",
                json!({"reason": reason}),
            );
        }
    }

    /// The denial of a message whose sender is not attested, if the sender matters to its verdict.
    pub(crate) fn unattested(&self, message: &Message, envelope: &Envelope) -> Option<Response> {
        let headers = message.headers.as_ref();
        let is_imported = headers.is_some_and(|headers| headers.get(FROM_OTHER_ACCOUNT).is_some());
        if self.settings.trust_senders || is_imported && !self.has_shared_login() {
            return None;
        }
        let policies = self.policies();
        let [of_recipient, of_sender] = [envelope.recipient_name(), &envelope.sender]
            .map(|agent| policies.recipients.get(agent));
        let rule = of_recipient.and_then(|guarded| guarded.policy.rule_for(&envelope.json));
        let reads_sender = rule.is_some_and(|rule| OF_SENDER.iter().any(|path| rule.reads(path)));
        let mut concerned = [of_recipient, of_sender].into_iter().flatten();
        let may_end_a_wait = concerned.any(|guarded| guarded.policy.may_await(&envelope.json));
        (reads_sender || may_end_a_wait).then(|| {
            let why = format!(
                "the policy depends on the sender, whom the broker does not attest; {REMEDY}"
            );
            Response::denial("identity", why)
        })
    }
}
