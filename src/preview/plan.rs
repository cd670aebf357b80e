//! The options, resolved against the models: which clips each plays, and which joints are shown.

use sinew_core::diagnostic::{Diagnostic, Error, Result, did_you_mean};
use sinew_core::model::{Clip, Topology, fits_pattern};

use super::framing::ClipMetrics;
use super::group::{ClipSet, Joint, ModelGroup};
use super::{InputModel, Medium, PreviewOptions};

/// A clip shorter than this is too brief to be seen as motion.
const MAX_POSE_SECONDS: f64 = 0.1;
/// A pose lasts one frame, and half a frame allows for rounding.
const MAX_POSE_FRAMES: f64 = 1.5;

pub(super) struct Plan<'a> {
    pub options: &'a PreviewOptions,
    /// The source if there is one, and then the result.
    pub groups: Vec<ModelGroup>,
    /// At least one.
    pub playbacks: Vec<Playback>,
    /// The playback that a page opens with, unless that is the rest pose.
    pub initial_playback: Option<usize>,
    /// Per group, the joint whose weights are shown.
    pub heat_map_joint: Vec<Option<Joint>>,
    /// Per close-up and group, the joint that is followed.
    pub followed: Vec<Vec<Option<Joint>>>,
}

/// One clip, as every group plays it.
pub(super) struct Playback {
    /// `None` for the rest pose.
    pub name: Option<String>,
    pub frame_rate: f64,
    pub duration: f64,
    /// Per group.
    pub clip_sets: Vec<ClipSet>,
}

impl Playback {
    pub(super) fn at_rest(groups: &[ModelGroup]) -> Self {
        Self {
            name: None,
            frame_rate: 30.0,
            duration: 0.0,
            clip_sets: groups.iter().map(ModelGroup::at_rest).collect(),
        }
    }

    /// Exporters write a single pose as a clip of one frame's length.
    pub(super) fn is_pose(&self) -> bool {
        self.duration * self.frame_rate < MAX_POSE_FRAMES && self.duration < MAX_POSE_SECONDS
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

    /// Checks that a time is within the clip, give or take half a frame.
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

impl<'a> Plan<'a> {
    /// One per group.
    pub(super) fn group_metrics(&self, playback: &Playback) -> Vec<ClipMetrics> {
        self.groups.iter().zip(&playback.clip_sets).map(|(group, clip_set)| ClipMetrics::of(group, clip_set)).collect()
    }

    pub(super) fn new(
        mut results: Vec<InputModel>,
        mut sources: Vec<InputModel>,
        medium: Medium,
        options: &'a PreviewOptions,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self> {
        options.hide.iter().try_for_each(|pattern| hide(results.iter_mut().chain(&mut sources), pattern))?;
        for input in results.iter_mut().chain(&mut sources) {
            let meshes = input.scene.mesh_instances().map(|(node, ..)| node);
            input.hidden.extend(meshes.filter(|&node| input.scene.is_unseen(node)));
            if medium != Medium::Page {
                input.apply_initial_state();
            }
            for (index, clip) in input.scene.clips.iter_mut().enumerate().filter(|(_, clip)| clip.name.is_empty()) {
                clip.name = format!("clip{index}");
            }
            warnings.extend(warn_of_lines_and_points(input));
        }
        let groups: Vec<_> = [sources, results].into_iter().filter(|it| !it.is_empty()).map(ModelGroup::new).collect();
        let result = groups.last().ok_or_else(|| Error::new("no-input", "there is no input").help("name a file"))?;
        if let Some(empty) =
            groups.iter().find(|it| it.models.iter().all(|it| it.bones.is_empty() && !it.has_triangles()))
        {
            let error = Error::new("nothing-to-draw", "there is neither a mesh nor a skeleton to draw");
            return Err(error
                .help("check what the file holds with `sinew inspect`")
                .in_source_of(empty.models[0].scene()));
        }

        let clips = result.clips();
        let chosen = chosen_clips(result, &groups[0], options)?;
        let (initial_playback, listed) = match medium {
            Medium::Page => (chosen.first().copied(), (0..clips.len()).collect()),
            _ => (chosen.first().map(|_| 0), chosen.clone()),
        };
        let mut playbacks: Vec<_> = (listed.into_iter())
            .map(|index| {
                let mut unmatched = Vec::new();
                let clip_sets: Vec<_> =
                    groups.iter().map(|group| group.clip_set_for(clips, index, &mut unmatched)).collect();
                // A page lists clips that nobody asked for, which need no partner.
                if chosen.contains(&index) {
                    warnings.append(&mut unmatched);
                }
                let Clip { name, frame_rate, .. } = &clips[index];
                let duration = result.duration(&clip_sets[groups.len() - 1]);
                Playback { name: Some(name.clone()), frame_rate: *frame_rate, duration, clip_sets }
            })
            .collect();
        if playbacks.is_empty() {
            playbacks.push(Playback::at_rest(&groups));
        }

        let in_every_group = |name: &String| {
            let joint = result.joint(name)?;
            let on_source = groups[..groups.len() - 1].iter().map(|source| source.counterpart(result, joint));
            Ok(on_source.chain([Some(joint)]).collect::<Vec<_>>())
        };
        let heat_map_joint = options.weights.as_ref().map_or(Ok(vec![None; groups.len()]), in_every_group)?;
        let followed = options.follow.iter().map(in_every_group).collect::<Result<_>>()?;
        Ok(Self { options, groups, playbacks, initial_playback, heat_map_joint, followed })
    }
}

fn hide<'a>(inputs: impl Iterator<Item = &'a mut InputModel>, pattern: &str) -> Result<()> {
    let (mut others, mut is_found) = (Vec::new(), false);
    for InputModel { scene, hidden, .. } in inputs {
        let meshes: Vec<_> = scene.mesh_instances().map(|(node, mesh, _)| (node, mesh.name.clone())).collect();
        for (node, mesh_name) in meshes {
            if fits_pattern(pattern, &scene.nodes[node].name) || fits_pattern(pattern, &mesh_name) {
                hidden.insert(node);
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

fn warn_of_lines_and_points(InputModel { scene, name, .. }: &InputModel) -> Option<Diagnostic> {
    let mut primitives = scene.mesh_instances().flat_map(|(_, mesh, _)| &mesh.primitives);
    primitives
        .any(|primitive| primitive.topology != Topology::Triangles)
        .then(|| Diagnostic::new("not-drawn", format!("`{name}` has lines or points, and only triangles are drawn")))
}

/// Indices into the result's clips. `source` is the result itself when there is no other.
fn chosen_clips(result: &ModelGroup, source: &ModelGroup, options: &PreviewOptions) -> Result<Vec<usize>> {
    let clips = result.clips();
    if options.rest {
        return Ok(Vec::new());
    }
    if options.clips.is_empty() {
        let is_in_source = |clip: &Clip| source.clips().iter().any(|other| other.name == clip.name);
        let rank = |clip: &Clip| (!is_in_source(clip), clip.duration < MAX_POSE_SECONDS || clip.tracks.is_empty());
        return Ok((0..clips.len()).min_by_key(|&clip| rank(&clips[clip])).into_iter().collect());
    }
    let mut chosen = Vec::new();
    for pattern in &options.clips {
        let matching: Vec<_> = (0..clips.len()).filter(|&clip| fits_pattern(pattern, &clips[clip].name)).collect();
        if matching.is_empty() {
            return Err(Error::new("unknown-clip", format!("there is no clip `{pattern}`"))
                .about(pattern)
                .help(did_you_mean(pattern, clips.iter().map(|clip| &*clip.name)))
                .in_source_of(result.models[0].scene()));
        }
        let new: Vec<_> = matching.into_iter().filter(|clip| !chosen.contains(clip)).collect();
        chosen.extend(new);
    }
    Ok(chosen)
}
