//! The options, checked against the models: who plays what.

use sinew_core::diagnostic::{Diagnostic, Error, Result, did_you_mean};
use sinew_core::model::{Clip, Topology, fits_pattern};

use super::blocking::Survey;
use super::stage::{Joint, Stage, Take};
use super::{Medium, PreviewOptions, Subject};

pub(super) struct Show<'a> {
    pub options: &'a PreviewOptions,
    /// The source if there is one, and then the result.
    pub stages: Vec<Stage>,
    /// At least one.
    pub acts: Vec<Act>,
    /// The act that a page opens with, unless that is the rest pose.
    pub opening: Option<usize>,
    /// Per stage, the joint whose weights are shown.
    pub weighed: Vec<Option<Joint>>,
    /// Per close-up and stage, the joint that is followed.
    pub followed: Vec<Vec<Option<Joint>>>,
}

/// One clip, on every stage.
pub(super) struct Act {
    /// `None` for the rest pose.
    pub name: Option<String>,
    pub frame_rate: f64,
    pub duration: f64,
    /// Per stage.
    pub takes: Vec<Take>,
}

impl Act {
    pub(super) fn at_rest(stages: &[Stage]) -> Self {
        Self { name: None, frame_rate: 30.0, duration: 0.0, takes: stages.iter().map(Stage::at_rest).collect() }
    }

    /// Exporters write a single pose as a take of one frame's length.
    pub(super) fn is_pose(&self) -> bool {
        self.duration * self.frame_rate < 1.5 && self.duration < 0.1
    }

    /// The part to draw, in seconds from the start.
    pub(super) fn range(&self, options: &PreviewOptions) -> Result<(f64, f64)> {
        let whole = (0.0, if self.is_pose() { 0.0 } else { self.duration });
        let (from, to) = options.trim.map_or(whole, |trim| trim.seconds(self.frame_rate, self.duration));
        if to < from {
            return Err(Error::new("bad-time", "the time range ends before it starts").help("write it as `FROM..TO`"));
        }
        Ok((self.require_time(from)?, to.min(self.duration)))
    }

    /// Passes a time that is within the clip.
    pub(super) fn require_time(&self, seconds: f64) -> Result<f64> {
        if seconds <= self.duration + 0.5 / self.frame_rate {
            return Ok(seconds.min(self.duration));
        }
        let name = self.name.as_ref().map_or("the rest pose".to_owned(), |name| format!("`{name}`"));
        let (duration, frames) = (self.duration, self.duration * self.frame_rate);
        Err(Error::new("bad-time", format!("{seconds:.2}s is past the end of {name}"))
            .help(format!("it lasts {duration:.2}s, or {frames:.0}f; frames are written with an `f`")))
    }
}

impl<'a> Show<'a> {
    /// One per stage.
    pub(super) fn surveys(&self, act: &Act) -> Vec<Survey> {
        self.stages.iter().zip(&act.takes).map(|(stage, take)| Survey::of(stage, take)).collect()
    }

    pub(super) fn new(
        mut results: Vec<Subject>,
        mut sources: Vec<Subject>,
        medium: Medium,
        options: &'a PreviewOptions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        options.hide.iter().try_for_each(|pattern| hide(results.iter_mut().chain(&mut sources), pattern))?;
        for subject in results.iter_mut().chain(&mut sources) {
            if medium != Medium::Page {
                subject.settle();
            }
            for (index, clip) in subject.scene.clips.iter_mut().enumerate().filter(|(_, clip)| clip.name.is_empty()) {
                clip.name = format!("clip{index}");
            }
            warnings.extend(undrawn(subject));
        }
        let stages: Vec<_> = [sources, results].into_iter().filter(|it| !it.is_empty()).map(Stage::new).collect();
        let result = stages.last().ok_or_else(|| Error::new("no-input", "there is no input").help("name a file"))?;
        if let Some(empty) =
            stages.iter().find(|it| it.actors.iter().all(|it| it.bones.is_empty() && !it.has_surface()))
        {
            let error = Error::new("nothing-to-draw", "there is neither a mesh nor a skeleton to draw");
            return Err(error
                .help("check what the file holds with `sinew inspect`")
                .in_source_of(empty.actors[0].scene()));
        }

        let clips = result.clips();
        let mut chosen = chosen_clips(result, &stages[0], options)?;
        let first = chosen.first().copied();
        let mut opening = first.map(|_| 0);
        if medium == Medium::Page && options.clips.is_empty() && !options.rest {
            (opening, chosen) = (first, (0..clips.len()).collect());
        }
        let mut acts: Vec<_> = (chosen.into_iter())
            .map(|index| {
                let mut unmatched = Vec::new();
                let takes: Vec<_> = stages.iter().map(|stage| stage.take(clips, index, &mut unmatched)).collect();
                // A page lists clips that nobody asked for, which need no partner.
                if !options.clips.is_empty() || Some(index) == first {
                    warnings.append(&mut unmatched);
                }
                let Clip { name, frame_rate, .. } = &clips[index];
                let duration = result.duration(&takes[stages.len() - 1]);
                Act { name: Some(name.clone()), frame_rate: *frame_rate, duration, takes }
            })
            .collect();
        if acts.is_empty() {
            acts.push(Act::at_rest(&stages));
        }

        let on_every_stage = |name: &String| {
            let joint = result.joint(name)?;
            let on_source = stages[..stages.len() - 1].iter().map(|source| source.counterpart(result, joint));
            Ok(on_source.chain([Some(joint)]).collect::<Vec<_>>())
        };
        let weighed = options.weights.as_ref().map_or(Ok(vec![None; stages.len()]), on_every_stage)?;
        let followed = options.follow.iter().map(on_every_stage).collect::<Result<_>>()?;
        Ok(Self { options, stages, acts, opening, weighed, followed })
    }
}

fn hide<'a>(subjects: impl Iterator<Item = &'a mut Subject>, pattern: &str) -> Result<()> {
    let (mut others, mut is_found) = (Vec::new(), false);
    for Subject { scene, .. } in subjects {
        let meshes: Vec<_> = scene.mesh_instances().map(|(node, mesh, _)| (node, mesh.name.clone())).collect();
        for (node, mesh_name) in meshes {
            if fits_pattern(pattern, &scene.nodes[node].name) || fits_pattern(pattern, &mesh_name) {
                scene.clear_mesh(node);
                is_found = true;
            } else {
                others.push(scene.nodes[node].name.clone());
            }
        }
    }
    is_found.then_some(()).ok_or_else(|| {
        Error::new("unknown-mesh", format!("there is no mesh `{pattern}`"))
            .about(pattern)
            .help(did_you_mean(pattern, others.iter().map(String::as_str)))
    })
}

fn undrawn(Subject { scene, name, .. }: &Subject) -> Option<Diagnostic> {
    let mut primitives = scene.mesh_instances().flat_map(|(_, mesh, _)| &mesh.primitives);
    primitives
        .any(|primitive| primitive.topology != Topology::Triangles)
        .then(|| Diagnostic::new("not-drawn", format!("`{name}` has lines or points, and only triangles are drawn")))
}

/// Indices into the result's clips. `source` is the result itself when there is no other.
fn chosen_clips(result: &Stage, source: &Stage, options: &PreviewOptions) -> Result<Vec<usize>> {
    let clips = result.clips();
    if options.rest {
        return Ok(Vec::new());
    }
    if options.clips.is_empty() {
        let is_in_source = |clip: &Clip| source.clips().iter().any(|other| other.name == clip.name);
        let is_dull = |clip: &Clip| (!is_in_source(clip), clip.duration < 0.1 || clip.tracks.is_empty());
        return Ok((0..clips.len()).min_by_key(|&clip| is_dull(&clips[clip])).into_iter().collect());
    }
    let mut chosen = Vec::new();
    for pattern in &options.clips {
        let fitting: Vec<_> = (0..clips.len()).filter(|&clip| fits_pattern(pattern, &clips[clip].name)).collect();
        if fitting.is_empty() {
            return Err(Error::new("unknown-clip", format!("there is no clip `{pattern}`"))
                .about(pattern)
                .help(did_you_mean(pattern, clips.iter().map(|clip| &*clip.name)))
                .in_source_of(result.actors[0].scene()));
        }
        let new: Vec<_> = fitting.into_iter().filter(|clip| !chosen.contains(clip)).collect();
        chosen.extend(new);
    }
    Ok(chosen)
}
