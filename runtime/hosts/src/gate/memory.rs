//! A skill's phase and counters, which the replicas share by compare-and-set.
//!
//! A charge is stored with the message's key, in the same write as the memory. It stays there until the
//! broker's receipt has taken over, so a retry always finds one of the two.

use std::collections::BTreeMap;
use std::sync::{Mutex, PoisonError};

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use super::broker::{Broker, Entry};
use super::delivery::Stamp;
use super::names;
use super::outcome::{Step, trouble};
use crate::now;
use crate::ruling::Ruling;

/// Shorter than a receipt lasts, with room for the replicas' clocks to differ.
const CHARGE_SECONDS: f64 = 300.0;
const MAX_CHARGES: usize = 2000;

/// The charges that this replica has delivered. By key: where the receipt should be.
#[derive(Default)]
pub(super) struct Delivered(Mutex<BTreeMap<String, String>>);

impl Delivered {
    pub fn add(&self, stamp: &Stamp<'_>) {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(stamp.key.clone(), stamp.receipt_key());
    }
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Remembered {
    memory: Option<Box<RawValue>>,
    /// By key: the message's digest, and when it was charged.
    charged: BTreeMap<String, (String, f64)>,
    #[serde(skip)]
    revision: u64,
}

impl Remembered {
    pub async fn read(broker: &Broker, skill: &str) -> Step<Remembered> {
        let entry = broker
            .last(names::STATE, &names::memory_key(skill))
            .await
            .map_err(trouble("memory"))?;
        let revision = entry.as_ref().map_or(0, |entry| entry.revision);
        let remembered = entry
            .and_then(Entry::text)
            .map_or(Ok(Remembered::default()), |json| {
                serde_json::from_str(&json)
            });
        let remembered = remembered.map_err(|error| {
            Ruling::denial("memory", format!("the stored memory is damaged: {error}"))
        })?;
        Ok(Remembered {
            revision,
            ..remembered
        })
    }

    pub fn memory(&self) -> Option<&str> {
        self.memory.as_deref().map(RawValue::get)
    }

    /// Drops the charges that are old, and those of other `delivered` messages that have their receipts.
    pub async fn settle(&mut self, broker: &Broker, stamp: &Stamp<'_>, delivered: &Delivered) {
        let oldest = now() - CHARGE_SECONDS;
        self.charged.retain(|_, (_, at)| *at > oldest);
        let candidates = {
            let mut delivered = delivered.0.lock().unwrap_or_else(PoisonError::into_inner);
            delivered.retain(|key, _| self.charged.contains_key(key));
            delivered.clone()
        };
        let receipts = join_all(
            candidates
                .values()
                .map(|receipt| broker.last(names::RECEIPTS, receipt)),
        )
        .await;
        for (key, receipt) in candidates.keys().zip(receipts) {
            if *key != stamp.key && matches!(receipt, Ok(Some(_))) {
                self.charged.remove(key);
            }
        }
    }

    pub fn is_charged(&self, stamp: &Stamp<'_>) -> Step<bool> {
        self.charged
            .get(&stamp.key)
            .map_or(Ok(false), |(digest, _)| {
                stamp.expect_same(digest).map(|()| true)
            })
    }

    /// Says whether the stored memory was still this one.
    pub async fn charge(
        mut self,
        broker: &Broker,
        skill: &str,
        stamp: &Stamp<'_>,
        ruling: &Ruling,
    ) -> Step<bool> {
        if self.charged.len() >= MAX_CHARGES {
            return Err(trouble("inbox")(
                "too many allowed messages could not be delivered".to_owned(),
            ));
        }
        self.memory = ruling
            .memory
            .clone()
            .and_then(|json| RawValue::from_string(json).ok());
        self.charged
            .insert(stamp.key.clone(), (stamp.digest.clone(), now()));
        let json =
            serde_json::to_string(&self).map_err(|error| trouble("memory")(error.to_string()))?;
        broker
            .put(
                names::STATE,
                &names::memory_key(skill),
                json,
                Some(self.revision),
            )
            .await
            .map_err(trouble("memory"))
    }
}
