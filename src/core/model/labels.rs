//! What things go by in reports, and in formats that need a name, even if they have none.

use super::Scene;
use crate::numbering::distinct;

/// Something unnamed is called after its kind and number.
#[doc(hidden)]
pub fn name_or_number(name: &str, kind: &str, index: usize) -> String {
    if name.is_empty() { format!("{kind}_{index}") } else { name.to_owned() }
}

impl Scene {
    #[doc(hidden)]
    pub fn node_label(&self, node: usize) -> String {
        name_or_number(&self.nodes[node].name, "node", node)
    }

    /// What the mesh on a node goes by: the node's name, or else its own.
    #[doc(hidden)]
    pub fn mesh_label(&self, node: usize) -> String {
        let own = &self.nodes[node];
        let mesh = own.mesh.filter(|_| own.name.is_empty());
        name_or_number(mesh.map_or(&own.name, |mesh| &self.meshes[mesh].name), "mesh", node)
    }

    /// A distinct name for each clip.
    #[doc(hidden)]
    pub fn clip_labels(&self) -> Vec<String> {
        distinct(self.clips.iter().enumerate().map(|(index, clip)| name_or_number(&clip.name, "clip", index)))
    }
}
