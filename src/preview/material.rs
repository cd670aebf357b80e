//! The part of a material that previews show.

use glam::{Vec3, Vec4};
use sinew_core::model::{AlphaMode, Material, Scene, Texture};

/// glTF's older way to describe a material, which stands in for the base colour when it is there.
const SPECULAR_GLOSSINESS: &str = "KHR_materials_pbrSpecularGlossiness";
const GL_NEAREST: u32 = 9728;
/// In linear RGB, for a mesh with no material: a warm grey that stands out from the cool backdrop.
const CLAY_COLOR: Vec4 = Vec4::new(0.56, 0.52, 0.47, 1.0);
/// Matte, with enough of a highlight to show the form.
const CLAY_ROUGHNESS: f32 = 0.7;

#[derive(Clone, Copy)]
pub(super) struct PreviewMaterial {
    pub color: Vec4,
    pub base_texture: Option<Texture>,
    pub emissive: Vec3,
    pub emissive_texture: Option<Texture>,
    pub roughness: f32,
    pub alpha: AlphaMode,
    pub is_double_sided: bool,
    pub is_unlit: bool,
}

impl PreviewMaterial {
    /// With no material, clay.
    pub(super) fn of(material: Option<&Material>) -> Self {
        let clay =
            Material::default().with_base_color(CLAY_COLOR).with_roughness(CLAY_ROUGHNESS).with_double_sided(true);
        let material = material.unwrap_or(&clay);
        let diffuse = material.extensions.get(SPECULAR_GLOSSINESS).map(|extension| {
            let factor = serde_json::from_value::<[f32; 4]>(extension["diffuseFactor"].clone());
            let key = (SPECULAR_GLOSSINESS.to_owned(), "diffuseTexture".to_owned());
            (factor.map_or(Vec4::ONE, Vec4::from), material.extension_textures.get(&key).copied())
        });
        let (color, base_texture) = diffuse.unwrap_or((material.base_color, material.base_color_texture));
        let is_unlit = material.extensions.contains_key("KHR_materials_unlit");
        Self {
            color,
            base_texture,
            emissive: if is_unlit { Vec3::ZERO } else { material.emissive },
            emissive_texture: material.emissive_texture.filter(|_| !is_unlit && material.emissive != Vec3::ZERO),
            roughness: material.roughness,
            alpha: material.alpha_mode,
            is_double_sided: material.double_sided,
            is_unlit,
        }
    }

    /// The one UV set that both textures are read with.
    pub(super) fn uv_set(&self) -> usize {
        self.base_texture.or(self.emissive_texture).map_or(0, |texture| texture.uv_set)
    }

    /// Whether a texture is magnified with nearest-neighbour filtering.
    pub(super) fn is_nearest(texture: Texture) -> bool {
        texture.sampler.mag_filter == Some(GL_NEAREST)
    }

    /// Per image, whether it shows on some mesh.
    pub(super) fn used_images(scene: &Scene) -> Vec<bool> {
        let mut is_used = vec![false; scene.images.len()];
        for material in scene.mesh_instances().flat_map(|(_, mesh, _)| &mesh.primitives).filter_map(|it| it.material) {
            let Self { base_texture, emissive_texture, .. } = Self::of(Some(&scene.materials[material]));
            base_texture.iter().chain(&emissive_texture).for_each(|texture| is_used[texture.image] = true);
        }
        is_used
    }
}
