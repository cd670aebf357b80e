//! Loads FBX files and plays sinew's packed characters in Bevy.
//!
//! ```no_run
//! use bevy::prelude::*;
//! use sinew_bevy::{Character, Playback, SinewPlugin};
//!
//! fn spawn(mut commands: Commands, assets: Res<AssetServer>) {
//!     let character = Character::new(assets.load("hero/hero.rig"), [assets.load("hero/Body.skin")]);
//!     commands.spawn((character, Playback::of(assets.load("hero/walk.clip"))));
//! }
//!
//! App::new().add_plugins((DefaultPlugins, SinewPlugin)).add_systems(Startup, spawn).run();
//! ```

mod assets;
mod character;
#[cfg(feature = "fbx")]
mod fbx;
mod figure;
mod playback;
mod skinning;
mod sliders;

pub use assets::{PackedClip, PackedRig, PackedShape, PackedSkin};
use bevy::prelude::*;
pub use character::Character;
pub use figure::Figure;
pub use playback::{ClipEvent, Playback};
/// The runtime. Its `glam` is newer than Bevy's: convert through arrays.
pub use sinew_formats as runtime;
pub use sinew_formats::Travel;
pub use sliders::Sliders;

/// Add it after Bevy's default plugins.
#[derive(Clone, Copy, Debug, Default)]
pub struct SinewPlugin;

/// The steps of a frame, in order. They run in `PostUpdate`, before transforms are propagated.
#[derive(SystemSet, Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum SinewSystems {
    /// Gives each [`Character`] its [`Figure`], its joints and its meshes.
    Dress,
    /// Plays the clips, moves the entity by their root motion, and applies the sliders.
    Play,
    /// Empty: the place for your own IK, through [`Figure::poser`].
    Pose,
    /// Swings the springs, and writes the joints' transforms and the morph weights.
    Skin,
}

impl Plugin for SinewPlugin {
    fn build(&self, app: &mut App) {
        use SinewSystems::{Dress, Play, Pose, Skin};
        assets::register(app);
        app.add_message::<ClipEvent>();
        app.configure_sets(PostUpdate, (Dress, Play, Pose, Skin).chain().before(TransformSystems::Propagate));
        app.add_systems(PostUpdate, character::dress.in_set(Dress));
        app.add_systems(PostUpdate, (playback::play, sliders::compose).chain().in_set(Play));
        app.add_systems(PostUpdate, skinning::skin.in_set(Skin));
        app.add_systems(PostUpdate, skinning::keep_shear.after(TransformSystems::Propagate));
        #[cfg(feature = "fbx")]
        app.preregister_asset_loader::<fbx::FbxLoader>(fbx::EXTENSIONS);
    }

    #[cfg(feature = "fbx")]
    fn finish(&self, app: &mut App) {
        let loader = fbx::FbxLoader::new(app);
        app.register_asset_loader(loader);
    }
}
