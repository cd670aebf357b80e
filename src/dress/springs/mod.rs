//! Gives springs to a part's own chains of bones, with colliders that are fitted to the body.
//!
//! All is measured in the bind pose, and nothing collides there, so a garment keeps the shape that it was modelled in.

mod capsules;
mod chains;
mod links;
mod options;
mod skin;
mod swinging;

pub use capsules::BodyCapsules;
use capsules::Capsule;
use chains::{Bone, Chain, Grafts};
use glam::Vec3;
pub use options::SpringOptions;
use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::geometry::lists::find_or_push;
use sinew_core::model::springs::{Collider, ColliderGroup, Spring, SpringJoint, Springs};
use sinew_core::model::{NodeId, Role, Scene};
use sinew_formats::springs::{Link, Settings};
use skin::BoundSkin;
pub(crate) use swinging::Swinging;

use crate::rebind::OutfitReport;

/// The fraction of the drag that is against the air. A run then trails cloth a little, and does not stream it out, and
/// a clip looks much the same on the spot as with its travel.
const AIR_DRAG: f32 = 0.1;
/// As a multiple of its length: how far cloth between two chains gives before it pulls them together. With
/// less, a long stride has to win a fight with the links, and the hem snaps about.
const MAX_STRETCH: f32 = 1.7;
/// A capsule shrinks for bones that lie inside it. At less than this fraction of its radius it is left out.
const MIN_RADIUS_FRACTION: f32 = 0.4;
/// In body heights beyond a chain's length: how far away a capsule may be and still come to meet it, as a heel does.
const EXTRA_REACH: f32 = 0.15;
/// How many points along a link its distance from the body is measured at.
const LINK_SAMPLES: u8 = 16;

/// Adds the springs of one part, in place of any that those bones had. Of two `entries` for a bone, the later counts.
pub fn add_springs(
    scene: &mut Scene,
    body: &BodyCapsules,
    part: &OutfitReport,
    entries: &[SpringOptions],
) -> Result<Vec<Diagnostic>> {
    let skin = BoundSkin::of(scene, &part.nodes, &body.node_to_world);
    let bones = part.grafted.iter().filter_map(|graft| Some((scene.node_named(&graft.name)?, &*graft.outfit)));
    let grafts = Grafts { scene, bones: bones.collect(), skin: &skin, node_to_world: &body.node_to_world };
    let (mut added, mut taken, mut warnings) = (Springs::default(), Vec::new(), Vec::new());
    for options in entries.iter().rev() {
        options.check()?;
        let chains = grafts.chains(options.bones.as_deref(), &taken)?;
        if chains.is_empty() {
            let help = "a chain is two or more bones that the body lacks; name a lone bone in `bones`";
            warnings
                .push(Diagnostic::new("nothing-swings", "the part has no chain for these springs to go on").help(help));
        }
        taken.extend(chains.iter().flatten().map(|bone| bone.node));
        let pairs = links::linked_bones(&chains, &skin);
        let is_cloth = |chain: &usize| pairs.iter().flatten().any(|place| place.0 == *chain);
        let (cloth, strands): (Vec<_>, Vec<_>) = (0..chains.len()).partition(is_cloth);
        let pairs: Vec<_> = pairs.iter().map(|pair| pair.map(|(chain, bone)| chains[chain][bone])).collect();
        let groups = strands.iter().map(|it| (std::slice::from_ref(it), &[][..])).chain([(&cloth[..], &pairs[..])]);
        for (members, pairs) in groups.filter(|(members, _)| !members.is_empty()) {
            let members: Vec<_> = members.iter().map(|&chain| &chains[chain]).collect();
            add_spring(&mut added, scene, body, &members, pairs, options.settings(body.height));
        }
    }
    if body.capsules.is_empty() && added.swing() {
        let warning =
            Diagnostic::new("no-colliders", "the body has no mesh to fit colliders to, so the springs meet nothing");
        warnings.push(warning.help("give the character a body with a mesh"));
    }
    scene.springs.retain(|spring| {
        let count = spring.joints.len();
        spring.joints.retain(|joint| !taken.contains(&joint.node));
        spring.links.retain(|link| !link.joints.iter().any(|node| taken.contains(node)));
        spring.joints.len() == count || spring.swinging().next().is_some()
    });
    scene.springs.append(added);
    Ok(warnings)
}

/// Lets fitting see what is going to swing. [`add_springs`] replaces these afterwards, and reports any fault.
pub(crate) fn add_without_colliders(scene: &mut Scene, part: &OutfitReport, entries: &[SpringOptions]) {
    if !entries.is_empty() {
        let no_body = BodyCapsules::fit(scene, &[]);
        let _ = add_springs(scene, &no_body, part, entries);
    }
}

fn add_spring(
    all: &mut Springs,
    scene: &Scene,
    body: &BodyCapsules,
    chains: &[&Chain],
    pairs: &[[Bone; 2]],
    settings: Settings,
) {
    let capsules = capsules_for(body, chains);
    let clearance = |point: Vec3| capsules.iter().map(|it| it.clearance(point)).fold(settings.radius, f32::min);
    let joints = chains.iter().copied().flatten().map(|bone| {
        SpringJoint::new(bone.node, bone.tail, Settings { radius: clearance(bone.tail_position).max(0.0), ..settings })
    });
    let mut spring =
        Spring { air_drag: AIR_DRAG, ..Spring::new(scene.node_label(chains[0][0].node), joints.collect()) };
    for &[first, second] in pairs {
        let at =
            |sample: u8| first.tail_position.lerp(second.tail_position, f32::from(sample) / f32::from(LINK_SAMPLES));
        let radius = (0..=LINK_SAMPLES).map(|sample| clearance(at(sample))).fold(settings.radius, f32::min);
        let middle = at(LINK_SAMPLES / 2);
        let nearest = capsules.iter().min_by(|a, b| a.clearance(middle).total_cmp(&b.clearance(middle)));
        let facing = (second.tail_position - first.tail_position).cross(first.tail_position - first.head_position);
        let faces_out = nearest.is_none_or(|capsule| capsule.offset_to(middle).dot(facing) > 0.0);
        let joints = if faces_out { [first.node, second.node] } else { [second.node, first.node] };
        spring.links.push(Link { joints, radius, max_stretch: MAX_STRETCH });
    }
    if !capsules.is_empty() {
        let colliders = capsules.iter().map(|capsule| {
            let shape = capsule.shape().transformed(body.node_to_world[capsule.bone].inverse().as_affine3a(), 1.0);
            find_or_push(&mut all.colliders, Collider::new(capsule.bone, shape), Collider::eq)
        });
        let group = ColliderGroup { colliders: colliders.collect(), ..ColliderGroup::default() };
        spring.groups.push(find_or_push(&mut all.groups, group, ColliderGroup::eq));
    }
    all.springs.push(spring);
}

/// The capsules that some chains can reach, each made thin enough for their tails to be outside it.
fn capsules_for(body: &BodyCapsules, chains: &[&Chain]) -> Vec<Capsule> {
    let region = |node: NodeId| body.regions[node];
    let is_reached = |capsule: &&Capsule| {
        chains.iter().any(|chain| {
            let length: f32 = chain.iter().map(|bone| bone.head_position.distance(bone.tail_position)).sum();
            // An arm would press a skirt into the legs.
            let is_below_waist = matches!(region(chain[0].node), Some(Role::Hips | Role::Spine | Role::UpperLeg(_)));
            let is_arm = matches!(region(capsule.bone), Some(Role::UpperArm(_) | Role::LowerArm(_)));
            !(is_arm && is_below_waist)
                && capsule.clearance(chain[0].head_position) < length + EXTRA_REACH * body.height
        })
    };
    let thinned = body.capsules.iter().filter(is_reached).filter_map(|capsule| {
        let tails = chains.iter().copied().flatten().map(|bone| capsule.offset_to(bone.tail_position).length());
        let radius = tails.fold(capsule.radius, f32::min);
        (radius >= MIN_RADIUS_FRACTION * capsule.radius).then_some(Capsule { radius, ..*capsule })
    });
    thinned.collect()
}
