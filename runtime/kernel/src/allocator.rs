//! A free list for each power of two. Freed blocks are reused, so memory stays flat across calls.

use core::alloc::{GlobalAlloc, Layout};
use core::arch::wasm32::memory_grow;
use core::cell::Cell;

const PAGE: usize = 65_536;
/// The smallest block, and the alignment of all of them.
const SMALLEST: usize = 16;

struct Allocator {
    /// For each power of two, the address of the first free block of that size, or 0.
    free: [Cell<usize>; 32],
    /// The start of the memory that has never been handed out.
    next: Cell<usize>,
    /// The end of that memory.
    end: Cell<usize>,
}

// SAFETY: a module has one thread.
unsafe impl Sync for Allocator {}

#[global_allocator]
static ALLOCATOR: Allocator = Allocator {
    free: [const { Cell::new(0) }; 32],
    next: Cell::new(0),
    end: Cell::new(0),
};

impl Allocator {
    /// The size of the block for this layout, and the free list of that size.
    fn class(&self, layout: Layout) -> (usize, &Cell<usize>) {
        let size = layout.size().max(SMALLEST).next_power_of_two();
        (size, &self.free[size.trailing_zeros() as usize % 32])
    }
}

// SAFETY: each block is handed out once until it is freed, and lies in pages that only this owns.
unsafe impl GlobalAlloc for Allocator {
    #[inline(never)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let (size, free) = self.class(layout);
        if layout.align() > SMALLEST {
            return core::ptr::null_mut();
        }
        if free.get() != 0 {
            // SAFETY: a free block starts with the address of the next one.
            let next_free = unsafe { *(free.get() as *const usize) };
            return free.replace(next_free) as *mut u8;
        }
        if self.end.get() - self.next.get() < size {
            // New pages lie above the policy's constants, which follow the kernel's own data.
            let pages = size.div_ceil(PAGE);
            let Some(start) = memory_grow(0, pages).checked_mul(PAGE) else {
                return core::ptr::null_mut();
            };
            self.next.set(start);
            self.end.set(start + pages * PAGE);
        }
        self.next.replace(self.next.get() + size) as *mut u8
    }

    #[inline(never)]
    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        let (_, free) = self.class(layout);
        let next_free = free.replace(block as usize);
        // SAFETY: the block is the caller's to give back, and holds at least one address.
        unsafe { *block.cast::<usize>() = next_free }
    }
}
