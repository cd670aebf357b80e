//! A packed material as Bevy's standard one.

use bevy::asset::{AssetPath, LoadContext};
use bevy::image::{ImageAddressMode, ImageFilterMode, ImageLoaderSettings, ImageSampler, ImageSamplerDescriptor};
use bevy::math::Affine2;
use bevy::mesh::UvChannel;
use bevy::prelude::*;
use bevy::render::render_resource::Face;
use sinew_formats::skin::{self, Texture, Wrap};

/// OpenGL's constant for a filter that takes the nearest texel.
const NEAREST: u32 = 9728;

pub(super) fn load(own: &skin::Material, context: &mut LoadContext) -> StandardMaterial {
    let mut extensions: serde_json::Map<_, _> = serde_json::from_str(own.extensions).unwrap_or_default();
    let strength = extensions.remove("KHR_materials_emissive_strength").and_then(|it| it["emissiveStrength"].as_f64());
    let mut material = StandardMaterial {
        base_color: LinearRgba::from_f32_array(own.base_color.to_array()).into(),
        emissive: LinearRgba::from_f32_array_no_alpha((own.emissive * strength.unwrap_or(1.0) as f32).to_array()),
        metallic: own.metallic,
        perceptual_roughness: own.roughness,
        alpha_mode: match own.alpha_mode {
            skin::AlphaMode::Opaque => AlphaMode::Opaque,
            skin::AlphaMode::Mask => AlphaMode::Mask(own.alpha_cutoff),
            skin::AlphaMode::Blend => AlphaMode::Blend,
        },
        double_sided: own.double_sided,
        cull_mode: (!own.double_sided).then_some(Face::Back),
        unlit: extensions.remove("KHR_materials_unlit").is_some(),
        ..default()
    };
    for extension in extensions.keys() {
        warn!("{}: the material `{}` is drawn without {extension}", context.path(), own.name);
    }

    for texture in own.textures.iter().filter(|texture| texture.extension.is_empty()) {
        let it = &mut material;
        let (image, channel, is_srgb) = match texture.usage {
            "baseColorTexture" => (&mut it.base_color_texture, &mut it.base_color_channel, true),
            "emissiveTexture" => (&mut it.emissive_texture, &mut it.emissive_channel, true),
            "metallicRoughnessTexture" => {
                (&mut it.metallic_roughness_texture, &mut it.metallic_roughness_channel, false)
            }
            "normalTexture" => (&mut it.normal_map_texture, &mut it.normal_map_channel, false),
            "occlusionTexture" => (&mut it.occlusion_texture, &mut it.occlusion_channel, false),
            _ => continue,
        };
        *image = Some(load_image(texture, is_srgb, context));
        *channel = if texture.uv_set == 0 { UvChannel::Uv0 } else { UvChannel::Uv1 };
        // Bevy has one transform for all of a material's textures.
        if let Some([u, v, turn, width, height]) = texture.transform.filter(|_| texture.usage == "baseColorTexture") {
            it.uv_transform = Affine2::from_scale_angle_translation(vec2(width, height), -turn, vec2(u, v));
        }
    }
    material
}

fn load_image(texture: &Texture, is_srgb: bool, context: &mut LoadContext) -> Handle<Image> {
    let [address_mode_u, address_mode_v] = texture.wrap.map(|wrap| match wrap {
        Wrap::Repeat => ImageAddressMode::Repeat,
        Wrap::Clamp => ImageAddressMode::ClampToEdge,
        Wrap::Mirror => ImageAddressMode::MirrorRepeat,
    });
    let mag_filter = if texture.filters[0] == NEAREST { ImageFilterMode::Nearest } else { ImageFilterMode::Linear };
    let sampler =
        ImageSamplerDescriptor { address_mode_u, address_mode_v, mag_filter, ..ImageSamplerDescriptor::linear() };
    // Built from a path and not from text, in which `#` would start a label.
    let path = AssetPath::from(context.path().path().with_file_name(texture.file));
    let path = path.with_source(context.path().source().clone_owned());
    let settings = move |settings: &mut ImageLoaderSettings| {
        (settings.is_srgb, settings.sampler) = (is_srgb, ImageSampler::Descriptor(sampler.clone()));
    };
    context.load_builder().with_settings(settings).load(path)
}
