//! Runs tasks side by side, within a budget of memory.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

struct Queue<T> {
    /// Each with its index, and its cost.
    waiting: VecDeque<(usize, (u64, T))>,
    running: usize,
    reserved: u64,
}

/// Starts the tasks in their order, each when a worker is free and its cost fits beside those of the running ones.
/// One that costs more than the whole budget runs alone. The results are in the same order.
pub(super) fn run_all<T: Send, R: Send>(
    tasks: Vec<(u64, T)>,
    workers: usize,
    budget: u64,
    run: impl Fn(T) -> R + Sync,
) -> Vec<R> {
    let workers = workers.min(tasks.len());
    let queue = Mutex::new(Queue { waiting: tasks.into_iter().enumerate().collect(), running: 0, reserved: 0 });
    let shared = (queue, Condvar::new());
    let work = || {
        let mut results = Vec::new();
        while let Some((index, task, _reservation)) = next(&shared, budget) {
            results.push((index, run(task)));
        }
        results
    };
    let mut results: Vec<_> = std::thread::scope(|scope| {
        // If the system has no more threads to give, those that it did give do all the work.
        let others: Vec<_> = (1..workers).flat_map(|_| std::thread::Builder::new().spawn_scoped(scope, work)).collect();
        let own = work();
        let others = others.into_iter().map(|other| other.join().unwrap_or_else(|it| std::panic::resume_unwind(it)));
        others.flatten().chain(own).collect()
    });
    results.sort_by_key(|(index, _)| *index);
    results.into_iter().map(|(_, result)| result).collect()
}

type SharedQueue<T> = (Mutex<Queue<T>>, Condvar);

fn lock<T>(shared: &SharedQueue<T>) -> MutexGuard<'_, Queue<T>> {
    shared.0.lock().unwrap_or_else(PoisonError::into_inner)
}

fn next<T>(shared: &SharedQueue<T>, budget: u64) -> Option<(usize, T, Reservation<'_, T>)> {
    let is_full = |queue: &mut Queue<T>| {
        let cost = queue.waiting.front().map(|(_, (cost, _))| *cost);
        queue.running > 0 && cost.is_some_and(|cost| queue.reserved.saturating_add(cost) > budget)
    };
    let mut queue = shared.1.wait_while(lock(shared), is_full).unwrap_or_else(PoisonError::into_inner);
    let (index, (cost, task)) = queue.waiting.pop_front()?;
    (queue.running, queue.reserved) = (queue.running + 1, queue.reserved + cost);
    Some((index, task, Reservation { shared, cost }))
}

/// A running task's part of the budget, which is given back on drop, so even if the task panics.
struct Reservation<'a, T> {
    shared: &'a SharedQueue<T>,
    cost: u64,
}

impl<T> Drop for Reservation<'_, T> {
    fn drop(&mut self) {
        let mut queue = lock(self.shared);
        (queue.running, queue.reserved) = (queue.running - 1, queue.reserved - self.cost);
        self.shared.1.notify_all();
    }
}
