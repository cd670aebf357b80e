//! Bone maps that users edit: reading one, and finding its names in the rigs.

mod draft;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;
use std::sync::Arc;

pub use draft::{MapDraft, draft_map};
use glam::DQuat;
use serde::Deserialize;
use sinew_core::diagnostic::{Error, Help, Result, did_you_mean};
use sinew_core::files::TomlText;
use sinew_core::geometry::euler::from_xyz_degrees;
use sinew_core::model::{Clip, NodeId, Pose, Role, Scene};
use sinew_core::sort::sort_by_number;
use toml::Spanned;

use super::chains::{ChainPair, ChainRotation, ChainSettings, ChainTranslation};
use super::skeleton::Skeleton;

type Name = Spanned<String>;

/// A user's corrections to the automatic matching, as `sinew map` writes them.
#[derive(Clone)]
pub struct BoneMap {
    text: Arc<TomlText>,
    tables: Tables,
    /// For the source and the target, the rest clip if it was set aside before clips were picked or changed.
    rest_clips: [Option<Clip>; 2],
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Tables {
    bones: BTreeMap<Name, Name>,
    chains: BTreeMap<Name, ChainTable>,
    source: RigTable,
    target: RigTable,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RigTable {
    roles: BTreeMap<Name, Name>,
    rest: RestTable,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct RestTable {
    clip: Option<Name>,
    frame: Option<Spanned<u32>>,
    bones: BTreeMap<Name, [f64; 3]>,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct ChainTable {
    source: Option<[Name; 2]>,
    target: Option<[Name; 2]>,
    rotation: Option<ChainRotation>,
    translation: Option<ChainTranslation>,
    ik: Option<bool>,
}

/// One of a map's two rigs.
#[doc(hidden)]
#[derive(Clone, Copy)]
pub enum WhichRig {
    Source,
    Target,
}

impl fmt::Display for WhichRig {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(["source", "target"][*self as usize])
    }
}

impl fmt::Debug for BoneMap {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("BoneMap").field("path", &self.text.path).finish_non_exhaustive()
    }
}

impl PartialEq for BoneMap {
    fn eq(&self, other: &Self) -> bool {
        (&self.text, &self.rest_clips) == (&other.text, &other.rest_clips)
    }
}

impl BoneMap {
    /// Reads a map. Its names are checked when it is applied to a pair of rigs.
    #[cfg(feature = "fs")]
    pub fn read(path: impl AsRef<Path>) -> Result<Self> {
        Self::from_text(TomlText::read(path.as_ref())?)
    }

    /// Parses a map from the text or the bytes of its file. `name` is what errors call it.
    ///
    /// The bytes may be UTF-8, or UTF-16 with a byte-order mark.
    pub fn parse(text: impl AsRef<[u8]>, name: impl AsRef<Path>) -> Result<Self> {
        Self::from_text(TomlText::from_bytes(text.as_ref(), name.as_ref())?)
    }

    /// The parsed map of an options type that has both a path and a parsed map. Fails if only the path is set.
    #[doc(hidden)]
    pub fn given<'a>(path: Option<&Path>, contents: Option<&'a Self>) -> Result<Option<&'a Self>> {
        match (path, contents) {
            (Some(path), None) => Err(Error::new("invalid-option", "the bone map has not been read")
                .help("parse it, and put it in `bone_map`")
                .in_file(path)),
            _ => Ok(contents),
        }
    }

    fn from_text(text: TomlText) -> Result<Self> {
        Ok(Self { tables: text.parse()?, text: Arc::new(text), rest_clips: [None, None] })
    }

    /// Sets aside one rig's rest clip, if it is among `clips`. That rig's nodes must then keep their numbers.
    #[doc(hidden)]
    pub fn with_rest_clip_from(mut self, which: WhichRig, clips: &[Clip]) -> Self {
        let name = self.rig(which).rest.clip.as_ref().map(Spanned::get_ref);
        self.rest_clips[which as usize] = clips.iter().find(|clip| Some(&clip.name) == name).cloned();
        self
    }

    /// The map for one of several outfits that share it: without the bones that only the others have.
    #[doc(hidden)]
    pub fn for_outfit(&self, outfit: &Scene, all: &[Scene]) -> Self {
        let has = |scene: &Scene, name: &Name| scene.node_named(name.get_ref()).is_some();
        let concerns = |name: &Name| has(outfit, name) || !all.iter().any(|other| has(other, name));
        let mut map = self.clone();
        map.tables.bones.retain(|bone, _| concerns(bone));
        map.tables.source.roles.retain(|_, bone| concerns(bone));
        map
    }

    /// Each listed bone of the source, with its counterpart or with none.
    pub(super) fn pairs(&self, from: &Skeleton, to: &Skeleton) -> Result<Vec<(NodeId, Option<NodeId>)>> {
        let mut in_order: Vec<_> = self.tables.bones.iter().collect();
        sort_by_number(&mut in_order, |(source, _)| source.span().start as f64);
        let (mut pairs, mut listed, mut claims) =
            (Vec::new(), vec![None; from.scene.nodes.len()], vec![None; to.scene.nodes.len()]);
        for (source, target) in in_order {
            let joint = self.joint(from, WhichRig::Source, source)?;
            if let Some(earlier) = listed[joint].replace(source) {
                return Err(self.error_at(
                    source,
                    format!("`{earlier}` and `{source}` are one bone"),
                    "keep one of them",
                ));
            }
            let other = (!target.get_ref().is_empty()).then(|| self.joint(to, WhichRig::Target, target)).transpose()?;
            if let Some(rival) = other.and_then(|other| claims[other].replace(source)) {
                let message = format!("`{target}` is given to both `{rival}` and `{source}`");
                return Err(self.error_at(target, message, "give one of them another bone, or \"\" for none"));
            }
            pairs.push((joint, other));
        }
        Ok(pairs)
    }

    pub(super) fn roles(&self, skeleton: &Skeleton, which: WhichRig) -> Result<Vec<(Role, NodeId)>> {
        let mut claims = vec![None; skeleton.scene.nodes.len()];
        let roles = self.rig(which).roles.iter().filter(|(_, bone)| !bone.get_ref().is_empty()).map(|(role, bone)| {
            let known = role.get_ref().parse().map_err(|message: String| {
                let all: Vec<_> = Role::all().map(|role| role.to_string()).collect();
                self.error_at(role, message, did_you_mean(role.get_ref(), all.iter().map(String::as_str)))
            })?;
            let joint = self.joint(skeleton, which, bone)?;
            if let Some(rival) = claims[joint].replace(role) {
                let message = format!("`{bone}` is given as both `{rival}` and `{role}`");
                return Err(self.error_at(bone, message, "a bone has at most one role"));
            }
            Ok((known, joint))
        });
        roles.collect()
    }

    /// The frame of a clip that is to count as a rig's rest pose.
    pub(super) fn rest_pose(&self, scene: &Scene, which: WhichRig) -> Result<Option<Pose>> {
        let RestTable { clip, frame, .. } = &self.rig(which).rest;
        let Some(name) = clip else {
            let lone = |frame| Err(self.error_at(frame, "a frame needs a clip", "add `clip = \"NAME\"` to this table"));
            return frame.as_ref().map_or(Ok(None), lone);
        };
        let set_aside = self.rest_clips[which as usize].iter();
        let Some(clip) = set_aside.chain(&scene.clips).find(|clip| clip.name == *name.get_ref()) else {
            let help = did_you_mean(name.get_ref(), scene.clips.iter().map(|clip| clip.name.as_str()));
            return Err(self.error_at(name, format!("the {which} has no clip `{name}`"), help));
        };
        let last = (clip.duration * clip.frame_rate).round();
        if let Some(late) = frame.as_ref().filter(|frame| f64::from(*frame.get_ref()) > last) {
            return Err(self.error_at(
                late,
                format!("`{name}` has no frame {late}"),
                format!("its frames are 0 to {last}"),
            ));
        }
        let frame = frame.as_ref().map_or(0.0, |frame| f64::from(*frame.get_ref()));
        Ok(Some(scene.pose_at(clip, clip.start + frame / clip.frame_rate)))
    }

    /// The local rotations to add to a rig's rest pose.
    pub(super) fn rest_rotations(&self, skeleton: &Skeleton, which: WhichRig) -> Result<Vec<(NodeId, DQuat)>> {
        let rotations = self.rig(which).rest.bones.iter().map(|(bone, degrees)| {
            if !degrees.iter().all(|angle| angle.is_finite()) {
                return Err(self.error_at(bone, "an angle is not a finite number", "give degrees about X, Y and Z"));
            }
            Ok((self.joint(skeleton, which, bone)?, from_xyz_degrees(*degrees)))
        });
        rotations.collect()
    }

    /// Adds the file's chains to those that were found, and gives both their settings.
    pub(super) fn apply_chains(&self, skeletons: [&Skeleton; 2], chains: &mut Vec<ChainPair>) -> Result<()> {
        for (name, table) in &self.tables.chains {
            let settings = ChainSettings { rotation: table.rotation, translation: table.translation, ik: table.ik };
            let found = chains.iter().position(|chain| chain.name == *name.get_ref()).map(|at| chains.remove(at));
            let joints = |which: WhichRig, given: &Option<[Name; 2]>| match (given, &found) {
                (Some(ends), _) => self.chain_joints(skeletons[which as usize], which, ends),
                (None, Some(found)) => Ok(found.joints[which as usize].clone()),
                (None, None) => {
                    let guess = did_you_mean(name.get_ref(), chains.iter().map(|chain| chain.name.as_str()));
                    let message = format!("no chain `{name}` was found, and it has no `{which} = [FIRST, LAST]`");
                    Err(self.error_at(name, message, guess))
                }
            };
            let joints = [joints(WhichRig::Source, &table.source)?, joints(WhichRig::Target, &table.target)?];
            let mut chain = match found {
                Some(found) if found.joints == joints => found,
                _ => ChainPair { is_given: true, ..ChainPair::new(name.get_ref(), joints) },
            };
            chain.settings = ChainSettings { rotation: settings.rotation.or(chain.settings.rotation), ..settings };
            chains.push(chain);
        }
        Ok(())
    }

    fn chain_joints(&self, skeleton: &Skeleton, which: WhichRig, [first, last]: &[Name; 2]) -> Result<Vec<NodeId>> {
        skeleton.path(self.joint(skeleton, which, first)?, self.joint(skeleton, which, last)?).ok_or_else(|| {
            let message = format!("`{last}` does not hang below `{first}` in the {which}");
            self.error_at(last, message, "name the bone nearest the body first")
        })
    }

    fn rig(&self, which: WhichRig) -> &RigTable {
        [&self.tables.source, &self.tables.target][which as usize]
    }

    fn joint(&self, skeleton: &Skeleton, which: WhichRig, name: &Name) -> Result<NodeId> {
        match skeleton.find_by_label(name.get_ref())[..] {
            [joint] => Ok(joint),
            [] => {
                let help = did_you_mean(name.get_ref(), skeleton.joints.iter().map(|&joint| skeleton.name(joint)));
                let error = Error::new("unknown-bone", format!("the {which} has no bone `{name}`"))
                    .about(name.get_ref())
                    .help(help);
                Err(self.text.point_at(name.span(), error))
            }
            ref several => {
                let help = format!("give a node's number instead, such as `node {}`", several[0]);
                Err(self.error_at(name, format!("the {which} has several bones named `{name}`"), help))
            }
        }
    }

    fn error_at<T>(&self, at: &Spanned<T>, message: impl Into<String>, help: impl Into<Help>) -> Error {
        self.text.point_at(at.span(), Error::new("bad-bone-map", message).help(help))
    }
}
