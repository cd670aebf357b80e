//! Pairs the joints that have the same role in two humanoids.

use sinew_core::model::{NodeId, Role};

use super::humanoid::{Humanoid, TrunkChain};
use super::map::MapBuilder;
use super::skeleton::Skeleton;

/// Which bone of a spine is "the chest" depends on how many there are, so these roles pair no bones by themselves.
pub(super) fn is_in_trunk(role: Role) -> bool {
    matches!(role, Role::Spine | Role::Chest | Role::UpperChest | Role::Neck)
}

pub(super) fn pair(builder: &mut MapBuilder, from: &Humanoid, to: &Humanoid) {
    for (&role, found) in &from.found {
        if let Some(other) = to.found.get(&role).filter(|_| !is_in_trunk(role)) {
            builder.add(found.joint, other.joint, found.rule.max(other.rule), format!("both are `{role}`"));
        }
    }
    for (trunk, role) in [(TrunkChain::Spine, Role::Spine), (TrunkChain::Neck, Role::Neck)] {
        let (Some(found), Some(other)) = (from.found.get(&role), to.found.get(&role)) else { continue };
        let (chain, other_chain) = (from.chain(trunk), to.chain(trunk));
        let pairs = if from.is_whole(trunk) && to.is_whole(trunk) {
            pair_by_arc_length(builder.from, chain, builder.to, other_chain, trunk)
        } else {
            (0..chain.len().min(other_chain.len())).map(|index| (index, index)).collect()
        };
        for (a, b) in pairs {
            let reason = format!("{role} bone {} of {}, and {} of {}", a + 1, chain.len(), b + 1, other_chain.len());
            builder.add(chain[a], other_chain[b], found.rule.max(other.rule), reason);
        }
    }
}

/// Pairs each bone of the shorter chain with the one nearest to the same fraction of the longer, keeping their order.
fn pair_by_arc_length(
    a: &Skeleton,
    first: &[NodeId],
    b: &Skeleton,
    second: &[NodeId],
    trunk: TrunkChain,
) -> Vec<(usize, usize)> {
    if first.len() > second.len() {
        return pair_by_arc_length(b, second, a, first, trunk).into_iter().map(|(long, short)| (short, long)).collect();
    }
    if first.len() == 1 && trunk == TrunkChain::Spine {
        // The last spine bone carries the arms.
        return vec![(0, second.len() - 1)];
    }
    let (short, long) = (a.fractions(first), b.fractions(second));
    let mut next = 0;
    let nearest = short.iter().enumerate().map(|(index, fraction)| {
        let gap = |other: &usize| (long[*other] - fraction).abs();
        let free = next..=long.len() - (short.len() - index);
        next = free.min_by(|x, y| gap(x).total_cmp(&gap(y))).unwrap_or(next) + 1;
        (index, next - 1)
    });
    nearest.collect()
}
