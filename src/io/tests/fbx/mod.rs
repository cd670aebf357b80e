//! FBX import, on generated files. Expected values come from geometry or from ufbx.

mod animation;
mod bad_input;
mod materials;
mod meshes;
mod nodes;
mod oracle;
mod skins;
mod version_6;
