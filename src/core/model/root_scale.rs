//! Folds a uniform scale above a skeleton into the lengths below it.

use glam::{DAffine3, DVec3, Mat4, Vec3};

use super::{NodeId, Property, Scene};

/// Scales that differ by less than this fraction differ only by their writer's rounding.
const SCALE_NOISE: f32 = 1e-5;

impl Scene {
    /// The nodes whose scale [`fold_root_scales`](Self::fold_root_scales) takes out: top bones, skinned meshes and what
    /// leads to them, if their scale is uniform and no clip changes it.
    #[doc(hidden)]
    pub fn root_scales(&self) -> Vec<NodeId> {
        let is_bone = self.bone_mask();
        let mut leads_there: Vec<_> =
            self.nodes.iter().zip(&is_bone).map(|(node, &is_bone)| is_bone || node.skin.is_some()).collect();
        self.mark_ancestors(&mut leads_there);
        let is_foldable = |&id: &NodeId| {
            let scale = self.nodes[id].rest.scale;
            let is_same = |other: f32| (other - scale.x).abs() <= SCALE_NOISE * scale.x;
            let mut tracks = self
                .clips
                .iter()
                .flat_map(|clip| &clip.tracks)
                .filter(|it| (it.node, it.property) == (id, Property::Scale));
            leads_there[id]
                && scale.x.is_normal()
                && !is_same(1.0)
                && scale.to_array().into_iter().all(is_same)
                && !self.ancestors(id).any(|above| is_bone[above])
                && tracks.all(|track| (0..track.times.len()).all(|key| track.key(key).iter().all(|&it| is_same(it))))
        };
        (0..self.nodes.len()).filter(is_foldable).collect()
    }

    /// Every vertex stays where it is, in every pose.
    #[doc(hidden)]
    pub fn fold_root_scales(&mut self) {
        let folded = self.root_scales();
        // Per node, the factor on lengths in its own space.
        let mut factors = Vec::<f32>::with_capacity(self.nodes.len());
        for (id, node) in self.nodes.iter_mut().enumerate() {
            let above = node.parent.map_or(1.0, |parent| factors[parent]);
            node.rest.translation *= above;
            factors.push(
                above * if folded.contains(&id) { std::mem::replace(&mut node.rest.scale, Vec3::ONE).x } else { 1.0 },
            );
        }
        for clip in &mut self.clips {
            clip.tracks.retain(|track| track.property != Property::Scale || !folded.contains(&track.node));
            for track in clip.tracks.iter_mut().filter(|track| track.property == Property::Translation) {
                let factor = self.nodes[track.node].parent.map_or(1.0, |parent| factors[parent]);
                track.values.iter_mut().for_each(|value| *value *= factor);
            }
        }
        self.springs.scale_offsets(&|node| factors[node], 1.0);
        for skin in &mut self.skins {
            let pairs = skin.joints.iter().zip(&mut skin.mesh_to_joint);
            pairs.for_each(|(&joint, matrix)| *matrix = Mat4::from_scale(Vec3::splat(factors[joint])) * *matrix);
        }
        for (id, factor) in factors.into_iter().enumerate().filter(|&(_, factor)| factor != 1.0) {
            if let Some(mesh) = self.nodes[id].skin.is_none().then(|| self.own_mesh(id)).flatten() {
                mesh.transform(DAffine3::from_scale(DVec3::splat(factor.into())));
            }
        }
    }
}
