//! Parts that have chains of their own, with springs on them.

use sinew_core::glam::{Affine3A, Mat4, Vec3};
use sinew_core::model::springs::{Collider, ColliderGroup, Spring, SpringJoint, Tail};
use sinew_core::model::{Node, NodeId, NodeKind, Scene};
use sinew_formats::springs::{Link, Settings, Shape};
use sinew_formats::{Outfit, Pose, Rig, Skin};
use sinew_pack::{PackOptions, Packed};
use support::allocations::ALLOCATIONS;
use support::packing::*;
use support::playback::forge;

use super::frozen::{Cursor, RIG};

/// Version 1 of the `tail` of [`dressed`].
const FROZEN: &[u8] = include_bytes!("../../../tests/frozen/version-1/springs/tail.skin");
const FRAME: f32 = 1.0 / 60.0;
const SETTINGS: Settings =
    Settings { stiffness: 1.0, drag: 0.25, gravity: 0.5, gravity_direction: Vec3::NEG_Y, radius: 0.125 };

/// The character in a tail that swings and a horn that does not. Each has three bones along Z, of which the second has
/// weights. All meshes share one skin.
fn dressed() -> (Scene, [NodeId; 2]) {
    let mut scene = character();
    let parts = ["tail", "horn"].map(|name| {
        let first = scene.nodes.len();
        for bone in 0..3 {
            let parent = if bone == 0 { 1 } else { first + bone - 1 };
            let node = Node::new(format!("{name}{bone}"), Some(parent), at(Vec3::Z * 0.25));
            scene.nodes.push(node.with_kind(NodeKind::Bone));
            scene.skins[0].joints.push(first + bone);
            scene.skins[0].mesh_to_joint.push(Mat4::from_translation(-Vec3::new(0.0, 0.6, 0.25 * (bone + 1) as f32)));
        }
        let mut cloth = sheet(1);
        let moved = cloth.influences.entries.iter_mut().filter(|influence| influence.joint == 3);
        moved.for_each(|influence| influence.joint = scene.skins[0].joints.len() as u32 - 2);
        add_mesh(&mut scene, name, vec![cloth])
    });
    let joints = [7, 8].map(|node| SpringJoint::new(node, Tail::Node(node + 1), SETTINGS));
    let links = vec![Link { joints: [7, 8], radius: 0.0625, max_stretch: 1.5 }];
    scene.springs.springs.push(Spring { groups: vec![0], air_drag: 0.75, links, ..Spring::new("wag", joints.into()) });
    scene.springs.groups.push(ColliderGroup { colliders: vec![0, 1, 2], ..ColliderGroup::default() });
    let shapes = [
        Shape::Sphere { center: Vec3::Y, radius: 4.0, inside: true },
        Shape::Capsule { ends: [Vec3::ZERO, Vec3::Y], radius: 0.03125, inside: false },
        Shape::Plane { point: Vec3::NEG_Y, normal: Vec3::Y },
    ];
    scene.springs.colliders.extend(shapes.map(|shape| Collider::new(0, shape)));
    (scene, parts)
}

fn packed_parts() -> (Rig, Packed) {
    let (rig, (scene, [tail, horn])) = (Rig::parse(RIG).unwrap(), dressed());
    let packed = sinew_pack::pack_parts(&scene, &rig, &[(tail, "tail"), (horn, "horn")], &PackOptions::default());
    (rig, packed.unwrap().value)
}

fn rest_pose(rig: &Rig) -> [Affine3A; 6] {
    let mut joint_to_model = [Affine3A::IDENTITY; 6];
    rig.local_to_model(&Pose::new(rig), &mut joint_to_model);
    joint_to_model
}

fn position(outfit: &Outfit, name: &str) -> Vec3 {
    let appended = outfit.appended_joints().iter().position(|joint| joint.name == name).unwrap();
    outfit.joint_to_model()[6 + appended].translation.into()
}

#[test]
fn a_part_binds_the_joints_that_it_uses_and_appends_only_its_own_chain() {
    let (rig, packed) = packed_parts();
    for (name, springs) in [("tail", 1), ("horn", 0)] {
        let skin = Skin::parse(file(&packed, &format!("{name}.skin")), &rig).unwrap();
        let appended: Vec<_> = skin.extra_joints.iter().map(|joint| joint.name.strip_prefix(name)).collect();
        assert_eq!(appended, ["0", "1", "2", ""].map(Some));
        assert_eq!(skin.bindings.iter().map(|binding| binding.joint).collect::<Vec<_>>(), [0, 7]);
        assert_eq!(skin.springs.springs.len(), springs);
        let (mut mesh_to_model, mut posed) =
            ([Affine3A::IDENTITY, Affine3A::from_translation(Vec3::Y)], [Vec3::ZERO; 4]);
        skin.primitives[0].pose_vertices([], &mesh_to_model, &mut posed);
        assert!((posed[0].y - 0.3).abs() < 1e-4 && (posed[3].y - 2.3).abs() < 1e-4);
        skin.skinning_matrices(&rest_pose(&rig), &mut mesh_to_model);
        assert!(mesh_to_model.iter().all(|matrix| matrix.abs_diff_eq(Affine3A::IDENTITY, 1e-5)));
    }
}

#[test]
fn a_worn_spring_droops_with_no_allocation_and_keeps_its_motion_while_other_parts_change() {
    let (rig, packed) = packed_parts();
    let horn = Skin::parse(file(&packed, "horn.skin"), &rig).unwrap();
    for bytes in [FROZEN, file(&packed, "tail.skin")] {
        let (mut outfit, pose) = (Outfit::new(&rig), rest_pose(&rig));
        outfit.put_on(&horn).unwrap();
        outfit.put_on(&Skin::parse(bytes, &rig).unwrap()).unwrap();
        let before = ALLOCATIONS.get();
        (0..300).for_each(|_| outfit.update_with_springs(&pose, Affine3A::IDENTITY, FRAME));
        assert_eq!(ALLOCATIONS.get(), before);

        // The bone lies along the sum of its stiffness and gravity.
        let drooped = Vec3::new(0.0, 0.6, 0.25) + Vec3::new(0.0, -0.5, 1.0).normalize() * 0.25;
        assert!(position(&outfit, "tail1").distance(drooped) < 1e-3);
        assert!(outfit.parts()[1].mesh_to_model()[1].transform_point3([0.0, 0.6, 0.5].into()).distance(drooped) < 1e-3);
        outfit.take_off(&horn);
        outfit.update_with_springs(&pose, Affine3A::IDENTITY, FRAME);
        assert!(position(&outfit, "tail1").distance(drooped) < 1e-3);
        outfit.reset_springs();
        outfit.update_with_springs(&pose, Affine3A::IDENTITY, 0.0);
        assert!(position(&outfit, "tail1").distance([0.0, 0.6, 0.5].into()) < 1e-5);
    }
}

#[test]
fn springs_come_back_from_a_pack_and_one_that_moves_nothing_gets_a_warning() {
    let (mut scene, _) = dressed();
    let unpacked = unpack(&pack(&scene));
    let new_id = |node: NodeId| unpacked.node_named(&scene.nodes[node].name);
    let mut wanted = scene.springs.clone();
    wanted.springs[0].renumber(&new_id);
    assert_eq!(unpacked.springs, wanted);

    scene.springs.springs.push(Spring::new("idle", vec![SpringJoint::new(13, Tail::Offset(Vec3::Z), SETTINGS)]));
    let warnings = pack_with(&scene, "").unwrap().warnings;
    assert!(warnings.iter().any(|warning| warning.code == "unpacked-spring" && warning.message.contains("`horn2`")));
}

#[test]
fn the_frozen_section_is_as_the_spec_says() {
    let mut it = Cursor::section(FROZEN, b"sprg");
    assert_eq!(it.count(), 3);
    assert_eq!((it.count(), it.bits(8), it.floats(), it.bits(8)), (0, 0, [0.0, 1.0, 0.0, 4.0], 1));
    assert_eq!((it.count(), it.bits(8), it.floats(), it.bits(8)), (0, 1, [0.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.03125], 0));
    assert_eq!((it.count(), it.bits(8), it.floats()), (0, 2, [0.0, -1.0, 0.0, 0.0, 1.0, 0.0]));
    assert_eq!((it.count(), it.skip_text(), it.count(), it.floats()), (1, (), 0, [0.75]));
    assert_eq!([(); 5].map(|()| it.count()), [3, 0, 1, 2, 2]);
    for joint in [6, 7] {
        assert_eq!((it.count(), it.floats()), (joint, [0.0, 0.0, 0.25, 1.0, 0.25, 0.125, 0.5, 0.0, -1.0, 0.0]));
    }
    assert_eq!((it.count(), it.count(), it.count(), it.floats()), (1, 6, 7, [0.0625, 1.5]));
}

#[test]
fn a_forged_section_is_refused_or_plays_without_a_fault() {
    let rig = Rig::parse(RIG).unwrap();
    let start = FROZEN.windows(4).position(|tag| tag == b"sprg").unwrap();
    for (at, byte) in (start..FROZEN.len()).flat_map(|at| [0, 1, 9, 0x7e, 0xfe].map(|byte| (at, byte))) {
        let mut bytes = FROZEN.to_vec();
        bytes[at] = byte;
        let bytes = forge(bytes);
        let Ok(skin) = Skin::parse(&bytes, &rig) else { continue };
        let mut outfit = Outfit::new(&rig);
        outfit.put_on(&skin).unwrap();
        (0..3).for_each(|_| outfit.update_with_springs(&rest_pose(&rig), Affine3A::IDENTITY, 0.03));
        assert!(outfit.joint_to_model().iter().all(Affine3A::is_finite), "byte {at} as {byte}");
    }
}
