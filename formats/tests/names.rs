//! The rules by which the tools and the runtime compare the names of bones and morph targets.

use sinew_formats::Rig;
use sinew_formats::names::{find_morph, morph_key, without_namespace};
use sinew_formats::retarget::SharedSkeleton;
use sinew_formats::rig::{Joint, JointKind};

fn find(wanted: &str, names: &[&str]) -> Option<usize> {
    find_morph(wanted, names.iter().copied())
}

#[test]
fn case_and_separators_do_not_tell_morph_targets_apart() {
    for name in ["maleBody", "male body", "Male_Body", "male-body", " MALE.BODY "] {
        assert_eq!(morph_key(name), "malebody");
        assert_eq!(find(name, &["female body", "male body"]), Some(1), "{name}");
    }
}

#[test]
fn a_sign_tells_morph_targets_apart() {
    let names = ["Nose", "Nose+", "Nose-", "-Nose"];
    assert_eq!(["nose", "nose +", "nose_- ", "-nose"].map(|wanted| find(wanted, &names)), [0, 1, 2, 3].map(Some));
    assert_eq!(find("Nose-", &["Nose", "Nose+"]), None);
}

#[test]
fn an_exact_name_beats_an_earlier_one_with_the_same_key() {
    let names = ["jaw_open", "JawOpen", "jawOpen"];
    assert_eq!(["jawOpen", "JawOpen", "JAW OPEN"].map(|wanted| find(wanted, &names)), [2, 1, 0].map(Some));
}

#[test]
fn an_empty_name_matches_nothing_and_one_of_separators_only_itself() {
    assert_eq!(["", "_", "__"].map(|wanted| find(wanted, &["", "__"])), [None, None, Some(1)]);
}

#[test]
fn a_namespace_or_a_group_is_no_part_of_a_bones_name() {
    for name in ["Hips", "mixamorig:Hips", "Armature|Hips", "|scene|a:b:Hips", "Hips:"] {
        assert_eq!(without_namespace(name), "Hips");
    }
    assert_eq!(without_namespace(":|"), ":|");
}

/// The first bone is the parent of the others.
fn rig(names: &[&str]) -> Rig {
    let bones = names.iter().enumerate().map(|(index, &name)| {
        let mut joint = Joint::default();
        (joint.name, joint.parent, joint.kind) = (name.to_owned(), (index > 0).then_some(0), JointKind::Bone);
        joint
    });
    Rig::new(bones.collect(), Vec::new(), String::new()).unwrap()
}

#[test]
fn a_shared_skeleton_pairs_bones_through_groups_and_namespaces() {
    let source = rig(&["Armature|Hips", "Armature|Spine", "Armature|hero:Tail"]);
    let shared = SharedSkeleton::new(&source, &rig(&["mixamorig:Hips", "Tail", "Cape", "group|Spine"])).unwrap();
    let sources = [0, 1, 2, 3].map(|joint| shared.link(joint).map(|(source, _)| source));
    assert_eq!(sources, [Some(0), Some(2), None, Some(1)]);
}

#[test]
fn face_captures_shapes_are_known_through_prefixes_and_spellings_of_the_side() {
    for name in
        ["blendShape1.eyeBlinkLeft", "A14_Eye_Blink_Left", "CTRL_expressions_eyeBlinkL", "eyeBlink_L", "LeftEyeBlink"]
    {
        assert_eq!(find(name, &["eyeBlinkRight", "eyeBlinkLeft"]), Some(1), "{name}");
    }
    // A corrective is a shape of its own.
    assert_eq!(find("fix_eyeBlinkLeft", &["eyeBlinkLeft"]), None);
}
