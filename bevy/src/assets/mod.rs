//! The packed files as assets.

mod loader;
#[cfg(feature = "pbr")]
mod material;
mod mesh;

use std::collections::HashMap;
use std::hash::{BuildHasher, Hash};
use std::sync::{Arc, Mutex, PoisonError};

use bevy::asset::LoadContext;
use bevy::mesh::skinning::SkinnedMeshInverseBindposes;
use bevy::prelude::*;
use loader::{ForRig, ForRigLoader, RigLoader};
use sinew_formats::rig::RigId;
use sinew_formats::shape::Shape;
use sinew_formats::skin::Stream;
use sinew_formats::{Clip, OwnedClip, OwnedSkin, Rig, Skin};

pub(crate) fn register(app: &mut App) {
    let server = app.world().resource::<AssetServer>().clone();
    app.init_asset::<PackedRig>().register_asset_loader(RigLoader);
    app.init_asset::<PackedClip>().register_asset_loader(ForRigLoader::<PackedClip>::new(&server));
    app.init_asset::<PackedShape>().register_asset_loader(ForRigLoader::<PackedShape>::new(&server));
    app.init_asset::<PackedSkin>().register_asset_loader(ForRigLoader::<PackedSkin>::new(&server));
}

/// A `.rig` file.
#[derive(Asset, TypePath, Debug)]
pub struct PackedRig(pub(crate) Arc<Rig>);

impl PackedRig {
    /// Its joints, roles and sockets.
    pub fn get(&self) -> &Rig {
        &self.0
    }
}

/// A `.clip` file.
#[derive(Asset, TypePath, Debug)]
pub struct PackedClip {
    pub(crate) clip: Arc<OwnedClip>,
    pub(crate) rig: RigId,
}

impl PackedClip {
    /// Its duration, events and curves.
    pub fn get(&self) -> &Clip<'_> {
        self.clip.get()
    }
}

impl ForRig for PackedClip {
    const EXTENSION: &[&str] = &["clip"];

    fn parse(bytes: &[u8], rig: &Rig, _: &mut LoadContext) -> Result<Self, sinew_formats::Error> {
        Ok(Self { clip: Arc::new(OwnedClip::parse(bytes, rig)?), rig: rig.id() })
    }
}

/// A `.shape` file.
#[derive(Asset, TypePath, Debug)]
pub struct PackedShape {
    pub(crate) shape: Arc<Shape>,
    pub(crate) rig: RigId,
}

impl PackedShape {
    /// Its sliders and presets.
    pub fn get(&self) -> &Shape {
        &self.shape
    }
}

impl ForRig for PackedShape {
    const EXTENSION: &[&str] = &["shape"];

    fn parse(bytes: &[u8], rig: &Rig, _: &mut LoadContext) -> Result<Self, sinew_formats::Error> {
        Ok(Self { shape: Arc::new(Shape::parse(bytes, rig)?), rig: rig.id() })
    }
}

/// A `.skin` file.
#[derive(Asset, TypePath, Debug)]
pub struct PackedSkin {
    pub(crate) skin: OwnedSkin,
    pub(crate) mesh_to_joint: Handle<SkinnedMeshInverseBindposes>,
    meshes: Shared<Mesh>,
    #[cfg(feature = "pbr")]
    materials: (Vec<StandardMaterial>, Shared<StandardMaterial>),
}

impl PackedSkin {
    /// Its vertices, materials and morph targets.
    pub fn get(&self) -> &Skin<'_> {
        self.skin.get()
    }

    /// One of its primitives, with only these of its triangles.
    pub(crate) fn mesh(&self, primitive: usize, indices: &Stream, meshes: &mut Assets<Mesh>) -> Handle<Mesh> {
        let build = || mesh::build(&self.get().primitives[primitive], indices);
        self.meshes.get_or_add((primitive, indices.bytes()), meshes, build)
    }

    #[cfg(feature = "pbr")]
    pub(crate) fn material(
        &self,
        primitive: usize,
        skin_tone: Option<Color>,
        materials: &mut Assets<StandardMaterial>,
    ) -> Handle<StandardMaterial> {
        let (number, (plain, shared)) = (self.get().primitives[primitive].material, &self.materials);
        let tone = skin_tone.map(|tone| tone.to_linear().to_f32_array_no_alpha());
        let color = number.zip(tone).map(|(at, tone)| self.get().materials[at].base_color_for(tone.into()).to_array());
        shared.get_or_add((number, color.map(|it| it.map(f32::to_bits))), materials, || {
            let plain = number.map_or_else(default, |at| plain[at].clone());
            let base_color = color.map_or(plain.base_color, |it| LinearRgba::from_f32_array(it).into());
            StandardMaterial { base_color, ..plain }
        })
    }
}

impl ForRig for PackedSkin {
    const EXTENSION: &[&str] = &["skin"];

    fn parse(bytes: &[u8], rig: &Rig, context: &mut LoadContext) -> Result<Self, sinew_formats::Error> {
        let skin = OwnedSkin::parse(bytes, rig)?;
        let matrices = skin.get().bindings.iter().map(|it| Mat4::from(crate::skinning::affine(it.mesh_to_joint)));
        let matrices = SkinnedMeshInverseBindposes::from(Vec::from_iter(matrices));
        mesh::warn_of_losses(skin.get(), context.path());
        Ok(Self {
            mesh_to_joint: context.add_labeled_asset("InverseBindMatrices", matrices),
            meshes: Shared(default()),
            #[cfg(feature = "pbr")]
            materials: (skin.get().materials.iter().map(|it| material::load(it, context)).collect(), Shared(default())),
            skin,
        })
    }

    fn refusal(&self) -> Option<String> {
        mesh::refusal(self.get())
    }
}

/// Assets that were made from a skin, by the hash of what they differ in. Characters that are dressed alike share
/// them, and each is freed with its last wearer.
#[derive(Debug)]
struct Shared<A: Asset>(Mutex<HashMap<u64, AssetId<A>>>);

impl<A: Asset> Shared<A> {
    fn get_or_add(&self, key: impl Hash, assets: &mut Assets<A>, build: impl FnOnce() -> A) -> Handle<A> {
        let mut made = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        made.retain(|_, id| assets.contains(*id));
        let key = made.hasher().hash_one(key);
        let handle = made.get(&key).and_then(|id| assets.get_strong_handle(*id)).unwrap_or_else(|| assets.add(build()));
        made.insert(key, handle.id());
        handle
    }
}
