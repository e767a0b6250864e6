//! The shares of hard limits that calls hold while they wait for a yes.
//!
//! A reservation belongs to a *holder*: the ticket under which an agent asks its user, or the
//! fingerprint of the calls that wait for `skillc approve`.

use std::collections::BTreeMap;

use skillguard_judge::{Memory, Share, shares};

use super::approvals::fingerprint;
use super::{Asking, Sequence};
use crate::operator::store::{Reservation, Store};

impl Sequence<'_> {
    /// Whether any of its skills has a memory. If none has, nothing can be reserved.
    fn remembers(&self) -> bool {
        self.requests
            .iter()
            .any(|request| request.policy.remembers())
    }
}

/// The memory of each skill of the sequence, with what other calls have reserved.
pub(super) fn memory_for(
    store: &Store,
    sequence: &Sequence<'_>,
    asking: Asking<'_>,
) -> Result<BTreeMap<String, Memory>, String> {
    let mut memory = BTreeMap::new();
    for request in &sequence.requests {
        if !memory.contains_key(request.skill) {
            let stored = store.memory(request.skill)?;
            let reserved = Vec::new();
            memory.insert(request.skill.to_owned(), Memory { stored, reserved });
        }
    }
    if !sequence.remembers() {
        return Ok(memory);
    }
    let fingerprint = fingerprint(sequence);
    for reservation in store.reservations(sequence.now)? {
        let holder = &reservation.holder;
        let is_same_call = *holder == fingerprint || asking == Asking::ByTicket(holder);
        if let Some(memory) = memory.get_mut(&reservation.skill)
            && !is_same_call
        {
            memory.reserved.extend(reservation.shares);
        }
    }
    Ok(memory)
}

/// Reserves what the sequence would use, in place of whatever `holder` had.
pub(super) fn reserve(
    store: &Store,
    holder: &str,
    sequence: &Sequence<'_>,
    expires_at: f64,
) -> Result<(), String> {
    let mut by_skill = BTreeMap::<&str, Vec<Share>>::new();
    for request in &sequence.requests {
        for share in shares(request, sequence.now) {
            by_skill.entry(request.skill).or_default().push(share);
        }
    }
    store.release(holder)?;
    for (skill, shares) in by_skill {
        let reservation = Reservation {
            holder: holder.to_owned(),
            skill: skill.to_owned(),
            shares,
        };
        store.reserve(&reservation, sequence.now, expires_at)?;
    }
    Ok(())
}

/// The calls have passed with no yes, so what they reserved when they waited for one is free again.
pub(super) fn release(store: &Store, sequence: &Sequence<'_>) -> Result<(), String> {
    if sequence.remembers() {
        store.release(&fingerprint(sequence))?;
    }
    Ok(())
}
