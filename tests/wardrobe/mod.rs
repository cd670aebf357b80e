//! Slots, looks, variants and shaping, as a manifest asks for them.

mod layers;
mod looks;
mod picking;
mod shaping;
mod soles;
mod springs;

use sinew::Scene;
use sinew::model::Material;
use support::Scratch;

/// The samples, and a manifest for the sample body that goes on with `rest`.
fn manifest(rest: &str) -> Scratch {
    let scratch = Scratch::with_samples();
    scratch.write("sinew.toml", format!("[characters.hero]\nbody = \"body.glb\"\n{rest}"));
    scratch
}

fn built(rest: &str) -> Scratch {
    let scratch = manifest(rest);
    scratch.succeeds(&["build"]);
    scratch
}

fn materials_of<'a>(scene: &'a Scene, node: &str) -> Vec<&'a Material> {
    let mesh = &scene.meshes[scene.nodes[scene.node_named(node).unwrap()].mesh.unwrap()];
    mesh.primitives.iter().map(|primitive| &scene.materials[primitive.material.unwrap()]).collect()
}
