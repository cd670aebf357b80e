//! Verlet integration of the springs' tails at a fixed rate.
//!
//! A frame takes the whole steps that fit in it, with the animated pose interpolated to each. What is left of it is
//! shown as part of the next step, which is then thrown away. So the state does not depend on the frame rate, and
//! what is shown has no lag and meets the colliders where they are now.

use glam::{Affine3A, DAffine3, DVec3, Mat3A, Quat, Vec3A};

use super::{Collider, Link, STEP_RATE, Shape, Spring, SpringJoint};

/// In seconds. A longer frame is a hitch, and catching up with all of it would make the next frame long too.
const MAX_FRAME: f32 = 0.25;
/// In steps. A frame that ends this near a step ends on it, so that rounding never drops a step at 60 Hz.
const STEP_TOLERANCE: f32 = 1e-3;
/// In metres. A shorter bone has no direction to swing.
const MIN_BONE_LENGTH: f32 = 1e-6;
/// How often a step goes over the links. Keeping the bones' lengths undoes part of each round.
const LINK_ROUNDS: usize = 2;
/// The fraction of a push from a collider or a link that cloth does not keep as speed. With none, as in VRM, a kicking
/// shin flings a hem over itself, differently on every stride.
const CLOTH_ABSORPTION: f32 = 0.5;
/// A push within 60° of straight inwards comes from a leg that has got outside the cloth, which is let back in.
const MAX_INWARD_COSINE: f32 = 0.5;

#[derive(Clone, Debug)]
pub(super) struct Solver {
    substeps: u8,
    /// The joints that swing, those below them, and those that hold colliders or are centers. Parents come first.
    bones: Vec<Bone>,
    tails: Vec<Tail>,
    groups: Vec<Group>,
    /// With numbers of `bones` for joints, as in `groups`.
    colliders: Vec<Collider>,
    /// Each collider's shape in the model's space.
    shapes: Vec<Shape>,
    /// On the last frame.
    model_to_world: Option<Affine3A>,
    /// The fraction of a step that has passed since the last.
    pending: f32,
}

#[derive(Clone, Debug)]
struct Bone {
    joint: usize,
    /// Only a parent that springs move.
    parent: Option<usize>,
    tail: Option<usize>,
    /// The animated `joint_to_model` of the last frame, and of this step.
    last_frame: Option<Affine3A>,
    animated: Affine3A,
    /// In the model's space.
    animated_to_swung: Affine3A,
}

/// What the joints of one spring share. Their motion is kept in its *inertial* space: its center's, or the world.
#[derive(Clone, Debug)]
struct Group {
    center: Option<usize>,
    air_drag: f32,
    colliders: Vec<usize>,
    /// With numbers of `tails` for joints.
    links: Vec<Link>,
    model_to_inertial: DAffine3,
    inertial_to_model: DAffine3,
}

#[derive(Clone, Debug)]
struct Tail {
    /// With its settings scaled to one substep.
    source: SpringJoint,
    group: usize,
    /// `None` before the first step.
    motion: Option<Motion>,
    /// During a step, in the model's space: where the tail is, and where it was before anything pushed it.
    position: Vec3A,
    unobstructed: Vec3A,
    /// Where the animation alone has the tail and the head.
    animated: Vec3A,
    animated_head: Vec3A,
}

/// In inertial space, at the last step. Velocities are per substep, and too small for an `f32` far from the origin.
#[derive(Clone, Copy, Debug)]
struct Motion {
    position: DVec3,
    velocity: DVec3,
    animated_head: DVec3,
}

impl Solver {
    pub(super) fn new(springs: &[Spring], colliders: &[Collider], parents: &[Option<usize>], substeps: u8) -> Self {
        let (mut tails, mut tail_of) = (Vec::new(), vec![None; parents.len()]);
        let (mut is_read, mut used_colliders) = (vec![false; parents.len()], Vec::new());
        let mut own_collider = vec![None; colliders.len()];
        for (group, spring) in springs.iter().enumerate() {
            for joint in &spring.joints {
                tail_of[joint.joint] = Some(tails.len());
                tails.push(Tail::new(*joint, group, substeps));
            }
            spring.center.into_iter().for_each(|center| is_read[center] = true);
            for &collider in &spring.colliders {
                own_collider[collider].get_or_insert_with(|| {
                    is_read[colliders[collider].joint] = true;
                    used_colliders.push(colliders[collider]);
                    used_colliders.len() - 1
                });
            }
        }
        let (mut bones, mut bone_of) = (Vec::<Bone>::new(), vec![0; parents.len()]);
        let mut is_moved = vec![false; parents.len()];
        for (joint, (parent, &tail)) in parents.iter().zip(&tail_of).enumerate() {
            let parent = parent.filter(|&parent| is_moved[parent]).map(|parent| bone_of[parent]);
            (is_moved[joint], bone_of[joint]) = (parent.or(tail).is_some(), bones.len());
            if is_moved[joint] || is_read[joint] {
                let [animated, animated_to_swung] = [Affine3A::IDENTITY; 2];
                bones.push(Bone { joint, parent, tail, last_frame: None, animated, animated_to_swung });
            }
        }
        let groups = springs.iter().enumerate().map(|(group, spring)| {
            let own_tail = |joint: usize| tail_of.get(joint).copied()?.filter(|&tail| tails[tail].group == group);
            let link = |it: &Link| Some(Link { joints: [own_tail(it.joints[0])?, own_tail(it.joints[1])?], ..*it });
            Group {
                center: spring.center.map(|center| bone_of[center]),
                air_drag: spring.air_drag.clamp(0.0, 1.0),
                colliders: spring.colliders.iter().filter_map(|&collider| own_collider[collider]).collect(),
                links: spring.links.iter().filter_map(link).collect(),
                model_to_inertial: DAffine3::IDENTITY,
                inertial_to_model: DAffine3::IDENTITY,
            }
        });
        let groups = groups.collect();
        let colliders: Vec<_> = used_colliders.iter().map(|it| Collider { joint: bone_of[it.joint], ..*it }).collect();
        let shapes = colliders.iter().map(|collider| collider.shape).collect();
        Self { substeps, bones, tails, groups, colliders, shapes, model_to_world: None, pending: 0.0 }
    }

    pub(super) fn reset(&mut self) {
        self.bones.iter_mut().for_each(|it| (it.last_frame, it.animated_to_swung) = (None, Affine3A::IDENTITY));
        self.tails.iter_mut().for_each(|tail| tail.motion = None);
        (self.model_to_world, self.pending) = (None, 0.0);
    }

    pub(super) fn inherit(&mut self, earlier: &Self, old_number: &dyn Fn(usize) -> Option<usize>) {
        if earlier.substeps != self.substeps {
            return;
        }
        (self.model_to_world, self.pending) = (earlier.model_to_world, earlier.pending);
        let center_of = |solver: &Self, tail: &Tail| solver.groups[tail.group].center.map(|it| solver.bones[it].joint);
        for index in 0..self.bones.len() {
            let found = old_number(self.bones[index].joint)
                .and_then(|joint| earlier.bones.binary_search_by_key(&joint, |bone| bone.joint).ok());
            let Some(old) = found.map(|found| &earlier.bones[found]) else { continue };
            self.bones[index].last_frame = old.last_frame;
            if let (Some(tail), Some(old)) = (self.bones[index].tail, old.tail.map(|old| &earlier.tails[old]))
                && center_of(self, &self.tails[tail]).map(old_number) == center_of(earlier, old).map(Some)
            {
                self.tails[tail].motion = old.motion;
            }
        }
    }

    pub(super) fn advance(&mut self, seconds: f32, model_to_world: Affine3A, joint_to_model: &mut [Affine3A]) {
        let seconds = if seconds > 0.0 { seconds.min(MAX_FRAME) } else { 0.0 };
        let frame = seconds * STEP_RATE * f32::from(self.substeps);
        let whole_steps = (self.pending + frame + STEP_TOLERANCE).floor();
        let left = self.pending + frame - whole_steps;
        let ends_on_step = left < STEP_TOLERANCE;
        for step in 1..=whole_steps as u32 {
            let is_last = ends_on_step && step == whole_steps as u32;
            let fraction = if is_last { 1.0 } else { (step as f32 - self.pending) / frame };
            self.solve(fraction, 1.0, model_to_world, joint_to_model);
            self.commit();
        }
        self.pending = if ends_on_step && whole_steps > 0.0 { 0.0 } else { left };
        if !ends_on_step || whole_steps == 0.0 {
            self.solve(1.0, self.pending, model_to_world, joint_to_model);
        }
        self.model_to_world = Some(model_to_world);
        for bone in &mut self.bones {
            let (animated, swung) = (joint_to_model[bone.joint], bone.swung());
            bone.last_frame = Some(animated);
            if bone.parent.or(bone.tail).is_some() && swung.is_finite() {
                joint_to_model[bone.joint] = swung;
            }
        }
    }

    /// Finds the tails some fraction of a step after the last, which is some fraction of the way through the frame.
    fn solve(&mut self, of_frame: f32, of_step: f32, model_to_world: Affine3A, joint_to_model: &[Affine3A]) {
        self.bones.iter_mut().for_each(|it| it.animated = lerp(it.last_frame, joint_to_model[it.joint], of_frame));
        for (shape, collider) in self.shapes.iter_mut().zip(&self.colliders) {
            // A collider on a swinging joint has that joint's swing of the step before.
            *shape = collider.shape.transformed(self.bones[collider.joint].swung(), 1.0);
        }
        let travel = self
            .model_to_world
            .filter(|_| of_frame < 1.0)
            .map(|from| from.translation.as_dvec3().lerp(model_to_world.translation.as_dvec3(), of_frame.into()));
        let mut model_to_world = lerp(self.model_to_world, model_to_world, of_frame).as_daffine3();
        model_to_world.translation = travel.unwrap_or(model_to_world.translation);
        let world_to_model = model_to_world.inverse();
        for group in &mut self.groups {
            let center_to_model = group.center.map(|center| self.bones[center].animated.as_daffine3());
            group.inertial_to_model = center_to_model.unwrap_or(world_to_model);
            group.model_to_inertial = center_to_model.map_or(model_to_world, |matrix| matrix.inverse());
        }
        // Forces are in the model's lengths, so that a character moves alike at any scale.
        let world_to_model_axes =
            Mat3A::from((world_to_model.matrix3 * world_to_model.matrix3.x_axis.length_recip()).as_mat3());
        self.swing_bones(Some((of_step, world_to_model_axes)));
        for _ in 0..if self.has_links() { LINK_ROUNDS } else { 0 } {
            self.groups.iter().for_each(|group| group.solve_links(&mut self.tails, &self.shapes));
            self.swing_bones(None);
        }
    }

    /// Points each bone at its tail, parents first. With a fraction of a step, the tails first move by their forces.
    fn swing_bones(&mut self, integration: Option<(f32, Mat3A)>) {
        for index in 0..self.bones.len() {
            let inherited = self.bones[index].parent.map_or(Affine3A::IDENTITY, |it| self.bones[it].animated_to_swung);
            let bone = &mut self.bones[index];
            bone.animated_to_swung = inherited;
            let Some(tail) = bone.tail.map(|tail| &mut self.tails[tail]) else { continue };
            let group = &self.groups[tail.group];
            tail.animated_head = bone.animated.translation;
            tail.animated = bone.animated.transform_point3a(tail.source.tail.into());
            let head = inherited.transform_point3a(tail.animated_head);
            let along = inherited.matrix3 * (bone.animated.matrix3 * Vec3A::from(tail.source.tail));
            let length = along.length();
            if !(length.is_finite() && length > MIN_BONE_LENGTH) {
                (tail.position, tail.unobstructed) = (head, head);
                continue;
            }
            let axis = along / length;
            if let Some((of_step, world_to_model_axes)) = integration {
                tail.integrate(group, head + along, axis, of_step, world_to_model_axes);
            }
            // Whatever is not finite ends here, as the animated direction.
            let mut direction = (tail.position - head).normalize_or(axis);
            if integration.is_some() {
                tail.unobstructed = head + direction * length;
            }
            for &collider in &group.colliders {
                if let Some(push) = self.shapes[collider].push_on_ball(head + direction * length, tail.radius()) {
                    direction = (direction * length + push).normalize_or(direction);
                }
            }
            tail.position = head + direction * length;
            let rotation = Mat3A::from_quat(shortest_arc(axis, direction));
            bone.animated_to_swung = Affine3A { matrix3: rotation, translation: head - rotation * head } * inherited;
        }
    }

    fn has_links(&self) -> bool {
        self.substeps > 1
    }

    fn commit(&mut self) {
        let absorption = if self.has_links() { CLOTH_ABSORPTION } else { 0.0 };
        for tail in &mut self.tails {
            let softened = tail.position.lerp(tail.unobstructed, absorption);
            let [position, softened, animated_head] = [tail.position, softened, tail.animated_head]
                .map(|point| self.groups[tail.group].model_to_inertial.transform_point3(point.as_dvec3()));
            let velocity = tail.motion.map_or(DVec3::ZERO, |before| softened - before.position);
            let is_sane = position.is_finite() && velocity.is_finite() && animated_head.is_finite();
            tail.motion = is_sane.then_some(Motion { position, velocity, animated_head });
        }
    }
}

impl Bone {
    fn swung(&self) -> Affine3A {
        self.animated_to_swung * self.animated
    }
}

impl Group {
    fn solve_links(&self, tails: &mut [Tail], shapes: &[Shape]) {
        for &Link { joints: [first, second], radius, max_stretch } in &self.links {
            let mut ends = [tails[first].position, tails[second].position];
            let longest = tails[first].animated.distance(tails[second].animated) * max_stretch;
            let (direction, length) = (ends[1] - ends[0]).normalize_and_length();
            let pull = direction * ((length - longest).max(0.0) / 2.0);
            ends = [ends[0] + pull, ends[1] - pull];
            let outwards = (tails[second].animated - tails[first].animated)
                .cross(tails[first].animated - tails[first].animated_head)
                .normalize_or_zero();
            for &collider in &self.colliders {
                let contact = shapes[collider].push_on_line(ends, radius);
                if let Some((fraction, push)) =
                    contact.filter(|(_, push)| push.dot(outwards) >= -MAX_INWARD_COSINE * push.length())
                {
                    // The least that the ends can move for that point to move by `push`.
                    let weights = [1.0 - fraction, fraction];
                    let push = push / (weights[0] * weights[0] + weights[1] * weights[1]);
                    ends = [ends[0] + push * weights[0], ends[1] + push * weights[1]];
                }
            }
            [tails[first].position, tails[second].position] = ends;
        }
    }
}

impl Tail {
    fn new(mut source: SpringJoint, group: usize, substeps: u8) -> Self {
        let (settings, substeps) = (&mut source.settings, f32::from(substeps));
        settings.drag = 1.0 - (1.0 - settings.drag.clamp(0.0, 1.0)).powf(substeps.recip());
        settings.stiffness /= STEP_RATE * substeps * substeps;
        settings.gravity /= STEP_RATE * substeps * substeps;
        let [position, unobstructed, animated, animated_head] = [Vec3A::ZERO; 4];
        Self { source, group, motion: None, position, unobstructed, animated, animated_head }
    }

    fn radius(&self) -> f32 {
        self.source.settings.radius
    }

    /// `unswung` is where the tail would be if its joint only followed its parent, and `axis` the bone's direction then.
    fn integrate(&mut self, group: &Group, unswung: Vec3A, axis: Vec3A, of_step: f32, world_to_model_axes: Mat3A) {
        let settings = &self.source.settings;
        let coasted = self.motion.map_or(unswung, |motion| {
            let carried =
                group.model_to_inertial.transform_point3(self.animated_head.as_dvec3()) - motion.animated_head;
            let travel = motion.velocity * f64::from((1.0 - settings.drag) * of_step)
                + carried * f64::from(settings.drag * (1.0 - group.air_drag));
            group.inertial_to_model.transform_point3(motion.position + travel).as_vec3a()
        });
        let gravity = world_to_model_axes * Vec3A::from(settings.gravity_direction) * settings.gravity;
        self.position = coasted + (axis * settings.stiffness + gravity) * of_step;
    }
}

/// `Quat::from_rotation_arc` rounds small angles to none, which would keep a resting chain trembling.
fn shortest_arc(from: Vec3A, to: Vec3A) -> Quat {
    let halfway = (from + to).normalize_or(from.any_orthonormal_vector());
    Quat::from_vec4(from.cross(halfway).extend(from.dot(halfway))).normalize()
}

/// Exactly `to` at 1, and if there is nothing to come from.
fn lerp(from: Option<Affine3A>, to: Affine3A, fraction: f32) -> Affine3A {
    from.filter(|_| fraction < 1.0).map_or(to, |from| Affine3A {
        matrix3: from.matrix3 + (to.matrix3 - from.matrix3) * fraction,
        translation: from.translation + (to.translation - from.translation) * fraction,
    })
}
