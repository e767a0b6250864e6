//! Changes one key of the bucket of state, whoever else changes it at the same time.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, Weak};

use crate::broker::Broker;
use crate::entry::Entry;
use crate::{locked, names};

/// How often a replica tries a compare-and-set before it tells the sender to retry.
pub(crate) const MAX_WRITE_ATTEMPTS: usize = 200;

/// A lock for each key that this process is changing. Without it, of many requests that change one
/// key at once, all but one would lose each round.
#[derive(Default)]
pub(crate) struct KeyLocks(Mutex<HashMap<String, Weak<tokio::sync::Mutex<()>>>>);

impl KeyLocks {
    fn of(&self, key: &str) -> Arc<tokio::sync::Mutex<()>> {
        let mut locks = locked(&self.0);
        locks.retain(|_, lock| lock.strong_count() > 0);
        let lock = locks.get(key).and_then(Weak::upgrade).unwrap_or_default();
        locks.insert(key.to_owned(), Arc::downgrade(&lock));
        lock
    }
}

impl Broker {
    /// Replaces the key's value, which is empty if it has none, with what `edit` makes of it. Gives
    /// the rest of what `edit` returned. If another writer comes between, `edit` is run again.
    pub async fn update<T>(
        &self,
        key: &str,
        edit: impl Fn(&str) -> (String, T),
    ) -> Result<T, String> {
        let lock = self.key_locks.of(key);
        let _turn = lock.lock().await;
        for _ in 0..MAX_WRITE_ATTEMPTS {
            let entry = self.last(names::STATE, key).await?;
            let revision = entry.as_ref().map_or(0, |entry| entry.revision);
            let old = entry.and_then(Entry::text).unwrap_or_default();
            let (new, outcome) = edit(&old);
            if new == old
                || self
                    .compare_and_set(names::STATE, key, revision, new)
                    .await?
            {
                return Ok(outcome);
            }
        }
        Err(format!("too many replicas are changing `{key}` at once"))
    }
}
