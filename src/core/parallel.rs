//! Work on every core with the `threads` feature, and on the calling thread without it. The results are the same.
//!
//! Callers reach rayon only through `dyn` closures, so that its scheduler is compiled once and not for each loop.

use std::sync::{Mutex, PoisonError};

/// How many batches a loop is cut into for each thread: enough that uneven items even out.
const BATCHES_PER_THREAD: usize = 32;

/// Parallel forms of an iterator's `map` and its kin. Results come in the items' order.
pub trait Parallel: ExactSizeIterator<Item: Send> + Sized {
    fn par_map<R: Send>(self, work: impl Fn(Self::Item) -> R + Sync) -> Vec<R> {
        self.par_map_batched(1, work)
    }

    /// For items so cheap that a thread should take at least `min_batch` of them.
    fn par_map_batched<R: Send>(self, min_batch: usize, work: impl Fn(Self::Item) -> R + Sync) -> Vec<R> {
        in_batches(self, min_batch, |item, results| results.push(work(item)))
    }

    /// `work` may give an `Option`, which makes this a `filter_map`.
    fn par_flat_map<R: IntoIterator<Item: Send>>(self, work: impl Fn(Self::Item) -> R + Sync) -> Vec<R::Item> {
        in_batches(self, 1, |item, results| work(item).into_iter().for_each(|result| results.push(result)))
    }

    fn par_for_each(self, work: impl Fn(Self::Item) + Sync) {
        self.par_map(work);
    }
}

impl<I: ExactSizeIterator<Item: Send>> Parallel for I {}

fn in_batches<T: Send, R: Send>(
    mut items: impl ExactSizeIterator<Item = T>,
    min_batch: usize,
    work: impl Fn(T, &mut Vec<R>) + Sync,
) -> Vec<R> {
    let batch_length = items.len().div_ceil(thread_count() * BATCHES_PER_THREAD).max(min_batch).max(1);
    let mut batches = Vec::new();
    while items.len() > 0 {
        batches.push(Mutex::new((Vec::from_iter(items.by_ref().take(batch_length)), Vec::new())));
    }
    backend::for_each_index(batches.len(), &|index| {
        let (items, results) = &mut *batches[index].lock().unwrap_or_else(PoisonError::into_inner);
        for item in std::mem::take(items) {
            work(item, results);
        }
    });
    let mut results = Vec::new();
    for batch in batches {
        results.append(&mut batch.into_inner().unwrap_or_else(PoisonError::into_inner).1);
    }
    results
}

/// Does two things at once.
pub fn join<A: Send, B: Send>(first: impl FnOnce() -> A + Send, second: impl FnOnce() -> B + Send) -> (A, B) {
    let (mut first, mut second) = (Task::new(first), Task::new(second));
    backend::join(&mut || first.run(), &mut || second.run());
    (first.result(), second.result())
}

/// Moves to one of the pool's threads. Many short parallel steps start sooner from there than from outside.
pub fn in_pool<R: Send>(work: impl FnOnce() -> R + Send) -> R {
    join(work, || ()).0
}

/// Lets a `FnOnce` pass as a `dyn FnMut`.
struct Task<F, R> {
    work: Option<F>,
    result: Option<R>,
}

impl<F: FnOnce() -> R, R> Task<F, R> {
    fn new(work: F) -> Self {
        Self { work: Some(work), result: None }
    }

    fn run(&mut self) {
        self.result = self.work.take().map(|work| work());
    }

    fn result(self) -> R {
        self.result.expect("the backend runs each task once")
    }
}

/// Threads of their own, for work that the user has given a number of them.
pub struct Pool(backend::Pool);

impl Pool {
    pub fn new(threads: usize) -> Result<Self, String> {
        backend::Pool::new(threads).map(Self)
    }

    /// Runs `work`, and every parallel step inside it, on these threads.
    pub fn install<R: Send>(&self, work: impl FnOnce() -> R + Send) -> R {
        let mut task = Task::new(work);
        self.0.install(&mut || task.run());
        task.result()
    }
}

pub use backend::{start_global_pool, thread_count};

#[cfg(feature = "threads")]
mod backend {
    use rayon::prelude::*;

    /// The threads that a parallel step here would have.
    pub fn thread_count() -> usize {
        rayon::current_num_threads()
    }

    /// Starts the threads of this program's parallel steps, each of which calls `on_start`. Call it before any step.
    ///
    /// With `takes_part`, the caller becomes one of its threads. That is for a program that starts no others: on one
    /// core, nobody would do their work.
    pub fn start_global_pool(takes_part: bool, on_start: fn()) {
        let pool = rayon::ThreadPoolBuilder::new().start_handler(move |_| on_start());
        // It also fails if no thread can start, which the first parallel step reports.
        match takes_part {
            // This thread's steps go to the pool that it is in. Building the global one would wait for its threads.
            true => std::mem::forget(pool.use_current_thread().build()),
            false => drop(pool.build_global()),
        }
    }

    pub(super) fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).into_par_iter().with_max_len(1).for_each(work);
    }

    pub(super) fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        rayon::join(first, second);
    }

    pub(super) struct Pool(rayon::ThreadPool);

    impl Pool {
        pub(super) fn new(threads: usize) -> Result<Self, String> {
            rayon::ThreadPoolBuilder::new().num_threads(threads).build().map(Self).map_err(|cause| cause.to_string())
        }

        pub(super) fn install(&self, work: &mut (dyn FnMut() + Send)) {
            self.0.install(work);
        }
    }
}

#[cfg(not(feature = "threads"))]
mod backend {
    pub fn thread_count() -> usize {
        1
    }

    pub fn start_global_pool(_: bool, _: fn()) {}

    pub(super) fn for_each_index(count: usize, work: &(dyn Fn(usize) + Sync)) {
        (0..count).for_each(work);
    }

    pub(super) fn join(first: &mut (dyn FnMut() + Send), second: &mut (dyn FnMut() + Send)) {
        first();
        second();
    }

    pub(super) struct Pool;

    impl Pool {
        pub(super) fn new(_: usize) -> Result<Self, String> {
            Ok(Self)
        }

        pub(super) fn install(&self, work: &mut (dyn FnMut() + Send)) {
            work();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_keep_the_order_of_their_items_however_they_are_batched() {
        for count in [0, 1, 63, 64, 65, 10_000] {
            let squares: Vec<usize> = (0..count).map(|n| n * n).collect();
            assert_eq!((0..count).par_map(|n| n * n), squares);
            assert_eq!((0..count).par_map_batched(50, |n| n * n), squares);
            let odd: Vec<usize> = (1..count).step_by(2).collect();
            assert_eq!((0..count).par_flat_map(|n| (n % 2 == 1).then_some(n)), odd);
        }
    }
}
