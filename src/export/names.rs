//! The names that formats which need one give to things that have none.

use rustc_hash::FxHashSet;

use crate::model::Scene;

/// Something unnamed is called after its kind and number.
pub(crate) fn name_or_number(name: &str, kind: &str, index: usize) -> String {
    if name.is_empty() { format!("{kind}_{index}") } else { name.to_owned() }
}

/// The names, with a number after each that repeats an earlier one.
pub(super) fn distinct(names: impl IntoIterator<Item = String>) -> Vec<String> {
    let mut taken = FxHashSet::default();
    let unused = |stem: String| {
        let (mut name, mut number) = (stem.clone(), 1);
        while !taken.insert(name.clone()) {
            number += 1;
            name = format!("{stem}_{number}");
        }
        name
    };
    names.into_iter().map(unused).collect()
}

impl Scene {
    pub(crate) fn node_label(&self, node: usize) -> String {
        name_or_number(&self.nodes[node].name, "node", node)
    }

    /// What the mesh on a node goes by: the node's name, or else its own.
    pub(crate) fn mesh_label(&self, node: usize) -> String {
        let own = &self.nodes[node];
        let mesh = own.mesh.filter(|_| own.name.is_empty());
        name_or_number(mesh.map_or(&own.name, |mesh| &self.meshes[mesh].name), "mesh", node)
    }

    /// A distinct name for each clip.
    pub(crate) fn clip_labels(&self) -> Vec<String> {
        distinct(self.clips.iter().enumerate().map(|(index, clip)| name_or_number(&clip.name, "clip", index)))
    }
}
