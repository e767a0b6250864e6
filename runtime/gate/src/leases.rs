//! The leases in the broker. One key holds those of a sender for an action.

use serde::Deserialize;
use serde_json::json;
use skillguard_hosts::now;
use skillguard_judge::Lease;

use crate::broker::Broker;
use crate::names;

/// The value of a key.
#[derive(Deserialize)]
#[serde(untagged)]
enum Stored {
    Several(Vec<Lease>),
    One(Lease),
}

/// The leases in a key's value that still hold, the latest first.
pub(crate) fn parse(json: &str) -> Vec<Lease> {
    let mut leases = match serde_json::from_str(json) {
        Ok(Stored::Several(leases)) => leases,
        Ok(Stored::One(lease)) => vec![lease],
        Err(_) => Vec::new(),
    };
    leases.retain(|lease| lease.expires_at > now() && lease.uses != Some(0));
    leases
}

/// A gate of the first release reads one object, and would miss what narrows it. So only a lease with
/// no count and no `--where` is written in that form.
fn to_json(leases: &[Lease]) -> String {
    match leases {
        [only] if only.uses.is_none() && only.arguments.is_empty() => json!(only).to_string(),
        _ => json!(leases).to_string(),
    }
}

/// Changes the leases of a sender for an action, and gives what `edit` returned. If another writer
/// comes between, `edit` is run again on what that one left.
pub(crate) async fn change<T>(
    broker: &Broker,
    grantee: &str,
    action: &str,
    edit: impl Fn(&mut Vec<Lease>) -> T,
) -> Result<T, String> {
    let edit_json = |json: &str| {
        let mut leases = parse(json);
        let outcome = edit(&mut leases);
        (to_json(&leases), outcome)
    };
    broker
        .update(&names::lease_key(grantee, action), edit_json)
        .await
}

/// Whether the two are one grant, however many uses each has left.
pub(crate) fn is_same_grant(one: &Lease, other: &Lease) -> bool {
    one.replaces(other) && one.issued_at == other.issued_at
}

/// Takes one use of the lease. Gives `false` if it has gone since it was read.
pub(crate) async fn spend(broker: &Broker, lease: &Lease) -> Result<bool, String> {
    let spend_one = |leases: &mut Vec<Lease>| {
        let found = leases.iter_mut().find(|other| is_same_grant(lease, other));
        found.map(Lease::spend).is_some()
    };
    change(broker, &lease.grantee, &lease.action, spend_one).await
}
