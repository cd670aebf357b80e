//! The oracle of `tests/test_arrays_out.py`: prints as JSON where ufbx puts each skinned mesh's vertices, in metres.
//!
//! It takes an FBX file, and a time in its first take or else none for the default pose. ufbx's own Python package
//! crashes the interpreter when its objects are collected.

use std::collections::BTreeMap;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut arguments = std::env::args().skip(1);
    let path = arguments.next().ok_or("name an FBX file")?;
    let options = ufbx::LoadOpts { evaluate_skinning: true, ..Default::default() };
    let mut scene = ufbx::load_file(&path, options).map_err(|error| format!("{error:?}"))?;
    if let Some(seconds) = arguments.next() {
        let options = ufbx::EvaluateOpts { evaluate_skinning: true, ..Default::default() };
        let take = scene.anim_stacks.first().ok_or("the file has no take")?;
        scene = ufbx::evaluate_scene(&scene, &take.anim, seconds.parse()?, options).map_err(|it| format!("{it:?}"))?;
    }
    let in_metres = |point: &ufbx::Vec3| [point.x, point.y, point.z].map(|it| it * scene.settings.unit_meters);
    let meshes = scene.nodes.iter().filter_map(|node| {
        let points = node.mesh.as_ref()?.skinned_position.values.iter().map(in_metres);
        Some((node.element.name.to_string(), Vec::from_iter(points)))
    });
    println!("{}", serde_json::to_string(&BTreeMap::from_iter(meshes))?);
    Ok(())
}
