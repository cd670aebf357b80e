//! What rebinding needs to know of the body, measured before anything is added to it.

use glam::{DAffine3, DVec3};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, listed};
use sinew_core::model::{NodeId, Role, Scene, Side};
use sinew_rig::matching::Rig;

/// In metres. It keeps tolerances above zero for a skeleton whose joints all coincide.
const MIN_SIZE: f64 = 1e-3;

pub(super) struct BodySkeleton {
    /// Per node, in the bind pose.
    pub(super) node_to_world: Vec<DAffine3>,
    /// The longest side of its bones' bounding box, in metres. Tolerances are fractions of this.
    pub(super) size: f64,
    pub(super) bones: Vec<NodeId>,
    /// Per node: whether it lies between the root and the head or a limb. Rest poses differ little in these.
    pub(super) is_trunk: Vec<bool>,
    /// Per node: whether it is in the trunk or starts a limb, so that its position is alike in every rest pose.
    pub(super) is_landmark: Vec<bool>,
    /// The left and the right joint at which the arms start, and those of the legs.
    pub(super) limb_roots: Vec<[NodeId; 2]>,
    roles: Vec<(Role, NodeId)>,
}

impl BodySkeleton {
    pub(super) fn measure(scene: &Scene) -> Result<Warned<Self>> {
        let bones: Vec<_> =
            scene.bone_mask().into_iter().enumerate().filter_map(|(id, bone)| bone.then_some(id)).collect();
        if bones.is_empty() {
            return Err(Error::new("body-has-no-bones", "the body has no skeleton")
                .help("name the rigged body first and the outfits after it"));
        }
        let node_to_world = scene.bind_pose_to_world();
        let origins = bones.iter().map(|&bone| node_to_world[bone].translation);
        let extent = origins.clone().fold(DVec3::MIN, DVec3::max) - origins.fold(DVec3::MAX, DVec3::min);

        let Rig { skeleton, humanoid } = Rig::of(scene);
        let warning = skeleton.others.choice("body")?;
        let limbs = Side::BOTH.into_iter().flat_map(|side| [Role::UpperArm(side), Role::UpperLeg(side)]);
        let limbs: Vec<_> = limbs.filter_map(|role| humanoid.get(role)).collect();
        let mut is_landmark = vec![limbs.is_empty(); scene.nodes.len()];
        for end in limbs.iter().copied().chain(humanoid.get(Role::Head)) {
            skeleton.ancestors(end).chain([end]).for_each(|node| is_landmark[node] = true);
        }
        let is_trunk =
            (0..scene.nodes.len()).map(|id| is_landmark[id] && !limbs.is_empty() && !limbs.contains(&id)).collect();
        let limb_roots = humanoid.both(Role::UpperArm).into_iter().chain(humanoid.both(Role::UpperLeg)).collect();
        let size = extent.max_element().max(MIN_SIZE);
        let roles = humanoid.roles().filter(|&(role, node)| role != Role::Root && node < scene.nodes.len()).collect();
        let value = Self { node_to_world, size, bones, is_trunk, is_landmark, limb_roots, roles };
        Ok(Warned { value, warnings: warning.into_iter().collect() })
    }

    /// Declares the body's roles if grafted bones would change them, as they can where only its shape shows them.
    pub(super) fn keep_roles(&self, dressed: &mut Scene) -> Option<Diagnostic> {
        let found = Rig::of(dressed).humanoid;
        let lost = self.roles.iter().filter(|&&(role, node)| found.get(role) != Some(node));
        let lost: Vec<_> = lost.map(|(role, _)| role.to_string()).collect();
        lost.first()?;
        self.roles.iter().for_each(|&(role, node)| dressed.nodes[node].role = Some(role));
        let message = format!(
            "with the outfits' own bones on it, the skeleton no longer shows which bones are {}",
            listed(&lost)
        );
        Some(Diagnostic::new("roles-hidden", message).help(
            "a build, a VRM and a packed rig keep the roles; for other files, retarget before dressing, or name the body's bones",
        ))
    }

    pub(super) fn origin(&self, node: NodeId) -> DVec3 {
        self.node_to_world[node].translation
    }

    /// The bone closest to a point, where a bone is the segment from its own origin to a child's.
    pub(super) fn nearest_bone(&self, scene: &Scene, point: DVec3) -> NodeId {
        let joints = self.bones.iter().map(|&bone| (bone, self.origin(bone).distance(point)));
        let segments = self.bones.iter().filter_map(|&child| {
            let bone = scene.nodes[child].parent.filter(|parent| self.bones.binary_search(parent).is_ok())?;
            let (start, along) = (self.origin(bone), self.origin(child) - self.origin(bone));
            let fraction = (point - start).dot(along) / along.length_squared();
            (0.0..1.0).contains(&fraction).then(|| (bone, point.distance(start + along * fraction)))
        });
        joints.chain(segments).min_by(|a, b| a.1.total_cmp(&b.1)).map_or(0, |(bone, _)| bone)
    }
}
