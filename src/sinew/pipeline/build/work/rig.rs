//! What a character's clip jobs share: its rig, and the meshes that their errors are measured on.
//!
//! Passes and the packer take a scene that holds both meshes and clips, so each running job needs its own. The meshes
//! are most of it, and are handed on from job to job instead of being copied for each.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use sinew_core::diagnostic::Result;
use sinew_core::model::{Mesh, Node, NodeId, Property, Scene, Skin};
use sinew_formats::Rig;
use sinew_pack::jobs;

use super::DressStep;
use crate::pipeline::character::{Assembled, Assembler, DressedBody, NodeOwners};

/// What a character's rig depends on.
#[derive(Debug)]
pub(super) struct RigSpec {
    pub(super) body: Arc<DressStep>,
    pub(super) assembler: Assembler,
}

pub(super) struct RiggedBody {
    pub(super) rig: Rig,
    dressed: ScenePool,
    /// Assembled, and wearing only its outfits.
    undressed: ScenePool,
    /// The nodes and skins after assembling. `None` if that changes the meshes, so that a job cannot hand them on.
    assembled: Option<(Vec<Node>, Vec<Skin>)>,
    /// For each assembled node, its number in `undressed`.
    new_ids: Vec<Option<NodeId>>,
}

impl RigSpec {
    pub(super) fn rig(&self, body: &DressedBody) -> Result<RiggedBody> {
        let Assembled { mut scene, mut owners, .. } =
            self.assembler.own_clips(body.scene.clone(), &body.owners, true)?.value;
        let assembled = (scene.meshes == body.scene.meshes).then(|| (scene.nodes.clone(), scene.skins.clone()));
        let new_ids = self.take_off_parts(&mut scene, &mut owners);
        let rig = jobs::rig(&scene)?;
        scene.clips.clear();
        Ok(RiggedBody {
            rig,
            dressed: ScenePool::new(body.scene.clone()),
            undressed: ScenePool::new(scene),
            assembled,
            new_ids,
        })
    }

    fn take_off_parts(&self, scene: &mut Scene, owners: &mut NodeOwners) -> Vec<Option<NodeId>> {
        owners.take_off(scene, &|index| self.body.spec.wearables[index].slots.is_empty())
    }
}

impl RiggedBody {
    /// The dressed body, to assemble and then give to [`without_parts`](Self::without_parts).
    pub(super) fn lend_dressed(&self) -> Scene {
        self.dressed.lend()
    }

    /// An assembled body with its clips, and with its parts taken off.
    pub(super) fn without_parts(&self, spec: &RigSpec, mut scene: Scene, mut owners: NodeOwners) -> PooledScene<'_> {
        if self.assembled.as_ref().is_none_or(|(nodes, skins)| (nodes, skins) != (&scene.nodes, &scene.skins)) {
            spec.take_off_parts(&mut scene, &mut owners);
            return PooledScene { scene, pool: None };
        }
        // Only the clips differ from the body whose parts were taken off already, so they move to that.
        let mut undressed = self.undressed.lend();
        for clip in &mut scene.clips {
            clip.tracks.retain_mut(|track| {
                let Some(node) = self.new_ids[track.node] else { return false };
                let lost_mesh = scene.nodes[track.node].mesh.is_some() && undressed.nodes[node].mesh.is_none();
                track.node = node;
                !(lost_mesh && track.property == Property::MorphWeights)
            });
        }
        undressed.clips = scene.clips;
        self.dressed.give_back(scene.meshes);
        PooledScene { scene: undressed, pool: Some(&self.undressed) }
    }
}

/// Copies of one scene, whose meshes are cloned only when no spare ones have been given back.
struct ScenePool {
    without_meshes: Scene,
    meshes: Vec<Mesh>,
    spares: Mutex<Vec<Vec<Mesh>>>,
}

impl ScenePool {
    fn new(mut scene: Scene) -> Self {
        Self { meshes: std::mem::take(&mut scene.meshes), without_meshes: scene, spares: Mutex::default() }
    }

    fn lend(&self) -> Scene {
        let spare = self.spares.lock().unwrap_or_else(PoisonError::into_inner).pop();
        let mut scene = self.without_meshes.clone();
        scene.meshes = spare.unwrap_or_else(|| self.meshes.clone());
        scene
    }

    /// They must be unchanged.
    fn give_back(&self, meshes: Vec<Mesh>) {
        self.spares.lock().unwrap_or_else(PoisonError::into_inner).push(meshes);
    }
}

/// A scene whose meshes go back to their pool, if they came from one.
pub(super) struct PooledScene<'a> {
    scene: Scene,
    pool: Option<&'a ScenePool>,
}

impl Deref for PooledScene<'_> {
    type Target = Scene;

    fn deref(&self) -> &Scene {
        &self.scene
    }
}

impl Drop for PooledScene<'_> {
    fn drop(&mut self) {
        if let Some(pool) = self.pool {
            pool.give_back(std::mem::take(&mut self.scene.meshes));
        }
    }
}
