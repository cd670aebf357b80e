//! One body with a skin, a clip for it, and the ways in which tools rig such a body.

use sinew_core::Scene;
use sinew_core::glam::{DQuat, Vec3};
use sinew_core::model::{Node, Transform};

use crate::flesh::{SLIM, skin_at};
use crate::largest_gap;
use crate::rigs::{ADULT, Joint, Rig};

pub fn body() -> Rig {
    Rig::human(ADULT).fleshed(SLIM)
}

/// A few frames of a walk with a bow, in which each part of the body has a rotation of its own.
pub fn poses() -> Vec<Rig> {
    let bowed = |pose: Rig| {
        let pose = pose.bent("spine_01", DQuat::from_rotation_x(0.4)).bent("spine_03", DQuat::from_rotation_x(0.3));
        pose.bent("head", DQuat::from_rotation_y(0.6))
    };
    (20..25).map(|frame| bowed(Rig::human(ADULT).stepping(f64::from(frame) / 30.0))).collect()
}

pub fn acting() -> Scene {
    body().playing(&poses())
}

/// How far a mesh that starts with the vertices of [`body`] is from where [`acting`] has them.
pub fn skin_error(result: &Scene, mesh: &str) -> f64 {
    let (source, count) = (acting(), body().vertices.len());
    let gap = |frame| largest_gap(&skin_at(&source, "Body", frame), &skin_at(result, mesh, frame)[..count]);
    [0, 4].map(gap).into_iter().fold(0.0, f64::max)
}

/// [`poses`] on another rig with the same joints, each moved as the one that `leader` names.
pub fn poses_of(rig: &Rig, leader: impl Fn(&str) -> String) -> Vec<Rig> {
    let follow = |pose: Rig| {
        let mut moved = rig.clone();
        for joint in &mut moved.joints {
            let own = &pose.joints[pose.index(&leader(&joint.name))];
            (joint.at, joint.axes) = (own.at, own.axes);
        }
        moved
    };
    poses().into_iter().map(follow).collect()
}

/// With a second set of some joints, named by a rule. Each hangs on its parent's copy, or else on the parent.
pub fn with_copies(mut rig: Rig, is_copied: impl Fn(&str) -> bool, rule: impl Fn(&str) -> String) -> Rig {
    for joint in rig.joints.clone().into_iter().filter(|joint| is_copied(&joint.name)) {
        let parent = joint.parent.as_deref().map(|it| if is_copied(it) { rule(it) } else { it.to_owned() });
        rig.joints.push(Joint { name: rule(&joint.name), parent, ..joint });
    }
    rig
}

/// As Rigify leaves it: a whole skeleton that moves no skin, and deforming chains that hang on the root in pieces.
pub fn control_rig() -> Rig {
    let rig = with_copies(body(), |name| name != "root", |name| format!("DEF-{name}"));
    let rig = ["thigh_l", "thigh_r", "clavicle_l", "clavicle_r", "upperarm_l", "upperarm_r"]
        .into_iter()
        .fold(rig, |rig, top| rig.rehung(&format!("DEF-{top}"), "root"));
    let tagged =
        |name: &str| if name == "root" || name.starts_with("DEF-") { name.into() } else { format!("ORG-{name}") };
    rig.reweighted(|name| format!("DEF-{name}")).renamed(tagged)
}

pub fn flat() -> Rig {
    let mut rig = body();
    rig.joints[1..].iter_mut().for_each(|joint| joint.parent = Some("root".into()));
    rig
}

/// Adds another scene's nodes, mesh and skin, all below a new node.
pub fn with_armature(mut scene: Scene, name: &str, other: Scene, at: Vec3) -> Scene {
    let holder = scene.nodes.len();
    scene.nodes.push(Node::new(name, None, Transform { translation: at, ..Transform::IDENTITY }));
    for mut node in other.nodes {
        node.parent = Some(node.parent.map_or(holder, |parent| holder + 1 + parent));
        if node.mesh.is_some() {
            (node.name, node.mesh, node.skin) =
                (format!("{name}Mesh"), Some(scene.meshes.len()), Some(scene.skins.len()));
        }
        scene.nodes.push(node);
    }
    for mut skin in other.skins {
        skin.joints.iter_mut().for_each(|joint| *joint += holder + 1);
        skin.mesh_to_world_at_bind.translation = at.as_dvec3();
        scene.skins.push(skin);
    }
    scene.meshes.extend(other.meshes);
    scene.validate().unwrap();
    scene
}

/// Without some joints and all below them. Their skin is on the nearest joint that stays.
pub fn simplified(rig: Rig, stems: &[&str]) -> Rig {
    let is_gone = |name: &str| stems.iter().any(|stem| name.starts_with(stem));
    let kept = |name: &str| rig.lineage(name).into_iter().rev().take_while(|it| !is_gone(it)).last().unwrap();
    let mut simple = rig.clone().reweighted(kept);
    simple.joints.retain(|joint| kept(&joint.name) == joint.name);
    simple
}
