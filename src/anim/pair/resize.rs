//! Retargets the roles of a set with one scale for all their travel, so that they stay in one another's way.

use std::f64::consts::FRAC_PI_2;
use std::rc::Rc;

use glam::DVec3;
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::{Clip, NodeId, Scene};
use sinew_formats::pair::Placement;
use sinew_rig::matching::{BoneMap, Correspondence, Purpose, Rig};

use super::holds::Grip;
use super::performer::Performer;
use super::physique::Physique;
use crate::gather::add_clips;
use crate::retarget::timeline::Timeline;
use crate::retarget::{FACTORS, RetargetOptions, retarget_with_map};

/// What one role brings to a set.
#[doc(hidden)]
pub struct Part<'a> {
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
    pub mark: Option<(Placement, f64)>,
    pub grips: Vec<Grip>,
}

/// A part as its source plays it, and as its body does with no regard for the others.
pub(super) struct Understudy<'a> {
    pub(super) source: Performer<'a>,
    pub(super) alone: Performer<'a>,
    /// The source's nodes with their counterparts on the body.
    pub(super) twins: Vec<[NodeId; 2]>,
    /// What retargeting multiplies its travel by.
    pub(super) scale: f64,
}

impl<'a> Understudy<'a> {
    pub(super) fn of(part: &'a Part, timeline: &Timeline, warnings: &mut Vec<Diagnostic>) -> Result<Self> {
        let clip = &part.source.clips[0];
        let (rigs, twins) = correspondence(part)?;
        let [from, to] = rigs.map(|rig| Rc::new(Physique::of(&rig, part.is_prop)));
        let mut source = Performer::new(&part.source, from, clip.clone(), timeline);
        source.relocate(match part.mark {
            Some((mark, time)) => mark * source.root_path(clip, clip.duration)?.root_to_clip(time).inverse(),
            None => part.clip_to_scene,
        });
        let (clip, scale) = if part.is_own_body || part.is_prop && clip.tracks.is_empty() {
            (clip.clone(), 1.0)
        } else if part.is_prop {
            let mut body = part.body.clone();
            warnings.extend(add_clips(&mut body, &part.source)?);
            (body.clips.remove(0), 1.0)
        } else {
            retargeted(part, None, warnings)?
        };
        Ok(Self { alone: Performer::new(part.body, to, clip, timeline), source, twins, scale })
    }

    /// The part with its travel scaled as the whole scene's is. This also puts `alone` at its start in that scene.
    pub(super) fn in_scene(&mut self, part: &'a Part, scale: f64, timeline: &Timeline) -> Result<Performer<'a>> {
        let stride = scale / self.scale;
        let mut together = if part.is_prop || (stride - 1.0).abs() < 1e-4 {
            self.alone.clone()
        } else if !FACTORS.contains(&stride) {
            let message = format!("`{}` would need steps {stride:.3} times as long as its own", part.name);
            return Err(Error::new("travel-out-of-reach", message)
                .help("check `travel-scale`, and the units of the files: `scale` and `character-scale` correct them"));
        } else {
            // Whatever this has to say was said when the part was retargeted alone.
            let (clip, _) = retargeted(part, Some(stride), &mut Vec::new())?;
            Performer::new(part.body, Rc::clone(&self.alone.physique), clip, timeline)
        };
        let Placement { position, yaw } = self.source.clip_to_scene;
        let source_to_scene = Placement { position: position * scale, yaw };
        together.relocate(source_to_scene * self.source_to_body(&together, scale).inverse());
        self.alone.relocate(source_to_scene * self.source_to_body(&self.alone, self.scale).inverse());
        Ok(together)
    }

    /// Where retargeting has put the source's origin, in the clip's space of a body whose travel is scaled so.
    fn source_to_body(&self, body: &Performer, scale: f64) -> Placement {
        if body.physique.is_prop {
            return Placement::IDENTITY;
        }
        let (scene_to_source, frames) = (self.source.clip_to_scene.inverse(), 0..body.frames.len());
        let facing = Placement { position: DVec3::ZERO, yaw: self.turn() };
        let carried = |point: DVec3| (facing * scene_to_source).transform_point(point);
        let offsets = frames.clone().map(|frame| body.centre(frame) - scale * carried(self.source.centre(frame)));
        let mut position = (offsets.sum::<DVec3>() / frames.len() as f64).with_y(0.0);
        // A bare skeleton often rests with its hips at the origin, and gets its clips down there.
        if let (Some(from), Some(to)) = (self.source.biped(), body.biped().filter(|biped| !biped.is_grounded)) {
            let lowest = |performer: &Performer, legs: [[NodeId; 3]; 2]| {
                legs.iter().flat_map(|leg| performer.path_of(leg[2])).map(|ankle| ankle.y).fold(f64::MAX, f64::min)
            };
            let in_source = lowest(&self.source, from.figure.legs) + scene_to_source.position.y;
            position.y = lowest(body, to.figure.legs) - self.scale * in_source;
        }
        Placement { position, ..facing }
    }

    /// The turn from the source's world to the body's, in radians. A creature's is the one that best fits its bones.
    fn turn(&self) -> f64 {
        if self.source.biped().and(self.alone.biped()).is_some() {
            return self.alone.physique.heading - self.source.physique.heading;
        }
        let (mut sine, mut cosine) = (0.0, 0.0);
        for frame in 0..self.alone.frames.len() {
            let centres = [self.source.centre(frame), self.alone.centre(frame)];
            for &[from, to] in &self.twins {
                let [from, to] = [self.source.at(frame, from) - centres[0], self.alone.at(frame, to) - centres[1]];
                (sine, cosine) = (sine + from.cross(to).y, cosine + from.with_y(0.0).dot(to));
            }
        }
        let turn = f64::atan2(sine, cosine) + self.source.clip_to_scene.yaw - self.alone.clip_to_scene.yaw;
        let quarter = (turn / FRAC_PI_2).round() * FRAC_PI_2;
        if (turn - quarter).abs() < 0.2 { quarter } else { turn }
    }

    /// The body's size over the source's. What is not a humanoid goes by its travel.
    pub(super) fn size(&self) -> f64 {
        self.source.biped().zip(self.alone.biped()).map_or(self.scale, |(from, to)| to.size / from.size)
    }
}

/// The source's rig and the body's, and their matching nodes.
fn correspondence<'a>(part: &'a Part) -> Result<([Rig<'a>; 2], Vec<[NodeId; 2]>)> {
    let purpose = if part.is_prop { Purpose::SameSkeleton } else { Purpose::Retarget };
    let found = Correspondence::corrected(&part.source, part.body, purpose, part.map.as_ref())?;
    let twins = if part.is_own_body {
        (0..part.body.nodes.len()).map(|node| [node; 2]).collect()
    } else {
        found.map.matches.iter().map(|pair| [pair.from, pair.to]).collect()
    };
    Ok(([found.source, found.target], twins))
}

/// The clip, and what its travel was multiplied by before the stride.
fn retargeted(part: &Part, stride: Option<f64>, warnings: &mut Vec<Diagnostic>) -> Result<(Clip, f64)> {
    // Longer steps would lengthen the creeping of a planted foot too.
    let lock_feet = stride.is_some_and(|stride| stride > 1.1);
    let options = RetargetOptions { stride, lock_feet, ..RetargetOptions::default() };
    let result = retarget_with_map(&part.source, part.body, part.map.as_ref(), &options)
        .map_err(|error| error.in_source_of(&part.source))?;
    let mut result = result.in_source_of(&part.source).drain_into(warnings);
    Ok((result.clips.remove(0), result.report.scale))
}
