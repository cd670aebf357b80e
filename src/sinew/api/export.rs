//! Writes a [`Scene`] to files.
//!
//! ```no_run
//! let body = sinew::import::read("body.fbx", &Default::default())?.value;
//! let files = sinew::export::write(&body, "body.gltf")?.value;
//! # Ok::<(), sinew::Error>(())
//! ```

pub use sinew_io::export::write;
