//! What a skill remembers, and the steps that count a call against it.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use skillguard_core::{Decimal, Key};
use skillguard_format::{Verdict, counter_name};

use crate::request::Request;

/// The memory of one skill.
#[derive(Clone, Debug, Default)]
pub struct Memory {
    /// Its phase and counters, as the JSON that a decision or a charge returned.
    pub stored: Option<String>,
    /// What other calls reserve while they wait for a yes. A host leaves out the shares of the very
    /// calls that it asks about, so that a call is never blocked by its own reservation.
    pub reserved: Vec<Share>,
}

/// What one call would add to one counter that is under a hard limit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Share {
    /// The counter's name, with its key if it has one.
    pub counter: String,
    /// A decimal, kept as text so that it stays exact.
    pub amount: String,
}

/// What stored memory holds, or one of its keys does.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Record {
    pub phase: Option<String>,
    pub pending: Option<PendingMove>,
    /// Each entry is a time and an amount.
    pub counters: BTreeMap<String, Vec<(f64, String)>>,
    pub keys: BTreeMap<String, Record>,
    /// When a key's phase was last used.
    pub used: f64,
    /// When a key's counters are empty.
    pub until: f64,
}

/// A move that waits for a result.
#[derive(Deserialize)]
pub struct PendingMove {
    pub to: String,
}

impl Record {
    pub fn parse(stored: &str) -> Option<Record> {
        serde_json::from_str(stored).ok()
    }
}

/// Something that a host has stored cannot be read.
pub(crate) struct Damaged;

impl Memory {
    pub(crate) fn stored_json(&self) -> Result<Option<&RawValue>, Damaged> {
        let Some(json) = &self.stored else {
            return Ok(None);
        };
        skillguard_core::validate(json).map_err(|_| Damaged)?;
        serde_json::from_str(json).map(Some).map_err(|_| Damaged)
    }

    /// The sum of the reserved shares, by counter.
    pub(crate) fn reserved_totals(&self) -> Result<BTreeMap<String, Decimal>, Damaged> {
        let mut totals = BTreeMap::<String, Decimal>::new();
        for share in &self.reserved {
            let total = totals.entry(share.counter.clone()).or_default();
            *total = total.plus(Decimal::parse(&share.amount).ok_or(Damaged)?);
        }
        Ok(totals)
    }
}

/// The stored memory after a request that is allowed, or has had its yes.
///
/// No clause is tested: a call that has run counts even past a limit that has filled meanwhile. An
/// unknown amount counts as zero. The result is `None` if nothing is to be stored: the policy has
/// no memory, no rule answers the request, or the memory is damaged.
pub fn charge(request: &Request<'_>, memory: &Memory, now: f64) -> Option<String> {
    let is_answered = || request.rule().is_some() || request.policy.may_await(request.envelope);
    if !request.policy.remembers() || request.is_charged || !is_answered() {
        return None;
    }
    let input = request.evaluator_input(memory.stored_json().ok()?, now);
    let mut evaluator = request.policy.charging_evaluator();
    let decision = evaluator.decide(input.get().as_bytes());
    if decision.verdict() != Verdict::Allow {
        return None;
    }
    decision.memory().map(str::to_owned)
}

/// What a request reserves while it waits for a yes.
pub fn shares(request: &Request<'_>, now: f64) -> Vec<Share> {
    // Charged to an empty memory, the request leaves its own amounts and no others.
    let alone = charge(request, &Memory::default(), now);
    let Some(memory) = alone.and_then(|json| Record::parse(&json)) else {
        return Vec::new();
    };
    let keyed = memory
        .keys
        .iter()
        .map(|(key, record)| (Key::parse(key), record));
    let mut shares = Vec::new();
    for (key, record) in std::iter::once((None, &memory)).chain(keyed) {
        for (counter, entries) in &record.counters {
            if request.policy.has_hard_limit(counter) {
                shares.extend(entries.iter().map(|(_, amount)| Share {
                    counter: counter_name(key, counter),
                    amount: amount.clone(),
                }));
            }
        }
    }
    shares
}
