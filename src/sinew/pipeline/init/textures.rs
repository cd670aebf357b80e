//! Finds the textures that a pack keeps away from its models.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::path::{Path, PathBuf};

use sinew_core::files::{self, Contents, FileSystem, Resolver};

use super::asset::Asset;
use super::parts::Part;
use super::words::{is_among, shared_folders, split_path, words};

pub(super) const IMAGE_EXTENSIONS: [&str; 5] = ["png", "jpg", "jpeg", "tga", "bmp"];
/// Words in the names of textures that hold something other than colour.
const OTHER_MAPS: &str = "normal nrm n bump height roughness rough metallic metalness metal specular spec gloss \
    glossiness smoothness occlusion ao orm emission emissive mask opacity alpha icon thumbnail thumb preview";
/// Words that say what kind of asset something is, and not which.
const ASSET_WORDS: &str = "t tex texture m mi mat material albedo diffuse base color colour basecolor d";

/// A PNG of one white pixel.
const BLANK: &[u8] = b"\x89PNG\x0d\x0a\x1a\x0a\0\0\0\x0dIHDR\0\0\0\x01\0\0\0\x01\x08\0\0\0\0\x3a\x7e\x9bU\
    \0\0\0\x0aIDAT\x78\x9c\x63\xf8\x0f\0\x01\x01\x01\0\xb1\x38\xf6\x14\0\0\0\0IEND\xaeB\x60\x82";

/// The disk, with every image blank: only whether one is found matters, and a pack's files may share large ones.
pub(super) struct BlankImages;

impl Resolver for BlankImages {
    fn size(&self, path: &Path) -> Option<u64> {
        FileSystem.size(path)
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        let is_image = IMAGE_EXTENSIONS.contains(&&*files::extension_of(path));
        if is_image { Ok(Contents::new(BLANK)) } else { FileSystem.read(path) }
    }

    fn find(&self, folder: &Path, relative: &str) -> Option<PathBuf> {
        FileSystem.find(folder, relative)
    }
}

pub(super) struct Images<'a> {
    /// The paths, by their stems in lower case.
    by_stem: BTreeMap<String, Vec<&'a str>>,
    /// The paths of those that may hold colour, each with the words that say whose it is.
    colors: Vec<(Vec<String>, &'a str)>,
}

fn telling_words(name: &str) -> Vec<String> {
    words(name).into_iter().filter(|word| !is_among(word, ASSET_WORDS)).collect()
}

impl<'a> Images<'a> {
    pub(super) fn new(files: &'a [String]) -> Self {
        let mut by_stem = BTreeMap::<_, Vec<_>>::new();
        files.iter().for_each(|file| by_stem.entry(split_path(file).1.to_lowercase()).or_default().push(&**file));
        let colors = files.iter().map(|file| (telling_words(split_path(file).1), &**file));
        Self { by_stem, colors: colors.filter(|(own, _)| !own.iter().any(|it| is_among(it, OTHER_MAPS))).collect() }
    }

    /// The folders that have the textures which these files name and do not find.
    pub(super) fn folders_for(&self, assets: &[&Asset]) -> BTreeSet<&'a str> {
        let folder = |asset: &Asset, written: &str| {
            let found = self.namesakes(written)?;
            let nearest = found.iter().rev().max_by_key(|image| shared_folders(image, &asset.file))?;
            Some(split_path(nearest).0.strip_suffix('/').unwrap_or("."))
        };
        assets.iter().flat_map(|it| it.missing_textures.iter().filter_map(|written| folder(it, written))).collect()
    }

    /// For a part's materials that name no texture, the images that are named after them.
    pub(super) fn named_after(&self, part: &Part<'a>) -> BTreeMap<&'a str, &'a str> {
        let image = |material: &str| {
            let own =
                Some(telling_words(material)).filter(|own| own.iter().any(|it| it.starts_with(char::is_alphabetic)))?;
            // One more word may name a colour, but a number would name another part.
            let is_colorway =
                |more: &[String]| more.len() <= 1 && more.iter().all(|it| it.starts_with(char::is_alphabetic));
            let named = self.colors.iter().filter(|(words, _)| words.strip_prefix(&own[..]).is_some_and(is_colorway));
            let nearness = |file: &str| std::cmp::Reverse(shared_folders(file, &part.asset.file));
            named.min_by_key(|(words, file)| (words.len(), nearness(file))).map(|(_, file)| *file)
        };
        // A file whose textures can all be found has left its other materials plain on purpose.
        let Asset { has_textures, missing_textures: missing, .. } = part.asset;
        let lost = missing.iter().filter(|written| self.namesakes(written).is_none()).count();
        let is_lacking = lost == missing.len() && (lost > 0 || !has_textures);
        let materials = part.meshes.iter().flat_map(|mesh| &mesh.untextured).filter(|_| is_lacking);
        materials.filter_map(|material| Some((&**material, image(material)?))).collect()
    }

    fn namesakes(&self, written: &str) -> Option<&Vec<&'a str>> {
        self.by_stem.get(&split_path(&written.replace('\\', "/")).1.to_lowercase())
    }
}
