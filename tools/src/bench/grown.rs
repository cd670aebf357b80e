//! Makes a walking character larger in one way at a time.

use glam::{Quat, Vec3};
use sinew::Scene;
use sinew::model::{
    Influence, Influences, Mesh, Morph, MorphDeltas, Node, NodeKind, Primitive, Property, Track, Transform,
};

/// In metres: how far a morph target reaches from its centre, and how far it moves the skin.
const MORPH_RADIUS: f32 = 0.03;
const MORPH_OFFSET: f32 = 0.003;
/// In metres: the side of a stud, and the length of a bone of hair.
const DETAIL_SIZE: f32 = 0.01;
const BONES_PER_STRAND: usize = 5;

#[derive(Clone, Copy, Debug, clap::ValueEnum)]
pub(super) enum Dimension {
    Clips,
    Meshes,
    /// Meshes that all have one name
    Namesakes,
    Joints,
    Morphs,
    Frames,
}

impl Dimension {
    /// How many a production character has.
    pub(super) fn usual(self) -> usize {
        match self {
            Self::Clips => 30,
            Self::Meshes | Self::Namesakes | Self::Joints => 100,
            Self::Morphs => 70,
            Self::Frames => 600,
        }
    }

    /// `hero` has one skinned mesh, one clip and a bone `head`.
    pub(super) fn grow(self, mut hero: Scene, count: usize) -> Scene {
        match self {
            Self::Clips => {
                hero.clips = vec![hero.clips[0].clone(); count];
                hero.clips
                    .iter_mut()
                    .zip(0..)
                    .skip(1)
                    .for_each(|(clip, number)| clip.name = format!("stride {number}"));
            }
            Self::Meshes => add_studs(&mut hero, count, |number| format!("stud {number}")),
            Self::Namesakes => add_studs(&mut hero, count, |_| "stud".to_owned()),
            Self::Joints => add_hair(&mut hero, count),
            Self::Morphs => add_expressions(&mut hero, count),
            Self::Frames => repeat_clip(&mut hero, count),
        }
        hero
    }
}

fn head(hero: &Scene) -> usize {
    hero.node_named("head").expect("the sample body has a head")
}

/// The `number`th of some points that are spread round the head, in metres from it.
fn round_head(number: usize) -> Vec3 {
    Quat::from_rotation_y(number as f32) * Vec3::new(0.12, (number % 97) as f32 * 0.002, 0.0)
}

/// Each is a skinned triangle.
fn add_studs(hero: &mut Scene, count: usize, name_of: fn(usize) -> String) {
    let centre = hero.bind_pose_to_world()[head(hero)].translation.as_vec3();
    let joint = hero.skins[0].joints.iter().position(|&joint| joint == head(hero)).unwrap_or(0) as u32;
    for number in 0..count {
        let corners = [Vec3::ZERO, Vec3::X, Vec3::Y].map(|it| centre + round_head(number) + it * DETAIL_SIZE);
        let mut stud = Primitive::default().with_positions(corners.into()).with_indices(vec![0, 1, 2]);
        stud.influences = Influences::from_vertices([[Influence { joint, weight: 1.0 }]; 3]);
        let node = Node::new(name_of(number), None, Transform::IDENTITY);
        hero.nodes.push(node.with_mesh(Some(hero.meshes.len())).with_skin(Some(0)));
        hero.meshes.push(Mesh::default().with_name(name_of(number)).with_primitives(vec![stud]));
    }
}

/// Strands of bones, which are in the skin and sway in the clip.
fn add_hair(hero: &mut Scene, count: usize) {
    let (head, first) = (head(hero), hero.nodes.len());
    let times: std::sync::Arc<[f32]> = hero.clips[0].frame_times().into_iter().map(|time| time as f32).collect();
    for number in 0..count {
        let (parent, translation) = match number % BONES_PER_STRAND {
            0 => (head, round_head(number)),
            _ => (first + number - 1, Vec3::NEG_Y * DETAIL_SIZE),
        };
        let rest = Transform { translation, ..Transform::IDENTITY };
        hero.nodes.push(Node::new(format!("hair_{number}"), Some(parent), rest).with_kind(NodeKind::Bone));
        let sway =
            times.iter().flat_map(|time| Quat::from_rotation_x(0.1 * (6.0 * time + number as f32).sin()).to_array());
        hero.clips[0].tracks.push(Track::linear(first + number, Property::Rotation, times.clone(), sway.collect()));
    }
    for (joint, joint_to_world) in hero.bind_pose_to_world().into_iter().enumerate().skip(first) {
        hero.skins[0].push(joint, joint_to_world.inverse());
    }
}

/// Each moves a patch of the head.
fn add_expressions(hero: &mut Scene, count: usize) {
    let neck_top = hero.bind_pose_to_world()[head(hero)].translation.y as f32;
    let mesh = &mut hero.meshes[0];
    let on_head: Vec<_> = mesh.primitives[0].positions.iter().copied().filter(|at| at.y > neck_top).collect();
    for number in 0..count {
        let centre = on_head[number * on_head.len() / count];
        for primitive in &mut mesh.primitives {
            let near = (0..).zip(&primitive.positions).filter(|(_, at)| at.distance(centre) < MORPH_RADIUS);
            let (vertices, offsets) = near.map(|(vertex, _)| (vertex, Vec3::Z * MORPH_OFFSET)).unzip();
            primitive.morph_deltas.push(MorphDeltas::new(vertices, offsets, Vec::new(), Vec::new()));
        }
        // By their names, half are taken for expressions and half for sliders.
        mesh.morphs.push(Morph::new(format!("{} {number}", ["viseme", "face"][number % 2]), 0.0));
    }
    hero.nodes.iter_mut().for_each(|node| node.morph_weights.clear());
    hero.clips[0].tracks.retain(|track| track.property != Property::MorphWeights);
}

fn repeat_clip(hero: &mut Scene, frames: usize) {
    let clip = &mut hero.clips[0];
    let (start, cycle) = (clip.start, clip.duration);
    clip.duration = frames as f64 / clip.frame_rate;
    let times: std::sync::Arc<[f32]> = clip.frame_times().into_iter().map(|time| time as f32).collect();
    for track in &mut clip.tracks {
        let width = track.key(0).len();
        let mut values = vec![0.0; times.len() * width];
        for (&time, value) in times.iter().zip(values.chunks_mut(width)) {
            track.sample(start + (f64::from(time) - start) % cycle, value);
        }
        *track = Track::linear(track.node, track.property, times.clone(), values);
    }
}
