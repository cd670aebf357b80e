//! One clip or blend space that a character plays.

use std::sync::Arc;

use bevy::prelude::*;
use sinew_formats::locomotion::{BlendSpace, Crossfade, Gait, Playhead};
use sinew_formats::rig::JointKind;
use sinew_formats::{Clip, OwnedClip, Pose, Rig, Transform, Travel, glam};

use crate::PackedClip;

#[derive(Debug)]
pub(super) enum Layout {
    Single,
    BySpeed,
    At(Vec<Vec2>),
}

#[derive(Debug)]
pub(super) struct Motion {
    clips: Vec<Handle<PackedClip>>,
    layout: Layout,
    fade: Crossfade,
    /// Its share of this frame's pose, but for a factor that all motions have in common.
    pub(super) weight: f32,
    /// Whether a later motion has faded in over it.
    is_replaced: bool,
    /// Its own clock before and after the last frame, in seconds.
    span: [f64; 2],
    bound: Option<Bound>,
}

/// What a motion has worked out from its assets. It is made again when one of them is reloaded.
#[derive(Debug)]
struct Bound {
    rig: Arc<Rig>,
    clips: Vec<Arc<OwnedClip>>,
    root_motion: (Option<Travel>, Option<String>),
    pose: Pose,
    /// `None` if the clips cannot be played, which has been reported.
    player: Option<Player>,
}

#[derive(Debug)]
enum Player {
    Clip(Option<Box<Gait>>),
    Space(BlendSpace, Playhead),
}

impl Motion {
    pub(super) fn new(clips: Vec<Handle<PackedClip>>, layout: Layout, fade_seconds: f32) -> Self {
        let (weight, is_replaced, span, bound) = default();
        Self { clips, layout, fade: Crossfade::new(fade_seconds), weight, is_replaced, span, bound }
    }

    pub(super) fn has_started(&self) -> bool {
        self.player().is_some()
    }

    pub(super) fn is_replaced(&self) -> bool {
        self.is_replaced
    }

    pub(super) fn has_ended(&self) -> bool {
        matches!(self.layout, Layout::Single)
            && self.playing().any(|(_, clip, _, [_, clock])| !clip.loops() && clock >= clip.duration())
    }

    fn player(&self) -> Option<&Player> {
        self.bound.as_ref()?.player.as_ref()
    }

    /// Takes up the clips once all have loaded, and again whenever they, the rig or the root motion change.
    pub(super) fn bind(&mut self, rig: &Arc<Rig>, assets: &Assets<PackedClip>, root: (Option<Travel>, Option<&str>)) {
        let loaded = || self.clips.iter().filter_map(|clip| assets.get(clip));
        let is_current = |bound: &Bound| {
            Arc::ptr_eq(&bound.rig, rig)
                && (bound.root_motion.0, bound.root_motion.1.as_deref()) == root
                && loaded().zip(&bound.clips).all(|(asset, clip)| Arc::ptr_eq(&asset.clip, clip))
        };
        if loaded().count() < self.clips.len() {
            self.bound = None;
        } else if !self.bound.as_ref().is_some_and(is_current) {
            let player = self.make_player(rig, &Vec::from_iter(loaded()), root);
            let names = || Vec::from_iter(loaded().map(|clip| clip.get().name())).join("`, `");
            self.bound = Some(Bound {
                rig: rig.clone(),
                clips: loaded().map(|asset| asset.clip.clone()).collect(),
                root_motion: (root.0, root.1.map(str::to_owned)),
                pose: Pose::new(rig),
                player: player.inspect_err(|cause| error!("cannot play `{}`: {cause}", names())).ok(),
            });
        }
    }

    fn make_player(
        &self,
        rig: &Rig,
        clips: &[&PackedClip],
        root: (Option<Travel>, Option<&str>),
    ) -> Result<Player, String> {
        if clips.iter().any(|clip| clip.rig != rig.id()) {
            return Err("it was packed for another rig than the character's".into());
        }
        let first_bone = || rig.joints().iter().position(|joint| joint.kind == JointKind::Bone);
        let joint = || match root.1 {
            Some(name) => {
                rig.joint_named(name).ok_or(format!("the rig has no joint `{name}` to take root motion from"))
            }
            None => rig.joint_with_role("hips").or_else(first_bone).ok_or("the rig has no bone".into()),
        };
        let gait =
            |clip: &PackedClip| joint().map(|it| Gait::new(rig, clip.get(), it, root.0.unwrap_or(Travel::Ground)));
        let gaits = || clips.iter().map(|clip| gait(clip)).collect::<Result<Vec<_>, _>>();
        let space = match &self.layout {
            Layout::Single => return Ok(Player::Clip(root.0.map(|_| gait(clips[0]).map(Box::new)).transpose()?)),
            Layout::BySpeed => BlendSpace::new(gaits()?.into_iter().map(|it| (glam::Vec2::X * it.speed(), it))),
            Layout::At(positions) => BlendSpace::new(positions.iter().map(|it| it.to_array().into()).zip(gaits()?)),
        };
        let space = space.map_err(|error| error.to_string())?;
        let playhead = Playhead::new(rig, &space);
        Ok(Player::Space(space, playhead))
    }

    /// Fades in further, and takes its share of the weight that the later motions have `left`.
    pub(super) fn fade(&mut self, seconds: f32, left: f32) -> f32 {
        self.is_replaced = left <= 0.0;
        self.weight = if self.has_started() { left * self.fade.advance(seconds) } else { 0.0 };
        self.weight
    }

    /// Its pose after `seconds` more, and its root motion through them.
    pub(super) fn advance(&mut self, position: Vec2, seconds: f32) -> Option<(&Pose, Transform)> {
        let Bound { clips, pose, player, .. } = self.bound.as_mut()?;
        self.span = [self.span[1], self.span[1] + f64::from(seconds)];
        let moved = match player.as_mut()? {
            Player::Clip(None) => {
                clips[0].get().sample(self.span[1], pose);
                Transform::IDENTITY
            }
            Player::Clip(Some(gait)) => gait.advance(clips[0].get(), self.span[0], self.span[1], pose),
            Player::Space(space, playhead) => {
                space.advance(playhead, position.to_array().into(), seconds, |clip| clips[clip].get(), pose).moved
            }
        };
        Some((pose, moved))
    }

    /// Each clip that was in the last frame, with its weight, and its clock before and after.
    pub(super) fn playing(&self) -> impl Iterator<Item = (AssetId<PackedClip>, &Clip<'_>, f32, [f64; 2])> {
        let clips = self.bound.iter().flat_map(|bound| &bound.clips).zip(&self.clips).enumerate();
        clips.filter_map(|(at, (clip, handle))| {
            let (weight, span) = match self.player()? {
                Player::Clip(_) => (self.weight, self.span),
                Player::Space(_, playhead) => (self.weight * playhead.weights()[at], playhead.spans()[at]),
            };
            (weight > 0.0).then(|| (handle.id(), clip.get(), weight, span))
        })
    }
}
