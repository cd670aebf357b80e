//! Loads an FBX file as the `Gltf` that `sinew convert` would make of it.

use std::collections::HashMap;
use std::io;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::gltf::extensions::GltfExtensionHandlers;
use bevy::gltf::{DefaultGltfImageSampler, GltfLoader, GltfLoaderSettings, GltfPlugin};
use bevy::image::CompressedImageFormats;
use bevy::prelude::*;
use sinew::edit::{EditOptions, edit};
use sinew::import::{self, Contents, Resolver};
use sinew::{Scene, Warned, export};

pub(crate) const EXTENSIONS: &[&str] = &["fbx", "FBX"];

/// Bevy reads one set of joints and weights.
const MAX_INFLUENCES: Option<NonZeroUsize> = NonZeroUsize::new(4);

#[derive(TypePath)]
pub(crate) struct FbxLoader(GltfLoader);

impl FbxLoader {
    /// With the settings of the app's own glTF loader.
    pub(crate) fn new(app: &App) -> Self {
        let usual = GltfPlugin::default();
        let plugin = app.get_added_plugins::<GltfPlugin>().first().copied().unwrap_or(&usual);
        let sampler = app.world().get_resource::<DefaultGltfImageSampler>().map(DefaultGltfImageSampler::get_internal);
        Self(GltfLoader {
            supported_compressed_formats: CompressedImageFormats::NONE,
            custom_vertex_attributes: default(),
            default_sampler: sampler.unwrap_or_else(|| Arc::new(Mutex::new(plugin.default_sampler.clone()))),
            default_convert_coordinates: plugin.convert_coordinates,
            extensions: app.world().get_resource::<GltfExtensionHandlers>().map(|it| it.0.clone()).unwrap_or_default(),
            default_skinned_mesh_bounds_policy: plugin.skinned_mesh_bounds_policy,
        })
    }
}

impl AssetLoader for FbxLoader {
    type Asset = Gltf;
    type Settings = GltfLoaderSettings;
    type Error = BevyError;

    async fn load(
        &self,
        reader: &mut dyn Reader,
        settings: &Self::Settings,
        context: &mut LoadContext<'_>,
    ) -> Result<Gltf> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let Warned { value: mut scene, mut warnings, .. } = import(&bytes, context).await?;

        let mut options = EditOptions::default();
        options.max_influences = MAX_INFLUENCES;
        let edited = edit(&mut scene, &options)?;
        let glb = export::to_bytes(&scene, context.path().path().with_extension("glb"), &default())?;
        warnings.extend(edited.warnings.into_iter().chain(glb.warnings));
        warnings.iter().for_each(|warning| warn!("[{}] {warning}", warning.code));
        if let Some(loss) = edited.value.influences.filter(|loss| loss.vertices > 0) {
            let (file, count, millimetres) = (context.path(), loss.vertices, loss.worst_error_metres * 1000.0);
            warn!("{file}: Bevy skins with four weights a vertex, which moves {count} by up to {millimetres:.1} mm");
        }
        Ok(GltfLoader::load_gltf(&self.0, &glb.value[0].bytes, context, settings).await?)
    }

    fn extensions(&self) -> &[&str] {
        EXTENSIONS
    }
}

/// The importer cannot wait for a file, so it runs once to say which textures it looks for, and again if any is there.
async fn import(bytes: &[u8], context: &mut LoadContext<'_>) -> sinew::Result<Warned<Scene>> {
    let (file, mut textures) = (context.path().clone(), Textures::default());
    let bare = import::from_bytes(bytes, file.path(), &textures, &default())?;
    let mut sought = std::mem::take(textures.sought.get_mut().unwrap_or_else(PoisonError::into_inner));
    sought.sort();
    sought.dedup();
    // A model has no business outside the asset folder.
    for path in sought.into_iter().filter(|path| !AssetPath::from_path(path).is_unapproved()) {
        let asset = AssetPath::from(path.clone()).with_source(file.source().clone_owned());
        if let Ok(bytes) = context.read_asset_bytes(asset).await {
            textures.found.insert(path, bytes.into());
        }
    }
    if textures.found.is_empty() { Ok(bare) } else { import::from_bytes(bytes, file.path(), &textures, &default()) }
}

#[derive(Default)]
struct Textures {
    found: HashMap<PathBuf, Arc<[u8]>>,
    sought: Mutex<Vec<PathBuf>>,
}

impl Resolver for Textures {
    fn size(&self, path: &Path) -> Option<u64> {
        self.sought.lock().unwrap_or_else(PoisonError::into_inner).push(path.to_owned());
        self.found.get(path).map(|bytes| bytes.len() as u64)
    }

    fn read(&self, path: &Path) -> io::Result<Contents> {
        self.found.get(path).cloned().map(Contents::new).ok_or(io::ErrorKind::NotFound.into())
    }
}
