//! FBX export, judged by what ufbx reads back.

mod materials;
mod meshes;
mod oracle;
mod read_back;
mod scenes;
#[path = "../support/mod.rs"]
mod support;
mod takes;
mod whole_files;
