//! A game's way of playing a clip on another rig, against the clip that the command bakes.

use sinew::Scene;
use sinew::glam::{Affine3A, DQuat, DVec3};
use sinew_formats::retarget::{BoneMap, BoneMapFile, SharedSkeleton, TranslationMode, Workspace};
use sinew_formats::{Clip, Error, Pose};
use support::Scratch;
use support::allocations::ALLOCATIONS;
use support::motions::*;
use support::rigs::{self, ADULT, Build, DWARF, Rig};

/// Both scenes as GLB files and packed.
struct Pair {
    scratch: Scratch,
    rigs: [sinew_formats::Rig; 2],
}

impl Pair {
    fn new(source: &Scene, target: &Scene) -> Self {
        let scratch = Scratch::new();
        let rigs = [("a", source), ("b", target)].map(|(name, scene)| {
            scratch.export(&format!("{name}.glb"), scene);
            scratch.succeeds(&["pack", &format!("{name}.glb"), "-o", name, "--error", "0.01mm"]);
            sinew_formats::Rig::parse(&scratch.read(&format!("{name}/{name}.rig"))).unwrap()
        });
        Self { scratch, rigs }
    }

    /// The most that a joint's matrix differs from the one that the flags bake. `convert` must not allocate.
    fn gap(&self, flags: &[&str], mut convert: impl FnMut(&Pose, &mut Pose)) -> f32 {
        self.scratch.succeeds(&[&["retarget", "a.glb", "--to", "b.glb", "-o", "baked.glb"], flags].concat());
        let (baked, bytes) = (self.scratch.import("baked.glb"), self.scratch.read("a/motion.clip"));
        let (clip, at_start) = (Clip::parse(&bytes, &self.rigs[0]).unwrap(), ALLOCATIONS.get());
        let [mut from, mut to] = self.rigs.each_ref().map(Pose::new);
        assert!(ALLOCATIONS.get() > at_start, "allocations are counted");
        let (mut joint_to_model, mut gap) = (vec![Affine3A::IDENTITY; self.rigs[1].joints().len()], 0.0_f32);
        for frame in 0..=30 {
            let before = ALLOCATIONS.get();
            clip.sample(frame as f64 / rigs::RATE, &mut from);
            convert(&from, &mut to);
            self.rigs[1].local_to_model(&to, &mut joint_to_model);
            assert_eq!(ALLOCATIONS.get(), before);
            for (joint, played) in self.rigs[1].joints().iter().zip(&joint_to_model) {
                let expected = rigs::world(&baked, frame, &joint.name).as_affine3a().to_cols_array();
                assert!(played.is_finite());
                gap = played.to_cols_array().iter().zip(expected).fold(gap, |gap, (a, b)| gap.max((a - b).abs()));
            }
        }
        gap
    }

    fn write_map(&self, source: &str, flags: &[&str]) -> Vec<u8> {
        let files = ["retarget", "a/a.rig", source, "--to", "b/b.rig", "--to", "b/Body.skin", "-o", "a-b.bonemap"];
        self.scratch.succeeds(&[&files, flags].concat());
        self.scratch.read("a-b.bonemap")
    }

    #[track_caller]
    fn assert_map_agrees(&self, source: &str, within: f32) {
        self.assert_map_agrees_with(source, &[], within);
    }

    #[track_caller]
    fn assert_map_agrees_with(&self, source: &str, flags: &[&str], within: f32) {
        let map = BoneMap::parse(&self.write_map(source, flags), &self.rigs[0], &self.rigs[1]).unwrap();
        let mut workspace = Workspace::new(&map);
        let gap = self.gap(&[&["--no-ik"], flags].concat(), |from, to| map.apply(from, to, &mut workspace));
        assert!(gap < within, "{gap} with {flags:?}");
    }
}

#[test]
fn each_mode_and_the_defaults_agree() {
    let source = Rig::human(ADULT).with("weapon_r", "hand_r", DVec3::Y);
    let target = Rig::human(Build { spine_bones: 3, ..DWARF }).in_a_pose().with("tail", "pelvis", DVec3::Y).shuffled(1);
    let pair = Pair::new(&flailing(&source, 1), &target.scene());
    let usual = SharedSkeleton::new(&pair.rigs[0], &pair.rigs[1]).unwrap();
    assert!(pair.gap(&["--translation-mode", "auto"], |from, to| usual.apply(from, to)) < 1e-3);
    assert!(pair.gap(&["--translation-mode", "animation"], |from, to| usual.apply(from, to)) > 0.1);
    for mode in TranslationMode::ALL {
        let mut shared = usual.clone();
        shared.set_branch_mode(pair.rigs[1].joint_named("pelvis").unwrap(), mode);
        let rule = format!("pelvis..={}", mode.name());
        assert!(pair.gap(&["--translation-mode", &rule], |from, to| shared.apply(from, to)) < 1e-3, "{rule}");
    }
}

#[test]
fn the_modes_refuse_another_hierarchy() {
    let [adult, dwarf] = Pair::new(&Rig::human(ADULT).scene(), &Rig::human(DWARF).scene()).rigs;
    assert_eq!(SharedSkeleton::new(&adult, &dwarf).unwrap_err().joint.as_deref(), Some("neck_01"));
}

#[test]
fn a_bone_map_agrees_across_axes_rest_poses_facings_and_spines() {
    let dwarf = Rig::human(DWARF).in_a_pose();
    let target = dwarf.clone().with("ik_hand_l", "root", dwarf.at("hand_l")).rerolled(2).shuffled(4);
    let target = target.moved(DQuat::from_rotation_y(std::f64::consts::FRAC_PI_2), 1.3);
    let source = Rig::human(ADULT).rerolled(1);
    Pair::new(&flailing(&source, 3), &target.scene()).assert_map_agrees("a/Body.skin", 2e-3);
    let rootless = without(source, "root").bare();
    Pair::new(&flailing(&rootless, 4), &target.scene()).assert_map_agrees("a/motion.clip", 2e-3);
}

#[test]
fn a_bone_map_rolls_twist_bones() {
    let dwarf = Rig::human(DWARF);
    let target = dwarf.clone().with("lowerarm_twist_01_l", "lowerarm_l", dwarf.at("hand_l") - 0.1 * DVec3::X);
    Pair::new(&flailing(&Rig::human(ADULT), 3), &target.scene()).assert_map_agrees("a/Body.skin", 2e-3);
}

#[test]
fn a_bone_map_twists_exactly_between_different_rest_poses() {
    let dwarf = Rig::human(DWARF);
    let target = dwarf.clone().with("lowerarm_twist_01_l", "lowerarm_l", dwarf.at("hand_l") - 0.1 * DVec3::X);
    let target = target.with("upperarm_twist_01_l", "upperarm_l", dwarf.at("upperarm_l") + 0.1 * DVec3::X);
    let target = target.in_a_pose().bent("hand_l", DQuat::from_rotation_y(0.5));
    Pair::new(&flailing(&Rig::human(ADULT), 3), &target.scene()).assert_map_agrees("a/Body.skin", 2e-3);
}

#[test]
fn a_bone_map_follows_the_options_and_the_chains_of_a_map() {
    let with_tail = |mut rig: Rig, bones: u32| {
        let base = rig.at("pelvis");
        rig.chain(Some("pelvis"), (1..=bones).map(|n| (format!("tail{n}"), base - 0.1 * f64::from(n) * DVec3::Z)));
        rig
    };
    let dwarf = with_tail(Rig::human(DWARF), 5);
    let target = dwarf.clone().with("ik_foot_l", "root", dwarf.at("foot_l"));
    let pair = Pair::new(&flailing(&with_tail(Rig::human(ADULT), 3), 3), &target.scene());
    let chain = "[chains.tail]\nrotation = 'one-to-one-reversed'\ntranslation = 'absolute'";
    pair.scratch.write("map.toml", format!("{chain}\n[target.rest.bones]\nhead = [30, 0, 0]"));
    for flags in [&["--stride", "1.5"][..], &["--no-root"], &["--no-rotation"], &["--map", "map.toml"]] {
        pair.assert_map_agrees_with("a/Body.skin", flags, 2e-3);
    }
}

#[test]
fn a_bone_map_moves_creatures_and_hands_without_arms() {
    let [fox, cub] = [1.0, 0.6].map(|size| Rig::fox(size).with_triangle_on("Hips"));
    Pair::new(&flailing(&fox, 1), &cub.rerolled(2).scene()).assert_map_agrees("a/Body.skin", 2e-3);
    let arms = ["clavicle_l", "upperarm_l", "lowerarm_l", "clavicle_r", "upperarm_r", "lowerarm_r"];
    let avatar = arms.into_iter().fold(Rig::human(DWARF), without);
    Pair::new(&flailing(&Rig::human(ADULT), 2), &avatar.scene()).assert_map_agrees("a/motion.clip", 2e-3);
}

#[test]
fn a_bone_map_for_other_rigs_or_with_bad_contents_is_refused() {
    let pair = Pair::new(&Rig::human(ADULT).scene(), &Rig::human(DWARF).scene());
    let (bytes, [source, target]) = (pair.write_map("a/Body.skin", &[]), &pair.rigs);
    assert_eq!(BoneMap::parse(&bytes, target, source).unwrap_err(), Error::WrongRig);
    assert!((0..bytes.len()).step_by(7).all(|length| BoneMap::parse(&bytes[..length], source, target).is_err()));
    let file = BoneMapFile::parse(&bytes, source, target).unwrap();
    let mistakes: [fn(&mut BoneMapFile); 4] = [
        |file| file.steps.reverse(),
        |file| _ = file.source_base.pop(),
        |file| file.steps[1].rotation.as_mut().unwrap().drivers[1] = 999,
        |file| file.steps[1].position.as_mut().unwrap().anchor = Some(999),
    ];
    for mistake in mistakes {
        let mut file = file.clone();
        mistake(&mut file);
        assert!(matches!(file.to_bytes(source, target), Err(Error::Malformed(_))));
    }
    assert!(pair.scratch.fails(&["retarget", "a.glb", "--to", "b/b.rig", "-o", "x.bonemap"]).contains("sinew pack"));
    pair.scratch.write("x.bonemap", "[bones]");
    for (options, words) in [(["--map", "x.bonemap"], "would replace"), (["--max-slide", "0"], "does not apply")] {
        let command = ["retarget", "a/a.rig", "--to", "b/b.rig", "-o", "x.bonemap"];
        assert!(pair.scratch.fails(&[&command[..], &options].concat()).contains(words));
    }
}

#[test]
fn a_map_plays_clips_on_rigs_whose_bones_do_not_hang_as_a_body_does() {
    use support::riggings::{body, control_rig, flat, simplified};
    for target in [control_rig(), flat(), simplified(body(), &["hand", "foot"])] {
        Pair::new(&flailing(&Rig::human(DWARF), 1), &target.scene()).assert_map_agrees("a/Body.skin", 2e-3);
    }
}
