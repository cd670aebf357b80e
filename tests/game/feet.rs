//! Feet are judged by the skinned soles, which the runtime knows nothing of.

use sinew::glam::{Affine3A, DVec3, Vec3};
use sinew_formats::pair::{Placement, RootPath, Warp};
use sinew_formats::posing::{Feet, Ground, Poser};
use sinew_formats::retarget::{BoneMap, Workspace};
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Outfit, OwnedClip, Pose, Rig, Skin};
use support::allocations::ALLOCATIONS;

use super::third_person::{BIRD, FRAME, Hero, ground_at, stick};
use super::{clip, folder, gait, rig};

/// In metres. A vertex this near the ground touches it.
const TOUCHING: f32 = 0.004;

/// Follows a skin's soles from frame to frame.
struct Soles<'a> {
    skin: Skin<'a>,
    skinner: Skinner<'a>,
    /// For the left foot and the right.
    vertices: [Vec<(usize, usize)>; 2],
    before: [Vec<Vec3>; 2],
    /// For each foot: how far its touching vertices have slid since it landed.
    slides: [Vec3; 2],
    worst_slide: f32,
    deepest: f32,
    touches: usize,
}

impl<'a> Soles<'a> {
    fn of(body: &Skin<'a>) -> Self {
        let vertices = [1.0, -1.0].map(|side| {
            let all = body
                .primitives
                .iter()
                .enumerate()
                .flat_map(|(primitive, it)| it.positions().enumerate().map(move |it| (primitive, it)));
            all.filter(|(_, (_, at))| at.y < 0.02 && at.x * side > 0.0)
                .map(|(primitive, (vertex, _))| (primitive, vertex))
                .collect()
        });
        let (before, slides) = Default::default();
        Self {
            skin: body.clone(),
            skinner: Skinner::new(body),
            vertices,
            before,
            slides,
            worst_slide: 0.0,
            deepest: 0.0,
            touches: 0,
        }
    }

    fn watch(&mut self, outfit: &Outfit, model_to_world: Affine3A, planted: [bool; 2], ground: impl Fn(Vec3) -> f32) {
        let posed = self.skinner.pose(Skinning::Linear, outfit.part(&self.skin).unwrap().mesh_to_model(), []);
        for side in 0..2 {
            let now = self.vertices[side]
                .iter()
                .map(|&(primitive, vertex)| model_to_world.transform_point3(posed[primitive].positions[vertex]));
            let now: Vec<_> = now.collect();
            self.deepest = now.iter().map(|&at| ground(at) - at.y).fold(self.deepest, f32::max);
            let touching = now
                .iter()
                .zip(&self.before[side])
                .filter(|(a, b)| (a.y - ground(**a)).max(b.y - ground(**b)) < TOUCHING);
            let steps: Vec<_> = touching.map(|(now, before)| now - before).collect();
            self.slides[side] += (steps.iter().sum::<Vec3>() / steps.len().max(1) as f32).with_y(0.0);
            self.slides[side] *= f32::from(planted[side]);
            self.worst_slide = self.worst_slide.max(self.slides[side].length());
            self.touches += usize::from(planted[side] && !steps.is_empty());
            //X
            if side == 0 && std::env::var("DBG").is_ok() {
                print!(
                    "{}{:.0}/{:.0} ",
                    if planted[0] { "*" } else { "" },
                    1e3 * now.iter().map(|a| a.y - ground(*a)).fold(9., f32::min),
                    1e3 * self.slides[0].length()
                );
            }
            self.before[side] = now;
        }
    }
}

#[test]
fn the_example_neither_slides_nor_sinks_nor_allocates() {
    let mut hero = Hero::load(folder()).unwrap();
    let boots = hero.outfit.skins()[1].clone();
    let (mut soles, mut plants, mut lowest_cord, mut travel) = (Soles::of(boots.get()), 0, Vec::new(), 0.0);
    for frame in 0..12 * 60_u16 {
        let clock = f32::from(frame) * FRAME;
        if frame == 3 * 60 {
            hero.outfit.put_on(&hero.jacket).unwrap();
        }
        let before = ALLOCATIONS.get();
        let stride = hero.advance(stick(clock), clock - 8.0);
        assert_eq!(ALLOCATIONS.get(), before);
        soles.watch(hero.outfit.get(), hero.model_to_world, stride.planted, |at| ground_at(at).height);
        travel += stride.moved.translation.z;
        plants += stride.planted.iter().filter(|&&is_down| is_down).count();
        let outfit = hero.outfit.get();
        let cord = outfit.appended_joints().iter().position(|joint| joint.name == "cord_02_l");
        let chest = outfit.joint_to_model()[hero.rig.joint_named("spine_03").unwrap()];
        lowest_cord.extend(
            cord.map(|it| (chest.inverse() * outfit.joint_to_model()[hero.rig.joints().len() + it]).translation),
        );
    }
    let Soles { worst_slide, deepest, touches, .. } = soles;
    assert!(worst_slide < 0.01 && deepest < 0.01 && 4 * touches > 3 * plants, "{worst_slide} {deepest} {touches}");
    // The stick asks for 15.9 m in all.
    assert!((travel - 15.9).abs() < 0.3);
    assert!(lowest_cord.iter().any(|at| at.distance(lowest_cord[0]) > 0.002), "the cords swing");

    let (head, rest) =
        (hero.rig.joint_with_role("head").unwrap(), &mut vec![Affine3A::IDENTITY; hero.rig.joints().len()]);
    hero.rig.local_to_model(&Pose::new(&hero.rig), rest);
    let head_to_world = hero.model_to_world * hero.outfit.get().joint_to_model()[head];
    let gaze = (head_to_world * rest[head].inverse()).transform_vector3(Vec3::Z);
    assert!(gaze.angle_between(BIRD - Vec3::from(head_to_world.translation)) < 0.01);
}

/// The slide and the depth over some seconds of the walk, without and with `Feet`. `frame` gives the pose and the
/// world matrix.
fn walked(seconds: f64, mut frame: impl FnMut(f64, &mut Pose) -> Affine3A) -> [[f32; 2]; 2] {
    let (rig, bytes) = (rig(), std::fs::read(folder().join("Trousers.skin")).unwrap());
    let (boots, gait) = (Skin::parse(&bytes, &rig).unwrap(), gait(&rig, &clip(&rig, "walk")));
    let (mut pose, mut outfit, mut joint_to_model) =
        (Pose::new(&rig), Outfit::new(&rig), vec![Affine3A::IDENTITY; rig.joints().len()]);
    outfit.put_on(&boots).unwrap();
    [None, Feet::new(&rig)].map(|mut feet| {
        let mut soles = Soles::of(&boots);
        for clock in (0..).map(|number| f64::from(number) * f64::from(FRAME)).take_while(|&clock| clock < seconds) {
            let (model_to_world, planted) = (frame(clock, &mut pose), gait.planted(clock));
            rig.local_to_model(&pose, &mut joint_to_model);
            if let Some(feet) = &mut feet {
                feet.update(
                    &mut Poser::new(&rig, &mut pose, &mut joint_to_model),
                    model_to_world,
                    planted,
                    FRAME,
                    |_| None,
                );
            }
            outfit.update(&joint_to_model);
            assert!(joint_to_model.iter().all(Affine3A::is_finite));
            soles.watch(&outfit, model_to_world, planted, |_| 0.0);
        }
        assert!(soles.touches as f64 > seconds / f64::from(FRAME) / 2.0);
        [soles.worst_slide, soles.deepest]
    })
}

#[test]
fn feet_stay_planted_through_a_warp() {
    let rig = rig();
    let (walk, ahead) = (clip(&rig, "walk"), |metres: f64| Placement { position: DVec3::Z * metres, yaw: 0.0 });
    let (gait, length) = (gait(&rig, &walk), 4.0 * f64::from(gait(&rig, &walk).speed()));
    let path = RootPath::new(4.0, vec![ahead(0.0), ahead(length)]).unwrap();
    let warp = Warp::new(&path, 0.0..4.0, Default::default()).unwrap();
    let target = Placement { position: DVec3::new(1.5, 0.0, 1.1 * length), yaw: 0.7 };
    let [plain, held] = walked(4.0, |clock, pose| {
        let moved = gait.advance(walk.get(), 0.0, clock, pose).translation - Vec3::Z * (clock * length / 4.0) as f32;
        warp.advance(&path, Placement::IDENTITY, 0.0, clock, target).to_daffine().as_affine3a()
            * Affine3A::from_translation(moved)
    });
    assert!(plain[0] > 0.06 && held[0] < 0.015 && held[1] < 0.015);
}

#[test]
fn feet_stay_planted_through_retargeting() {
    let (scratch, target) = (support::Scratch::with_samples(), rig());
    let hero = folder().join("hero.rig");
    scratch.succeeds(&["pack", "walk.glb", "-o", "."]);
    let paths = [scratch.path("walk.rig"), hero, scratch.path("walk.bonemap")];
    let _ =
        sinew::pipeline::pack_bone_map(&paths[..1], &paths[1..2], &paths[2], &Default::default(), &Default::default())
            .unwrap();
    let source = Rig::parse(&scratch.read("walk.rig")).unwrap();
    let (walk, map) = (
        OwnedClip::parse(scratch.read("walk.clip"), &source).unwrap(),
        BoneMap::parse(&scratch.read("walk.bonemap"), &source, &target).unwrap(),
    );
    let (mut sampled, mut workspace) = (Pose::new(&source), Workspace::new(&map));
    let [plain, held] = walked(1.05, |clock, pose| {
        walk.get().sample(clock, &mut sampled);
        map.apply(&sampled, pose, &mut workspace);
        Affine3A::IDENTITY
    });
    assert!(plain[0] > 3.0 * held[0] && held[0] < 0.015 && held[1] < 0.015);
}

#[test]
fn the_pelvis_drops_for_a_foot_in_a_gutter() {
    let rig = rig();
    let (idle, mut feet, mut pose) = (clip(&rig, "idle"), Feet::new(&rig).unwrap(), Pose::new(&rig));
    let mut joint_to_model = vec![Affine3A::IDENTITY; rig.joints().len()];
    let joints = ["leftFoot", "rightFoot", "hips"].map(|role| rig.joint_with_role(role).unwrap());
    let mut heights = |gutter: f32, model_to_world: Affine3A| {
        let ground = |at: Vec3| Some(Ground { height: if at.x > 0.0 { gutter } else { 0.1 }, normal: Vec3::Y });
        for _ in 0..90 {
            idle.get().sample(0.0, &mut pose);
            rig.local_to_model(&pose, &mut joint_to_model);
            feet.update(
                &mut Poser::new(&rig, &mut pose, &mut joint_to_model),
                model_to_world,
                [true; 2],
                FRAME,
                ground,
            );
        }
        Vec3::from(joints.map(|joint| joint_to_model[joint].translation.y))
    };
    let level = heights(0.0, Affine3A::NAN);
    assert!((heights(-0.25, Affine3A::IDENTITY) - level).abs_diff_eq(Vec3::new(-0.25, 0.1, -0.245), 0.01));
    for no_ground in [f32::NAN, -40.0] {
        assert!((heights(no_ground, Affine3A::IDENTITY) - level).abs_diff_eq(Vec3::Y * 0.1, 0.003));
    }
}
