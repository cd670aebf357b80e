//! Spares the command page faults, which on Linux would be a third of a conversion.
//!
//! glibc grows a thread's heap by one system call for every few pages, and returns large blocks as soon as they
//! are freed, only to fault them in again. Freeing one large block raises its thresholds for both. Pages that
//! are never written cost no memory, and other allocators lose nothing by this.

use std::alloc::{GlobalAlloc, Layout, System};
use std::hint::black_box;

/// In bytes. Freeing a block of this size raises glibc's thresholds to it.
const LARGEST_BLOCK_KEPT: usize = 8 << 20;
/// On x86-64, and on ARM with 4 kB pages. One fault for it does for five hundred.
const HUGE_PAGE_BYTES: usize = 2 << 20;

/// The system's allocator, with large blocks on huge pages.
pub struct Allocator;

// SAFETY: each call goes unchanged to the system's allocator, and its result comes back unchanged.
#[allow(unsafe_code)]
unsafe impl GlobalAlloc for Allocator {
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: the caller's contract is the same.
        on_huge_pages(unsafe { System.alloc(layout) }, layout.size())
    }

    unsafe fn alloc_zeroed(&self, layout: Layout) -> *mut u8 {
        // SAFETY: as above.
        on_huge_pages(unsafe { System.alloc_zeroed(layout) }, layout.size())
    }

    unsafe fn realloc(&self, block: *mut u8, layout: Layout, size: usize) -> *mut u8 {
        // SAFETY: as above, and the block is the system's.
        on_huge_pages(unsafe { System.realloc(block, layout, size) }, size)
    }

    unsafe fn dealloc(&self, block: *mut u8, layout: Layout) {
        // SAFETY: as above.
        unsafe { System.dealloc(block, layout) }
    }
}

/// A block of two huge pages is sure to hold one that is aligned.
#[inline(always)]
fn on_huge_pages(block: *mut u8, size: usize) -> *mut u8 {
    if size >= 2 * HUGE_PAGE_BYTES && !block.is_null() {
        advise_huge_pages(block, size);
    }
    block
}

/// From the start of the block's first page, since a map that advice has split cannot grow in place.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
fn advise_huge_pages(block: *mut u8, size: usize) {
    const PAGE_BYTES: usize = 4096;
    let before = block.addr() % PAGE_BYTES;
    let start = block.wrapping_sub(before).cast();
    // SAFETY: this advice on a memory map changes only the size of its pages, and neither its contents nor its extent.
    let _ = unsafe { rustix::mm::madvise(start, before + size, rustix::mm::Advice::LinuxHugepage) };
}

#[cfg(not(target_os = "linux"))]
fn advise_huge_pages(_: *mut u8, _: usize) {}

/// Where a command's parallel steps run.
#[derive(PartialEq)]
pub(super) enum Threads {
    /// Each step then reuses the pages that the one before it has freed.
    WithThisOne,
    Others,
    /// The command starts as many as it is told to.
    OwnPool,
}

/// Gives each thread's heap room in advance, and so also starts the thread pool.
pub(super) fn prepare(threads: Threads) {
    drop(black_box(Vec::<u8>::with_capacity(LARGEST_BLOCK_KEPT)));
    // First, so that the threads wake while the kernel clears a huge page for this one.
    if threads != Threads::OwnPool {
        sinew_core::parallel::start_global_pool(threads == Threads::WithThisOne, || drop(blocks()));
    }
    // What lies before the first huge page is never written or freed, so that nothing else is put there.
    let [mut first, second] = blocks();
    first.shrink_to(first.as_ptr().align_offset(HUGE_PAGE_BYTES));
    std::mem::forget(black_box(first));
    drop(second);
}

/// Just under the new threshold, so that these come from the heap and stay in it, with their huge pages.
fn blocks() -> [Vec<u8>; 2] {
    black_box([(); 2].map(|()| Vec::with_capacity(LARGEST_BLOCK_KEPT * 7 / 8)))
}
