//! FBX import, on generated files. Expected values come from geometry or from ufbx.

#[path = "../support/mod.rs"]
mod support;

mod animation;
mod bad_input;
mod builder;
mod encoding;
mod materials;
mod meshes;
mod nodes;
mod oracle;
mod skins;
mod version_6;
