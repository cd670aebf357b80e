//! Mirrors clips. Each node takes the reflection of its opposite's delta from the reference pose, so bone axes need not
//! be symmetric, bones keep their lengths, and the keys stay where they are.

use glam::{DAffine3, DMat3, DVec3, Mat3, Vec3};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned, listed};
use sinew_core::help;
use sinew_core::model::{Clip, NodeId, Property, Scene, Track, Transform};
use sinew_core::parallel::Parallel;
use sinew_core::sort::sorted_set;
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::Skeleton;
use sinew_rig::matching::vocabulary::BodyPart;

use super::sides::{Sides, other_side};
use crate::kinematics::tracks::{self, Converter, MotionThreshold};
use crate::morph_index::MorphIndex;

/// As a fraction of the rig's size. Opposite bones that are further from each other's mirror image are posed, not just
/// uneven.
const MAX_ASYMMETRY: f64 = 0.05;

pub(super) fn mirror(scene: &Scene, clips: &[Clip]) -> Result<Warned<Vec<Clip>>> {
    let rig = Rig::of(scene);
    let sides = Sides::of(&rig);
    let skeleton = &rig.skeleton;
    let reflections: Vec<_> = (0..scene.nodes.len()).map(|node| Reflection::of(skeleton, &sides, node)).collect();
    let mirrored = clips.iter().par_map(|clip| {
        let converter = Converter::new(scene, clip, scene);
        let moved = reflections.iter().enumerate().flat_map(|(node, reflection)| match reflection {
            Some(reflection) => converter.convert(reflection.opposite, node, |key| reflection.apply(key)),
            None => converter.convert(node, node, |key| key),
        });
        let morphs = clip.tracks.iter().filter(|track| track.property == Property::MorphWeights);
        let mut clip = tracks::with_tracks(clip, moved.chain(morphs.map(|track| swap_morphs(scene, track))).collect());
        clip.curves.iter_mut().for_each(|curve| curve.name = other_side(&curve.name));
        clip.events.iter_mut().for_each(|event| event.name = other_side(&event.name));
        clip
    });
    check_symmetry(skeleton, &sides)?;
    Ok(Warned { value: mirrored, warnings: one_sided(scene, clips, &sides).into_iter().collect() })
}

/// From the local transform of a node's opposite to its own.
struct Reflection {
    opposite: NodeId,
    opposite_reference: Transform,
    reference: Transform,
    opposite_parent_to_parent: Mat3,
    /// The same without its mirror or scale, neither of which changes a rotation that is carried through.
    opposite_axes_to_axes: glam::Quat,
    /// For each of the node's axes, the opposite's that lies along its mirror image.
    scale_axes: [usize; 3],
}

impl Reflection {
    fn of(skeleton: &Skeleton, sides: &Sides, node: NodeId) -> Option<Self> {
        let opposite = sides.opposites[node].filter(|_| skeleton.scene.nodes[node].skin.is_none())?;
        let [x, y, z] = DVec3::AXES.map(|axis| axis.reflect(sides.normal));
        let to_world =
            |node: Option<NodeId>| node.map_or(DMat3::IDENTITY, |it| skeleton.reference_to_world[it].matrix3);
        let through_mirror = |from, to| to_world(to).inverse() * DMat3::from_cols(x, y, z) * to_world(from);
        let [opposite_parent, parent] = [opposite, node].map(|node| skeleton.scene.nodes[node].parent);
        let between = Some(through_mirror(opposite_parent, parent)).filter(|matrix| matrix.is_finite())?;
        let unmirrored = DAffine3::from_mat3(between * between.determinant().signum());
        let node_to_opposite = through_mirror(Some(node), Some(opposite));
        let along = [0, 1, 2].map(|axis| node_to_opposite.col(axis).abs().max_position());
        Some(Self {
            opposite,
            opposite_reference: skeleton.reference.node_to_parent[opposite],
            reference: skeleton.reference.node_to_parent[node],
            opposite_parent_to_parent: between.as_mat3(),
            opposite_axes_to_axes: Transform::from_daffine(unmirrored).rotation,
            scale_axes: if (0..3).all(|axis| along.contains(&axis)) { along } else { [0, 1, 2] },
        })
    }

    fn apply(&self, key: Transform) -> Transform {
        let (from, to, axes) = (self.opposite_reference, self.reference, self.opposite_axes_to_axes);
        let scale_ratio = |axis: usize| if from.scale[axis] == 0.0 { 1.0 } else { key.scale[axis] / from.scale[axis] };
        Transform {
            translation: to.translation + self.opposite_parent_to_parent * (key.translation - from.translation),
            rotation: axes * key.rotation * from.rotation.conjugate() * axes.conjugate() * to.rotation,
            scale: to.scale * Vec3::from_array(self.scale_axes.map(scale_ratio)),
        }
    }
}

fn swap_morphs(scene: &Scene, track: &Track) -> Track {
    let morphs = scene.nodes[track.node].mesh.map_or(&[][..], |mesh| &scene.meshes[mesh].morphs);
    let index = MorphIndex::new(morphs);
    let opposite_of =
        |slot: usize| index.find(&Some(other_side(&morphs[slot].name)).filter(|name| *name != morphs[slot].name)?);
    let slots: Vec<_> = (0..morphs.len()).map(|slot| opposite_of(slot).unwrap_or(slot)).collect();
    let values = track.values.chunks_exact(slots.len().max(1)).flat_map(|row| slots.iter().map(|&slot| row[slot]));
    track.with_new_values(values.collect())
}

/// A reference pose that is a frame of some action would leave its own lopsidedness in every frame.
fn check_symmetry(skeleton: &Skeleton, sides: &Sides) -> Result<()> {
    let pairs: Vec<_> = skeleton.bones().filter_map(|a| Some([a, sides.opposites[a].filter(|&b| b > a)?])).collect();
    let centre = pairs.iter().map(|&pair| skeleton.midpoint(pair)).sum::<DVec3>() / pairs.len().max(1) as f64;
    let at = |bone: NodeId| skeleton.position(bone) - centre;
    let size = 2.0 * skeleton.bones().map(|bone| at(bone).length()).fold(0.0, f64::max);
    let gap = |&[a, b]: &[NodeId; 2]| at(a).reflect(sides.normal).distance(at(b));
    let is_anatomy = |&&[bone, _]: &&[NodeId; 2]| skeleton.names[bone].part != Some(BodyPart::Control);
    let worst = pairs.iter().filter(is_anatomy).max_by(|a, b| gap(a).total_cmp(&gap(b)));
    let Some(pair) = worst.filter(|pair| gap(pair) > MAX_ASYMMETRY * size) else { return Ok(()) };
    let [a, b] = pair.map(|bone| skeleton.label(bone));
    Err(Error::new("asymmetric-rig", format!("cannot mirror: `{a}` and `{b}` are not mirror images in the rest pose"))
        .help(help!["mirror onto a character that is bound in a T-pose or an A-pose, with ", Setting::TO]))
}

fn one_sided(scene: &Scene, clips: &[Clip], sides: &Sides) -> Option<Diagnostic> {
    let all = clips.iter().flat_map(|clip| &clip.tracks).filter(|track| track.property != Property::MorphWeights);
    let threshold = MotionThreshold::of(scene);
    let unpaired = all.filter(|track| sides.opposites[track.node].is_none() && threshold.is_exceeded_by(track));
    let names = sorted_set(unpaired.map(|track| &scene.nodes[track.node].name));
    let message = format!("{} have no counterpart on the other side, and keep their own motion", listed(&names));
    (!names.is_empty()).then(|| Diagnostic::new("bone-not-mirrored", message))
}
