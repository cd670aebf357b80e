//! The spring simulation, against geometry and the closed forms of its recurrence.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use sinew_formats::glam::{Affine3A, Quat, Vec3};
use sinew_formats::springs::{Collider, Link, Settings, Shape, Simulation, Spring, SpringJoint, Springs};

const BONE: f32 = 0.2;
const FRAME: f32 = 1.0 / 60.0;

/// Chains of three bones that hang from joint 0, each at some X. Colliders are on the last joint, which stands alone.
struct Rig {
    simulation: Simulation,
    rest: Vec<Vec3>,
    joint_to_model: Vec<Affine3A>,
}

impl Rig {
    fn new(xs: &[f32], settings: Settings, shapes: &[Shape], change: impl Fn(&mut Spring)) -> Self {
        let (mut rest, mut parents) = (vec![Vec3::ZERO], vec![None]);
        let mut spring = Spring { air_drag: 1.0, colliders: (0..shapes.len()).collect(), ..Spring::default() };
        for (&x, level) in xs.iter().flat_map(|x| (0..3).map(move |level| (x, level))) {
            spring.joints.push(SpringJoint { joint: rest.len(), tail: Vec3::NEG_Y * BONE, settings });
            parents.push(Some(if level == 0 { 0 } else { rest.len() - 1 }));
            rest.push(Vec3::new(x, -BONE * level as f32, 0.0));
        }
        change(&mut spring);
        let colliders = shapes.iter().map(|&shape| Collider { joint: rest.len(), shape }).collect();
        parents.push(None);
        let simulation = Simulation::new(&Springs { springs: vec![spring], colliders }, &parents);
        Self { simulation, rest, joint_to_model: Vec::new() }
    }

    fn chain(settings: Settings, shapes: &[Shape]) -> Self {
        Self::new(&[0.0], settings, shapes, |_| {})
    }

    fn advance(&mut self, seconds: f32, model_to_world: Affine3A, root: Affine3A, collider: Vec3) {
        let chains = self.rest.iter().map(|&at| root * Affine3A::from_translation(at));
        self.joint_to_model = chains.chain([Affine3A::from_translation(collider)]).collect();
        self.simulation.advance(seconds, model_to_world, &mut self.joint_to_model);
    }

    fn settle(&mut self) {
        (0..600).for_each(|_| self.advance(FRAME, Affine3A::IDENTITY, Affine3A::IDENTITY, Vec3::ZERO));
    }

    fn tail(&self, joint: usize) -> Vec3 {
        self.joint_to_model[joint].transform_point3(Vec3::NEG_Y * BONE)
    }

    /// In radians from straight down, towards +X.
    fn lean(&self) -> f32 {
        let bone = self.joint_to_model[1].transform_vector3(Vec3::NEG_Y);
        bone.x.atan2(-bone.y)
    }
}

fn at_x(x: f32) -> Affine3A {
    Affine3A::from_translation(Vec3::X * x)
}

#[test]
fn a_bone_settles_along_the_sum_of_its_stiffness_and_gravity() {
    let mut rig = Rig::chain(Settings { gravity: 0.5, gravity_direction: Vec3::X, ..Settings::default() }, &[]);
    rig.settle();
    assert!((rig.lean() - 0.5_f32.atan()).abs() < 1e-3);
    // Gravity stays in the world when the character turns round or grows.
    let model_to_world = Affine3A::from_rotation_y(std::f32::consts::PI) * Affine3A::from_scale(Vec3::splat(3.0));
    (0..600).for_each(|_| rig.advance(FRAME, model_to_world, Affine3A::IDENTITY, Vec3::ZERO));
    assert!((rig.lean() + 0.5_f32.atan()).abs() < 1e-3);
}

#[test]
fn steady_travel_blows_a_bone_back_unless_the_drag_is_against_the_body_or_there_is_a_center() {
    let lean = |in_world: bool, change: fn(&mut Spring)| {
        let mut rig = Rig::new(&[0.0], Settings::default(), &[], change);
        for frame in 0..300 {
            let (moved, still) = (at_x(0.2 * FRAME * frame as f32), Affine3A::IDENTITY);
            let [model_to_world, root] = if in_world { [moved, still] } else { [still, moved] };
            rig.advance(FRAME, model_to_world, root, Vec3::ZERO);
        }
        rig.lean()
    };
    for in_world in [false, true] {
        // Each step, drag takes 0.5 × 0.2 m/s across the bone, and stiffness gives 1 m/s along it.
        assert!((lean(in_world, |_| {}) + 0.1_f32.atan()).abs() < 2e-3);
        assert!(lean(in_world, |spring| spring.air_drag = 0.0).abs() < 1e-3);
        assert!(lean(in_world, |spring| spring.center = Some(0)).abs() < 1e-3);
    }
}

#[test]
fn the_motion_is_the_same_at_any_frame_rate() {
    let tips = |rate: usize| {
        let mut rig = Rig::chain(Settings { drag: 0.2, ..Settings::default() }, &[]);
        let tips = (0..=2 * rate).map(|frame| {
            let root = at_x(0.1 * (1.0 - (4.0 * frame as f32 / rate as f32).cos()));
            rig.advance(if frame == 0 { 0.0 } else { 1.0 / rate as f32 }, Affine3A::IDENTITY, root, Vec3::ZERO);
            rig.tail(3)
        });
        tips.collect::<Vec<_>>().into_iter().step_by(rate / 2).collect::<Vec<_>>()
    };
    for rate in [24, 30, 50, 144, 1000] {
        assert!(tips(60).iter().zip(tips(rate)).all(|(a, b)| a.distance(b) < 0.005), "{rate} Hz");
    }
}

#[test]
fn tails_rest_one_radius_from_each_shape() {
    let settings = Settings { gravity: 2.0, gravity_direction: Vec3::X, radius: 0.02, ..Settings::default() };
    let settled = |shape| {
        let mut rig = Rig::chain(settings, &[shape]);
        rig.settle();
        rig.tail(1)
    };
    let (center, near) = (Vec3::new(0.15, -0.15, 0.0), |a: f32, b: f32| (a - b).abs() < 0.003);
    assert!(near(settled(Shape::Sphere { center, radius: 0.1, inside: false }).distance(center), 0.12));
    let ends = [center - Vec3::Z, center + Vec3::Z];
    assert!(near(settled(Shape::Capsule { ends, radius: 0.1, inside: false }).distance(center), 0.12));
    let center = Vec3::NEG_Y * BONE;
    assert!(near(settled(Shape::Sphere { center, radius: 0.06, inside: true }).distance(center), 0.04));
    assert!(near(settled(Shape::Plane { point: Vec3::X * 0.05, normal: Vec3::NEG_X }).x, 0.03));
}

#[test]
fn a_link_catches_a_leg_that_would_pass_between_two_chains() {
    let pushed = |links: &[Link]| {
        let leg = Shape::Capsule { ends: [Vec3::NEG_Y * 0.1, Vec3::NEG_Y * 0.3], radius: 0.04, inside: false };
        let mut rig = Rig::new(&[-0.1, 0.1], Settings::default(), &[leg], |spring| spring.links = links.to_vec());
        // At 6 m/s, it moves more than its own width in a frame.
        for z in [-0.15, -0.05, 0.05, 0.05, 0.05] {
            rig.advance(FRAME, Affine3A::IDENTITY, Affine3A::IDENTITY, Vec3::Z * z);
        }
        rig.tail(1).midpoint(rig.tail(4)).z
    };
    assert!(pushed(&[]).abs() < 1e-4);
    assert!(pushed(&[Link { joints: [4, 1], radius: 0.01, max_stretch: 1.2 }]) > 0.05 + 0.04);
}

#[test]
fn a_linked_chain_comes_to_rest_far_from_the_origin() {
    let link = Link { joints: [2, 5], radius: 0.0, max_stretch: 1.5 };
    let mut rig = Rig::new(&[-0.1, 0.1], Settings::default(), &[], |spring| spring.links = vec![link]);
    for frame in 0..300 {
        rig.advance(FRAME, at_x(5000.0 + 0.05 * frame.min(20) as f32), Affine3A::IDENTITY, Vec3::ZERO);
    }
    assert!(rig.lean().abs() < 1e-4);
}

#[test]
fn a_reset_forgets_a_teleport() {
    let mut rig = Rig::chain(Settings::default(), &[]);
    rig.settle();
    rig.simulation.reset();
    rig.advance(FRAME, at_x(100.0), Affine3A::IDENTITY, Vec3::ZERO);
    assert!(rig.lean().abs() < 1e-4);
}

fn number() -> impl Strategy<Value = f32> {
    prop_oneof![4 => -2.0_f32..2.0, 1 => prop::sample::select(vec![0.0, 1e-30, 1e30, -1e30, f32::NAN, f32::INFINITY])]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(18), failure_persistence: None, ..Default::default() })]

    #[test]
    fn whatever_happens_bones_keep_their_lengths_and_come_to_rest(
        frames in prop::collection::vec(prop::array::uniform5(number()), 1..12),
        is_linked: bool,
    ) {
        let ball = Shape::Sphere { center: Vec3::ZERO, radius: 0.1, inside: false };
        let links = Vec::from_iter(is_linked.then_some(Link { joints: [2, 5], radius: 0.01, max_stretch: 1.2 }));
        let mut rig = Rig::new(&[-0.1, 0.1], Settings::default(), &[ball], |spring| spring.links.clone_from(&links));
        for [seconds, x, scale, angle, collider] in frames {
            let model_to_world = at_x(x) * Affine3A::from_scale(Vec3::splat(scale));
            let root = Affine3A::from_quat(Quat::from_rotation_z(if angle.is_finite() { angle } else { 0.0 }));
            rig.advance(seconds, model_to_world, root, Vec3::Y * collider);
            for joint in [1, 2, 4, 5] {
                let matrix = rig.joint_to_model[joint];
                prop_assert!((matrix.matrix3.determinant() - 1.0).abs() < 1e-2);
                prop_assert!(rig.tail(joint).distance(rig.joint_to_model[joint + 1].translation.into()) < 1e-3);
            }
        }
        // The ball goes, since a link may have caught on it.
        (0..600).for_each(|_| rig.advance(FRAME, Affine3A::IDENTITY, Affine3A::IDENTITY, Vec3::Y * 9.0));
        prop_assert!(rig.tail(3).distance(Vec3::new(-0.1, -3.0 * BONE, 0.0)) < 1e-3);
    }
}
