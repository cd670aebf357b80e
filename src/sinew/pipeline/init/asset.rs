//! What has to be known of a file to guess what it is for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use sinew_anim::gather::name_takes_after_file;
use sinew_core::diagnostic::Result;
use sinew_core::model::{NodeId, Role, Side};
use sinew_formats::names::{morph_key, without_namespace};
use sinew_io::import::{self, ImportOptions};
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::Skeleton;

/// In rig sizes. A model whose lowest point is no higher than this stands on the ground.
const MAX_SOLE_HEIGHT: f64 = 0.05;

pub(super) struct Asset {
    pub(super) file: String,
    /// Without namespaces, case or separators.
    pub(super) bones: BTreeSet<String>,
    /// Whether it has some of a humanoid's bones.
    pub(super) has_roles: bool,
    /// Whether it has a humanoid's arms and legs.
    pub(super) is_humanoid: bool,
    /// Of its skinned meshes.
    pub(super) triangles: usize,
    /// How much of its skin weight is on each part of a humanoid.
    regions: BTreeMap<&'static str, f64>,
    /// The regions that a whole body on this rig has skin on.
    ends: Vec<&'static str>,
    pub(super) clips: Vec<String>,
}

impl Asset {
    pub(super) fn read(folder: &Path, file: &str) -> Result<Self> {
        let mut options = ImportOptions::default();
        options.parts.textures = false;
        let mut scene = import::read(folder.join(file), &options)?.value;
        name_takes_after_file(&mut scene);
        let Rig { skeleton, humanoid } = Rig::of(&scene);
        let roles: BTreeMap<_, _> = humanoid.roles().collect();
        let bones = scene.nodes.iter().zip(scene.bone_mask()).filter(|(_, is_bone)| *is_bone);

        let skinned = scene.mesh_instances().filter(|(.., skin)| skin.is_some());
        let ends = [("head", Role::Head), ("torso", Role::Spine), ("feet", Role::Foot(Side::Left))].into_iter();
        // A jacket's skeleton lacks bones too, but it does not reach the ground.
        let stands = skeleton.patches.iter().flatten().any(|patch| patch.min.y < MAX_SOLE_HEIGHT * skeleton.size);
        let is_simple_rig = humanoid.has_limb_roots() && stands;
        let ends = ends.filter(|(_, role)| roles.contains_key(role) || !is_simple_rig);
        Ok(Self {
            ends: ends.map(|(region, _)| region).collect(),
            file: file.to_owned(),
            bones: bones.map(|(node, _)| morph_key(without_namespace(&node.name))).collect(),
            has_roles: !roles.is_empty(),
            is_humanoid: humanoid.has_limb_roots(),
            triangles: skinned.map(|(_, mesh, _)| mesh.triangle_count()).sum(),
            regions: weights_by_region(&skeleton, &roles),
            clips: scene.clips.iter().map(|clip| clip.name.clone()).collect(),
        })
    }

    /// A creature, or a humanoid whose skin goes from its head to its feet, or to the ends of legs that have none.
    pub(super) fn is_whole_body(&self) -> bool {
        self.triangles > 0 && (!self.has_roles || self.ends.iter().all(|it| self.regions.contains_key(it)))
    }

    /// The part of the body that carries most of it.
    pub(super) fn slot(&self) -> &'static str {
        self.regions.iter().max_by(|a, b| a.1.total_cmp(b.1)).map_or("extra", |(region, _)| region)
    }

    pub(super) fn stem(&self) -> String {
        sinew_core::files::stem_of(Path::new(&self.file))
    }
}

/// Weighed by area, so that a boot's fine buckle or a glove's many vertices count for no more than they cover.
fn weights_by_region(skeleton: &Skeleton, roles: &BTreeMap<Role, NodeId>) -> BTreeMap<&'static str, f64> {
    let role_of: BTreeMap<_, _> = roles.iter().map(|(&role, &node)| (node, role)).collect();
    let region_of = |node| {
        [node].into_iter().chain(skeleton.ancestors(node)).find_map(|up| match role_of.get(&up)? {
            Role::Head => Some("head"),
            Role::Spine => Some("torso"),
            Role::LowerArm(_) => Some("arms"),
            Role::Hips => Some("legs"),
            Role::LowerLeg(_) => Some("shins"),
            Role::Foot(_) => Some("feet"),
            _ => None,
        })
    };
    let mut weights = BTreeMap::new();
    for (joint, area) in skeleton.scene.weighted_areas().into_iter().enumerate().filter(|&(_, area)| area > 0.0) {
        if let Some(region) = region_of(joint) {
            *weights.entry(region).or_default() += area;
        }
    }
    // Shins go with trousers if there is more cloth above them than below, and otherwise with boots.
    if let Some(shins) = weights.remove("shins") {
        let region = if weights.get("legs") > weights.get("feet") { "legs" } else { "feet" };
        *weights.entry(region).or_default() += shins;
    }
    weights
}
