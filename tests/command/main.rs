//! `skeleton`, `inspect`, `convert` and `build`, run as users run them.

mod build;
mod convert;
mod describe;
#[path = "../support/mod.rs"]
mod support;

/// A scratch folder with a copy of the samples.
fn with_samples() -> support::Scratch {
    let scratch = support::Scratch::new();
    for name in ["sinew.toml", "body.fbx", "body.glb", "jacket.glb", "trousers.fbx", "walk.fbx", "walk.glb"] {
        scratch.write(name, std::fs::read(support::sample(name)).unwrap());
    }
    scratch
}
