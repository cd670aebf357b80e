//! Models that stand on one floor and play their clips together.

use glam::DVec3;
use sinew_core::diagnostic::{Diagnostic, Error, Result, did_you_mean};
use sinew_core::model::{Clip, NodeId, Role};
use sinew_core::parallel::Parallel;

use super::Subject;
use super::actor::{Actor, Posed};

pub(super) struct Stage {
    pub actors: Vec<Actor>,
}

/// Per actor, the clip that it plays.
pub(super) type Take = Vec<Option<usize>>;

/// A node of one of a stage's actors.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Joint {
    pub actor: usize,
    pub node: NodeId,
}

impl Stage {
    pub(super) fn new(subjects: Vec<Subject>) -> Self {
        Self { actors: subjects.into_iter().par_map(Actor::new) }
    }

    /// The clips of the first actor that has any.
    pub(super) fn clips(&self) -> &[Clip] {
        self.actors.iter().map(|actor| &*actor.scene().clips).find(|clips| !clips.is_empty()).unwrap_or_default()
    }

    /// What each actor plays along with `leading[index]`.
    pub(super) fn take(&self, leading: &[Clip], index: usize, warnings: &mut Vec<Diagnostic>) -> Take {
        let clip = &leading[index];
        let partner = |actor: &Actor| {
            let own = &actor.scene().clips;
            let is_alike = |other: &Clip| {
                let is_spoken_for = leading.iter().any(|leader| leader.name == other.name);
                !is_spoken_for && (other.duration - clip.duration).abs() * clip.frame_rate < 1.5
            };
            let mut alike = (0..own.len()).filter(|&other| is_alike(&own[other]));
            let found = (own.get(index).filter(|other| other.name == clip.name).map(|_| index))
                .or_else(|| own.iter().position(|other| other.name == clip.name))
                .or_else(|| alike.next().filter(|_| alike.next().is_none()))
                .or((own.len() == 1 && leading.len() == 1).then_some(0));
            if found.is_none() && !own.is_empty() {
                let message = format!("`{}` has no clip like `{}`, so it stays at rest", actor.subject.name, clip.name);
                warnings.push(Diagnostic::new("no-partner-clip", message).help("give the two clips one name"));
            }
            found
        };
        self.actors.iter().map(partner).collect()
    }

    pub(super) fn at_rest(&self) -> Take {
        vec![None; self.actors.len()]
    }

    /// That of the longest clip.
    pub(super) fn duration(&self, take: &Take) -> f64 {
        let clips = self.actors.iter().zip(take).filter_map(|(actor, clip)| Some(&actor.scene().clips[(*clip)?]));
        clips.map(|clip| clip.duration).fold(0.0, f64::max)
    }

    pub(super) fn pose(&self, take: &Take, seconds: f64) -> Vec<Posed> {
        self.actors.iter().zip(take).map(|(actor, &clip)| actor.pose(clip, seconds)).collect()
    }

    /// The [outline](Actor::outline) of each actor.
    pub(super) fn outlines(&self, take: &Take, seconds: f64) -> Vec<Vec<DVec3>> {
        self.actors.iter().zip(self.pose(take, seconds)).map(|(actor, posed)| actor.outline(&posed)).collect()
    }

    /// Finds a joint by its name or its role, or as `ABOVE/NAME`, where `ABOVE` is a model or a node above it.
    pub(super) fn joint(&self, wanted: &str) -> Result<Joint> {
        let find = |above: Option<&str>, name: &str| {
            self.actors.iter().enumerate().find_map(|(index, actor)| {
                let scene = actor.scene();
                let named = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].name == name);
                let by_role = name.parse().ok().and_then(|role: Role| actor.roles.get(&role).copied());
                let is_under = |node, above| {
                    actor.subject.name == above || scene.ancestors(node).any(|up| scene.nodes[up].name == above)
                };
                let node = named.chain(by_role).find(|&node| above.is_none_or(|above| is_under(node, above)))?;
                Some(Joint { actor: index, node })
            })
        };
        let in_part = || wanted.split_once('/').and_then(|(above, name)| find(Some(above), name));
        find(None, wanted).or_else(in_part).ok_or_else(|| {
            let names =
                self.actors.iter().flat_map(|it| it.bones.iter().map(|bone| &*it.scene().nodes[bone.node].name));
            let error = Error::new("unknown-bone", format!("there is no bone `{wanted}`")).about(wanted);
            error.help(did_you_mean(wanted, names)).in_source_of(self.actors[0].scene())
        })
    }

    /// The joint here that has the role or the name of one on another stage.
    pub(super) fn counterpart(&self, other: &Self, Joint { actor, node }: Joint) -> Option<Joint> {
        let (theirs, actor) = (&other.actors[actor], actor.min(self.actors.len() - 1));
        let role = theirs.roles.iter().find(|(_, joint)| **joint == node).map(|(role, _)| role);
        let by_role = role.and_then(|role| self.actors[actor].roles.get(role).copied());
        let node = by_role.or_else(|| self.actors[actor].scene().node_named(&theirs.scene().nodes[node].name))?;
        Some(Joint { actor, node })
    }

    pub(super) fn name_of(&self, joint: Joint) -> &str {
        &self.actors[joint.actor].scene().nodes[joint.node].name
    }
}
