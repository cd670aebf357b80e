//! A group of models that share a floor and a camera, and play their clips together.

use glam::DVec3;
use sinew_core::diagnostic::{Diagnostic, Error, Result, did_you_mean};
use sinew_core::model::{Clip, NodeId, Role};
use sinew_core::parallel::Parallel;

use super::InputModel;
use super::model::{Model, Posed};

/// Two clips are equally long within this, since exporters differ on whether the last frame counts.
const SAME_DURATION_FRAMES: f64 = 1.5;

pub(super) struct ModelGroup {
    pub models: Vec<Model>,
}

/// Per model, the clip that it plays.
pub(super) type ClipSet = Vec<Option<usize>>;

/// A node of one of a group's models.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Joint {
    pub model: usize,
    pub node: NodeId,
}

impl ModelGroup {
    pub(super) fn new(inputs: Vec<InputModel>) -> Self {
        Self { models: inputs.into_iter().par_map(Model::new) }
    }

    /// The clips of the first model that has any.
    pub(super) fn clips(&self) -> &[Clip] {
        self.models.iter().map(|model| &*model.scene().clips).find(|clips| !clips.is_empty()).unwrap_or_default()
    }

    /// What each model plays along with `leading[index]`.
    pub(super) fn clip_set_for(&self, leading: &[Clip], index: usize, warnings: &mut Vec<Diagnostic>) -> ClipSet {
        let clip = &leading[index];
        let partner = |model: &Model| {
            let own = &model.scene().clips;
            let is_alike = |other: &Clip| {
                let is_paired_by_name = leading.iter().any(|leader| leader.name == other.name);
                !is_paired_by_name && (other.duration - clip.duration).abs() * clip.frame_rate < SAME_DURATION_FRAMES
            };
            let mut alike = (0..own.len()).filter(|&other| is_alike(&own[other]));
            let found = (own.get(index).filter(|other| other.name == clip.name).map(|_| index))
                .or_else(|| own.iter().position(|other| other.name == clip.name))
                .or_else(|| alike.next().filter(|_| alike.next().is_none()))
                .or((own.len() == 1 && leading.len() == 1).then_some(0));
            if found.is_none() && (!own.is_empty() || !model.bones.is_empty()) {
                let message = format!("`{}` has no clip like `{}`, so it stays at rest", model.input.name, clip.name);
                let help = match own.is_empty() {
                    true => "it has no clips; `sinew retarget` puts those of another rig on it",
                    false => "give the two clips one name",
                };
                warnings.push(Diagnostic::new("no-partner-clip", message).help(help));
            }
            found
        };
        self.models.iter().map(partner).collect()
    }

    pub(super) fn at_rest(&self) -> ClipSet {
        vec![None; self.models.len()]
    }

    /// The duration of the longest clip.
    pub(super) fn duration(&self, clip_set: &ClipSet) -> f64 {
        let clips = self.models.iter().zip(clip_set).filter_map(|(model, clip)| Some(&model.scene().clips[(*clip)?]));
        clips.map(|clip| clip.duration).fold(0.0, f64::max)
    }

    pub(super) fn pose(&self, clip_set: &ClipSet, seconds: f64) -> Vec<Posed> {
        self.models.iter().zip(clip_set).map(|(model, &clip)| model.pose(clip, seconds)).collect()
    }

    /// The [hull](Model::hull) of each model.
    pub(super) fn hulls(&self, clip_set: &ClipSet, seconds: f64) -> Vec<Vec<DVec3>> {
        self.models.iter().zip(self.pose(clip_set, seconds)).map(|(model, posed)| model.hull(&posed)).collect()
    }

    /// Finds a joint by its name or its role, or as `ABOVE/NAME`, where `ABOVE` is a model or a node above it.
    pub(super) fn joint(&self, wanted: &str) -> Result<Joint> {
        let find = |above: Option<&str>, name: &str| {
            self.models.iter().enumerate().find_map(|(index, model)| {
                let scene = model.scene();
                let named = (0..scene.nodes.len()).filter(|&node| scene.nodes[node].name == name);
                let by_role = name.parse().ok().and_then(|role: Role| model.roles.get(&role).copied());
                let is_under = |node, above| {
                    model.input.name == above || scene.ancestors(node).any(|up| scene.nodes[up].name == above)
                };
                let node = named.chain(by_role).find(|&node| above.is_none_or(|above| is_under(node, above)))?;
                Some(Joint { model: index, node })
            })
        };
        let in_part = || wanted.split_once('/').and_then(|(above, name)| find(Some(above), name));
        find(None, wanted).or_else(in_part).ok_or_else(|| {
            let names =
                self.models.iter().flat_map(|it| it.bones.iter().map(|bone| &*it.scene().nodes[bone.node].name));
            let error = Error::new("unknown-bone", format!("there is no bone `{wanted}`")).about(wanted);
            error.help(did_you_mean(wanted, names)).in_source_of(self.models[0].scene())
        })
    }

    /// The joint here that has the role or the name of one on another group.
    pub(super) fn counterpart(&self, other: &Self, Joint { model, node }: Joint) -> Option<Joint> {
        let (theirs, model) = (&other.models[model], model.min(self.models.len() - 1));
        let role = theirs.roles.iter().find(|(_, joint)| **joint == node).map(|(role, _)| role);
        let by_role = role.and_then(|role| self.models[model].roles.get(role).copied());
        let node = by_role.or_else(|| self.models[model].scene().node_named(&theirs.scene().nodes[node].name))?;
        Some(Joint { model, node })
    }

    pub(super) fn name_of(&self, joint: Joint) -> &str {
        &self.models[joint.model].scene().nodes[joint.node].name
    }
}
