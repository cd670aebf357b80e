//! The `HIERARCHY` section: joints, and the channel that each column of the motion drives.

use glam::DVec3;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Node, NodeId, NodeKind, Property, Transform};

use super::words::Words;

const CHANNEL_NAMES: [(&str, Property); 3] =
    [("position", Property::Translation), ("rotation", Property::Rotation), ("scale", Property::Scale)];

/// What one column of the motion means.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub(super) node: NodeId,
    pub(super) property: Property,
    pub(super) axis: usize,
}

pub(super) fn read(words: &mut Words) -> Result<(Vec<Node>, Vec<Channel>)> {
    let (mut nodes, mut channels) = (Vec::<Node>::new(), Vec::new());
    let mut open: Option<NodeId> = None;
    words.accept("HIERARCHY");
    loop {
        if let Some(name) = joint_name(words, open.map(|parent| &*nodes[parent].name)) {
            words.expect("{")?;
            nodes.push(Node::new(name, open, Transform::IDENTITY).with_kind(NodeKind::Bone));
            open = Some(nodes.len() - 1);
            continue;
        }
        let Some(node) = open else {
            return if nodes.is_empty() { Err(words.unexpected("`ROOT`")) } else { Ok((nodes, channels)) };
        };
        if words.accept("OFFSET") {
            nodes[node].rest.translation = DVec3::new(words.number()?, words.number()?, words.number()?).as_vec3();
        } else if words.accept("CHANNELS") {
            for _ in 0..words.number()? as usize {
                channels.push(channel(words, node)?);
            }
        } else if words.accept("}") {
            open = nodes[node].parent;
        } else {
            return Err(words.unexpected("`JOINT`, `OFFSET`, `CHANNELS` or `}`"));
        }
    }
}

/// An end site is kept, under its parent's name, because it gives the last bone its direction.
fn joint_name(words: &mut Words, parent: Option<&str>) -> Option<String> {
    if words.accept("ROOT") || words.accept("JOINT") {
        return Some(words.name().to_owned());
    }
    let parent = parent.filter(|_| words.accept("End") || words.accept("EndSite"))?;
    words.name();
    Some(format!("{parent}_end"))
}

fn channel(words: &mut Words, node: NodeId) -> Result<Channel> {
    let channel = words.peek().map(str::to_ascii_lowercase).and_then(|word| {
        let (axis, kind) = word.split_at_checked(1)?;
        let (_, property) = CHANNEL_NAMES.into_iter().find(|(name, _)| *name == kind)?;
        Some(Channel { node, property, axis: "xyz".find(axis)? })
    });
    let channel = channel.ok_or_else(|| words.unexpected("a channel such as `Xrotation`"))?;
    words.next();
    Ok(channel)
}
