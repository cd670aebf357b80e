//! Textures that cannot be shown.

use glam::Vec2;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::model::{ImageFormat, Primitive, Scene, name_or_number};
use sinew_core::parallel::Parallel;

pub(super) fn faults(scene: &Scene) -> Vec<Diagnostic> {
    let damaged = scene.images.iter().enumerate().par_flat_map(|(index, image)| {
        let is_decodable = matches!(image.format, ImageFormat::Png | ImageFormat::Jpeg);
        (is_decodable && image.pixels().is_none()).then_some((index, image))
    });
    let damaged = damaged.into_iter().map(|(index, image)| {
        Diagnostic::new("unreadable-texture", "the picture is damaged, or too large to decode")
            .at(format!("image `{}`", name_or_number(&image.name, "image", index)))
            .help("save or copy it again")
    });
    let mut faults: Vec<_> = damaged.collect();

    // Importers may fill in a missing set with zeros.
    let lacks = |primitive: &Primitive, set: usize| {
        primitive.uv_sets.get(set).is_none_or(|uvs| uvs.iter().all(|&uv| uv == Vec2::ZERO))
    };
    faults.extend(scene.mesh_instances().filter_map(|(node, mesh, _)| {
        let (material, set) = mesh.primitives.iter().find_map(|primitive| {
            let material = primitive.material?;
            Some((material, scene.materials[material].textures().find(|it| lacks(primitive, it.uv_set))?.uv_set))
        })?;
        let material = name_or_number(&scene.materials[material].name, "material", material);
        let message = format!("the material `{material}` needs UV set {set}, which the mesh lacks");
        let place = format!("mesh `{}`", scene.mesh_label(node));
        Some(Diagnostic::new("missing-uv-set", message).at(place).help("unwrap the mesh, and export it with its UVs"))
    }));
    faults
}
