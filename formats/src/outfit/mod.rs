//! The skins that one character wears.

mod part;

use glam::{Affine3A, Vec3, Vec3A};
pub use part::Part;

use crate::error::Result;
use crate::rig::{Joint, RigId};
use crate::skin::{Correction, Cover, Primitive, Stream};
use crate::springs::{Simulation, Springs};
use crate::{Pose, Rig, Skin, Transform, simd};

/// The skins that one character wears, its body among them. One pose moves them all.
///
/// Putting a part on or taking it off allocates. Nothing else does.
#[derive(Clone, Debug)]
pub struct Outfit<'a> {
    rig: RigId,
    rig_joints: usize,
    rig_parents: Vec<Option<usize>>,
    parts: Vec<Part<'a>>,
    appended: Vec<Joint>,
    appended_to_parent: Vec<Transform>,
    joint_to_model: Vec<Affine3A>,
    springs: Simulation,
}

impl<'a> Outfit<'a> {
    /// An outfit with nothing in it yet.
    pub fn new(rig: &Rig) -> Self {
        let rig_joints = rig.joints().len();
        Self {
            rig: rig.id(),
            rig_joints,
            rig_parents: rig.joints().iter().map(|joint| joint.parent).collect(),
            parts: Vec::new(),
            appended: Vec::new(),
            appended_to_parent: Vec::new(),
            joint_to_model: vec![Affine3A::IDENTITY; rig_joints],
            springs: Simulation::default(),
        }
    }

    /// Adds a skin, unless it is worn already. It takes the pose of the last [`update`](Self::update).
    ///
    /// Fails if the skin was loaded for another rig.
    pub fn put_on(&mut self, skin: &Skin<'a>) -> Result<()> {
        self.rig.require(skin.rig())?;
        if self.part(skin).is_none() {
            self.parts.push(Part::new(skin));
            self.rebuild();
        }
        Ok(())
    }

    /// Removes a skin, and says whether it was worn.
    pub fn take_off(&mut self, skin: &Skin) -> bool {
        let Some(index) = self.parts.iter().position(|part| part.skin.is(skin)) else { return false };
        self.parts.remove(index);
        self.rebuild();
        true
    }

    /// What is worn, in the order in which it was put on.
    #[inline]
    pub fn parts(&self) -> &[Part<'a>] {
        &self.parts
    }

    /// A skin, if it is being worn.
    pub fn part(&self, skin: &Skin) -> Option<&Part<'a>> {
        self.parts.iter().find(|part| part.skin.is(skin))
    }

    /// The joints that the parts add, numbered on from the rig's. Parts share those that they both have.
    pub fn appended_joints(&self) -> &[Joint] {
        &self.appended
    }

    /// A transform for each appended joint. It starts at rest, and stays as you set it while its part is worn.
    pub fn appended_to_parent_mut(&mut self) -> &mut [Transform] {
        &mut self.appended_to_parent
    }

    /// Blends the parts' own joints and morph targets towards the motion that they have for a clip, from the next
    /// update. `seconds` is the clip's [`time_at`](crate::Clip::time_at). A part that has motion, but none of that name,
    /// goes towards rest. For a blend, call it for each clip as you would [`Pose::blend`], starting at weight 1.
    pub fn play(&mut self, clip_name: &str, seconds: f64, weight: f32) {
        self.parts.iter_mut().for_each(|part| part.play(clip_name, seconds, weight));
        for part in &self.parts {
            let own = part.poses.iter().flat_map(|[pose, _]| &pose.joint_to_parent[self.rig_joints..]);
            part.appended.iter().zip(own).for_each(|(&joint, &local)| self.appended_to_parent[joint] = local);
        }
    }

    /// [`Rig::local_to_model`] and [`update`](Self::update) in one, which spares a copy.
    ///
    /// # Panics
    /// If the rig is not the outfit's, or the pose is for a smaller one.
    pub fn update_from_pose(&mut self, rig: &Rig, pose: &Pose) {
        assert_eq!(rig.id(), self.rig, "the outfit was made for another rig");
        rig.local_to_model(pose, &mut self.joint_to_model);
        self.update_parts();
    }

    /// Moves every part with the rig's joints, as [`Rig::local_to_model`] gives them.
    ///
    /// # Panics
    /// If `joint_to_model` is shorter than the rig.
    pub fn update(&mut self, joint_to_model: &[Affine3A]) {
        self.joint_to_model[..self.rig_joints].copy_from_slice(&joint_to_model[..self.rig_joints]);
        self.update_parts();
    }

    /// [`update`](Self::update), and then swings the spring bones of what is worn through `seconds`.
    ///
    /// `model_to_world` places the character in a world whose Y is up, so that its hair trails as it moves. The motion
    /// is the same at any frame rate. A frame counts for at most a quarter of a second.
    ///
    /// # Panics
    /// If `joint_to_model` is shorter than the rig.
    pub fn update_with_springs(&mut self, joint_to_model: &[Affine3A], model_to_world: Affine3A, seconds: f32) {
        self.joint_to_model[..self.rig_joints].copy_from_slice(&joint_to_model[..self.rig_joints]);
        self.update_appended_joints();
        self.springs.advance(seconds, model_to_world, &mut self.joint_to_model);
        self.update_bindings();
    }

    /// Stills the spring bones, which start again from the next pose. Call it after a teleport or a cut.
    pub fn reset_springs(&mut self) {
        self.springs.reset();
    }

    /// A matrix for each of the rig's joints, and then for each appended one.
    #[inline]
    pub fn joint_to_model(&self) -> &[Affine3A] {
        &self.joint_to_model
    }

    /// For culling: the minimum and maximum corners of the bounding box of all that is worn, in the model's space.
    pub fn bounds(&self) -> Option<[Vec3; 2]> {
        let bindings = self.parts.iter().flat_map(|part| part.skin.bindings.iter().zip(&part.joints));
        let boxes = bindings.filter_map(|(binding, &joint)| {
            let ([low, high], joint_to_model) = (binding.bounds?.map(Vec3A::from), self.joint_to_model[joint as usize]);
            let centre = joint_to_model.transform_point3a(low.midpoint(high));
            let half_extent = joint_to_model.matrix3.abs() * (high - low) / 2.0;
            Some([centre - half_extent, centre + half_extent])
        });
        boxes.reduce(|a, b| [a[0].min(b[0]), a[1].max(b[1])]).map(|corners| corners.map(Vec3::from))
    }

    /// The covers that hide nothing, because they were packed for other triangles than their skin now has.
    pub fn stale_covers(&self) -> impl Iterator<Item = (&Skin<'a>, &Cover<'a>)> {
        let skins = || self.parts.iter().map(|part| &part.skin);
        let covers = skins().flat_map(|skin| skin.covers.iter().map(move |cover| (skin, cover)));
        covers.filter(move |(owner, cover)| {
            skins().any(|skin| skin.name == cover.skin && !skin.is(owner)) && !skins().any(|skin| cover.fits(skin))
        })
    }

    /// An outfit that goes on from this one, but wears other skins, which may live for another time. Each comes with
    /// its number among the parts here, if it has one.
    pub(crate) fn with_skins<'s, 'b: 's>(
        &self,
        skins: impl Iterator<Item = (&'s Skin<'b>, Option<usize>)>,
    ) -> Outfit<'b> {
        let part = |(skin, before): (&Skin<'b>, Option<usize>)| {
            let new = Part::new(skin);
            Part { poses: before.map_or(new.poses, |before| self.parts[before].poses.clone()), ..new }
        };
        let mut outfit = Outfit {
            rig: self.rig,
            rig_joints: self.rig_joints,
            rig_parents: self.rig_parents.clone(),
            parts: skins.map(part).collect(),
            appended: self.appended.clone(),
            appended_to_parent: self.appended_to_parent.clone(),
            joint_to_model: self.joint_to_model.clone(),
            springs: self.springs.clone(),
        };
        outfit.rebuild();
        outfit
    }

    pub(crate) fn rig(&self) -> RigId {
        self.rig
    }

    fn rebuild(&mut self) {
        let (before, posed) = (std::mem::take(&mut self.appended), std::mem::take(&mut self.appended_to_parent));
        let mut springs = Springs::default();
        for part in &mut self.parts {
            let numbers = append_joints(&part.skin, self.rig_joints, &mut self.appended);
            part.joints = part.skin.bindings.iter().map(|binding| numbers[binding.joint] as u32).collect();
            part.appended = numbers[self.rig_joints..].iter().map(|joint| joint - self.rig_joints).collect();
            springs.append(&part.skin.springs, |joint| numbers[joint]);
        }
        // Parents are renumbered as parts come and go, so a joint is recognised without its parent.
        let earlier = |joint: &Joint| before.iter().position(|old| (&old.name, old.rest) == (&joint.name, joint.rest));
        self.appended_to_parent =
            self.appended.iter().map(|it| earlier(it).map_or(it.rest, |old| posed[old])).collect();
        let parents: Vec<_> =
            self.rig_parents.iter().copied().chain(self.appended.iter().map(|it| it.parent)).collect();
        let swinging = std::mem::replace(&mut self.springs, Simulation::new(&springs, &parents));
        self.springs.inherit(&swinging, |joint| match joint.checked_sub(self.rig_joints) {
            Some(own) => earlier(&self.appended[own]).map(|old| self.rig_joints + old),
            None => Some(joint),
        });
        self.joint_to_model.resize(self.rig_joints + self.appended.len(), Affine3A::IDENTITY);
        for index in 0..self.parts.len() {
            let skin = &self.parts[index].skin;
            let mut is_corrected = vec![false; skin.morphs.len()];
            self.corrections(skin).for_each(|correction| is_corrected[correction.morph] = true);
            (self.parts[index].uncovered, self.parts[index].is_corrected) = (self.uncovered(skin), is_corrected);
        }
        self.update_parts();
    }

    fn corrections<'s>(&'s self, skin: &'s Skin) -> impl Iterator<Item = &'s Correction<'s>> {
        skin.layer.corrections.iter().filter(|it| self.parts.iter().any(|part| part.skin.layer.part == it.worn_with))
    }

    fn uncovered(&self, skin: &Skin) -> Vec<Vec<Stream<'static>>> {
        let mut hidden = vec![false; skin.triangle_count()];
        let covers = self.parts.iter().flat_map(|part| &part.skin.covers).filter(|cover| cover.fits(skin));
        for run in covers.flat_map(|it| &it.triangles).chain(self.corrections(skin).flat_map(|it| &it.hidden)) {
            hidden[run.start as usize..run.end as usize].fill(true);
        }
        let mut hidden = &hidden[..];
        let primitives = skin.primitives.iter().map(|primitive| {
            let own;
            (own, hidden) = hidden.split_at(primitive.triangle_count());
            if own.contains(&true) { levels_without(primitive, own) } else { Vec::new() }
        });
        primitives.collect()
    }

    fn update_parts(&mut self) {
        self.update_appended_joints();
        self.update_bindings();
    }

    fn update_appended_joints(&mut self) {
        for ((joint, local), own) in self.appended.iter().zip(&self.appended_to_parent).zip(self.rig_joints..) {
            let parent_to_model = joint.parent.map_or(Affine3A::IDENTITY, |parent| self.joint_to_model[parent]);
            self.joint_to_model[own] = parent_to_model * local.to_affine();
        }
    }

    fn update_bindings(&mut self) {
        for Part { skin, joints, mesh_to_model, .. } in &mut self.parts {
            simd::bind(joints, skin.mesh_to_joint(), &self.joint_to_model, mesh_to_model);
        }
    }
}

/// Adds the skin's joints that `appended` lacks, and returns the outfit's number for each of its joint numbers.
fn append_joints(skin: &Skin, rig_joints: usize, appended: &mut Vec<Joint>) -> Vec<usize> {
    let mut numbers: Vec<_> = (0..rig_joints).collect();
    let mut unclaimed: Vec<_> = (0..appended.len()).collect();
    for joint in &skin.extra_joints {
        let joint = Joint { parent: joint.parent.map(|parent| numbers[parent]), ..joint.clone() };
        let index = match unclaimed.iter().position(|&other| appended[other] == joint) {
            Some(shared) => unclaimed.remove(shared),
            None => {
                appended.push(joint);
                appended.len() - 1
            }
        };
        numbers.push(rig_joints + index);
    }
    numbers
}

/// A coarser triangle goes if none of its corners is on a full-detail triangle that stays.
fn levels_without(primitive: &Primitive, hidden: &[bool]) -> Vec<Stream<'static>> {
    let full = primitive.indices.keeping_triangles(|triangle, _| !hidden[triangle]);
    let mut shows = vec![false; primitive.vertex_count()];
    full.integers().for_each(|vertex| shows[vertex as usize] = true);
    let stays = |_, corners: [u32; 3]| corners.iter().any(|&vertex| shows[vertex as usize]);
    [full].into_iter().chain(primitive.lods.iter().map(|lod| lod.indices.keeping_triangles(stays))).collect()
}
