//! Weights and bind poses.

use glam::DAffine3;
use sinew_core::Length;
use sinew_core::diagnostic::{Diagnostic, Setting, listed};
use sinew_core::geometry::bvh::bounds;
use sinew_core::help;
use sinew_core::model::{Influence, Mesh, NodeId, NodeKind, Scene, Skin};
use sinew_core::sort::sort_indices;

use super::CheckOptions;

/// The influences per vertex that most engines keep.
const USUAL_INFLUENCES: usize = 4;
/// The fraction of a vertex's weight that may be dropped when no limit is given, since a small loss hardly shows.
const TOLERATED_WEIGHT_LOSS: f32 = 0.1;

struct SkinnedMesh<'a> {
    scene: &'a Scene,
    node: NodeId,
    mesh: &'a Mesh,
    skin: &'a Skin,
    /// For each of the skin's joints, the sum of its weights.
    weight_sums: Vec<f32>,
}

pub(super) fn faults(scene: &Scene, options: &CheckOptions) -> Vec<Diagnostic> {
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    let mut faults = Vec::new();
    for (node, mesh, skin) in scene.mesh_instances() {
        let Some(skin) = skin else { continue };
        let mut weight_sums = vec![0.0; skin.joints.len()];
        let entries = mesh.primitives.iter().flat_map(|primitive| &primitive.influences.entries);
        entries.for_each(|influence| weight_sums[influence.joint as usize] += influence.weight);
        let it = SkinnedMesh { scene, node, mesh, skin, weight_sums };
        let own = [
            it.unweighted_vertices(),
            it.excess_influences(options),
            it.joint_count(options),
            it.singular_bind_matrices(),
            it.bind_gap(&node_to_world, options),
            it.roots(),
        ];
        faults.extend(own.into_iter().flatten().map(|fault| fault.at(format!("mesh `{}`", scene.mesh_label(node)))));
    }
    faults.extend(size(scene, &node_to_world, options));
    faults
}

impl SkinnedMesh<'_> {
    fn vertices(&self) -> impl Iterator<Item = &[Influence]> {
        self.mesh.primitives.iter().flat_map(|it| (0..it.positions.len()).map(|vertex| it.influences.of(vertex)))
    }

    /// Importers put vertices that have no weights on the mesh's own node, or on a helper below it.
    fn is_placeholder(&self, slot: usize) -> bool {
        let joint = self.skin.joints[slot];
        let own = &self.scene.nodes[joint];
        if own.kind == NodeKind::Helper { own.parent == Some(self.node) } else { joint == self.node }
    }

    /// The slots of the real joints that move some vertex.
    fn weighted(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.weight_sums.len()).filter(|&slot| self.weight_sums[slot] > 0.0 && !self.is_placeholder(slot))
    }

    fn label(&self, slot: usize) -> String {
        self.scene.node_label(self.skin.joints[slot])
    }

    fn unweighted_vertices(&self) -> Option<Diagnostic> {
        let count = self.vertices().filter(|own| own.len() == 1 && self.is_placeholder(own[0].joint as usize)).count();
        (count > 0).then(|| {
            Diagnostic::new("unweighted-vertices", format!("{count} vertices have no weights, and stay behind"))
                .help("weight every vertex to a bone")
        })
    }

    fn excess_influences(&self, options: &CheckOptions) -> Option<Diagnostic> {
        let (limit, may_lose) =
            options.max_influences.map_or((USUAL_INFLUENCES, TOLERATED_WEIGHT_LOSS), |limit| (limit, 0.0));
        let losses = self.vertices().map(|own| (own.len(), own.iter().skip(limit).map(|it| it.weight).sum::<f32>()));
        let over = losses.filter(|&(_, lost)| lost > may_lose).map(|(joints, lost)| (1, joints, lost));
        let (count, joints, lost) = over.reduce(|a, b| (a.0 + b.0, a.1.max(b.1), a.2.max(b.2)))?;
        let message = format!(
            "{count} vertices have up to {joints} joints, and keeping {limit} loses up to {:.1}% of their weight",
            lost * 100.0
        );
        let help = help![
            "limit them where they were painted, or run `sinew convert` with ",
            Setting::MAX_INFLUENCES.set_to(limit)
        ];
        Some(Diagnostic::new("too-many-influences", message).help(help))
    }

    fn joint_count(&self, options: &CheckOptions) -> Option<Diagnostic> {
        let count = self.weighted().count();
        (count > options.max_joints).then(|| {
            Diagnostic::new(
                "too-many-joints",
                format!("{count} joints move it, and the limit is {}", options.max_joints),
            )
            .help(help!["split the mesh, or raise ", Setting::MAX_JOINTS, " if your engine allows more"])
        })
    }

    fn singular_bind_matrices(&self) -> Option<Diagnostic> {
        let flat = self.weighted().filter(|&slot| !self.skin.mesh_to_joint(slot).inverse().is_finite());
        let names: Vec<_> = flat.map(|slot| self.label(slot)).collect();
        (!names.is_empty()).then(|| {
            Diagnostic::new("bad-bind-matrix", format!("the bind matrices of {} flatten it", listed(names)))
                .help("give the bones a scale that is not zero, and bind the mesh again")
        })
    }

    /// Moving the whole character after binding it does no harm, so the skinned mesh is compared with the same mesh
    /// moved rigidly by its top joint.
    fn bind_gap(&self, node_to_world: &[DAffine3], options: &CheckOptions) -> Option<Diagnostic> {
        let skinning_matrices = self.skin.skinning_matrices(node_to_world);
        let rigid_mesh_to_world = skinning_matrices[self.weighted().min_by_key(|&slot| self.skin.joints[slot])?];
        let gaps = self.mesh.primitives.iter().flat_map(|primitive| {
            primitive.positions.iter().enumerate().map(|(vertex, position)| {
                let [skinned, bound] = [primitive.influences.blend(vertex, &skinning_matrices), rigid_mesh_to_world]
                    .map(|it| it.transform_point3(position.as_dvec3()));
                (skinned.distance(bound), primitive.influences.of(vertex)[0].joint as usize)
            })
        });
        let (gap, slot) = gaps.filter(|&(_, slot)| !self.is_placeholder(slot)).max_by(|a, b| a.0.total_cmp(&b.0))?;
        (gap > options.max_bind_gap.metres()).then(|| {
            let gap = Length::rounded(gap);
            let message = format!("it rests up to {gap} from the pose that it was bound in, at `{}`", self.label(slot));
            Diagnostic::new("bind-pose-mismatch", message).help("put the skeleton in its bind pose before you export")
        })
    }

    fn roots(&self) -> Option<Diagnostic> {
        let mut roots: Vec<_> =
            self.weighted().filter_map(|slot| self.scene.lineage(self.skin.joints[slot]).last()).collect();
        sort_indices(&mut roots);
        roots.dedup();
        (roots.len() > 1).then(|| {
            let names = listed(roots.into_iter().map(|root| self.scene.node_label(root)));
            Diagnostic::new("several-roots", format!("its joints hang on separate roots: {names}"))
                .help("put them all under one root bone")
        })
    }
}

/// A character that is far too large or small was saved in the wrong unit.
fn size(scene: &Scene, node_to_world: &[DAffine3], options: &CheckOptions) -> Option<Diagnostic> {
    let pose = scene.rest_pose();
    let skinned = scene.mesh_instances().filter(|(.., skin)| skin.is_some());
    let sizes = skinned.map(|(node, ..)| {
        let [low, high] = bounds(scene.posed_vertices(node, &pose, node_to_world).iter().map(|at| at.as_vec3()));
        (f64::from((high - low).max_element()), node)
    });
    let (size, node) = sizes.max_by(|a, b| a.0.total_cmp(&b.0))?;
    (size < options.min_size.metres() || size > options.max_size.metres()).then(|| {
        Diagnostic::new("implausible-size", format!("the largest skinned mesh is {} across", Length::rounded(size)))
            .at(format!("mesh `{}`", scene.mesh_label(node)))
            .help(help!["set the right unit when you export, or run `sinew convert` with ", Setting::SCALE])
    })
}
