//! Tells the armatures of one file apart: several characters, or a body with its clothes on copies of its bones.

use rustc_hash::{FxHashMap, FxHashSet};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Setting, did_you_mean, listed};
use sinew_core::help;
use sinew_core::model::{NodeId, Scene, Side};
use sinew_core::sort::sort_by_number;

use crate::matching::skeleton::Skeleton;
use crate::matching::vocabulary::BodyPart;

/// Two trees of bones that share this many names are two armatures, and not parts of one.
const MIN_SHARED_NAMES: usize = 3;
/// Grouping is quadratic in the trees, of which a flat skeleton has one a bone.
const MAX_TREES: usize = 2000;
/// As a fraction of an armature's bones. If this many lie on their namesakes, it is a copy that dresses the other.
const MIN_COPIED_FRACTION: f64 = 0.6;
/// In rig sizes: how far a copy's bone may be from its namesake, as on clothes that were bound to an earlier draft.
const COPY_TOLERANCE: f64 = 0.03;
/// An armature with fewer bones and no limbs is a prop or a wig, and no character.
const MIN_CHARACTER_BONES: usize = 10;

/// What a file has besides the armature that is in use.
#[derive(Clone, Debug, Default)]
pub struct OtherArmatures {
    /// The bones of other armatures that have a namesake in the one in use, each with that bone.
    pub namesakes: Vec<(NodeId, NodeId)>,
    /// Those of them whose armatures lie where it does.
    pub(crate) copies: Vec<(NodeId, NodeId)>,
    /// The bones of other characters.
    pub strangers: Vec<NodeId>,
    /// The labels of all characters, the one in use first. Empty for a file with only one.
    characters: Vec<String>,
    choice: Choice,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
enum Choice {
    #[default]
    Named,
    /// The only one that is animated, skinned or humanoid.
    Obvious,
    Arbitrary,
}

impl OtherArmatures {
    /// A warning if one of several characters was picked, or an error if none stands out. `which` names the file.
    pub fn choice(&self, which: &str) -> Result<Option<Diagnostic>> {
        let Some(first) = self.characters.first() else { return Ok(None) };
        let all = format!("the {which} holds several characters: {}", listed(&self.characters));
        let help = help!["choose one with ", Setting::ARMATURE.set_to("NAME")];
        match self.choice {
            Choice::Named => Ok(None),
            Choice::Obvious => {
                Ok(Some(Diagnostic::new("several-characters", format!("{all}; `{first}` is used")).help(help)))
            }
            Choice::Arbitrary => Err(Error::new("several-characters", all).help(help)),
        }
    }
}

/// Fails if one of the names that were given for armatures is in none of the scenes, which would leave it unheeded.
pub fn require_armatures<'a>(names: &[String], scenes: impl IntoIterator<Item = &'a Scene> + Clone) -> Result<()> {
    let has = |scene: &Scene, name: &str| (0..scene.nodes.len()).any(|node| is_called(scene, node, name));
    let Some(name) = names.iter().find(|name| !scenes.clone().into_iter().any(|scene| has(scene, name))) else {
        return Ok(());
    };
    let known = scenes.into_iter().flat_map(|scene| &scene.nodes).map(|node| node.name.as_str());
    Err(Error::new("no-such-armature", format!("there is no armature, top bone or mesh `{name}`"))
        .help(did_you_mean(name, known)))
}

fn is_called(scene: &Scene, node: NodeId, name: &str) -> bool {
    name == scene.nodes[node].name || name.strip_prefix("node ").and_then(|number| number.parse().ok()) == Some(node)
}

struct Armature<'a> {
    /// The node that its first tree hangs on.
    holder: Option<NodeId>,
    tops: Vec<NodeId>,
    bones: Vec<NodeId>,
    names: FxHashSet<&'a str>,
    skins: FxHashSet<usize>,
    /// Whether names show a left arm, a right arm, a left leg and a right leg.
    limbs: [bool; 4],
}

impl<'a> Armature<'a> {
    fn of_tree(skeleton: &'a Skeleton, top: NodeId, skins_of: &[Vec<usize>]) -> Self {
        let bones: Vec<_> = skeleton.subtree(top).into_iter().filter(|&bone| skeleton.is_bone(bone)).collect();
        let names = || bones.iter().map(|&bone| &skeleton.names[bone]);
        let has = |parts: &[BodyPart], side: Side| {
            names().any(|name| name.side == Some(side) && name.part.is_some_and(|part| parts.contains(&part)))
        };
        let (arm, leg) = ([BodyPart::Arm, BodyPart::Forearm], [BodyPart::Thigh, BodyPart::Leg, BodyPart::Shin]);
        Self {
            holder: skeleton.parent[top],
            tops: vec![top],
            names: names().map(|name| name.unnumbered.as_str()).filter(|name| !name.is_empty()).collect(),
            skins: bones.iter().flat_map(|&bone| &skins_of[bone]).copied().collect(),
            limbs: [has(&arm, Side::Left), has(&arm, Side::Right), has(&leg, Side::Left), has(&leg, Side::Right)],
            bones,
        }
    }

    fn has_limbs(&self) -> bool {
        self.limbs == [true; 4]
    }

    fn repeats(&self, other: &Self) -> bool {
        self.names.intersection(&other.names).nth(MIN_SHARED_NAMES - 1).is_some()
            || self.has_limbs() && other.has_limbs()
    }

    fn join(&mut self, other: Self) {
        self.tops.extend(other.tops);
        self.bones.extend(other.bones);
        self.names.extend(other.names);
        self.skins.extend(other.skins);
        self.limbs = [0, 1, 2, 3].map(|limb| self.limbs[limb] || other.limbs[limb]);
    }
}

/// Chooses the armature to use, and returns the others. All their bones are to be left out of the skeleton.
pub(in crate::matching) fn choose(skeleton: &Skeleton) -> (Vec<NodeId>, OtherArmatures) {
    let mut armatures = group(skeleton);
    if armatures.len() < 2 {
        return Default::default();
    }
    let scene = skeleton.scene;
    let mut is_moved = vec![false; scene.nodes.len()];
    let tracks = scene.clips.iter().flat_map(|clip| &clip.tracks);
    tracks.filter(|track| track.moves(0.0)).for_each(|track| is_moved[track.node] = true);
    let mut owners = vec![0_usize; scene.nodes.len()];
    for armature in &armatures {
        let holders = armature.tops.iter().flat_map(|&top| scene.ancestors(top));
        holders.collect::<FxHashSet<_>>().into_iter().for_each(|holder| owners[holder] += 1);
    }
    // What an armature is called: the nodes above it that hold no other, its top bones and its meshes.
    let labels = |armature: &Armature| {
        let mut own: Vec<_> = scene.ancestors(armature.tops[0]).take_while(|&above| owners[above] == 1).collect();
        own.reverse();
        own.extend(&armature.tops);
        let is_skinned = |&node: &NodeId| scene.nodes[node].skin.is_some_and(|skin| armature.skins.contains(&skin));
        own.into_iter().chain((0..scene.nodes.len()).filter(is_skinned)).collect::<Vec<_>>()
    };
    let is_named = |armature: &Armature| {
        let is_wanted = |node: NodeId| scene.armatures.iter().any(|name| is_called(scene, node, name));
        !scene.armatures.is_empty() && labels(armature).into_iter().any(is_wanted)
    };
    let rank = |armature: &Armature| {
        let any = |test: &dyn Fn(NodeId) -> bool| armature.bones.iter().any(|&bone| test(bone));
        let is_large = armature.bones.len() >= MIN_CHARACTER_BONES;
        [
            is_named(armature),
            armature.has_limbs(),
            is_large,
            any(&|bone| is_moved[bone]),
            any(&|bone| skeleton.deforms(bone)),
        ]
    };
    let area = |armature: &Armature| -> f64 {
        armature.bones.iter().filter_map(|&bone| Some(skeleton.patches[bone]?.area)).sum()
    };
    sort_by_number(&mut armatures, |armature| -area(armature));
    sort_by_number(&mut armatures, |armature| {
        rank(armature).into_iter().fold(0.0, |sum, it| 2.0 * sum - f64::from(it))
    });

    let (main, mut left_out, mut others) = (&armatures[0], Vec::new(), OtherArmatures::default());
    let mut characters = vec![main];
    for other in &armatures[1..] {
        let namesakes = namesakes(skeleton, other, main);
        let is_near = |&&(a, b): &&(NodeId, NodeId)| skeleton.distance(a, b) < COPY_TOLERANCE * skeleton.size;
        let is_copy = namesakes.iter().filter(is_near).count() as f64 > MIN_COPIED_FRACTION * other.bones.len() as f64;
        let is_own_body = other.has_limbs() == main.has_limbs() && rank(other)[2] && rank(other)[4] && rank(main)[4];
        let acts_alone = rank(other)[3] && other.has_limbs() && !moves_alike(skeleton, &namesakes);
        if is_copy && !acts_alone {
            others.copies.extend(&namesakes);
        } else if other.repeats(main) || is_own_body && is_apart(skeleton, [main, other]) {
            others.strangers.extend(&other.bones);
            // Rigify's metarig, or a skeleton that was left in the file, is nobody.
            characters.extend((rank(other)[3..] != [false; 2] || rank(main)[3..] == [false; 2]).then_some(other));
        } else {
            continue;
        }
        left_out.extend(&other.bones);
        others.namesakes.extend(namesakes);
    }
    if let [_, runner_up, ..] = characters[..] {
        others.choice = match rank(main) {
            best if best == rank(runner_up) => Choice::Arbitrary,
            [true, ..] => Choice::Named,
            _ => Choice::Obvious,
        };
        let label = |armature: &&Armature| {
            let is_unique =
                |&node: &NodeId| scene.nodes.iter().filter(|it| it.name == skeleton.name(node)).count() == 1;
            let own = labels(armature);
            own.iter().copied().find(is_unique).map_or(format!("node {}", own[0]), |node| skeleton.label(node))
        };
        others.characters = characters.iter().map(label).collect();
    }
    (left_out, others)
}

/// Trees of bones belong together if they hang on one node or share a skin, unless they repeat each other.
fn group<'a>(skeleton: &'a Skeleton) -> Vec<Armature<'a>> {
    let mut is_below_bone = vec![false; skeleton.parent.len()];
    for &joint in &skeleton.joints {
        is_below_bone[joint] =
            skeleton.parent[joint].is_some_and(|above| is_below_bone[above] || skeleton.is_bone(above));
    }
    let tops: Vec<_> = skeleton.bones().filter(|&bone| !is_below_bone[bone]).collect();
    if !(2..=MAX_TREES).contains(&tops.len()) {
        return Vec::new();
    }
    let mut skins_of = vec![Vec::new(); skeleton.parent.len()];
    for (index, skin) in skeleton.scene.skins.iter().enumerate() {
        skin.joints.iter().for_each(|&joint| skins_of[joint].push(index));
    }
    let mut trees: Vec<_> = tops.into_iter().map(|top| Armature::of_tree(skeleton, top, &skins_of)).collect();
    sort_by_number(&mut trees, |tree| -(tree.bones.len() as f64));
    let mut armatures = Vec::<Armature>::new();
    for tree in trees {
        let shares_skin = armatures.iter().position(|other| !other.skins.is_disjoint(&tree.skins));
        let shares_holder = || armatures.iter().position(|other| other.holder == tree.holder && !other.repeats(&tree));
        match shares_skin.or_else(shares_holder) {
            Some(at) => armatures[at].join(tree),
            None => armatures.push(tree),
        }
    }
    armatures
}

/// Each bone of `other` with the nearest of `main` that has its name, but for a copy's number.
fn namesakes(skeleton: &Skeleton, other: &Armature, main: &Armature) -> Vec<(NodeId, NodeId)> {
    let mut by_name = FxHashMap::<_, Vec<_>>::default();
    main.bones.iter().for_each(|&bone| by_name.entry(&skeleton.names[bone].unnumbered).or_default().push(bone));
    let namesake = |&bone: &NodeId| {
        let name = &skeleton.names[bone];
        let cost = |twin: NodeId| (skeleton.names[twin].sided != name.sided, skeleton.distance(bone, twin));
        let twins = by_name.get(&name.unnumbered).filter(|_| !name.unnumbered.is_empty())?.iter().copied();
        Some((bone, twins.reduce(|a, b| if cost(b) < cost(a) { b } else { a })?))
    };
    other.bones.iter().filter_map(namesake).collect()
}

/// Whether two armatures keep together through the first clip, as a body and its clothes do, unlike two actors.
fn moves_alike(skeleton: &Skeleton, namesakes: &[(NodeId, NodeId)]) -> bool {
    let scene = skeleton.scene;
    let moves = |clip: &sinew_core::model::Clip, node: NodeId| clip.tracks.iter().any(|track| track.node == node);
    let both = scene.clips.iter().find(|clip| namesakes.iter().any(|&(a, b)| moves(clip, a) && moves(clip, b)));
    both.is_some_and(|clip| {
        let node_to_world = scene.node_to_world(&scene.pose_at(clip, clip.start + clip.duration / 2.0));
        let gap = |&(a, b): &(NodeId, NodeId)| node_to_world[a].translation.distance(node_to_world[b].translation);
        namesakes.iter().all(|pair| gap(pair) < COPY_TOLERANCE * skeleton.size)
    })
}

fn is_apart(skeleton: &Skeleton, armatures: [&Armature; 2]) -> bool {
    let [a, b] =
        armatures.map(|it| it.bones.iter().filter_map(|&bone| skeleton.patches[bone]).reduce(|a, b| a.union(b)));
    a.zip(b).is_some_and(|(a, b)| a.gap(&b) > 0.0)
}
