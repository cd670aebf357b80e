use std::fmt::{self, Write};

use glam::{DAffine3, DQuat, EulerRot, Quat, Vec3};
use serde::Serialize;
use sinew_core::diagnostic::printable;
use sinew_core::geometry::scale::axis_lengths;
use sinew_core::model::{Scene, Transform};
use sinew_rig::matching::find_roles;

/// The text rounds translations and scales to thousandths, and angles to whole degrees.
const STEPS_PER_UNIT: f32 = 1e3;
/// In degrees. A smaller rotation would be printed as zeros, so it is left out.
const HALF_ANGLE_STEP: f32 = 0.5;

/// A scene's bones and the nodes above them; every node, if it has no bones. As text, it is a tree.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Skeleton {
    /// Parents first.
    pub joints: Vec<Joint>,
}

/// One joint of a [`Skeleton`].
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Joint {
    /// Its name in the file.
    pub name: String,
    /// An index into [`Skeleton::joints`].
    pub parent: Option<usize>,
    /// False for a node that only holds bones.
    pub is_bone: bool,
    /// Its humanoid role, if one was found.
    pub role: Option<String>,
    /// In the file's default pose, relative to its parent.
    pub rest: Placement,
    /// In the bind pose, relative to its parent. `None` if no skin has it.
    pub bind: Option<Placement>,
    /// How many vertices have some weight on it.
    pub vertices: usize,
}

/// A transform, with where it puts the joint in the world.
#[derive(Clone, Copy, Debug, Serialize)]
#[non_exhaustive]
pub struct Placement {
    /// In the parent's units, which are metres unless something above the joint is scaled.
    pub translation: [f32; 3],
    /// The same in metres, along the parent's axes.
    pub translation_metres: [f32; 3],
    /// A quaternion: x, y, z, w.
    pub rotation: [f32; 4],
    /// Along the joint's own axes.
    pub scale: [f32; 3],
    /// In metres.
    pub world_position: [f32; 3],
}

impl Placement {
    fn new(local: Transform, parent_to_world: DAffine3, node_to_world: DAffine3) -> Self {
        Self {
            translation: local.translation.into(),
            translation_metres: (local.translation.as_dvec3() * axis_lengths(parent_to_world)).as_vec3().into(),
            rotation: local.rotation.into(),
            scale: local.scale.into(),
            world_position: node_to_world.translation.as_vec3().into(),
        }
    }
}

impl Skeleton {
    /// Describes a scene's skeleton.
    pub fn of(scene: &Scene) -> Self {
        let is_bone = scene.bone_mask();
        let mut is_listed = if is_bone.contains(&true) { is_bone.clone() } else { vec![true; is_bone.len()] };
        scene.mark_ancestors(&mut is_listed);
        let listed: Vec<_> = (0..scene.nodes.len()).filter(|&id| is_listed[id]).collect();

        let (at_rest, bound, vertices) =
            (scene.node_to_world(&scene.rest_pose()), scene.bound_to_world(), scene.weighted_vertex_counts());
        let at_bind = scene.complete_pose(&bound);
        let roles: std::collections::BTreeMap<_, _> =
            find_roles(scene).into_iter().map(|(role, id)| (id, role)).collect();
        let joints = listed.iter().map(|&id| {
            let node = &scene.nodes[id];
            let [parent_at_rest, parent_at_bind] =
                [&at_rest, &at_bind].map(|pose| node.parent.map_or(DAffine3::IDENTITY, |parent| pose[parent]));
            Joint {
                name: node.name.clone(),
                parent: node.parent.and_then(|parent| listed.binary_search(&parent).ok()),
                is_bone: is_bone[id],
                role: roles.get(&id).map(ToString::to_string),
                rest: Placement::new(node.rest, parent_at_rest, at_rest[id]),
                bind: bound[id].map(|to_world| {
                    Placement::new(
                        Transform::from_daffine(parent_at_bind.inverse() * to_world),
                        parent_at_bind,
                        to_world,
                    )
                }),
                vertices: vertices[id],
            }
        });
        Self { joints: joints.collect() }
    }

    /// The skeleton as a Graphviz graph.
    pub fn to_dot(&self) -> String {
        let mut dot = "digraph skeleton {\n  rankdir=LR;\n  node [shape=box];\n".to_owned();
        for (index, joint) in self.joints.iter().enumerate() {
            // Graphviz reads backslash escapes and HTML entities even inside quotes.
            let name = printable(&joint.name).replace('\\', "\\\\").replace('"', "\\\"").replace('&', "&amp;");
            let details: String = joint.details().iter().map(|detail| format!("\\n{detail}")).collect();
            let style = if joint.is_bone { "" } else { ", style=dashed" };
            _ = writeln!(dot, "  n{index} [label=\"{name}{details}\"{style}];");
            if let Some(parent) = joint.parent {
                _ = writeln!(dot, "  n{parent} -> n{index};");
            }
        }
        dot + "}\n"
    }
}

impl Joint {
    fn details(&self) -> Vec<String> {
        let bind = self.bind.map(|bind| bind.to_string()).filter(|bind| *bind != self.rest.to_string());
        let parts = [
            self.role.as_ref().map(|role| format!("[{role}]")),
            (self.vertices > 0).then(|| format!("{} vertices", self.vertices)),
            Some(format!("rest {}", self.rest)),
            bind.map(|bind| format!("bind {bind}")),
        ];
        parts.into_iter().flatten().collect()
    }
}

impl fmt::Display for Placement {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let rounded = |vector: Vec3, steps: f32| {
            // Adding zero makes −0 into 0.
            let [x, y, z] = ((vector * steps).round() / steps + 0.0).to_array();
            format!("({x} {y} {z})")
        };
        write!(out, "t{}", rounded(self.translation_metres.into(), STEPS_PER_UNIT))?;
        let rotation = Quat::from_array(self.rotation).as_dquat().normalize();
        if rotation.angle_between(DQuat::IDENTITY) > f64::from(HALF_ANGLE_STEP).to_radians() {
            let (z, y, x) = rotation.to_euler(EulerRot::ZYX);
            // −180° and 180° are one rotation, and are printed alike.
            let degrees = [x, y, z]
                .map(|angle| angle.to_degrees() as f32)
                .map(|d| if d < HALF_ANGLE_STEP - 180.0 { 180.0 } else { d });
            write!(out, " r{}", rounded(degrees.into(), 1.0))?;
        }
        if !Vec3::from(self.scale).abs_diff_eq(Vec3::ONE, 0.5 / STEPS_PER_UNIT) {
            write!(out, " s{}", rounded(self.scale.into(), STEPS_PER_UNIT))?;
        }
        Ok(())
    }
}

impl fmt::Display for Skeleton {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut children = vec![Vec::new(); self.joints.len()];
        let mut waiting = Vec::new();
        for (index, joint) in self.joints.iter().enumerate().rev() {
            match joint.parent {
                Some(parent) => children[parent].push(index),
                None => waiting.push((index, String::new(), "", "")),
            }
        }
        while let Some((index, indent, branch, below)) = waiting.pop() {
            let joint = &self.joints[index];
            writeln!(out, "{indent}{branch}{}  {}", printable(&joint.name), joint.details().join("  "))?;
            // Children are listed last first, which is the order that the stack needs.
            waiting.extend(children[index].iter().enumerate().map(|(from_end, &child)| {
                let (branch, next_below) = if from_end == 0 { ("└─", "  ") } else { ("├─", "│ ") };
                (child, format!("{indent}{below}"), branch, next_below)
            }));
        }
        Ok(())
    }
}
