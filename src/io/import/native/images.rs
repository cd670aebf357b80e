//! The textures of packed skins.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use sinew_core::diagnostic::Diagnostic;
use sinew_core::files::Resolver;
use sinew_core::model::Image;
use sinew_formats::skin::Texture;

use crate::import::limits::Budget;
use crate::import::read_within_limit;

/// The image files beside the skins, each read or missed once however many textures name it.
pub(super) struct ImageFiles<'a> {
    resolver: &'a dyn Resolver,
    by_path: FxHashMap<PathBuf, Option<Image>>,
    pub(super) sources: Vec<PathBuf>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl<'a> ImageFiles<'a> {
    pub(super) fn new(resolver: &'a dyn Resolver) -> Self {
        Self { resolver, by_path: FxHashMap::default(), sources: Vec::new(), warnings: Vec::new() }
    }

    pub(super) fn of(&mut self, texture: &Texture, skin: &Path, budget: &Budget) -> Option<Image> {
        let image = self.by_path.entry(skin.with_file_name(texture.file)).or_insert_with_key(|path| {
            let image = read_within_limit(path, self.resolver, budget)
                .ok()
                .and_then(|contents| Image::new(texture.name, &*contents));
            if image.is_some() {
                self.sources.push(path.clone());
            } else {
                let message = format!("the texture `{}` is missing or unreadable, and is left out", texture.file);
                let warning = Diagnostic::new("missing-texture", message).help("put it beside the skin");
                self.warnings.push(warning.in_file(skin));
            }
            image
        });
        image.clone()
    }
}
