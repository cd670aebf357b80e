//! Retargets the roles of a set with one scale for all their travel, so that their paths still meet.

use std::rc::Rc;

use glam::DVec3;
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::{Clip, NodeId, Role, Scene};
use sinew_formats::pair::Placement;
use sinew_rig::matching::{BoneMap, Correspondence, Purpose, Rig};

use super::body_info::BodyInfo;
use super::contacts::ExplicitContact;
use super::posed_clip::PosedClip;
use crate::gather::add_clips;
use crate::kinematics::body::snap_to_right_angle;
use crate::kinematics::timeline::Timeline;
use crate::retarget::{RetargetOptions, STEP_FACTORS, retarget_with_map};

/// A stride factor this close to 1 is not worth retargeting again for.
const STRIDE_TOLERANCE: f64 = 1e-4;
/// Above this stride factor, planted feet are locked, since their creeping would grow with the steps.
const FOOT_LOCK_STRIDE: f64 = 1.1;
/// In radians. A fitted yaw this close to a right angle is off by the creatures' proportions alone.
const YAW_SNAP: f64 = 0.2;

/// One role's input to a set.
#[doc(hidden)]
pub struct RoleInput<'a> {
    pub name: &'a str,
    /// With one clip, which starts at 0.
    pub source: Scene,
    /// What is to play it, with no clips.
    pub body: &'a Scene,
    /// Whether the body is the source's own.
    pub is_own_body: bool,
    pub is_prop: bool,
    /// With its rest clips set aside.
    pub map: Option<BoneMap>,
    pub clip_to_scene: Placement,
    /// A placement in the scene that its root is to have at a time, which overrules `clip_to_scene`.
    pub root_target: Option<(Placement, f64)>,
    pub explicit_contacts: Vec<ExplicitContact>,
}

/// A role as its source plays it, and as retargeted with no regard for the others.
pub(super) struct SoloRetarget<'a> {
    pub(super) source: PosedClip<'a>,
    pub(super) solo: PosedClip<'a>,
    /// The source's nodes with their counterparts on the body.
    pub(super) node_pairs: Vec<[NodeId; 2]>,
    /// What retargeting multiplies its travel by.
    pub(super) scale: f64,
    keep_contacts: bool,
}

impl<'a> SoloRetarget<'a> {
    pub(super) fn of(
        input: &'a RoleInput,
        keep_contacts: bool,
        timeline: &Timeline,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let clip = &input.source.clips[0];
        let (rigs, node_pairs) = correspondence(input)?;
        if input.is_own_body && !input.is_prop {
            // For any other body, retargeting says this.
            warnings.extend(rigs[0].skeleton.others.choice("file").map_err(|error| error.in_source_of(input.body))?);
        }
        let [from, to] = rigs.map(|mut rig| {
            if let Some(hips) = rig.humanoid.get(Role::Hips) {
                rig.attach_followers(hips, &vec![false; rig.skeleton.parent.len()]);
            }
            Rc::new(BodyInfo::of(rig, input.is_prop, keep_contacts))
        });
        let mut source = PosedClip::new(from, clip.clone(), timeline);
        source.relocate(match input.root_target {
            Some((mark, time)) => mark * source.root_path(clip, clip.duration)?.root_to_clip(time).inverse(),
            None => input.clip_to_scene,
        });
        let (clip, scale) = if input.is_own_body || input.is_prop && clip.tracks.is_empty() {
            (clip.clone(), 1.0)
        } else if input.is_prop {
            let mut body = input.body.clone();
            warnings.extend(add_clips(&mut body, &input.source)?);
            (body.clips.remove(0), 1.0)
        } else {
            retargeted(input, None, keep_contacts, warnings)?
        };
        Ok(Self { solo: PosedClip::new(to, clip, timeline), source, node_pairs, scale, keep_contacts })
    }

    /// The role with its travel scaled as the whole scene's is. This also puts `solo` at its start in that scene.
    pub(super) fn in_scene(&mut self, input: &'a RoleInput, scale: f64, timeline: &Timeline) -> Result<PosedClip<'a>> {
        let stride = scale / self.scale;
        let mut scaled = if input.is_prop || (stride - 1.0).abs() < STRIDE_TOLERANCE {
            self.solo.clone()
        } else if !STEP_FACTORS.contains(&stride) {
            let message = format!("`{}` would need steps {stride:.3} times as long as its own", input.name);
            return Err(Error::new("travel-out-of-reach", message)
                .help("check `travel-scale`, and the units of the files: `scale` and `character-scale` correct them"));
        } else {
            // Its warnings were given when the role was retargeted alone.
            let (clip, _) = retargeted(input, Some(stride), self.keep_contacts, &mut Vec::new())?;
            PosedClip::new(Rc::clone(&self.solo.body_info), clip, timeline)
        };
        let Placement { position, yaw } = self.source.clip_to_scene;
        let source_to_scene = Placement { position: position * scale, yaw };
        scaled.relocate(source_to_scene * self.source_to_body(&scaled, scale).inverse());
        self.solo.relocate(source_to_scene * self.source_to_body(&self.solo, self.scale).inverse());
        Ok(scaled)
    }

    /// Where retargeting has put the source's origin, in the clip's space of a body whose travel is scaled so.
    fn source_to_body(&self, body: &PosedClip, scale: f64) -> Placement {
        if body.body_info.is_prop {
            return Placement::IDENTITY;
        }
        let (scene_to_source, frames) = (self.source.clip_to_scene.inverse(), 0..body.frames.len());
        let facing = Placement { position: DVec3::ZERO, yaw: self.yaw_offset() };
        let to_body_axes = |point: DVec3| (facing * scene_to_source).transform_point(point);
        let offsets = frames.clone().map(|frame| body.centre(frame) - scale * to_body_axes(self.source.centre(frame)));
        let mut position = (offsets.sum::<DVec3>() / frames.len() as f64).with_y(0.0);
        // A bare skeleton often rests with its hips at the origin, and gets its clips down there.
        if let (Some(from), Some(to)) = (self.source.limbs(), body.limbs().filter(|limbs| !limbs.is_grounded)) {
            let lowest = |posed: &PosedClip, legs: [[NodeId; 3]; 2]| {
                legs.iter().flat_map(|leg| posed.path_of(leg[2])).map(|ankle| ankle.y).fold(f64::MAX, f64::min)
            };
            let in_source = lowest(&self.source, from.biped.legs) + scene_to_source.position.y;
            position.y = lowest(body, to.biped.legs) - self.scale * in_source;
        }
        Placement { position, ..facing }
    }

    /// The yaw from the source's world to the body's, in radians. A creature's is the least-squares fit of its bones.
    fn yaw_offset(&self) -> f64 {
        if self.source.limbs().and(self.solo.limbs()).is_some() {
            return self.solo.body_info.heading - self.source.body_info.heading;
        }
        let (mut sine, mut cosine) = (0.0, 0.0);
        for frame in 0..self.solo.frames.len() {
            let centres = [self.source.centre(frame), self.solo.centre(frame)];
            for &[from, to] in &self.node_pairs {
                let [from, to] =
                    [self.source.position(frame, from) - centres[0], self.solo.position(frame, to) - centres[1]];
                (sine, cosine) = (sine + from.cross(to).y, cosine + from.with_y(0.0).dot(to));
            }
        }
        let yaw_offset = f64::atan2(sine, cosine) + self.source.clip_to_scene.yaw - self.solo.clip_to_scene.yaw;
        snap_to_right_angle(yaw_offset, YAW_SNAP.to_degrees())
    }

    /// The body's size over the source's. What is not a humanoid goes by its travel.
    pub(super) fn size(&self) -> f64 {
        self.source.limbs().zip(self.solo.limbs()).map_or(self.scale, |(from, to)| to.size / from.size)
    }
}

/// The source's rig and the body's, and their matching nodes.
fn correspondence<'a>(input: &'a RoleInput) -> Result<([Rig<'a>; 2], Vec<[NodeId; 2]>)> {
    let purpose = if input.is_prop { Purpose::SameSkeleton } else { Purpose::Retarget };
    let found = Correspondence::corrected(&input.source, input.body, purpose, input.map.as_ref())?;
    let node_pairs = if input.is_own_body {
        (0..input.body.nodes.len()).map(|node| [node; 2]).collect()
    } else {
        found.map.matches.iter().map(|pair| [pair.from, pair.to]).collect()
    };
    Ok(([found.source, found.target], node_pairs))
}

/// The clip, and what its travel was multiplied by before the stride.
fn retargeted(
    input: &RoleInput,
    stride: Option<f64>,
    keep_contacts: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<(Clip, f64)> {
    // Longer steps would lengthen the creeping of a planted foot too.
    let lock_feet = stride.is_some_and(|stride| stride > FOOT_LOCK_STRIDE);
    let options = RetargetOptions { stride, lock_feet, keep_contacts, ..RetargetOptions::default() };
    let result = retarget_with_map(&input.source, input.body, input.map.as_ref(), &options)
        .map_err(|error| error.in_source_of(&input.source))?;
    let mut result = result.in_source_of(&input.source).drain_into(warnings);
    Ok((result.clips.remove(0), result.report.scale))
}
