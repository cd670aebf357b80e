//! Gives the heap room in advance, which takes a good part off a short command on Linux.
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
    start_on_huge_page(blocks());
    sinew_core::parallel::start_global_pool(takes_part, || drop(blocks()));
}

/// Just under the new threshold, so that these come from the heap and stay in it.
fn blocks() -> [Vec<u8>; 2] {
    black_box([(); 2].map(|()| Vec::with_capacity(LARGEST_BLOCK_KEPT * 7 / 8)))
}

/// Has the heap go on from huge pages inside `blocks`, so that one fault does for five hundred.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[allow(unsafe_code)]
fn start_on_huge_page([mut first, second]: [Vec<u8>; 2]) {
    const HUGE_PAGE_BYTES: usize = 2 << 20;
    /// As many as `blocks` are sure to hold. Most conversions need no more.
    const HUGE_PAGES: usize = 2;

    let gap = first.as_ptr().align_offset(HUGE_PAGE_BYTES);
    let page = first.as_mut_ptr().wrapping_add(gap).cast();
    // SAFETY: this advice on a memory map changes only the size of its pages, and neither its contents nor its extent.
    let _ = unsafe { rustix::mm::madvise(page, HUGE_PAGE_BYTES * HUGE_PAGES, rustix::mm::Advice::LinuxHugepage) };
    // What lies before those pages is never written or freed, so that nothing else is put there.
    first.shrink_to(gap);
    std::mem::forget(black_box(first));
    drop(second);
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
fn start_on_huge_page(_: [Vec<u8>; 2]) {}
