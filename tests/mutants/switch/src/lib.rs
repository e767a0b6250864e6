//! Says which mutant is on, in a build that holds them all.
//!
//! It is told through files, because some tests start `skillc` with an empty environment.

use std::fs::{self, File};
use std::io::Write;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicBool, Ordering};

/// The number of the mutant that is on. With none, the run records which mutants it reaches.
static CHOSEN: LazyLock<Option<usize>> =
    LazyLock::new(|| fs::read_link("/tmp/mutant").ok()?.to_str()?.parse().ok());

static IS_REACHED: [AtomicBool; 1 << 16] = [const { AtomicBool::new(false) }; 1 << 16];

#[inline]
pub fn is_off(mutant: usize) -> bool {
    if CHOSEN.is_none() && !IS_REACHED[mutant].load(Ordering::Relaxed) {
        record(mutant);
    }
    *CHOSEN != Some(mutant)
}

#[cold]
fn record(mutant: usize) {
    IS_REACHED[mutant].store(true, Ordering::Relaxed);
    if let Ok(mut file) = File::options().append(true).open("/tmp/reached") {
        file.write_all(format!("{mutant}\n").as_bytes()).unwrap();
    }
}
