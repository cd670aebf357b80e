//! Merging and shaping a dressed character.

#[cfg(feature = "textures")]
mod atlas;
mod merging;
#[cfg(not(feature = "textures"))]
mod no_textures;
#[cfg(feature = "textures")]
mod shaders;
mod shaping;

use sinew_core::Scene;
use sinew_core::glam::{Quat, Vec3};
use sinew_core::model::{Avatar, AvatarReference, Clip, Property, Track};
use sinew_dress::wardrobe::{MergeOptions, merge};
use support::{sample_scene, suit};

/// The sample body in its jacket and trousers, with a clip that rotates every bone about an axis of its own.
fn dressed() -> Scene {
    let mut scene = suit::dress(&["jacket.glb", "trousers.fbx"].map(sample_scene)).0;
    let mut clip = Clip::new("writhe", 30.0, 0.0, 1.0);
    for (bone, _) in scene.bone_mask().into_iter().enumerate().filter(|(_, is_bone)| *is_bone) {
        let axis = Vec3::new(1.0, 2.0, 3.0).map(|n| (n * (bone + 1) as f32).sin());
        let keys =
            [0.1, 0.6].map(|angle| (scene.nodes[bone].rest.rotation * Quat::from_scaled_axis(axis * angle)).to_array());
        clip.tracks.push(Track::linear(bone, Property::Rotation, [0.0, 1.0].into(), keys.concat()));
    }
    scene.clips = vec![clip];
    scene
}

/// The sample body with carried data that refers to its mesh, as a VRM's expressions do.
fn avatar() -> Scene {
    let mut body = suit::body();
    let references = vec![("/mesh".to_owned(), AvatarReference::MeshOf(body.node_named("Body").unwrap()))];
    body.avatar = Some(Avatar { data: serde_json::json!({"mesh": 0}), references, length_factor: 1.0 });
    body
}

fn merged(scene: &Scene, atlas: bool) -> (Scene, Vec<&'static str>) {
    let (mut scene, mut options) = (scene.clone(), MergeOptions::default());
    (options.merge, options.atlas) = (true, atlas);
    let warnings = merge(&mut scene, &options).unwrap().warnings;
    scene.validate().unwrap();
    (scene, warnings.iter().map(|warning| warning.code).collect())
}
