//! Spreads independent work over the cores, and keeps its order.

use std::sync::{Mutex, PoisonError};
use std::thread;

const MAX_THREADS: usize = 8;
/// As much as the main thread has, so that the limits on nesting hold here too.
const STACK_BYTES: usize = 8 << 20;

/// Like `items.map(work).collect()`. Items are taken in order, so `items` may end early on what `work`
/// has found. Where no thread can be started, the calling one does it all.
pub fn map_in_parallel<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let threads = match items.size_hint().1.unwrap_or(MAX_THREADS).min(MAX_THREADS) {
        ..2 => 0,
        most => thread::available_parallelism().map_or(0, |cores| most.min(cores.get())),
    };
    let queue = Mutex::new(items.fuse().enumerate());
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain =
        || Vec::from_iter(std::iter::from_fn(next).map(|(position, item)| (position, work(item))));
    let mut done: Vec<_> = thread::scope(|scope| {
        let start = |_| {
            thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, drain)
                .ok()
        };
        let workers: Vec<_> = (0..threads).map_while(start).collect();
        // A result that is missing would read as a rule with no finding.
        workers
            .into_iter()
            .flat_map(|worker| {
                worker
                    .join()
                    .unwrap_or_else(|why| std::panic::resume_unwind(why))
            })
            .collect()
    });
    done.extend(drain());
    done.sort_unstable_by_key(|(position, _)| *position);
    done.into_iter().map(|(_, result)| result).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        for count in [0, 1, 2, 10_000] {
            assert!(
                map_in_parallel(0..count, |n| n * 2)
                    .into_iter()
                    .eq((0..count).map(|n| n * 2))
            );
        }
    }

    #[test]
    #[should_panic(expected = "left != right")]
    fn a_panic_reaches_the_caller() {
        map_in_parallel(0..100, |n| assert_ne!(n, 50));
    }
}
