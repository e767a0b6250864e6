//! A skill's phase, counters and reservations, which the replicas share by compare-and-set.
//!
//! A charge is stored with the message's key, in the same write as the memory. It stays there until
//! the broker's receipt has taken over, so a retry always finds one of the two.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use skillguard_hosts::now;
use skillguard_judge::json::to_raw;
use skillguard_judge::{Lease, Memory, Share, take_result};

use crate::broker::Broker;
use crate::delivery::Stamp;
use crate::entry::Entry;
use crate::policies::Guarded;
use crate::response::Response;
use crate::{leases, names};

/// Shorter than a receipt lasts, with room for the replicas' clocks to differ.
const CHARGE_SECONDS: f64 = 300.0;
/// These two keep a ledger within the size of one message.
const MAX_CHARGES: usize = 2000;
const MAX_RESERVATIONS: usize = 1000;

/// What a message holds of the hard limits while it waits for the operator.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Reservation {
    shares: Vec<Share>,
    expires_at: f64,
}

/// The value of `memory.SKILL` in the broker.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Ledger {
    memory: Option<Box<RawValue>>,
    /// By a message's key: its digest, and when it was charged.
    charged: BTreeMap<String, (String, f64)>,
    /// By a message's digest.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    reserved: BTreeMap<String, Reservation>,
    /// The revision at which it was read.
    #[serde(skip)]
    revision: u64,
    /// Whether a charge or a reservation has changed it since.
    #[serde(skip)]
    is_changed: bool,
    /// A lease for each use that is to be taken once this is written.
    #[serde(skip)]
    promised_uses: Vec<Lease>,
}

fn damaged(error: serde_json::Error) -> Response {
    Response::denial("memory", format!("the stored memory is damaged: {error}"))
}

impl Ledger {
    /// Reads the skill's ledger, without what has expired or is settled.
    pub async fn read(broker: &Broker, guarded: &Guarded) -> Result<Ledger, Response> {
        let key = names::memory_key(&guarded.skill);
        let (entry, ()) = tokio::join!(
            broker.last(names::STATE, &key),
            guarded.delivered.look_for_receipts(broker)
        );
        let entry = entry.map_err(|why| Response::try_again("memory", why))?;
        let revision = entry.as_ref().map_or(0, |entry| entry.revision);
        let mut ledger = match entry.and_then(Entry::text) {
            Some(json) => serde_json::from_str(&json).map_err(damaged)?,
            None => Ledger::default(),
        };
        ledger.revision = revision;
        let now = now();
        ledger
            .reserved
            .retain(|_, reservation| reservation.expires_at > now);
        ledger
            .charged
            .retain(|_, (_, at)| *at > now - CHARGE_SECONDS);
        for key in guarded
            .delivered
            .settled(|key| ledger.charged.contains_key(key))
        {
            ledger.charged.remove(&key);
        }
        Ok(ledger)
    }

    /// Stores the changes. Returns `false` if another replica has written since the ledger was
    /// read.
    pub async fn write(self, broker: &Broker, guarded: &Guarded) -> Result<bool, Response> {
        if !self.is_changed {
            return Ok(true);
        }
        let key = names::memory_key(&guarded.skill);
        let json = to_raw(&self).to_string();
        let written = broker
            .compare_and_set(names::STATE, &key, self.revision, json)
            .await;
        written.map_err(|error| Response::not_stored("memory", "the skill's memory", error))
    }

    /// The response after `MAX_WRITE_ATTEMPTS`.
    pub fn contended() -> Response {
        Response::try_again(
            "memory",
            "too many replicas are changing the memory at once",
        )
    }

    /// The memory, with what every other message has reserved.
    pub fn memory_for(&self, stamp: &Stamp<'_>) -> Memory {
        let others = self
            .reserved
            .iter()
            .filter(|(digest, _)| **digest != stamp.digest);
        Memory {
            stored: self.memory.as_ref().map(|json| json.get().to_owned()),
            reserved: others.flat_map(|(_, other)| other.shares.clone()).collect(),
        }
    }

    /// Ends the flow if another message has been charged under the same key.
    pub fn is_charged(&self, stamp: &Stamp<'_>) -> Result<bool, Response> {
        let Some((digest, _)) = self.charged.get(&stamp.key) else {
            return Ok(false);
        };
        stamp.expect_same(digest)?;
        Ok(true)
    }

    /// Takes the memory that counts the message, in place of its reservation.
    pub fn charge(&mut self, stamp: &Stamp<'_>, memory: String) -> Result<(), Response> {
        if self.charged.len() >= MAX_CHARGES {
            let why = "too many allowed messages could not be delivered";
            return Err(Response::try_again("inbox", why));
        }
        self.memory = Some(RawValue::from_string(memory).map_err(damaged)?);
        self.charged
            .insert(stamp.key.clone(), (stamp.digest.clone(), now()));
        self.reserved.remove(&stamp.digest);
        self.is_changed = true;
        Ok(())
    }

    pub fn reserve(
        &mut self,
        stamp: &Stamp<'_>,
        shares: Vec<Share>,
        expires_at: f64,
    ) -> Result<(), Response> {
        if shares.is_empty() {
            return Ok(());
        }
        if self.reserved.len() >= MAX_RESERVATIONS && !self.reserved.contains_key(&stamp.digest) {
            let why = "too many messages are waiting for the operator";
            return Err(Response::try_again("memory", why));
        }
        self.reserved
            .insert(stamp.digest.clone(), Reservation { shares, expires_at });
        self.is_changed = true;
        Ok(())
    }

    /// Frees what the message has reserved.
    pub fn release(&mut self, stamp: &Stamp<'_>) {
        self.is_changed |= self.reserved.remove(&stamp.digest).is_some();
    }

    /// Ends the moves that wait for this result.
    pub fn take_result(&mut self, guarded: &Guarded, result: &RawValue) -> Result<(), Response> {
        let memory = Memory {
            stored: self.memory.as_ref().map(|json| json.get().to_owned()),
            reserved: Vec::new(),
        };
        let settled = take_result(&guarded.policy, &memory, result, now());
        if let Some(settled) = settled.filter(|settled| Some(settled) != memory.stored.as_ref()) {
            self.memory = Some(RawValue::from_string(settled).map_err(damaged)?);
            self.is_changed = true;
        }
        Ok(())
    }

    /// Whether the lease has a use that no earlier message of this batch is about to take.
    pub fn has_use_left(&self, lease: &Lease) -> bool {
        let promised = self.promised_uses.iter();
        let promised = promised.filter(|other| leases::is_same_grant(lease, other));
        lease
            .uses
            .is_none_or(|uses| promised.count() < uses as usize)
    }

    pub fn promise_use(&mut self, lease: &Lease) {
        self.promised_uses.push(lease.clone());
    }
}
