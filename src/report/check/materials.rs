//! Textures that cannot be shown.

use glam::Vec2;
use sinew_core::diagnostic::{Diagnostic, Error};
use sinew_core::model::{Image, ImageFormat, Primitive, Scene, name_or_number};

/// sinew carries WebP and KTX2 images, and does not decode them.
fn is_decodable(image: &Image) -> bool {
    matches!(image.format, ImageFormat::Png | ImageFormat::Jpeg)
}

#[cfg(feature = "textures")]
fn damaged_images(scene: &Scene) -> Vec<Diagnostic> {
    use sinew_core::parallel::Parallel;

    scene.images.iter().enumerate().par_flat_map(|(index, image)| {
        (is_decodable(image) && image.pixels().is_none()).then(|| {
            Diagnostic::new("unreadable-texture", "the image is damaged, or too large to decode")
                .at(format!("image `{}`", name_or_number(&image.name, "image", index)))
                .help("save or copy it again")
        })
    })
}

#[cfg(not(feature = "textures"))]
fn damaged_images(_: &Scene) -> Vec<Diagnostic> {
    Vec::new()
}

/// A warning, if there are images to decode and this build cannot.
pub(super) fn skipped(scene: &Scene) -> Option<Diagnostic> {
    (!cfg!(feature = "textures") && scene.images.iter().any(is_decodable)).then(|| {
        Error::missing_feature("the textures were not decoded: finding damaged ones", "textures").diagnostic().clone()
    })
}

pub(super) fn faults(scene: &Scene) -> Vec<Diagnostic> {
    let mut faults = damaged_images(scene);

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
