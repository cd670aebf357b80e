//! Bone maps: matches, roles, chains and rest poses.

use sinew_anim::retarget::{RetargetOptions, retarget};
use sinew_core::Scene;
use sinew_core::glam::{DQuat, DVec3, dvec3};
use sinew_rig::matching::{BoneMap, Purpose, draft_map};
use support::assert_mentions;
use support::rigs::{ADULT, DWARF, Rig, mixamo_name, position, retargeted, retargeted_with, rotation};

const FIRST_RELEASE_MAP: &str = include_str!("../../../../tests/frozen/version-1/bone-map.toml");

fn mapped(source: &Scene, target: Scene, map: &str) -> Scene {
    retargeted_with(source, target, |options| options.bone_map = Some(BoneMap::parse(map, "map.toml").unwrap()))
}

fn with_tail(rig: Rig, stem: &str, bones: u32) -> Rig {
    let (mut rig, base) = (rig.clone(), rig.at("pelvis"));
    let bone = |n: u32| (format!("{stem}{n}"), base - DVec3::Z * (0.1 + 0.4 * f64::from(n - 1) / f64::from(bones - 1)));
    rig.chain(Some("pelvis"), (1..=bones).map(bone));
    rig
}

/// Three tail bones, turned by 0.2, 0.4 and 0.6 in all. The last is also pulled 0.1 upwards.
fn wagging() -> Scene {
    let rig = with_tail(Rig::human(ADULT), "tail", 3);
    let mut pose = (1..=3).fold(rig.clone(), |pose, n| pose.bent(&format!("tail{n}"), DQuat::from_rotation_y(0.2)));
    pose.joints[rig.index("tail3")].at.y += 0.1;
    rig.playing(&[pose])
}

fn assert_wags(result: &Scene, stem: &str, expected: [f64; 5]) {
    for (n, angle) in (1..).zip(expected) {
        let found = rotation(result, 0, &format!("{stem}{n}"));
        assert!(found.angle_between(DQuat::from_rotation_y(angle)) < 2e-3, "bone {n} of {expected:?}");
    }
}

#[test]
fn a_drafted_map_changes_nothing_whatever_the_names() {
    let odd = |name: &str| format!("\"#\\\n\u{1b}é:{}", mixamo_name(name));
    let rig = Rig::human(ADULT).with("", "head", DVec3::Y * 2.0).with("cape", "neck_01", DVec3::Y);
    let poses: Vec<_> = rig.walk().into_iter().map(|pose| pose.renamed(odd)).collect();
    let (source, target) = (rig.renamed(odd).playing(&poses), Rig::human(DWARF).scene());
    let draft = draft_map(&source, &target, Purpose::Retarget);
    assert!(draft.unmatched_source.contains(&odd("cape")) && !draft.toml.contains('\u{1b}'));
    assert_eq!(mapped(&source, target.clone(), &draft.toml).clips, retargeted(&source, target).clips);
}

#[test]
fn a_pair_in_the_map_moves_a_role_and_an_empty_one_stops_a_bone() {
    let rig = Rig::human(ADULT);
    let nod = DQuat::from_rotation_x(0.5);
    let source = rig.playing(&[rig.clone().bent("head", nod).bent("index_01_l", nod)]);
    let target = Rig::human(DWARF).with("skull", "head", dvec3(0.0, 1.3, 0.0)).scene();
    let result = mapped(&source, target, "[bones]\nhead = 'skull'\nindex_01_l = ''");
    assert!(rotation(&result, 0, "skull").angle_between(nod) < 2e-3);
    assert!(rotation(&result, 0, "head").angle_between(nod) > 0.05);
    assert!(rotation(&result, 0, "index_01_l").angle_between(DQuat::IDENTITY) < 2e-3);
}

#[test]
fn mistakes_in_a_map_get_their_line_and_a_way_out() {
    let (source, target) = (wagging(), Rig::human(DWARF).scene());
    for (map, help) in [
        ("[bones]\npelvsi = 'pelvis'", "did you mean `pelvis`?"),
        ("[bones]\nhead = 'haed_'", "head"),
        ("[bones]\nhead = 'head'\ntail1 = 'head'", "both `head` and `tail1`"),
        ("[bones]\nroot = 'root'\n'node 0' = ''", "are one bone"),
        ("[target.roles]\nleftHand = 'hand_l'\nrightHand = 'hand_l'", "both `leftHand` and `rightHand`"),
        ("[target.roles]\nleftHnad = 'hand_l'", "did you mean `leftHand`?"),
        ("\n[chains.left-amr]", "did you mean `left-arm`?"),
        ("[chains.spine]\nrotation = 'one-to-won'", "did you mean `one-to-one`?"),
        ("[chains.spine]\nsource = ['spine_03', 'spine_01']", "does not hang below"),
        ("[source.rest]\nclip = 'moton'", "did you mean `motion`?"),
        ("[source.rest]\nclip = 'motion'\nframe = 9", "0 to 0"),
        ("[source.rest.bones]\nhead = [nan, 0, 0]", "finite"),
    ] {
        let result = BoneMap::parse(map, "map.toml").and_then(|map| {
            let mut options = RetargetOptions::default();
            options.bone_map = Some(map);
            retarget(&source, &target, &options)
        });
        let error = result.unwrap_err().to_string();
        assert_mentions(&error, &["map.toml", &format!("line {}", map.lines().count()), help]);
    }
}

#[test]
fn a_numbered_tail_spreads_over_a_longer_one_by_itself() {
    let result = retargeted(&wagging(), with_tail(Rig::human(DWARF), "tail", 5).scene());
    assert_wags(&result, "tail", [0.2, 0.3, 0.4, 0.5, 0.6]);
}

#[test]
fn each_chain_has_its_own_rotation_and_translation() {
    let rig = with_tail(Rig::human(DWARF), "whip", 5);
    let with = |setting: &str| {
        let chain = "[chains.tail]\nsource = ['tail1', 'tail3']\ntarget = ['whip1', 'whip5']\n";
        mapped(&wagging(), rig.scene(), &format!("{chain}{setting}"))
    };
    assert_wags(&with(""), "whip", [0.2, 0.3, 0.4, 0.5, 0.6]);
    assert_wags(&with("rotation = 'one-to-one'"), "whip", [0.2, 0.4, 0.6, 0.6, 0.6]);
    assert_wags(&with("rotation = 'one-to-one-reversed'"), "whip", [0.0, 0.0, 0.2, 0.4, 0.6]);
    assert_wags(&with("rotation = 'none'"), "whip", [0.0; 5]);
    for (setting, rise) in [("none", 0.0), ("scaled", 0.1 * 0.46 / 0.86), ("absolute", 0.1)] {
        let result = with(&format!("translation = '{setting}'"));
        assert!((position(&result, 0, "whip5").y - position(&result, 0, "whip1").y - rise).abs() < 1e-4, "{setting}");
    }
    let source = wagging();
    let span = |scene: &Scene, first, last| position(scene, 0, last) - position(scene, 0, first);
    let reached = span(&with("ik = true"), "whip1", "whip5");
    assert!(reached.angle_between(span(&source, "tail1", "tail3")) < 1e-3);
}

#[test]
fn one_leg_can_go_without_ik() {
    let rig = Rig::human(ADULT);
    let result = mapped(&rig.playing(&rig.walk()), Rig::human(DWARF).scene(), "[chains.left-leg]\nik = false");
    let slide = |foot, first| position(&result, first, foot).distance(position(&result, first + 10, foot));
    assert!(slide("foot_l", 2) > 0.005 && slide("foot_r", 17) < 1e-4);
}

#[test]
fn a_rest_pose_is_corrected_per_bone_or_from_a_frame() {
    let (rig, nod) = (Rig::human(ADULT), DQuat::from_rotation_x(30f64.to_radians()));
    let source = rig.clone().bare().playing(&[rig.clone(), rig.clone().bent("head", nod)]);
    for (map, expected) in [
        ("[target.rest.bones]\nhead = [30, 0, 0]", nod),
        ("[source.rest.bones]\nhead = [30, 0, 0]", nod.inverse()),
        ("[source.rest]\nclip = 'motion'\nframe = 1", nod.inverse()),
    ] {
        assert!(
            rotation(&mapped(&source, Rig::human(DWARF).scene(), map), 0, "head").angle_between(expected) < 2e-3,
            "{map}"
        );
    }
}

#[test]
fn a_map_of_the_first_release_means_what_it_did() {
    let nod = DQuat::from_rotation_x(30f64.to_radians());
    let dressed = |rig: Rig, hand: &str, name: &str| {
        let parts = ["cape", "brow", "chin", "nose", "lip"];
        let rig = parts.iter().fold(rig, |rig, part| rig.with(part, "head", dvec3(0.0, 1.7, 0.1)));
        rig.bare().renamed(|own| if own == hand { name } else { own }.to_owned())
    };
    let bones = with_tail(Rig::human(ADULT), "tail", 3).with("", "head", DVec3::Y * 2.0);
    let from = dressed(bones, "hand_l", "paw");
    let tails = ["whip", "rope", "cord", "wire"].iter().fold(Rig::human(DWARF), |rig, stem| with_tail(rig, stem, 5));
    let to = dressed(tails.with("feather", "head", DVec3::Y * 2.0), "hand_r", "hook");

    let wagged = (1..=3).fold(from.clone(), |pose, n| pose.bent(&format!("tail{n}"), DQuat::from_rotation_y(0.2)));
    let mut pose = ["", "cape", "paw", "hand_r"].iter().fold(wagged, |pose, bone| pose.bent(bone, nod));
    pose.joints[from.index("tail3")].at.y += 0.1;
    let mut source = from.playing(&[pose]);
    source.clips.extend(from.playing(&[from.clone(), from.clone().bent("brow", nod)]).clips);
    source.clips[1].name = "pose".into();
    let target = to.playing(&[to.clone(), to.clone().bent("chin", nod)]);
    let result = mapped(&source, target.clone(), FIRST_RELEASE_MAP);

    let [x, y, z] = [10.0, 20.0, 30.0].map(f64::to_radians);
    let in_order = DQuat::from_rotation_z(z) * DQuat::from_rotation_y(y) * DQuat::from_rotation_x(x);
    for (bone, expected) in [
        ("feather", nod),
        ("cape", DQuat::IDENTITY),
        ("hand_l", nod),
        ("hook", nod),
        ("brow", nod.inverse()),
        ("chin", nod),
        ("nose", nod.inverse()),
        ("lip", in_order),
    ] {
        assert!(rotation(&result, 0, bone).angle_between(expected) < 2e-3, "{bone}");
    }
    for (stem, angles, rise) in [
        ("whip", [0.2, 0.3, 0.4, 0.5, 0.6], 0.1 * 0.46 / 0.86),
        ("rope", [0.2, 0.4, 0.6, 0.6, 0.6], 0.1),
        ("cord", [0.0, 0.0, 0.2, 0.4, 0.6], 0.0),
        ("wire", [0.0; 5], 0.0),
    ] {
        assert_wags(&result, stem, angles);
        let [first, last] = [1, 5].map(|n| position(&result, 0, &format!("{stem}{n}")).y);
        assert!((last - first - rise).abs() < 1e-4, "{stem}");
    }

    source.clips[0] = from.playing(&from.walk()).clips.remove(0);
    let result = mapped(&source, target, FIRST_RELEASE_MAP);
    let slide = |foot, first| position(&result, first, foot).distance(position(&result, first + 10, foot));
    assert!(slide("foot_l", 2) > 0.005 && slide("foot_r", 17) < 1e-4);
}
