//! Gathers the clips of several files onto one skeleton, by bone name.

use glam::{DAffine3, DMat3, Vec3};
use sinew_core::diagnostic::{Diagnostic, Error, Result, Warned, listed};
use sinew_core::files;
use sinew_core::geometry::scale::mean_scale;
use sinew_core::model::{Clip, NodeId, Property, Scene, Track, Transform};
use sinew_rig::matching::{Purpose, match_joints};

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
    unnamed.sort_by_key(|&clip| std::cmp::Reverse(scene.clips[clip].key_count()));
    for clip in unnamed {
        scene.clips[clip].name.clear();
        scene.clips[clip].name = scene.unused_clip_name(&stem);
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
    let rigs = Namesakes::new(source, model);
    let copies = source.clips.iter().map(|clip| rigs.copy(clip, &mut warnings));
    let copies = copies.collect::<Result<Vec<_>>>().map_err(|error| error.in_source_of(source))?;
    warnings.extend(rigs.disagreement().filter(|_| !copies.is_empty()));
    for clip in copies {
        warnings.extend(model.add_clip(clip));
    }
    model.sources.extend_from_slice(&source.sources);
    Ok(Warned { value: (), warnings }.in_source_of(source).warnings)
}

/// A source node's namesake in the model, and how to carry its tracks there.
#[derive(Clone, Copy)]
struct Namesake {
    node: NodeId,
    /// Not the identity where the two files put different units or axis turns above the node.
    source_parent_to_model_parent: DAffine3,
    scale_factor: Vec3,
    /// Whether the two parents are namesakes too.
    shares_parent: bool,
}

struct Namesakes<'a> {
    source: &'a Scene,
    model: &'a Scene,
    of: Vec<Option<Namesake>>,
}

impl<'a> Namesakes<'a> {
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

        let namesake = |from: NodeId| {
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
            Some(Namesake { node, source_parent_to_model_parent, scale_factor, shares_parent })
        };
        Self { source, model, of: (0..source.nodes.len()).map(namesake).collect() }
    }

    fn copy(&self, clip: &Clip, warnings: &mut Vec<Diagnostic>) -> Result<Clip> {
        let place = format!("clip `{}`", clip.name);
        let (mut tracks, mut lost) = (Vec::new(), Vec::new());
        for track in &clip.tracks {
            match self.carry(track) {
                Some(carried) => {
                    lost.extend(self.lost_morphs(track, &carried));
                    tracks.push(carried);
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
            .at(place)
            .help("to move a clip to another rig, use `sinew retarget`"));
        }
        if !lost.is_empty() {
            let message = format!("motion is left out for what the first file lacks: {}", listed(lost));
            warnings.push(Diagnostic::new("unmatched-tracks", message).at(place));
        }
        tracks.extend(self.held_tracks(clip));
        Ok(clip.clone().with_tracks(tracks))
    }

    fn carry(&self, track: &Track) -> Option<Track> {
        let namesake = self.of[track.node]?;
        if track.property == Property::MorphWeights {
            return self.source.morph_track_for(track, self.model, namesake.node);
        }
        let mut track = track.clone().with_node(namesake.node);
        track.change_space(namesake.source_parent_to_model_parent, namesake.scale_factor);
        Some(track)
    }

    /// The morph targets that a track turns on, and that the mesh which it was carried to lacks.
    fn lost_morphs(&self, track: &Track, carried: &Track) -> Vec<&'a String> {
        let morphs_of = |scene: &'a Scene, track: &Track| {
            let mesh = scene.nodes[track.node].mesh.filter(|_| track.property == Property::MorphWeights);
            mesh.into_iter().flat_map(move |mesh| &scene.meshes[mesh].morphs).map(|morph| &morph.name)
        };
        let kept: Vec<_> = morphs_of(self.model, carried).collect();
        let names = morphs_of(self.source, track).enumerate();
        names.filter(|&(slot, name)| track.turns_on(slot) && !kept.contains(&name)).map(|(_, name)| name).collect()
    }

    /// A bone without a track holds its own file's rest pose, which for a file of clips is often the first frame.
    /// Bone lengths stay the model's.
    fn held_tracks(&self, clip: &Clip) -> Vec<Track> {
        let animated: rustc_hash::FxHashSet<_> = clip.tracks.iter().map(|track| (track.node, track.property)).collect();
        let mut moves_below = self.source.bone_mask();
        self.source.mark_ancestors(&mut moves_below);
        let mut held = Vec::new();
        for (from, namesake) in self.of.iter().enumerate().filter(|&(from, _)| moves_below[from]) {
            let Some(namesake) = namesake else { continue };
            for property in
                [Property::Rotation].into_iter().chain((!namesake.shares_parent).then_some(Property::Translation))
            {
                let value_in = |rest: Transform| match property {
                    Property::Rotation => rest.rotation.to_array().to_vec(),
                    _ => rest.translation.to_array().to_vec(),
                };
                let at_rest =
                    Track::linear(from, property, [clip.start as f32].into(), value_in(self.source.nodes[from].rest));
                let own = value_in(self.model.nodes[namesake.node].rest);
                let differs = |track: &Track| track.values.iter().zip(&own).any(|(a, b)| (a - b).abs() > 1e-6);
                held.extend(
                    self.carry(&at_rest).filter(|track| !animated.contains(&(from, property)) && differs(track)),
                );
            }
        }
        held
    }

    /// Equal names promise neither equal bone axes nor equal sizes. Offsets from the parents show both.
    fn disagreement(&self) -> Option<Diagnostic> {
        let offsets = self.of.iter().zip(&self.source.nodes).filter_map(|(namesake, node)| {
            let namesake = namesake.filter(|namesake| namesake.shares_parent)?;
            let theirs = namesake.source_parent_to_model_parent.transform_point3(node.rest.translation.as_dvec3());
            let ours = self.model.nodes[namesake.node].rest.translation.as_dvec3();
            (ours.length() > 1e-6).then(|| theirs.distance(ours) > 0.5 * ours.length())
        });
        let (count, differing) =
            offsets.fold((0, 0), |(count, differing), differs| (count + 1, differing + usize::from(differs)));
        (differing * 4 > count).then(|| {
            let message = format!("{differing} of {count} bones have other axes or lengths than in the first file, so its clips may look wrong");
            Diagnostic::new("rigs-differ", message).help("use `sinew retarget`, which allows for that")
        })
    }
}
