//! Spring bones and their colliders.

use glam::{Affine3A, DAffine3, Vec3};
use sinew_formats::springs::{self as native, Link, Settings, Shape};

use super::edit::retain_marked;
use super::{Json, NodeId, Scene};
use crate::diagnostic::{Diagnostic, listed};

/// In metres: the bone that VRM 0.x gives a joint with no child.
const LEAF_LENGTH: f32 = 0.07;

/// What the source file has on an item beyond what is understood, such as its `extras` and `extensions`.
pub type Carried = serde_json::Map<String, Json>;

/// All that swings in a scene, and what it collides with.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Springs {
    pub springs: Vec<Spring>,
    pub groups: Vec<ColliderGroup>,
    pub colliders: Vec<Collider>,
}

/// Joints that swing, in one chain or in several. Fields mean what they do [at run time](native::Spring).
#[derive(Clone, Debug, PartialEq)]
pub struct Spring {
    pub name: String,
    /// Each chain from its top down, so that a joint that is another's tail follows it.
    pub joints: Vec<SpringJoint>,
    pub center: Option<NodeId>,
    /// Indices into [`Springs::groups`].
    pub groups: Vec<usize>,
    pub air_drag: f32,
    /// Between nodes.
    pub links: Vec<Link>,
    pub carried: Carried,
}

/// One node of a spring.
#[derive(Clone, Debug, PartialEq)]
pub struct SpringJoint {
    pub node: NodeId,
    pub tail: Tail,
    pub settings: Settings,
    pub carried: Carried,
}

/// The far end of a joint's bone.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tail {
    /// Another node, usually its child.
    Node(NodeId),
    /// A point in the joint's space.
    Offset(Vec3),
    /// As VRM 0.x has it for a node with no child: 7 cm on, the way from its parent.
    Leaf,
    /// The joint only ends a chain, and does not swing.
    None,
}

/// Colliders that springs name together.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ColliderGroup {
    pub name: String,
    /// Indices into [`Springs::colliders`].
    pub colliders: Vec<usize>,
    pub carried: Carried,
}

/// A shape that moves with a node.
#[derive(Clone, Debug, PartialEq)]
pub struct Collider {
    pub node: NodeId,
    /// Points are in the node's space. A radius is in metres, whatever the node's scale.
    pub shape: Shape,
    /// For programs that know only solid spheres and capsules.
    pub fallback: Option<Shape>,
    pub carried: Carried,
}

impl Spring {
    /// As VRM has it: with no links, and all its drag against the air.
    pub fn new(name: impl Into<String>, joints: Vec<SpringJoint>) -> Self {
        let (groups, links, carried) = Default::default();
        Self { name: name.into(), joints, center: None, groups, air_drag: 1.0, links, carried }
    }

    /// The nodes that it rotates.
    pub fn swinging(&self) -> impl Iterator<Item = NodeId> {
        self.joints.iter().filter(|joint| joint.tail != Tail::None).map(|joint| joint.node)
    }

    /// Its joints, their tails and its center.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        let tails = self.joints.iter().filter_map(|it| if let Tail::Node(tail) = it.tail { Some(tail) } else { None });
        self.joints.iter().map(|joint| joint.node).chain(tails).chain(self.center)
    }

    /// Gives its nodes new numbers, and drops the joints and links that get none. A tail that gets none is
    /// [`Tail::None`].
    pub fn renumber(&mut self, new_id: &dyn Fn(NodeId) -> Option<NodeId>) {
        self.joints.retain_mut(|joint| {
            if let Tail::Node(tail) = joint.tail {
                joint.tail = new_id(tail).map_or(Tail::None, Tail::Node);
            }
            new_id(joint.node).map(|node| joint.node = node).is_some()
        });
        self.links.retain_mut(|it| it.joints.iter_mut().all(|node| new_id(*node).map(|new| *node = new).is_some()));
        self.center = self.center.and_then(new_id);
    }

    /// For a model that is `factor` times as large, and swings through the same angles.
    pub fn scale_settings(&mut self, factor: f32) {
        for Settings { stiffness, gravity, radius, .. } in self.joints.iter_mut().map(|joint| &mut joint.settings) {
            [stiffness, gravity, radius].into_iter().for_each(|length| *length *= factor);
        }
        self.links.iter_mut().for_each(|link| link.radius *= factor);
    }
}

impl SpringJoint {
    pub fn new(node: NodeId, tail: Tail, settings: Settings) -> Self {
        Self { node, tail, settings, carried: Carried::new() }
    }
}

impl Collider {
    pub fn new(node: NodeId, shape: Shape) -> Self {
        Self { node, shape, fallback: None, carried: Carried::new() }
    }

    /// Moves its shapes to another space.
    pub fn transform(&mut self, old_to_new: Affine3A, radius_factor: f32) {
        for shape in std::iter::once(&mut self.shape).chain(&mut self.fallback) {
            *shape = shape.transformed(old_to_new, radius_factor);
        }
    }
}

impl Springs {
    /// Whether any node swings.
    pub fn swing(&self) -> bool {
        self.springs.iter().any(|spring| spring.swinging().next().is_some())
    }

    /// Every node that a spring or a collider names.
    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        self.springs.iter().flat_map(Spring::nodes).chain(self.colliders.iter().map(|collider| collider.node))
    }

    /// The indices of a spring's colliders.
    pub fn colliders_of<'a>(&'a self, spring: &'a Spring) -> impl Iterator<Item = usize> + 'a {
        spring.groups.iter().flat_map(|&group| &self.groups[group].colliders).copied()
    }

    /// Adds others on the same nodes.
    pub fn append(&mut self, mut others: Self) {
        others.springs.iter_mut().flat_map(|it| &mut it.groups).for_each(|group| *group += self.groups.len());
        others.groups.iter_mut().flat_map(|it| &mut it.colliders).for_each(|index| *index += self.colliders.len());
        self.springs.append(&mut others.springs);
        self.groups.append(&mut others.groups);
        self.colliders.append(&mut others.colliders);
    }

    /// Keeps the springs that `keep` picks, as it leaves them. What only the others collided with goes too.
    pub fn retain(&mut self, keep: impl FnMut(&mut Spring) -> bool) {
        let before = self.in_use();
        self.springs.retain_mut(keep);
        let after = self.in_use();
        let [groups, colliders] =
            [0, 1].map(|list| Vec::from_iter(before[list].iter().zip(&after[list]).map(|(&was, &is)| is || !was)));
        self.retain_groups(&groups);
        self.retain_colliders(&colliders);
    }

    /// Keeps the marked groups.
    pub fn retain_groups(&mut self, keep: &[bool]) {
        let new_index = retain_marked(&mut self.groups, keep);
        self.springs.iter_mut().for_each(|it| it.groups = it.groups.iter().filter_map(|&old| new_index[old]).collect());
    }

    /// Keeps the marked colliders.
    pub fn retain_colliders(&mut self, keep: &[bool]) {
        let new_index = retain_marked(&mut self.colliders, keep);
        for group in &mut self.groups {
            group.colliders = group.colliders.iter().filter_map(|&old| new_index[old]).collect();
        }
    }

    /// For each group and for each collider, whether a spring names it.
    pub fn in_use(&self) -> [Vec<bool>; 2] {
        let (mut groups, mut colliders) = (vec![false; self.groups.len()], vec![false; self.colliders.len()]);
        self.springs.iter().flat_map(|spring| &spring.groups).for_each(|&group| groups[group] = true);
        let used = self.groups.iter().zip(&groups).filter(|(_, is_used)| **is_used);
        used.flat_map(|(group, _)| &group.colliders).for_each(|&collider| colliders[collider] = true);
        [groups, colliders]
    }

    /// Multiplies the points in each node's space by a factor for that node.
    pub(super) fn scale_offsets(&mut self, factor_of: &dyn Fn(NodeId) -> f32, radius_factor: f32) {
        for joint in self.springs.iter_mut().flat_map(|spring| &mut spring.joints) {
            if let Tail::Offset(offset) = &mut joint.tail {
                *offset *= factor_of(joint.node);
            }
        }
        for collider in &mut self.colliders {
            collider.transform(Affine3A::from_scale(Vec3::splat(factor_of(collider.node))), radius_factor);
        }
    }
}

#[doc(hidden)]
impl Scene {
    /// The far end of a joint's bone at rest, in its own space. `None` if it does not swing.
    pub fn tail_offset(&self, joint: &SpringJoint) -> Option<Vec3> {
        match joint.tail {
            Tail::Node(tail) => {
                let up_to_joint = |from: NodeId| {
                    let between = self.lineage(from).take_while(|&node| node != joint.node);
                    between.fold(DAffine3::IDENTITY, |below, node| self.nodes[node].rest.to_daffine() * below)
                };
                // A tail that is not below the joint reaches the world instead, and comes back from there.
                let is_below = self.lineage(tail).any(|node| node == joint.node);
                let joint_to_world = self.lineage(joint.node).filter(|_| !is_below).map(|it| self.nodes[it].rest);
                let joint_to_world = joint_to_world.fold(DAffine3::IDENTITY, |below, rest| rest.to_daffine() * below);
                Some((joint_to_world.inverse() * up_to_joint(tail)).translation.as_vec3()).filter(|it| it.is_finite())
            }
            Tail::Offset(offset) => Some(offset),
            Tail::Leaf => {
                let rest = self.nodes[joint.node].rest;
                Some((rest.rotation.inverse() * rest.translation).normalize_or_zero() * LEAF_LENGTH)
            }
            Tail::None => None,
        }
    }

    /// A spring's name, or else its first joint's.
    pub fn spring_label(&self, spring: &Spring) -> String {
        let first = spring.joints.first().filter(|_| spring.name.is_empty());
        first.map_or_else(|| spring.name.clone(), |joint| self.node_label(joint.node))
    }

    /// Some of the springs as the runtime takes them. `joint_of` numbers their nodes and those of their colliders.
    pub fn runtime_springs(&self, springs: &[&Spring], joint_of: &dyn Fn(NodeId) -> usize) -> native::Springs {
        let (mut all, mut new_index) = (native::Springs::default(), vec![None; self.springs.colliders.len()]);
        for spring in springs {
            let colliders = self.springs.colliders_of(spring).map(|old| {
                *new_index[old].get_or_insert_with(|| {
                    let Collider { node, shape, .. } = self.springs.colliders[old];
                    all.colliders.push(native::Collider { joint: joint_of(node), shape });
                    all.colliders.len() - 1
                })
            });
            let joints = spring.joints.iter().filter_map(|it| {
                Some(native::SpringJoint {
                    tail: self.tail_offset(it)?,
                    joint: joint_of(it.node),
                    settings: it.settings,
                })
            });
            let spring = native::Spring {
                name: spring.name.clone(),
                center: spring.center.map(joint_of),
                air_drag: spring.air_drag,
                colliders: colliders.collect(),
                joints: joints.collect(),
                links: spring.links.iter().map(|it| Link { joints: it.joints.map(joint_of), ..*it }).collect(),
            };
            all.springs.push(spring);
        }
        all
    }

    /// Warns of extensions on some springs and their colliders, such as limits on angles, which only VRM can hold.
    pub fn unsimulated_spring_data(&self, springs: &[&Spring]) -> Option<Diagnostic> {
        let carried = springs.iter().flat_map(|spring| {
            let colliders = self.springs.colliders_of(spring).map(|it| &self.springs.colliders[it].carried);
            spring.joints.iter().map(|joint| &joint.carried).chain([&spring.carried]).chain(colliders)
        });
        let extensions = carried.filter_map(|it| it.get("extensions")?.as_object()).flat_map(Carried::keys);
        let names = std::collections::BTreeSet::from_iter(extensions);
        let message = format!("the springs swing without their extensions {}", listed(&names));
        (!names.is_empty()).then(|| Diagnostic::new("spring-extensions-ignored", message))
    }

    /// Follows a renumbering of the nodes, before it is made. A spring goes with the last of its joints.
    pub(super) fn renumber_springs(&mut self, new_id: &[Option<NodeId>]) {
        let mut all = std::mem::take(&mut self.springs);
        all.retain(|spring| {
            for joint in &mut spring.joints {
                if matches!(joint.tail, Tail::Node(tail) if new_id[tail].is_none()) {
                    joint.tail = self.tail_offset(joint).map_or(Tail::None, Tail::Offset);
                }
            }
            let was_empty = spring.joints.is_empty();
            spring.renumber(&|node| new_id[node]);
            was_empty || !spring.joints.is_empty()
        });
        let renumbered = all.colliders.iter_mut().map(|it| new_id[it.node].map(|node| it.node = node).is_some());
        let keep: Vec<_> = renumbered.collect();
        all.retain_colliders(&keep);
        self.springs = all;
    }
}
