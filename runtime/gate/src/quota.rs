//! How much one sender may have waiting for the operator, so that it leaves room for the others.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::json;
use skillguard_hosts::now;

use crate::broker::Broker;
use crate::names;
use crate::response::Response;

const MAX_MESSAGES: usize = 100;
pub(crate) const MAX_BYTES: usize = 8 << 20;

/// The room that one waiting message takes.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Room {
    pub bytes: usize,
    pub expires_at: f64,
}

/// Changes the value of `waiting.SENDER`: the room of each message that still waits, by its id.
async fn change<T>(
    broker: &Broker,
    sender: &str,
    edit: impl Fn(&mut BTreeMap<String, Room>) -> T,
) -> Result<T, String> {
    let edit_json = |json: &str| {
        let mut taken: BTreeMap<String, Room> = serde_json::from_str(json).unwrap_or_default();
        taken.retain(|_, room| room.expires_at > now());
        let outcome = edit(&mut taken);
        (json!(taken).to_string(), outcome)
    };
    broker.update(&names::waiting_key(sender), edit_json).await
}

/// Takes room for the message that is to wait under `id`, or ends the flow.
pub(crate) async fn take(
    broker: &Broker,
    sender: &str,
    id: &str,
    room: Room,
) -> Result<(), Response> {
    let take_if_it_fits = |taken: &mut BTreeMap<String, Room>| {
        taken.remove(id);
        let bytes: usize = taken.values().map(|other| other.bytes).sum();
        let fits = taken.len() < MAX_MESSAGES && bytes + room.bytes <= MAX_BYTES;
        if fits {
            taken.insert(id.to_owned(), room);
        }
        fits
    };
    let why = match change(broker, sender, take_if_it_fits).await {
        Ok(true) => return Ok(()),
        Ok(false) => format!(
            "{sender} has too much waiting for the operator \
             (at most {MAX_MESSAGES} messages and {} MiB)",
            MAX_BYTES >> 20
        ),
        Err(why) => why,
    };
    Err(Response::try_again("approval", why))
}

pub(crate) async fn free(broker: &Broker, sender: &str, id: &str) -> Result<(), String> {
    change(broker, sender, |taken| taken.remove(id)).await?;
    Ok(())
}
