//! Lets the requests that arrive together share one read of a skill's ledger, and one
//! compare-and-set.
//!
//! A request takes a [`Seat`] in the batch that is forming. When the batch before has ended, this one
//! takes no more seats and reads the ledger. Each request edits it in turn, and so sees the charges of
//! those before it. Then it is written once. If that write loses, no decision of the batch stands.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard};

use tokio::sync::{OnceCell, OwnedMutexGuard, watch};

use crate::broker::Broker;
use crate::entry::Entry;
use crate::memory::Ledger;
use crate::policies::Guarded;
use crate::response::Response;
use crate::update::MAX_WRITE_ATTEMPTS;
use crate::{locked, names};

const MAX_SEATS: usize = 256;

/// The batches of one skill, in one replica.
#[derive(Default)]
pub(crate) struct Batches {
    forming: Mutex<Forming>,
    /// Held by the one batch that is under way.
    turn: Arc<tokio::sync::Mutex<()>>,
}

#[derive(Default)]
struct Forming {
    batch: Option<Arc<Batch>>,
    /// How often the number of seats is halved. A large batch takes long, and would lose for ever to
    /// the small ones of another replica.
    halvings: u32,
}

/// A key's last entry, if it has one, or why the broker did not say.
type Found = Result<Option<Entry>, String>;

#[derive(Default)]
struct Batch {
    /// It is set once the ledger has been read. The turn lasts as long as any seat does.
    turn: OnceCell<Result<OwnedMutexGuard<()>, Response>>,
    ledger: Mutex<Ledger>,
    /// The state and the leases, by key. Each is read once for all the seats that need it.
    facts: Mutex<BTreeMap<String, Arc<OnceCell<Found>>>>,
    /// Each seat that may still edit the ledger holds a receiver of this.
    editors: watch::Sender<()>,
    /// Whether the compare-and-set has won.
    is_written: OnceCell<Result<bool, Response>>,
}

impl Batches {
    fn join(&self) -> (Arc<Batch>, watch::Receiver<()>) {
        let mut forming = locked(&self.forming);
        let seats = MAX_SEATS >> forming.halvings;
        forming
            .batch
            .take_if(|batch| batch.editors.receiver_count() >= seats);
        let batch = forming.batch.get_or_insert_default().clone();
        let editor = batch.editors.subscribe();
        (batch, editor)
    }

    fn close(&self, batch: &Arc<Batch>) {
        let mut forming = locked(&self.forming);
        forming.batch.take_if(|other| Arc::ptr_eq(other, batch));
    }

    fn note_write(&self, has_won: bool) {
        let halvings = &mut locked(&self.forming).halvings;
        *halvings = if has_won {
            halvings.saturating_sub(1)
        } else {
            MAX_SEATS.ilog2().min(*halvings + 1)
        };
    }
}

/// One request's place in a batch. A request that ends early just drops it.
pub(crate) struct Seat<'a> {
    broker: &'a Broker,
    guarded: &'a Guarded,
    batch: Arc<Batch>,
    editor: Option<watch::Receiver<()>>,
}

impl<'a> Seat<'a> {
    /// Returns with a ledger that was read after this call began. That of a policy with no phases or
    /// limits is empty, and is shared with nobody.
    pub async fn take(broker: &'a Broker, guarded: &'a Guarded) -> Result<Seat<'a>, Response> {
        let mut seat = Seat {
            broker,
            guarded,
            batch: Arc::default(),
            editor: None,
        };
        if guarded.policy.remembers() {
            let (batch, editor) = guarded.batches.join();
            seat.batch = batch;
            seat.editor = Some(editor);
            // Boxed, or it would make the future of every request larger.
            let turn = seat.batch.turn.get_or_init(|| Box::pin(seat.open()));
            turn.await.as_ref().map_err(Response::clone)?;
        }
        Ok(seat)
    }

    async fn open(&self) -> Result<OwnedMutexGuard<()>, Response> {
        let batches = &self.guarded.batches;
        let turn = batches.turn.clone().lock_owned().await;
        batches.close(&self.batch);
        let ledger = Ledger::read(self.broker, self.guarded).await?;
        *self.ledger() = ledger;
        Ok(turn)
    }

    pub fn ledger(&self) -> MutexGuard<'_, Ledger> {
        locked(&self.batch.ledger)
    }

    /// The last entry of a key in the bucket of state, as it was after this seat was taken.
    pub async fn fact(&self, key: String) -> Result<Option<Entry>, Response> {
        let fact = locked(&self.batch.facts)
            .entry(key.clone())
            .or_default()
            .clone();
        let found = fact
            .get_or_init(|| self.broker.last(names::STATE, &key))
            .await;
        found
            .clone()
            .map_err(|why| Response::try_again("state", why))
    }

    /// Waits until the whole batch is stored. Returns `false` if another replica has written first.
    pub async fn commit(&mut self) -> Result<bool, Response> {
        if self.editor.take().is_none() {
            return Ok(true);
        }
        let is_written = self.batch.is_written.get_or_init(|| Box::pin(self.write()));
        is_written.await.clone()
    }

    async fn write(&self) -> Result<bool, Response> {
        self.batch.editors.closed().await;
        let ledger = std::mem::take(&mut *self.ledger());
        let has_won = ledger.write(self.broker, self.guarded).await?;
        self.guarded.batches.note_write(has_won);
        Ok(has_won)
    }
}

/// Stores an edit of the skill's ledger. If another replica comes between, `edit` is run again.
pub(crate) async fn change(
    broker: &Broker,
    guarded: &Guarded,
    edit: impl Fn(&mut Ledger) -> Result<(), Response>,
) -> Result<(), Response> {
    for _ in 0..MAX_WRITE_ATTEMPTS {
        let mut seat = Seat::take(broker, guarded).await?;
        edit(&mut seat.ledger())?;
        if seat.commit().await? {
            return Ok(());
        }
    }
    Err(Ledger::contended())
}
