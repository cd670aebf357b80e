//! Where a mesh lies on a humanoid, as a coarse map that files with other poses, units and bone names agree on.
//!
//! The head is a sphere of cells, and the trunk and each bone of a limb a cylinder of them. A cell that some of the mesh
//! falls in keeps its mean distance from the bone, which tells an outer garment from an inner one.

use std::collections::BTreeMap;
use std::f64::consts::TAU;

use glam::DVec3;
use sinew_core::model::{NodeId, Role, Side};
use sinew_formats::names::without_namespace;
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::Skeleton;

/// A part of a humanoid's body. Those of the limbs have both sides.
#[doc(hidden)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Head,
    Hips,
    Chest,
    UpperArm,
    Forearm,
    Hand,
    Thigh,
    Shin,
    Foot,
}

/// The cells in each ring around a bone.
const AROUND: usize = 8;
/// For each region, its rings of cells on one side, and how many sides it has.
const RINGS: [(usize, usize); 9] = [(5, 1), (3, 1), (5, 1), (2, 2), (2, 2), (1, 2), (3, 2), (3, 2), (1, 2)];
/// In degrees above the head's joint, which is at its base: where its rings meet.
const HEAD_RING_ELEVATIONS: [f64; 4] = [5.0, 25.0, 45.0, 65.0];
/// From the hip joints at 0 to the neck at 1: where the trunk's rings start, and the height of each.
const TRUNK_START: f64 = -0.1;
const TRUNK_RING_HEIGHT: f64 = 0.13;
/// In rig sizes: the length of a bone whose end is not known, which is about a forearm's.
const DEFAULT_BONE_LENGTH: f64 = 0.15;
/// Points on each mesh, spread by area. A whole body gets about a dozen in each cell.
const SAMPLES: f64 = 4096.0;
/// Two exports of one mesh differ in area by less than this fraction, even in slightly different poses.
const SAME_AREA: f64 = 5e-3;
/// The R2 sequence's steps, which spread points evenly over a square.
const SAMPLE_STEPS: [f64; 2] = [0.754_877_666_246_692_7, 0.569_840_290_998_053_2];

impl Region {
    pub const ALL: [Self; 9] = [
        Self::Head,
        Self::Hips,
        Self::Chest,
        Self::UpperArm,
        Self::Forearm,
        Self::Hand,
        Self::Thigh,
        Self::Shin,
        Self::Foot,
    ];

    /// The left side's come first.
    fn cells(self) -> std::ops::Range<usize> {
        let before = |count: usize| RINGS[..count].iter().map(|(rings, sides)| rings * sides * AROUND).sum();
        before(self as usize)..before(self as usize + 1)
    }

    fn of(role: Role) -> Option<(Self, Side)> {
        Some(match role {
            Role::Head => (Self::Head, Side::Left),
            Role::Hips => (Self::Hips, Side::Left),
            Role::Spine | Role::Chest | Role::UpperChest | Role::Neck | Role::Shoulder(_) => (Self::Chest, Side::Left),
            Role::UpperArm(side) => (Self::UpperArm, side),
            Role::LowerArm(side) => (Self::Forearm, side),
            Role::Hand(side) => (Self::Hand, side),
            Role::UpperLeg(side) => (Self::Thigh, side),
            Role::LowerLeg(side) => (Self::Shin, side),
            Role::Foot(side) => (Self::Foot, side),
            _ => return None,
        })
    }

    /// The joints at its ends, with the one before it.
    fn joints(self, side: Side) -> [Option<Role>; 3] {
        let limbs = [Role::UpperArm, Role::LowerArm, Role::Hand, Role::UpperLeg, Role::LowerLeg, Role::Foot];
        let Some(at) = (self as usize).checked_sub(Self::UpperArm as usize) else {
            return [None, Some([Role::Head, Role::Hips, Role::Spine][self as usize]), None];
        };
        [(at % 3 > 0).then(|| at - 1), Some(at), (at % 3 < 2).then_some(at + 1)].map(|at| Some(limbs[at?](side)))
    }

    /// Where a rig has the start of it, on the left.
    pub fn position(self, rig: &Rig) -> Option<DVec3> {
        rig.humanoid.get(self.joints(Side::Left)[1]?).map(|joint| rig.skeleton.position(joint))
    }
}

/// Where one mesh lies, or several together.
#[doc(hidden)]
#[derive(Clone, Debug)]
pub struct Coverage {
    /// In metres from the bone, for each cell; 0 where it has nothing.
    radii: Vec<f32>,
    /// A bit for each cell that it is in, since `init` compares every part with every other.
    occupancy: Vec<u64>,
    /// In square metres, for each region.
    areas: [f64; 9],
}

impl Default for Coverage {
    fn default() -> Self {
        Self { radii: vec![0.0; Region::Foot.cells().end], occupancy: Vec::new(), areas: [0.0; 9] }
    }
}

impl Coverage {
    /// Of a mesh node of the map's rig. It is empty unless the mesh moves with a humanoid's bones.
    pub fn of(skeleton: &Skeleton, map: &BodyMap, node: NodeId) -> Self {
        let (scene, axes, mut coverage) = (skeleton.scene, &map.axes, Self::default());
        let points = scene.posed_vertices(node, &skeleton.reference, &skeleton.reference_to_world);
        let (mut triangles, mut first) = (Vec::new(), 0);
        for primitive in scene.nodes[node].mesh.iter().flat_map(|&mesh| &scene.meshes[mesh].primitives) {
            let carrier = |vertex: u32| {
                let weighted = scene.nodes[node].skin.zip(primitive.influences.of(vertex as usize).first());
                weighted.map_or(node, |(skin, strongest)| scene.skins[skin].joints[strongest.joint as usize])
            };
            for corners in primitive.triangles() {
                let [a, b, c] = corners.map(|corner| points[first + corner as usize]);
                let area = (b - a).cross(c - a).length() / 2.0;
                triangles.extend(area.is_normal().then(|| (area, [a, b, c], corners.map(carrier))));
            }
            first += primitive.positions.len();
        }
        let sample_area = triangles.iter().map(|(area, ..)| area).sum::<f64>() / SAMPLES;
        let (mut counts, mut due, mut sample) = (vec![0u32; coverage.radii.len()], 0.0, 0.0);
        for (area, [a, b, c], carriers) in triangles {
            due += area / sample_area;
            while sample < due.min(SAMPLES) {
                sample += 1.0;
                let [u, v] = SAMPLE_STEPS.map(|step| (sample * step).fract());
                let weights =
                    if u + v > 1.0 { DVec3::new(u + v - 1.0, 1.0 - u, 1.0 - v) } else { DVec3::new(1.0 - u - v, u, v) };
                let Some(axis) = &axes[carriers[weights.max_position()]] else { continue };
                let (region, cell, radius) = axis.locate(a * weights.x + b * weights.y + c * weights.z);
                coverage.areas[region as usize] += sample_area;
                coverage.radii[cell] += radius as f32;
                counts[cell] += 1;
            }
        }
        coverage.radii.iter_mut().zip(counts).for_each(|(sum, count)| *sum /= count.max(1) as f32);
        coverage.with_occupancy()
    }

    fn with_occupancy(self) -> Self {
        let bits = |cells: &[f32]| cells.iter().fold(0, |bits, &radius| bits << 1 | u64::from(radius > 0.0));
        Self { occupancy: self.radii.chunks(u64::BITS as usize).map(bits).collect(), ..self }
    }

    fn shared_cells(&self, other: &Self) -> usize {
        self.occupancy.iter().zip(&other.occupancy).map(|(own, other)| (own & other).count_ones() as usize).sum()
    }

    /// Of several meshes together. The outermost counts in each cell.
    pub fn union(all: &mut dyn Iterator<Item = &Self>) -> Self {
        all.fold(Self::default(), |mut sum, more| {
            sum.radii.iter_mut().zip(&more.radii).for_each(|(radius, other)| *radius = radius.max(*other));
            sum.areas.iter_mut().zip(more.areas).for_each(|(area, other)| *area += other);
            sum
        })
        .with_occupancy()
    }

    /// In square metres.
    pub fn area(&self, regions: &[Region]) -> f64 {
        regions.iter().map(|&region| self.areas[region as usize]).sum()
    }

    /// Whether their areas are as alike as those of two exports of one mesh.
    pub fn has_area_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|it| it.area(&Region::ALL));
        (own - theirs).abs() < SAME_AREA * own
    }

    /// The fraction of its area that is in these regions.
    pub fn fraction_in(&self, regions: &[Region]) -> f64 {
        self.area(regions) / self.area(&Region::ALL).max(f64::MIN_POSITIVE)
    }

    /// The fraction of a region's cells that it is in.
    pub fn covers(&self, region: Region) -> f64 {
        filled(&self.radii[region.cells()]) as f64 / region.cells().len() as f64
    }

    pub fn cell_count(&self) -> usize {
        self.shared_cells(self)
    }

    /// The side that it is on, if it is on one side's limbs and not the other's.
    pub fn side(&self) -> Option<Side> {
        let has = |side: Side| {
            let mut limbs = Region::ALL[Region::UpperArm as usize..].iter().map(|region| &self.radii[region.cells()]);
            limbs.any(|both| both.chunks(both.len() / 2).nth(side as usize).is_some_and(|own| filled(own) > 0))
        };
        Side::BOTH.into_iter().find(|&side| has(side) && !has(side.opposite()))
    }

    /// How many cells both are in, and in how many of those this is further from the bone.
    pub fn shared_and_outside(&self, other: &Self) -> (usize, usize) {
        let shared = self.radii.iter().zip(&other.radii).filter(|(own, other)| **own > 0.0 && **other > 0.0);
        shared.fold((0, 0), |(all, outside), (own, other)| (all + 1, outside + usize::from(own > other)))
    }

    /// The fraction of the smaller one's cells that the other is in too.
    pub fn overlap(&self, other: &Self) -> f64 {
        self.shared_cells(other) as f64 / self.cell_count().min(other.cell_count()).max(1) as f64
    }

    /// The intersection of their cells over the union.
    pub fn similarity(&self, other: &Self) -> f64 {
        let shared = self.shared_cells(other);
        shared as f64 / (self.cell_count() + other.cell_count() - shared).max(1) as f64
    }
}

fn filled(radii: &[f32]) -> usize {
    radii.iter().filter(|&&radius| radius > 0.0).count()
}

/// The region that each node of a scene moves with.
#[doc(hidden)]
pub struct BodyMap {
    axes: Vec<Option<Axis>>,
    /// The bones that have one, by their names without namespaces, each with its position.
    bones: BTreeMap<String, (Axis, DVec3)>,
}

impl BodyMap {
    pub fn of(rig: &Rig) -> Self {
        let mut own = vec![None; rig.skeleton.parent.len()];
        rig.humanoid
            .roles()
            .for_each(|(role, joint)| own[joint] = Region::of(role).map(|it| Axis::new(rig, it, joint)));
        Self::inheriting(&rig.skeleton, &own)
    }

    /// For a file that has too few of this rig's bones for their roles to be found, such as a head on its one bone.
    pub fn lent_to(&self, skeleton: &Skeleton) -> Self {
        let mut own = vec![None; skeleton.parent.len()];
        for bone in skeleton.bones().filter(|&bone| !skeleton.is_stand_in(bone)) {
            let namesake = self.bones.get(without_namespace(skeleton.name(bone)));
            own[bone] = namesake.map(|&(axis, at)| Axis { start: axis.start + skeleton.position(bone) - at, ..axis });
        }
        Self::inheriting(skeleton, &own)
    }

    fn inheriting(skeleton: &Skeleton, own: &[Option<Axis>]) -> Self {
        let carriers = skeleton.carriers();
        let inherited = |node| {
            std::iter::successors(Some(node), |&it: &NodeId| carriers[it]).take(carriers.len()).find_map(|it| own[it])
        };
        let axes: Vec<_> = (0..skeleton.scene.nodes.len()).map(inherited).collect();
        let named = |bone: NodeId| {
            let axis = (*axes.get(bone)?)?;
            Some((without_namespace(skeleton.name(bone)).to_owned(), (axis, skeleton.position(bone))))
        };
        Self { bones: skeleton.bones().filter_map(named).collect(), axes }
    }
}

/// The line that a region's cells lie around.
#[derive(Clone, Copy)]
struct Axis {
    region: Region,
    side: Side,
    start: DVec3,
    /// From its start to its end.
    span: DVec3,
}

impl Axis {
    fn new(Rig { skeleton, humanoid }: &Rig, (region, side): (Region, Side), joint: NodeId) -> Self {
        let position = |role: Role| humanoid.get(role).map(|joint| skeleton.position(joint));
        let (own, length) = (skeleton.position(joint), DEFAULT_BONE_LENGTH * skeleton.size);
        let (start, span) = match region {
            Region::Head => (own, None),
            Region::Hips | Region::Chest => {
                let hip_joints = humanoid.both(Role::UpperLeg).map(|both| skeleton.midpoint(both));
                let start = hip_joints.or(position(Role::Hips)).unwrap_or(own);
                (start, position(Role::Neck).or(position(Role::Head)).map(|top| top - start))
            }
            _ => {
                let [before, _, end] = region.joints(side).map(|role| position(role?));
                (own, end.map(|end| end - own).or(before.map(|before| own - before)))
            }
        };
        Self { region, side, start, span: span.filter(|span| span.length().is_normal()).unwrap_or(DVec3::Y * length) }
    }

    /// A point's region, its cell, and its distance from the bone.
    fn locate(&self, point: DVec3) -> (Region, usize, f64) {
        let (offset, direction) = (point - self.start, self.span.normalize_or(DVec3::Y));
        let (along, across) = (offset.dot(direction), offset.reject_from_normalized(direction));
        let forward = DVec3::Z.reject_from_normalized(direction).normalize_or(DVec3::Y);
        let turns = across.dot(direction.cross(forward)).atan2(across.dot(forward)) / TAU + 0.5;
        let fraction = along / self.span.length();
        let (region, ring, radius) = match self.region {
            Region::Head => {
                let elevation = along.atan2(across.length()).to_degrees();
                (Region::Head, HEAD_RING_ELEVATIONS.partition_point(|&it| it < elevation), offset.length())
            }
            Region::Hips | Region::Chest => {
                let ring = ((fraction - TRUNK_START) / TRUNK_RING_HEIGHT) as usize;
                let in_chest = ring.checked_sub(RINGS[Region::Hips as usize].0);
                (in_chest.map_or(Region::Hips, |_| Region::Chest), in_chest.unwrap_or(ring), across.length())
            }
            limb => (limb, (fraction * RINGS[limb as usize].0 as f64) as usize, across.length()),
        };
        let rings = RINGS[region as usize].0;
        let ring = self.side as usize * rings + ring.min(rings - 1);
        (region, region.cells().start + ring * AROUND + (turns * AROUND as f64) as usize % AROUND, radius)
    }
}
