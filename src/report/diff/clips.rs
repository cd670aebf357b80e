//! Which clips are counterparts, and how far apart they take the joints and vertices.

use sinew_core::diagnostic::Result;
use sinew_core::model::{Clip, Scene};
use sinew_core::parallel::Parallel;

use super::joints::Joints;
use super::pairing::Pairing;
use super::report::LargestGaps;
use super::vertices::VertexPairs;
use super::{Change, Gap, GapKind, PosedScene};

/// Lengths that differ by less than this fraction of a frame differ only by a format's rounding of times.
const SAME_LENGTH: f64 = 0.02;

pub(super) struct ClipPair<'a> {
    name: String,
    clips: [&'a Clip; 2],
}

pub(super) fn pair<'a>(scenes: [&'a Scene; 2], changes: &mut Vec<Change>) -> Vec<ClipPair<'a>> {
    let names = scenes.map(Scene::clip_labels);
    let mut pairing = Pairing::by_name(&names);
    // A file of one clip often names it after itself.
    if let ([old], [new]) = (&names[0][..], &names[1][..])
        && old != new
    {
        pairing.join([0, 0]);
        changes.push(Change::new("clip-renamed", old, format!("clip `{old}` is renamed to `{new}`")));
    }
    for (side, names) in names.iter().enumerate() {
        let one_sided = |clip: usize| Change::one_sided(["clip-removed", "clip-added"], side, "clip", &names[clip]);
        changes.extend(pairing.unpaired(side).into_iter().map(one_sided));
    }
    let pairs = pairing.pairs().map(|[a, b]| {
        let (name, clips @ [old, new]) = (names[0][a].clone(), [&scenes[0].clips[a], &scenes[1].clips[b]]);
        if (old.duration - new.duration).abs() * old.frame_rate.max(new.frame_rate) > SAME_LENGTH {
            let message = format!("clip `{name}` goes from {:.4} s to {:.4} s", old.duration, new.duration);
            changes.push(Change::new("clip-length-changed", &name, message));
        }
        ClipPair { name, clips }
    });
    pairs.collect()
}

/// Measures on the frames of the lower rate, from each clip's own start and for as long as both last.
pub(super) fn gaps(
    scenes: [&Scene; 2],
    pair: &ClipPair,
    joints: &Joints,
    mesh_vertices: &[VertexPairs],
) -> Result<Vec<Gap>> {
    let [a, b] = pair.clips;
    let mut shared = Clip::new(&pair.name, a.frame_rate.min(b.frame_rate), 0.0, a.duration.min(b.duration));
    shared.limits = a.limits;
    let times = shared.bounded_frame_times(scenes[0].nodes.len()).map_err(|error| error.in_source_of(scenes[0]))?;
    let posed = |side: usize, seconds: f64| {
        PosedScene::new(scenes[side], scenes[side].pose_at(pair.clips[side], pair.clips[side].start + seconds))
    };
    let scales: Vec<_> = times.iter().par_map(|&seconds| joints.scales(&posed(0, seconds).node_to_world));
    let points = joints.points(&scales);

    let on_frame = |(frame, &seconds): (usize, &f64)| {
        let (posed, mut worst) = ([0, 1].map(|side| posed(side, seconds)), LargestGaps::default());
        worst.extend(joints.gap(GapKind::AnimatedPose, &posed, &points));
        worst.extend(
            mesh_vertices.iter().filter_map(|vertex_pairs| vertex_pairs.gap(GapKind::AnimatedVertices, &posed)),
        );
        let when = move |gap| Gap { clip: Some(pair.name.clone()), frame: Some(frame), seconds: Some(seconds), ..gap };
        worst.into_gaps().into_iter().map(when)
    };
    Ok(times.iter().enumerate().par_flat_map(on_frame))
}
