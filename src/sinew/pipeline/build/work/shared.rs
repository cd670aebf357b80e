//! Steps that several jobs have in common, done once.

use std::fmt::{self, Debug};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Result, Warned};

use crate::pipeline::dependencies::{Dependencies, DependencyLog};

/// A step whose result depends only on `Spec` and on the files that it reads, so a job gets the same whether it does
/// the step or finds it done. The result is dropped with the last job that holds it.
pub(super) struct SharedStep<Spec, Output> {
    pub(super) spec: Spec,
    key: blake3::Hash,
    output: OnceLock<(Result<Warned<Output>>, Dependencies)>,
}

impl<Spec, Output> SharedStep<Spec, Output> {
    /// Waits if another job is running the step. Never call this from the thread pool, whose waiting threads take on other work.
    pub(super) fn get(
        &self,
        log: &DependencyLog,
        run: impl FnOnce(&Spec, &DependencyLog) -> Result<Warned<Output>>,
    ) -> Result<&Warned<Output>> {
        let (output, dependencies) = self.output.get_or_init(|| {
            let own = DependencyLog::recording();
            (run(&self.spec, &own), own.dependencies())
        });
        log.extend(dependencies);
        output.as_ref().map_err(Clone::clone)
    }
}

impl<Spec, Output> Debug for SharedStep<Spec, Output> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.key.to_hex())
    }
}

/// Hands out one step for equal specifications.
pub(super) struct StepCache<Spec, Output>(FxHashMap<blake3::Hash, Arc<SharedStep<Spec, Output>>>);

impl<Spec: Debug, Output> StepCache<Spec, Output> {
    pub(super) fn share(&mut self, spec: Spec) -> Arc<SharedStep<Spec, Output>> {
        let key = key_of(&spec);
        self.0.entry(key).or_insert_with(|| Arc::new(SharedStep { spec, key, output: OnceLock::new() })).clone()
    }
}

impl<Spec, Output> Default for StepCache<Spec, Output> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

/// A derived `Debug` shows every field, so an option that is added later cannot be left out of a key.
pub(super) fn key_of(spec: &impl Debug) -> blake3::Hash {
    blake3::hash(format!("{spec:?}").as_bytes())
}
