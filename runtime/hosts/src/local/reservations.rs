//! The shares of hard limits that calls hold while they wait for a yes.
//!
//! A reservation belongs to a *holder*: the ticket under which an agent asks its user, or the
//! fingerprint of the calls that wait for `skillc approve`.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use skillguard_judge::{Memory, Share, shares};

use super::approvals::fingerprint;
use super::{Asking, Sequence};
use crate::operator::store::{Reservation, Store};

/// The reservations that stand when a sequence is decided.
#[derive(Default)]
pub(super) struct Standing {
    /// Those of other calls. They count against the sequence.
    others: Vec<Reservation>,
    /// The holder under which these same calls have waited for `skillc approve`, if they have.
    waited_as: Option<String>,
}

impl Standing {
    pub fn read(
        store: &Store,
        sequence: &Sequence<'_>,
        asking: Asking<'_>,
    ) -> Result<Standing, String> {
        let mut standing = Standing::default();
        if !sequence
            .requests
            .iter()
            .any(|request| request.policy.remembers())
        {
            return Ok(standing);
        }
        let fingerprint = LazyCell::new(|| fingerprint(sequence));
        for reservation in store.reservations(sequence.now)? {
            if reservation.holder == *fingerprint {
                standing.waited_as = Some(reservation.holder);
            } else if asking != Asking::ByTicket(&reservation.holder) {
                standing.others.push(reservation);
            }
        }
        Ok(standing)
    }

    /// The memory of each skill of the sequence, with what other calls have reserved.
    pub fn memory(
        &self,
        store: &Store,
        sequence: &Sequence<'_>,
    ) -> Result<BTreeMap<String, Memory>, String> {
        let skills: BTreeSet<_> = sequence
            .requests
            .iter()
            .map(|request| request.skill)
            .collect();
        let mut by_skill = BTreeMap::new();
        for skill in skills {
            let reservations = self.others.iter().filter(|other| other.skill == skill);
            let memory = Memory {
                stored: store.memory(skill)?,
                reserved: reservations
                    .flat_map(|other| other.shares.clone())
                    .collect(),
            };
            by_skill.insert(skill.to_owned(), memory);
        }
        Ok(by_skill)
    }

    /// The calls have passed with no yes, so what they reserved when they waited for one is free
    /// again.
    pub fn release(&self, store: &Store) -> Result<(), String> {
        match &self.waited_as {
            Some(holder) => store.release(holder),
            None => Ok(()),
        }
    }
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
