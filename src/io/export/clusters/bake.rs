//! Bakes the skinning matrices, which map a mesh's space in its source file to itself.

use glam::{DAffine3, DMat4, DVec3, Mat4};
use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Clip, Mesh, NodeId, Scene, Skin};
use sinew_core::parallel::Parallel;

/// A skinned mesh on its node.
pub(super) struct SkinnedMesh<'a> {
    pub(super) scene: &'a Scene,
    pub(super) name: String,
    pub(super) node: NodeId,
    pub(super) mesh: &'a Mesh,
    skin: &'a Skin,
    /// From the space that is baked: the mesh's own in its source file, times any scale that was given on import.
    pub(super) source_to_mesh: DAffine3,
    source_to_node: DAffine3,
    /// One name per cluster.
    pub(super) bones: Vec<String>,
}

pub(super) struct BakedClip {
    pub(super) name: String,
    pub(super) frame_rate: f64,
    /// For each frame, a matrix per cluster.
    pub(super) frames: Vec<Vec<Mat4>>,
}

impl<'a> SkinnedMesh<'a> {
    /// At least one.
    pub(super) fn all(scene: &'a Scene) -> Result<Vec<Self>> {
        // The mesh's matrices include the import scale, and their inverses would undo it.
        let unscale = scene.source_space.import_scale.map(|factor| DAffine3::from_scale(DVec3::splat(factor.recip())));
        let from_scaled_source = |matrix: DAffine3| unscale.map_or(matrix, |unscale| matrix * unscale);
        let skinned_meshes = scene.mesh_instances().filter_map(|(node, mesh, skin)| {
            let bones = skin?.joints.iter().map(|&joint| scene.node_label(joint)).collect();
            let [source_to_mesh, source_to_node] = [mesh.source_to_mesh, mesh.source_to_node].map(from_scaled_source);
            Some(Self {
                scene,
                name: scene.mesh_label(node),
                node,
                mesh,
                skin: skin?,
                source_to_mesh,
                source_to_node,
                bones,
            })
        });
        let skinned_meshes: Vec<_> = skinned_meshes.collect();
        if skinned_meshes.is_empty() {
            return Err(Error::new("no-skinned-mesh", "there is no skinned mesh to bake matrices for")
                .help("name the character first, and any files of clips after it")
                .in_source_of(scene));
        }
        Ok(skinned_meshes)
    }

    pub(super) fn place(&self) -> String {
        format!("mesh `{}`", self.name)
    }

    /// Every clip, at the rate that `rate_for` gives for its own.
    pub(super) fn baked_clips(&self, rate_for: fn(f64) -> f64) -> Result<Vec<BakedClip>> {
        let baked = |(clip, name): (&Clip, String)| {
            let frame_rate = rate_for(clip.frame_rate);
            let mut times = clip.blank_at_rate(frame_rate).bounded_frame_times(self.bones.len())?;
            // The frame at the end is the next loop's first.
            times.truncate((times.len() - 1).max(1));
            let frames: Option<_> =
                times.into_iter().par_map(|seconds| self.frame(clip, seconds)).into_iter().collect();
            let frames = frames.ok_or_else(|| self.zero_scale_error())?;
            Ok(BakedClip { name, frame_rate, frames })
        };
        self.scene.clips.iter().zip(self.scene.clip_labels()).map(baked).collect()
    }

    fn frame(&self, clip: &Clip, seconds: f64) -> Option<Vec<Mat4>> {
        let node_to_world = self.scene.node_to_world(&self.scene.pose_at(clip, seconds));
        let world_to_source = (node_to_world[self.node] * self.source_to_node).inverse();
        let in_source = |mesh_to_world: DAffine3| {
            Some(DMat4::from(world_to_source * mesh_to_world * self.source_to_mesh).as_mat4()).filter(Mat4::is_finite)
        };
        self.skin.skinning_matrices(&node_to_world).into_iter().map(in_source).collect()
    }

    pub(super) fn zero_scale_error(&self) -> Error {
        Error::new("zero-scale", "the matrices are relative to the mesh's node, which is scaled to nothing")
            .at(self.place())
            .help("scale the bones instead of the mesh's node")
    }
}
