//! Which files a build may replace. Only this module and `prune` change what is in the output folder.
//!
//! A file is a manifest's own if its hash is one that a job of that manifest claimed for its path. A claim is kept in
//! two places, each written before the file takes its name, so that a kill cannot separate them: the job's record,
//! which survives copying the folder, and a tag on the file, which survives deleting the cache. What a file's bytes
//! say of their maker proves nothing, since `sinew convert` writes users' files too.

mod inputs;
mod ledger;
mod publish;

use std::path::{Path, PathBuf};
use std::sync::OnceLock;

pub(super) use inputs::{all_inputs, may_be_side_file, named_inputs};
pub(super) use ledger::Ledger;
use ledger::Maker;
pub(super) use publish::{Publisher, StagedJob};
use sinew_core::files::Tag;

use super::cache::Cache;
use crate::pipeline::manifest::Plan;
use crate::pipeline::output_tag;

/// What is at an output's path before the output is written.
enum Occupant {
    Nothing,
    /// This manifest's output, as a build left it.
    Own,
    /// This manifest's output, changed since.
    Edited,
    /// The unchanged output of another manifest that still exists.
    OtherManifest {
        manifest: PathBuf,
        /// Whether the cache has that manifest's claim, and so will keep either one from removing the other's output.
        is_recorded: bool,
    },
    /// A build never makes one.
    SymbolicLink,
    Unknown {
        /// Whether the file system keeps tags, so that a build would have left one.
        lacks_tag: bool,
    },
}

/// The evidence of who made the files in an output folder.
struct Evidence<'a> {
    plan: &'a Plan,
    cache: &'a Cache,
    /// A build into an empty folder never needs it.
    ledger: OnceLock<Ledger>,
}

impl<'a> Evidence<'a> {
    fn new(plan: &'a Plan, cache: &'a Cache) -> Self {
        Self { plan, cache, ledger: OnceLock::new() }
    }

    /// `output` starts from the output folder. Also returns the hash of the file, if it can be read.
    fn occupant(&self, output: &str) -> (Occupant, Option<String>) {
        let path = self.plan.output.join(output);
        let Ok(metadata) = path.symlink_metadata() else { return (Occupant::Nothing, None) };
        let hash = self.cache.hashes.of(&path).map(|(_, hash)| hash);
        match metadata.is_symlink() {
            true => (Occupant::SymbolicLink, hash),
            false => (self.identify(output, &path, hash.as_deref().unwrap_or_default()), hash),
        }
    }

    fn identify(&self, output: &str, path: &Path, hash: &str) -> Occupant {
        let ledger = self.ledger.get_or_init(|| Ledger::load(self.plan, self.cache));
        let claims = || ledger.claims_on(self.plan, output);
        let makers: Vec<_> = claims().filter(|claim| claim.hash == hash).map(|claim| &claim.maker).collect();
        // Two manifests that make the same bytes both own the file.
        if !makers.contains(&&Maker::This)
            && let Some(Maker::Other(manifest)) = makers.iter().find(|maker| matches!(maker, Maker::Other(_)))
        {
            return Occupant::OtherManifest { manifest: manifest.clone(), is_recorded: true };
        }
        if !makers.is_empty() {
            return Occupant::Own;
        }

        let tag = Tag::of(path);
        if let Some((tagged_hash, manifest)) = output_tag::parse(&tag, output) {
            return match (Maker::of(self.plan, manifest), tagged_hash == hash) {
                (Maker::Other(manifest), true) => Occupant::OtherManifest { manifest, is_recorded: false },
                (Maker::Other(_), false) => Occupant::Unknown { lacks_tag: true },
                (_, true) => Occupant::Own,
                (_, false) => Occupant::Edited,
            };
        }
        // Where the output had a tag, a file without one is another file that has taken its name.
        let has_tags = tag != Tag::Unsupported;
        match claims().any(|claim| claim.maker == Maker::This && !(has_tags && claim.is_tagged)) {
            true => Occupant::Edited,
            false => Occupant::Unknown { lacks_tag: has_tags },
        }
    }
}
