//! Phong materials, with their images embedded.

use glam::{DVec3, Vec3};
use rustc_hash::FxHashMap;
use sinew_core::files::FileNames;
use sinew_core::model::{AlphaMode, Image, ImageFormat, Material, Scene, Texture, UvTransform, Wrap, name_or_number};

use super::document::{Document, ObjectId};
use super::geometry::uv_set_name;
use super::record::{Record, boolean, double, enumeration, number, property, text, without_nul};

/// Of a perfectly smooth material. It falls with roughness, so that a matte surface has no Phong highlight.
const MAX_SPECULAR_FACTOR: f64 = 0.5;

/// The Phong properties that Blender takes these maps from.
pub(super) const ROUGHNESS_SLOT: &str = "ShininessExponent";
pub(super) const METALNESS_SLOT: &str = "ReflectionFactor";

/// Where a material keeps a map that was baked for a slot, among its extensions' textures.
pub(super) fn slot_key(slot: &str) -> (String, String) {
    ("FBX".to_owned(), slot.to_owned())
}

/// Adds each material and image when it is first used.
pub(super) struct Materials<'a> {
    scene: &'a Scene,
    /// By material, and the name of each UV set that its textures use.
    objects: FxHashMap<(Option<usize>, Vec<String>), ObjectId>,
    /// The object and the file name of each image.
    videos: FxHashMap<usize, (ObjectId, String)>,
    file_names: FileNames,
}

impl<'a> Materials<'a> {
    pub(super) fn new(scene: &'a Scene) -> Self {
        Self { scene, objects: FxHashMap::default(), videos: FxHashMap::default(), file_names: FileNames::default() }
    }

    /// The object for one of the scene's materials, or for faces that have none.
    pub(super) fn object(
        &mut self,
        document: &mut Document,
        index: Option<usize>,
        uv_set_names: &[String],
    ) -> ObjectId {
        let textures = index.into_iter().flat_map(|index| self.scene.materials[index].textures());
        let key = (index, textures.map(|texture| uv_set_name(uv_set_names, texture.uv_set)).collect());
        if let Some(&object) = self.objects.get(&key) {
            return object;
        }
        let plain = Material::default().with_name("default".to_owned()).with_metallic(0.0);
        let material = index.map_or(&plain, |index| &self.scene.materials[index]);
        let object =
            document.add(&name_or_number(&material.name, "material", index.unwrap_or_default()), "", phong(material));
        let opacity_texture = material.base_color_texture.filter(|_| material.alpha_mode != AlphaMode::Opaque);
        let slots = [
            ("DiffuseColor", material.base_color_texture),
            ("TransparentColor", opacity_texture),
            ("NormalMap", material.normal_texture),
            ("EmissiveColor", material.emissive_texture),
        ];
        let baked = [ROUGHNESS_SLOT, METALNESS_SLOT]
            .map(|slot| (slot, material.extension_textures.get(&slot_key(slot)).copied()));
        for (slot, texture) in slots.into_iter().chain(baked) {
            if let Some(texture) = texture.filter(|texture| can_embed(&self.scene.images[texture.image])) {
                let texture = self.add_texture(document, &texture, uv_set_names);
                document.connect_to_property(texture, object, slot);
            }
        }
        self.objects.insert(key, object);
        object
    }

    fn add_texture(&mut self, document: &mut Document, texture: &Texture, uv_set_names: &[String]) -> ObjectId {
        let image = &self.scene.images[texture.image];
        let name = without_nul(&name_or_number(&image.name, "image", texture.image));
        let (video, file) = self.videos.entry(texture.image).or_insert_with(|| {
            // Readers extract the image to a file of this name.
            let file = self.file_names.claim(&name, image.format.extension());
            (document.add(&name, "Clip", video(image, &file)), file)
        });
        let wrap = |name, wrap| enumeration(name, i32::from(wrap == Wrap::Clamp));
        let settings = [
            text("UVSet", &uv_set_name(uv_set_names, texture.uv_set)),
            boolean("UseMaterial", true),
            wrap("WrapModeU", texture.sampler.wrap[0]),
            wrap("WrapModeV", texture.sampler.wrap[1]),
        ];
        let body = Record::new("Texture")
            .field("Type", "TextureVideoClip")
            .field("Version", 202)
            .field("TextureName", format!("{name}\0\u{1}Texture"))
            .properties(settings.into_iter().chain(
                texture.transform.into_iter().flat_map(|it| uv_transform(it, document.dialect.has_blender_placement)),
            ))
            .field("Media", format!("{name}\0\u{1}Video"))
            .field("FileName", &**file)
            .field("RelativeFilename", &**file);
        let object = document.add(&name, "", body);
        document.connect(*video, object);
        object
    }
}

/// Whether the programs that read FBX can be expected to decode it.
pub(super) fn can_embed(image: &Image) -> bool {
    matches!(image.format, ImageFormat::Png | ImageFormat::Jpeg)
}

fn video(image: &Image, file: &str) -> Record {
    Record::new("Video")
        .field("Type", "Clip")
        .properties([property("Path", "KString", "XRefUrl", "").value(file)])
        .field("UseMipMap", 0)
        .field("Filename", file)
        .field("RelativeFilename", file)
        .field("Content", &*image.bytes)
}

/// The same change of coordinates, with v running upwards.
fn uv_transform(UvTransform { offset, rotation, scale }: UvTransform, is_as_in_blender: bool) -> [Record; 3] {
    let (sine, cosine) = rotation.sin_cos();
    let translation = Vec3::new(offset.x + sine * scale.y, 1.0 - offset.y - cosine * scale.y, 0.0);
    let (translation, angle) = if is_as_in_blender {
        let place = -glam::Vec2::from_angle(-rotation).rotate(translation.truncate()) / scale;
        (if place.is_finite() { place.extend(0.0) } else { Vec3::ZERO }, rotation)
    } else {
        (translation, rotation.to_degrees())
    };
    [("Translation", translation), ("Rotation", Vec3::Z * angle), ("Scaling", scale.extend(1.0))]
        .map(|(name, value)| property(name, "Vector", "", "A").vector(value.as_dvec3()))
}

fn phong(material: &Material) -> Record {
    let color = |name, value: DVec3| property(name, "Color", "", "A").vector(value);
    let opacity = if material.alpha_mode == AlphaMode::Opaque { 1.0 } else { f64::from(material.base_color.w) };
    let gloss = 1.0 - f64::from(material.roughness.clamp(0.0, 1.0));
    // The inverse of what import does with a Phong material.
    let shininess = (10.0 * gloss).powi(2);
    Record::new("Material").field("Version", 102).field("ShadingModel", "phong").field("MultiLayer", 0).properties([
        color("DiffuseColor", material.base_color.truncate().as_dvec3()),
        number("DiffuseFactor", 1.0),
        color("EmissiveColor", material.emissive.as_dvec3()),
        number("EmissiveFactor", material.emissive_strength()),
        color("AmbientColor", DVec3::ZERO),
        // Readers disagree on which of these three gives the opacity.
        color("TransparentColor", DVec3::splat(if opacity < 1.0 { 1.0 } else { 0.0 })),
        number("TransparencyFactor", 1.0 - opacity),
        double("Opacity", opacity),
        property("NormalMap", "Vector3D", "Vector", "").vector(DVec3::ZERO),
        double("BumpFactor", f64::from(material.normal_scale)),
        color("SpecularColor", DVec3::ONE),
        number("SpecularFactor", MAX_SPECULAR_FACTOR * gloss),
        number("ShininessExponent", shininess),
        double("Shininess", shininess),
        number("ReflectionFactor", f64::from(material.metallic)),
    ])
}
