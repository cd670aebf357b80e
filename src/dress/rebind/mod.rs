//! Moves outfit meshes onto a body's skeleton.
//!
//! Bones are paired by [`matching`](sinew_rig::matching). Their positions then give a map from the outfit's space
//! to the body's for each joint, and the vertices are baked through it, so that every part shares the body's skin.

mod alignment;
mod bake;
mod body;
pub(crate) mod carry;
mod orientation;
mod proportions;
mod rebinder;
mod regions;
mod report;
mod tracks;
mod unrigged;

use alignment::MIN_ALIGNED_JOINTS;
use body::BodySkeleton;
use glam::DAffine3;
pub(crate) use proportions::Proportions;
use rebinder::OutfitRebinder;
pub(crate) use regions::{RegionKind, Regions};
pub use report::{BoneMatch, Fold, Graft, OutfitReport, PartFit, RebindReport};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, Warned, listed};
use sinew_core::help;
use sinew_core::model::{NodeId, Scene, Skin};
use sinew_rig::matching::{BoneMap, Correspondence, JointMap, Purpose};

/// Dresses `body` in the meshes of `outfits`, whose own skeletons go. On an error, `body` is unchanged.
///
/// An outfit may differ from the body in its bone names, units, axes, size and rest pose, and have only
/// part of the skeleton. Bones of its own are grafted on.
pub fn rebind(body: &mut Scene, outfits: &[Scene]) -> Result<Warned<RebindReport>> {
    let mut dressed = body.clone();
    let report = rebind_in_place(&mut dressed, outfits, &vec![OutfitOptions::default(); outfits.len()])?;
    *body = dressed;
    Ok(report)
}

/// How one outfit departs from plain rebinding.
#[derive(Clone, Copy, Default)]
pub(crate) struct OutfitOptions<'a> {
    /// A bone map, which several outfits may share.
    pub(crate) map: Option<&'a BoneMap>,
    /// Bones that the body lacks give their weights to an ancestor.
    pub(crate) fold_bones: bool,
    /// A mesh that follows no bone of the body is added as a rigid one with no parent, to be skinned later.
    pub(crate) allow_unskinned: bool,
    /// It is scaled along and across the bones, and not only moved onto them.
    pub(crate) proportions: Option<&'a Proportions>,
    /// Joints far from the body's get no warning.
    pub(crate) allow_other_proportions: bool,
}

/// An outfit's bones with their counterparts on the body.
struct MatchedOutfit {
    map: JointMap,
    /// Per node of the outfit: its match, which the copies of a bone in other armatures share.
    target_of: Vec<Option<NodeId>>,
    /// Per node of the outfit, its anatomical parent.
    parents: Vec<Option<NodeId>>,
}

impl MatchedOutfit {
    fn of(Correspondence { source, map, .. }: Correspondence) -> Self {
        let parents = source.skeleton.carriers();
        let mut target_of: Vec<_> = (0..parents.len()).map(|node| map.target_of(node)).collect();
        source.skeleton.others.namesakes.iter().for_each(|&(copy, bone)| target_of[copy] = target_of[bone]);
        Self { map, target_of, parents }
    }
}

/// How an outfit gets into the body's space.
enum Placement {
    ByBones(MatchedOutfit),
    AsAuthored,
}

/// [`rebind`], with options for each outfit. An error may leave `body` half dressed.
pub(crate) fn rebind_in_place(
    body: &mut Scene,
    outfits: &[Scene],
    options_per_outfit: &[OutfitOptions],
) -> Result<Warned<RebindReport>> {
    let skeleton = BodySkeleton::measure(body).map_err(|error| error.in_source_of(body))?;
    let Warned { value: skeleton, mut warnings } = skeleton.in_source_of(body);
    // All are matched before any is grafted, so that one outfit's `cape_01` is not taken for another's.
    let choose = |(outfit, &options)| {
        choose_placement(outfit, outfits, body, options).map_err(|error| error.in_source_of(outfit))
    };
    let placements = outfits.iter().zip(options_per_outfit).map(choose).collect::<Result<Vec<_>>>()?;

    let mut report = RebindReport::default();
    let shared_skin = body.main_skin().unwrap_or(body.skins.len());
    for ((outfit, placement), &options) in outfits.iter().zip(&placements).zip(options_per_outfit) {
        let mut added = match placement {
            Placement::AsAuthored => unrigged::add_as_authored(body, outfit),
            Placement::ByBones(matched) => {
                let mut added = OutfitRebinder::new(body, &skeleton, shared_skin, outfit, matched, options).run();
                added.warnings.extend(ambiguity_warnings(outfit, body, &matched.map));
                added
            }
        };
        added.warnings.extend(dropped_data_warnings(outfit, body));
        report.outfits.push(added.in_source_of(outfit).drain_into(&mut warnings));
        body.sources.extend_from_slice(&outfit.sources);
        body.validate().map_err(|error| error.in_source_of(outfit))?;
    }
    if report.outfits.iter().any(|outfit| !outfit.grafted.is_empty()) {
        Warned { value: (), warnings: Vec::from_iter(skeleton.keep_roles(body)) }
            .in_source_of(body)
            .drain_into(&mut warnings);
    }
    Ok(Warned { value: report, warnings })
}

/// A joint's index in a skin, which it joins if need be. The skin is made if it does not exist.
pub(crate) fn joint_slot(scene: &mut Scene, skin: usize, joint: NodeId, joint_to_world_at_bind: DAffine3) -> u32 {
    if skin == scene.skins.len() {
        scene.skins.push(Skin::default());
    }
    let skin = &mut scene.skins[skin];
    match skin.joints.iter().position(|&other| other == joint) {
        Some(slot) => slot as u32,
        None => skin.push(joint, joint_to_world_at_bind.inverse() * skin.mesh_to_world_at_bind),
    }
}

fn choose_placement(outfit: &Scene, all: &[Scene], body: &Scene, options: OutfitOptions) -> Result<Placement> {
    if outfit.mesh_instances().next().is_none() {
        return Err(Error::new("outfit-has-no-mesh", "the outfit has no mesh")
            .help("to bring a file's clips to a body, use `sinew retarget`"));
    }
    let map = options.map.map(|map| map.for_outfit(outfit, all));
    let matched = MatchedOutfit::of(Correspondence::corrected(outfit, body, Purpose::Rebind, map.as_ref())?);
    if options.allow_unskinned {
        // With fewer bones, the garment's own file is the better guide to its position.
        return Ok(if matched.map.matches.len() < MIN_ALIGNED_JOINTS {
            Placement::AsAuthored
        } else {
            Placement::ByBones(matched)
        });
    }
    let weighted = outfit.weighted_vertex_counts();
    let in_use = (0..outfit.nodes.len()).filter(|&node| weighted[node] > 0 || outfit.nodes[node].mesh.is_some());
    if in_use.flat_map(|node| outfit.lineage(node)).any(|node| matched.target_of[node].is_some()) {
        return Ok(Placement::ByBones(matched));
    }
    if !outfit.bone_mask().contains(&true) {
        return Err(Error::new("outfit-has-no-bones", "the outfit has no bones, so it shares none with the body")
            .help(help![
                "skin a garment with ",
                Setting::TRANSFER_WEIGHTS,
                ", and parent a prop to a bone or give it a `bone` in `sinew.toml`"
            ]));
    }
    let message = format!("the outfit shares no bones with the body; it has {}", bone_names(outfit));
    Err(Error::new("no-shared-bones", message).help(help![
        "check that it was made for this kind of body, or pair its bones with ",
        Setting::MAP,
        format!("; the body's are {}", bone_names(body))
    ]))
}

/// Warns of an outfit's cameras, lights and copyright notice, since only its meshes and bones are kept.
#[doc(hidden)]
pub fn dropped_data_warnings(outfit: &Scene, body: &Scene) -> Vec<Diagnostic> {
    let fixtures = outfit.nodes.iter().enumerate().filter(|(_, node)| node.camera.is_some() || node.light.is_some());
    let names: Vec<_> = fixtures.map(|(id, _)| outfit.node_label(id)).collect();
    let message = format!("the outfit's cameras and lights are left out: {}", listed(&names));
    let fixtures = (!names.is_empty()).then(|| Diagnostic::new("outfit-fixtures-dropped", message));
    let notice = outfit.copyright.as_ref().filter(|_| outfit.copyright != body.copyright).map(|notice| {
        Diagnostic::new("outfit-copyright-dropped", format!("the outfit's copyright notice is left out: {notice}"))
            .help("give that credit elsewhere, if its licence asks for it")
    });
    fixtures.into_iter().chain(notice).collect()
}

fn bone_names(scene: &Scene) -> String {
    listed(scene.nodes.iter().zip(scene.bone_mask()).filter(|(_, is_bone)| *is_bone).map(|(node, _)| &node.name))
}

fn ambiguity_warnings<'a>(
    outfit: &'a Scene,
    body: &'a Scene,
    map: &'a JointMap,
) -> impl Iterator<Item = Diagnostic> + 'a {
    map.ambiguous.iter().map(|ambiguity| {
        let candidates = listed(ambiguity.candidates.iter().map(|&candidate: &NodeId| &body.nodes[candidate].name));
        Diagnostic::new("ambiguous-bone", format!("the bone could be any of {candidates}, and is left unmatched"))
            .at(format!("bone `{}`", outfit.nodes[ambiguity.from].name))
            .help(help!["pair it in a bone map: `sinew map --outfit OUTFIT BODY` drafts one for ", Setting::MAP])
    })
}
