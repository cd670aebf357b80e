//! Textures, and the images behind them, each of which is loaded once.

use std::borrow::Cow;

use glam::{DVec2, DVec3};
use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Image, Scene, Texture, UvTransform, Wrap};

use super::packing::Packing;
use crate::import::fbx::document::Object;
use crate::import::fbx::losses::Loss;
use crate::import::fbx::properties::Properties;
use crate::import::fbx::records::{Record, Value};
use crate::import::{Context, images};

/// A texture whose `image` is an index into [`ImagePool`], and not yet into the scene.
#[derive(Clone, Copy)]
pub(super) struct PooledTexture(pub Texture);

/// Every image that was loaded or packed, whether or not the scene needs it.
#[derive(Default)]
pub(super) struct ImagePool<'a> {
    pub images: Vec<Image>,
    pub packed: FxHashMap<Packing, Option<usize>>,
    by_paths: FxHashMap<Vec<Cow<'a, str>>, Option<usize>>,
    /// Of several videos with one path, perhaps only one holds the bytes.
    embedded: Option<FxHashMap<Cow<'a, str>, &'a Record<'a>>>,
    in_scene: FxHashMap<usize, usize>,
}

impl<'a> ImagePool<'a> {
    pub fn load(
        &mut self,
        texture: Object<'a>,
        uv_set_names: &[String],
        context: &mut Context,
    ) -> Result<Option<PooledTexture>> {
        let Some(texture) = file_texture(texture) else { return Ok(None) };
        let properties = texture.properties();
        let wrap = |name| if properties.flag(name) == Some(true) { Wrap::Clamp } else { Wrap::Repeat };
        let uv_set = properties.text("UVSet").and_then(|name| uv_set_names.iter().position(|other| *other == name));
        let Some(mut map) = self.image(texture, context)?.map(Texture::new) else { return Ok(None) };
        (map.uv_set, map.sampler.wrap) = (uv_set.unwrap_or(0), [wrap("WrapModeU"), wrap("WrapModeV")]);
        map.transform = uv_transform(&properties, texture.document.has_blender_placement());
        Ok(Some(PooledTexture(map)))
    }

    /// Adds the texture's image to the scene. Images that were only packed into others never get there.
    pub fn add_to_scene(&mut self, PooledTexture(texture): PooledTexture, scene: &mut Scene) -> Texture {
        let image = *self.in_scene.entry(texture.image).or_insert_with(|| {
            scene.images.push(self.images[texture.image].clone());
            scene.images.len() - 1
        });
        texture.with_image(image)
    }

    /// Adds an image unless an equal one is there, and returns its index.
    pub fn intern(&mut self, image: Image) -> usize {
        self.images.iter().position(|other| other.bytes == image.bytes).unwrap_or_else(|| {
            self.images.push(image);
            self.images.len() - 1
        })
    }

    fn image(&mut self, texture: Object<'a>, context: &mut Context) -> Result<Option<usize>> {
        let video = texture.sources_of_kind("Video").next();
        let mut paths: Vec<_> = [texture].into_iter().chain(video).flat_map(|owner| paths_of(owner.record)).collect();
        paths.dedup();
        if let Some(&known) = self.by_paths.get(&paths).filter(|_| !paths.is_empty()) {
            return Ok(known);
        }
        let embedded = self.embedded.get_or_insert_with(|| {
            let videos =
                texture.document.objects("Video").filter_map(|video| Some((video.record, content_of(video.record)?)));
            videos.flat_map(|(video, content)| paths_of(video).map(move |path| (path, content))).collect()
        });
        let content = video.and_then(|video| content_of(video.record));
        let content = content.or_else(|| paths.iter().find_map(|path| embedded.get(path).copied()));
        let image = match content {
            Some(content) => {
                let file_name =
                    paths.first().and_then(|path| path.rsplit(['/', '\\']).next()).unwrap_or(texture.name());
                let pieces: Option<Vec<_>> = content.values().map(Value::content).collect();
                let stem = file_name.rsplit_once('.').map_or(file_name, |(stem, _)| stem);
                images::from_bytes(stem, &pieces.unwrap_or_default().concat(), context)?
            }
            None => images::load(&paths.iter().map(AsRef::as_ref).collect::<Vec<_>>(), context)?,
        };
        let index = image.map(|image| self.intern(image));
        self.by_paths.insert(paths, index);
        Ok(index)
    }
}

fn paths_of<'a>(owner: &'a Record<'a>) -> impl Iterator<Item = Cow<'a, str>> {
    let names = ["RelativeFilename", "RelativeFileName", "FileName", "Filename"];
    names.into_iter().map(|name| owner.text(name)).filter(|path| !path.is_empty())
}

fn content_of<'a>(video: &'a Record<'a>) -> Option<&'a Record<'a>> {
    video.child("Content").filter(|content| content.values().any(|piece| !piece.bytes().is_empty()))
}

/// Looks through layers and shader nodes, such as the one that 3ds Max puts round a normal map.
fn file_texture(mut texture: Object) -> Option<Object> {
    /// Ends a cycle of textures that are each other's inputs.
    const MAX_NESTING: usize = 8;
    for _ in 0..MAX_NESTING {
        let mut inputs =
            texture.sources().map(|(source, _)| source).filter(|source| source.record.name.ends_with(b"Texture"));
        let Some(first) = inputs.next().filter(|_| paths_of(texture.record).next().is_none()) else {
            return Some(texture);
        };
        if inputs.next().is_some() {
            texture.report_loss(Loss::TextureLayers);
        }
        texture = first;
    }
    None
}

/// FBX's v runs upwards and glTF's downwards, so the change is made between two flips of v.
fn uv_transform(properties: &Properties, is_as_in_blender: bool) -> Option<UvTransform> {
    let offset = properties.vector("Translation").unwrap_or_default().truncate();
    let angle = properties.vector("Rotation").unwrap_or_default().z;
    let scale = properties.vector("Scaling").unwrap_or(DVec3::ONE).truncate();
    // Blender states where the image is put, which is taken off first, and its angle is in radians.
    let (offset, rotation) = if is_as_in_blender {
        (-DVec2::from_angle(angle).rotate(offset * scale), angle)
    } else {
        (offset, angle.to_radians())
    };
    let top_left = DVec2::from_angle(rotation).rotate(DVec2::Y * scale) + offset;
    let transform = UvTransform {
        offset: DVec2::new(top_left.x, 1.0 - top_left.y).as_vec2(),
        rotation: rotation as f32,
        scale: scale.as_vec2(),
    };
    let changes_anything = offset != DVec2::ZERO || rotation != 0.0 || scale != DVec2::ONE;
    let is_finite = transform.offset.is_finite() && transform.rotation.is_finite() && transform.scale.is_finite();
    (changes_anything && is_finite).then_some(transform)
}
