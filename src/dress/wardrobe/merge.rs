//! Joins every mesh of a scene into one.

use glam::{DAffine3, Vec2, Vec4};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, listed};
use sinew_core::geometry::normals::vertex_normals;
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{
    Influence, Influences, Material, Mesh, MorphDeltas, Node, NodeId, NodeKind, Primitive, Scene, Skin, Transform,
};
use sinew_core::sort::sort_by_number;

use super::merge_morphs::JoinedMorphs;
use super::shader_inputs::rename;
use super::textures::{build_atlas, require_atlas_support};

/// In pixels: the largest texture that OpenGL ES 3 and WebGL 2 guarantee.
const DEFAULT_ATLAS_SIZE: u32 = 2048;
/// In pixels. A smaller atlas is nearly all padding.
const MIN_ATLAS_SIZE: u32 = 16;
/// In pixels: the largest texture that Direct3D 11 takes.
const MAX_ATLAS_SIZE: u32 = 16384;
/// Two inverse bind matrices are equal within this, relative to their scale. It covers their rounding to `f32`.
const BIND_TOLERANCE: f64 = 1e-5;

/// Whether to merge, and how far.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "cli", derive(clap::Args))]
#[non_exhaustive]
pub struct MergeOptions {
    /// Join all meshes into one, with one joint list and one primitive per material
    #[cfg_attr(feature = "cli", arg(long))]
    pub merge: bool,
    /// Merge, and pack the materials into one set of textures, for one draw call
    #[cfg_attr(feature = "cli", arg(long))]
    pub atlas: bool,
    /// The most pixels along an atlas's side [default: 2048]
    #[cfg_attr(feature = "cli", arg(long, value_name = "PIXELS", requires = "atlas"))]
    pub atlas_size: Option<u32>,
}

impl MergeOptions {
    /// The most pixels along an atlas's side: the size asked for or the default, up to the largest allowed.
    #[doc(hidden)]
    pub fn atlas_side(&self) -> u32 {
        self.atlas_size.unwrap_or(DEFAULT_ATLAS_SIZE).min(MAX_ATLAS_SIZE)
    }

    #[doc(hidden)]
    pub fn is_wanted(&self) -> bool {
        self.merge || self.atlas
    }
}

/// Replaces the scene's meshes by one called `Merged`, if the options ask for that.
///
/// Triangles that are [covered](sinew_core::model::Node::covers) go first. Rigid meshes become weighted to their bones.
pub fn merge(scene: &mut Scene, options: &MergeOptions) -> Result<Warned<()>> {
    let atlas_size = options.atlas_size.unwrap_or(DEFAULT_ATLAS_SIZE);
    if !(MIN_ATLAS_SIZE..=MAX_ATLAS_SIZE).contains(&atlas_size) {
        let message = format!("`atlas-size` must be from {MIN_ATLAS_SIZE} to {MAX_ATLAS_SIZE}");
        return Err(Error::new("invalid-option", message).about("atlas-size").help("2048 suits most characters"));
    }
    if !options.is_wanted() {
        return Ok(Warned { value: (), warnings: Vec::new() });
    }
    if options.atlas {
        require_atlas_support()?;
    }
    super::remove_covered(scene);
    let mut warnings = Vec::from_iter(remove_unseen(scene));
    let parts: Vec<_> = scene.mesh_instances().map(|(node, ..)| node).collect();
    if parts.is_empty() {
        return Ok(Warned { value: (), warnings });
    }
    share_equal_materials(scene);
    let mut morphs = JoinedMorphs::new(scene, &parts)?;
    let mut palette = JointPalette::new(scene);
    let primitives: Vec<_> =
        parts.iter().flat_map(|&part| skinned_primitives(scene, part, &mut palette, &morphs)).collect();
    let mut primitives = join_by_material(primitives);

    warnings.append(&mut morphs.warnings);
    warnings.extend(lost_user_data(scene).into_iter().chain(lost_variants(scene)));
    if options.atlas {
        warnings.extend(build_atlas(scene, &mut primitives, atlas_size)?);
        primitives = join_by_material(primitives);
    }
    let skin = palette.into_skin(scene, &mut primitives);
    warnings.extend(scene.avatar.as_mut().and_then(|avatar| morphs.redirect(avatar, scene.nodes.len())));
    replace_parts(scene, &parts, primitives, skin, morphs);
    Ok(Warned { value: (), warnings })
}

/// In one mesh, what was hidden or stood in at a distance would always show.
fn remove_unseen(scene: &mut Scene) -> Option<Diagnostic> {
    let unseen: Vec<_> = scene.mesh_instances().map(|(node, ..)| node).filter(|&it| scene.is_unseen(it)).collect();
    unseen.first()?;
    let names = listed(unseen.iter().map(|&node| scene.mesh_label(node)));
    scene.remove_meshes(&unseen);
    Some(Diagnostic::new("unmerged-meshes", format!("hidden meshes and lower levels of detail are left out: {names}")))
}

fn lost_variants(scene: &mut Scene) -> Option<Diagnostic> {
    let names = std::mem::take(&mut scene.variants);
    let message = format!("the merged mesh does not have the material variants {}", listed(&names));
    (!names.is_empty()).then(|| Diagnostic::new("unmerged-variants", message))
}

fn lost_user_data(scene: &Scene) -> Option<Diagnostic> {
    let with_data = scene.mesh_instances().filter(|&(node, mesh, _)| {
        let mut all = [&scene.nodes[node].extras, &mesh.extras].into_iter();
        all.any(Option::is_some) || mesh.primitives.iter().any(|primitive| primitive.extras.is_some())
    });
    let names: Vec<_> = with_data.map(|(node, ..)| scene.mesh_label(node)).collect();
    let message = format!("the merged mesh does not have the user data of {}", listed(&names));
    (!names.is_empty()).then(|| Diagnostic::new("unmerged-user-data", message))
}

/// Points primitives at the first of any materials that differ only in name, or in which copy of an image they use.
fn share_equal_materials(scene: &mut Scene) {
    let first_copy: Vec<_> = scene
        .images
        .iter()
        .map(|image| scene.images.iter().take_while(|other| other.bytes != image.bytes).count())
        .collect();
    let textures = scene.materials.iter_mut().flat_map(Material::textures_mut);
    textures.for_each(|texture| texture.image = first_copy[texture.image]);
    let nameless = scene.materials.iter().enumerate().map(|(index, material)| {
        let mut material = material.clone();
        rename(&mut material, String::new());
        // An expression may change one of two equal materials.
        (scene.is_driven_material(index).then_some(index), material)
    });
    let nameless: Vec<_> = nameless.collect();
    for slot in scene.meshes.iter_mut().flat_map(|mesh| &mut mesh.primitives).flat_map(Primitive::materials_mut) {
        *slot = nameless.iter().take_while(|other| **other != nameless[*slot]).count();
    }
}

/// The joint palette of the merged mesh, whose space is the world in the bind pose.
struct JointPalette {
    node_to_world: Vec<DAffine3>,
    /// A joint is here twice if two skins bound it with different inverse bind matrices.
    entries: Vec<(NodeId, DAffine3)>,
}

impl JointPalette {
    fn new(scene: &Scene) -> Self {
        Self { node_to_world: scene.bind_pose_to_world(), entries: Vec::new() }
    }

    fn slot(&mut self, joint: NodeId, world_to_joint: DAffine3) -> u32 {
        let tolerance = BIND_TOLERANCE * mean_scale(world_to_joint);
        let same = self
            .entries
            .iter()
            .position(|(other, matrix)| *other == joint && matrix.abs_diff_eq(world_to_joint, tolerance));
        same.unwrap_or_else(|| {
            self.entries.push((joint, world_to_joint));
            self.entries.len() - 1
        }) as u32
    }

    /// Lists the joints in the skeleton's order, and renumbers the weights to suit.
    fn into_skin(self, scene: &mut Scene, primitives: &mut [Primitive]) -> Skin {
        let mut in_order: Vec<_> = self.entries.into_iter().enumerate().collect();
        sort_by_number(&mut in_order, |&(_, (joint, _))| joint as f64);
        let (mut skin, mut new_slot, mut previous) = (Skin::default(), vec![0; in_order.len()], None);
        for (slot, (mut joint, world_to_joint)) in in_order {
            if previous.replace(joint) == Some(joint) {
                let name = scene.unused_node_name(&scene.nodes[joint].name);
                scene.nodes.push(Node::new(name, Some(joint), Transform::IDENTITY).with_kind(NodeKind::Helper));
                joint = scene.nodes.len() - 1;
            }
            new_slot[slot] = skin.push(joint, world_to_joint);
        }
        let influences = primitives.iter_mut().flat_map(|primitive| &mut primitive.influences.entries);
        influences.for_each(|influence| influence.joint = new_slot[influence.joint as usize]);
        skin
    }
}

/// A part's primitives in the merged mesh's space, weighted to the palette, with the merged morph targets.
fn skinned_primitives(
    scene: &Scene,
    part: NodeId,
    palette: &mut JointPalette,
    morphs: &JoinedMorphs,
) -> Vec<Primitive> {
    let node = &scene.nodes[part];
    let skin = node.skin.map(|skin| &scene.skins[skin]);
    let mesh_to_world = skin.map_or(palette.node_to_world[part], |skin| skin.mesh_to_world_at_bind);
    // A prop that is hidden by a zero scale has no invertible bind matrix, and stays in its own space.
    let invertible = Some(mesh_to_world).filter(|matrix| matrix.inverse().is_finite());
    let (mesh_to_world, world_to_mesh) = invertible.map_or_else(Default::default, |matrix| (matrix, matrix.inverse()));

    let mut slots = vec![None; skin.map_or(0, |skin| skin.joints.len())];
    let mut primitives = node.mesh.map_or(Vec::new(), |mesh| scene.meshes[mesh].primitives.clone());
    for primitive in &mut primitives {
        primitive.transform(mesh_to_world);
        primitive.morph_deltas = morphs.arrange(part, std::mem::take(&mut primitive.morph_deltas));
        let Some(skin) = skin else {
            let joint = match node.parent.filter(|_| invertible.is_some() && !scene.is_moved_by_clips(part)) {
                Some(bone) => palette.slot(bone, palette.node_to_world[bone].inverse()),
                None => palette.slot(part, world_to_mesh),
            };
            primitive.influences =
                Influences::from_vertices(primitive.positions.iter().map(|_| [Influence { joint, weight: 1.0 }]));
            continue;
        };
        for Influence { joint, weight } in &mut primitive.influences.entries {
            let old = *joint as usize;
            let slot = || palette.slot(skin.joints[old], skin.mesh_to_joint(old) * world_to_mesh);
            *joint = if *weight > 0.0 { *slots[old].get_or_insert_with(slot) } else { 0 };
        }
    }
    primitives
}

fn join_by_material(primitives: Vec<Primitive>) -> Vec<Primitive> {
    let mut groups: Vec<Vec<Primitive>> = Vec::new();
    for primitive in primitives {
        match groups
            .iter_mut()
            .find(|group| (group[0].material, group[0].topology) == (primitive.material, primitive.topology))
        {
            Some(group) => group.push(primitive),
            None => groups.push(vec![primitive]),
        }
    }
    groups.iter().map(|group| join(group)).collect()
}

/// Concatenates primitives without welding. Attributes that only some have get defaults, but tangents are dropped.
fn join(group: &[Primitive]) -> Primitive {
    let max_of = |count: fn(&Primitive) -> usize| group.iter().map(count).max().unwrap_or(0);
    let rows = group
        .iter()
        .flat_map(|part| (0..part.positions.len()).map(|vertex| part.influences.of(vertex).iter().copied()));
    let mut joined = Primitive::default();
    (joined.topology, joined.material) = (group[0].topology, group[0].material);
    joined.uv_sets = vec![Vec::new(); max_of(|part| part.uv_sets.len())];
    joined.color_sets = vec![Vec::new(); max_of(|part| part.color_sets.len())];
    joined.morph_deltas = vec![MorphDeltas::default(); group[0].morph_deltas.len()];
    joined.influences = Influences::from_vertices(rows);
    let (has_normals, has_tangents) =
        (max_of(|part| part.normals.len()) > 0, group.iter().all(|part| !part.tangents.is_empty()));
    for part in group {
        let first = joined.positions.len() as u32;
        joined.indices.extend(part.indices.iter().map(|index| first + index));
        joined.positions.extend(&part.positions);
        joined.normals.extend(&part.normals);
        if has_normals && part.normals.is_empty() {
            joined.normals.extend(vertex_normals(&part.positions, part.triangles()));
        }
        joined.tangents.extend(part.tangents.iter().filter(|_| has_tangents));
        extend_sets(&mut joined.uv_sets, &part.uv_sets, joined.positions.len(), Vec2::ZERO);
        extend_sets(&mut joined.color_sets, &part.color_sets, joined.positions.len(), Vec4::ONE);
        joined.morph_deltas.iter_mut().zip(&part.morph_deltas).for_each(|(all, own)| all.append(own, first));
    }
    joined
}

fn extend_sets<T: Copy>(sets: &mut [Vec<T>], more: &[Vec<T>], length: usize, filler: T) {
    for (index, set) in sets.iter_mut().enumerate() {
        set.extend(more.get(index).into_iter().flatten());
        set.resize(length, filler);
    }
}

fn replace_parts(scene: &mut Scene, parts: &[NodeId], primitives: Vec<Primitive>, skin: Skin, morphs: JoinedMorphs) {
    let (name, merged) = (scene.unused_node_name("Merged"), scene.nodes.len());
    scene
        .nodes
        .push(Node::new(&name, None, Transform::IDENTITY).with_mesh(Some(scene.meshes.len())).with_skin(Some(0)));
    let morphs = morphs.install(scene, merged);
    scene.meshes.push(Mesh::default().with_name(name).with_primitives(primitives).with_morphs(morphs));
    scene.skins = vec![skin];
    scene.remove_meshes(parts);
}
