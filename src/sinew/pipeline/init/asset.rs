//! What has to be known of a file to guess what it is for.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use glam::{DAffine3, DVec3};
use sinew_anim::gather::name_takes_after_file;
use sinew_core::diagnostic::{Result, Warned};
use sinew_core::model::{NodeId, Role, Side};
use sinew_dress::wardrobe::{BodyMap, Coverage, Region};
use sinew_formats::names::{morph_key, without_namespace};
use sinew_io::import::{self, ImportOptions};
use sinew_rig::matching::Rig;
use sinew_rig::matching::skeleton::Skeleton;

use super::kinds::{COVERED, Guess};
use super::textures::BlankImages;
use super::words::{has_any, shared_folders, split_path, words};

/// In rig sizes. A model whose lowest point is no higher than this stands on the ground.
const MAX_SOLE_HEIGHT: f64 = 0.05;
/// In rig sizes. Two exports of one skeleton have their joints this close, and a man's and a woman's do not.
const SAME_JOINT_DISTANCE: f64 = 0.005;
/// The words in the name of a bone that is there to hold a prop.
const SOCKET_WORDS: &str = "socket slot handslot attach attachment weapon prop holder";
const ARMATURE_WORDS: &str = "armature skeleton rig dummy mannequin proxy placeholder";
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
    pub(super) meshes: Vec<MeshInfo>,
    map: BodyMap,
    /// Of all its meshes.
    pub(super) coverage: Coverage,
    /// What it is, if it is one part.
    pub(super) guess: Guess,
    /// The same, if its meshes' names are not asked.
    pub(super) guess_by_path: Guess,
    /// The regions that a whole body on this rig has skin on.
    ends: Vec<Region>,
    /// Where each of [`Region::ALL`] starts.
    pub(super) joints: [Option<DVec3>; 9],
    /// In metres.
    pub(super) size: f64,
    /// Its head bone, with the matrix from the world to that bone at rest, without scale.
    pub(super) head: Option<(String, DAffine3)>,
    /// The bones that are there to hold props, by the role that they hang on.
    pub(super) sockets: BTreeMap<Role, String>,
    pub(super) clips: Vec<String>,
    /// Whether any that it names was found.
    pub(super) has_textures: bool,
    /// As the file gives them.
    pub(super) missing_textures: Vec<String>,
}

pub(super) struct MeshInfo {
    /// Its node's.
    pub(super) name: String,
    pub(super) coverage: Coverage,
    pub(super) guess: Guess,
    /// Whether it is a lower level of detail or a collision shape, and so no part.
    pub(super) is_stand_in: bool,
    /// Its middle at rest, if it has no skin and hangs on no bone.
    pub(super) loose_centre: Option<DVec3>,
    /// The names of its materials that have UVs to go by, and no texture.
    pub(super) untextured: Vec<String>,
}

impl Asset {
    /// `whole` has the rest of its skeleton, if it has only some.
    pub(super) fn read(folder: &Path, file: &str, whole: Option<&Self>) -> Result<Self> {
        let Warned { value: mut scene, warnings } =
            import::read_with(folder.join(file), &BlankImages, &ImportOptions::default())?;
        name_takes_after_file(&mut scene);
        let rig = Rig::of(&scene);
        let Rig { skeleton, humanoid } = &rig;
        let is_bone = scene.bone_mask();
        let bones = scene.nodes.iter().zip(&is_bone).filter(|(_, is_bone)| **is_bone);
        let bones: BTreeSet<_> = bones.map(|(node, _)| morph_key(without_namespace(&node.name))).collect();
        let map = whole.map_or_else(|| BodyMap::of(&rig), |whole| whole.map.lent_to(skeleton));
        let meshes: Vec<_> =
            scene.mesh_instances().map(|(node, ..)| MeshInfo::of(skeleton, &map, &is_bone, node)).collect();
        let coverage = Coverage::union(&mut meshes.iter().filter(|_| !bones.is_empty()).map(|mesh| &mesh.coverage));
        let guess_by_path = Guess::for_file(file, &coverage);
        let area = |mesh: &MeshInfo| mesh.coverage.area(&Region::ALL);
        let main = meshes.iter().max_by(|a, b| area(a).total_cmp(&area(b)));

        let skinned = scene.mesh_instances().filter(|(.., skin)| skin.is_some());
        let ends = [(Region::Head, Role::Head), (Region::Chest, Role::Spine), (Region::Foot, Role::Foot(Side::Left))];
        // A jacket's skeleton lacks bones too, but it does not reach the ground.
        let stands = skeleton.patches.iter().flatten().any(|patch| patch.min.y < MAX_SOLE_HEIGHT * skeleton.size);
        let is_simple_rig = humanoid.has_limb_roots() && stands;
        let ends = ends.into_iter().filter(|(_, role)| humanoid.get(*role).is_some() || !is_simple_rig);
        let node_to_world = scene.node_to_world(&scene.rest_pose());
        let head = humanoid.get(Role::Head).filter(|&head| !skeleton.is_stand_in(head)).map(|head| {
            let (_, rotation, position) = node_to_world[head].to_scale_rotation_translation();
            (scene.nodes[head].name.clone(), DAffine3::from_rotation_translation(rotation, position).inverse())
        });
        let missing = warnings.iter().filter(|warning| warning.code == "missing-texture");
        let own = Self {
            file: file.to_owned(),
            has_roles: !humanoid.is_animal(),
            is_humanoid: humanoid.has_limb_roots(),
            triangles: skinned.map(|(_, mesh, _)| mesh.triangle_count()).sum(),
            guess: guess_by_path.or(main.map(|mesh| mesh.guess), &coverage),
            guess_by_path,
            ends: ends.map(|(region, _)| region).collect(),
            joints: Region::ALL.map(|region| region.position(&rig)),
            size: skeleton.size,
            head: head.filter(|(_, world_to_head)| world_to_head.is_finite()),
            sockets: sockets(&rig),
            clips: scene.clips.iter().map(|clip| clip.name.clone()).collect(),
            has_textures: !scene.images.is_empty(),
            missing_textures: missing.filter_map(|warning| Some(warning.subject()?.to_owned())).collect(),
            bones,
            meshes,
            coverage,
            map,
        };
        let Some(Self { bones, ends, size, .. }) = whole else { return Ok(own) };
        let (bones, ends, joints) = (bones.clone(), ends.clone(), [None; 9]);
        Ok(Self { bones, ends, joints, size: *size, has_roles: true, is_humanoid: false, ..own })
    }

    /// The nearest humanoid that it has a few bones of, if those are too few to be a body of its own.
    pub(super) fn whole_skeleton_among<'a>(&self, all: &'a [Self]) -> Option<&'a Self> {
        // Hair may have more bones of its own than of the body's.
        let is_of = |other: &Self| {
            self.shares_bones(other) || self.guess_by_path.is_place.is_some() && !self.bones.is_disjoint(&other.bones)
        };
        let is_partial = !(self.meshes.is_empty() || self.is_humanoid && self.is_enclosed_by(&self.coverage));
        let wholes =
            all.iter().filter(|it| is_partial && it.is_humanoid && it.bones.len() > self.bones.len() && is_of(it));
        let lacks_joints = |it: &&Self| {
            it.joints.iter().flatten().count() > self.joints.iter().flatten().count()
                || it.bones.len() > 2 * self.bones.len()
        };
        wholes
            .filter(lacks_joints)
            .rev()
            .max_by_key(|it| (shared_folders(&it.file, &self.file), it.triangles > 0, it.bones.len()))
    }

    /// Whether it is named as a skeleton, with at most a dummy for a mesh.
    pub(super) fn is_armature(&self) -> bool {
        !self.bones.is_empty() && has_any(self.stem(), ARMATURE_WORDS) && self.guess_by_path.is_place.is_none()
    }

    /// A creature, or a humanoid whose skin goes from its head to its feet, or to the ends of legs that have none.
    pub(super) fn reaches_all_ends(&self) -> bool {
        self.triangles > 0 && (!self.has_roles || self.ends.iter().all(|&end| self.coverage.area(&[end]) > 0.0))
    }

    /// Whether something on this rig goes all around its head, its chest and its feet, as a hooded robe does not.
    pub(super) fn is_enclosed_by(&self, coverage: &Coverage) -> bool {
        self.has_roles && self.ends.iter().all(|&end| coverage.covers(end) >= COVERED)
    }

    /// Whether a body has most of its bones under the same names.
    pub(super) fn shares_bones(&self, body: &Self) -> bool {
        2 * self.bones.intersection(&body.bones).count() > self.bones.len()
    }

    /// Whether the other was made on this very skeleton, and not one with other proportions.
    pub(super) fn has_joints_of(&self, other: &Self) -> bool {
        let mut pairs = self.joints.iter().zip(other.joints).filter_map(|(own, other)| own.zip(other));
        self.shares_bones(other) && pairs.all(|(a, b)| a.distance(b) <= SAME_JOINT_DISTANCE * other.size)
    }

    pub(super) fn stem(&self) -> &str {
        split_path(&self.file).1
    }
}

impl MeshInfo {
    fn of(skeleton: &Skeleton, map: &BodyMap, is_bone: &[bool], node: NodeId) -> Self {
        let (scene, coverage) = (skeleton.scene, Coverage::of(skeleton, map, node));
        let (name, mut materials, mut untextured) = (&scene.nodes[node].name, Vec::new(), Vec::new());
        for primitive in scene.nodes[node].mesh.iter().flat_map(|&mesh| &scene.meshes[mesh].primitives) {
            let Some(material) = primitive.material.map(|index| &scene.materials[index]) else { continue };
            materials.push(material.name.clone());
            let is_bare = material.base_color_texture.is_none() && !primitive.uv_sets.is_empty();
            untextured.extend(is_bare.then(|| material.name.clone()));
        }
        let guess = Guess::for_mesh(without_namespace(name), &materials, scene.nodes[node].skin.is_none(), &coverage);
        let is_stand_in = is_lower_detail(name) || name.starts_with("UCX_");
        let is_loose = scene.nodes[node].skin.is_none() && !scene.lineage(node).any(|it| is_bone[it]);
        let loose_centre = is_loose.then(|| {
            let rest = scene.rest_pose();
            let points = scene.posed_vertices(node, &rest, &scene.node_to_world(&rest));
            points.iter().sum::<DVec3>() / points.len().max(1) as f64
        });
        Self { name: name.clone(), coverage, guess, is_stand_in, loose_centre, untextured }
    }
}

/// Whether a name has `LOD1` or the like in it.
pub(super) fn is_lower_detail(name: &str) -> bool {
    words(name).windows(2).any(|pair| pair[0] == "lod" && pair[1].parse::<u32>().is_ok_and(|level| level > 0))
}

fn sockets(Rig { skeleton, humanoid }: &Rig) -> BTreeMap<Role, String> {
    let role_of: BTreeMap<_, _> = humanoid.roles().map(|(role, joint)| (joint, role)).collect();
    let named = skeleton.joints.iter().filter(|&&joint| !skeleton.is_stand_in(joint));
    let named = named.filter(|&&joint| has_any(skeleton.name(joint), SOCKET_WORDS));
    let socket = |&joint: &NodeId| {
        let (name, above) = (skeleton.name(joint), skeleton.ancestors(joint).find_map(|it| role_of.get(&it).copied()));
        Some((has_any(name, "hat head").then_some(Role::Head).or(above)?, name.to_owned()))
    };
    named.rev().filter_map(socket).collect()
}
