//! All that a game can do with a packed file.

use std::hint::black_box;

use sinew_formats::clip::Kernel;
use sinew_formats::glam::{Affine3A, Vec3};
use sinew_formats::pair::{Interaction, Placement, Playback};
use sinew_formats::retarget::{BoneMap, Workspace};
use sinew_formats::shape::{Controls, Shape};
use sinew_formats::skin::{Skinner, Skinning};
use sinew_formats::{Clip, Error, Outfit, Pose, Rig, Skin, Subset};

/// Makes the length and checksum right again.
pub fn forge(mut bytes: Vec<u8>) -> Vec<u8> {
    let (length, mut sum) = (bytes.len() as u32, flate2::Crc::new());
    bytes[8..12].copy_from_slice(&length.to_le_bytes());
    sum.update(&[&bytes[..12], &bytes[16..]].concat());
    bytes[12..16].copy_from_slice(&sum.sum().to_le_bytes());
    bytes
}

/// Loads a file of the kind that its name ends in, and plays it.
pub fn play(name: &str, bytes: &[u8], rig: &Rig) -> Result<(), Error> {
    match name.rsplit('.').next() {
        Some("rig") => {
            Rig::parse(bytes).map(|rig| rig.local_to_model(&Pose::new(&rig), &mut matrices(rig.joints().len())))
        }
        Some("clip") => Clip::parse(bytes, rig).map(|clip| sample(&clip, rig)),
        Some("skin") => Skin::parse(bytes, rig).map(|skin| wear(&skin, &Skin::parse(bytes, rig).unwrap(), rig)),
        Some("shape") => Shape::parse(bytes, rig).map(|shape| {
            let (mut controls, values) = (Controls::new(rig), vec![0.7; shape.sliders().len()]);
            shape.set_controls(&values, &mut controls);
            controls.local_to_model(&Pose::new(rig), &mut matrices(rig.joints().len()));
        }),
        Some("bonemap") => BoneMap::parse(bytes, rig, rig)
            .map(|map| map.apply(&Pose::new(rig), &mut Pose::new(rig), &mut Workspace::new(&map))),
        _ => Interaction::parse(bytes).map(perform),
    }
}

fn matrices(count: usize) -> Vec<Affine3A> {
    vec![Affine3A::IDENTITY; count]
}

fn sample(clip: &Clip, rig: &Rig) {
    let subset = Subset::new(rig, [rig.joints().len() / 2]);
    for (step, kernel) in (-1..90).zip([Kernel::Scalar, Kernel::Baseline, Kernel::Fastest].into_iter().cycle()) {
        let seconds = clip.duration() * (f64::from(step) / 83.0);
        clip.sample_with(kernel, seconds, &mut Pose::new(rig));
        clip.sample_subset(seconds, &subset, &mut Pose::new(rig));
        (0..rig.joints().len()).for_each(|joint| _ = black_box(clip.sample_joint_with(kernel, seconds, joint)));
        black_box((clip.events_between(seconds, 2.0).next(), clip.curves().iter().map(|it| it.sample(seconds)).next()));
    }
}

fn wear(skin: &Skin, copy: &Skin, rig: &Rig) {
    let (mut mesh_to_model, pose) = (matrices(skin.bindings.len()), Pose::new(rig));
    skin.skinning_matrices(&matrices(rig.joints().len()), &mut mesh_to_model);
    let mut outfit = Outfit::new(rig);
    [skin, copy].into_iter().for_each(|skin| outfit.put_on(skin).unwrap());
    skin.own_clips().into_iter().flat_map(|(_, clips)| clips).for_each(|clip| outfit.play(clip.name(), 0.3, 1.0));
    outfit.update_with_springs(&matrices(rig.joints().len()), Affine3A::IDENTITY, 0.1);
    for method in [Skinning::Linear, Skinning::DualQuaternion] {
        Skinner::new(skin).pose(method, outfit.parts()[0].mesh_to_model(), [0.5]);
    }
    for primitive in &skin.primitives {
        let weights = skin.morphs.iter().map(|morph| morph.weight_in(&pose));
        primitive.pose_vertices(weights, &mesh_to_model, &mut vec![Vec3::ZERO; primitive.vertex_count()]);
    }
}

fn perform(interaction: Interaction) {
    let actors = vec![Placement::IDENTITY; interaction.roles().len()];
    interaction.select(&actors, 1, |_, _| false, |refusal| drop(interaction.explain(refusal).to_string()));
    let mut playback = Playback::new(interaction);
    for set in 0..playback.interaction().sets().len() {
        playback.start(set, &actors);
        [0.7, 1e10].into_iter().for_each(|seconds| _ = playback.advance(seconds));
    }
}
