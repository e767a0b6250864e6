//! Heapsort. The library's sorts would add a fifth to the size of every WASM module.

/// Sorts the items, given whether one is less than another.
pub(super) fn sort<T>(items: &mut [T], less: impl Fn(&T, &T) -> bool) {
    let length = items.len();
    // Both stages share one loop, so that the code of `sift_down` is not in the module twice.
    for step in (0..length + length / 2).rev() {
        // The first stage builds the heap, from the last parent up. The second moves the greatest
        // item behind the heap, again and again.
        let (root, heap_end) = if step >= length {
            (step - length, length)
        } else {
            (0, step)
        };
        if step < length {
            items.swap(0, step);
        }
        sift_down(items, root, heap_end, &less);
    }
}

/// Moves the item at `parent` down the heap `items[..end]` until no child of it is greater.
#[inline(always)]
fn sift_down<T>(items: &mut [T], mut parent: usize, end: usize, less: &impl Fn(&T, &T) -> bool) {
    loop {
        let heap = items.get(..end).unwrap_or(&[]);
        let less_at = |a: usize, b: usize| {
            let pair = heap.get(a).zip(heap.get(b));
            pair.is_some_and(|(a, b)| less(a, b))
        };
        let left = 2 * parent + 1;
        let greater_child = left + usize::from(less_at(left, left + 1));
        if !less_at(parent, greater_child) {
            return;
        }
        items.swap(parent, greater_child);
        parent = greater_child;
    }
}
