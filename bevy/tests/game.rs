//! An app over a folder of its own.

use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use bevy::asset::{LoadState, RecursiveDependencyLoadState};
use bevy::log::LogPlugin;
use bevy::prelude::*;
use bevy::time::TimeUpdateStrategy;
use sinew::pipeline;
use sinew_bevy::SinewPlugin;
use tempfile::TempDir;

/// In seconds. A power of two, so that frames add up exactly.
pub const FRAME: f32 = 1.0 / 64.0;

pub fn samples() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../samples")
}

/// The game sample with an uneven bone slider and a socket, built once.
static HERO: LazyLock<Vec<(PathBuf, Vec<u8>)>> = LazyLock::new(|| {
    let folder = TempDir::new().unwrap();
    for name in ["body.glb", "trousers.fbx", "jacket.glb", "walk.glb", "game/moves.glb"] {
        std::fs::copy(samples().join(name), folder.path().join(Path::new(name).file_name().unwrap())).unwrap();
    }
    let manifest = r#"
        output = "out"
        [characters.hero]
        body = "body.glb"
        outfits = ["trousers.fbx"]
        clips = ["walk.glb", "moves.glb"]
        formats = ["packed"]
        slots.top.jacket = { file = "jacket.glb", springs = true }
        fit = { hide-body = true }
        pack = { loops = ["*"], footsteps = ["*"], sockets = ["grip=hand_r"] }
        shape = { live = ["stout", "arm"], sliders.arm.bones.upperarm_l.scale = [1, 2, 1.2] }
    "#;
    std::fs::write(folder.path().join("sinew.toml"), manifest).unwrap();
    let report = pipeline::build(folder.path(), &default(), |_| {}).unwrap().value;
    assert!(report.passed(), "{report:?}");
    let files = std::fs::read_dir(folder.path().join("out/hero")).unwrap().map(Result::unwrap);
    files.map(|file| (file.file_name().into(), std::fs::read(file.path()).unwrap())).collect()
});

pub struct Game {
    pub app: App,
    pub folder: TempDir,
}

impl Game {
    pub fn new() -> Self {
        let (mut app, folder) = (App::new(), TempDir::new().unwrap());
        let assets = AssetPlugin { file_path: folder.path().to_str().unwrap().into(), ..default() };
        let plugins = DefaultPlugins.set(assets).disable::<LogPlugin>();
        #[cfg(feature = "window")]
        let plugins = plugins.disable::<bevy::winit::WinitPlugin>();
        app.add_plugins((plugins, SinewPlugin));
        app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
        app.finish();
        app.cleanup();
        Self { app, folder }
    }

    /// With the packed sample in `hero/`.
    pub fn with_hero() -> Self {
        let game = Self::new();
        HERO.iter().for_each(|(name, bytes)| game.write(Path::new("hero").join(name), bytes));
        game
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.folder.path().join(name)).unwrap()
    }

    pub fn write(&self, name: impl AsRef<Path>, bytes: &[u8]) {
        let path = self.folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }

    pub fn server(&self) -> AssetServer {
        self.app.world().resource::<AssetServer>().clone()
    }

    /// The asset once it has loaded, or why it has failed to.
    pub fn try_load<A: Asset>(&mut self, name: &str) -> Result<Handle<A>, String> {
        let (server, handle) = (self.server(), self.server().load(name.to_owned()));
        self.wait(|_| {
            !matches!(server.recursive_dependency_load_state(&handle), RecursiveDependencyLoadState::Loading)
        });
        match server.load_state(&handle) {
            LoadState::Failed(error) => Err(error.to_string()),
            _ => Ok(handle),
        }
    }

    pub fn load<A: Asset>(&mut self, name: &str) -> Handle<A> {
        self.try_load(name).unwrap()
    }

    /// Updates, with the game's clock stopped, until something holds.
    pub fn wait(&mut self, holds: impl Fn(&mut World) -> bool) {
        let start = Instant::now();
        while {
            self.app.update();
            !holds(self.app.world_mut())
        } {
            assert!(start.elapsed() < Duration::from_secs(300), "it never happened");
        }
    }

    pub fn play(&mut self, frames: usize) {
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::from_secs_f32(FRAME)));
        (0..frames).for_each(|_| self.app.update());
        self.app.insert_resource(TimeUpdateStrategy::ManualDuration(Duration::ZERO));
    }

    pub fn get<C: Component>(&self, entity: Entity) -> &C {
        self.app.world().get(entity).unwrap()
    }

    pub fn change<C: Component<Mutability = bevy::ecs::component::Mutable>>(&mut self, entity: Entity) -> Mut<'_, C> {
        self.app.world_mut().get_mut(entity).unwrap()
    }

    /// The vertices of a mesh entity in the world, as Bevy's shaders would morph and skin them.
    pub fn drawn(&self, entity: Entity) -> Vec<Vec3> {
        use bevy::mesh::VertexAttributeValues::{Float32x4, Uint16x4};
        use bevy::mesh::morph::MeshMorphWeights;
        use bevy::mesh::skinning::{SkinnedMesh, SkinnedMeshInverseBindposes};

        let world = self.app.world();
        let (mesh, skin) = (self.mesh(entity), self.get::<SkinnedMesh>(entity));
        let mesh_to_joint =
            world.resource::<Assets<SkinnedMeshInverseBindposes>>().get(&skin.inverse_bindposes).unwrap();
        let matrix = |at: usize| self.get::<GlobalTransform>(skin.joints[at]).to_matrix() * mesh_to_joint[at];
        let mesh_to_world = Vec::from_iter((0..skin.joints.len()).map(matrix));
        let positions = mesh.attribute(Mesh::ATTRIBUTE_POSITION).unwrap().as_float3().unwrap();
        let mut positions = Vec::from_iter(positions.iter().copied().map(Vec3::from));
        if let Some(MeshMorphWeights::Value { weights }) = world.get(entity) {
            for (target, weight) in mesh.morph_targets().unwrap().chunks(positions.len()).zip(weights) {
                positions.iter_mut().zip(target).for_each(|(position, delta)| *position += delta.position * weight);
            }
        }
        let streams = (mesh.attribute(Mesh::ATTRIBUTE_JOINT_INDEX), mesh.attribute(Mesh::ATTRIBUTE_JOINT_WEIGHT));
        let (Some(Uint16x4(joints)), Some(Float32x4(weights))) = streams else { panic!("it has no weights") };
        let skinned = |vertex: usize, slot: usize| {
            mesh_to_world[usize::from(joints[vertex][slot])].transform_point3(positions[vertex]) * weights[vertex][slot]
        };
        (0..positions.len()).map(|vertex| (0..4).map(|slot| skinned(vertex, slot)).sum()).collect()
    }

    pub fn mesh(&self, entity: Entity) -> &Mesh {
        self.app.world().resource::<Assets<Mesh>>().get(self.get::<Mesh3d>(entity)).unwrap()
    }
}
