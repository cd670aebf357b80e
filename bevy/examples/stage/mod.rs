//! What both examples stand on: a floor, a light and a camera.

use std::path::Path;

use bevy::core_pipeline::tonemapping::Tonemapping;
use bevy::prelude::*;
use sinew_bevy::SinewPlugin;

/// An app whose assets are in this folder, with a camera that looks at the middle of a figure of this height.
pub fn app(folder: &Path, height: f32) -> std::io::Result<App> {
    let file_path = folder.canonicalize()?.to_string_lossy().into_owned();
    let mut app = App::new();
    app.add_plugins((DefaultPlugins.set(AssetPlugin { file_path, ..default() }), SinewPlugin));
    app.insert_resource(GlobalAmbientLight { brightness: 400.0, ..default() });
    let world = app.world_mut();
    let view = Transform::from_translation(vec3(0.9, 0.8, 1.9) * height).looking_at(Vec3::Y * height / 2.0, Vec3::Y);
    // The usual tone mapping needs a cargo feature.
    world.spawn((Camera3d::default(), Tonemapping::None, view));
    let sun = DirectionalLight { illuminance: 2500.0, shadow_maps_enabled: true, ..default() };
    world.spawn((sun, Transform::from_xyz(1.0, 3.0, 2.0).looking_at(Vec3::ZERO, Vec3::Y)));
    let floor = world.add_asset(Mesh::from(Circle::new(2.0 * height)));
    let grey = world.add_asset::<StandardMaterial>(Color::srgb(0.45, 0.47, 0.5));
    let flat = Transform::from_rotation(Quat::from_rotation_x(-std::f32::consts::FRAC_PI_2));
    world.spawn((Mesh3d(floor), MeshMaterial3d(grey), flat));
    Ok(app)
}
