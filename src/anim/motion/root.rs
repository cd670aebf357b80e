//! Moves travel between the hips and a root bone, or takes it out.

use std::fmt;

use glam::{DAffine3, DVec3};
use serde::Serialize;
use sinew_core::diagnostic::{Diagnostic, Error, Result, printable};
use sinew_core::model::{Clip, NodeId, Role, Scene, Transform};
use sinew_rig::matching::Rig;
use sinew_rig::matching::vocabulary::Part;

use super::{RootMotion, bones, path, tracks};

/// The ground that one clip covers.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Travel {
    /// The clip's name.
    pub clip: String,
    /// From the first frame to the last, in metres.
    pub offset: [f64; 3],
    /// The length of the way over the ground, divided by the duration, in metres a second.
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

/// The hips and all that they hang on.
pub(super) struct Trunk {
    hips: NodeId,
    /// A bone on the ground, above the hips in the hierarchy.
    root: Option<NodeId>,
    /// In the reference pose.
    hips_to_world: DAffine3,
    /// Of the hips above the lowest bone, in the reference pose.
    height: f64,
}

impl Trunk {
    pub(super) fn of(scene: &Scene) -> Result<Self> {
        let Rig { skeleton, humanoid, .. } = Rig::of(scene);
        let mut below = vec![0_usize; scene.nodes.len()];
        skeleton.bones().flat_map(|bone| skeleton.ancestors(bone)).for_each(|above| below[above] += 1);
        let floor = skeleton.bones().map(|bone| skeleton.position(bone).y).fold(f64::INFINITY, f64::min);
        let is_root = |joint: NodeId| skeleton.names[joint].part == Some(Part::Root);
        // A creature's hips are the first bone off the ground that carries most of the others.
        let count = skeleton.bones().count();
        let carriers = || skeleton.bones().filter(|&bone| 2 * (below[bone] + 1) > count);
        let raised = carriers().find(|&bone| !is_root(bone) && skeleton.position(bone).length() > 1e-3);
        let hips = humanoid.get(Role::Hips).or(raised).or(carriers().next()).ok_or_else(|| {
            Error::new("no-hips", "root motion needs one bone that carries the body, and there is none")
                .help("put the skeleton under one bone")
        })?;
        let size = skeleton.bones().map(|bone| skeleton.distance(bone, hips)).fold(0.0, f64::max);
        let height = (skeleton.position(hips).y - floor).max(0.25 * size);
        let is_on_ground =
            |joint: NodeId| skeleton.position(joint).y.min(skeleton.position(joint).y - floor) < 0.2 * height;
        let roots = skeleton.ancestors(hips).filter(|&up| (skeleton.is_bone(up) || is_root(up)) && is_on_ground(up));
        let root = roots.max_by_key(|&up| (is_root(up), is_root(up).then_some(up), std::cmp::Reverse(up)));
        Ok(Self { hips, root, hips_to_world: skeleton.reference_to_world[hips], height })
    }

    /// The clip with its travel moved. Unless it is to play in place, the hips' world pose stays as it is.
    pub(super) fn apply(&self, scene: &Scene, clip: &Clip, how: RootMotion) -> Result<(Clip, Travel)> {
        let spine: Vec<_> = scene.ancestors(self.hips).collect();
        let hangs_on_spine = |node: NodeId| scene.nodes[node].parent.is_some_and(|up| spine.contains(&up));
        let is_rider =
            |node: NodeId| hangs_on_spine(node) && !spine.contains(&node) && scene.nodes[node].skin.is_none();
        let riders: Vec<_> = (0..scene.nodes.len()).filter(|&node| node == self.hips || is_rider(node)).collect();
        let times = tracks::sample_times(clip, |node| spine.contains(&node) || riders.contains(&node))?;
        let rest_to_world = scene.node_to_world(&scene.rest_pose());
        let (path, is_authored) = self.path(scene, clip, &times, &rest_to_world);
        let travel = self.travel(clip, &times, &path, &rest_to_world);
        if how == RootMotion::Extract && is_authored {
            return Ok((clip.clone(), travel));
        }

        let mut result = clip.clone();
        for &node in &spine {
            let is_driven = how == RootMotion::Extract && Some(node) == self.root;
            let world_to_parent = scene.nodes[node].parent.map_or(DAffine3::IDENTITY, |up| rest_to_world[up].inverse());
            let at = |step: &DAffine3| world_to_parent * *step * rest_to_world[node];
            let still = scene.nodes[node].rest.to_daffine();
            tracks::set_samples(
                scene,
                &mut result,
                node,
                &times,
                path.iter().map(|it| if is_driven { at(it) } else { still }),
            );
        }
        for (&node, node_to_world) in riders.iter().zip(tracks::sample_world(scene, clip, &times, &riders)) {
            let parent = scene.nodes[node].parent;
            let rides_root = parent.is_some_and(|up| scene.lineage(up).any(|up| Some(up) == self.root));
            let has_step = match how {
                RootMotion::Extract => rides_root,
                // What took no part in the travel would drift backwards.
                RootMotion::InPlace => self.takes_part(scene, clip, node),
                _ => false,
            };
            let world_to_parent = parent.map_or(DAffine3::IDENTITY, |up| rest_to_world[up].inverse());
            let undone = path.iter().map(|step| if has_step { step.inverse() } else { DAffine3::IDENTITY });
            let node_to_parent = undone.zip(node_to_world).map(|(undone, matrix)| world_to_parent * undone * matrix);
            tracks::set_samples(scene, &mut result, node, &times, node_to_parent);
        }
        Ok((result, travel))
    }

    fn takes_part(&self, scene: &Scene, clip: &Clip, node: NodeId) -> bool {
        let is_kin =
            |other: NodeId| scene.lineage(node).any(|up| up == other) || scene.lineage(other).any(|up| up == node);
        node == self.hips || clip.tracks.iter().any(|track| is_kin(track.node) && track.moves())
    }

    /// Per time, what takes the rest pose's place to the body's, and whether that is the root's own motion.
    ///
    /// A root that already goes all the way with the hips was animated with care, and is believed.
    fn path(&self, scene: &Scene, clip: &Clip, times: &[f64], rest_to_world: &[DAffine3]) -> (Vec<DAffine3>, bool) {
        let paths = tracks::sample_world(scene, clip, times, &[self.hips, self.root.unwrap_or(self.hips)]);
        if let Some(root) = self.root {
            let steps: Vec<_> = paths[1].iter().map(|matrix| *matrix * rest_to_world[root].inverse()).collect();
            let hips_on_root = |frame: usize| steps[frame].inverse().transform_point3(paths[0][frame].translation);
            let drift = (hips_on_root(times.len() - 1) - hips_on_root(0)).with_y(0.0).length();
            let is_upright = steps.iter().all(|step| step.matrix3.y_axis.abs_diff_eq(DVec3::Y, 0.02));
            let is_moved = steps.iter().any(|step| !step.abs_diff_eq(steps[0], 1e-3));
            if is_moved && is_upright && drift < 0.5 * self.height {
                return (steps, true);
            }
        }
        (path::ground_path(times, &paths[0], self.hips_to_world, self.height, self.pivot(rest_to_world)), false)
    }

    fn pivot(&self, rest_to_world: &[DAffine3]) -> DVec3 {
        self.root.map_or(DVec3::ZERO, |root| rest_to_world[root].translation)
    }

    fn travel(&self, clip: &Clip, times: &[f64], path: &[DAffine3], rest_to_world: &[DAffine3]) -> Travel {
        let places: Vec<_> = path.iter().map(|step| step.transform_point3(self.pivot(rest_to_world))).collect();
        let length: f64 = places.windows(2).map(|step| (step[1] - step[0]).with_y(0.0).length()).sum();
        let (headings, last) = (path::headings(times, path, DAffine3::IDENTITY), path.len() - 1);
        Travel {
            clip: clip.name.clone(),
            offset: (places[last] - places[0]).to_array(),
            speed: if clip.duration > 0.0 { length / clip.duration } else { 0.0 },
            turn: (headings[last] - headings[0]).to_degrees(),
        }
    }
}

/// At each time, the spot on the ground that extracting root motion would follow, turned from the rest pose as the
/// body is. `None` if no one bone carries the body.
pub(crate) fn root_to_world(scene: &Scene, clip: &Clip, times: &[f64]) -> Option<Vec<DAffine3>> {
    let (trunk, rest_to_world) = (Trunk::of(scene).ok()?, scene.node_to_world(&scene.rest_pose()));
    let at_rest = DAffine3::from_translation(trunk.pivot(&rest_to_world).with_y(0.0));
    Some(trunk.path(scene, clip, times, &rest_to_world).0.into_iter().map(|step| step * at_rest).collect())
}

/// Puts a bone at the origin above the skeleton, unless there is a root. No node's transform or track changes.
pub(super) fn ensure_root(scene: &mut Scene) -> Result<Option<Diagnostic>> {
    let trunk = Trunk::of(scene)?;
    if trunk.root.is_some() {
        return Ok(None);
    }
    let is_bone = scene.bone_mask();
    let is_carried = |&node: &NodeId| is_bone[node] || scene.nodes[node].rest.translation.length() > 1e-4;
    let top = scene.ancestors(trunk.hips).filter(is_carried).last().unwrap_or(trunk.hips);
    let name = scene.unused_node_name("root");
    let root = bones::append(scene, &name, scene.nodes[top].parent, Transform::IDENTITY, trunk.hips);
    scene.nodes[top].parent = Some(root);
    let message = format!("the bone `{name}` is added above `{}` to take the root motion", scene.nodes[top].name);
    scene.select_nodes(&(0..top).chain([root]).chain(top..root).collect::<Vec<_>>());
    Ok(Some(Diagnostic::new("root-added", message)))
}
