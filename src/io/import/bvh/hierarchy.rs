//! The `HIERARCHY` section: joints, and the channel that each column of the motion drives.

use glam::DVec3;
use sinew_core::diagnostic::Result;
use sinew_core::model::{Node, NodeId, NodeKind, Property, Transform};

use super::tokens::Tokens;

const CHANNEL_NAMES: [(&str, Property); 3] =
    [("position", Property::Translation), ("rotation", Property::Rotation), ("scale", Property::Scale)];

/// What one column of the motion means.
#[derive(Clone, Copy)]
pub(super) struct Channel {
    pub(super) node: NodeId,
    pub(super) property: Property,
    pub(super) axis: usize,
}

pub(super) fn read(tokens: &mut Tokens) -> Result<(Vec<Node>, Vec<Channel>)> {
    let (mut nodes, mut channels) = (Vec::<Node>::new(), Vec::new());
    let mut open: Option<NodeId> = None;
    tokens.accept("HIERARCHY");
    loop {
        if let Some(name) = joint_name(tokens, open.map(|parent| &*nodes[parent].name)) {
            tokens.expect("{")?;
            nodes.push(Node::new(name, open, Transform::IDENTITY).with_kind(NodeKind::Bone));
            open = Some(nodes.len() - 1);
            continue;
        }
        let Some(node) = open else {
            return if nodes.is_empty() { Err(tokens.unexpected("`ROOT`")) } else { Ok((nodes, channels)) };
        };
        if tokens.accept("OFFSET") {
            nodes[node].rest.translation = DVec3::new(tokens.number()?, tokens.number()?, tokens.number()?).as_vec3();
        } else if tokens.accept("CHANNELS") {
            for _ in 0..tokens.number()? as usize {
                channels.push(channel(tokens, node)?);
            }
        } else if tokens.accept("}") {
            open = nodes[node].parent;
        } else {
            return Err(tokens.unexpected("`JOINT`, `OFFSET`, `CHANNELS` or `}`"));
        }
    }
}

/// An end site is kept, under its parent's name, because it gives the last bone its direction.
fn joint_name(tokens: &mut Tokens, parent: Option<&str>) -> Option<String> {
    if tokens.accept("ROOT") || tokens.accept("JOINT") {
        return Some(tokens.name().to_owned());
    }
    let parent = parent.filter(|_| tokens.accept("End") || tokens.accept("EndSite"))?;
    tokens.name();
    Some(format!("{parent}_end"))
}

fn channel(tokens: &mut Tokens, node: NodeId) -> Result<Channel> {
    let channel = tokens.peek().map(str::to_ascii_lowercase).and_then(|word| {
        let (axis, kind) = word.split_at_checked(1)?;
        let (_, property) = CHANNEL_NAMES.into_iter().find(|(name, _)| *name == kind)?;
        Some(Channel { node, property, axis: "xyz".find(axis)? })
    });
    let channel = channel.ok_or_else(|| tokens.unexpected("a channel such as `Xrotation`"))?;
    tokens.next();
    Ok(channel)
}
