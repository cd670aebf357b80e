//! The regions of a body that change their proportions as one: the trunk, the head, each limb's segments and its end.
//!
//! Rigs agree on where these begin and end, and not on the bones inside them.

use glam::DVec3;
use sinew_core::model::{Finger, NodeId, Role, Scene, Side};
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::parents_first;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum RegionKind {
    Trunk,
    /// A segment of a limb, a clavicle, a neck, or a bone of a creature.
    Limb,
    /// A hand. If it has fingers, it is measured as a limb that ends at their knuckles.
    Hand,
    Head,
    Foot,
}

pub(crate) struct Region {
    pub(crate) kind: RegionKind,
    /// Its axis starts at the mean of these joints.
    pub(crate) starts: Vec<NodeId>,
    /// And ends at the mean of these. With none, only its surface shows its length.
    pub(crate) ends: Vec<NodeId>,
}

pub(crate) struct Regions {
    pub(crate) all: Vec<Region>,
    /// Per node.
    region_of: Vec<Option<usize>>,
    /// Per node: whether it is in a finger, and so off its region's axis.
    is_finger: Vec<bool>,
    /// Per node, in the bind pose.
    pub(crate) positions: Vec<DVec3>,
}

impl Regions {
    pub(crate) fn of(scene: &Scene) -> Self {
        let (mut rig, count) = (Rig::of(scene), scene.nodes.len());
        let positions = scene.bind_pose_to_world().iter().map(|matrix| matrix.translation).collect();
        let mut regions =
            Self { all: Vec::new(), region_of: vec![None; count], is_finger: vec![false; count], positions };
        match rig.humanoid.get(Role::Hips).filter(|_| rig.humanoid.has_limb_roots()) {
            Some(hips) => {
                rig.attach_followers(hips, &vec![false; count]);
                regions.add_humanoid(&rig);
            }
            None => regions.add_bones(scene),
        }
        let carriers = rig.skeleton.carriers();
        for node in parents_first(&carriers).into_iter().filter(|&node| node < count) {
            let mut above = std::iter::successors(carriers[node], |&it| carriers[it]);
            if let (None, Some(parent)) = (regions.region_of[node], above.find(|&it| it < count)) {
                (regions.region_of[node], regions.is_finger[node]) =
                    (regions.region_of[parent], regions.is_finger[parent]);
            }
        }
        regions
    }

    fn add_humanoid(&mut self, Rig { humanoid, .. }: &Rig) {
        let count = self.positions.len();
        let nodes =
            |roles: &[Role]| Vec::from_iter(roles.iter().filter_map(|&it| humanoid.get(it).filter(|&it| it < count)));
        let both = |role: fn(Side) -> Role| nodes(&Side::BOTH.map(role));
        let spine = nodes(&[Role::Hips, Role::Spine, Role::Chest, Role::UpperChest]);
        self.add(RegionKind::Trunk, &spine, both(Role::UpperLeg), both(Role::UpperArm));

        let mut add = |kind, start: Role, ends: &[Role]| {
            let start = nodes(&[start]);
            self.add(kind, &start.clone(), start, nodes(ends));
        };
        add(RegionKind::Limb, Role::Neck, &[Role::Head]);
        add(RegionKind::Head, Role::Head, &[]);
        for side in Side::BOTH {
            add(RegionKind::Limb, Role::UpperLeg(side), &[Role::LowerLeg(side)]);
            add(RegionKind::Limb, Role::LowerLeg(side), &[Role::Foot(side)]);
            add(RegionKind::Foot, Role::Foot(side), &[]);
            add(RegionKind::Limb, Role::Shoulder(side), &[Role::UpperArm(side)]);
            add(RegionKind::Limb, Role::UpperArm(side), &[Role::LowerArm(side)]);
            add(RegionKind::Limb, Role::LowerArm(side), &[Role::Hand(side)]);
        }
        for side in Side::BOTH {
            let (hand, knuckles) = (nodes(&[Role::Hand(side)]), Finger::ALL.map(|it| Role::Finger(side, it, 0)));
            if !hand.is_empty() {
                self.add(RegionKind::Hand, &hand, hand.clone(), nodes(&knuckles[1..]));
                for knuckle in nodes(&knuckles) {
                    (self.region_of[knuckle], self.is_finger[knuckle]) = (Some(self.all.len() - 1), true);
                }
            }
        }
    }

    fn add_bones(&mut self, scene: &Scene) {
        let (is_bone, children) = (scene.bone_mask(), scene.children());
        for bone in (0..is_bone.len()).filter(|&node| is_bone[node]) {
            let ends: Vec<_> = children[bone].iter().copied().filter(|&child| is_bone[child]).collect();
            if !ends.is_empty() {
                self.add(RegionKind::Limb, &[bone], vec![bone], ends);
            }
        }
    }

    fn add(&mut self, kind: RegionKind, members: &[NodeId], starts: Vec<NodeId>, ends: Vec<NodeId>) {
        if !members.is_empty() && !starts.is_empty() {
            members.iter().for_each(|&node| self.region_of[node] = Some(self.all.len()));
            self.all.push(Region { kind, starts, ends });
        }
    }

    /// `node` may have been added to `scene` since, and is then in the region of the bone that it hangs from.
    pub(crate) fn holding(&self, scene: &Scene, node: NodeId) -> Option<usize> {
        scene.lineage(node).find_map(|it| self.region_of.get(it).copied())?
    }

    pub(super) fn of_bone(&self, node: NodeId) -> Option<usize> {
        self.region_of[node]
    }

    pub(super) fn is_finger(&self, node: NodeId) -> bool {
        self.is_finger[node]
    }

    /// The closest point on a region's axis.
    pub(crate) fn closest_on_axis(&self, region: usize, at: DVec3) -> DVec3 {
        let [start, end] = self.axis(region);
        start.lerp(
            end,
            ((at - start).dot(end - start) / start.distance_squared(end).max(f64::MIN_POSITIVE)).clamp(0.0, 1.0),
        )
    }

    /// The two ends of a region's axis, which are one point if it has no length of its own.
    pub(crate) fn axis(&self, region: usize) -> [DVec3; 2] {
        let Region { starts, ends, .. } = &self.all[region];
        let mean = |nodes: &[NodeId]| nodes.iter().map(|&it| self.positions[it]).sum::<DVec3>() / nodes.len() as f64;
        [mean(starts), mean(if ends.is_empty() { starts } else { ends })]
    }
}
