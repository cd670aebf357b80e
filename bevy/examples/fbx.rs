//! Shows an FBX file, and plays its first clip, or the one that is named, with Bevy's own animation player.
//!
//! ```sh
//! cargo run --manifest-path bevy/Cargo.toml --features window --example fbx -- hero.fbx
//! ```

mod stage;

use std::path::PathBuf;

use bevy::prelude::*;

#[derive(Resource)]
struct Model {
    file: Handle<Gltf>,
    clip: Option<String>,
}

fn main() -> Result<AppExit> {
    let path = std::path::absolute(std::env::args_os().nth(1).ok_or("usage: fbx FILE [CLIP]")?)?;
    let (folder, name) = path.parent().zip(path.file_name()).ok_or("that is no file")?;
    let mut app = stage::app(folder, 2.2)?;
    // The loader is ready once the app has started.
    let name = PathBuf::from(name);
    app.add_systems(Startup, move |mut commands: Commands, assets: Res<AssetServer>| {
        commands.insert_resource(Model { file: assets.load(name.clone()), clip: std::env::args().nth(2) });
    });
    Ok(app.add_systems(Update, (spawn, play)).run())
}

fn spawn(mut commands: Commands, model: Res<Model>, files: Res<Assets<Gltf>>, shown: Query<&WorldAssetRoot>) {
    if let Some(file) = files.get(&model.file).filter(|_| shown.is_empty()) {
        commands.spawn(WorldAssetRoot(file.scenes[0].clone()));
    }
}

fn play(
    mut commands: Commands,
    (model, files, mut graphs): (Res<Model>, Res<Assets<Gltf>>, ResMut<Assets<AnimationGraph>>),
    mut players: Query<(Entity, &mut AnimationPlayer), Added<AnimationPlayer>>,
) -> Result {
    let Some(file) = files.get(&model.file) else { return Ok(()) };
    for (entity, mut player) in &mut players {
        let clip = model.clip.as_deref().map_or(file.animations.first(), |name| file.named_animations.get(name));
        let (graph, node) = AnimationGraph::from_clip(clip.ok_or("the file has no such clip")?.clone());
        player.play(node).repeat();
        commands.entity(entity).insert(AnimationGraphHandle(graphs.add(graph)));
    }
    Ok(())
}
