//! What a skill remembers, and the steps that count a call against it.

use std::collections::BTreeMap;

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use skillguard_core::Decimal;
use skillguard_format::Verdict;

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
    pub counter: String,
    /// A decimal, kept as text so that it stays exact.
    pub amount: String,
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
    if !request.policy.remembers() || request.is_charged || request.rule().is_none() {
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
    #[derive(Deserialize)]
    struct Charged {
        /// Each entry is a time and an amount.
        counters: BTreeMap<String, Vec<(IgnoredAny, String)>>,
    }

    // Charged to an empty memory, the request leaves its own amounts and no others.
    let alone = charge(request, &Memory::default(), now);
    let Some(Charged { counters }) = alone.and_then(|json| serde_json::from_str(&json).ok()) else {
        return Vec::new();
    };
    let mut shares = Vec::new();
    for (counter, entries) in counters {
        if request.policy.has_hard_limit(&counter) {
            shares.extend(entries.into_iter().map(|(_, amount)| Share {
                counter: counter.clone(),
                amount,
            }));
        }
    }
    shares
}
