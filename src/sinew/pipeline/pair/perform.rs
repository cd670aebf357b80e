//! Takes the sets through the passes, and chooses among them as a game would.

use sinew_anim::pair::{Cast, PairOptions, SetReport, Stage, Take, reference};
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_formats::pair::{Interaction, Placement, Playback, Refusal};

use super::data;
use super::parts::Library;
use super::script::{Script, SetScript};
use crate::pipeline::amended;

pub(super) struct Performance {
    pub(super) interaction: Interaction,
    /// With a clip for each set that is written.
    pub(super) roles: Vec<Cast>,
    pub(super) reports: Vec<SetReport>,
}

pub(super) fn perform(
    library: &Library,
    script: &Script,
    sets: &[SetScript],
    options: &PairOptions,
    is_packed: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Performance> {
    let parts = sets.iter().map(|set| library.parts(set, warnings)).collect::<Result<Vec<_>>>()?;
    let (mut stages, mut described) = (Vec::new(), Vec::new());
    for (set, parts) in sets.iter().zip(&parts) {
        let stage = in_set(set, warnings, |warnings| {
            Stage::new(&set.name, parts, script.travel_scale, !options.no_contacts, warnings)
        })?;
        described.push(data::set(
            script,
            set,
            parts,
            (0..parts.len()).map(|role| stage.take(role)).collect::<Result<_>>()?,
        )?);
        stages.push(stage);
    }
    let mut playback = Playback::new(data::interaction(script, described)?);
    let interaction = playback.interaction().clone();
    let (mut takes, mut reports) = (Vec::new(), Vec::new());
    let verdicts = verdicts(script, &interaction, options.seed, is_packed)?;
    for (index, (mut stage, (is_written, refusal))) in stages.into_iter().zip(verdicts).enumerate() {
        if !is_written {
            reports.push(amended(SetReport::default(), |it| {
                it.name = sets[index].name.clone();
                it.refusal = refusal;
            }));
            continue;
        }
        let (set_takes, mut report) = in_set(&sets[index], warnings, |warnings| {
            if !is_packed {
                playback.start(index, &data::actors(script, &interaction, index));
                stage.perform(&mut playback, index, warnings);
            }
            stage.finish(warnings)
        })?;
        for (role, report) in report.roles.iter_mut().enumerate() {
            let Placement { position, yaw } = interaction.align(index, role, Placement::IDENTITY);
            (report.position, report.yaw) = (position.to_array(), yaw.to_degrees());
        }
        takes.push(set_takes);
        reports.push(amended(report, |it| it.refusal = refusal));
    }
    Ok(Performance { roles: cast(library, script, &takes)?, interaction, reports })
}

/// Names the set in whatever some work has to say of no other place.
fn in_set<T>(
    set: &SetScript,
    warnings: &mut Vec<Diagnostic>,
    work: impl FnOnce(&mut Vec<Diagnostic>) -> Result<T>,
) -> Result<T> {
    let (place, earlier) = (format!("set `{}`", set.name), warnings.len());
    let result = work(warnings).map_err(|error| error.at(&place));
    for warning in warnings[earlier..].iter_mut().filter(|warning| warning.file.is_none()) {
        warning.place.get_or_insert_with(|| place.clone());
    }
    result
}

/// For each set, whether it is written, and why a game would turn it down. A game's own predicates count as passing.
fn verdicts(
    script: &Script,
    interaction: &Interaction,
    seed: Option<u64>,
    is_packed: bool,
) -> Result<Vec<(bool, Option<String>)>> {
    let judged = (0..interaction.sets().len()).map(|set| {
        // One draw has one set of actors. Without a draw, a role with no start is in line for each set in turn.
        let (actors, mut why) = (data::actors(script, interaction, if seed.is_some() { 0 } else { set }), None);
        let refused = |refusal: Refusal| {
            if refusal.set == set && !is_packed {
                why = Some(interaction.explain(refusal).to_string());
            }
        };
        let chosen = interaction.select(&actors, seed.unwrap_or(0), |_, _| true, refused);
        (seed.is_none() || chosen == Some(set), why)
    });
    let judged: Vec<_> = judged.collect();
    if judged.iter().all(|(is_written, _)| !is_written) {
        let reasons = interaction
            .sets()
            .iter()
            .zip(judged)
            .map(|(set, (_, why))| format!("in `{}`, {}", set.name, why.unwrap_or_default()));
        let message = format!("no set suits where the roles start: {}", reasons.collect::<Vec<_>>().join("; "));
        return Err(
            Error::new("no-set-fits", message).help("change a `start` or the criteria, or name a set with `set`")
        );
    }
    Ok(judged)
}

/// `takes` are per set and role.
fn cast(library: &Library, script: &Script, takes: &[Vec<Take>]) -> Result<Vec<Cast>> {
    let roles = script.role_names().enumerate().map(|(role, name)| {
        let mut scene = library.body(role)?.clone();
        scene.clips = takes.iter().map(|set| set[role].clip.clone()).collect();
        Ok(Cast {
            name: name.to_owned(),
            scene,
            clip_to_world: takes.iter().map(|set| set[role].clip_to_world).collect(),
        })
    });
    let mut roles = roles.collect::<Result<Vec<_>>>()?;
    for (role, (_, keys)) in script.roles.iter().enumerate() {
        let Some(name) = &keys.add_reference_bone else { continue };
        let bone_to_clip = |set: usize, seconds: f64| {
            let (primary, marked) = (&takes[set][script.primary], &takes[set][role]);
            primary.clip_to_world.inverse() * marked.clip_to_world * marked.path.root_to_clip(seconds)
        };
        reference::add(&mut roles[script.primary].scene, name.get_ref(), bone_to_clip)
            .map_err(|error| script.text.point_at(name.span(), error))?;
    }
    Ok(roles)
}
