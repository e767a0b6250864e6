//! Spreads independent work over the cores, and keeps its order.

use std::sync::{Mutex, PoisonError};
use std::thread;

const MAX_THREADS: usize = 8;
/// A thread's stack. It is as large as the main thread's, so the limits on nesting hold here too.
const STACK_BYTES: usize = 8 << 20;

/// Like `items.map(work).collect()`. Items are taken in order, so `items` may end early on what
/// `work` has found. Where no thread can be started, the calling one does it all.
pub fn map_in_parallel<T, R: Send>(
    items: impl Iterator<Item = T> + Send,
    work: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let threads = thread_count(items.size_hint().1);
    let queue = Mutex::new(items.fuse().enumerate());
    let next_item = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain_queue = || {
        let mut results = Vec::new();
        while let Some((position, item)) = next_item() {
            results.push((position, work(item)));
        }
        results
    };
    let mut results = Vec::new();
    thread::scope(|scope| {
        let mut workers = Vec::new();
        for _ in 0..threads {
            let builder = thread::Builder::new().stack_size(STACK_BYTES);
            let Ok(worker) = builder.spawn_scoped(scope, drain_queue) else {
                break;
            };
            workers.push(worker);
        }
        for worker in workers {
            match worker.join() {
                Ok(more) => results.extend(more),
                // A result that is missing would read as a rule with no finding.
                Err(panic) => std::panic::resume_unwind(panic),
            }
        }
    });
    results.extend(drain_queue());
    results.sort_unstable_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// How many threads to start for at most this many items. A single item is not worth one.
fn thread_count(most_items: Option<usize>) -> usize {
    let useful = most_items.unwrap_or(MAX_THREADS).min(MAX_THREADS);
    if useful < 2 {
        return 0;
    }
    thread::available_parallelism().map_or(0, |cores| useful.min(cores.get()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_their_order() {
        for count in [0, 1, 2, 10_000] {
            let expected: Vec<_> = (0..count).map(|n| n * 2).collect();
            assert_eq!(
                map_in_parallel(0..count, |n| n * 2),
                expected,
                "{count} items"
            );
        }
    }

    #[test]
    #[should_panic(expected = "left != right")]
    fn a_panic_reaches_the_caller() {
        map_in_parallel(0..100, |n| assert_ne!(n, 50));
    }
}
