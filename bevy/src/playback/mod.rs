//! Clips, fades between them, root motion and events.

mod motion;

use bevy::prelude::*;
use motion::{Layout, Motion};
use sinew_formats::{Pose, Travel};

use crate::{Figure, PackedClip};

/// What a character plays. With nothing, it stands in its rest pose.
#[derive(Component, Debug)]
pub struct Playback {
    /// 1 by default. 0 pauses, and less than that plays backwards.
    pub rate: f32,
    /// Where it is in a blend space: for [`blend_by_speed`](Self::blend_by_speed), `x` is the speed in metres a second.
    pub position: Vec2,
    /// What is taken out of the clips to move the character. With `None`, a clip plays as it is, and a blend space
    /// plays on the spot.
    pub root_motion: Option<Travel>,
    /// The joint whose path that is. By default it is the hips, or the first bone of a rig that is no humanoid.
    pub root_joint: Option<String>,
    /// Whether root motion moves the entity's `Transform`, as it does by default. Clear it to give
    /// [`moved`](Self::moved) to a physics engine.
    pub moves_entity: bool,
    /// Each fades in over those before it.
    motions: Vec<Motion>,
    moved: Transform,
}

impl Default for Playback {
    fn default() -> Self {
        let (position, root_motion, root_joint, motions, moved) = default();
        Self { rate: 1.0, position, root_motion, root_joint, moves_entity: true, motions, moved }
    }
}

/// An event that a character's clip has passed. Of the clips in a blend, only the strongest sends its own.
#[derive(Message, Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipEvent {
    /// The character.
    pub entity: Entity,
    /// The clip.
    pub clip: AssetId<PackedClip>,
    /// As it was packed, such as `left-foot-down`.
    pub name: String,
}

impl Playback {
    /// Plays one clip.
    pub fn of(clip: Handle<PackedClip>) -> Self {
        let mut playback = Self::default();
        playback.play(clip, 0.0);
        playback
    }

    /// Fades to the start of a clip. Whatever is playing goes on until it has loaded.
    pub fn play(&mut self, clip: Handle<PackedClip>, fade_seconds: f32) {
        self.start(Motion::new(vec![clip], Layout::Single, fade_seconds));
    }

    /// Fades to a blend of looping clips, each at the speed that it moves at, with their feet in step.
    pub fn blend_by_speed(&mut self, clips: impl IntoIterator<Item = Handle<PackedClip>>, fade_seconds: f32) {
        self.start(Motion::new(clips.into_iter().collect(), Layout::BySpeed, fade_seconds));
    }

    /// Fades to a blend of looping clips that lie on a line or a plane, with their feet in step.
    pub fn blend(&mut self, clips: impl IntoIterator<Item = (Vec2, Handle<PackedClip>)>, fade_seconds: f32) {
        let (positions, clips) = clips.into_iter().unzip();
        self.start(Motion::new(clips, Layout::At(positions), fade_seconds));
    }

    /// The last frame's root motion, in the character's own space.
    pub fn moved(&self) -> Transform {
        self.moved
    }

    /// Whether the last clip given to [`play`](Self::play) has reached its end. One that loops never does.
    pub fn has_ended(&self) -> bool {
        self.motions.last().is_some_and(Motion::has_ended)
    }

    fn start(&mut self, motion: Motion) {
        self.motions.retain(Motion::has_started);
        self.motions.push(motion);
    }
}

pub(crate) fn play(
    mut characters: Query<(Entity, &mut Playback, &mut Figure, &mut Transform)>,
    (clips, time): (Res<Assets<PackedClip>>, Res<Time>),
    mut events: MessageWriter<ClipEvent>,
) {
    for (entity, playback, figure, mut transform) in &mut characters {
        let (playback, figure) = (playback.into_inner(), figure.into_inner());
        let Playback { motions, root_motion, root_joint, .. } = playback;
        let seconds = Some(time.delta_secs() * playback.rate).filter(|it| it.is_finite()).unwrap_or(0.0);
        let mut left = 1.0;
        for motion in motions.iter_mut().rev() {
            motion.bind(&figure.rig, &clips, (*root_motion, root_joint.as_deref()));
            left -= motion.fade(time.delta_secs(), left);
        }
        motions.retain(|motion| !motion.is_replaced());

        // Starting over keeps the last frame's IK out of a character that plays nothing.
        rest(figure);
        let (mut moved, mut total, mut parts_total) = (Transform::IDENTITY, 0.0, 0.0);
        for motion in motions.iter_mut().filter(|motion| motion.weight > 0.0) {
            let share = motion.weight / (total + motion.weight);
            let Some((pose, own)) = motion.advance(playback.position, seconds) else { continue };
            figure.pose.blend(pose, share, None);
            moved.translation = moved.translation.lerp(own.translation.to_array().into(), share);
            moved.rotation = moved.rotation.lerp(Quat::from_array(own.rotation.to_array()), share);
            total += motion.weight;
            for (_, clip, weight, [_, clock]) in motion.playing() {
                parts_total += weight;
                figure.outfit.with_mut(|outfit| outfit.play(clip.name(), clip.time_at(clock), weight / parts_total));
            }
        }
        let strongest = motions.iter().flat_map(Motion::playing).max_by(|a, b| a.2.total_cmp(&b.2));
        if let Some((id, clip, _, [from, to])) = strongest {
            events.write_batch(clip.events_crossed(from, to).map(|it| ClipEvent {
                entity,
                clip: id,
                name: it.name.into(),
            }));
        }
        playback.moved = if root_motion.is_some() { moved } else { Transform::IDENTITY };
        if playback.moves_entity && root_motion.is_some() {
            *transform = *transform * moved;
            transform.rotation = transform.rotation.normalize();
        }
    }
}

fn rest(figure: &mut Figure) {
    let (pose, rig): (&mut Pose, _) = (&mut figure.pose, &figure.rig);
    pose.joint_to_parent_mut().iter_mut().zip(rig.joints()).for_each(|(own, joint)| *own = joint.rest);
    pose.morph_weights_mut().iter_mut().zip(rig.morph_slots()).for_each(|(own, slot)| *own = slot.rest);
}
