//! Animated scale, which only a copy of the source's skeleton can take.
//!
//! Frames are rigid, so the source is sampled without these keys, and they are put back on the baked clip.

use glam::{DMat3, Vec3};
use sinew_core::model::{Clip, NodeId, NodeKind, Property, Track};

use super::plan::RotationDrive;
use super::retargeter::Retargeter;

/// The cosine of about 2.5°. A bone's axis that is closer than this to one of its counterpart's is the same axis.
const SAME_AXIS_COSINE: f64 = 0.999;
/// A scale whose axes differ by less than this fraction is uniform, so that it needs no axes.
const UNIFORM_TOLERANCE: f32 = 1e-3;

/// The source's nodes whose scale keys carry over, each with its track on the target.
pub(super) fn tracks(retargeter: &Retargeter, clip: &Clip) -> Vec<(NodeId, Track)> {
    let Retargeter { source, target, map, plan, .. } = retargeter;
    let scaled = || clip.tracks.iter().filter(|track| track.property == Property::Scale && track.moves(0.0));
    // A helper cancels its parent's scale for the bones below, and the target may have none.
    let has_helpers = scaled().any(|track| source.skeleton.scene.nodes[track.node].kind == NodeKind::Helper);
    if !retargeter.copies_exactly() || has_helpers {
        return Vec::new();
    }
    let copy = |track: &Track| {
        let node = map.target_of(track.node).filter(|&node| target.skeleton.is_bone(node))?;
        let mut below = target.skeleton.children[node].iter();
        below.all(|&child| target.skeleton.is_stand_in(child) || target.parent(child) == Some(node)).then_some(())?;
        matches!(plan.drives[node].rotation, RotationDrive::Copy(_) | RotationDrive::Blend(..)).then_some(())?;
        let to_source =
            DMat3::from_quat(source.axes[track.node].inverse() * plan.alignment_at(target, node) * target.axes[node]);
        let along = [0, 1, 2].map(|axis| to_source.col(axis).abs());
        let [from, to] =
            [(source, track.node), (target, node)].map(|(body, it)| body.skeleton.reference.node_to_parent[it].scale);
        let factors = || track.values.chunks_exact(3).map(|key| Vec3::from_slice(key) / from);
        let is_uniform =
            factors().all(|it| it.max_element() - it.min_element() <= UNIFORM_TOLERANCE * it.abs().max_element());
        let values = factors().flat_map(|it| (Vec3::from(along.map(|axis| it[axis.max_position()])) * to).to_array());
        let mut copy = track.clone();
        (copy.node, copy.values) = (node, values.collect());
        let has_axes = is_uniform || along.iter().all(|axis| axis.max_element() > SAME_AXIS_COSINE);
        (has_axes && copy.values.iter().all(|value| value.is_finite())).then_some((track.node, copy))
    };
    scaled().filter_map(copy).collect()
}
