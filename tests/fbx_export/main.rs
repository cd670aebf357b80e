//! FBX export, judged by what ufbx reads back.

mod materials;
mod meshes;
mod oracle;
mod scenes;
#[path = "../support/mod.rs"]
mod support;
mod takes;
mod whole_files;
