//! FBX export, judged by what ufbx reads back.

mod materials;
mod meshes;
mod oracle;
mod read_back;
mod takes;
mod whole_files;
