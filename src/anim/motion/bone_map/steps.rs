//! Reads each joint's rule off the probe's responses.

use glam::{DMat3, DQuat, DVec3};
use sinew_core::model::{NodeId, Scene};
use sinew_formats::retarget::{Place, Pull, Step, Turn};
use sinew_rig::matching;

use super::probe::{ANGLE, Probe, Snapshot, rotation_vector};

/// Responses below this share of the probe's own movement are rounding.
const NOISE: f64 = 1e-3;

/// A step for each of the target's `joints`, which are its first nodes.
///
/// `example` is a pose of the source and the target's answer, from which the constants are taken.
pub(super) fn of(probe: &Probe, target: &Scene, joints: usize, example: &[Snapshot; 2]) -> Vec<Step> {
    // Handles come after the body, so that an IK goal can be held by its hand.
    let mut is_body: Vec<_> = target.weighted_vertex_counts().into_iter().map(|count| count > 0).collect();
    matching::find_roles(target).into_values().for_each(|joint| is_body[joint] = true);
    target.mark_ancestors(&mut is_body);
    let mut order: Vec<_> = (0..joints).collect();
    order.sort_by_key(|&joint| !is_body[joint]);
    let size = order.iter().map(|&joint| probe.unmoved.places[joint].length()).fold(0.0, f64::max);

    let steps = order.iter().enumerate().map(|(rank, &joint)| {
        let parent = target.nodes[joint].parent;
        let above = |it: &Snapshot| parent.map_or((DQuat::IDENTITY, DVec3::ZERO), |up| (it.turns[up], it.places[up]));
        let seat = |it: &Snapshot| above(it).0.inverse() * (it.places[joint] - above(it).1);
        let turns = probe
            .snapshots()
            .any(|it| rotation_vector(above(it).0.inverse() * it.turns[joint]).length() > NOISE * ANGLE);
        let slides = probe.snapshots().any(|it| seat(it).distance(seat(&probe.unmoved)) > 1e-5 * size);
        let holders = [parent, None].into_iter().chain(order[..rank].iter().copied().map(Some));
        let mut step = Step::default();
        step.joint = joint;
        step.turn = turns.then(|| turn(probe, joint, example));
        step.place = slides.then(|| place(probe, joint, holders, 1e-5 * size, example));
        step
    });
    steps.collect()
}

/// A joint that follows one lead is geared to it by 1, and a blend to each of two by a number. A twist bone is
/// geared to its second lead about one axis alone.
fn turn(probe: &Probe, joint: NodeId, [from, to]: &[Snapshot; 2]) -> Turn {
    let strength = |gearing: &DMat3| gearing.x_axis.x + gearing.y_axis.y + gearing.z_axis.z;
    let mut gearings: Vec<_> = probe.responses.iter().map(|response| response.gearing(joint)).enumerate().collect();
    gearings.sort_by(|a, b| strength(&b.1).total_cmp(&strength(&a.1)));
    let (first, mut turn) = (gearings[0].0, Turn::default());
    let Some(&(second, gearing)) = gearings.get(1).filter(|(_, gearing)| strength(gearing) > NOISE) else {
        (turn.leads, turn.correction) =
            ([first; 2], (from.turns[first].inverse() * to.turns[joint]).normalize().as_quat());
        return turn;
    };
    let mean = strength(&gearing) / 3.0;
    (turn.leads, turn.share) = ([first, second], mean.min(1.0) as f32);
    if gearing.determinant() < 0.5 * mean.powi(3) {
        let columns = [gearing.x_axis, gearing.y_axis, gearing.z_axis];
        let axis = columns.into_iter().max_by(|a, b| a.length().total_cmp(&b.length())).unwrap_or_default().normalize();
        // A turn about another axis rolls by the tangent of its half angle.
        let [x, y, z] = axis.to_array().map(|part| 2.0 * (part * (ANGLE / 2.0).tan()).atan() / ANGLE);
        let share = (gearing.transpose() * axis).dot(axis) / DVec3::new(x, y, z).dot(axis);
        (turn.roll_axis, turn.share) = (axis.as_vec3(), share.clamp(0.0, 1.0) as f32);
    }
    turn
}

/// The holder is the one that leaves the fewest joints of the source with any pull.
fn place(
    probe: &Probe,
    joint: NodeId,
    holders: impl Iterator<Item = Option<NodeId>>,
    noise: f64,
    example @ [from, to]: &[Snapshot; 2],
) -> Place {
    let reach = |it: &Snapshot, holder: Option<NodeId>| it.places[joint] - holder.map_or(DVec3::ZERO, |h| it.places[h]);
    let swings = DVec3::AXES.map(|axis| DMat3::from_axis_angle(axis, ANGLE) - DMat3::IDENTITY);
    let least_squares = swings.iter().map(|swing| swing.transpose() * *swing).sum::<DMat3>().inverse();
    let pulls_on = |holder| -> Vec<Pull> {
        let change = |it: &Snapshot| reach(it, holder) - reach(&probe.unmoved, holder);
        let pulls = probe.responses.iter().enumerate().filter_map(|(lead, response)| {
            let moves = swings.iter().zip(&response.turned).map(|(swing, it)| swing.transpose() * change(it));
            let (lever, shifted) = (least_squares * moves.sum::<DVec3>(), change(&response.shifted));
            // Rounding in a weight would grow with the distance travelled.
            let weight = shifted.map(|part| if part.abs() > noise { part / probe.shift } else { 0.0 });
            let mut pull = Pull::default();
            (pull.joint, pull.weight, pull.lever) = (lead, weight.as_vec3(), lever.as_vec3());
            (weight != DVec3::ZERO || lever.length() > noise).then_some(pull)
        });
        pulls.collect()
    };
    let mut place = Place::default();
    let candidates = holders.map(|holder| (holder, pulls_on(holder)));
    (place.holder, place.pulls) = candidates.min_by_key(|(_, pulls)| pulls.len()).unwrap_or_default();
    // A handle that a foot holds turns with the foot's correction too.
    if let (Some(holder), [pull]) = (place.holder, &mut place.pulls[..]) {
        let turn = turn(probe, holder, example);
        if turn.leads == [pull.joint; 2] {
            pull.lever = turn.correction * pull.lever;
        }
    }
    let pulled =
        |pull: &Pull| pull.weight.as_dvec3() * from.places[pull.joint] + from.turns[pull.joint] * pull.lever.as_dvec3();
    place.offset = (reach(to, place.holder) - place.pulls.iter().map(pulled).sum::<DVec3>()).as_vec3();
    place
}
