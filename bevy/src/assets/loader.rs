//! Reads packed files, and finds the rig that each was packed for.

use std::marker::PhantomData;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bevy::asset::io::Reader;
use bevy::asset::{AssetLoader, AssetPath, LoadContext};
use bevy::prelude::*;
use bevy::tasks::futures_lite::StreamExt;
use sinew_formats::{Error, Rig};

use super::PackedRig;

#[derive(TypePath)]
pub(super) struct RigLoader;

impl AssetLoader for RigLoader {
    type Asset = PackedRig;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, (): &(), _: &mut LoadContext<'_>) -> Result<PackedRig> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        Ok(PackedRig(Arc::new(Rig::parse(&bytes)?)))
    }

    fn extensions(&self) -> &[&str] {
        &["rig"]
    }
}

/// An asset that is read against a rig.
pub(super) trait ForRig: Asset + Sized {
    const EXTENSION: &[&str];

    fn parse(bytes: &[u8], rig: &Rig, context: &mut LoadContext) -> Result<Self, Error>;

    /// Why Bevy cannot use it, though the file is sound.
    fn refusal(&self) -> Option<String> {
        None
    }
}

#[derive(TypePath)]
pub(super) struct ForRigLoader<A>(AssetServer, PhantomData<A>);

impl<A: ForRig> ForRigLoader<A> {
    pub(super) fn new(server: &AssetServer) -> Self {
        Self(server.clone(), PhantomData)
    }

    /// The rigs beside a file. The one that `sinew build` names after the folder comes first, since the web cannot list
    /// a folder.
    async fn rigs_beside(&self, file: &AssetPath<'_>) -> Result<Vec<PathBuf>> {
        let folder = file.path().parent().unwrap_or(Path::new(""));
        let mut rigs = Vec::from_iter(folder.file_name().map(|name| folder.join(name).with_added_extension("rig")));
        if let Ok(mut listing) = self.0.get_source(file.source())?.reader().read_directory(folder).await {
            while let Some(path) = listing.next().await {
                if path.extension().is_some_and(|it| it == "rig") && !rigs.contains(&path) {
                    rigs.push(path);
                }
            }
        }
        Ok(rigs)
    }
}

impl<A: ForRig> AssetLoader for ForRigLoader<A> {
    type Asset = A;
    type Settings = ();
    type Error = BevyError;

    async fn load(&self, reader: &mut dyn Reader, (): &(), context: &mut LoadContext<'_>) -> Result<A> {
        let mut bytes = Vec::new();
        reader.read_to_end(&mut bytes).await?;
        let (file, mut misfits) = (context.path().clone(), Vec::new());
        for path in self.rigs_beside(&file).await? {
            let path = AssetPath::from(path).with_source(file.source().clone_owned());
            // Reading it through the context also reloads this file when the rig changes.
            let Ok(rig) = context.read_asset_bytes(&path).await else { continue };
            match Rig::parse(&rig).map(|rig| A::parse(&bytes, &rig, context)) {
                Ok(Ok(asset)) => return asset.refusal().map_or(Ok(asset), |refusal| Err(refusal.into())),
                Err(error) | Ok(Err(error @ (Error::WrongRig | Error::WrongRestPose))) => {
                    misfits.push(format!("; with {path}: {error}"));
                }
                Ok(Err(error)) => return Err(error.into()),
            }
        }
        Err(format!("put the `.rig` file that it was packed for in the same folder{}", misfits.concat()).into())
    }

    fn extensions(&self) -> &[&str] {
        A::EXTENSION
    }
}
