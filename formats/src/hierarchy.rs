//! A rig's parents, in the orders that a frame goes through them.

use std::ops::Range;

use glam::Affine3A;

use crate::rig::Joint;
use crate::{Transform, simd};

/// Some joints whose matrices can be composed.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Composition {
    pub(crate) joints: Box<[u16]>,
    /// Each that has a parent, with that. They go by depth, so that no product waits for the one just before it.
    links: Box<[[u16; 2]]>,
}

impl Composition {
    pub(crate) fn filtered(&self, is_member: &[bool]) -> Self {
        Self {
            joints: self.joints.iter().copied().filter(|&joint| is_member[usize::from(joint)]).collect(),
            links: self.links.iter().copied().filter(|&[joint, _]| is_member[usize::from(joint)]).collect(),
        }
    }

    pub(crate) fn compose(&self, joint_to_parent: &[Transform], joint_to_model: &mut [Affine3A]) {
        simd::to_matrices(&self.joints, joint_to_parent, joint_to_model);
        simd::compose(&self.links, joint_to_model);
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Hierarchy {
    pub(crate) whole: Composition,
    depths: Box<[u16]>,
    /// Every joint, with each followed by all below it.
    depth_first: Box<[u16]>,
    /// For each joint, where it and those below it are in that list.
    branches: Box<[Range<u16>]>,
}

impl Hierarchy {
    /// Parents come first, and there are fewer than 65536 joints.
    pub(crate) fn new(joints: &[Joint]) -> Self {
        let (mut sizes, mut depths) = (vec![1_u16; joints.len()], Vec::<u16>::new());
        for (joint, own) in joints.iter().enumerate().rev() {
            own.parent.into_iter().for_each(|parent| sizes[parent] += sizes[joint]);
        }
        let (mut branches, mut depth_first, mut links) = (Vec::new(), vec![0; joints.len()], Vec::new());
        // Where the next child of each joint goes, and then the next joint with no parent.
        let mut next = vec![0_u16; joints.len() + 1];
        for ((own, size), joint) in joints.iter().zip(sizes).zip(0..u16::MAX) {
            let sibling = &mut next[own.parent.unwrap_or(joints.len())];
            let start = std::mem::replace(sibling, *sibling + size);
            (next[usize::from(joint)], depth_first[usize::from(start)]) = (start + 1, joint);
            branches.push(start..start + size);
            depths.push(own.parent.map_or(0, |parent| depths[parent] + 1));
            links.extend(own.parent.map(|parent| [joint, parent as u16]));
        }
        links.sort_by_key(|&[joint, _]| depths[usize::from(joint)]);
        let whole = Composition { joints: (0..joints.len() as u16).collect(), links: links.into() };
        Self { whole, depths: depths.into(), depth_first: depth_first.into(), branches: branches.into() }
    }

    pub(crate) fn depth(&self, joint: usize) -> u16 {
        self.depths[joint]
    }

    /// A joint and all below it, parents first.
    pub(crate) fn branch(&self, top: usize) -> impl Iterator<Item = usize> {
        let Range { start, end } = self.branches[top];
        self.depth_first[start.into()..end.into()].iter().map(|&joint| joint.into())
    }

    /// False if either does not exist.
    pub(crate) fn is_below(&self, joint: usize, above: usize) -> bool {
        let both = self.branches.get(joint).zip(self.branches.get(above));
        joint != above && both.is_some_and(|(own, above)| above.contains(&own.start))
    }
}
