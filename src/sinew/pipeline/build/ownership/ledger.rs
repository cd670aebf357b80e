//! What the records of all the manifests that share an output folder say of its files.

use std::path::PathBuf;

use rustc_hash::FxHashMap;
use sinew_core::files::{folded, is_same_file};

use crate::pipeline::build::cache::Cache;
use crate::pipeline::manifest::Plan;
use crate::pipeline::output_tag;

/// The manifest behind a record or a tag.
#[derive(Clone, PartialEq)]
pub(super) enum Maker {
    /// This one; or one that no longer exists, which is how this one looks after it was renamed or moved.
    This,
    Other(PathBuf),
    /// Release 0.1.0 did not record which.
    Unnamed,
}

impl Maker {
    /// `manifest` starts from the output folder.
    pub(super) fn of(plan: &Plan, manifest: &str) -> Self {
        output_tag::other_manifest(&plan.output.join(manifest), &plan.text.path).map_or(Self::This, Self::Other)
    }
}

/// A job wrote, or was about to write, a file with this hash.
pub(super) struct Claim {
    pub(super) maker: Maker,
    pub(super) hash: String,
    /// False for the files of release 0.1.0.
    pub(super) is_tagged: bool,
}

/// Entries by the [`folded`] path of their file, each with its path as it was spelled.
type ByPath<T> = FxHashMap<String, Vec<(String, T)>>;

#[derive(Default)]
pub(in crate::pipeline::build) struct Ledger {
    claims: ByPath<Claim>,
    /// The outputs of other manifests, whether or not they own them.
    made_by_others: ByPath<()>,
}

impl Ledger {
    pub(in crate::pipeline::build) fn load(plan: &Plan, cache: &Cache) -> Self {
        let mut ledger = Self::default();
        for (manifest, records) in cache.all_manifests() {
            let maker = manifest.map_or(Maker::Unnamed, |manifest| Maker::of(plan, &manifest));
            for record in records.iter().filter_map(|file| Cache::load(file)) {
                for (path, hash) in record.claims() {
                    let claim = Claim { maker: maker.clone(), hash: hash.clone(), is_tagged: record.has_tags() };
                    insert(&mut ledger.claims, path, claim);
                }
                if maker != Maker::This {
                    record.outputs.iter().for_each(|(path, _)| insert(&mut ledger.made_by_others, path, ()));
                }
            }
        }
        ledger
    }

    pub(super) fn claims_on<'a>(&'a self, plan: &'a Plan, output: &'a str) -> impl Iterator<Item = &'a Claim> {
        entries(&self.claims, plan, output)
    }

    pub(in crate::pipeline::build) fn is_made_by_another(&self, plan: &Plan, output: &str) -> bool {
        entries(&self.made_by_others, plan, output).next().is_some()
    }
}

fn insert<T>(map: &mut ByPath<T>, output: &str, entry: T) {
    map.entry(folded(output.as_ref())).or_default().push((output.to_owned(), entry));
}

/// An entry in another letter case counts only on a file system that ignores case.
fn entries<'a, T>(map: &'a ByPath<T>, plan: &'a Plan, output: &'a str) -> impl Iterator<Item = &'a T> {
    let is_same = move |path: &str| path == output || is_same_file(&plan.output.join(path), &plan.output.join(output));
    map.get(&folded(output.as_ref())).into_iter().flatten().filter(move |(path, _)| is_same(path)).map(|(_, it)| it)
}
