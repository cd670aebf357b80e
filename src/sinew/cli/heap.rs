//! Gives the heap room in advance, which takes about a tenth off a short command on Linux.
//!
//! glibc grows a thread's heap by one system call for every few pages, and returns large blocks as soon as they
//! are freed, only to fault them in again. Freeing one large block raises its thresholds for both. Pages that
//! are never written cost no memory, and other allocators lose nothing by this.

use std::hint::black_box;

/// In bytes. Freeing a block of this size raises glibc's thresholds to it.
const LARGEST_BLOCK_KEPT: usize = 4 << 20;

/// Also starts the thread pool, since each thread has a heap of its own.
///
/// If this thread `takes_part` in the pool, each step reuses the pages that the one before it has freed.
pub(super) fn prepare(takes_part: bool) {
    drop(black_box(Vec::<u8>::with_capacity(LARGEST_BLOCK_KEPT)));
    // Just under the new threshold, so that these come from the heap and stay in it.
    let grow = || drop(black_box([(); 2].map(|()| Vec::<u8>::with_capacity(LARGEST_BLOCK_KEPT * 7 / 8))));
    grow();
    sinew_core::parallel::start_global_pool(takes_part, grow);
}
