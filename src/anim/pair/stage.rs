//! One set on its way from its sources to finished clips.

use sinew_core::diagnostic::{Diagnostic, Result};
use sinew_core::model::Clip;
use sinew_formats::pair::{Placement, Playback, RootPath};

use super::feet::Moved;
use super::holds::{self, Hold};
use super::performer::Performer;
use super::report::{RoleReport, SetReport};
use super::resize::{Part, Understudy};
use super::{feet, hands, spacing};
use crate::retarget::timeline::Timeline;

/// In metres. A hold that is further off than this at some moment has visibly come apart.
const LOOSE: f64 = 0.05;
/// In seconds. A hand that touches for less only brushes past.
const BRUSH: f64 = 0.15;
/// In metres and radians. A role that ends further than this from its place in the scene is out of line.
const IN_LINE: [f64; 2] = [0.02, 0.035];

/// Each list has one entry per role.
#[doc(hidden)]
pub struct Stage<'a> {
    parts: &'a [Part<'a>],
    timeline: Timeline,
    sources: Vec<Performer<'a>>,
    alone: Vec<Performer<'a>>,
    cast: Vec<Performer<'a>>,
    holds: Vec<Hold>,
    keeps_contacts: bool,
    scene_to_world: Placement,
    report: SetReport,
}

/// One role's finished clip in one set.
#[doc(hidden)]
pub struct Take {
    pub clip: Clip,
    pub clip_to_world: Placement,
    pub path: RootPath,
}

impl<'a> Stage<'a> {
    /// Retargets and spaces the parts. Their travel is multiplied by `scale`, or by the mean of what each would get.
    pub fn new(
        name: &str,
        parts: &'a [Part<'a>],
        scale: Option<f64>,
        keeps_contacts: bool,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        let most = |of: fn(&Clip) -> f64| parts.iter().map(|part| of(&part.source.clips[0])).fold(0.0, f64::max);
        let duration = most(|clip| clip.duration);
        let nodes = parts.iter().map(|part| part.source.nodes.len() + 2 * part.body.nodes.len()).sum();
        let timeline = Timeline::of(&Clip::new(name, most(|clip| clip.frame_rate), 0.0, duration), nodes)?;
        let mut roles =
            parts.iter().map(|part| Understudy::of(part, &timeline, warnings)).collect::<Result<Vec<_>>>()?;

        let scales: Vec<_> =
            roles.iter().zip(parts).filter(|(_, part)| !part.is_prop).map(|(role, _)| role.scale).collect();
        let mean = if scales.is_empty() { 1.0 } else { scales.iter().sum::<f64>() / scales.len() as f64 };
        let travel_scale = scale.unwrap_or(mean);
        let cast = roles.iter_mut().zip(parts).map(|(role, part)| role.in_scene(part, travel_scale, &timeline));
        let mut cast = cast.collect::<Result<Vec<_>>>()?;
        let holds = holds::find(parts, &roles, &timeline)?;
        let (sources, alone): (Vec<_>, _) = roles.into_iter().map(|role| (role.source, role.alone)).unzip();
        if keeps_contacts {
            spacing::adjust(&holds, &sources, &mut cast, &timeline);
        }
        let roles =
            parts.iter().map(|part| RoleReport { name: part.name.to_owned(), ..RoleReport::default() }).collect();
        let report =
            SetReport { name: name.to_owned(), written: true, duration, travel_scale, roles, ..SetReport::default() };
        Ok(Self {
            parts,
            timeline,
            sources,
            alone,
            cast,
            holds,
            keeps_contacts,
            scene_to_world: Placement::IDENTITY,
            report,
        })
    }

    /// A role's clip as it is so far.
    pub fn take(&self, role: usize) -> Result<Take> {
        let (performer, source) = (&self.cast[role], &self.parts[role].source.clips[0]);
        // What has no clip stays for as long as anybody does.
        let duration = if source.tracks.is_empty() { self.report.duration } else { source.duration };
        let mut clip = performer.bake(&self.timeline);
        (clip.name, clip.duration) = (self.report.name.clone(), clip.duration.max(duration));
        let path = performer.root_path(&clip, duration)?;
        Ok(Take { clip, clip_to_world: self.scene_to_world * performer.clip_to_scene, path })
    }

    /// Bakes what a playback that has just started does to the roles, and plants their feet again.
    pub fn perform(&mut self, playback: &mut Playback, set: usize, warnings: &mut Vec<Diagnostic>) {
        let (mut clips_to_world, mut clock) = (vec![Vec::new(); self.cast.len()], 0.0);
        for &seconds in &self.timeline.times {
            playback.advance(seconds - std::mem::replace(&mut clock, seconds));
            clips_to_world.iter_mut().enumerate().for_each(|(role, path)| path.push(playback.role(role).clip_to_world));
        }
        let (interaction, last) = (playback.interaction(), self.timeline.len() - 1);
        // The scene is wherever the primary ends, so that holds are still measured along the source's axes.
        let primary = interaction.primary();
        self.scene_to_world = clips_to_world[primary][last] * self.cast[primary].clip_to_scene.inverse();
        for (role, (performer, clip_to_world)) in self.cast.iter_mut().zip(clips_to_world).enumerate() {
            let clip_to_scene: Vec<_> = clip_to_world.iter().map(|&it| self.scene_to_world.inverse() * it).collect();
            let end = interaction.sets()[set].tracks[role].path.root_to_clip(clock);
            let [authored, unwarped, warped] =
                [performer.clip_to_scene, clip_to_scene[0], clip_to_scene[last]].map(|it| it * end);
            let report = &mut self.report.roles[role];
            (report.warp_distance, report.warp_turn) =
                (unwarped.position.distance(warped.position), unwarped.turn_to(warped).to_degrees());
            let (distance, turn) = (authored.position.distance(warped.position), authored.turn_to(warped).abs());
            if distance > IN_LINE[0] || turn > IN_LINE[1] {
                let message = format!(
                    "`{}` ends {distance:.2} m and {:.0}° out of line with the primary",
                    report.name,
                    turn.to_degrees()
                );
                warnings.push(Diagnostic::new("out-of-line", message).help("give it a warp, or leave out its `start`"));
            }
            if performer.biped().is_none() && !performer.physique.is_prop && report.warp_distance > IN_LINE[0] {
                let message = format!("`{}` is not a whole humanoid, so its feet slide as it is warped", report.name);
                warnings.push(Diagnostic::new("feet-not-replanted", message));
            }

            performer.relocate(clip_to_scene[0] * performer.clip_to_scene.inverse());
            let corrections: Vec<_> = clip_to_scene.iter().map(|&it| it * clip_to_scene[0].inverse()).collect();
            corrections.iter().enumerate().for_each(|(frame, &correction)| performer.carry(frame, correction));
            feet::replant(performer, &corrections, Moved::ForGood, &self.timeline);
        }
    }

    /// Solves the arms, and measures the result.
    pub fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> Result<(Vec<Take>, SetReport)> {
        if self.keeps_contacts {
            hands::solve(&self.holds, &self.sources, &mut self.cast, &self.timeline);
        }
        let takes = (0..self.cast.len()).map(|role| self.take(role)).collect::<Result<_>>()?;
        let casts = [&self.sources[..], &self.alone, &self.cast];
        self.report.contacts =
            self.holds.iter().filter_map(|hold| hold.report(self.parts, casts, &self.timeline)).collect();
        for contact in self
            .report
            .contacts
            .iter()
            .filter(|contact| self.keeps_contacts && contact.worst_error > LOOSE && contact.seconds > BRUSH)
        {
            let message = format!(
                "the {} of `{}` is {:.0} cm from its hold on `{}` at {:.2} s",
                contact.hand,
                contact.role,
                100.0 * contact.worst_error,
                contact.other_role,
                contact.worst_time
            );
            warnings.push(
                Diagnostic::new("contact-out-of-reach", message)
                    .help("arms are never stretched: choose characters that are nearer in size"),
            );
        }
        for ((report, source), result) in self.report.roles.iter_mut().zip(&self.sources).zip(&self.cast) {
            report.added_slide = feet::added_slide(source, result, &self.timeline);
        }
        Ok((takes, self.report))
    }
}
