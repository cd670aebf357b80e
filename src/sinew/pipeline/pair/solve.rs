//! Aligns, retargets and warps each set, and chooses among them as a game would.

use sinew_anim::pair::{FinishedRole, PairOptions, RoleClip, SetReport, SetSolver, reference};
use sinew_core::diagnostic::{Diagnostic, Error, Result};
use sinew_formats::pair::{Interaction, Placement, Playback, Refusal};

use super::file::{InteractionFile, SetEntry};
use super::library::ModelLibrary;
use super::runtime;

pub(super) struct SolvedSets {
    pub(super) interaction: Interaction,
    /// With a clip for each set that is written.
    pub(super) roles: Vec<FinishedRole>,
    pub(super) reports: Vec<SetReport>,
}

pub(super) fn solve(
    library: &ModelLibrary,
    spec: &InteractionFile,
    sets: &[SetEntry],
    options: &PairOptions,
    is_packed: bool,
    warnings: &mut Vec<Diagnostic>,
) -> Result<SolvedSets> {
    let inputs = sets.iter().map(|set| library.role_inputs(set, warnings)).collect::<Result<Vec<_>>>()?;
    let (mut solvers, mut runtime_sets) = (Vec::new(), Vec::new());
    for (set, inputs) in sets.iter().zip(&inputs) {
        let solver =
            in_set(set, warnings, |warnings| SetSolver::new(&set.name, inputs, spec.travel_scale, options, warnings))?;
        let role_clips = (0..inputs.len()).map(|role| solver.role_clip(role)).collect::<Result<_>>()?;
        runtime_sets.push(runtime::set(spec, set, inputs, role_clips)?);
        solvers.push(solver);
    }
    let mut playback = Playback::new(runtime::interaction(spec, runtime_sets)?);
    let interaction = playback.interaction().clone();
    let (mut role_clips, mut reports) = (Vec::new(), Vec::new());
    let selections = selections(spec, &interaction, options.seed, is_packed)?;
    for (index, (mut solver, (is_written, refusal))) in solvers.into_iter().zip(selections).enumerate() {
        if !is_written {
            let mut report = SetReport::default();
            (report.name, report.refusal) = (sets[index].name.clone(), refusal);
            reports.push(report);
            continue;
        }
        let (set_clips, mut report) = in_set(&sets[index], warnings, |warnings| {
            if !is_packed {
                playback.start(index, &runtime::actors(spec, &interaction, index));
                solver.bake_warps(&mut playback, index, warnings);
            }
            solver.finish(warnings)
        })?;
        for (role, report) in report.roles.iter_mut().enumerate() {
            let Placement { position, yaw } = interaction.align(index, role, Placement::IDENTITY);
            (report.position, report.yaw) = (position.to_array(), yaw.to_degrees());
        }
        role_clips.push(set_clips);
        report.refusal = refusal;
        reports.push(report);
    }
    Ok(SolvedSets { roles: role_scenes(library, spec, &role_clips)?, interaction, reports })
}

/// Runs `work`, and gives the set as the place of each of its diagnostics that has none.
fn in_set<T>(
    set: &SetEntry,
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

/// For each set, whether it is written, and why a game would reject it. A game's own predicates count as passing.
fn selections(
    spec: &InteractionFile,
    interaction: &Interaction,
    seed: Option<u64>,
    is_packed: bool,
) -> Result<Vec<(bool, Option<String>)>> {
    let selected = (0..interaction.sets().len()).map(|set| {
        // A seed selects for one placement of the actors. Without one, a role with no `start` is aligned for each set.
        let (actors, mut why) = (runtime::actors(spec, interaction, if seed.is_some() { 0 } else { set }), None);
        let refused = |refusal: Refusal| {
            if refusal.set == set && !is_packed {
                why = Some(interaction.explain(refusal).to_string());
            }
        };
        let chosen = interaction.select(&actors, seed.unwrap_or(0), |_, _| true, refused);
        (seed.is_none() || chosen == Some(set), why)
    });
    let selected: Vec<_> = selected.collect();
    if selected.iter().all(|(is_written, _)| !is_written) {
        let reasons = interaction
            .sets()
            .iter()
            .zip(selected)
            .map(|(set, (_, why))| format!("in `{}`, {}", set.name, why.unwrap_or_default()));
        let message = format!("no set suits where the roles start: {}", reasons.collect::<Vec<_>>().join("; "));
        return Err(
            Error::new("no-set-fits", message).help("change a `start` or the criteria, or name a set with `set`")
        );
    }
    Ok(selected)
}

/// `role_clips` are per set and role.
fn role_scenes(
    library: &ModelLibrary,
    spec: &InteractionFile,
    role_clips: &[Vec<RoleClip>],
) -> Result<Vec<FinishedRole>> {
    let roles = spec.role_names().enumerate().map(|(role, name)| {
        let mut scene = library.body(role)?.clone();
        scene.clips = role_clips.iter().map(|set| set[role].clip.clone()).collect();
        Ok(FinishedRole {
            name: name.to_owned(),
            scene,
            clip_to_world: role_clips.iter().map(|set| set[role].clip_to_world).collect(),
        })
    });
    let mut roles = roles.collect::<Result<Vec<_>>>()?;
    for (role, (_, keys)) in spec.roles.iter().enumerate() {
        let Some(name) = &keys.add_reference_bone else { continue };
        let bone_to_clip = |set: usize, seconds: f64| {
            let (primary, marked) = (&role_clips[set][spec.primary], &role_clips[set][role]);
            primary.clip_to_world.inverse() * marked.clip_to_world * marked.path.root_to_clip(seconds)
        };
        reference::add(&mut roles[spec.primary].scene, name.get_ref(), bone_to_clip)
            .map_err(|error| spec.text.point_at(name.span(), error))?;
    }
    Ok(roles)
}
