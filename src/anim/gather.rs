//! Gathers the clips of several files onto one skeleton, by bone name.

use glam::{DAffine3, DMat3, Vec3};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, listed};
use sinew_core::files;
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{Clip, NodeId, Property, Scene, Track, Transform};
use sinew_core::numbering::Numbering;
use sinew_core::sort::sort_by_number;
use sinew_rig::matching::{Purpose, match_joints};

use crate::morph_index::unmatched_morphs;

/// Rest transforms that are this close in every component differ by rounding, and need no track.
const REST_TOLERANCE: f32 = 1e-6;
/// In the parent's units. A shorter offset has no direction or length to compare.
const MIN_BONE_LENGTH: f64 = 1e-6;
/// As a fraction of a bone's length. Local offsets that differ by more come from other axes or another size of body.
const MAX_OFFSET_DIFFERENCE: f64 = 0.5;
/// This fraction of the bones may differ without a warning, since the hips and the IK bones of one rig often do.
const MAX_DIFFERING_FRACTION: f64 = 0.25;

/// What exporters call a take that nobody named, in lower case and without separators or numbers.
const DEFAULT_TAKE_NAMES: [&str; 11] = [
    "",
    "mixamocom",
    "take",
    "unrealtake",
    "defaulttake",
    "animstack",
    "animation",
    "anim",
    "scene",
    "action",
    "armatureaction",
];

/// Gives the name of the scene's file to every clip that has an exporter's default name.
pub fn name_takes_after_file(scene: &mut Scene) {
    let Some(stem) = scene.sources.first().map(|file| files::stem_of(file)) else { return };
    let mut unnamed: Vec<_> = (0..scene.clips.len()).filter(|&clip| is_default_name(&scene.clips[clip].name)).collect();
    // Mixamo adds a second, idle take. The one with the motion gets the plain name.
    sort_by_number(&mut unnamed, |&clip| -(scene.clips[clip].key_count() as f64));
    let named = scene.clips.iter().filter(|clip| !is_default_name(&clip.name));
    let mut numbering = Numbering::after(named.map(|clip| clip.name.clone()));
    for clip in unnamed {
        scene.clips[clip].name = numbering.claim(&stem, str::to_owned);
    }
}

fn is_default_name(name: &str) -> bool {
    // Blender writes `Armature|take`, and adds `|Layer0` to a take that it imported.
    let mut parts = name.split('|').filter(|part| !["Layer0", "BaseLayer", "Base Layer"].contains(part));
    let letters: String =
        parts.next_back().unwrap_or_default().chars().filter(|letter| letter.is_alphabetic()).collect();
    // A name of digits alone, such as a capture's `07_01`, is somebody's choice.
    DEFAULT_TAKE_NAMES.contains(&&*letters.to_lowercase()) && letters.is_empty() == name.is_empty()
}

/// Copies the clips of `source` onto the nodes of the same names in `model`.
pub fn add_clips(model: &mut Scene, source: &Scene) -> Result<Vec<Diagnostic>> {
    let mut warnings = Vec::new();
    if source.clips.is_empty() {
        warnings.push(
            Diagnostic::new("no-clips", "the file has no clips, so it adds nothing")
                .help("to put its meshes on the first file's skeleton, use `sinew rebind`"),
        );
    }
    let rigs = NodeMatches::new(source, model);
    let copies = source.clips.iter().map(|clip| rigs.copy(clip, &mut warnings));
    let copies = copies.collect::<Result<Vec<_>>>().map_err(|error| error.in_source_of(source))?;
    warnings.extend(rigs.rig_mismatch().filter(|_| !copies.is_empty()));
    warnings.extend(model.add_clips(copies, str::to_owned));
    model.sources.extend_from_slice(&source.sources);
    Ok(Warned { value: (), warnings }.in_source_of(source).warnings)
}

/// The model's node that has a source node's name, and how to convert tracks for it.
#[derive(Clone, Copy)]
struct NodeMatch {
    node: NodeId,
    /// Not the identity where the two files have different units or axis conversions above the node.
    source_parent_to_model_parent: DAffine3,
    scale_factor: Vec3,
    /// Whether a node above it has a match too.
    shares_parent: bool,
}

struct NodeMatches<'a> {
    source: &'a Scene,
    model: &'a Scene,
    matches: Vec<Option<NodeMatch>>,
}

impl<'a> NodeMatches<'a> {
    fn new(source: &'a Scene, model: &'a Scene) -> Self {
        let mut target_of = vec![None; source.nodes.len()];
        match_joints(source, model, Purpose::SameSkeleton)
            .matches
            .iter()
            .for_each(|pair| target_of[pair.from] = Some(pair.to));
        let [source_to_world, model_to_world] = [source, model].map(|scene| scene.node_to_world(&scene.rest_pose()));
        let ratio = |a: DAffine3, b: DAffine3| {
            Some(mean_scale(a) / mean_scale(b)).filter(|ratio| ratio.is_normal()).unwrap_or(1.0)
        };

        let matched = |from: NodeId| {
            let node: NodeId = target_of[from]?;
            let (source_parent, model_parent) = (source.nodes[from].parent, model.nodes[node].parent);
            let source_parent_to_world = source_parent.map_or(DAffine3::IDENTITY, |parent| source_to_world[parent]);
            let model_parent_to_world = model_parent.map_or(DAffine3::IDENTITY, |parent| model_to_world[parent]);
            let unit = ratio(source_parent_to_world, model_parent_to_world);
            let shares_parent = source.ancestors(from).any(|above| target_of[above].is_some());
            let whole_space =
                Some(model_parent_to_world.inverse() * source_parent_to_world).filter(DAffine3::is_finite);
            let source_parent_to_model_parent =
                whole_space.filter(|_| !shares_parent).unwrap_or(DAffine3::from_mat3(DMat3::IDENTITY * unit));
            let scale_factor = Vec3::splat((unit / ratio(source_to_world[from], model_to_world[node])) as f32);
            Some(NodeMatch { node, source_parent_to_model_parent, scale_factor, shares_parent })
        };
        Self { source, model, matches: (0..source.nodes.len()).map(matched).collect() }
    }

    fn copy(&self, clip: &Clip, warnings: &mut Vec<Diagnostic>) -> Result<Clip> {
        let location = format!("clip `{}`", clip.name);
        let (mut tracks, mut lost) = (Vec::new(), Vec::new());
        for track in &clip.tracks {
            match self.convert(track) {
                Some(converted) => {
                    lost.extend(self.lost_morphs(track, &converted));
                    tracks.push(converted);
                }
                None => lost.push(&self.source.nodes[track.node].name),
            }
        }
        lost.dedup();
        if tracks.is_empty() && !lost.is_empty() {
            return Err(Error::new(
                "no-shared-bones",
                format!("the first file has none of the bones that move: {}", listed(lost)),
            )
            .at(location)
            .help("to move a clip to another rig, use `sinew retarget`"));
        }
        if !lost.is_empty() {
            let message = format!("motion is left out for what the first file lacks: {}", listed(lost));
            warnings.push(Diagnostic::new("unmatched-tracks", message).at(location));
        }
        tracks.extend(self.rest_pose_tracks(clip));
        Ok(clip.clone().with_tracks(tracks))
    }

    fn convert(&self, track: &Track) -> Option<Track> {
        let matched = self.matches[track.node]?;
        if track.property == Property::MorphWeights {
            return self.source.morph_track_for(track, self.model, matched.node);
        }
        let mut track = track.clone().with_node(matched.node);
        track.change_space(matched.source_parent_to_model_parent, matched.scale_factor);
        Some(track)
    }

    /// The morph targets that a track animates, and that the mesh of its converted form lacks.
    fn lost_morphs(&self, track: &Track, converted: &Track) -> Vec<&'a String> {
        let mesh = self.model.nodes[converted.node].mesh.filter(|_| track.property == Property::MorphWeights);
        mesh.map_or(Vec::new(), |mesh| unmatched_morphs(self.source, track, &self.model.meshes[mesh..=mesh]))
    }

    /// A bone without a track holds its own file's rest pose, which for a file of clips is often the first frame.
    /// Bone lengths stay the model's.
    fn rest_pose_tracks(&self, clip: &Clip) -> Vec<Track> {
        let animated: rustc_hash::FxHashSet<_> = clip.tracks.iter().map(|track| (track.node, track.property)).collect();
        let mut moves_below = self.source.bone_mask();
        self.source.mark_ancestors(&mut moves_below);
        let mut tracks = Vec::new();
        for (from, matched) in self.matches.iter().enumerate().filter(|&(from, _)| moves_below[from]) {
            let Some(matched) = matched else { continue };
            for property in
                [Property::Rotation].into_iter().chain((!matched.shares_parent).then_some(Property::Translation))
            {
                let value_in = |rest: Transform| match property {
                    Property::Rotation => rest.rotation.to_array().to_vec(),
                    _ => rest.translation.to_array().to_vec(),
                };
                let at_rest =
                    Track::linear(from, property, [clip.start as f32].into(), value_in(self.source.nodes[from].rest));
                let own = value_in(self.model.nodes[matched.node].rest);
                let differs =
                    |track: &Track| track.values.iter().zip(&own).any(|(a, b)| (a - b).abs() > REST_TOLERANCE);
                tracks.extend(
                    self.convert(&at_rest).filter(|track| !animated.contains(&(from, property)) && differs(track)),
                );
            }
        }
        tracks
    }

    /// Equal names promise neither equal bone axes nor equal sizes. Offsets from the parents show both.
    fn rig_mismatch(&self) -> Option<Diagnostic> {
        let offsets = self.matches.iter().zip(&self.source.nodes).filter_map(|(matched, node)| {
            let matched = matched.filter(|matched| matched.shares_parent)?;
            let source_offset =
                matched.source_parent_to_model_parent.transform_point3(node.rest.translation.as_dvec3());
            let model_offset = self.model.nodes[matched.node].rest.translation.as_dvec3();
            (model_offset.length() > MIN_BONE_LENGTH)
                .then(|| source_offset.distance(model_offset) > MAX_OFFSET_DIFFERENCE * model_offset.length())
        });
        let (count, differing) =
            offsets.fold((0, 0), |(count, differing), differs| (count + 1, differing + usize::from(differs)));
        (differing as f64 > MAX_DIFFERING_FRACTION * count as f64).then(|| {
            let message = format!("{differing} of {count} bones have other axes or lengths than in the first file, so its clips may look wrong");
            Diagnostic::new("rigs-differ", message).help("use `sinew retarget`, which allows for that")
        })
    }
}
