//! Virtual bones: children of one joint that follow another.

use sinew_core::diagnostic::{Error, Result};
use sinew_core::model::{Clip, NodeId, Scene, Transform};
use sinew_core::parallel::Parallel;

use super::{VirtualBone, bones};
use crate::kinematics::tracks;

/// Appends the bones and bakes them into every clip. One that is there from an earlier run is baked again.
pub(super) fn add<'a>(scene: &mut Scene, wanted: impl Iterator<Item = &'a VirtualBone>) -> Result<()> {
    let mut added = Vec::<&VirtualBone>::new();
    for bone in wanted {
        if added.contains(&bone) {
            continue;
        }
        let location = format!("virtual bone `{}`", bone.name);
        let is_repeat = added.iter().any(|earlier| earlier.name == bone.name);
        let nodes = find_or_append(scene, bone, is_repeat).map_err(|error| error.at(location))?;
        let clips: Vec<_> = scene.clips.iter().par_map(|clip| baked(scene, clip, nodes));
        scene.clips = clips.into_iter().collect::<Result<_>>()?;
        added.push(bone);
    }
    Ok(())
}

/// The bone, its parent and the joint that it follows.
fn find_or_append(scene: &mut Scene, bone: &VirtualBone, is_repeat: bool) -> Result<[NodeId; 3]> {
    let (parent, followed) = (scene.require_node(&bone.parent)?, scene.require_node(&bone.followed)?);
    let node_to_world = scene.node_to_world(&scene.rest_pose());
    let followed_to_parent = node_to_world[parent].inverse() * node_to_world[followed];
    let rest =
        Some(followed_to_parent).filter(|it| it.is_finite()).map_or(Transform::IDENTITY, Transform::from_daffine);
    let Some(node) = scene.node_named(&bone.name) else {
        return Ok([bones::append(scene, &bone.name, Some(parent), rest, parent), parent, followed]);
    };
    let is_unused = scene.nodes[node].mesh.is_none() && scene.weighted_vertex_counts()[node] == 0;
    let is_leaf = scene.nodes.iter().all(|other| other.parent != Some(node));
    if is_repeat || node == followed || scene.nodes[node].parent != Some(parent) || !is_unused || !is_leaf {
        return Err(Error::new("duplicate-bone", format!("there is a `{}` already", bone.name))
            .help("give the virtual bone another name"));
    }
    Ok([node, parent, followed])
}

fn baked(scene: &Scene, clip: &Clip, [node, parent, followed]: [NodeId; 3]) -> Result<Clip> {
    let times =
        tracks::sample_times(clip, |other| scene.lineage(parent).chain(scene.lineage(followed)).any(|up| up == other))?;
    let paths = tracks::sample_world(scene, clip, &times, &[parent, followed]);
    let followed_to_parent = paths[0].iter().zip(&paths[1]).map(|(parent, followed)| parent.inverse() * *followed);
    let mut clip = clip.clone();
    tracks::set_samples(scene, &mut clip, node, &times, followed_to_parent);
    Ok(clip)
}
