//! Channel packing. FBX has an image per input, where glTF packs opacity with colour and metalness with roughness.

use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::Image;

use super::textures::{ImagePool, PooledTexture};
use crate::import::images::{self, pixels};

/// The images that go into one packed image, as indices into the [`ImagePool`].
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Packing {
    Opacity { color: Option<usize>, mask: usize, is_transparency: bool },
    MetallicRoughness { metallic: Option<usize>, roughness: Option<usize>, is_glossiness: bool },
}

impl ImagePool<'_> {
    /// The base colour texture, and whether it has any transparency to show.
    ///
    /// `mask` is the opacity map, and whether it holds transparency instead.
    pub fn with_opacity(
        &mut self,
        color: Option<PooledTexture>,
        mask: Option<(PooledTexture, bool)>,
        warnings: &mut Vec<Diagnostic>,
    ) -> (Option<PooledTexture>, bool) {
        let Some((mask, is_transparency)) = mask else { return (color, false) };
        let packing = Packing::Opacity { color: color.map(|map| map.0.image), mask: mask.0.image, is_transparency };
        let packed = self.pack(packing, color.unwrap_or(mask), warnings);
        (packed.or(color), packed.is_some())
    }

    pub fn metallic_roughness(
        &mut self,
        metallic: Option<PooledTexture>,
        roughness: Option<PooledTexture>,
        is_glossiness: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Option<PooledTexture> {
        let template = roughness.or(metallic)?;
        let [metallic, roughness] = [metallic, roughness].map(|map| map.map(|map| map.0.image));
        self.pack(Packing::MetallicRoughness { metallic, roughness, is_glossiness }, template, warnings)
    }

    /// The result has the UV set, sampler and transform of `template`.
    fn pack(
        &mut self,
        packing: Packing,
        template: PooledTexture,
        warnings: &mut Vec<Diagnostic>,
    ) -> Option<PooledTexture> {
        if !self.packed.contains_key(&packing) {
            let image = self.packed_image(packing).unwrap_or_else(|error| {
                warnings.extend(self.failure_warnings(packing, &error));
                None
            });
            let index = image.map(|image| self.intern(image));
            self.packed.insert(packing, index);
        }
        Some(PooledTexture(template.0.with_image(self.packed[&packing]?)))
    }

    /// `None` for a colour map that is its own opacity map, and is opaque all over.
    fn packed_image(&self, packing: Packing) -> Result<Option<Image>> {
        let image = |index: Option<usize>| index.map(|index| &self.images[index]);
        match packing {
            Packing::Opacity { color, mask, .. } if color == Some(mask) => {
                Ok(pixels::has_transparency(&self.images[mask])?.then(|| self.images[mask].clone()))
            }
            Packing::Opacity { color, mask, is_transparency } => {
                let name = format!("{}_alpha", self.images[color.unwrap_or(mask)].name);
                pixels::pack_opacity(&name, image(color), &self.images[mask], is_transparency).map(Some)
            }
            // One image on both inputs is packed already.
            Packing::MetallicRoughness { metallic, roughness, is_glossiness: false } if metallic == roughness => {
                Ok(image(roughness).cloned())
            }
            Packing::MetallicRoughness { metallic, roughness, is_glossiness } => {
                let name = format!("{}_packed", image(roughness.or(metallic)).map_or("", |source| &source.name));
                pixels::pack_metallic_roughness(&name, image(metallic), image(roughness), is_glossiness).map(Some)
            }
        }
    }

    fn failure_warnings(&self, packing: Packing, error: &Error) -> Vec<Diagnostic> {
        let maps = match packing {
            Packing::Opacity { mask, .. } => vec![("opacity map", Some(mask))],
            Packing::MetallicRoughness { metallic, roughness, .. } => {
                vec![("metalness map", metallic), ("roughness map", roughness)]
            }
        };
        let warning =
            |(kind, index): (&str, Option<usize>)| Some(images::left_out(kind, &self.images[index?].name, error));
        maps.into_iter().filter_map(warning).collect()
    }
}
