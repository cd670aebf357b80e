//! The verdict, on correct matches that a bone map spoils.

use sinew_anim::retarget::{Fault, RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3, Vec3, dvec3, vec3};
use sinew_core::model::{Node, Transform};
use sinew_rig::matching::BoneMap;
use support::flesh::{Flesh, SLIM, skin_at};
use support::largest_gap;
use support::riggings::{acting, body, with_copies};
use support::rigs::{ADULT, Build, DWARF, Rig, mixamo_name, noise};

use super::anatomy::played;

/// In metres. Skin that is further than this from where the right match has it is plainly wrong.
const SPOILT_SKIN: f64 = 0.1;
const ARM: [(&str, &str); 3] = [("UpperArm", "upperarm"), ("LowerArm", "lowerarm"), ("Hand", "hand")];
const LEG: [(&str, &str); 3] = [("UpperLeg", "thigh"), ("LowerLeg", "calf"), ("Foot", "foot")];
const SIDES: [(&str, &str); 2] = [("left", "l"), ("right", "r")];

/// Seeded choices, each made by its own name.
#[derive(Clone, Copy)]
struct Dice(u64);

impl Dice {
    fn pick<T: Copy>(self, what: &str, choices: &[T]) -> T {
        choices[(noise(self.0, what) >> 8) as usize % choices.len()]
    }

    fn between(self, what: &str, low: f64, high: f64) -> f64 {
        low + (high - low) * ((noise(self.0, what) >> 8) % 1000) as f64 / 1000.0
    }
}

/// A body of any build, with a strand of hair on each side and a control bone on each joint of its limbs.
fn character(dice: Dice) -> Rig {
    let build = Build {
        thigh: dice.between("thigh", DWARF.thigh, ADULT.thigh),
        shin: dice.between("shin", DWARF.shin, ADULT.shin),
        spine_bones: dice.pick("spine", &[2, 3, 5]),
        ..ADULT
    };
    let flesh = Flesh { trunk: dice.between("trunk", 0.1, 0.17), head: dice.between("head", 0.09, 0.25), ..SLIM };
    let mut rig = Rig::human(build).fleshed(flesh);
    for ((_, side), sign) in SIDES.into_iter().zip([1.0, -1.0]) {
        let start = rig.at("head") + dvec3(sign * flesh.head, dice.between("hair", 0.0, 2.0) * flesh.head, -0.05);
        let step = dvec3(sign * dice.between("spread", 0.0, 0.2), -dice.between("fall", 0.08, 0.28), 0.0);
        let strand = [0, 1, 2].map(|n| (format!("hair_{n}_{side}"), start + step * f64::from(n)));
        strand.iter().for_each(|(name, at)| rig.add_limb(name, [*at, at + step], 0.025));
        rig.chain(Some("head"), strand);
    }
    let is_limb = |name: &str| ARM.iter().chain(&LEG).any(|(_, stem)| name.starts_with(stem));
    let mut rig = with_copies(rig, is_limb, |name| format!("ctrl_{name}"));
    // Some rigs keep their controls apart from the body.
    for (_, side) in SIDES.into_iter().filter(|_| dice.pick("apart", &[false, true])) {
        rig = rig.rehung(&format!("ctrl_upperarm_{side}"), "root").rehung(&format!("ctrl_thigh_{side}"), "root");
    }
    rig.rerolled(dice.0).moved(DQuat::from_rotation_y(dice.between("heading", 0.0, 6.3)), 1.0)
}

/// The lines of a map that give a limb's roles on one side to the bones that a rule names.
fn roles(limb: [(&str, &str); 3], side: &str, bone: impl Fn(usize, &str) -> String) -> String {
    let line = |(index, (role, stem)): (usize, (&str, &str))| format!("{side}{role} = '{}'\n", bone(index, stem));
    limb.into_iter().enumerate().map(line).collect()
}

fn swapped_sides(dice: Dice) -> String {
    let limbs = dice.pick("limbs", &[&[ARM][..], &[LEG], &[ARM, LEG]]).iter();
    let swap =
        |&limb| roles(limb, "left", |_, it| format!("{it}_r")) + &roles(limb, "right", |_, it| format!("{it}_l"));
    format!("[target.roles]\n{}", limbs.map(swap).collect::<String>())
}

fn chain_left_out(dice: Dice) -> String {
    let (limb, (side, letter)) = (dice.pick("limb", &["arm", "leg"]), dice.pick("side", &SIDES));
    let bones = if limb == "arm" { ARM } else { LEG }.map(|(_, stem)| mixamo_name(&format!("{stem}_{letter}")));
    match dice.pick("how", &[0, 1, 2, 3]) {
        0 => format!("[chains.{side}-{limb}]\nrotation = 'none'"),
        1 => format!("[bones]\n{}", bones.map(|bone| format!("'{bone}' = ''\n")).concat()),
        2 => format!("[bones]\n'{}' = ''", bones[dice.pick("bone", &[0, 1])]),
        _ => "[chains.spine]\nrotation = 'none'".into(),
    }
}

fn arm_on_hair(dice: Dice) -> String {
    let sides = dice.pick("sides", &[&SIDES[..1], &SIDES[1..], &SIDES]).iter();
    let on_hair = |&(side, letter)| roles(ARM, side, |index, _| format!("hair_{index}_{letter}"));
    format!("[target.roles]\n{}", sides.map(on_hair).collect::<String>())
}

fn control_for_deforming(dice: Dice) -> String {
    let (limb, sides) =
        (dice.pick("limb", &[ARM, LEG]), dice.pick("sides", &[&SIDES[..1], &SIDES[1..], &SIDES]).iter());
    let on_controls = |&(side, letter)| roles(limb, side, |_, stem| format!("ctrl_{stem}_{letter}"));
    format!("[target.roles]\n{}", sides.map(on_controls).collect::<String>())
}

/// The result, however broken, and what the verdict says of it.
fn judged(source: &Scene, target: &Scene, map: &str) -> (Scene, Vec<Fault>) {
    let mut options = RetargetOptions::default();
    (options.bone_map, options.allow_broken) = (Some(BoneMap::parse(map, "map.toml").unwrap()), true);
    let result = retarget(source, target, &options).unwrap_or_else(|error| panic!("{map}\n{error}")).value;
    (target.clone().with_clips(result.clips), result.report.faults)
}

fn source() -> Scene {
    let mut source = acting();
    source.nodes.iter_mut().for_each(|node| node.name = mixamo_name(&node.name));
    source
}

#[test]
fn nineteen_in_twenty_spoilt_matches_are_caught_and_no_right_one() {
    const SEEDS: u64 = 25;
    let (source, spoilers) = (source(), [swapped_sides, chain_left_out, arm_on_hair, control_for_deforming]);
    let (mut spoilt, mut missed) = (0, Vec::new());
    for dice in (1..=SEEDS).map(Dice) {
        let target = character(dice).scene();
        let right = skin_at(&played(&source, &target).0, "Body", 4);
        for map in spoilers.map(|spoil| spoil(dice)) {
            let (result, faults) = judged(&source, &target, &map);
            // Deforming bones may follow the controls that were matched, and then nothing is wrong.
            if largest_gap(&right, &skin_at(&result, "Body", 4)) > SPOILT_SKIN {
                spoilt += 1;
                missed.extend(faults.is_empty().then(|| format!("seed {}: {map}", dice.0)));
            }
        }
    }
    println!("{} of {spoilt} were missed", missed.len());
    assert!(spoilt >= 3 * SEEDS as usize && 20 * missed.len() <= spoilt, "of {spoilt}: {missed:#?}");
}

#[test]
fn a_broken_result_is_an_error_that_names_the_bone() {
    let swap = roles(ARM, "left", |_, it| format!("{it}_r")) + &roles(ARM, "right", |_, it| format!("{it}_l"));
    let map = format!("[target.roles]\n{swap}");
    let mut options = RetargetOptions::default();
    options.bone_map = Some(BoneMap::parse(&map, "map.toml").unwrap());
    let error = retarget(&source(), &body().scene(), &options).unwrap_err();
    assert_eq!(error.diagnostic().code, "broken-result");
    support::assert_mentions(&error.diagnostic().message, &["sides-crossed", "`upperarm_r`"]);

    let (_, faults) = judged(&source(), &body().scene(), &map);
    assert_eq!((faults[0].code, faults[0].rig, faults[0].broken), ("sides-crossed", "target", true));
}

#[test]
fn skin_that_a_clip_leaves_behind_tears() {
    // The lower half of a robe is bound to a root that stays on the ground.
    let mut rig = body();
    rig.add_limb("root", [DVec3::Y * 0.3, DVec3::Y * 0.9], 0.25);
    let far = |pose: Rig| support::motions::carried(pose, 0.0, DVec3::Z * 2.0);
    let source = body().playing(&[far(Rig::human(ADULT)), far(Rig::human(ADULT))]);
    let (_, faults) = judged(&source, &rig.scene(), "");
    let [fault] = &faults[..] else { panic!("{faults:?}") };
    assert_eq!((fault.code, fault.bone.as_str(), fault.clip.as_deref()), ("skin-tears", "root", Some("motion")));
}

#[test]
fn a_garment_that_is_bound_to_no_bone_is_named_and_a_floor_is_not() {
    for (height, size, expected) in [(1.2, 0.2, &["mesh-not-bound"][..]), (0.0, 5.0, &[])] {
        let mut target = body().scene();
        let mut mesh = target.meshes[0].clone();
        mesh.primitives[0].influences = Default::default();
        mesh.primitives[0].positions.iter_mut().for_each(|at| *at = *at * vec3(size, 0.1, size) + Vec3::Y * height);
        let mut node = Node::new("Other", None, Transform::IDENTITY);
        node.mesh = Some(1);
        target.meshes.push(mesh);
        target.nodes.push(node);
        let (_, faults) = judged(&source(), &target, "");
        assert_eq!(faults.iter().map(|fault| fault.code).collect::<Vec<_>>(), expected);
        assert!(faults.iter().all(|fault| fault.bone == "Other" && !fault.broken));
    }
}

#[test]
fn shoulders_that_swing_into_the_chest_are_a_fault() {
    let mut rig = Rig::human(DWARF).fleshed(SLIM);
    let clavicles = ["clavicle_l", "clavicle_r"].map(|name| rig.index(name));
    clavicles.into_iter().for_each(|joint| rig.joints[joint].at.x = 0.0);
    let swung = "clavicle_l = [0, -70, 0]\nupperarm_l = [0, 70, 0]\nclavicle_r = [0, 70, 0]\nupperarm_r = [0, -70, 0]";
    let (_, faults) = judged(&source(), &rig.scene(), &format!("[target.rest.bones]\n{swung}"));
    assert!(faults.iter().any(|fault| fault.bone == "upperarm_l" && fault.message.contains("shoulder")), "{faults:?}");
}

#[test]
fn a_shin_whose_vertices_are_all_at_its_ends_is_no_tear() {
    let mut rig = Rig::human(Build { thigh: 0.5, shin: 0.6, ..ADULT }).fleshed(SLIM);
    let (knee, ankle) = (rig.at("calf_l").y, rig.at("foot_l").y);
    for (joint, at) in rig.vertices.iter_mut().filter(|(joint, at)| joint.starts_with("calf") && at.y < knee - 0.01) {
        (*joint, at.y) = (joint.replace("calf", "foot"), ankle);
    }
    // At rest the feet touch.
    rig.vertices.iter_mut().filter(|(joint, _)| joint.starts_with("foot")).for_each(|(_, at)| at.x *= 0.4);
    assert_eq!(judged(&source(), &rig.scene(), "").1, []);
}

#[test]
fn a_prop_that_is_not_attached_or_was_bound_far_away_is_named() {
    for (parent, distance) in [("root", 0.6), ("hand_r", 3.0)] {
        let at = dvec3(0.0, 1.0, distance);
        let mut rig = body().with("spear", parent, at);
        rig.add_limb("spear", [at, at + DVec3::Y * 0.5], 0.02);
        let (_, faults) = judged(&source(), &rig.scene(), "");
        assert!(
            faults.iter().any(|it| (it.code, it.bone.as_str()) == ("skin-left-out", "spear")),
            "{parent}: {faults:?}"
        );
    }
}

#[test]
fn forearms_that_float_by_design_are_no_tear() {
    let rig = body().reweighted(|name| name.replace("upperarm", "lowerarm"));
    assert_eq!(judged(&source(), &rig.scene(), "").1, []);
}
