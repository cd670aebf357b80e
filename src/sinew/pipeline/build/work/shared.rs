//! Steps that several jobs have in common, done once.

use std::fmt::{self, Debug};
use std::sync::{Arc, OnceLock};

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::{Result, Warned};

use super::reader::Reader;
use crate::pipeline::build::dependencies::{Dependencies, DependencyLog};

/// A step whose result depends only on `Spec` and on the files that it reads, so a job gets the same whether it does
/// the step or finds it done. The result goes when the last job that holds it does.
pub(super) struct Shared<Spec, Made> {
    pub(super) spec: Spec,
    key: blake3::Hash,
    made: OnceLock<(Result<Warned<Made>>, Dependencies)>,
}

impl<Spec, Made> Shared<Spec, Made> {
    /// Waits if another job is at it. Never call this from the thread pool, whose waiting threads take on other work.
    pub(super) fn get(
        &self,
        reader: &Reader,
        make: impl FnOnce(&Spec, &Reader) -> Result<Warned<Made>>,
    ) -> Result<&Warned<Made>> {
        let (made, dependencies) = self.made.get_or_init(|| {
            let own = Reader { folder: reader.folder, log: DependencyLog::recording() };
            (make(&self.spec, &own), own.log.dependencies())
        });
        reader.log.extend(dependencies);
        made.as_ref().map_err(Clone::clone)
    }
}

impl<Spec, Made> Debug for Shared<Spec, Made> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.key.to_hex())
    }
}

/// Hands out one step for equal specifications.
pub(super) struct Steps<Spec, Made>(FxHashMap<blake3::Hash, Arc<Shared<Spec, Made>>>);

impl<Spec: Debug, Made> Steps<Spec, Made> {
    pub(super) fn share(&mut self, spec: Spec) -> Arc<Shared<Spec, Made>> {
        let key = key_of(&spec);
        self.0.entry(key).or_insert_with(|| Arc::new(Shared { spec, key, made: OnceLock::new() })).clone()
    }
}

impl<Spec, Made> Default for Steps<Spec, Made> {
    fn default() -> Self {
        Self(FxHashMap::default())
    }
}

/// A derived `Debug` shows every field, so an option that is added later cannot be left out of a key.
pub(super) fn key_of(spec: &impl Debug) -> blake3::Hash {
    blake3::hash(format!("{spec:?}").as_bytes())
}
