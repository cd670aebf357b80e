//! The verdict on a retargeted clip: the baked tracks are played on the target's own skin, and compared with the source.

use glam::{DAffine3, DVec3};
use sinew_core::diagnostic::{Error, Result, Setting};
use sinew_core::geometry::numbers::mean;
use sinew_core::help;
use sinew_core::model::{Clip, NodeId, Role};
use sinew_rig::matching::anatomy::up_axis::name_of;
use sinew_rig::matching::humanoid::TrunkChain;
use sinew_rig::verdict::{Fault, SkinGraph};

use super::plan::RotationDrive;
use super::retargeter::Retargeter;
use super::rig_pair::map_advice;
use super::source_clip::SourceClip;
use crate::kinematics::frame::{Frame, angle_between};

/// Frames of each clip that are judged. What is plainly wrong lasts longer than a sixteenth of a clip.
const SAMPLES: usize = 16;
/// In degrees, as a mean. Floor avoidance and hand goals move an arm less than this.
const MAX_ARM_DEGREES: f64 = 35.0;
/// The same where contacts are kept: a short arm has to go round a stout body.
const MAX_TOUCHING_ARM_DEGREES: f64 = 70.0;
/// In degrees, as a mean. Foot IK bends the short legs of a cartoon less than this.
const MAX_LEG_DEGREES: f64 = 50.0;
/// In degrees, as a mean. A spine of one bone misses a bow by less than this.
const MAX_TRUNK_DEGREES: f64 = 40.0;

/// As a fraction of the shoulders' width, as a mean. Long clavicles that reach forwards take off less than this.
const MAX_SHOULDER_NARROWING: f64 = 0.35;

/// The first bone of a limb, head or whole spine that nothing drives, although the source has it.
pub(super) fn undriven(Retargeter { source, target, plan, options, rig_pair, .. }: &Retargeter) -> Option<Fault> {
    let bipeds = rig_pair.bipeds.filter(|_| !options.no_rotation)?;
    let rests = |&joint: &NodeId| matches!(plan.drives[joint].rotation, RotationDrive::Rest);
    let [from, to] = bipeds.map(|biped| {
        let limbs = [biped.arms, biped.legs].into_iter().flatten().flat_map(|limb| [limb[0], limb[1]]);
        limbs.chain([biped.head]).collect::<Vec<_>>()
    });
    let is_real =
        |&(from, to): &(NodeId, NodeId)| !source.skeleton.is_stand_in(from) && !target.skeleton.is_stand_in(to);
    let [source_spine, spine] = [source, target].map(|body| body.humanoid.chain(TrunkChain::Spine));
    let stiff_spine = spine.first().copied().filter(|_| !source_spine.is_empty() && spine.iter().all(rests));
    let bone = from.into_iter().zip(to).filter(is_real).map(|(_, to)| to).find(rests).or(stiff_spine)?;
    let message = "is a main bone of the body, but nothing drives it";
    Some(Fault::new("limb-does-not-follow", &target.skeleton, bone, message, false))
}

/// For a source that could not be stood up first: packed files, from which a map for the runtime is made as they are.
pub(super) fn lying(Retargeter { source, rig_pair, .. }: &Retargeter, up: DVec3) -> Fault {
    let message = format!("stands along {} in the clips, and was packed without that as its up axis", name_of(up));
    Fault::new("not-upright", &source.skeleton, rig_pair.hips[0], message, true).of_rig("source")
}

/// `baked` is the clip that was made from the source's.
pub(super) fn judge(retargeter: &Retargeter, skin: &SkinGraph, source: &SourceClip, baked: &Clip) -> Vec<Fault> {
    let Retargeter { target, plan, rig_pair, .. } = retargeter;
    let (skeleton, scene) = (&target.skeleton, target.skeleton.scene);
    let world_to_reference: Vec<_> = skeleton.reference_to_world.iter().map(DAffine3::inverse).collect();
    let timeline = &source.timeline;
    let judged = (0..timeline.len()).step_by(timeline.len().div_ceil(SAMPLES));
    let judged: Vec<_> = judged.map(|frame| (frame, source.frames(frame..frame + 1))).collect();
    let samples = judged.iter().map(|&(frame, ref source_frames)| {
        let node_to_world = scene.node_to_world(&scene.pose_at(baked, timeline.times[frame]));
        let motions = node_to_world.iter().zip(&world_to_reference).map(|(&now, &undo)| now * undo);
        (&source_frames[0], motions.collect::<Vec<_>>())
    });
    let samples: Vec<_> = samples.collect();

    // The source may throw a prop or lose its head, and hands without arms float.
    let is_free = |joint: NodeId| {
        let is_hand =
            || rig_pair.partial.is_some() && target.humanoid.both(Role::Hand).is_some_and(|it| it.contains(&joint));
        let lineage = [joint].into_iter().chain(skeleton.ancestors(joint));
        let mut own = lineage
            .take_while(|&it| it == joint || !skeleton.deforms(it) && !skeleton.is_ancestor(it, rig_pair.hips[1]));
        let is_root = skeleton.is_ancestor(joint, rig_pair.hips[1]);
        !is_root && own.any(|it| plan.drives[it].translation_source.is_some()) || is_hand()
    };
    let tears = samples.iter().filter_map(|(_, motions)| skin.tear(motions, &is_free));
    let mut faults = Vec::from_iter(tears.reduce(|a, b| if b.broken && !a.broken { b } else { a }));
    faults.extend(stray_limb(retargeter, skin, &samples).or_else(|| collapsed_shoulders(retargeter, &samples)));
    faults.iter_mut().for_each(|fault| fault.clip = Some(baked.name.clone()));
    faults
}

/// The first limb or trunk whose skin points elsewhere than the source's bone, whichever joints that skin is bound to.
fn stray_limb(retargeter: &Retargeter, skin: &SkinGraph, samples: &[(&Frame, Vec<DAffine3>)]) -> Option<Fault> {
    let Retargeter { target, rig_pair, options, plan, .. } = retargeter;
    let ([from, to], skeleton) = (rig_pair.bipeds.filter(|_| !options.no_rotation)?, &target.skeleton);
    // Longer or wider steps point the legs elsewhere by design.
    let has_own_steps = options.keep_distance || options.stride.or(options.stance).is_some();
    let leg_limit = if has_own_steps { f64::INFINITY } else { MAX_LEG_DEGREES };
    let arm_limit = if options.keep_contacts { MAX_TOUCHING_ARM_DEGREES } else { MAX_ARM_DEGREES };
    let limbs = [(from.arms, to.arms, arm_limit), (from.legs, to.legs, leg_limit)];
    let limbs = limbs.into_iter().flat_map(|(from, to, limit)| [0, 1].map(|side| (from[side], to[side], limit)));
    let bones = limbs.filter(|(_, to, _)| !skeleton.is_stand_in(to[1])).flat_map(|(from, to, limit)| {
        [0, 1].map(|bone| ([from[bone], from[bone + 1]], [to[bone], to[bone + 1]], limit))
    });
    let mut limb_faults = bones.filter_map(|([start, end], own, limit)| {
        let error = |joint: NodeId| {
            let angles = samples.iter().map(|(from, motions)| {
                let carried = motions[joint].transform_vector3(target.offset(own[0], own[1]));
                angle_between(carried, from.positions[end] - from.positions[start]).to_degrees()
            });
            mean(angles).unwrap_or(0.0)
        };
        // A partly skinned rig may have only the trunk's skin near a limb, and then the bone itself is judged.
        let is_elsewhere = |&joint: &NodeId| skeleton.is_ancestor(joint, own[0]);
        let around: Vec<_> = skin.joints_at(target.midpoint(own)).filter(|it| !is_elsewhere(it)).collect();
        let has_own_skin = skeleton.deforms(own[0]) || around.is_empty();
        let degrees = around.into_iter().chain(has_own_skin.then_some(own[0])).map(error).fold(f64::INFINITY, f64::min);
        // What a bone map leaves at rest or turns is the user's own choice.
        let is_skin_at_fault = error(own[0]) <= limit && !matches!(plan.drives[own[0]].rotation, RotationDrive::Rest);
        let message = format!("has skin that points {degrees:.0}° from the source's bone");
        (degrees > limit).then(|| Fault::new("limb-does-not-follow", skeleton, own[0], message, is_skin_at_fault))
    });
    limb_faults.next().or_else(|| {
        let angles = samples.iter().map(|(frame, motions)| {
            let at = |joint: NodeId| motions[joint].transform_point3(target.positions[joint]);
            let middle = |[left, right]: [NodeId; 2]| -> DVec3 { at(left).midpoint(at(right)) };
            let wanted = frame.midpoint(from.upper_arms()) - frame.midpoint(from.thighs());
            angle_between(middle(to.upper_arms()) - middle(to.thighs()), wanted).to_degrees()
        });
        let at_rest =
            angle_between(target.midpoint(to.upper_arms()) - target.midpoint(to.thighs()), DVec3::Y).to_degrees();
        let degrees = mean(angles).filter(|degrees| *degrees > MAX_TRUNK_DEGREES + at_rest)?;
        let message = format!("carries a trunk that leans {degrees:.0}° from the source's");
        Some(Fault::new("limb-does-not-follow", skeleton, to.hips, message, false))
    })
}

/// Arms may point the right way from shoulders that have swung into the chest.
fn collapsed_shoulders(retargeter: &Retargeter, samples: &[(&Frame, Vec<DAffine3>)]) -> Option<Fault> {
    let Retargeter { source, target, rig_pair, .. } = retargeter;
    let [from, to] = rig_pair.bipeds?.map(|biped| biped.upper_arms());
    let losses = samples.iter().map(|(frame, motions)| {
        let [left, right] = to.map(|arm| motions[arm].transform_point3(target.positions[arm]));
        frame.positions[from[0]].distance(frame.positions[from[1]]) / source.offset(from[0], from[1]).length()
            - left.distance(right) / target.offset(to[0], to[1]).length()
    });
    let loss = mean(losses).filter(|loss| *loss > MAX_SHOULDER_NARROWING)?;
    let message = format!("starts at a shoulder that has sunk into the trunk, by {:.0}% of its width", 100.0 * loss);
    Some(Fault::new("limb-does-not-follow", &target.skeleton, to[0], message, false))
}

/// Fails if a fault is plain, unless that is allowed.
pub(super) fn require_unbroken(
    Retargeter { source, target, options, .. }: &Retargeter,
    faults: &[Fault],
) -> Result<()> {
    let Some(fault) = faults.iter().find(|fault| fault.broken && !options.allow_broken) else { return Ok(()) };
    let advice = map_advice([source, target].map(|body| body.skeleton.scene), "correct that bone's role or match");
    let advice = match fault.code {
        "not-upright" => help!["pack the source again with ", Setting::UP.set_to("AXIS")],
        "mesh-not-bound" => help!["bind it to the skeleton and export it again, with its modifiers left unapplied"],
        _ => help![advice, Setting::RETARGET_MAP.set_to("map.toml")],
    };
    Err(Error::new("broken-result", format!("the result would be broken ({}): {}", fault.code, fault.description()))
        .about(&fault.bone)
        .help(help![advice, "; to write it anyway, use ", Setting::ALLOW_BROKEN]))
}
