//! The plugin in an app with no window and no renderer.

#[cfg(feature = "fbx")]
mod fbx;
mod game;
mod packed;
