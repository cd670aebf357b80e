//! sinew inside another program, with no file system and no threads.
//!
//! As it stands this depends on the importer crate alone. The `passes` feature adds a rebind and a retarget.

#[cfg(all(target_arch = "wasm32", feature = "passes"))]
mod wasm;

use sinew_io::import::{self, MemoryFiles};
use sinew_io::{Diagnostic, Result, Scene};

/// Reads a model that has no buffers or textures beside it. Those would go in the `MemoryFiles`.
pub fn read(bytes: &[u8], name: &str, warnings: &mut Vec<Diagnostic>) -> Result<Scene> {
    Ok(import::from_bytes(bytes, name, &MemoryFiles::default(), &Default::default())?.drain_into(warnings))
}

/// A line for each skinned mesh.
pub fn describe(scene: &Scene) -> String {
    let lines = scene.mesh_instances().filter_map(|(node, mesh, skin)| {
        let (name, joints) = (&scene.nodes[node].name, skin?.joints.len());
        Some(format!("{name}: {} triangles on {joints} joints\n", mesh.triangle_count()))
    });
    lines.collect()
}

/// Puts an outfit on a body and another rig's clips on the two, and returns them as a GLB.
#[cfg(feature = "passes")]
pub fn dress_and_animate([body, outfit, clips]: [&[u8]; 3], warnings: &mut Vec<Diagnostic>) -> Result<Vec<u8>> {
    let mut hero = read(body, "body", warnings)?;
    let (outfit, clips) = (read(outfit, "outfit", warnings)?, read(clips, "clips", warnings)?);
    sinew_dress::rebind::rebind(&mut hero, &[outfit])?.drain_into(warnings);
    hero.clips = sinew_anim::retarget::retarget(&clips, &hero, &Default::default())?.drain_into(warnings).clips;
    let mut files = sinew_io::export::to_bytes(&hero, "hero.glb", &Default::default())?.drain_into(warnings);
    Ok(files.remove(0).bytes)
}
