//! Moves travel between the hips and a root bone, or takes it out.

use std::fmt;

use glam::{DAffine3, DVec3};
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, printable};
use sinew_core::model::{Clip, NodeId, Role, Scene, Transform};
use sinew_rig::matching::Rig;
use sinew_rig::matching::vocabulary::BodyPart;

use super::{RootMotion, bones, path};
use crate::kinematics::tracks::{self, MotionThreshold};

/// In metres. A bone that is closer to the origin is a root, whatever its name, and not a creature's hips.
const MIN_HIP_DISTANCE: f64 = 1e-3;
/// As a fraction of the rig's size. The hip height is the unit of other limits, so a snake needs one too.
const MIN_HIP_HEIGHT: f64 = 0.25;
/// In hip heights. A bone above the hips in the hierarchy is a root only if it is this close to the ground.
const MAX_ROOT_HEIGHT: f64 = 0.2;
/// In radians, roughly. A root that tilts more carries the body's pose, and not just its trajectory.
const MAX_ROOT_TILT: f64 = 0.02;
/// In metres, or radians roughly. A root that changes by less has no motion of its own.
const STILL_ROOT_TOLERANCE: f64 = 1e-3;
/// In hip heights. Hips that move further from their root over a clip carry travel that the root lacks.
const MAX_HIP_DRIFT: f64 = 0.5;
/// In its parent's units. A group with a longer offset positions the body, so a new root goes above it.
const MIN_GROUP_OFFSET: f32 = 1e-4;

/// The ground that one clip covers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Travel {
    /// The clip's name.
    pub clip: String,
    /// From the first frame to the last, in metres.
    pub offset: [f64; 3],
    /// The length of the path over the ground, divided by the duration, in metres a second.
    pub speed: f64,
    /// From the first frame to the last, in degrees to the left.
    pub turn: f64,
}

impl fmt::Display for Travel {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (name, distance) = (printable(&self.clip), DVec3::from(self.offset).length());
        let turn = self.turn.round() + 0.0;
        write!(out, "clip `{name}` travels {distance:.3} m at {:.3} m/s and turns {turn}°", self.speed)
    }
}

/// The joints and measures of a rig that root motion needs.
pub(super) struct RootRig {
    pub(super) hips: NodeId,
    /// A bone on the ground, above the hips in the hierarchy.
    root: Option<NodeId>,
    /// The parts of the body that have no parent in the file.
    loose_tops: Vec<NodeId>,
    /// In the reference pose.
    hips_to_world: DAffine3,
    /// Of the hips above the lowest bone, in the reference pose.
    pub(super) height: f64,
}

impl RootRig {
    pub(super) fn of(scene: &Scene) -> Result<Self> {
        let Rig { skeleton, humanoid, .. } = Rig::of(scene);
        let mut below = vec![0_usize; scene.nodes.len()];
        skeleton.bones().flat_map(|bone| skeleton.ancestors(bone)).for_each(|above| below[above] += 1);
        let floor = skeleton.bones().map(|bone| skeleton.position(bone).y).fold(f64::INFINITY, f64::min);
        let is_root = |joint: NodeId| skeleton.names[joint].part == Some(BodyPart::Root);
        // A creature's hips are the first bone off the ground that carries most of the others.
        let count = skeleton.bones().count();
        let candidates = || skeleton.bones().filter(|&bone| 2 * (below[bone] + 1) > count);
        let raised = candidates().find(|&bone| !is_root(bone) && skeleton.position(bone).length() > MIN_HIP_DISTANCE);
        let hips = humanoid.get(Role::Hips).or(raised).or(candidates().next()).ok_or_else(|| {
            Error::new("no-hips", "root motion and loops need one bone that carries the body, and there is none")
                .help("put the skeleton under one bone")
        })?;
        let size = skeleton.bones().map(|bone| skeleton.distance(bone, hips)).fold(0.0, f64::max);
        let height = (skeleton.position(hips).y - floor).max(MIN_HIP_HEIGHT * size);
        let is_on_ground = |joint: NodeId| {
            skeleton.position(joint).y.min(skeleton.position(joint).y - floor) < MAX_ROOT_HEIGHT * height
        };
        let roots = skeleton.ancestors(hips).filter(|&up| (skeleton.is_bone(up) || is_root(up)) && is_on_ground(up));
        let root = roots.max_by_key(|&up| (is_root(up), is_root(up).then_some(up), std::cmp::Reverse(up)));
        let loose_tops = skeleton.subtree(hips).into_iter().filter(|&it| scene.nodes[it].parent.is_none()).collect();
        Ok(Self { hips, root, loose_tops, hips_to_world: skeleton.reference_to_world[hips], height })
    }

    /// The clip with its travel moved. Unless it is to play in place, the hips' world pose stays as it is.
    pub(super) fn apply(&self, scene: &Scene, clip: &Clip, how: RootMotion) -> Result<(Clip, Travel)> {
        let ancestors: Vec<_> = scene.ancestors(self.hips).collect();
        let is_child_of_ancestor = |node: NodeId| {
            scene.nodes[node].parent.map_or(self.loose_tops.contains(&node), |up| ancestors.contains(&up))
        };
        let is_attached =
            |node: NodeId| is_child_of_ancestor(node) && !ancestors.contains(&node) && scene.nodes[node].skin.is_none();
        let attached: Vec<_> = (0..scene.nodes.len()).filter(|&node| node == self.hips || is_attached(node)).collect();
        let times = tracks::sample_times(clip, |node| ancestors.contains(&node) || attached.contains(&node))?;
        let rest_to_world = scene.node_to_world(&scene.rest_pose());
        let (path, is_authored) = self.path(scene, clip, &times, &rest_to_world);
        let travel = self.travel(clip, &times, &path, &rest_to_world);
        if how == RootMotion::Extract && is_authored {
            return Ok((clip.clone(), travel));
        }

        let mut result = clip.clone();
        for &node in &ancestors {
            let is_driven = how == RootMotion::Extract && Some(node) == self.root;
            let world_to_parent = scene.nodes[node].parent.map_or(DAffine3::IDENTITY, |up| rest_to_world[up].inverse());
            let driven_by = |delta: &DAffine3| world_to_parent * *delta * rest_to_world[node];
            let rest = scene.nodes[node].rest.to_daffine();
            let node_to_parent = path.iter().map(|delta| if is_driven { driven_by(delta) } else { rest });
            tracks::set_samples(scene, &mut result, node, &times, node_to_parent);
        }
        for (&node, node_to_world) in attached.iter().zip(tracks::sample_world(scene, clip, &times, &attached)) {
            let parent = scene.nodes[node].parent;
            let is_under_root = parent.is_some_and(|up| scene.lineage(up).any(|up| Some(up) == self.root));
            let removes_root_delta = match how {
                RootMotion::Extract => is_under_root,
                // A node that did not travel would drift backwards if the travel were taken from it.
                RootMotion::InPlace => self.travels_with_body(scene, clip, node),
                _ => false,
            };
            let world_to_parent = parent.map_or(DAffine3::IDENTITY, |up| rest_to_world[up].inverse());
            let undo = path.iter().map(|delta| if removes_root_delta { delta.inverse() } else { DAffine3::IDENTITY });
            let node_to_parent = undo.zip(node_to_world).map(|(undo, matrix)| world_to_parent * undo * matrix);
            tracks::set_samples(scene, &mut result, node, &times, node_to_parent);
        }
        Ok((result, travel))
    }

    fn travels_with_body(&self, scene: &Scene, clip: &Clip, node: NodeId) -> bool {
        let is_related =
            |other: NodeId| scene.lineage(node).any(|up| up == other) || scene.lineage(other).any(|up| up == node);
        let threshold = MotionThreshold::of(scene);
        node == self.hips || clip.tracks.iter().any(|track| is_related(track.node) && threshold.is_exceeded_by(track))
    }

    /// Per time, the transform from the rest pose to the body's position and heading, and whether that is the root's
    /// own motion.
    ///
    /// A root that already keeps up with the hips was authored so, and is used as it is.
    fn path(&self, scene: &Scene, clip: &Clip, times: &[f64], rest_to_world: &[DAffine3]) -> (Vec<DAffine3>, bool) {
        let paths = tracks::sample_world(scene, clip, times, &[self.hips, self.root.unwrap_or(self.hips)]);
        if let Some(root) = self.root {
            let deltas: Vec<_> = paths[1].iter().map(|matrix| *matrix * rest_to_world[root].inverse()).collect();
            let hips_on_root = |frame: usize| deltas[frame].inverse().transform_point3(paths[0][frame].translation);
            let drift = (hips_on_root(times.len() - 1) - hips_on_root(0)).with_y(0.0).length();
            let is_upright = deltas.iter().all(|delta| delta.matrix3.y_axis.abs_diff_eq(DVec3::Y, MAX_ROOT_TILT));
            let is_moved = deltas.iter().any(|delta| !delta.abs_diff_eq(deltas[0], STILL_ROOT_TOLERANCE));
            if is_moved && is_upright && drift < MAX_HIP_DRIFT * self.height {
                return (deltas, true);
            }
        }
        (path::ground_path(times, &paths[0], self.hips_to_world, self.height, self.pivot(rest_to_world)), false)
    }

    fn pivot(&self, rest_to_world: &[DAffine3]) -> DVec3 {
        self.root.map_or(DVec3::ZERO, |root| rest_to_world[root].translation)
    }

    fn travel(&self, clip: &Clip, times: &[f64], path: &[DAffine3], rest_to_world: &[DAffine3]) -> Travel {
        let positions: Vec<_> = path.iter().map(|delta| delta.transform_point3(self.pivot(rest_to_world))).collect();
        let length: f64 = positions.windows(2).map(|pair| (pair[1] - pair[0]).with_y(0.0).length()).sum();
        let (headings, last) = (path::headings(times, path, DAffine3::IDENTITY), path.len() - 1);
        Travel {
            clip: clip.name.clone(),
            offset: (positions[last] - positions[0]).to_array(),
            speed: if clip.duration > 0.0 { length / clip.duration } else { 0.0 },
            turn: (headings[last] - headings[0]).to_degrees(),
        }
    }
}

/// At each time, the root transform that extraction would give: on the ground, and with the body's yaw from the rest
/// pose. `None` if no one bone carries the body.
pub(crate) fn root_to_world(scene: &Scene, clip: &Clip, times: &[f64]) -> Option<Vec<DAffine3>> {
    let (root_rig, rest_to_world) = (RootRig::of(scene).ok()?, scene.node_to_world(&scene.rest_pose()));
    let at_rest = DAffine3::from_translation(root_rig.pivot(&rest_to_world).with_y(0.0));
    let (path, _) = root_rig.path(scene, clip, times, &rest_to_world);
    Some(path.into_iter().map(|delta| delta * at_rest).collect())
}

/// Puts a bone at the origin above the skeleton, unless there is a root. No node's transform or track changes.
pub(super) fn ensure_root(scene: &mut Scene) -> Result<Option<Diagnostic>> {
    let root_rig = RootRig::of(scene)?;
    if root_rig.root.is_some() {
        return Ok(None);
    }
    let is_bone = scene.bone_mask();
    let is_part_of_body =
        |&node: &NodeId| is_bone[node] || scene.nodes[node].rest.translation.length() > MIN_GROUP_OFFSET;
    let top = scene.ancestors(root_rig.hips).filter(is_part_of_body).last().unwrap_or(root_rig.hips);
    let name = scene.unused_node_name("root");
    let root = bones::append(scene, &name, scene.nodes[top].parent, Transform::IDENTITY, root_rig.hips);
    scene.nodes[top].parent = Some(root);
    let message = format!("the bone `{name}` is added above `{}` to take the root motion", scene.nodes[top].name);
    scene.select_nodes(&(0..top).chain([root]).chain(top..root).collect::<Vec<_>>());
    Ok(Some(Diagnostic::new("root-added", message)))
}
