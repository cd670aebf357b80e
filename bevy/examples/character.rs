//! The sample character walks in a circle, changes its jacket every few steps, and grows stout and slim again.
//!
//! ```sh
//! sinew build samples/game/sinew.toml
//! cargo run --manifest-path bevy/Cargo.toml --features window --example character -- samples/game/out
//! ```

mod stage;

use bevy::prelude::*;
use sinew_bevy::{Character, ClipEvent, PackedSkin, Playback, Sliders, Travel};

#[derive(Component)]
struct Jacket(Handle<PackedSkin>);

fn main() -> Result<AppExit> {
    let folder = std::env::args_os().nth(1).ok_or("usage: character FOLDER")?;
    Ok(stage::app(folder.as_ref(), 1.9)?.add_systems(Startup, spawn).add_systems(Update, (steer, change_jacket)).run())
}

fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
    let mut playback = Playback::default();
    playback.blend_by_speed(["idle", "walk", "run"].map(|name| assets.load(format!("hero/{name}.clip"))), 0.0);
    (playback.position.x, playback.root_motion) = (1.0, Some(Travel::Ground));
    commands.spawn((
        Character::new(
            assets.load("hero/hero.rig"),
            [assets.load("hero/Body.skin"), assets.load("hero/Trousers.skin")],
        ),
        playback,
        Sliders::of(assets.load("hero/hero.shape")),
        Jacket(assets.load("hero/top.jacket.Jacket.skin")),
        Transform::from_xyz(-1.0, 0.0, -0.5),
    ));
}

fn steer(hero: Single<(&mut Transform, &mut Sliders, &Playback)>, time: Res<Time>) {
    let (mut transform, mut sliders, playback) = hero.into_inner();
    // A radian for each metre makes a circle of that radius.
    transform.rotate_y(playback.moved().translation.length());
    sliders.values.insert("stout".into(), (0.2 * time.elapsed_secs()).sin().powi(2));
}

fn change_jacket(
    mut events: MessageReader<ClipEvent>,
    mut hero: Single<(&mut Character, &Jacket)>,
    mut steps: Local<u32>,
) {
    let (character, Jacket(jacket)) = &mut *hero;
    for _ in events.read().filter(|event| event.name == "left-foot-down") {
        *steps += 1;
        character.parts.retain(|part| part != jacket);
        character.parts.extend((*steps % 4 >= 2).then(|| jacket.clone()));
    }
}
