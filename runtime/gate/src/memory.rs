//! A skill's phase, counters and reservations, which the replicas share by compare-and-set.
//!
//! A charge is stored with the message's key, in the same write as the memory. It stays there until
//! the broker's receipt has taken over, so a retry always finds one of the two.

use std::collections::BTreeMap;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use skillguard_hosts::now;
use skillguard_judge::json::to_raw;
use skillguard_judge::{Memory, Share, take_result};

use crate::broker::{Broker, Entry};
use crate::delivery::{Delivered, Stamp};
use crate::names;
use crate::policies::Guarded;
use crate::response::Response;

/// How often a replica tries to change a ledger before it tells the sender to retry.
pub(crate) const MAX_WRITE_ATTEMPTS: usize = 200;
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
}

fn damaged(error: serde_json::Error) -> Response {
    Response::denial("memory", format!("the stored memory is damaged: {error}"))
}

impl Ledger {
    /// The ledger of a policy with no phases or limits is empty, and is not read.
    pub async fn read(broker: &Broker, guarded: &Guarded) -> Result<Ledger, Response> {
        if !guarded.policy.remembers() {
            return Ok(Ledger::default());
        }
        let entry = broker
            .last(names::STATE, &names::memory_key(&guarded.skill))
            .await;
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
        written.map_err(|why| Response::try_again("memory", why))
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

    /// Drops the charges that are old, and those of other `delivered` messages that have their
    /// receipts.
    pub async fn drop_settled(
        &mut self,
        broker: &Broker,
        stamp: &Stamp<'_>,
        delivered: &Delivered,
    ) {
        let oldest = now() - CHARGE_SECONDS;
        self.charged.retain(|_, (_, at)| *at > oldest);
        let candidates = delivered.retain(|key| self.charged.contains_key(key));
        let reads = candidates
            .values()
            .map(|receipt| broker.last(names::RECEIPTS, receipt));
        for (key, receipt) in candidates.keys().zip(join_all(reads).await) {
            if *key != stamp.key && matches!(receipt, Ok(Some(_))) {
                self.charged.remove(key);
            }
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
        self.reserved
            .insert(stamp.digest.clone(), Reservation { shares, expires_at });
        if self.reserved.len() > MAX_RESERVATIONS {
            let why = "too many messages are waiting for the operator";
            return Err(Response::try_again("memory", why));
        }
        self.is_changed = true;
        Ok(())
    }

    /// Ends the moves that wait for this result, in the broker.
    pub async fn take_result(
        broker: &Broker,
        guarded: &Guarded,
        result: &RawValue,
    ) -> Result<(), Response> {
        for _ in 0..MAX_WRITE_ATTEMPTS {
            let _turn = guarded.take_turn().await;
            let mut ledger = Ledger::read(broker, guarded).await?;
            let memory = Memory {
                stored: ledger.memory.as_ref().map(|json| json.get().to_owned()),
                reserved: Vec::new(),
            };
            let settled = take_result(&guarded.policy, &memory, result, now());
            if let Some(settled) = settled.filter(|settled| Some(settled) != memory.stored.as_ref())
            {
                ledger.memory = Some(RawValue::from_string(settled).map_err(damaged)?);
                ledger.is_changed = true;
            }
            if ledger.write(broker, guarded).await? {
                return Ok(());
            }
        }
        Err(Ledger::contended())
    }

    /// Frees what a message has reserved, in the broker.
    pub async fn release(
        broker: &Broker,
        guarded: &Guarded,
        stamp: &Stamp<'_>,
    ) -> Result<(), Response> {
        for _ in 0..MAX_WRITE_ATTEMPTS {
            let _turn = guarded.take_turn().await;
            let mut ledger = Ledger::read(broker, guarded).await?;
            ledger.is_changed = ledger.reserved.remove(&stamp.digest).is_some();
            if ledger.write(broker, guarded).await? {
                return Ok(());
            }
        }
        Err(Ledger::contended())
    }
}
