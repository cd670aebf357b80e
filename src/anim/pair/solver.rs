//! Takes one set from its source clips to finished ones.

use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_core::model::Clip;
use sinew_formats::pair::{Placement, Playback, RootPath};

use super::contacts::{self, Contact};
use super::posed_clip::PosedClip;
use super::reaching::{Purpose, Reaching};
use super::report::{ContactReport, RoleReport, SetReport};
use super::solo::{RoleInput, SoloRetarget};
use super::{PairOptions, feet, spacing};
use crate::kinematics::timeline::Timeline;

/// In metres. A contact that is further off than this at some moment has visibly come apart.
const MAX_CONTACT_ERROR: f64 = 0.05;
/// In seconds. A hand that touches for less only brushes past.
const MIN_CONTACT_TIME: f64 = 0.15;
/// In metres. A role that ends further than this from its placement in the scene is visibly out of line.
const MAX_END_DISTANCE: f64 = 0.02;
/// The same in radians: two degrees.
const MAX_END_YAW: f64 = 0.035;

/// Each list has one entry per role.
#[doc(hidden)]
pub struct SetSolver<'a> {
    inputs: &'a [RoleInput<'a>],
    timeline: Timeline,
    sources: Vec<PosedClip<'a>>,
    solo: Vec<PosedClip<'a>>,
    results: Vec<PosedClip<'a>>,
    contacts: Vec<Contact>,
    keeps_contacts: bool,
    scene_to_world: Placement,
    report: SetReport,
}

/// One role's finished clip in one set.
#[doc(hidden)]
pub struct RoleClip {
    pub clip: Clip,
    pub clip_to_world: Placement,
    pub path: RootPath,
}

impl<'a> SetSolver<'a> {
    /// Retargets and spaces the roles. Their travel is multiplied by `scale`, or by the mean of what each would get.
    pub fn new(
        name: &str,
        inputs: &'a [RoleInput<'a>],
        scale: Option<f64>,
        options: &PairOptions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        if options.keep_contacts && options.no_contacts {
            return Err(Error::new("invalid-option", "`keep-contacts` and `no-contacts` cannot both be set")
                .about("keep-contacts")
                .help("leave one of them out"));
        }
        let keeps_contacts = !options.no_contacts;
        let largest = |of: fn(&Clip) -> f64| inputs.iter().map(|input| of(&input.source.clips[0])).fold(0.0, f64::max);
        let duration = largest(|clip| clip.duration);
        let nodes = inputs.iter().map(|input| input.source.nodes.len() + 2 * input.body.nodes.len()).sum();
        let mut longest = Clip::new(name, largest(|clip| clip.frame_rate), 0.0, duration);
        longest.limits = inputs.first().map_or(longest.limits, |input| input.source.clips[0].limits);
        let timeline = Timeline::of(&longest, nodes)?;
        let mut roles = inputs
            .iter()
            .map(|input| SoloRetarget::of(input, options.keep_contacts, &timeline, warnings))
            .collect::<Result<Vec<_>>>()?;

        let scales: Vec<_> =
            roles.iter().zip(inputs).filter(|(_, input)| !input.is_prop).map(|(role, _)| role.scale).collect();
        let mean = if scales.is_empty() { 1.0 } else { scales.iter().sum::<f64>() / scales.len() as f64 };
        let travel_scale = scale.unwrap_or(mean);
        let results = roles.iter_mut().zip(inputs).map(|(role, input)| role.in_scene(input, travel_scale, &timeline));
        let mut results = results.collect::<Result<Vec<_>>>()?;
        let contacts = contacts::find(inputs, &roles, &timeline)?;
        let (sources, solo): (Vec<_>, _) = roles.into_iter().map(|role| (role.source, role.solo)).unzip();
        if keeps_contacts {
            spacing::adjust(&Reaching { contacts: &contacts, sources: &sources, timeline: &timeline }, &mut results);
        }
        let roles =
            inputs.iter().map(|input| RoleReport { name: input.name.to_owned(), ..RoleReport::default() }).collect();
        let report =
            SetReport { name: name.to_owned(), written: true, duration, travel_scale, roles, ..SetReport::default() };
        Ok(Self {
            inputs,
            timeline,
            sources,
            solo,
            results,
            contacts,
            keeps_contacts,
            scene_to_world: Placement::IDENTITY,
            report,
        })
    }

    /// A role's clip as it is so far.
    pub fn role_clip(&self, role: usize) -> Result<RoleClip> {
        let (posed, source) = (&self.results[role], &self.inputs[role].source.clips[0]);
        // A role with no clip lasts as long as the set.
        let duration = if source.tracks.is_empty() { self.report.duration } else { source.duration };
        let mut clip = posed.bake(&self.timeline);
        (clip.name, clip.duration) = (self.report.name.clone(), clip.duration.max(duration));
        let path = posed.root_path(&clip, duration)?;
        Ok(RoleClip { clip, clip_to_world: self.scene_to_world * posed.clip_to_scene, path })
    }

    /// Bakes what a playback that has just started does to the roles, and plants their feet again.
    pub fn bake_warps(&mut self, playback: &mut Playback, set: usize, warnings: &mut Vec<Diagnostic>) {
        let (mut clips_to_world, mut clock) = (vec![Vec::new(); self.results.len()], 0.0);
        for &seconds in &self.timeline.times {
            playback.advance(seconds - std::mem::replace(&mut clock, seconds));
            clips_to_world.iter_mut().enumerate().for_each(|(role, path)| path.push(playback.role(role).clip_to_world));
        }
        let (interaction, last) = (playback.interaction(), self.timeline.len() - 1);
        // The scene is wherever the primary ends, so that contacts are still measured along the source's axes.
        let primary = interaction.primary();
        self.scene_to_world = clips_to_world[primary][last] * self.results[primary].clip_to_scene.inverse();
        for (role, (posed, clip_to_world)) in self.results.iter_mut().zip(clips_to_world).enumerate() {
            let clip_to_scene: Vec<_> = clip_to_world.iter().map(|&it| self.scene_to_world.inverse() * it).collect();
            let end = interaction.sets()[set].tracks[role].path.root_to_clip(clock);
            let [authored, unwarped, warped] =
                [posed.clip_to_scene, clip_to_scene[0], clip_to_scene[last]].map(|it| it * end);
            let report = &mut self.report.roles[role];
            (report.warp_distance, report.warp_turn) =
                (unwarped.position.distance(warped.position), unwarped.turn_to(warped).to_degrees());
            let (distance, yaw) = (authored.position.distance(warped.position), authored.turn_to(warped).abs());
            if distance > MAX_END_DISTANCE || yaw > MAX_END_YAW {
                let message = format!(
                    "`{}` ends {distance:.2} m and {:.0}° out of line with the primary",
                    report.name,
                    yaw.to_degrees()
                );
                warnings.push(Diagnostic::new("out-of-line", message).help("give it a warp, or leave out its `start`"));
            }
            if posed.limbs().is_none() && !posed.body_info.is_prop && report.warp_distance > MAX_END_DISTANCE {
                let message = format!("`{}` is not a whole humanoid, so its feet slide as it is warped", report.name);
                warnings.push(Diagnostic::new("feet-not-replanted", message));
            }

            posed.relocate(clip_to_scene[0] * posed.clip_to_scene.inverse());
            let corrections: Vec<_> = clip_to_scene.iter().map(|&it| it * clip_to_scene[0].inverse()).collect();
            corrections.iter().enumerate().for_each(|(frame, &correction)| posed.transform_body(frame, correction));
            feet::replant(posed, &corrections, &self.timeline);
        }
    }

    /// Solves the arms, and measures the result.
    pub fn finish(mut self, warnings: &mut Vec<Diagnostic>) -> Result<(Vec<RoleClip>, SetReport)> {
        if self.keeps_contacts {
            Reaching { contacts: &self.contacts, sources: &self.sources, timeline: &self.timeline }
                .solve(&mut self.results, Purpose::Contacts);
        }
        let clips = (0..self.results.len()).map(|role| self.role_clip(role)).collect::<Result<_>>()?;
        let versions = [&self.sources[..], &self.solo, &self.results];
        self.report.contacts =
            self.contacts.iter().filter_map(|contact| contact.report(self.inputs, versions, &self.timeline)).collect();
        let is_broken =
            |contact: &ContactReport| contact.worst_error > MAX_CONTACT_ERROR && contact.seconds > MIN_CONTACT_TIME;
        for contact in self.report.contacts.iter().filter(|contact| self.keeps_contacts && is_broken(contact)) {
            let message = format!(
                "the {} of `{}` is {:.0} cm from its contact on `{}` at {:.2} s",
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
        for ((report, source), result) in self.report.roles.iter_mut().zip(&self.sources).zip(&self.results) {
            report.added_slide = feet::added_slide(source, result, &self.timeline);
        }
        Ok((clips, self.report))
    }
}
