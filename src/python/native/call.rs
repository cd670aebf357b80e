//! Runs the library with the GIL released, and brings back its warnings, errors and panics as data.

use std::cell::RefCell;
use std::fmt::Display;
use std::panic::{AssertUnwindSafe, catch_unwind};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use serde::Serialize;
use sinew::{Diagnostic, Error, Mention, Result, Warned};
use sinew_core::parallel::Pool;

pyo3::create_exception!(sinew._native, Refusal, PyException, "Holds a diagnostic as JSON.");

/// A value, and its warnings as JSON.
pub(crate) type Answer<T> = PyResult<(T, String)>;

/// A report as JSON, and as text for people.
pub(crate) type Report = (String, String);

pub(crate) fn call<T: Send>(py: Python, work: impl FnOnce() -> Result<Warned<T>> + Send) -> Answer<T> {
    let outcome = py.detach(|| catch_unwind(AssertUnwindSafe(|| in_own_pool(work))));
    match outcome.unwrap_or_else(|panic| Err(internal_error(panic_message(&*panic)))) {
        Ok(Warned { value, warnings }) => Ok((value, json(&Vec::from_iter(warnings.into_iter().map(in_keywords))))),
        Err(error) => Err(Refusal::new_err(json(&in_keywords(error.diagnostic().clone())))),
    }
}

/// [`call`], for work that has no warnings.
pub(crate) fn call_quiet<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> Answer<T> {
    call(py, || Ok(Warned { value: work()?, warnings: Vec::new() }))
}

pub(crate) fn report(report: &(impl Serialize + Display)) -> Report {
    (json(report), report.to_string())
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("reports and diagnostics have only strings for keys")
}

/// The global pool would hang in a child of `fork`, which has none of its threads. It would also let one Python
/// thread's call run inside another's, and wait there for a build lock that the outer one holds.
fn in_own_pool<T: Send>(work: impl FnOnce() -> Result<T> + Send) -> Result<T> {
    thread_local!(static POOL: RefCell<Option<OwnedPool>> = const { RefCell::new(None) });
    POOL.with_borrow_mut(|slot| {
        let kept = slot.take().filter(OwnedPool::is_of_this_process);
        slot.insert(kept.map_or_else(OwnedPool::new, Ok)?)
            .pool
            .as_ref()
            .expect("it is there until dropped")
            .install(work)
    })
}

struct OwnedPool {
    process: u32,
    pool: Option<Pool>,
}

impl OwnedPool {
    fn new() -> Result<Self> {
        let pool = Pool::new(0).map_err(|cause| {
            Error::new("no-threads", format!("cannot start threads: {cause}"))
                .help("set the environment variable RAYON_NUM_THREADS to a smaller number")
        })?;
        Ok(Self { process: std::process::id(), pool: Some(pool) })
    }

    fn is_of_this_process(&self) -> bool {
        self.process == std::process::id()
    }
}

impl Drop for OwnedPool {
    fn drop(&mut self) {
        // Stopping the parent's threads would take locks that they may have held at the fork.
        if !self.is_of_this_process() {
            std::mem::forget(self.pool.take());
        }
    }
}

fn panic_message(panic: &(dyn std::any::Any + Send)) -> &str {
    panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied()).unwrap_or("a panic")
}

fn internal_error(cause: &str) -> Error {
    Error::new("internal-error", format!("sinew met a fault of its own: {cause}"))
        .help("report it, with the files and the call")
}

/// Spells the options in a diagnostic's help as keyword arguments.
pub(crate) fn in_keywords(diagnostic: Diagnostic) -> Diagnostic {
    diagnostic.worded(&|Mention { setting, value, .. }| {
        let key = match (setting.key(), setting.flag()) {
            (_, "to") => "target",
            (_, "loop") => "loops",
            (Some(key), _) => key.rsplit('.').next().unwrap_or(key),
            (None, flag) => flag,
        };
        let keyword = key.replace('-', "_");
        match value {
            None => keyword,
            Some(value) if setting.is_list() => format!("{keyword}=[{value:?}]"),
            Some(value) if value.parse::<f64>().is_ok() => format!("{keyword}={value}"),
            Some(value) => format!("{keyword}={value:?}"),
        }
    })
}
